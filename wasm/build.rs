//! Linker settings of the modules.

/// Enough for the deepest nesting that the limits allow. Pages that are never touched cost nothing.
const STACK_BYTES: usize = 8 << 20;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_ARCH").as_deref() != Ok("wasm32") {
        return;
    }
    println!("cargo::rustc-link-arg-cdylib=-zstack-size={STACK_BYTES}");
    if cfg!(feature = "kpt") {
        // kpt looks for the memory under the name that Go gives it.
        println!("cargo::rustc-link-arg-cdylib=--export-memory=mem");
    }
}
