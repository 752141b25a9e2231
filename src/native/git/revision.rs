//! The files of a git revision, beside those of the working tree.

use std::path::Path;
use std::sync::LazyLock;
use std::thread;

use base::{Code, Result, path};

use super::Checkout;
use super::export::Export;
use crate::host::{DiskPath, Files, Resolved};
use crate::inspect::Base;
use crate::native::LocalFiles;
use crate::native::files::{self, Disk};
use crate::native::signals::{Hold, Temporary};

/// A machine on which each path has a twin that shows it as it was in the revision.
///
/// The twins are in a scratch folder, because Helm and plugins read from the disk. What git does not track, such as an
/// ignored env file or a base outside the repository, is the same on both sides.
pub struct Revision {
    machine: LocalFiles,
    name: String,
    /// The top of the working tree.
    top: String,
    /// What precedes a path of the working tree to make that of its twin.
    prefix: String,
    /// A thread makes it while the working tree is rendered.
    export: LazyLock<Result<Export>, Box<dyn FnOnce() -> Result<Export> + Send>>,
    disk: Disk,
    _scratch: Temporary,
}

impl Revision {
    /// Takes `name` from the repository that `folders` are in, as typed; without any, the working folder.
    /// Neither its working tree nor its index is written to.
    pub fn export(machine: LocalFiles, name: &str, folders: &[String]) -> Result<Revision> {
        let (checkout, tree) =
            Checkout::with_tree(&machine.absolute(folders.first().map_or(".", String::as_str)), name)?;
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
        let tree = tree.ok_or_else(|| {
            fault!(UnknownRevision, "git knows no revision `{name}`")
                .hint("if this is a shallow clone, run `git fetch` to get it")
        })?;
        let scratch = Temporary::folder()?;
        let (top, prefix) = (checkout.top.clone(), files::utf8(scratch.path().join("files"))?);
        // A git that is still running would fill the scratch folder again after a signal has removed it.
        let (hold, folder, below) = (Hold::start(), scratch.path().to_owned(), prefix.clone());
        let exporter = thread::Builder::new().spawn(move || {
            let _hold = hold;
            Export::new(&checkout, &tree, folder, below)
        });
        let exporter = exporter.map_err(|error| fault!(Io, "cannot start a thread: {error}"))?;
        let wait = move || exporter.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let (name, export) = (name.to_owned(), LazyLock::new(Box::new(wait) as _));
        Ok(Revision { machine, name, top, prefix, export, disk: Disk::default(), _scratch: scratch })
    }

    pub fn base(&self) -> Base<'_> {
        Base(&self.prefix)
    }

    /// The export, if `path` is in the revision. Only a path on the earlier side waits for git.
    fn export_with(&self, path: &str) -> Result<Option<&Export>> {
        let now = self.base().working_path(path);
        if now == path || !path::is_within(now, &self.top) {
            return Ok(None);
        }
        let export = self.export.as_ref().map_err(Clone::clone)?;
        let is_untracked = export.is_ignored(now) && !Path::new(path).exists();
        Ok((!is_untracked).then_some(export))
    }

    /// The export, if the scratch folder answers for `path`, and not the working tree.
    fn export_answering(&self, path: &str) -> Result<Option<&Export>> {
        Ok(self.export_with(path)?.filter(|export| !export.is_unchanged(self.base().working_path(path))))
    }
}

impl Drop for Revision {
    /// Git must be done before the scratch folder is removed.
    fn drop(&mut self) {
        LazyLock::force(&self.export);
    }
}

impl Files for Revision {
    fn resolve(&self, path: &str) -> Result<Option<Resolved>> {
        let now = self.base().working_path(path);
        if now == path {
            return self.machine.resolve(path);
        }
        let Some(export) = self.export_answering(path)? else {
            let found = self.machine.resolve(now)?;
            return Ok(found.map(|found| Resolved { path: self.base().path_of(&found.path), ..found }));
        };
        let find = || self.disk.resolve(path).map_err(|error| files::failure("open", &self.label(path), &error));
        let mut found = find()?;
        if found.is_none() && export.has_link_in(now) {
            export.complete()?;
            found = find()?;
        }
        // `--root` bounds the revision as it does the working tree.
        match self.machine.resolve(self.base().working_path(found.as_ref().map_or(path, |found| &found.path))) {
            Err(fault) if fault.code == Code::OutsideRoot => Err(fault),
            _ => Ok(found),
        }
    }

    fn read(&self, path: &str) -> Result<Vec<u8>> {
        if self.export_answering(path)?.is_none() {
            return self.machine.read(self.base().working_path(path));
        }
        self.resolve(path)?;
        self.disk.read(path, || self.label(path))
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        let Some(export) = self.export_answering(folder)? else {
            return self.machine.list(self.base().working_path(folder));
        };
        let found = self.resolve(folder)?.map_or_else(|| folder.to_owned(), |found| found.path);
        let mut names = self.disk.list(folder).map_err(|error| files::failure("list", &self.label(folder), &error))?;
        names.extend_from_slice(export.unchanged_in(self.base().working_path(&found)));
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }

    fn label(&self, path: &str) -> String {
        let now = self.base().working_path(path);
        if now == path { self.machine.label(path) } else { format!("{}:{}", self.name, self.machine.label(now)) }
    }

    fn working_folder(&self) -> String {
        self.machine.working_folder()
    }

    fn on_disk(&self, folder: &str) -> Option<DiskPath> {
        let Some(export) = self.export_with(folder).ok()? else {
            return self.machine.on_disk(self.base().working_path(folder));
        };
        // A program may read any file of the revision.
        export.complete().ok()?;
        self.machine.on_disk(folder)
    }

    fn is_as_in_working_tree(&self, earlier: &str) -> bool {
        self.export.as_ref().is_ok_and(|export| export.is_unchanged(self.base().working_path(earlier)))
    }
}
