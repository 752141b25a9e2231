//! Files that are held in memory.

use std::collections::BTreeMap;

use base::{MAX_FILE_BYTES, Result, path};

use super::{DiskPath, FileKind, Files, Resolved, file_too_large};

/// Its working folder is `/`.
#[derive(Default)]
pub struct MemoryFiles {
    files: BTreeMap<String, Vec<u8>>,
}

impl MemoryFiles {
    pub fn insert(&mut self, path: &str, content: impl Into<Vec<u8>>) {
        self.files.insert(path::join("/", path), content.into());
    }

    /// The paths below `folder`, relative to it.
    fn below(&self, folder: &str) -> impl Iterator<Item = &str> {
        let prefix = format!("{}/", folder.trim_end_matches('/'));
        self.files.range(prefix.clone()..).map_while(move |(path, _)| path.strip_prefix(&prefix))
    }
}

impl<P: AsRef<str>, C: Into<Vec<u8>>> FromIterator<(P, C)> for MemoryFiles {
    fn from_iter<I: IntoIterator<Item = (P, C)>>(files: I) -> MemoryFiles {
        let mut memory = MemoryFiles::default();
        files.into_iter().for_each(|(path, content)| memory.insert(path.as_ref(), content));
        memory
    }
}

impl Files for MemoryFiles {
    fn resolve(&self, path: &str) -> Result<Option<Resolved>> {
        let kind = if self.files.contains_key(path) {
            FileKind::File
        } else if path == "/" || self.below(path).next().is_some() {
            FileKind::Folder
        } else {
            return Ok(None);
        };
        Ok(Some(Resolved { path: path.to_owned(), kind }))
    }

    fn read(&self, path: &str) -> Result<Vec<u8>> {
        match self.files.get(path) {
            Some(content) if content.len() > MAX_FILE_BYTES => Err(file_too_large(&self.label(path))),
            Some(content) => Ok(content.clone()),
            None => bail!(FileNotFound, "`{}` does not exist", self.label(path)),
        }
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        let mut names: Vec<&str> = self.below(folder).filter_map(|rest| rest.split('/').next()).collect();
        base::sort_by(&mut names, Ord::cmp);
        names.dedup();
        Ok(names.into_iter().map(str::to_owned).collect())
    }

    fn label(&self, path: &str) -> String {
        path::relative(path, "/")
    }

    fn working_folder(&self) -> String {
        "/".to_owned()
    }

    fn on_disk(&self, _: &str) -> Option<DiskPath> {
        None
    }
}
