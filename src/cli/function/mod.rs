//! The KRM function, and packing a tree for kpt.

use super::console::{Console, Outcome};

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _console: &Console) -> Outcome {
        match self {}
    }
}

/// Runs the function if a host has started the program as one, with no command. `None` otherwise.
pub fn run_if_hosted(_console: &Console) -> Option<Outcome> {
    None
}
