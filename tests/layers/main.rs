//! Holds the source to the layers in docs/architecture.md.

mod code;

use std::path::Path;

use code::Code;

/// The modules at the top of `src/`, lowest layer first. Each may use its own layer and those before it.
const LAYERS: [(&str, &[&str]); 7] = [
    ("text", &["diag", "go", "path", "printed", "source", "yaml"]),
    ("resources", &["config", "field", "resource", "schema"]),
    ("input", &["load", "memory", "options", "pgp", "remote", "secrecy", "session", "sops", "world"]),
    ("steps", &["generate", "helm", "patch", "placeholder", "plugin", "secrets", "transform"]),
    ("the build", &["build"]),
    ("uses of a build", &["function", "gitops", "inspect"]),
    ("front ends", &["allocator", "api", "cli", "fuzz", "kpt_wasm", "lib", "main", "native", "wasm"]),
];

/// These gather a part from each step, so they may name the steps too.
const GATHERERS: [&str; 3] = ["options", "session", "world"];

/// What `lib.rs` itself defines for every layer.
const ROOT_ITEMS: [&str; 1] = ["KUSTOMIZE_VERSION"];

/// Only these run on a real machine. All else must work in WebAssembly, through a `World`.
const MACHINE_MODULES: [&str; 4] = ["allocator", "cli", "main", "native"];
const MACHINE_PARTS_OF_STD: [&str; 6] = ["env", "fs", "net", "os", "process", "thread"];
const MACHINE_NAMES: [&str; 2] = ["Instant", "SystemTime"];
const MACHINE_CALLS: [&str; 8] = ["dbg!", "eprint!", "eprintln!", "print!", "println!", "stderr(", "stdin(", "stdout("];

fn layer_of(module: &str) -> Option<usize> {
    LAYERS.iter().position(|(_, modules)| modules.contains(&module))
}

fn upward_uses(code: &Code) -> Vec<String> {
    let module = code.top_module();
    let Some(own) = layer_of(module) else { return vec![format!("`{module}` needs a place in LAYERS")] };
    let highest = own + usize::from(GATHERERS.contains(&module));
    // What lib.rs exports is the public API, and so a front end.
    let layer = |name| layer_of(name).unwrap_or(LAYERS.len() - 1);
    let above = code.names_in_crate().filter(|name| !ROOT_ITEMS.contains(name) && layer(name) > highest);
    above.map(|name| format!("`{module}` ({}) uses `{name}` ({})", LAYERS[own].0, LAYERS[layer(name)].0)).collect()
}

fn machine_uses(code: &Code) -> Vec<String> {
    if MACHINE_MODULES.contains(&code.top_module()) {
        return Vec::new();
    }
    let parts = code.names_in("std").filter(|name| MACHINE_PARTS_OF_STD.contains(name));
    let names = MACHINE_NAMES.into_iter().filter(|name| code.holds(&[name]));
    let calls = MACHINE_CALLS.into_iter().filter(|call| code.holds(&<[_; 2]>::from(call.split_at(call.len() - 1))));
    parts.chain(names).chain(calls).map(|name| format!("`{name}` goes around the `World`")).collect()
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
    for module in LAYERS.iter().flat_map(|(_, modules)| *modules) {
        assert!(sources.iter().any(|code| code.top_module() == *module), "there is no `{module}`");
    }
}

#[test]
fn a_breach_is_found_however_it_is_written() {
    for (file, text, expected) in [
        ("yaml/node.rs", "use crate::build::Builder;", 1),
        ("yaml/node.rs", "use crate::{diag::{self, build}, load::File,\n cli};", 2),
        ("yaml/node.rs", "fn f() { g('\"', crate::sops::open, '\"') }", 1),
        ("yaml/node.rs", "use super::super::session; use super::config;", 1),
        ("yaml/mod.rs", "use super::config;", 1),
        ("path.rs", "use super::{build, diag}; use crate::Project;", 2),
        ("session.rs", "use crate::{build, secrets};", 1),
        ("novel.rs", "", 1),
        ("build/mod.rs", "use std::{fmt, fs::File}; fn f() { std::env::var(println!(), io::stdin()) }", 4),
        ("build/mod.rs", "use std::time::{Duration, Instant};", 1),
        ("native/mod.rs", "use std::fs;", 0),
        ("yaml/node.rs", "/// [`crate::cli`]\nconst A: [&str; 2] = [\"\\\" std::fs\", r#\"\" std::fs\"#];", 0),
        ("yaml/node.rs", "#[cfg(test)]\nmod tests {\n    use crate::build;\n}\nuse crate::cli;", 1),
    ] {
        let code = Code::new(file, text);
        let faults = [upward_uses(&code), machine_uses(&code)].concat();
        assert_eq!(faults.len(), expected, "{file}: {text}: {faults:?}");
    }
}
