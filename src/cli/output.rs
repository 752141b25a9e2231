//! Where a build's resources go: standard output, a file, or a folder with a file for each.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::console::{Console, Outcome};
use crate::build::{Builder, Output};
use crate::diag::Result;
use crate::native::files::{self, Access};
use crate::options::SecretMode;
use crate::resource::Resource;
use crate::secrets;
use crate::session::Session;
use crate::source::Source;
use crate::yaml::{self, Node};

#[derive(clap::Args)]
pub struct Destination {
    /// Write to this file; or, if it is a folder, one file for each resource
    #[arg(short, long, value_name = "PATH")]
    output: Option<String>,
}

#[derive(Clone, Copy)]
enum Target<'a> {
    StandardOutput,
    File(&'a str),
    Folder(&'a str),
}

impl Destination {
    /// Reports on the build and writes its resources. Nothing is written unless all of them can be printed.
    pub fn deliver(&self, console: &Console, builder: &Builder, built: Result<Output>) -> Outcome {
        let target = self.target(builder.options.secrets);
        let printed = built.and_then(|mut output| {
            keep_unchanged(builder.session, &mut output, target)?;
            Ok((output.documents(builder.session)?, output))
        });
        let (documents, output) = console.conclude_build(builder, printed)?;
        let write = |path: &str, text: &str, resources: &[Resource]| {
            let is_private = resources.iter().any(|resource| secrets::holds_clear_secret(&builder.options, resource));
            files::write_atomically(path, text.as_bytes(), if is_private { Access::Owner } else { Access::Usual })
        };
        let written = match target {
            Target::StandardOutput => {
                return console.print_documents(&documents).map(|()| std::mem::forget((documents, output)));
            }
            Target::File(file) => write(file, &documents.join("---\n"), &output.resources),
            Target::Folder(folder) => {
                let mut each = output.file_names().into_iter().zip(&documents).zip(output.resources.chunks(1));
                std::fs::create_dir_all(folder).map_err(|error| files::failure("create", folder, &error)).and_then(
                    |()| {
                        each.try_for_each(|((name, text), resource)| write(&format!("{folder}/{name}"), text, resource))
                    },
                )
            }
        };
        written.map_err(|fault| console.fail(&fault))
    }

    /// sops opens a sealed resource only from a file of its own, so a new path without an ending is then a folder.
    fn target(&self, mode: SecretMode) -> Target<'_> {
        let Some(path) = self.output.as_deref().filter(|path| !path.is_empty()) else { return Target::StandardOutput };
        let on_disk = Path::new(path);
        let is_new_folder = || mode == SecretMode::Seal && on_disk.extension().is_none() && !on_disk.exists();
        if path.ends_with('/') || on_disk.is_dir() || is_new_folder() {
            Target::Folder(path)
        } else {
            Target::File(path)
        }
    }
}

/// Lets each sealed resource keep the bytes that it has in the output of an earlier run.
fn keep_unchanged(session: &Session, output: &mut Output, target: Target) -> Result<()> {
    let is_encrypted = |resource: &Resource| resource.root().get("sops").is_some();
    if !output.resources.iter().any(is_encrypted) {
        return Ok(());
    }
    let earlier = match target {
        Target::StandardOutput => return Ok(()),
        Target::File(file) => earlier_documents(file),
        Target::Folder(folder) => {
            let names = output.file_names().into_iter().zip(&output.resources).filter(|(_, each)| is_encrypted(each));
            names.flat_map(|(name, _)| earlier_documents(&format!("{folder}/{name}"))).collect()
        }
    };
    let identity = |root: &Node| {
        let paths = [&["apiVersion"][..], &["kind"], &["metadata", "namespace"], &["metadata", "name"]];
        paths.map(|path| root.text_at(path).to_owned())
    };
    let earlier: FxHashMap<_, _> = earlier.iter().map(|root| (identity(root), root)).collect();
    output.resources.iter_mut().try_for_each(|resource| match earlier.get(&identity(resource.root())) {
        Some(earlier) => secrets::keep_if_unchanged(session, resource, earlier),
        None => Ok(()),
    })
}

/// None where the file is missing or unreadable, or is a pipe or device.
fn earlier_documents(path: &str) -> Vec<Node> {
    let read = || yaml::read(&Source::detached(yaml::decode_text(files::read(path, String::new)?)?));
    if Path::new(path).is_file() { read().unwrap_or_default() } else { Vec::new() }
}
