//! Spreads independent jobs over the machine's cores.

use std::cell::Cell;
use std::ops::Range;
use std::sync::OnceLock;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use rayon_core::ThreadPool;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// Room for the deepest nesting that the limits allow. Only the pages in use cost memory.
pub const STACK_BYTES: usize = 64 << 20;

/// A build that ends sooner than this is done before a second thread has paid for itself.
const SMALL_BUILD: Duration = Duration::from_micros(2500);

/// More would cost a build more to start than they could save it.
const MOST_THREADS: usize = 8;

static HAS_HELPERS: OnceLock<bool> = OnceLock::new();

type Job<'a> = &'a (dyn Fn(usize) + Sync);

/// A thread runs other jobs while it waits here, so the caller must hold no lock that a job may want.
pub fn for_each(count: usize, job: Job) {
    let start = Instant::now();
    for index in 0..count {
        if index + 1 < count && has_stack_to_spare() && has_helpers(start, index, count) {
            return share(index..count, job);
        }
        job(index);
    }
}

fn share(indexes: Range<usize>, job: Job) {
    if indexes.len() == 1 {
        return job(indexes.start);
    }
    let middle = indexes.start.midpoint(indexes.end);
    rayon_core::join(|| share(indexes.start..middle, job), || share(middle..indexes.end, job));
}

/// The jobs that a waiting thread takes on need stack too, so a thread that is deep in its own shares none.
fn has_stack_to_spare() -> bool {
    thread_local!(static HIGHEST: Cell<usize> = const { Cell::new(0) });
    let local = 0u8;
    let here = std::ptr::from_ref(&local).addr();
    HIGHEST.set(HIGHEST.get().max(here));
    HIGHEST.get() - here < STACK_BYTES / 64
}

/// Starts them once the build looks long, counting the jobs that remain of `count` at the pace of the first `done`.
fn has_helpers(start: Instant, done: usize, count: usize) -> bool {
    static FIRST_START: OnceLock<Instant> = OnceLock::new();
    let expected = || {
        // The first job also pays for running its code for the first time, so it alone tells little.
        let rest = if done < 3 { Duration::ZERO } else { start.elapsed().mul_f64((count - done) as f64 / done as f64) };
        FIRST_START.get_or_init(|| start).elapsed() + rest
    };
    (HAS_HELPERS.get().is_some() || expected() > SMALL_BUILD) && *HAS_HELPERS.get_or_init(start_helpers)
}

/// Has even the first jobs shared, for a build whose jobs run other programs.
pub fn expect_long_jobs() {
    HAS_HELPERS.get_or_init(start_helpers);
}

/// Lets the helpers end while the command prints. One that must be killed at the exit holds the exit up.
pub fn dismiss_helpers() {
    lock_pool().take();
}

fn lock_pool() -> MutexGuard<'static, Option<ThreadPool>> {
    static POOL: Mutex<Option<ThreadPool>> = Mutex::new(None);
    POOL.lock()
}

fn start_helpers() -> bool {
    let threads = usable_cores().min(MOST_THREADS);
    let pool = rayon_core::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().stack_size(STACK_BYTES);
    #[cfg(target_os = "linux")]
    let pool = pool.start_handler(leave_core(rustix::thread::sched_getcpu()));
    // Unlike the global pool, this one does not wait for its threads to start.
    let has_started = threads > 1 && pool.build().map(|pool| *lock_pool() = Some(pool)).is_ok();
    // Lets a helper that is queued on this core run far enough to leave it.
    thread::yield_now();
    has_started
}

fn usable_cores() -> usize {
    // The standard library also reads the quota of the control group, which is slow and could spare one thread at most.
    #[cfg(target_os = "linux")]
    if let Ok(few @ 1..=2) = rustix::thread::sched_getaffinity(None).map(|allowed| allowed.count()) {
        return few as usize;
    }
    thread::available_parallelism().map_or(1, usize::from)
}

/// In a virtual machine, Linux may queue a new thread behind its parent for milliseconds while other cores are idle.
#[cfg(target_os = "linux")]
fn leave_core(taken: usize) -> impl Fn(usize) {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
    move |_| {
        if sched_getcpu() == taken
            && taken < CpuSet::MAX_CPU
            && let Ok(allowed) = sched_getaffinity(None)
        {
            let mut others = allowed;
            others.unset(taken);
            // The whole set is put back, because the programs that this thread starts inherit it.
            let _ = sched_setaffinity(None, &others).and_then(|()| sched_setaffinity(None, &allowed));
        }
    }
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
