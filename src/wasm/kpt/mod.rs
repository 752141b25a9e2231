//! The function as a module for kpt's wasm mode. kpt expects a Go program, so this speaks Go's interface to JavaScript.
#![expect(unsafe_code, reason = "kpt's interface is made of raw exports, imports and pointers")]

mod go;

use crate::function::{self, Invocation};
use crate::host::{MemoryFiles, SingleThread};
use crate::kustomize::Services;
use crate::sops::{GivenKeys, Keys};
use go::Value;

/// The functions that kpt calls, by the numbers that their events carry.
const PROCESS: f64 = 1.0;
const ERRORS: f64 = 2.0;

/// Go's `main`: publishes the functions.
#[unsafe(no_mangle)]
extern "C" fn run(_argc: i32, _argv: i32) {
    for (name, id) in [("processResourceList", PROCESS), ("processResourceListErrors", ERRORS)] {
        Value::GLOBAL.set(name, Value::BRIDGE.call("_makeFuncWrapper", Value::number(id)));
    }
    std::panic::set_hook(Box::new(|panic| {
        // The message might quote a secret.
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        go::write_standard_error(&format!("overseal: internal error at {place}\n"));
    }));
}

/// Answers one call of a published function.
#[unsafe(no_mangle)]
extern "C" fn resume() {
    let event = Value::BRIDGE.get("_pendingEvent");
    Value::BRIDGE.set("_pendingEvent", Value::NULL);
    let result = if event.get("id") == Value::number(PROCESS) {
        process(&event.get("args").index(0).bytes())
    } else {
        // kpt takes this for the output if that is not a ResourceList. Were it empty, kpt would delete every file.
        "overseal returned no ResourceList".to_owned()
    };
    event.set("result", Value::string(&result));
}

fn process(input: &[u8]) -> String {
    let services = Services::new(SingleThread { now: go::now() }, Keys::given(GivenKeys::default()));
    let response = function::run(&services, &MemoryFiles::default(), &Invocation::default(), input);
    response.diagnostics.iter().for_each(|diagnostic| go::write_standard_error(&format!("{diagnostic}\n")));
    if !response.succeeded {
        // kpt skips errors in the results, but not over the exit status of Node.
        Value::GLOBAL.get("process").set("exitCode", Value::number(1.0));
    }
    response.output
}

/// The source of random bytes that getrandom links to; see .cargo/config.toml.
#[unsafe(no_mangle)]
unsafe extern "Rust" fn __getrandom_v03_custom(start: *mut u8, length: usize) -> Result<(), getrandom::Error> {
    // SAFETY: getrandom passes `length` writable bytes.
    unsafe { go::fill_with_random_bytes(start, length) };
    Ok(())
}
