//! Links the command for a quick start. Loading and relocating a usual program costs as much as a small build does.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The shared libraries that rustc names, and the archives that stand in for each.
const ARCHIVES: [(&str, &[&str]); 3] = [
    ("libc.so", &["libc.a", "libgcc_eh.a", "libgcc.a"]),
    ("libgcc_s.so", &["libgcc_eh.a", "libgcc.a"]),
    ("libm.so", &["libm.a"]),
];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=link-order.ld");
    println!("cargo::rerun-if-env-changed=OVERSEAL_LINK");
    let is_dynamic = !setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    // Flags after `cargo rustc --` are not seen here: pair `+crt-static` there with `-C relocation-model=static`.
    if setting("TARGET") != "x86_64-unknown-linux-gnu" || setting("PROFILE") != "release" || !is_dynamic {
        return;
    }
    println!("cargo::rustc-link-arg-bins=-no-pie");
    // Not every linker reads the scripts below, so one that the user has chosen is left alone.
    if !setting("RUSTC_LINKER").is_empty() || setting("CARGO_ENCODED_RUSTFLAGS").contains("link") {
        return;
    }
    // Spread over the whole binary, the code of a build takes a third more page faults.
    println!("cargo::rustc-link-arg-bins=-T{}/link-order.ld", setting("CARGO_MANIFEST_DIR"));
    // `+crt-static` would do this, but a package cannot ask for it, and as a rustflag it breaks procedural macros.
    let folder = PathBuf::from(setting("OUT_DIR"));
    if setting("OVERSEAL_LINK") != "dynamic" && setting("HOST") == setting("TARGET") && redirect(&folder).is_some() {
        println!("cargo::rustc-link-arg-bins=-static");
        println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
    }
}

fn setting(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// Writes a linker script in place of each shared library. `None` where the system lacks an archive.
fn redirect(folder: &Path) -> Option<()> {
    ARCHIVES.iter().try_for_each(|(library, archives)| {
        let paths = archives.iter().map(|name| find_archive(name)).collect::<Option<Vec<_>>>()?;
        fs::write(folder.join(library), format!("GROUP(\"{}\")\n", paths.join("\" \""))).ok()
    })
}

fn find_archive(name: &str) -> Option<String> {
    let answer = Command::new("cc").arg(format!("-print-file-name={name}")).output().ok()?;
    let path = String::from_utf8(answer.stdout).ok()?.trim().to_owned();
    Path::new(&path).is_absolute().then_some(path)
}
