//! The record of all that a unit's result depends on.

use std::sync::Arc;

use base::{Result, path};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::RenderedCluster;
use super::index::Read;
use crate::host::{DiskPath, Files, Resolved};

#[derive(Default)]
pub struct Inputs {
    /// Each file and folder that was read, listed or looked for.
    pub paths: FxHashSet<String>,
    pub reads: Vec<Read>,
    /// The inputs of what several units share, such as an artifact. Their reads are repeated in `reads`.
    pub shared: Vec<Arc<Inputs>>,
    /// The result also depends on something that is not listed.
    pub is_incomplete: bool,
    /// The unit has stopped, to wait until no other can move.
    pub waits: bool,
}

/// Another render of the same cluster, in a run with the same texts and ledger, and with the same options.
#[derive(Clone, Copy)]
pub struct Earlier<'a> {
    pub cluster: &'a RenderedCluster,
    /// Takes an absolute path of the earlier render. A file has changed if its content or presence has, and a folder
    /// if its presence or the list of names in it has.
    pub has_changed: &'a (dyn Fn(&str) -> bool + Sync),
}

impl Inputs {
    pub fn are_unchanged(&self, has_changed: &dyn Fn(&str) -> bool) -> bool {
        !self.is_incomplete
            && !self.paths.iter().any(|path| has_changed(path))
            && self.shared.iter().all(|shared| shared.are_unchanged(has_changed))
    }

    pub fn add_shared(&mut self, shared: &Arc<Inputs>) {
        self.reads.extend_from_slice(&shared.reads);
        self.waits |= shared.waits;
        self.shared.push(shared.clone());
    }
}

/// [`Files`] that note each path that is asked for.
pub struct Recorder<'a> {
    pub files: &'a dyn Files,
    pub inputs: Mutex<Inputs>,
}

impl Recorder<'_> {
    pub fn note(&self, path: &str) {
        // Searches stop at `.git`, which an exported revision lacks.
        let mut inputs = self.inputs.lock();
        if !inputs.paths.contains(path) && path::file_name(path) != ".git" {
            inputs.paths.insert(path.to_owned());
        }
    }
}

impl Files for Recorder<'_> {
    fn resolve(&self, path: &str) -> Result<Option<Resolved>> {
        self.note(path);
        self.files.resolve(path)
    }

    fn read(&self, path: &str) -> Result<Vec<u8>> {
        self.note(path);
        self.files.read(path)
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        self.note(folder);
        self.files.list(folder)
    }

    fn label(&self, path: &str) -> String {
        self.files.label(path)
    }

    fn working_folder(&self) -> String {
        self.files.working_folder()
    }

    fn on_disk(&self, folder: &str) -> Option<DiskPath> {
        // A program may read any file.
        self.inputs.lock().is_incomplete = true;
        self.files.on_disk(folder)
    }
}
