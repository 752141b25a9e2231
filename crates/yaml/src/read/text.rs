//! Copies a scalar's text out of the source.

use std::ops::Range;

use ecow::EcoString;

/// `EcoString::from` would copy a long text byte by byte.
#[inline]
pub(super) fn shared(text: &str) -> EcoString {
    let mut copy = EcoString::with_capacity(text.len());
    copy.push_str(text);
    copy
}

/// Fills an empty `slot` where it is, because moving a string that has just been put together stalls the processor.
#[inline(always)]
pub(super) fn fill(slot: &mut EcoString, source: &str, part: Range<usize>) {
    // A copy of fixed size is a few instructions, where one of the exact size is a call.
    match source.get(part.start..part.start + EcoString::INLINE_LIMIT) {
        Some(window) if part.len() <= window.len() => {
            *slot = EcoString::inline(window);
            slot.truncate(part.len());
        }
        _ => *slot = shared(&source[part]),
    }
}
