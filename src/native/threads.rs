//! Spreads independent jobs over the machine's cores.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// Room for the deepest nesting that the limits allow. Only the pages in use cost memory.
pub const STACK_BYTES: usize = 64 << 20;

/// A build that ends sooner than this is done before a second thread has paid for itself.
const SMALL_BUILD: Duration = Duration::from_micros(700);

/// The threads at work, the first one included. Nested calls share the count, so there are never more than cores.
static WORKING: AtomicUsize = AtomicUsize::new(1);

fn reserve_core() -> bool {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    let take = |working| (working < *CORES).then_some(working + 1);
    START.elapsed() > SMALL_BUILD && WORKING.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).is_ok()
}

fn release_core() {
    WORKING.fetch_sub(1, Ordering::Relaxed);
}

pub fn for_each(count: usize, job: &(dyn Fn(usize) + Sync)) {
    let next = AtomicUsize::new(0);
    let take = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < count);
    let help = || {
        std::iter::from_fn(take).for_each(job);
        release_core();
    };
    thread::scope(|scope| {
        while let Some(index) = take() {
            // A core may have come free since the last job.
            for _ in (index + 1..count).take_while(|_| reserve_core()) {
                if thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, help).is_err() {
                    release_core();
                    break;
                }
            }
            job(index);
        }
        // While this thread waits for its helpers, they may use its core.
        release_core();
    });
    WORKING.fetch_add(1, Ordering::Relaxed);
}

/// Runs `work` with more stack than the main thread is sure to have.
pub fn with_deep_stack<R: Send>(work: impl Fn() -> R + Sync) -> R {
    // Linux grows the main stack up to the limit of the moment, which spares a thread.
    let limit = getrlimit(Resource::Stack);
    let wanted = limit.current.map(|current| current.max(STACK_BYTES as u64));
    if cfg!(target_os = "linux") && setrlimit(Resource::Stack, Rlimit { current: wanted, ..limit }).is_ok() {
        return work();
    }
    thread::scope(|scope| match thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, &work) {
        Ok(worker) => worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(_) => work(),
    })
}
