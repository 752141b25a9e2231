//! Searches text sixteen bytes at a time. Most scalars are too short to repay a call into `memchr`.

use wide::u8x16;

pub const WIDTH: usize = 16;

/// Sixteen bytes of text.
#[derive(Clone, Copy)]
pub struct Word(u8x16);

/// The outcome of a test: all bits are set in each byte that passes.
pub type Passed = u8x16;

impl Word {
    /// The bytes from `start` on, with `filler` in place of those past the end.
    #[inline(always)]
    pub fn at(bytes: &[u8], start: usize, filler: u8) -> Word {
        match bytes.get(start..start + WIDTH).and_then(<[u8]>::first_chunk) {
            Some(chunk) => Word(u8x16::from_array(*chunk)),
            None => Word(u8x16::from_array(padded(&bytes[start..], filler))),
        }
    }

    #[inline(always)]
    pub fn filled(byte: u8) -> Word {
        Word(u8x16::splat(byte))
    }

    #[inline(always)]
    pub fn equal(self, byte: u8) -> Passed {
        self.0.simd_eq(u8x16::splat(byte))
    }

    #[inline(always)]
    pub fn other_than(self, byte: u8) -> Passed {
        !self.equal(byte)
    }

    #[inline(always)]
    pub fn below(self, limit: u8) -> Passed {
        self.0.min(u8x16::splat(limit - 1)).simd_eq(self.0)
    }

    #[inline(always)]
    pub fn between(self, first: u8, last: u8) -> Passed {
        Word(self.0 - u8x16::splat(first)).below(last - first + 1)
    }

    #[inline(always)]
    pub fn letter(self) -> Passed {
        Word(self.0 | u8x16::splat(b'a' - b'A')).between(b'a', b'z')
    }

    #[inline(always)]
    pub fn non_ascii(self) -> Passed {
        !self.below(0x80)
    }

    /// Anything but printable ASCII and the newline.
    #[inline(always)]
    pub fn unusual(self) -> Passed {
        (self.below(b' ') & self.other_than(b'\n')) | !self.below(0x7F)
    }
}

/// Lets every byte pass, or none.
#[inline(always)]
pub fn all_if(condition: bool) -> Passed {
    u8x16::splat(if condition { u8::MAX } else { 0 })
}

/// The offset of the first byte from `start` on that passes `test`, or else the end. `test` must pass a zero byte.
#[inline(always)]
pub fn find(bytes: &[u8], start: usize, test: impl Fn(Word) -> Passed) -> usize {
    let mut at = start;
    loop {
        let mask = test(Word::at(bytes, at, 0)).to_bitmask();
        if mask != 0 {
            return at + mask.trailing_zeros() as usize;
        }
        at += WIDTH;
    }
}

/// Whether every byte passes `test`. A short text fills a word by overlapping loads, which spares a loop of its length.
#[inline(always)]
pub fn all(bytes: &[u8], test: impl Fn(Word) -> Passed) -> bool {
    let passes = |word: u128| test(Word(u8x16::from_array(word.to_le_bytes()))).all();
    if let (Some(last), (whole, _)) = (bytes.last_chunk(), bytes.as_chunks()) {
        whole.iter().chain([last]).all(|&word| passes(u128::from_le_bytes(word)))
    } else if let Some((&first, &last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
        passes(u128::from(u64::from_le_bytes(first)) << 64 | u128::from(u64::from_le_bytes(last)))
    } else if let Some((&first, &last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
        let half = u128::from(u32::from_le_bytes(first)) << 32 | u128::from(u32::from_le_bytes(last));
        passes(half << 64 | half)
    } else {
        bytes.iter().all(|&byte| test(Word::filled(byte)).all())
    }
}

#[cold]
fn padded(tail: &[u8], filler: u8) -> [u8; WIDTH] {
    let mut word = [filler; WIDTH];
    word[..tail.len()].copy_from_slice(tail);
    word
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_sees_each_byte_of_a_text_of_any_length() {
        for length in 0..3 * WIDTH {
            assert!(all(&vec![b'a'; length], Word::letter));
            for at in 0..length {
                let mut text = vec![b'a'; length];
                text[at] = b' ';
                assert!(!all(&text, Word::letter), "{at} of {length}");
            }
        }
    }

    #[test]
    fn the_classes_of_bytes_are_those_of_ascii() {
        for byte in 0..=u8::MAX {
            assert_eq!(Word::filled(byte).letter().all(), byte.is_ascii_alphabetic(), "{byte}");
            assert_eq!(Word::filled(byte).between(b'0', b'9').all(), byte.is_ascii_digit(), "{byte}");
        }
    }
}
