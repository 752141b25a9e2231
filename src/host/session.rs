//! The state that the builds of one command share.

use std::sync::OnceLock;

use base::{Code, Fault, Pos, Result, Sources};
use parking_lot::Mutex;

use crate::host::{Diagnostic, Ledger, Place, Severity, World};
use crate::remote;
use crate::secrets::{self, placeholder};
use crate::sops::Keyring;

/// Enough short jobs to be worth handing to another thread.
const BATCH_ITEMS: usize = 64;

pub struct Session<'w> {
    pub world: &'w dyn World,
    pub sources: Sources,
    pub ledger: Ledger,
    pub keyring: Keyring,
    pub secrets: secrets::State,
    pub remotes: remote::State,
    pub placeholders: placeholder::State,
    warnings: Mutex<Vec<Fault>>,
    matched_rules: Mutex<Vec<Pos>>,
}

impl<'w> Session<'w> {
    pub fn new(world: &'w dyn World) -> Session<'w> {
        Session {
            world,
            sources: Sources::watching_for(placeholder::OPENING),
            ledger: Ledger::default(),
            keyring: Keyring::default(),
            secrets: secrets::State::default(),
            remotes: remote::State::default(),
            placeholders: placeholder::State::default(),
            warnings: Mutex::default(),
            matched_rules: Mutex::default(),
        }
    }

    pub fn warn(&self, warning: Fault) {
        self.warnings.lock().push(warning);
    }

    /// Notes that the patch or image rule at `pos` matched something, which excuses it in the builds where it does not.
    pub fn note_match(&self, pos: Pos) {
        self.matched_rules.lock().push(pos);
    }

    pub fn take_matched_rules(&self) -> Vec<Pos> {
        std::mem::take(&mut *self.matched_rules.lock())
    }

    /// The warnings since the last call, each once, by file and line.
    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        let faults = std::mem::take(&mut *self.warnings.lock());
        let mut warnings: Vec<_> = faults.iter().map(|fault| self.diagnostic(fault, Severity::Warning)).collect();
        warnings.sort_by_cached_key(|w| (w.place.clone().map(|p| (p.file, p.line, p.column)), w.message.clone()));
        warnings.dedup_by(|a, b| a.place == b.place && a.message == b.message);
        warnings
    }

    /// The outcome of some work with everything to tell about it: the warnings, then the error if it failed.
    pub fn conclude<T>(&self, result: Result<T>, strict: bool) -> (Option<T>, Vec<Diagnostic>) {
        let mut diagnostics = self.take_warnings();
        let result = match result {
            Ok(_) if strict && diagnostics.iter().any(|warning| warning.code != Code::RedactedHash) => {
                Err(fault!(Strict, "warnings fail the build in strict mode"))
            }
            result => result,
        };
        diagnostics.extend(result.as_ref().err().map(|fault| self.diagnostic(fault, Severity::Error)));
        (result.ok(), diagnostics)
    }

    pub fn diagnostic(&self, fault: &Fault, severity: Severity) -> Diagnostic {
        Diagnostic::resolve(fault, severity, &self.sources, &|path| self.world.label(path))
    }

    pub fn place(&self, pos: Pos) -> Option<Place> {
        Place::resolve(pos, &self.sources, &|path| self.world.label(path))
    }

    /// Maps `items` in order, on as many threads as the host offers.
    pub fn map_parallel<'a, T: Sync, R: Send + Sync>(&self, items: &'a [T], job: impl Fn(&'a T) -> R + Sync) -> Vec<R> {
        if items.len() < 2 {
            return items.iter().map(job).collect();
        }
        let results: Vec<OnceLock<R>> = items.iter().map(|_| OnceLock::new()).collect();
        self.world.for_each_parallel(items.len(), &|index| {
            let _ = results[index].set(job(&items[index]));
        });
        results.into_iter().filter_map(OnceLock::into_inner).collect()
    }

    /// Does a short job on each item, in batches on as many threads as the host offers. The fault is that of the first
    /// item to have one, though later items may have been changed by then.
    pub fn update_parallel<T: Send>(&self, items: &mut [T], job: &(dyn Fn(&mut T) -> Result<()> + Sync)) -> Result<()> {
        if items.len() <= BATCH_ITEMS {
            return items.iter_mut().try_for_each(job);
        }
        let batches: Vec<_> = items.chunks_mut(BATCH_ITEMS).map(Mutex::new).collect();
        let run = |batch: &Mutex<&mut [T]>| batch.lock().iter_mut().try_for_each(job);
        self.map_parallel(&batches, run).into_iter().collect()
    }
}
