//! The one walk over a tree of files.

use base::{Result, path};

use super::{FileKind, Files};

pub struct Child {
    /// From the folder where the walk began.
    pub relative: String,
    /// `None` for a symbolic link.
    pub kind: Option<FileKind>,
}

/// Visits what is below `top` by name, except git's own folder. A folder is entered if `visit` returns true.
pub fn walk(files: &dyn Files, top: &str, visit: &mut dyn FnMut(&Child) -> Result<bool>) -> Result<()> {
    let children = |folder: &str| -> Result<Vec<String>> {
        let names = files.list(folder)?.into_iter().rev().filter(|name| name != ".git");
        Ok(names.map(|name| path::join(folder, &name)).collect())
    };
    let mut pending = children(top)?;
    while let Some(current) = pending.pop() {
        // Only a link can be listed and yet fail to resolve.
        let kind = files.resolve(&current).ok().flatten().filter(|found| found.path == current).map(|found| found.kind);
        if visit(&Child { relative: path::relative(&current, top), kind })? && kind == Some(FileKind::Folder) {
            pending.extend(children(&current)?);
        }
    }
    Ok(())
}
