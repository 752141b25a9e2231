//! Spreads independent jobs over the machine's cores.

use std::cell::Cell;
use std::iter::repeat_with;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use rayon_core::{ThreadPool, ThreadPoolBuilder};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// Room for the deepest nesting that the limits allow. Only the pages in use cost memory.
pub const STACK_BYTES: usize = 64 << 20;

/// More would cost a build more to start than they could save it.
const MOST_THREADS: usize = 8;

/// The threads that wait for servers, in the whole process.
const MOST_WAITERS: usize = 15;

// Such a thread hands no work to the pool, whose threads may all be waiting for it.
thread_local!(static IS_WAITER: Cell<bool> = const { Cell::new(false) });

type Job<'a> = &'a (dyn Fn(usize) + Sync);

/// A thread runs other jobs while it waits here, so the caller must hold no lock that a job may want.
pub fn for_each(count: usize, job: Job) {
    match (count > 1 && !IS_WAITER.get() && has_stack_to_spare()).then(pool).flatten() {
        Some(pool) => pool.install(|| share(0..count, job)),
        None => (0..count).for_each(job),
    }
}

/// For jobs that mostly wait for a server. The calling thread takes part, and is joined by as many as are free.
pub fn for_each_waiting(count: usize, job: Job) {
    static FREE: AtomicUsize = AtomicUsize::new(MOST_WAITERS);
    let take_free = || FREE.fetch_update(Relaxed, Relaxed, |free| free.checked_sub(1)).is_ok();
    let next = AtomicUsize::new(0);
    let work = || repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&index| index < count).for_each(job);
    let help = || {
        IS_WAITER.set(true);
        work();
        FREE.fetch_add(1, Relaxed);
    };
    thread::scope(|scope| {
        for _ in (1..count).take_while(|_| take_free()) {
            // Where the system has no thread to give, the others do its share.
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, help).ok();
        }
        work();
    });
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

/// Starts on first use. The calling thread is not one of the pool's: while it keeps working, the system can take
/// milliseconds to give a new thread another core.
fn pool() -> Option<&'static ThreadPool> {
    static POOL: OnceLock<Option<ThreadPool>> = OnceLock::new();
    let start = || {
        let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
        let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
        (threads > 1).then(|| pool.build().ok())?
    };
    POOL.get_or_init(start).as_ref()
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
