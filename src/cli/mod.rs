//! The commands. Each turns flags into calls on the core and prints the result.

mod build;
mod console;
mod flags;
mod function;
mod gitops;
mod helm;
mod inspect;
mod output;
mod plugin;
mod remote;
mod sops;
#[cfg(test)]
mod tests;

use std::path::Path;

use clap::{CommandFactory, Parser, Subcommand};

use crate::kustomize::VERSION as KUSTOMIZE_VERSION;
use crate::native::threads;
use console::{Console, ErrorFormat, Outcome};

/// Renders kustomize overlays and decrypts SOPS secrets as it goes
#[derive(Parser)]
#[command(
    name = "overseal",
    version,
    args_override_self = true,
    after_help = "Examples:
  overseal build overlays/prod --key key.txt
  overseal diff --base origin/main
  overseal encrypt --help"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How errors and warnings are printed
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text")]
    error_format: ErrorFormat,
    /// Accepted because kustomize has it
    #[arg(long, global = true, hide = true)]
    stack_trace: bool,
}

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "one value is made, once")]
enum Command {
    /// Render a kustomization, as `kustomize build` does
    Build(Box<build::Build>),
    #[command(flatten)]
    Inspect(inspect::Command),
    #[command(flatten)]
    Sops(sops::Command),
    #[command(flatten)]
    Function(function::Command),
    #[command(flatten)]
    Gitops(gitops::Command),
    #[command(flatten)]
    Remote(remote::Command),
    /// Print the version
    #[command(after_help = "Example:\n  overseal version")]
    Version {
        /// Accepted because callers of kustomize pass it
        #[arg(long, hide = true)]
        short: bool,
    },
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(overseal completion bash)")]
    Completion { shell: clap_complete::Shell },
}

/// Runs the command that the process's arguments name, and ends the process.
pub fn main() -> ! {
    crate::native::signals::enable();
    std::process::exit(threads::with_deep_stack(run).map_or_else(|exit| exit.0.into(), |()| 0))
}

fn run() -> Outcome {
    if let Some(outcome) = function::run_if_hosted(&Console::new(ErrorFormat::Text)) {
        return outcome;
    }
    let program = std::env::args_os().next().unwrap_or_default();
    let as_kustomize = Path::new(&program).file_stem().is_some_and(|name| name == "kustomize");
    let cli = Cli::parse();
    let console = Console::new(cli.error_format);
    match cli.command {
        Command::Build(command) => command.run(&console, as_kustomize),
        Command::Inspect(command) => command.run(&console),
        Command::Sops(command) => command.run(&console),
        Command::Function(command) => command.run(&console),
        Command::Gitops(command) => command.run(&console),
        Command::Remote(command) => command.run(&console),
        // Callers such as Argo CD read the version to learn which flags there are.
        Command::Version { short: true } if as_kustomize => {
            console.print(format!("{{{KUSTOMIZE_VERSION}  }}\n").as_bytes())
        }
        Command::Version { .. } if as_kustomize => console.print(format!("{KUSTOMIZE_VERSION}\n").as_bytes()),
        Command::Version { .. } => console
            .print(format!("overseal {} (kustomize {KUSTOMIZE_VERSION})\n", env!("CARGO_PKG_VERSION")).as_bytes()),
        Command::Completion { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "overseal", &mut script);
            console.print(&script)
        }
    }
}
