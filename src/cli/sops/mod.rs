//! The commands and flags for SOPS files and their keys.

use super::console::{Console, Outcome};
use crate::diag::Result;
use crate::native::NativeWorld;

#[derive(clap::Args)]
pub struct KeyFlags {}

impl KeyFlags {
    pub fn apply(&self, _world: &mut NativeWorld) -> Result<()> {
        Ok(())
    }
}

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _console: &Console) -> Outcome {
        match self {}
    }
}
