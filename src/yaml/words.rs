//! Searches text eight bytes at a time. Most scalars are too short to repay a call into `memchr`.

const ONES: u64 = u64::from_ne_bytes([0x01; 8]);
const HIGH_BITS: u64 = u64::from_ne_bytes([0x80; 8]);

/// Eight bytes of text. Each test gives a mask whose lowest set bit lies in the first byte that passes.
#[derive(Clone, Copy)]
pub struct Word(u64);

impl Word {
    #[inline(always)]
    pub fn equal(self, byte: u8) -> u64 {
        Word(self.0 ^ (ONES * u64::from(byte))).below(1)
    }

    #[inline(always)]
    pub fn other_than(self, byte: u8) -> u64 {
        self.0 ^ (ONES * u64::from(byte))
    }

    /// `limit` must be at most 128.
    #[inline(always)]
    pub fn below(self, limit: u8) -> u64 {
        self.0.wrapping_sub(ONES * u64::from(limit)) & !self.0 & HIGH_BITS
    }

    #[inline(always)]
    pub fn non_ascii(self) -> u64 {
        self.0 & HIGH_BITS
    }
}

/// The offset of the first byte from `start` on that passes `test`, or else the end. `test` must pass a zero byte.
#[inline(always)]
pub fn find(bytes: &[u8], start: usize, test: impl Fn(Word) -> u64) -> usize {
    let mut at = start;
    loop {
        let word = match bytes.get(at..at + 8).and_then(<[u8]>::first_chunk) {
            Some(chunk) => u64::from_le_bytes(*chunk),
            None => padded_tail(bytes, at),
        };
        let mask = test(Word(word));
        if mask != 0 {
            return at + mask.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
}

#[cold]
fn padded_tail(bytes: &[u8], at: usize) -> u64 {
    bytes[at..].iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}
