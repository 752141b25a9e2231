//! Copies a scalar's text out of the source.

use ecow::EcoString;

/// `EcoString::from` would copy a long text byte by byte.
#[inline]
pub(super) fn shared(text: &str) -> EcoString {
    let mut copy = EcoString::new();
    fill(&mut copy, text);
    copy
}

/// Fills an empty `slot` where it is, because moving a string that has just been put together stalls the processor.
#[inline(always)]
pub(super) fn fill(slot: &mut EcoString, text: &str) {
    if text.len() > EcoString::INLINE_LIMIT {
        *slot = EcoString::with_capacity(text.len());
    }
    slot.push_str(text);
}
