//! Where a build's resources go: standard output, a file, or a folder with a file for each.

use super::console::Console;
use crate::ops::OutputPath;

#[derive(clap::Args)]
pub struct OutputFlags {
    /// Write to this file. If it is a folder, write one file for each resource into it
    #[arg(short, long, value_name = "PATH")]
    output: Option<String>,
}

impl OutputFlags {
    pub fn path(&self, console: &Console) -> Option<OutputPath<'_>> {
        self.output.as_deref().filter(|path| !path.is_empty()).map(|path| OutputPath { path, place: console.platform })
    }
}
