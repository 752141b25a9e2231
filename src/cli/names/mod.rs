//! The programs that Overseal stands in for when it is called by their names.

#[cfg(feature = "native")]
mod ksops;
pub mod kustomize;
mod link;
mod vault_plugin;

use std::ffi::OsString;
use std::path::Path;

use clap::ValueEnum;

use super::console::{Console, Exit, Outcome};
pub use link::Link;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Name {
    Kustomize,
    Sops,
    Ksops,
    ArgocdVaultPlugin,
}

impl Name {
    /// Installers add a version to a program's name, as in `kustomize-v5.8.1` or `sops_3.13.1`.
    pub fn of(program: &Path) -> Option<Name> {
        let name = program.file_name()?.to_str()?;
        let is_version =
            |rest: &str| rest.trim_start_matches(['-', '_', 'v']).starts_with(|it: char| it.is_ascii_digit());
        let end = name.match_indices(['-', '_']).map(|(index, _)| index).find(|index| is_version(&name[*index..]));
        Name::from_str(name[..end.unwrap_or(name.len())].split('.').next()?, false).ok()
    }
}

/// Runs a command line that has a syntax of its own. `None` if it is in Overseal's.
pub fn run(console: &mut Console, name: Name, words: &[OsString]) -> Option<Outcome> {
    match name {
        Name::Kustomize => Some(kustomize::run(console, words).map_err(as_failure)),
        Name::ArgocdVaultPlugin => Some(vault_plugin::run(console, words).map_err(as_failure)),
        #[cfg(feature = "native")]
        Name::Sops => {
            Some(super::sops::stand_in::run(console, words[1..].iter().map(|it| it.to_string_lossy().into()).collect()))
        }
        #[cfg(feature = "native")]
        Name::Ksops if words.get(1).is_some_and(|word| word == "install") => {
            Some(ksops::install(console, &words[1..]).map_err(as_failure))
        }
        _ => None,
    }
}

/// These programs exit with 1 for wrong usage too.
fn as_failure(Exit(status): Exit) -> Exit {
    Exit(status.min(1))
}
