//! Where a build's resources go: standard output, a file, or a folder with a file for each.

use std::path::Path;

use super::console::{Console, Outcome};
use crate::build::{Builder, Output};
use crate::diag::Result;
use crate::native::files::{self, Access};

#[derive(clap::Args)]
pub struct Destination {
    /// Write to this file; or, if it is a folder, one file for each resource
    #[arg(short, long, value_name = "PATH")]
    output: Option<String>,
}

impl Destination {
    /// Reports on the build and writes its resources. Nothing is written unless all of them can be printed.
    pub fn deliver(&self, console: &Console, builder: &Builder, built: Result<Output>) -> Outcome {
        let session = builder.session;
        let printed = built.and_then(|output| Ok((output.documents(session)?, output)));
        let (documents, output) = console.conclude_build(builder, printed)?;
        let written = match self.output.as_deref().filter(|path| !path.is_empty()) {
            None => return console.print_documents(&documents).map(|()| std::mem::forget((documents, output))),
            Some(folder) if Path::new(folder).is_dir() => {
                let mut files = output.file_names().into_iter().zip(&documents);
                files.try_for_each(|(name, text)| {
                    files::write_atomically(&format!("{folder}/{name}"), text.as_bytes(), Access::Usual)
                })
            }
            Some(file) => files::write_atomically(file, documents.join("---\n").as_bytes(), Access::Usual),
        };
        written.map_err(|fault| console.fail(&fault))
    }
}
