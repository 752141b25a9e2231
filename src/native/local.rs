//! The files of this machine, within the root that the user has set.

use std::borrow::Cow;
use std::sync::Arc;

use base::{Result, path};

use super::files::{self, Disk};
use super::remote::NativeRemotes;
use crate::host::{DiskPath, Files, Resolved};

pub struct LocalFiles {
    disk: Disk,
    /// The working folder, with links resolved.
    pub cwd: String,
    /// Nothing outside this folder is read, apart from what `remotes` has fetched.
    pub(super) root: Option<String>,
    pub(super) remotes: Option<Arc<NativeRemotes>>,
}

impl LocalFiles {
    pub fn new() -> Result<LocalFiles> {
        let cwd = std::env::current_dir().map_err(|error| fault!(Io, "cannot find the working folder: {error}"))?;
        let cwd = files::utf8(cwd)?;
        Ok(LocalFiles { disk: Disk::with_cwd(&cwd), cwd, root: None, remotes: None })
    }

    pub fn confine_to(&mut self, folder: &str) -> Result<()> {
        let found = self.resolve(&self.absolute(folder))?;
        self.root = Some(found.ok_or_else(|| fault!(FileNotFound, "the root `{folder}` does not exist"))?.path);
        Ok(())
    }

    /// The name of a fetched file, by the URL that it came from.
    fn remote_label(&self, path: &str) -> Option<String> {
        self.remotes.as_ref()?.label(path)
    }

    fn check_root(&self, path: &str) -> Result<()> {
        match &self.root {
            Some(root) if !path::is_within(path, root) && self.remote_label(path).is_none() => {
                bail!(OutsideRoot, "`{}` is outside the root `{}`", self.label(path), self.label(root))
            }
            _ => Ok(()),
        }
    }

    /// `path` with links resolved where that decides whether it may be read.
    fn permitted<'a>(&self, path: &'a str) -> Result<Cow<'a, str>> {
        let resolved = if self.root.is_some() { self.resolve(path)? } else { None };
        Ok(resolved.map_or(path.into(), |found| found.path.into()))
    }
}

impl Files for LocalFiles {
    fn resolve(&self, path: &str) -> Result<Option<Resolved>> {
        let found = self.disk.resolve(path).map_err(|error| files::failure("open", &self.label(path), &error))?;
        self.check_root(found.as_ref().map_or(path, |found| &found.path))?;
        Ok(found)
    }

    fn read(&self, path: &str) -> Result<Vec<u8>> {
        self.disk.read(&self.permitted(path)?, || self.label(path))
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        self.disk.list(&self.permitted(folder)?).map_err(|error| files::failure("list", &self.label(folder), &error))
    }

    fn label(&self, path: &str) -> String {
        self.remote_label(path).unwrap_or_else(|| {
            let relative = path::relative(path, &self.cwd);
            if relative.len() <= path.len() { relative } else { path.to_owned() }
        })
    }

    fn working_folder(&self) -> String {
        self.cwd.clone()
    }

    fn on_disk(&self, folder: &str) -> Option<DiskPath> {
        Some(DiskPath(folder.to_owned()))
    }
}
