//! Under the name `argocd-vault-plugin`.

use std::ffi::OsString;

use clap::Parser;

use crate::cli::console::{Console, Outcome};
use crate::cli::flags::BuildFlags;
use crate::cli::parse;
use crate::ops::{self, Manifests};
use crate::secrets::SecretMode;

/// The release whose placeholders Overseal reads.
const VERSION: &str = "v1.18.1";

/// Overseal, standing in for argocd-vault-plugin
#[derive(Parser)]
#[command(name = "argocd-vault-plugin", args_override_self = true)]
enum Command {
    /// Print manifests with their placeholders resolved
    Generate(Box<Generate>),
    /// Print the version
    Version,
}

#[derive(clap::Args)]
#[command(mut_arg("placeholders", |flag| flag.hide(true).default_value("true")))]
struct Generate {
    /// A file, a folder of YAML and JSON files, or `-` for standard input
    path: String,
    #[arg(short, long, hide = true)]
    config_path: Option<String>,
    #[arg(short, long, hide = true)]
    secret_name: Option<String>,
    /// Accepted, though no secret is ever logged
    #[arg(long, hide = true)]
    verbose_sensitive_output: bool,
    /// Accepted, though no token is ever stored
    #[arg(long, hide = true)]
    disable_token_cache: bool,
    #[command(flatten)]
    flags: BuildFlags,
}

pub fn run(console: &Console, words: &[OsString]) -> Outcome {
    match parse(console, words)? {
        Command::Generate(command) => command.run(console),
        Command::Version => {
            let line =
                format!("argocd-vault-plugin {VERSION} (overseal {}) BuildDate: unknown\n", env!("CARGO_PKG_VERSION"));
            console.print(line.as_bytes())
        }
    }
}

impl Generate {
    fn run(self, console: &Console) -> Outcome {
        for (flag, value) in [("--config-path", &self.config_path), ("--secret-name", &self.secret_name)] {
            if value.as_ref().is_some_and(|value| !value.is_empty()) {
                let fault = fault!(Usage, "`{flag}` is not supported, as settings come only from the environment");
                return Err(console.fail(&fault.hint("in a pod, `envFrom` turns a Secret's keys into variables")));
            }
        }
        let (machine, options) = self.flags.prepare(console, SecretMode::Keep)?;
        let manifests =
            if self.path == "-" { Manifests::Piped(console.read(None)?) } else { Manifests::Path(self.path) };
        let documents =
            console.report(ops::resolve_placeholders(&machine.services, &*machine.files, options, manifests))?;
        console.print(documents.iter().flat_map(|text| [text, "---\n"]).collect::<String>().as_bytes())
    }
}
