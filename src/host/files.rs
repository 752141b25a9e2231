//! The files that the core reads: a disk, memory, a git revision, a Flux artifact or a kpt package.

use base::{Fault, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Folder,
}

/// A path that exists, with symbolic links resolved.
#[derive(Clone, Debug)]
pub struct Resolved {
    pub path: String,
    pub kind: FileKind,
}

/// A path on this machine's disk. Programs are given no other kind, since [`Files`] may show paths that no disk has.
#[derive(Clone, Debug)]
pub struct DiskPath(pub String);

/// Paths are absolute, clean and slash-separated.
pub trait Files: Sync {
    /// `None` where nothing is at `path`.
    fn resolve(&self, path: &str) -> Result<Option<Resolved>>;

    /// Refuses a file larger than [`MAX_FILE_BYTES`](base::MAX_FILE_BYTES).
    fn read(&self, path: &str) -> Result<Vec<u8>>;

    /// The names in a folder, sorted.
    fn list(&self, folder: &str) -> Result<Vec<String>>;

    /// The name that the user knows `path` by.
    fn label(&self, path: &str) -> String;

    /// Where the user's relative paths start.
    fn working_folder(&self) -> String;

    /// A path that the user typed, as the core names it.
    fn absolute(&self, path: &str) -> String {
        base::path::join(&self.working_folder(), path)
    }

    /// Where a program finds the files of `folder`, if they are on a disk.
    fn on_disk(&self, folder: &str) -> Option<DiskPath>;

    /// Whether `earlier`, a path in the earlier version of a tree, is known without reading to be what the working
    /// tree has at its place.
    fn is_as_in_working_tree(&self, _earlier: &str) -> bool {
        false
    }

    /// The path that positions in this file carry. It differs where a view shows a file in another place.
    fn stored_at(&self, path: &str) -> String {
        path.to_owned()
    }
}

/// The limits on what one build may read, and its record of what it did read.
pub trait Boundary: Sync {
    /// Resolves an absolute path. Fails if it is missing or is outside the limits.
    fn admit(&self, path: &str) -> Result<Resolved>;

    /// Notes that the build depends on the file at `path`.
    fn record_file(&self, path: String);
}

pub fn file_too_large(label: &str) -> Fault {
    fault!(Limit, "`{label}` is larger than the limit of 256 MiB per file")
}
