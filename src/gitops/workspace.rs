//! [`Files`] that add Flux's artifacts to others.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Arc;

use base::{Result, path};
use parking_lot::RwLock;

use crate::host::{DiskPath, FileKind, Files, Resolved};

/// A tree that is put together from the files of checkouts.
pub(super) struct Artifact {
    /// The first of those checkouts. The tree appears inside it, so that its lock file is found.
    pub home: String,
    /// Each file's relative path, and where it really lies.
    pub files: BTreeMap<String, String>,
}

impl Artifact {
    /// Where the files of `folder` really lie.
    pub fn real_folder(&self, folder: &str) -> &str {
        let real = self.below(folder).find_map(|(name, real)| real.strip_suffix(name)?.strip_suffix('/'));
        real.unwrap_or(&self.home)
    }

    /// The files below `folder`, by their paths from there. The top is `.`.
    pub fn below<'a>(&'a self, folder: &str) -> impl Iterator<Item = (&'a str, &'a String)> + use<'a> {
        let prefix = if folder == "." { String::new() } else { format!("{folder}/") };
        let rest = self.files.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
        rest.map_while(move |(name, real)| Some((name.strip_prefix(&prefix)?, real)))
    }
}

struct Mount {
    root: String,
    label: String,
    artifact: Arc<Artifact>,
}

pub struct Workspace<'w> {
    host: &'w dyn Files,
    mounts: RwLock<Vec<Arc<Mount>>>,
}

impl<'w> Workspace<'w> {
    pub fn new(host: &'w dyn Files) -> Workspace<'w> {
        Workspace { host, mounts: RwLock::default() }
    }

    /// Makes `artifact` readable, in the folder that is returned.
    pub(super) fn mount(&self, label: String, artifact: Arc<Artifact>) -> String {
        let mut mounts = self.mounts.write();
        let root = path::join(&artifact.home, &format!(".overseal-artifact-{}", mounts.len()));
        mounts.push(Arc::new(Mount { root: root.clone(), label, artifact }));
        root
    }

    /// The mount that `path` lies in, and the way from its top.
    fn mount_of(&self, path: &str) -> Option<(Arc<Mount>, String)> {
        let mounts = self.mounts.read();
        let mount = mounts.iter().find(|mount| path::is_within(path, &mount.root))?;
        Some((mount.clone(), path::relative(path, &mount.root)))
    }
}

impl Files for Workspace<'_> {
    fn resolve(&self, path: &str) -> Result<Option<Resolved>> {
        let Some((mount, inner)) = self.mount_of(path) else { return self.host.resolve(path) };
        let kind = match mount.artifact.files.contains_key(&inner) {
            true => Some(FileKind::File),
            false => (inner == "." || mount.artifact.below(&inner).next().is_some()).then_some(FileKind::Folder),
        };
        Ok(kind.map(|kind| Resolved { path: path.to_owned(), kind }))
    }

    fn read(&self, path: &str) -> Result<Vec<u8>> {
        let Some((mount, inner)) = self.mount_of(path) else { return self.host.read(path) };
        match mount.artifact.files.get(&inner) {
            Some(real) => self.host.read(real),
            None => bail!(FileNotFound, "{} has no file `{inner}`", mount.label),
        }
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        let Some((mount, inner)) = self.mount_of(folder) else { return self.host.list(folder) };
        let names: BTreeSet<&str> =
            mount.artifact.below(&inner).filter_map(|(name, _)| name.split('/').next()).collect();
        Ok(names.into_iter().map(str::to_owned).collect())
    }

    fn label(&self, path: &str) -> String {
        let Some((mount, inner)) = self.mount_of(path) else { return self.host.label(path) };
        mount.artifact.files.get(&inner).map_or_else(|| path::join(&mount.label, &inner), |real| self.host.label(real))
    }

    fn working_folder(&self) -> String {
        self.host.working_folder()
    }

    fn on_disk(&self, folder: &str) -> Option<DiskPath> {
        let Some((mount, inner)) = self.mount_of(folder) else { return self.host.on_disk(folder) };
        self.host.on_disk(mount.artifact.real_folder(&inner))
    }
}
