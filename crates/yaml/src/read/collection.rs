//! Makes a map or list of the members that the reader has put on its stack.

use base::Result;
use ecow::EcoVec;

use super::Reader;
use crate::{Entry, Node, Style, Value};

impl Reader<'_> {
    #[inline(always)]
    pub(super) fn finish_list(&mut self, first: usize, start: usize, style: Style) -> Node {
        self.depth -= 1;
        let summary = self.summarizer.summarize(self.bytes, start, self.at);
        Node::summarized(Value::seq(take_from(&mut self.items, first), style), summary, self.source.pos(start))
    }

    #[inline(always)]
    pub(super) fn finish_map(&mut self, first: usize, start: usize, style: Style) -> Result<Node> {
        self.depth -= 1;
        let mut entries = take_from(&mut self.entries, first);
        if entries.iter().any(Entry::is_secret_kind) {
            self.summarizer.note_secret_kind(start);
        }
        let summary = self.summarizer.summarize(self.bytes, start, self.at);
        let may_merge = !summary.lacks_angle_bracket && self.written.is_none();
        if may_merge && entries.iter().any(|entry| entry.key.text() == "<<") {
            entries = self.merge(entries)?;
        }
        Ok(Node::summarized(Value::map(entries, style), summary, self.source.pos(start)))
    }
}

/// Allocates no more room than the members need.
fn take_from<T: Clone>(stack: &mut Vec<T>, first: usize) -> EcoVec<T> {
    let mut taken = EcoVec::with_capacity(stack.len() - first);
    for member in stack.drain(first..) {
        taken.push(member);
    }
    taken
}
