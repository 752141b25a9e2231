//! The tree as it would be if `kpt pkg update` had updated the ignored files too.

use std::collections::BTreeSet;

use base::{Result, path};

use super::manifest::Package;
use super::{Change, transit};
use crate::function::stamp::{Stamp, is_fetched};
use crate::host::{DiskPath, Files, MemoryFiles, Resolved};
use crate::remote::lock::VENDOR_FOLDER;

pub struct Updated<'a> {
    disk: &'a dyn Files,
    newer: MemoryFiles,
    /// What brings the disk up to date.
    pub changes: Vec<Change>,
}

impl<'a> Updated<'a> {
    pub fn new(disk: &'a dyn Files, packages: &[Package]) -> Result<Updated<'a>> {
        let mut updated = Updated { disk, newer: MemoryFiles::default(), changes: Vec::new() };
        for package in packages.iter().filter(|package| is_fetched(disk, &package.root)) {
            let stamp = Stamp::read(disk, &package.root);
            for (relative, packed) in package.steps.iter().flat_map(|step| step.packed_files()) {
                let file = path::join(&package.root, relative);
                let original = disk.read(&file).ok();
                if transit::is_read_by_kpt(&file)
                    && original.as_ref() != Some(packed)
                    && stamp.matches(relative, original.as_deref())
                    && updated.newer.resolve(&file)?.is_none()
                    && belongs_on_disk(disk, &file)?
                {
                    updated.newer.insert(&file, packed.clone());
                    updated.changes.push(Change { file, content: packed.clone() });
                }
            }
        }
        Ok(updated)
    }
}

/// Nothing is written through a link, and a remote source that was only packed gets no vendored copy.
fn belongs_on_disk(disk: &dyn Files, file: &str) -> Result<bool> {
    let mut place = file;
    loop {
        match disk.resolve(place)? {
            Some(found) => return Ok(found.path == place),
            None if path::file_name(place) == VENDOR_FOLDER => return Ok(false),
            None => place = path::parent(place),
        }
    }
}

impl Files for Updated<'_> {
    fn resolve(&self, path: &str) -> Result<Option<Resolved>> {
        Ok(self.disk.resolve(path)?.or(self.newer.resolve(path)?))
    }

    fn read(&self, path: &str) -> Result<Vec<u8>> {
        self.newer.read(path).or_else(|_| self.disk.read(path))
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        let mut names = BTreeSet::from_iter(self.newer.list(folder)?);
        if names.is_empty() || self.disk.resolve(folder)?.is_some() {
            names.extend(self.disk.list(folder)?);
        }
        Ok(names.into_iter().collect())
    }

    fn label(&self, path: &str) -> String {
        self.disk.label(path)
    }

    fn working_folder(&self) -> String {
        self.disk.working_folder()
    }

    fn on_disk(&self, folder: &str) -> Option<DiskPath> {
        self.disk.on_disk(folder).filter(|_| matches!(self.newer.resolve(folder), Ok(None)))
    }
}
