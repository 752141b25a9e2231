//! A [`World`] that adds to another what Flux has in a cluster: artifacts, and the keys of decryption Secrets.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Arc;

use base::{Result, path};
use parking_lot::RwLock;

use crate::host::{FileKind, Resolved, World};
use crate::sops::keys::{Findings, GivenKeys, Reach};
use crate::sops::{KeyHost, Recipient, Secret, Store, WrappedKey};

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
    host: &'w dyn World,
    mounts: RwLock<Vec<Arc<Mount>>>,
    keys: RwLock<GivenKeys>,
}

impl<'w> Workspace<'w> {
    pub fn new(host: &'w dyn World) -> Workspace<'w> {
        Workspace { host, mounts: RwLock::default(), keys: RwLock::default() }
    }

    /// Makes `artifact` readable, in the folder that is returned.
    pub(super) fn mount(&self, label: String, artifact: Arc<Artifact>) -> String {
        let mut mounts = self.mounts.write();
        let root = path::join(&artifact.home, &format!(".overseal-artifact-{}", mounts.len()));
        mounts.push(Arc::new(Mount { root: root.clone(), label, artifact }));
        root
    }

    pub(super) fn add_key(&self, label: &str, text: &str) {
        self.keys.write().add(label, text);
    }

    /// The mount that `path` lies in, and the way from its top.
    fn mount_of(&self, path: &str) -> Option<(Arc<Mount>, String)> {
        let mounts = self.mounts.read();
        let mount = mounts.iter().find(|mount| path::is_within(path, &mount.root))?;
        Some((mount.clone(), path::relative(path, &mount.root)))
    }
}

impl World for Workspace<'_> {
    fn wrapped(&self) -> Option<&dyn World> {
        Some(self.host)
    }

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

    fn keys(&self) -> &dyn KeyHost {
        self
    }
}

impl KeyHost for Workspace<'_> {
    fn unwrap_key(&self, entry: &WrappedKey, reach: Reach, findings: &mut Findings) -> Option<Secret> {
        let added = self.keys.read().unwrap_key(entry, reach, findings);
        added.or_else(|| self.host.keys().unwrap_key(entry, reach, findings))
    }

    fn unwrap_with_vault(&self, entry: &WrappedKey) -> Option<Result<Secret>> {
        self.host.keys().unwrap_with_vault(entry)
    }

    fn wrap_key(&self, recipient: &Recipient, secret: &[u8]) -> Option<Result<String>> {
        let added = self.keys.read().wrap_key(recipient, secret);
        added.or_else(|| self.host.keys().wrap_key(recipient, secret))
    }

    fn decrypt_with_sops(&self, file: &[u8], store: Store, verify_mac: bool) -> Option<Result<Secret>> {
        self.host.keys().decrypt_with_sops(file, store, verify_mac)
    }

    fn places_searched(&self) -> Vec<String> {
        let added = self.keys.read().places_searched();
        [added, self.host.keys().places_searched()].concat()
    }

    fn how_to_add_a_key(&self) -> &'static str {
        self.host.keys().how_to_add_a_key()
    }
}
