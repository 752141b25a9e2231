//! Aliases. An alias is a cheap clone, but whatever walks the tree later pays in full, so each is measured.

use base::{Fault, Pos, Result};

use super::properties::Properties;
use super::{MAX_DEPTH, Reader, too_deep};
use crate::Node;

const MAX_ALIASED_NODES: usize = 1_000_000;
const MAX_ALIASED_BYTES: u64 = 64 << 20;

pub(super) enum Anchor {
    /// The node is still being read; this is the offset of the `&`.
    Open(usize),
    Complete(Node),
}

/// What the aliases of a file have added so far.
#[derive(Default)]
pub(super) struct Expansion {
    nodes: usize,
    /// An estimate of the printed size, with indentation.
    bytes: u64,
    deepest: usize,
}

impl Expansion {
    /// Refuses the first alias.
    pub(super) fn exhausted() -> Expansion {
        Expansion { nodes: MAX_ALIASED_NODES, ..Expansion::default() }
    }

    /// Counts `node`, which is inside `depth` collections. False as soon as a limit is passed.
    fn add(&mut self, node: &Node, depth: usize) -> bool {
        // Far enough to the right, the writer starts a line at every space.
        let starts_line = |byte: &u8| *byte == b'\n' || (*byte == b' ' && depth > 20);
        let lines = 1 + node.text().bytes().filter(starts_line).count();
        self.nodes += 1;
        self.bytes += node.text().len() as u64 + 2 * depth as u64 * lines as u64;
        self.deepest = self.deepest.max(depth + usize::from(!node.is_scalar()));
        self.nodes <= MAX_ALIASED_NODES
            && self.bytes <= MAX_ALIASED_BYTES
            && self.deepest <= MAX_DEPTH
            && node.items().iter().all(|item| self.add(item, depth + 1))
            && node.entries().iter().all(|entry| self.add(&entry.key, depth + 1) && self.add(&entry.value, depth + 1))
    }
}

impl Reader<'_> {
    /// The cursor is at `*`.
    pub(super) fn alias(&mut self, properties: &Properties) -> Result<Node> {
        let start = self.at;
        if !properties.is_empty() {
            return Err(self.alias_with_properties(start));
        }
        let name = self.anchor_name(start)?;
        self.at += 1 + name.len();
        let mut node = match self.anchors.get(name) {
            Some(Anchor::Complete(node)) => node.clone(),
            Some(&Anchor::Open(anchor)) => {
                let fault = self.fault_at(start, "this alias is inside the value that its anchor names");
                return Err(fault.note_at(self.source.pos(anchor), "the anchor is here"));
            }
            None => {
                let fault = self.fault_at(start, "this alias names no anchor above it in the same document");
                return Err(fault.hint("put a value that starts with `*` in quotes"));
            }
        };
        self.count_copy(&node, self.source.pos(start))?;
        self.merged_maps.note_alias(&node);
        self.summarizer.note_alias(start);
        if let Some(written) = &mut self.written {
            node.pos = self.source.pos(start);
            written.spelling_mut(&node).alias = name.into();
        }
        Ok(node)
    }

    #[cold]
    pub(super) fn alias_with_properties(&self, alias: usize) -> Fault {
        self.fault_at(alias, "an alias cannot have an anchor or a tag")
    }

    /// Charges a copy of `node`, made at `pos`, to the file's limits.
    pub(super) fn count_copy(&mut self, node: &Node, pos: Pos) -> Result<()> {
        if self.expansion.add(node, self.depth) {
            return Ok(());
        }
        if self.expansion.deepest > MAX_DEPTH {
            return Err(too_deep(pos));
        }
        let limit = if self.expansion.nodes > MAX_ALIASED_NODES { "1,000,000 nodes" } else { "64 MiB" };
        bail!(at pos, Limit, "the aliases in this file expand to more than the limit of {limit}")
    }
}
