//! Spreads independent jobs over the machine's cores.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Room for the deepest nesting that the limits allow. Only the pages in use cost memory.
pub const STACK_BYTES: usize = 64 << 20;

static BUSY_HELPERS: AtomicUsize = AtomicUsize::new(0);

/// Reserves an idle core, so that nested calls do not start more threads than there are cores.
fn reserve_core() -> bool {
    static CORES: OnceLock<usize> = OnceLock::new();
    let cores = *CORES.get_or_init(|| thread::available_parallelism().map_or(1, usize::from));
    BUSY_HELPERS
        .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |busy| (busy + 1 < cores).then_some(busy + 1))
        .is_ok()
}

pub fn for_each(count: usize, job: &(dyn Fn(usize) + Sync)) {
    let next = AtomicUsize::new(0);
    let work = || {
        std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|&index| index < count)
            .for_each(job);
    };
    let release_core = || BUSY_HELPERS.fetch_sub(1, Ordering::Relaxed);
    thread::scope(|scope| {
        for _ in (1..count).take_while(|_| reserve_core()) {
            let helper = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || {
                work();
                release_core();
            });
            if helper.is_err() {
                release_core();
                break;
            }
        }
        work();
    });
}

/// Runs `work` with more stack than the main thread is sure to have.
pub fn with_deep_stack<R: Send>(work: impl Fn() -> R + Sync) -> R {
    thread::scope(|scope| match thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, &work) {
        Ok(worker) => worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(_) => work(),
    })
}
