//! The files that JavaScript provides, and those that the core has downloaded.

use std::collections::BTreeSet;
use std::sync::Arc;

use base::{Result, path};
use parking_lot::RwLock;
use sha2::{Digest, Sha256};

use super::host;
use crate::host::{DiskPath, FileKind, Files, MemoryFiles, Resolved};
use crate::remote::hash::TreeHash;

/// Each download appears as a numbered folder in here.
const DOWNLOADS: &str = "/.overseal-downloads/";

#[derive(Default)]
pub struct Downloads(RwLock<Vec<Download>>);

struct Download {
    folder: String,
    label: String,
    files: MemoryFiles,
}

impl Downloads {
    /// Returns the folder that holds the files from now on.
    pub fn add(&self, label: String, members: impl IntoIterator<Item = (String, Vec<u8>)>) -> String {
        let mut downloads = self.0.write();
        let folder = format!("{DOWNLOADS}{}", downloads.len());
        let files = members.into_iter().map(|(name, content)| (path::join(&folder, &name), content)).collect();
        downloads.push(Download { folder: folder.clone(), label, files });
        folder
    }

    fn holding<R>(&self, path: &str, look: impl FnOnce(&Download) -> R) -> Option<R> {
        let number: usize = path.strip_prefix(DOWNLOADS)?.split('/').next()?.parse().ok()?;
        self.0.read().get(number).map(look)
    }
}

#[derive(Clone)]
pub struct HostFiles {
    pub cwd: String,
    pub downloads: Arc<Downloads>,
    /// The files are whole and unchanged, so programs may read them and hashes apply to them.
    pub count_as_disk: bool,
}

impl Files for HostFiles {
    fn resolve(&self, path: &str) -> Result<Option<Resolved>> {
        self.downloads.holding(path, |download| download.files.resolve(path)).unwrap_or_else(|| {
            Ok(host::resolve(path).map_err(host::failure)?.map(|found| match found.strip_suffix('/') {
                Some(folder) => Resolved { path: folder.to_owned(), kind: FileKind::Folder },
                None => Resolved { path: found, kind: FileKind::File },
            }))
        })
    }

    fn read(&self, path: &str) -> Result<Vec<u8>> {
        let downloaded = self.downloads.holding(path, |download| download.files.read(path));
        downloaded.unwrap_or_else(|| host::read(path).map_err(host::failure))
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        let downloaded = self.downloads.holding(folder, |download| download.files.list(folder));
        let mut names = downloaded.unwrap_or_else(|| host::list(folder).map_err(host::failure))?;
        base::sort_by(&mut names, Ord::cmp);
        Ok(names)
    }

    fn label(&self, path: &str) -> String {
        let label = |download: &Download| [&download.label, &path[download.folder.len()..]].concat();
        self.downloads.holding(path, label).unwrap_or_else(|| host::label(path))
    }

    fn working_folder(&self) -> String {
        self.cwd.clone()
    }

    fn on_disk(&self, folder: &str) -> Option<DiskPath> {
        (self.count_as_disk && !folder.starts_with("/.overseal-")).then(|| DiskPath(folder.to_owned()))
    }
}

impl HostFiles {
    /// The hash that a lock file has for the files and links below `top`.
    pub fn hash(&self, top: &str) -> Result<String> {
        let (mut members, mut folders) = (Vec::new(), vec![top.to_owned()]);
        while let Some(folder) = folders.pop() {
            for path in self.list(&folder)?.iter().map(|name| path::join(&folder, name)) {
                let link =
                    if top.starts_with(DOWNLOADS) { None } else { host::read_link(&path).map_err(host::failure)? };
                if link.is_none() && self.resolve(&path)?.is_some_and(|found| found.kind == FileKind::Folder) {
                    folders.push(path);
                } else {
                    members.push((path, link));
                }
            }
        }
        base::sort_by(&mut members, Ord::cmp);
        let mut hash = TreeHash::default();
        for (path, link) in members {
            let name = path::relative(&path, top);
            match link {
                Some(target) => hash.add_link(name.as_bytes(), target.as_bytes()),
                None => hash.add_file(name.as_bytes(), Sha256::new_with_prefix(self.read(&path)?)),
            }
        }
        Ok(hash.finish())
    }
}

pub fn ask_git(top: &str, arguments: &[&str]) -> Option<String> {
    host::ask_git(top, arguments.iter().map(|&word| word.to_owned()).collect()).ok()?
}

pub fn ignored_by_git(folder: &str, files: &[&str]) -> Result<BTreeSet<String>> {
    let ignored = host::ignored_by_git(folder, files.iter().map(|&file| file.to_owned()).collect()).map_err(|error| {
        fault!(Io, "cannot ask git which files it ignores: {}", host::reason(error))
            .note("such files may be secret, and are never packed")
    });
    Ok(ignored?.into_iter().collect())
}
