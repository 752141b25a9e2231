//! Puts the output of operations on the local disk.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use base::Result;

use super::files::{self, Access, Replacement};
use crate::host::FileKind;
use crate::ops::{Earlier, FileChange, OutputPlace};

pub struct LocalSystem;

impl OutputPlace for LocalSystem {
    fn kind(&self, path: &str) -> Option<FileKind> {
        let kind = if Path::new(path).is_dir() { FileKind::Folder } else { FileKind::File };
        fs::symlink_metadata(path).is_ok().then_some(kind)
    }

    fn content(&self, path: &str) -> Option<Vec<u8>> {
        Path::new(path).is_file().then(|| files::read(path, String::new).ok())?
    }
}

/// Creates the folders, and then writes all of the files or none.
pub fn apply(changes: &[FileChange]) -> Result<()> {
    let mut replacements = Vec::new();
    for change in changes {
        match change {
            FileChange::Folder { path, is_private } => {
                let created =
                    DirBuilder::new().recursive(true).mode(if *is_private { 0o700 } else { 0o777 }).create(path);
                created.map_err(|error| files::failure("create", path, &error))?;
            }
            FileChange::File { path, content, is_private, earlier } => {
                let earlier = match earlier {
                    Earlier::Anything => Earlier::Anything,
                    Earlier::Nothing => Earlier::Nothing,
                    Earlier::Content(content) => Earlier::Content(&content[..]),
                };
                let access = if *is_private { Access::Owner } else { Access::Usual };
                replacements.push(Replacement { path, content, access, earlier });
            }
        }
    }
    files::replace_all(&replacements)
}
