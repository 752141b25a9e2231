//! The memory that all threads cut their slabs from.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering};

use super::{ALIGNMENT, LARGEST_BLOCK, SLAB_BYTES};

/// What is asked of the system at a time. Natively, only the pages in use cost memory.
const REGION_BYTES: usize = if cfg!(target_family = "wasm") { 4 * SLAB_BYTES } else { 2 * LARGEST_BLOCK };
/// One fault brings in a huge page for the price of some 40 small ones, and it holds 512.
const REGION_ALIGNMENT: usize = if cfg!(target_os = "linux") { 2 << 20 } else { ALIGNMENT };

/// How long before it is needed the main thread brings in a huge page.
#[cfg(target_os = "linux")]
const LEAD_BYTES: usize = REGION_ALIGNMENT / 2;

static THREADS: AtomicUsize = AtomicUsize::new(0);
thread_local!(static IS_MAIN_THREAD: Cell<bool> = const { Cell::new(false) });

/// Guards the two below. A `Mutex` will not do, because on some systems it allocates.
static IS_LOCKED: AtomicBool = AtomicBool::new(false);
static UNUSED: AtomicPtr<u8> = AtomicPtr::new(ptr::null_mut());
static UNUSED_BYTES: AtomicUsize = AtomicUsize::new(0);

/// Zeros that are the caller's for good, or null. `bytes` is the size of a slab or of a class.
pub fn take(bytes: usize) -> *mut u8 {
    while IS_LOCKED.swap(true, Ordering::Acquire) {
        std::thread::yield_now();
    }
    let (start, available) = match UNUSED_BYTES.load(Ordering::Relaxed) {
        available if available >= bytes => (UNUSED.load(Ordering::Relaxed), available),
        _ => (new_region(), REGION_BYTES),
    };
    if !start.is_null() {
        UNUSED.store(start.wrapping_add(bytes), Ordering::Relaxed);
        UNUSED_BYTES.store(available - bytes, Ordering::Relaxed);
    }
    IS_LOCKED.store(false, Ordering::Release);
    #[cfg(target_os = "linux")]
    if !start.is_null() && available - bytes > LEAD_BYTES && THREADS.load(Ordering::Relaxed) > 1 {
        fault_in_ahead(start.wrapping_add(bytes));
    }
    start
}

/// A thread calls this before it first takes a slab.
pub fn count_thread() {
    IS_MAIN_THREAD.set(THREADS.fetch_add(1, Ordering::Relaxed) == 0);
}

/// Threads that reach a new huge page together each clear one, and all but one are thrown away. So one of them brings
/// it in early, while the others go on. The main thread gets the first chance: Linux keeps freed pages by core, so
/// those that it frees at the end are then the ones that the next build gets.
#[cfg(target_os = "linux")]
fn fault_in_ahead(unused: *mut u8) {
    static LAST_PAGE: AtomicPtr<u8> = AtomicPtr::new(ptr::null_mut());
    let lead = if IS_MAIN_THREAD.get() { LEAD_BYTES } else { LEAD_BYTES / 8 };
    let page = unused.map_addr(|address| address.next_multiple_of(REGION_ALIGNMENT));
    if page.addr() - unused.addr() <= lead && LAST_PAGE.swap(page, Ordering::Relaxed) != page {
        // SAFETY: the page lies in the region, and the advice changes no content.
        let _ = unsafe { rustix::mm::madvise(page.cast(), 1, rustix::mm::Advice::LinuxPopulateWrite) };
    }
}

/// Aligned by hand, because the system would write the zeros of an aligned block itself, and so touch every page.
type UnalignedRegion = [u8; REGION_BYTES + REGION_ALIGNMENT];

/// The caller holds the lock.
fn new_block() -> *mut u8 {
    // The first lies beside the program's own data, whose page tables it shares. A small build feels the difference.
    #[cfg(target_os = "linux")]
    if UNUSED.load(Ordering::Relaxed).is_null() {
        static mut FIRST: UnalignedRegion = [0; _];
        return (&raw mut FIRST).cast();
    }
    // SAFETY: the size is not zero.
    unsafe { System.alloc_zeroed(Layout::new::<UnalignedRegion>()) }
}

fn new_region() -> *mut u8 {
    let block = new_block();
    if block.is_null() {
        return block;
    }
    let region = block.map_addr(|address| address.next_multiple_of(REGION_ALIGNMENT));
    // SAFETY: the range lies in the block, and the advice changes no content. Where it is refused, pages stay small.
    #[cfg(target_os = "linux")]
    let _ = unsafe { rustix::mm::madvise(region.cast(), REGION_BYTES, rustix::mm::Advice::LinuxHugepage) };
    region
}
