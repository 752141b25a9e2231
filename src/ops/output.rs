//! The files that an operation asks its front end to write.

use base::{Result, path};

use crate::host::FileKind;
use crate::kustomize::build::files::{OutputFile, Target};
use crate::kustomize::build::{Builder, Output};
use crate::secrets::SecretMode;
use crate::sops::Secret;

/// Paths are absolute, or start at the working folder. A private file is readable only by its owner.
pub enum FileChange {
    /// Creates a folder and those above it, unless they exist.
    Folder { path: String, is_private: bool },
    /// Replaces a file whole or not at all.
    File { path: String, content: Secret, is_private: bool, earlier: Earlier<Secret> },
}

/// What must still be at a path when it is written, so that another program's change is not lost.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Earlier<T> {
    Anything,
    Nothing,
    /// The content that the new one was made from.
    Content(T),
}

impl FileChange {
    pub fn path(&self) -> &str {
        let (FileChange::Folder { path, .. } | FileChange::File { path, .. }) = self;
        path
    }
}

/// What is already there where output goes. Unlike the input, it may be outside the root.
pub trait OutputPlace: Sync {
    /// A link that leads nowhere counts as a file.
    fn kind(&self, path: &str) -> Option<FileKind>;

    /// Nothing where the file is missing or unreadable, or is a pipe or device.
    fn content(&self, path: &str) -> Option<Vec<u8>>;
}

/// The value of `-o`.
#[derive(Clone, Copy)]
pub struct OutputPath<'a> {
    pub path: &'a str,
    pub place: &'a dyn OutputPlace,
}

impl OutputPath<'_> {
    /// sops decrypts a sealed resource only from a file of its own, so a new path without an ending is then a folder.
    pub fn is_folder(&self, mode: SecretMode) -> bool {
        let has_ending = path::file_name(self.path).rfind('.').is_some_and(|dot| dot > 0);
        self.path.ends_with('/')
            || match self.place.kind(self.path) {
                Some(kind) => kind == FileKind::Folder,
                None => mode == SecretMode::Seal && !has_ending,
            }
    }
}

/// One file, or a folder with a file for each resource. A sealed resource that has not changed keeps its bytes.
pub fn output_files(builder: &Builder, output: Output, to: OutputPath) -> Result<Vec<FileChange>> {
    let is_folder = to.is_folder(builder.options.secrets);
    let target = if is_folder { Target::Folder(to.path) } else { Target::File(to.path) };
    let files = output.into_files(builder, target, &|path| to.place.content(path))?;
    let folder = is_folder.then(|| FileChange::Folder { path: to.path.to_owned(), is_private: false });
    let change = |OutputFile { path, text, is_private }| FileChange::File {
        path,
        content: text.into_bytes().into(),
        is_private,
        earlier: Earlier::Anything,
    };
    Ok(folder.into_iter().chain(files.into_iter().map(change)).collect())
}
