//! The commands. Each turns flags into calls on the core and prints the result.

mod console;
mod remote;
mod sops;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use console::{Console, ErrorFormat};

/// Renders kustomize overlays and decrypts SOPS secrets as it goes
#[derive(Parser)]
#[command(name = "overseal", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How errors and warnings are printed
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text")]
    error_format: ErrorFormat,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Sops(sops::Command),
    #[command(flatten)]
    Remote(remote::Command),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let console = Console::new(cli.error_format);
    let outcome = match cli.command {
        Command::Sops(command) => command.run(&console),
        Command::Remote(command) => command.run(&console),
    };
    outcome.map_or_else(|exit| ExitCode::from(exit.0), |()| ExitCode::SUCCESS)
}
