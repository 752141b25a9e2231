use std::alloc::{GlobalAlloc, Layout};

use proptest::prelude::*;

use super::{ALIGNMENT, Allocator, LARGEST_BLOCK, SizeClass};

#[test]
fn each_size_has_one_class_that_holds_it_with_little_to_spare() {
    let mut previous = SizeClass { index: 0, bytes: 0 };
    for size in 1..=LARGEST_BLOCK {
        let class = SizeClass::holding(size);
        assert!(class.bytes >= size && class.bytes < size + ALIGNMENT.max(size / 4 + 1), "{size}");
        assert!(class.bytes.is_multiple_of(ALIGNMENT), "{size}");
        assert!(class == previous || (class.index == previous.index + 1 && size == previous.bytes + 1), "{size}");
        previous = class;
    }
    assert_eq!(previous.index + 1, SizeClass::COUNT);
}

/// A live block that is filled with one byte, so that any overlap with another shows.
struct Block {
    start: *mut u8,
    layout: Layout,
    filling: u8,
}

// SAFETY: the block has one owner.
unsafe impl Send for Block {}

impl Block {
    fn new(size: usize, alignment: usize, filling: u8) -> Block {
        let layout = Layout::from_size_align(size, alignment).unwrap();
        let mut block = Block { start: unsafe { Allocator.alloc_zeroed(layout) }, layout, filling: 0 };
        block.check(size);
        block.fill(filling);
        block
    }

    fn fill(&mut self, filling: u8) {
        self.filling = filling;
        unsafe { self.start.write_bytes(filling, self.layout.size()) };
    }

    fn check(&self, length: usize) {
        assert!(self.start.addr().is_multiple_of(self.layout.align()));
        assert!(unsafe { std::slice::from_raw_parts(self.start, length) } == vec![self.filling; length]);
    }

    fn resize(&mut self, size: usize) {
        let kept = self.layout.size().min(size);
        self.start = unsafe { Allocator.realloc(self.start, self.layout, size) };
        self.layout = Layout::from_size_align(size, self.layout.align()).unwrap();
        self.check(kept);
        self.fill(self.filling);
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        self.check(self.layout.size());
        unsafe { Allocator.dealloc(self.start, self.layout) };
    }
}

proptest! {
    #[test]
    fn blocks_keep_their_content_whatever_happens_to_others(
        steps in prop::collection::vec((0..3, prop_oneof![1..300usize, 1..100_000usize], 0..7u32, 1..=u8::MAX), 1..200),
    ) {
        let mut live: Vec<Block> = Vec::new();
        for (action, size, alignment_bits, filling) in steps {
            match (action, size.checked_rem(live.len())) {
                (0, Some(index)) => drop(live.swap_remove(index)),
                (1, Some(index)) => live[index].resize(size),
                _ => live.push(Block::new(size, 2usize.pow(alignment_bits), filling)),
            }
        }
    }
}

#[test]
fn a_block_moves_to_the_system_and_back() {
    let mut block = Block::new(100, 8, 7);
    for size in [LARGEST_BLOCK, LARGEST_BLOCK + 1, 2 * LARGEST_BLOCK, 50] {
        block.resize(size);
    }
}

#[test]
fn threads_free_and_reuse_each_others_blocks() {
    let make = |filling| (1..2000).map(|size| Block::new(size * 7, 8, filling)).collect::<Vec<_>>();
    let made = [1, 2, 3].map(|filling| std::thread::spawn(move || make(filling))).map(|thread| thread.join().unwrap());
    let reusers = made.map(|blocks| {
        std::thread::spawn(move || {
            let freed: Vec<_> = blocks.iter().map(|block| block.start).collect();
            drop(blocks);
            assert!(make(4).iter().all(|block| freed.contains(&block.start)));
        })
    });
    reusers.into_iter().for_each(|thread| thread.join().unwrap());
}
