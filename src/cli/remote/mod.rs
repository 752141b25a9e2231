//! The commands and flags for remote sources.

use super::console::{Console, Outcome};
use crate::diag::Result;
use crate::native::NativeWorld;

#[derive(clap::Args)]
pub struct RemoteFlags {}

impl RemoteFlags {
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
