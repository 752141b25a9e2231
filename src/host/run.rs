//! The texts, secret marks and warnings of one cluster, or of one batch of overlays.

use super::diagnostic::Snippets;
use std::any::Any;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use base::{Code, Fault, Pos, Result, Source, Sources};
use parking_lot::Mutex;
use yaml::Node;

use super::{Diagnostic, Files, Host, Ledger, Outcome, Place, Severity};

/// Enough short jobs to be worth handing to another thread.
const BATCH_ITEMS: usize = 64;

/// Starting threads pays once this much text is still to be read.
const LARGE_REST_BYTES: usize = 256 << 10;

/// It also pays for transforming and printing this much.
const LARGE_RUN_BYTES: usize = 512 << 10;

/// Finding and opening a file takes about as long as reading this much of one.
const BYTES_PER_FILE: usize = 2 << 10;

/// Warnings that are not about a fault in the input, and so do not fail strict mode.
const NOTICES: [Code; 2] = [Code::NeedsPlugin, Code::RedactedHash];

/// Positions and secret marks are indexes into a run, so no node may outlive its run.
pub struct Run<'a> {
    pub host: &'a dyn Host,
    pub files: &'a dyn Files,
    pub sources: Arc<Sources>,
    pub ledger: Arc<Ledger>,
    warnings: Arc<Mutex<Vec<Fault>>>,
    matched_rules: Arc<Mutex<Vec<Pos>>>,
    caches: Arc<Mutex<Vec<Arc<dyn Any + Send + Sync>>>>,
    /// How many requests have gone to key services.
    requests: Arc<AtomicUsize>,
    has_used_threads: Arc<AtomicBool>,
}

/// What a later run needs in order to use the nodes of this one.
#[derive(Default)]
pub struct RunState {
    sources: Arc<Sources>,
    ledger: Arc<Ledger>,
    caches: Arc<Mutex<Vec<Arc<dyn Any + Send + Sync>>>>,
}

pub fn strict_failure() -> Fault {
    fault!(Strict, "warnings fail the build in strict mode")
}

impl Diagnostic {
    pub(crate) fn fails_strict_mode(&self) -> bool {
        NOTICES.iter().all(|code| self.code != *code)
    }
}

impl<'a> Run<'a> {
    pub fn new(host: &'a dyn Host, files: &'a dyn Files) -> Run<'a> {
        Run::resume(host, files, &RunState::default())
    }

    /// A run that goes on from `state`, and adds to it.
    pub fn resume(host: &'a dyn Host, files: &'a dyn Files, state: &RunState) -> Run<'a> {
        Run {
            host,
            files,
            sources: state.sources.clone(),
            ledger: state.ledger.clone(),
            warnings: Arc::default(),
            matched_rules: Arc::default(),
            caches: state.caches.clone(),
            requests: Arc::default(),
            has_used_threads: Arc::default(),
        }
    }

    /// The same run, which reads other files.
    pub fn with_files<'b>(&'b self, files: &'b dyn Files) -> Run<'b> {
        Run { warnings: self.warnings.clone(), ..self.for_unit(files) }
    }

    /// [`Run::with_files`], with warnings of its own.
    pub fn for_unit<'b>(&'b self, files: &'b dyn Files) -> Run<'b> {
        let (sources, ledger, matched_rules) = (self.sources.clone(), self.ledger.clone(), self.matched_rules.clone());
        Run {
            host: self.host,
            files,
            sources,
            ledger,
            warnings: Arc::default(),
            matched_rules,
            caches: self.caches.clone(),
            requests: self.requests.clone(),
            has_used_threads: self.has_used_threads.clone(),
        }
    }

    /// The warnings since the last call, as they were raised.
    pub fn take_warning_faults(&self) -> Vec<Fault> {
        std::mem::take(&mut *self.warnings.lock())
    }

    /// The run's one value of this type, in which a higher layer keeps what holds nodes, such as loaded charts.
    pub fn cache<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut caches = self.caches.lock();
        caches.iter().find_map(|cache| cache.clone().downcast().ok()).unwrap_or_else(|| {
            let cache = Arc::<T>::default();
            caches.push(cache.clone());
            cache
        })
    }

    pub fn warn(&self, warning: Fault) {
        self.warnings.lock().push(warning);
    }

    /// Notes that the patch or image rule at `pos` matched something, so that it is not reported as unused in other
    /// builds.
    pub fn note_match(&self, pos: Pos) {
        self.matched_rules.lock().push(pos);
    }

    pub fn take_matched_rules(&self) -> Vec<Pos> {
        std::mem::take(&mut *self.matched_rules.lock())
    }

    /// The warnings since the last call, each once, by file and line.
    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        let faults = self.take_warning_faults();
        let mut warnings: Vec<_> = faults.iter().map(|fault| self.diagnostic(fault, Severity::Warning)).collect();
        base::sort_by(&mut warnings, |a, b| {
            let [a, b] = [a, b].map(|it| (it.place.as_ref().map(|at| (&at.file, at.line, at.column)), &it.message));
            a.cmp(&b)
        });
        warnings.dedup_by(|a, b| a.place == b.place && a.message == b.message);
        warnings
    }

    /// The outcome of some work with its diagnostics: the warnings, then the error if it failed.
    pub fn conclude<T>(&self, result: Result<T>, strict: bool) -> Outcome<T> {
        let mut diagnostics = self.take_warnings();
        let result = match result {
            Ok(_) if strict && diagnostics.iter().any(Diagnostic::fails_strict_mode) => Err(strict_failure()),
            result => result,
        };
        diagnostics.extend(result.as_ref().err().map(|fault| self.diagnostic(fault, Severity::Error)));
        Outcome { value: result.ok(), diagnostics }
    }

    pub fn diagnostic(&self, fault: &Fault, severity: Severity) -> Diagnostic {
        Diagnostic::resolve_with(&self.cache::<Snippets>(), fault, severity, &self.sources, &|path| {
            self.files.label(path)
        })
    }

    pub fn place(&self, pos: Pos) -> Option<Place> {
        Place::resolve(pos, &self.sources, &|path| self.files.label(path))
    }

    /// Where files set the values that a chart's template printed in a scalar.
    pub fn printed_values(&self, scalar: &Node) -> Vec<Pos> {
        // A node that has been through JSON has lost its style, so the text must tell.
        let starts_block = |it: Arc<Source>| matches!(it.text.as_bytes().get(it.offset(scalar.pos)), Some(b'|' | b'>'));
        let is_block = scalar.is_scalar() && self.sources.containing(scalar.pos).is_some_and(starts_block);
        let lines = if is_block { 1 + scalar.text().lines().count() } else { usize::from(scalar.is_scalar()) };
        self.sources.values_printed_at(scalar.pos, lines)
    }

    /// Notes that the job in hand waits for a server, as those beside it are then likely to do too.
    pub fn note_request(&self) {
        self.requests.fetch_add(1, Ordering::Relaxed);
    }

    /// The cost of what has been read, in bytes of text.
    fn bytes_read(&self) -> usize {
        self.sources.size() + self.sources.count() * BYTES_PER_FILE
    }

    /// Maps `items` in order. The host's threads share the work once the run is large, or the first items show that it
    /// will be, or an item has waited for a server.
    pub fn map_parallel<'t, T: Sync, R: Send + Sync>(&self, items: &'t [T], job: impl Fn(&'t T) -> R + Sync) -> Vec<R> {
        let requests = self.requests.load(Ordering::Relaxed);
        let has_waited = || self.requests.load(Ordering::Relaxed) != requests;
        let mut at_start = None;
        let mut is_small = |done: usize| {
            let now = self.bytes_read();
            let per_item = (now - *at_start.get_or_insert(now)) / done.max(1);
            now < LARGE_RUN_BYTES && per_item.saturating_mul(items.len() - done) < LARGE_REST_BYTES
        };
        let mut results = Vec::with_capacity(items.len());
        for item in items {
            if self.has_used_threads.load(Ordering::Relaxed) || has_waited() || !is_small(results.len()) {
                break;
            }
            results.push(job(item));
        }
        results.extend(self.map_on_threads(&items[results.len()..], has_waited(), job));
        results
    }

    /// [`Run::map_parallel`] for jobs that are worth a thread in any run, such as rendering a chart.
    pub fn map_long_jobs<'t, T: Sync, R: Send + Sync>(
        &self,
        items: &'t [T],
        job: impl Fn(&'t T) -> R + Sync,
    ) -> Vec<R> {
        self.map_on_threads(items, false, job)
    }

    fn map_on_threads<'t, T: Sync, R: Send + Sync>(
        &self,
        items: &'t [T],
        wait_for_servers: bool,
        job: impl Fn(&'t T) -> R + Sync,
    ) -> Vec<R> {
        if items.len() < 2 {
            return items.iter().map(job).collect();
        }
        let results: Vec<OnceLock<R>> = items.iter().map(|_| OnceLock::new()).collect();
        let job = |index: usize| _ = results[index].set(job(&items[index]));
        if wait_for_servers {
            self.host.for_each_waiting(items.len(), &job);
        } else {
            self.has_used_threads.store(true, Ordering::Relaxed);
            self.host.for_each_parallel(items.len(), &job);
        }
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

#[cfg(test)]
mod tests {
    use base::Provenance;

    use super::*;
    use crate::host::MemoryFiles;

    /// Counts the jobs that it is asked to share.
    #[derive(Default)]
    struct Counter(AtomicUsize);

    impl Host for Counter {
        fn now(&self) -> i64 {
            0
        }

        fn for_each_parallel(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
            self.0.fetch_add(count, Ordering::Relaxed);
            (0..count).for_each(job);
        }
    }

    #[test]
    fn threads_start_as_soon_as_a_list_shows_itself_to_be_long() {
        for (files, shared) in [(20, 0), (500, 499)] {
            let (host, memory) = (Counter::default(), MemoryFiles::default());
            let (run, numbers) = (Run::new(&host, &memory), Vec::from_iter(0..files));
            let read =
                |number: &usize| run.sources.add(Provenance::File(String::new()), "a: b".into()).map(|_| *number);
            assert_eq!(run.map_parallel(&numbers, read).into_iter().collect::<Result<Vec<_>>>().unwrap(), numbers);
            assert_eq!(host.0.into_inner(), shared);
        }
    }
}
