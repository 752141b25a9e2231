//! The [`World`] of a real machine.

pub mod files;
pub mod helm;
pub mod keys;
pub mod plugin;
pub mod process;
pub mod remote;
pub mod threads;
pub mod vault;

use std::borrow::Cow;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use base::{Result, path};

use crate::helm::HelmHost;
use crate::host::{Resolved, World};
use crate::kustomize::plugin::PluginHost;
use crate::remote::RemoteHost;
use crate::secrets::placeholder::SecretStore;
use crate::sops::KeyHost;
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
    pub plugins: plugin::NativePlugins,
    pub helm: helm::NativeHelm,
    pub vault: Option<Arc<vault::Vault>>,
}

impl NativeWorld {
    pub fn new() -> Result<NativeWorld> {
        let cwd = std::env::current_dir().map_err(|error| fault!(Io, "cannot find the working folder: {error}"))?;
        let cwd = files::utf8(cwd)?;
        Ok(NativeWorld {
            disk: Disk::with_cwd(&cwd),
            cwd,
            root: None,
            keys: NativeKeys::default(),
            remotes: NativeRemotes::default(),
            plugins: plugin::NativePlugins::default(),
            helm: helm::NativeHelm::default(),
            vault: None,
        })
    }

    /// A path from the command line, as the core names it.
    pub fn absolute(&self, path: &str) -> String {
        path::join(&self.cwd, path)
    }

    /// A build target from the command line: a URL as it is, or else an absolute path.
    pub fn target(&self, written: &str) -> String {
        let local = self.absolute(written);
        let is_url = crate::remote::is_remote(written) && !std::path::Path::new(&local).exists();
        if is_url { written.to_owned() } else { local }
    }

    pub fn confine_to(&mut self, folder: &str) -> Result<()> {
        let found = self.resolve(&self.absolute(folder))?;
        self.root = Some(found.ok_or_else(|| fault!(FileNotFound, "the root `{folder}` does not exist"))?.path);
        self.remotes.root.clone_from(&self.root);
        Ok(())
    }

    fn check_root(&self, path: &str) -> Result<()> {
        match &self.root {
            Some(root) if !path::is_within(path, root) && self.remotes.label(path).is_none() => {
                bail!(OutsideRoot, "`{}` lies outside the root `{}`", self.label(path), self.label(root))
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

impl World for NativeWorld {
    fn wrapped(&self) -> Option<&dyn World> {
        None
    }

    fn resolve(&self, path: &str) -> Result<Option<Resolved>> {
        let found = self.disk.resolve(path).map_err(|error| files::failure("open", &self.label(path), &error))?;
        self.check_root(found.as_ref().map_or(path, |found| &found.path))?;
        Ok(found)
    }

    fn read(&self, path: &str) -> Result<Vec<u8>> {
        files::read(self.disk.shortened(&self.permitted(path)?), || self.label(path))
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

    fn plugins(&self) -> Option<&dyn PluginHost> {
        Some(&self.plugins)
    }

    fn helm(&self) -> Option<&dyn HelmHost> {
        Some(&self.helm)
    }

    fn secret_store(&self) -> Option<&dyn SecretStore> {
        self.vault.as_deref().map(|vault| vault as &dyn SecretStore)
    }

    fn working_folder(&self) -> String {
        self.cwd.clone()
    }

    fn now(&self) -> i64 {
        SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_secs() as i64)
    }

    fn for_each_parallel(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        threads::for_each(count, job);
    }
}
