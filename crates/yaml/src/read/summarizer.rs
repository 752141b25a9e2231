//! Works out each collection's [`Summary`] from the offsets at which the reader last met what it rules out.

use memchr::{memchr, memrchr};

use crate::summary::Summary;

pub(super) struct Summarizer {
    last_secret_kind: Option<usize>,
    last_angle_bracket: Option<usize>,
    /// The text between `last_angle_bracket` and this offset has no `<`.
    searched_to: usize,
}

impl Summarizer {
    pub fn starting_at(offset: usize) -> Summarizer {
        Summarizer { last_secret_kind: None, last_angle_bracket: None, searched_to: offset }
    }

    /// For the map that starts at `offset`.
    pub fn note_secret_kind(&mut self, offset: usize) {
        self.last_secret_kind = self.last_secret_kind.max(Some(offset));
    }

    /// For an escape that stands for `<`.
    pub fn note_angle_bracket(&mut self, offset: usize) {
        self.last_angle_bracket = self.last_angle_bracket.max(Some(offset));
    }

    /// An alias may bring either.
    pub fn note_alias(&mut self, offset: usize) {
        self.note_secret_kind(offset);
        self.note_angle_bracket(offset);
    }

    /// For the collection that has just been read, from `start` up to `end` at most.
    #[inline(always)]
    pub fn summarize(&mut self, text: &[u8], start: usize, end: usize) -> Summary {
        if self.searched_to < end {
            self.search_past(text, end);
        }
        Summary {
            lacks_secret_kind: self.last_secret_kind < Some(start),
            lacks_angle_bracket: self.last_angle_bracket < Some(start),
        }
    }

    fn search_past(&mut self, text: &[u8], end: usize) {
        if let Some(found) = memrchr(b'<', &text[self.searched_to..end]) {
            self.note_angle_bracket(self.searched_to + found);
        }
        self.searched_to = memchr(b'<', &text[end..]).map_or(text.len(), |found| end + found);
    }
}
