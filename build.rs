//! Links the command for a quick start.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name| std::env::var(name).unwrap_or_default();
    let is_dynamic = !setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    // Relocating the program's tables at each start costs about as much as a small build does.
    // Flags after `cargo rustc --` are not seen here: pair `+crt-static` there with `-C relocation-model=static`.
    if setting("TARGET") == "x86_64-unknown-linux-gnu" && setting("PROFILE") == "release" && is_dynamic {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
