//! Holds the source to the layers in docs/architecture.md.

mod code;

use std::path::Path;

use code::Code;

/// The modules at the top of `src/`, lowest first. Each may use only those before it.
const LAYERS: [&str; 17] = [
    "model",
    "host",
    "sops",
    "remote",
    "secrets",
    "helm",
    "kustomize",
    "gitops",
    "function",
    "inspect",
    "ops",
    "native",
    "cli",
    "wasm",
    "fuzz",
    "lib",
    "main",
];

/// Only these run on a real machine. All else must work in WebAssembly, through `Files` and `Host`.
const MACHINE_MODULES: [&str; 3] = ["cli", "main", "native"];
const MACHINE_PARTS_OF_STD: [&str; 6] = ["env", "fs", "net", "os", "process", "thread"];
const MACHINE_NAMES: [&str; 2] = ["Instant", "SystemTime"];
const MACHINE_CALLS: [&str; 8] = ["dbg!", "eprint!", "eprintln!", "print!", "println!", "stderr(", "stdin(", "stdout("];

fn layer_of(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| *layer == module)
}

fn upward_uses(code: &Code) -> Vec<String> {
    let module = code.top_module();
    let Some(own) = layer_of(module) else { return vec![format!("`{module}` needs a place in LAYERS")] };
    // A name that is no module is one of the exports of lib.rs.
    let above = code.names_in_crate().filter(|name| layer_of(name).is_none_or(|layer| layer > own));
    above.map(|name| format!("`{module}` uses `{name}`, which lies above it")).collect()
}

fn machine_uses(code: &Code) -> Vec<String> {
    if MACHINE_MODULES.contains(&code.top_module()) {
        return Vec::new();
    }
    let parts = code.names_in("std").filter(|name| MACHINE_PARTS_OF_STD.contains(name));
    let names = MACHINE_NAMES.into_iter().filter(|name| code.holds(&[name]));
    let calls = MACHINE_CALLS.into_iter().filter(|call| code.holds(&<[_; 2]>::from(call.split_at(call.len() - 1))));
    parts.chain(names).chain(calls).map(|name| format!("`{name}` does I/O in the core")).collect()
}

fn sources() -> Vec<Code> {
    Code::below(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"))
}

#[track_caller]
fn assert_none(faults_of: fn(&Code) -> Vec<String>) {
    let placed = |code: &Code| faults_of(code).iter().map(|fault| format!("src/{}: {fault}\n", code.file)).collect();
    let faults: String = sources().iter().map::<String, _>(placed).collect();
    assert!(faults.is_empty(), "\n{faults}");
}

#[test]
fn no_module_uses_a_layer_above_its_own() {
    assert_none(upward_uses);
}

#[test]
fn the_core_does_no_io() {
    assert_none(machine_uses);
}

#[test]
fn every_listed_module_exists() {
    let sources = sources();
    for module in LAYERS {
        assert!(sources.iter().any(|code| code.top_module() == module), "there is no `{module}`");
    }
}

#[test]
fn a_breach_is_found_however_it_is_written() {
    for (file, text, expected) in [
        ("sops/file.rs", "use crate::kustomize::Options;", 1),
        ("sops/file.rs", "use crate::{host::{self, helm}, remote::Url,\n cli};", 2),
        ("sops/file.rs", "fn f() { g('\"', crate::secrets::open, '\"') }", 1),
        ("sops/file.rs", "use super::super::remote; use super::helm;", 1),
        ("sops/mod.rs", "use super::helm;", 1),
        ("host/mod.rs", "use super::{helm, model}; use crate::Project;", 2),
        ("novel.rs", "", 1),
        ("helm/mod.rs", "use std::{fmt, fs::File}; fn f() { std::env::var(println!(), io::stdin()) }", 4),
        ("helm/mod.rs", "use std::time::{Duration, Instant};", 1),
        ("native/mod.rs", "use std::fs;", 0),
        ("sops/file.rs", "/// [`crate::cli`]\nconst A: [&str; 2] = [\"\\\" std::fs\", r#\"\" std::fs\"#];", 0),
        ("sops/file.rs", "#[cfg(test)]\nmod tests {\n    use crate::helm;\n}\nuse crate::cli;", 1),
    ] {
        let code = Code::new(file, text);
        let faults = [upward_uses(&code), machine_uses(&code)].concat();
        assert_eq!(faults.len(), expected, "{file}: {text}: {faults:?}");
    }
}
