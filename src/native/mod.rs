//! The [`World`] of a real machine.

pub mod files;
pub mod keys;
pub mod remote;
mod threads;

use std::time::{SystemTime, UNIX_EPOCH};

use crate::diag::Result;
use crate::path;
use crate::remote::RemoteHost;
use crate::sops::KeyHost;
use crate::world::{Resolved, World};
use files::Disk;
use keys::NativeKeys;
use remote::NativeRemotes;

pub struct NativeWorld {
    disk: Disk,
    /// The working folder, with links resolved.
    pub cwd: String,
    /// Nothing outside this folder is read.
    root: Option<String>,
    pub keys: NativeKeys,
    pub remotes: NativeRemotes,
}

impl NativeWorld {
    pub fn new() -> Result<NativeWorld> {
        let cwd = std::env::current_dir().map_err(|error| fault!("io", "cannot find the working folder: {error}"))?;
        Ok(NativeWorld {
            disk: Disk::default(),
            cwd: files::utf8(cwd)?,
            root: None,
            keys: NativeKeys::default(),
            remotes: NativeRemotes::default(),
        })
    }

    /// A path from the command line, as the core names it.
    pub fn absolute(&self, path: &str) -> String {
        path::join(&self.cwd, path)
    }

    pub fn confine_to(&mut self, folder: &str) -> Result<()> {
        let found = self.resolve(&self.absolute(folder))?;
        self.root = Some(found.ok_or_else(|| fault!("file-not-found", "the root `{folder}` does not exist"))?.path);
        self.remotes.root.clone_from(&self.root);
        Ok(())
    }

    fn check_root(&self, path: &str) -> Result<()> {
        match &self.root {
            Some(root) if !path::is_within(path, root) && self.remotes.label(path).is_none() => {
                bail!("outside-root", "`{}` lies outside the root `{}`", self.label(path), self.label(root))
            }
            _ => Ok(()),
        }
    }

    /// `path` with links resolved where that decides whether it may be read.
    fn permitted(&self, path: &str) -> Result<String> {
        let resolved = if self.root.is_some() { self.resolve(path)? } else { None };
        Ok(resolved.map_or_else(|| path.to_owned(), |found| found.path))
    }
}

impl World for NativeWorld {
    fn resolve(&self, path: &str) -> Result<Option<Resolved>> {
        let found = self.disk.resolve(path).map_err(|error| files::failure("open", &self.label(path), &error))?;
        self.check_root(found.as_ref().map_or(path, |found| &found.path))?;
        Ok(found)
    }

    fn read(&self, path: &str) -> Result<Vec<u8>> {
        files::read(self.permitted(path)?, || self.label(path))
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        files::list(&self.permitted(folder)?).map_err(|error| files::failure("list", &self.label(folder), &error))
    }

    fn label(&self, path: &str) -> String {
        self.remotes.label(path).unwrap_or_else(|| {
            let relative = path::relative(path, &self.cwd);
            if relative.len() <= path.len() { relative } else { path.to_owned() }
        })
    }

    fn keys(&self) -> &dyn KeyHost {
        &self.keys
    }

    fn remotes(&self) -> Option<&dyn RemoteHost> {
        Some(&self.remotes)
    }

    fn now(&self) -> i64 {
        SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_secs() as i64)
    }

    fn for_each_parallel(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        threads::for_each(count, job);
    }
}
