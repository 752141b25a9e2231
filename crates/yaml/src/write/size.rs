//! Estimates a document's printed size, because a buffer that doubles up to it would touch three times the memory.

use base::MAX_FILE_BYTES;

use crate::Node;

/// Room for [`write_canonical`](super::write_canonical), which is nearly always enough.
pub fn likely_size(root: &Node) -> usize {
    let size = size_at(root, 0).min(MAX_FILE_BYTES);
    size + size / 8 + 256
}

fn size_at(node: &Node, indent: usize) -> usize {
    if node.is_known_unchanged() {
        return written_size(node, indent);
    }
    let line = |label: usize, value| size_at(value, indent + 2).saturating_add(indent + label + ": \n".len());
    let entries = node.entries().iter().map(|entry| line(entry.key.text().len(), &entry.value));
    let items = node.items().iter().map(|item| line(0, item));
    entries.chain(items).fold(text_size(node, indent), usize::saturating_add)
}

/// A long text is spread over lines, and each is indented.
fn text_size(node: &Node, indent: usize) -> usize {
    let length = node.text().len();
    (length / 40).saturating_mul(indent).saturating_add(length)
}

/// The distance in the source from a collection's first member to its end.
fn written_size(collection: &Node, mut indent: usize) -> usize {
    let first = collection.entries().first().map(|entry| &entry.key).or(collection.items().first());
    let (start, mut last) = (first.unwrap_or(collection).pos, collection);
    while let Some(child) = last.entries().last().map(|entry| &entry.value).or(last.items().last()) {
        (last, indent) = (child, indent + 2);
    }
    text_size(last, indent).saturating_add(last.pos.to_bits().saturating_sub(start.to_bits()) as usize)
}
