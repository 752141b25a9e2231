//! What the reader has ruled out for a map or list, at any depth.
//!
//! Every build searches every resource for Secrets and for placeholders, which few of them hold. With a summary, those
//! searches skip what is still as it was read.

use crate::{Entry, Node, Value, words};

/// The default rules nothing out. Only the reader makes another, and [`Node::value_mut`] resets it.
#[derive(Clone, Copy, Default)]
#[repr(align(2))]
pub struct Summary {
    pub(crate) lacks_secret_kind: bool,
    pub(crate) lacks_angle_bracket: bool,
}

impl Entry {
    /// Whether this is `kind: Secret`.
    #[inline]
    pub fn is_secret_kind(&self) -> bool {
        self.value.text() == "Secret" && self.key.text() == "kind"
    }
}

impl Node {
    /// True only for a map or list that nothing has written to since it was read.
    #[inline]
    pub fn is_known_unchanged(&self) -> bool {
        let summary = self.summary();
        summary.lacks_secret_kind || summary.lacks_angle_bracket
    }

    /// False only if no entry in or below this node [is `kind: Secret`](Entry::is_secret_kind).
    #[inline]
    pub fn may_hold_secret_kind(&self) -> bool {
        !self.is_scalar() && !self.summary().lacks_secret_kind
    }

    /// False only if no text in or below this node has a `<`. That includes keys.
    #[inline]
    pub fn may_hold_angle_bracket(&self) -> bool {
        match self.is_scalar() {
            true => !words::all(self.text().as_bytes(), |word| word.other_than(b'<')),
            false => !self.summary().lacks_angle_bracket,
        }
    }

    #[inline(always)]
    fn summary(&self) -> Summary {
        match self.value() {
            Value::Scalar { .. } => Summary::default(),
            Value::Seq { summary, .. } | Value::Map { summary, .. } => *summary,
        }
    }
}
