//! The memory allocator of the command and of the wasm modules. The Rust library leaves the choice to its user.
//!
//! A build makes many small blocks and ends soon. Blocks are therefore cut one after another from large slabs, a freed
//! block waits for the next request of its size on the same thread, and nothing goes back to the system.
//! A general allocator spends longer setting itself up, and spreads a small build over more pages.
#![expect(unsafe_code, reason = "an allocator hands out raw memory")]

mod reserve;
#[cfg(test)]
mod tests;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr;

/// Every block's address and size are multiples of this.
const ALIGNMENT: usize = 16;
/// Larger blocks are the system's. A wasm module lives long, so it keeps only small ones for reuse.
const LARGEST_BLOCK: usize = if cfg!(target_family = "wasm") { 1 << 10 } else { 16 << 20 };
/// What a thread takes from the reserve at a time.
const SLAB_BYTES: usize = 64 << 10;
/// A thread's first. What it leaves is lost when it ends, and one is started for each program that a build runs.
const SMALL_SLAB_BYTES: usize = 8 << 10;

struct Allocator;

#[cfg(not(test))]
#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

/// The sizes that blocks come in: steps of 16 bytes up to 128, then four steps for each doubling.
#[derive(Clone, Copy, PartialEq)]
struct SizeClass {
    index: usize,
    bytes: usize,
}

impl SizeClass {
    const COUNT: usize = SizeClass::holding(LARGEST_BLOCK).index + 1;

    #[inline(always)]
    const fn holding(size: usize) -> SizeClass {
        if size <= 128 {
            let index = size.div_ceil(ALIGNMENT);
            return SizeClass { index, bytes: index * ALIGNMENT };
        }
        let step_bits = (size - 1).ilog2() as usize - 2;
        let steps = ((size - 1) >> step_bits) + 1;
        SizeClass { index: step_bits * 4 + steps - 16, bytes: steps << step_bits }
    }

    #[inline(always)]
    fn of(size: usize, alignment: usize) -> Option<SizeClass> {
        (size <= LARGEST_BLOCK && alignment <= ALIGNMENT).then(|| SizeClass::holding(size))
    }
}

/// One thread's memory. A block may be freed into another heap than the one that it came from.
struct Heap {
    /// The part of the slab that has never been handed out, and so holds zeros.
    unused: Cell<*mut u8>,
    unused_bytes: Cell<usize>,
    /// For each class the block freed last. Each free block starts with the address of the one before it.
    freed: [Cell<*mut u8>; SizeClass::COUNT],
}

thread_local! {
    static HEAP: Heap = const {
        Heap {
            unused: Cell::new(ptr::null_mut()),
            unused_bytes: Cell::new(0),
            freed: [const { Cell::new(ptr::null_mut()) }; SizeClass::COUNT],
        }
    };
}

impl Heap {
    #[inline(always)]
    fn reuse(&self, class: SizeClass) -> Option<*mut u8> {
        let freed = &self.freed[class.index];
        let block = Some(freed.get()).filter(|block| !block.is_null())?;
        // SAFETY: `dealloc` wrote an address there, and nobody has had the block since.
        freed.set(unsafe { block.cast::<*mut u8>().read() });
        Some(block)
    }

    /// A block of zeros, or null.
    #[inline(always)]
    fn cut(&self, bytes: usize) -> *mut u8 {
        let Some(rest) = self.unused_bytes.get().checked_sub(bytes) else { return self.cut_beyond_slab(bytes) };
        self.unused_bytes.set(rest);
        self.unused.replace(self.unused.get().wrapping_add(bytes))
    }

    #[cold]
    fn cut_beyond_slab(&self, bytes: usize) -> *mut u8 {
        if bytes > SMALL_SLAB_BYTES {
            return reserve::take(bytes);
        }
        let is_first = self.unused.get().is_null();
        if is_first {
            reserve::count_thread();
        }
        let slab_bytes = if is_first { SMALL_SLAB_BYTES } else { SLAB_BYTES };
        let slab = reserve::take(slab_bytes);
        if !slab.is_null() {
            self.unused.set(slab.wrapping_add(bytes));
            self.unused_bytes.set(slab_bytes - bytes);
        }
        slab
    }
}

// SAFETY: a layout always maps to the same class, or always to the system. A block is at least as large and as aligned
// as any layout of its class, is cut once, and is on at most one list, only while it is free.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match SizeClass::of(layout.size(), layout.align()) {
            Some(class) => HEAP.with(|heap| heap.reuse(class).unwrap_or_else(|| heap.cut(class.bytes))),
            // SAFETY: the caller's promises are passed on, as in each call of `System` below.
            None => unsafe { System.alloc(layout) },
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let Some(class) = SizeClass::of(layout.size(), layout.align()) else {
            return unsafe { System.alloc_zeroed(layout) };
        };
        // SAFETY: a block of the class holds the layout.
        let clear = |block: &*mut u8| unsafe { block.write_bytes(0, layout.size()) };
        HEAP.with(|heap| heap.reuse(class).inspect(clear).unwrap_or_else(|| heap.cut(class.bytes)))
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match SizeClass::of(layout.size(), layout.align()) {
            // SAFETY: the caller has given the block up, and every block has room for an address.
            Some(class) => {
                HEAP.with(|heap| unsafe { block.cast::<*mut u8>().write(heap.freed[class.index].replace(block)) })
            }
            None => unsafe { System.dealloc(block, layout) },
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        match (SizeClass::of(layout.size(), layout.align()), SizeClass::of(size, layout.align())) {
            (None, None) => unsafe { System.realloc(block, layout, size) },
            (old, new) if old == new => block,
            // SAFETY: the caller promises that `size` makes a valid layout. The two blocks are both live, so apart.
            _ => unsafe {
                let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                if !moved.is_null() {
                    moved.copy_from_nonoverlapping(block, layout.size().min(size));
                    self.dealloc(block, layout);
                }
                moved
            },
        }
    }
}
