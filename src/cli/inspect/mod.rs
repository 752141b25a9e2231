//! The commands that show what a build does.

use super::console::{Console, Outcome};

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _console: &Console) -> Outcome {
        match self {}
    }
}
