//! Cuts a file of many documents into pieces that several threads can read.

use std::ops::Range;

use base::Source;
use memchr::memmem;

use super::Reader;
use super::alias::Expansion;
use crate::Node;

/// Ranges that cover `text`. Each but the first starts at a `---` line, and each but the last is longer than `bytes`.
pub fn pieces(text: &str, bytes: usize) -> Vec<Range<usize>> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    while let Some(gap) = text.as_bytes().get(start + bytes..).and_then(|rest| memmem::find(rest, b"\n---\n")) {
        let end = start + bytes + gap + 1;
        pieces.push(std::mem::replace(&mut start, end)..end);
    }
    pieces.push(start..text.len());
    pieces
}

/// The documents that [`read`](super::read) would find in one of the [`pieces`]. `None` where only reading the whole
/// can tell: at an error or warning, and at an alias, since those count against limits of the file.
pub fn read_piece(source: &Source, piece: Range<usize>) -> Option<Vec<Node>> {
    let mut reader = Reader::of_part(source, piece, None).ok()?;
    reader.expansion = Expansion::exhausted();
    let mut has_warned = false;
    let documents = reader.documents(&mut |_| has_warned = true).ok()?;
    (!has_warned).then_some(documents)
}
