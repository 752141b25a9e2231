//! Where a build's resources go: standard output, a file, or a folder with a file for each.

use std::path::Path;

use base::Result;

use super::console::{Console, Outcome};
use crate::kustomize::build::files::{OutputFile, Target};
use crate::kustomize::build::{Builder, Output};
use crate::native::files::{self, Access};
use crate::secrets::SecretMode;

#[derive(clap::Args)]
pub struct Destination {
    /// Write to this file; or, if it is a folder, one file for each resource
    #[arg(short, long, value_name = "PATH")]
    output: Option<String>,
}

impl Destination {
    /// Reports on the build and writes its resources. Nothing is written unless all of them can be printed.
    pub fn deliver(&self, console: &Console, builder: &Builder, built: Result<Output>) -> Outcome {
        let Some(target) = self.target(builder.options.secrets) else {
            let printed = built.and_then(|output| Ok((output.documents(builder.run)?, output)));
            let (documents, output) = console.conclude_build(builder, printed)?;
            return console.print_documents(&documents).map(|()| std::mem::forget((documents, output)));
        };
        let earlier = |path: &str| Path::new(path).is_file().then(|| files::read(path, String::new).ok())?;
        let planned = built.and_then(|output| output.into_files(builder, target, &earlier));
        write(target, &console.conclude_build(builder, planned)?).map_err(|fault| console.fail(&fault))
    }

    /// sops opens a sealed resource only from a file of its own, so a new path without an ending is then a folder.
    fn target(&self, mode: SecretMode) -> Option<Target<'_>> {
        let path = self.output.as_deref().filter(|path| !path.is_empty())?;
        let on_disk = Path::new(path);
        let is_new_folder = || mode == SecretMode::Seal && on_disk.extension().is_none() && !on_disk.exists();
        let is_folder = path.ends_with('/') || on_disk.is_dir() || is_new_folder();
        Some(if is_folder { Target::Folder(path) } else { Target::File(path) })
    }
}

fn write(target: Target, planned: &[OutputFile]) -> Result<()> {
    if let Target::Folder(folder) = target {
        std::fs::create_dir_all(folder).map_err(|error| files::failure("create", folder, &error))?;
    }
    planned.iter().try_for_each(|OutputFile { path, text, is_private }| {
        files::write_atomically(path, text.as_bytes(), if *is_private { Access::Owner } else { Access::Usual })
    })
}
