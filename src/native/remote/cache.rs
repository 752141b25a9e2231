//! Fetched trees on disk, named by their content.
//!
//! Everything is made in a scratch folder and appears by one rename, so no process waits for another, and a kill leaves
//! only scratch behind. A tree's hash is verified each time it is used.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, io};

use base::Result;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::tree::{self, failure};
use crate::native::files::{self, Access};
use crate::native::signals::Temporary;
use crate::remote::Pin;
use crate::remote::hash::sha256_hex;

/// The folder for this layout. Another layout takes another name, so versions of the program can share a cache.
const LAYOUT: &str = "v1";

pub struct Cache {
    top: String,
    _temporary: Option<Temporary>,
}

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub pin: Pin,
    pub also_contacted: Vec<String>,
}

/// A folder that is removed on drop, or by a later process if this one is killed.
pub struct Scratch {
    folder: TempDir,
    _in_use: File,
}

impl Scratch {
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Cache {
    /// With no home folder to write to, the cache lasts as long as the process.
    pub fn open() -> Result<Cache> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        if let Some(chosen) = variable("OVERSEAL_CACHE_DIR") {
            return Cache::at(&chosen, None);
        }
        let caches = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
        if let Some(Ok(cache)) = caches.map(|caches| Cache::at(&caches.join("overseal"), None)) {
            return Ok(cache);
        }
        let temporary = Temporary::folder().map_err(|cause| {
            fault!(Io, "there is no folder to fetch into: {}", cause.message)
                .hint("set OVERSEAL_CACHE_DIR to a writable folder")
        })?;
        let folder = temporary.path().to_owned();
        Cache::at(&folder, Some(temporary))
    }

    fn at(folder: &Path, temporary: Option<Temporary>) -> Result<Cache> {
        let top = folder.join(LAYOUT);
        let create = |part| DirBuilder::new().recursive(true).mode(0o700).create(top.join(part));
        let created =
            ["trees", "records", "scratch"].into_iter().try_for_each(create).and_then(|()| top.canonicalize());
        Ok(Cache { top: files::utf8(created.map_err(failure("create the cache", folder))?)?, _temporary: temporary })
    }

    fn record_path(&self, key: &str) -> String {
        format!("{}/records/{}", self.top, sha256_hex(key.as_bytes()))
    }

    fn tree_path(&self, pin: &Pin) -> String {
        format!("{}/trees/{}", self.top, pin.digest())
    }

    /// A damaged record counts as none.
    pub fn recall(&self, key: &str) -> Option<Record> {
        let record: Record = serde_json::from_slice(&fs::read(self.record_path(key)).ok()?).ok()?;
        record.pin.is_well_formed().then_some(record)
    }

    pub fn remember(&self, key: &str, record: &Record) -> Result<()> {
        files::write_atomically(&self.record_path(key), &serde_json::to_vec(record).unwrap_or_default(), Access::Usual)
    }

    pub fn intact_folder(&self, pin: &Pin) -> Option<String> {
        Some(self.tree_path(pin)).filter(|folder| tree::hash(Path::new(folder)).is_ok_and(|hash| hash == pin.hash))
    }

    /// Moves the files in `scratch` to their place, unless another process was quicker.
    pub fn admit(&self, scratch: Scratch, pin: &Pin) -> Result<String> {
        let folder = self.tree_path(pin);
        let is_placed =
            || fs::rename(scratch.path(), &folder).or_else(|error| self.intact_folder(pin).map(drop).ok_or(error));
        if is_placed().is_err() {
            fs::rename(&folder, self.scratch()?.path().join("damaged")).ok();
            is_placed().map_err(failure("write", Path::new(&folder)))?;
        }
        Ok(folder)
    }

    pub fn scratch(&self) -> Result<Scratch> {
        let parent = Path::new(&self.top).join("scratch");
        for abandoned in fs::read_dir(&parent).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if is_abandoned(&abandoned).unwrap_or(false) {
                fs::remove_dir_all(abandoned).ok();
            }
        }
        let folder =
            tempfile::Builder::new().rand_bytes(16).tempdir_in(&parent).map_err(failure("write to", &parent))?;
        let in_use = File::open(folder.path()).map_err(failure("open", folder.path()))?;
        // On a file system without locks, nothing is ever found abandoned either.
        in_use.try_lock().ok();
        Ok(Scratch { folder, _in_use: in_use })
    }
}

/// A young folder may be one that its process is just about to lock.
fn is_abandoned(folder: &Path) -> io::Result<bool> {
    let folder = File::open(folder)?;
    let is_old = folder.metadata()?.modified()?.elapsed().is_ok_and(|age| age > Duration::from_secs(60));
    Ok(is_old && folder.try_lock().is_ok())
}
