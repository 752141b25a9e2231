//! What the core knows of the outside, and the state of one run.

mod diagnostic;
mod file;
mod files;
mod ignore;
mod ledger;
mod memory;
#[cfg(feature = "wasm")]
mod observed;
mod run;
mod walk;

pub use diagnostic::{Diagnostic, Note, Outcome, Place, Severity};
pub use file::{File, inline_documents, read_documents};
pub use files::{Boundary, DiskPath, FileKind, Files, Resolved, file_too_large};
pub use ignore::{IgnoreRules, go_pattern, matches_path};
pub use ledger::{Ledger, SecretOrigin};
pub use memory::MemoryFiles;
#[cfg(feature = "wasm")]
pub use observed::{Observations, ObservedFiles};
#[cfg(feature = "wasm")]
pub use run::RunState;
pub use run::{Run, strict_failure};
pub use walk::walk;

/// The npm package's small module builds, and decrypts with age keys. It leaves all else to the full one.
pub const IS_SMALL_MODULE: bool = cfg!(all(feature = "wasm", not(feature = "full")));

/// Fails in the small module, so the compiler leaves out of it whatever follows the call.
#[inline(always)]
pub fn require_full() -> base::Result<()> {
    if IS_SMALL_MODULE { Err(fault!(FullModuleNeeded, "this needs the full WebAssembly module")) } else { Ok(()) }
}

/// The clock and the threads of the machine.
pub trait Host: Send + Sync {
    /// Seconds since 1970.
    fn now(&self) -> i64;

    /// Calls `job` once with each number below `count`, in any order and perhaps on several threads.
    /// The caller must hold no lock, since its thread may run the jobs of other calls meanwhile.
    fn for_each_parallel(&self, count: usize, job: &(dyn Fn(usize) + Sync));

    /// The same for jobs that mostly wait for a server, and so gain from more threads than there are cores.
    fn for_each_waiting(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        self.for_each_parallel(count, job);
    }
}

/// A host with one thread, whose clock is fixed at the given time.
#[derive(Clone, Copy, Default)]
pub struct SingleThread {
    pub now: i64,
}

impl Host for SingleThread {
    fn now(&self) -> i64 {
        self.now
    }

    fn for_each_parallel(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        (0..count).for_each(job);
    }
}
