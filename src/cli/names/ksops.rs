//! `ksops install`. As a plugin, the name `ksops` runs the function.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;

use crate::cli::console::{Console, Outcome};
use crate::cli::parse;
use crate::native::install::{self, Method};

/// Copy this program into a folder, as an init container does that has no shell
#[derive(Parser)]
#[command(bin_name = "ksops install")]
struct Install {
    /// The folder that gets `ksops`
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Also copy it as `kustomize`
    #[arg(long)]
    with_kustomize: bool,
}

pub fn install(console: &Console, words: &[OsString]) -> Outcome {
    let Install { folder, with_kustomize } = parse(console, words)?;
    let names: &[&str] = if with_kustomize { &["ksops", "kustomize"] } else { &["ksops"] };
    for path in install::install(&folder, names, Method::Copy, true).map_err(|fault| console.fail(&fault))? {
        console.platform.complain(&format!("installed {}\n", path.display()));
    }
    Ok(())
}
