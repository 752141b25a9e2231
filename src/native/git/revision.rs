//! The files of a git revision, beside those of the working tree.

use std::path::Path;

use base::{Code, Result, path};

use super::Checkout;
use super::export::Export;
use crate::host::{DiskPath, Files, Resolved};
use crate::inspect::Base;
use crate::native::LocalFiles;
use crate::native::files::{self, Disk};

/// A machine on which each path has a twin that shows it as it was in the revision.
///
/// The twins are in a scratch folder, because Helm and plugins read from the disk. What git does not track, such as an
/// ignored env file or a base outside the repository, is the same on both sides.
pub struct Revision {
    machine: LocalFiles,
    name: String,
    /// The top of the working tree.
    top: String,
    ignored: Vec<String>,
    export: Export,
    disk: Disk,
}

impl Revision {
    /// Takes `name` from the repository that `folders` are in, as typed; without any, the working folder.
    /// Neither its working tree nor its index is written to.
    pub fn export(machine: LocalFiles, name: &str, folders: &[String]) -> Result<Revision> {
        let checkout = Checkout::containing(&machine.absolute(folders.first().map_or(".", String::as_str)))?;
        for folder in folders.iter().map(|folder| machine.absolute(folder)) {
            let folder = machine.resolve(&folder)?.map_or(folder, |found| found.path);
            if !path::is_within(&folder, &checkout.top) {
                bail!(
                    Usage,
                    "`{}` is outside the repository `{}`",
                    machine.label(&folder),
                    machine.label(&checkout.top)
                );
            }
        }
        let tree = checkout.ask(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{tree}}")]);
        let tree = tree.ok().filter(|tree| !tree.is_empty()).ok_or_else(|| {
            fault!(UnknownRevision, "git knows no revision `{name}`")
                .hint("if this is a shallow clone, run `git fetch` to get it")
        })?;
        let export = Export::new(&checkout, tree.trim_end())?;
        let ignored =
            checkout.ask(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])?;
        let top = checkout.top;
        let ignored = ignored.split_terminator('\0').map(|entry| path::join(&top, entry)).collect();
        Ok(Revision { machine, name: name.to_owned(), top, ignored, export, disk: Disk::default() })
    }

    pub fn base(&self) -> Base<'_> {
        Base(&self.export.prefix)
    }

    /// Whether the scratch folder answers for `path`, and not the working tree.
    fn is_exported(&self, path: &str) -> bool {
        !self.export.is_unchanged(self.base().working_path(path)) && self.is_in_revision(path)
    }

    fn is_in_revision(&self, path: &str) -> bool {
        let now = self.base().working_path(path);
        let is_untracked =
            || self.ignored.iter().any(|ignored| path::is_within(now, ignored)) && !Path::new(path).exists();
        now != path && path::is_within(now, &self.top) && !is_untracked()
    }
}

impl Files for Revision {
    fn resolve(&self, path: &str) -> Result<Option<Resolved>> {
        let now = self.base().working_path(path);
        if now == path {
            return self.machine.resolve(path);
        } else if !self.is_exported(path) {
            return Ok(self
                .machine
                .resolve(now)?
                .map(|found| Resolved { path: self.base().path_of(&found.path), ..found }));
        }
        let find = || self.disk.resolve(path).map_err(|error| files::failure("open", &self.label(path), &error));
        let mut found = find()?;
        let is_unwritten = |found: &Resolved| self.export.is_unchanged(self.base().working_path(&found.path));
        if self.export.has_link_in(now) && found.as_ref().is_none_or(is_unwritten) {
            self.export.complete()?;
            found = find()?;
        }
        // `--root` bounds the revision as it does the working tree.
        match self.machine.resolve(self.base().working_path(found.as_ref().map_or(path, |found| &found.path))) {
            Err(fault) if fault.code == Code::OutsideRoot => Err(fault),
            _ => Ok(found),
        }
    }

    fn read(&self, path: &str) -> Result<Vec<u8>> {
        if !self.is_exported(path) {
            return self.machine.read(self.base().working_path(path));
        }
        self.resolve(path)?;
        files::read(path, || self.label(path))
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        if !self.is_exported(folder) {
            return self.machine.list(self.base().working_path(folder));
        }
        self.resolve(folder)?;
        files::list(folder).map_err(|error| files::failure("list", &self.label(folder), &error))
    }

    fn label(&self, path: &str) -> String {
        let now = self.base().working_path(path);
        if now == path { self.machine.label(path) } else { format!("{}:{}", self.name, self.machine.label(now)) }
    }

    fn working_folder(&self) -> String {
        self.machine.working_folder()
    }

    fn on_disk(&self, folder: &str) -> Option<DiskPath> {
        if !self.is_in_revision(folder) {
            return self.machine.on_disk(self.base().working_path(folder));
        }
        // A program may read any file of the revision.
        self.export.complete().ok()?;
        self.machine.on_disk(folder)
    }
}
