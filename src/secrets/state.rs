//! What one session remembers of the SOPS files that it read and the resources that it sealed.

use std::collections::{BTreeMap, BTreeSet};

use ecow::EcoString;
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxHashMap;

use super::seal::Sealing;

#[derive(Default)]
pub struct State(Mutex<Records>);

#[derive(Default)]
pub(super) struct Records {
    /// The paths of the SOPS files, by the label that their keys carry.
    pub encrypted: BTreeMap<String, String>,
    pub left_out: BTreeSet<String>,
    /// By the MAC of the sealed document.
    pub sealed: FxHashMap<EcoString, Sealing>,
}

impl State {
    pub(super) fn records(&self) -> MutexGuard<'_, Records> {
        self.0.lock()
    }

    /// The paths of the SOPS files that have been opened.
    #[cfg(feature = "native")]
    pub fn encrypted_files(&self) -> Vec<String> {
        self.records().encrypted.values().cloned().collect()
    }

    /// The paths of the files that redaction had to leave out.
    pub fn left_out(&self) -> Vec<String> {
        self.records().left_out.iter().cloned().collect()
    }
}
