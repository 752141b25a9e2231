//! Where a build's resources go: standard output, a file, or a folder with a file for each.

use base::Result;

use super::console::{Console, Outcome};
use crate::kustomize::build::{Builder, Output};
use crate::native::output::LocalOutput;
use crate::ops::{self, OutputPath};

#[derive(clap::Args)]
pub struct Destination {
    /// Write to this file; or, if it is a folder, one file for each resource
    #[arg(short, long, value_name = "PATH")]
    output: Option<String>,
}

impl Destination {
    pub fn path(&self) -> Option<OutputPath<'_>> {
        self.output.as_deref().filter(|path| !path.is_empty()).map(|path| OutputPath { path, place: &LocalOutput })
    }

    /// Reports on the build and writes its resources. Nothing is written unless all of them can be printed.
    pub fn deliver(&self, console: &Console, builder: &Builder, built: Result<Output>) -> Outcome {
        let Some(path) = self.path() else {
            let documents = built.and_then(|output| output.documents(builder.run));
            return console.print_documents(&console.conclude_build(builder, documents)?);
        };
        let changes = built.and_then(|output| ops::output_files(builder, output, path));
        console.apply(&console.conclude_build(builder, changes)?)
    }
}
