//! Between a node and the text that a build prints for it, where positions do not matter.

use base::{Result, Source};

use crate::Node;

/// `node` as a build prints it. Nodes with the same value have the same text.
pub fn canonical(node: &Node) -> Result<String> {
    let mut text = String::with_capacity(1 << 10);
    crate::write_canonical(node, &mut text).map(|()| text)
}

/// `document` with the key order, scalars and styles that a build prints, and with no positions or marks.
pub fn as_printed(document: &Node) -> Result<Node> {
    let (documents, _) = crate::read_as_written(&Source::detached(canonical(document)?))?;
    Ok(documents.into_iter().next().unwrap_or_else(|| Node::null(document.pos)))
}

/// The documents of `text`, with no positions.
pub fn read_detached(text: impl Into<String>) -> Result<Vec<Node>> {
    crate::read(&Source::detached(text))
}
