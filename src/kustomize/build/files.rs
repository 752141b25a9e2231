//! The files that `build -o` writes.

use std::ops::Range;

use base::Result;
use rustc_hash::FxHashMap;
use yaml::{Node, printed};

use super::{Builder, Output};
use crate::secrets::{Finished, Secrets};

#[derive(Clone, Copy)]
pub enum Target<'a> {
    File(&'a str),
    /// It gets a file for each resource.
    Folder(&'a str),
}

#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OutputFile {
    pub path: String,
    pub text: String,
    /// It holds a clear secret, so only its owner may read it.
    pub is_private: bool,
}

/// Gives what a path holds now: nothing where it is missing or unreadable, or is a pipe or device.
type ReadEarlier<'a> = &'a dyn Fn(&str) -> Option<Vec<u8>>;

impl Output {
    pub fn into_files(mut self, builder: &Builder, target: Target, earlier: ReadEarlier) -> Result<Vec<OutputFile>> {
        let (paths, per_file) = match target {
            Target::File(file) => (vec![file.to_owned()], self.resources.len()),
            Target::Folder(folder) => (self.file_names().iter().map(|name| format!("{folder}/{name}")).collect(), 1),
        };
        let share = |index: usize| index * per_file..(index + 1) * per_file;
        for (index, path) in paths.iter().enumerate() {
            keep_unchanged(builder.secrets(), &mut self.resources, share(index), || earlier(path))?;
        }
        let documents = self.documents(builder.run)?;
        let is_private = |index| self.resources.holds_clear_secret(index, builder.options.secrets);
        let file = |(index, path)| OutputFile {
            path,
            text: documents[share(index)].join("---\n"),
            is_private: share(index).any(is_private),
        };
        Ok(paths.into_iter().enumerate().map(file).collect())
    }
}

/// Lets each sealed resource of one file keep the bytes that it has in the output of an earlier run.
fn keep_unchanged(
    secrets: Secrets,
    resources: &mut Finished,
    indexes: Range<usize>,
    read: impl Fn() -> Option<Vec<u8>>,
) -> Result<()> {
    if resources[indexes.clone()].iter().all(|resource| resource.root().get("sops").is_none()) {
        return Ok(());
    }
    let parse = |content| printed::read_detached(yaml::decode_text(content)?);
    let earlier = read().and_then(|content| parse(content).ok()).unwrap_or_default();
    let identity = |root: &Node| {
        let paths = [&["apiVersion"][..], &["kind"], &["metadata", "namespace"], &["metadata", "name"]];
        paths.map(|path| root.text_at(path).to_owned())
    };
    let earlier: FxHashMap<_, _> = earlier.iter().map(|root| (identity(root), root)).collect();
    for index in indexes {
        if let Some(earlier) = earlier.get(&identity(resources[index].root())) {
            resources.keep_if_unchanged(secrets, index, earlier)?;
        }
    }
    Ok(())
}
