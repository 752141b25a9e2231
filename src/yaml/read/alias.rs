//! Aliases and `<<`. An alias is a cheap clone, but whatever walks the tree later pays in full, so each is measured.

use rustc_hash::FxHashSet;

use super::properties::Properties;
use super::{MAX_DEPTH, Reader};
use crate::diag::{Fault, Result};
use crate::yaml::{Entry, Node, Tag, Value};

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
    /// Counts `node`, which lies inside `depth` collections. False as soon as a limit is passed.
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
                let fault = self.fault_at(start, "this alias lies inside the value that its anchor names");
                return Err(fault.note_at(self.source.pos(anchor), "the anchor is here"));
            }
            None => {
                let fault = self.fault_at(start, "this alias names no anchor above it in the same document");
                return Err(fault.hint("put a value that starts with `*` in quotes"));
            }
        };
        if !self.expansion.add(&node, self.depth) {
            return Err(self.expansion_fault(start));
        }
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

    #[cold]
    fn expansion_fault(&self, alias: usize) -> Fault {
        if self.expansion.deepest > MAX_DEPTH {
            return self.too_deep(alias);
        }
        let limit = if self.expansion.nodes > MAX_ALIASED_NODES { "1,000,000 nodes" } else { "64 MiB" };
        fault!(at self.source.pos(alias), "limit", "the aliases in this file expand to more than the limit of {limit}")
    }

    /// Replaces the `<<` among the entries from `first` on. The map's own keys win, then those of earlier maps.
    #[cold]
    pub(super) fn merge(&mut self, first: usize) -> Result<()> {
        let is_merge = |entry: &Entry| entry.key.is_scalar() && entry.key.resolved_tag() == Tag::Merge;
        let Some(index) = self.entries[first..].iter().position(is_merge) else { return Ok(()) };
        let Entry { key, value } = self.entries.remove(first + index);
        if let Some(second) = self.entries[first..].iter().find(|entry| is_merge(entry)) {
            let fault = fault!(at second.key.pos, "duplicate-key", "the merge key `<<` is repeated");
            return Err(fault.note_at(key.pos, "it first appears here").hint("list the maps: `<<: [*a, *b]`"));
        }
        let maps = match &value.value {
            Value::Seq { items, .. } => items.as_slice(),
            _ => std::slice::from_ref(&value),
        };
        if !maps.iter().all(Node::is_map) {
            bail!(at key.pos, "yaml-syntax", "the merge key `<<` needs a map or a list of maps");
        }
        let mut present: FxHashSet<_> = self.entries[first..].iter().map(|entry| entry.key.shared_text()).collect();
        let merged = maps.iter().flat_map(Node::entries).filter(|entry| present.insert(entry.key.shared_text()));
        self.entries.extend(merged.cloned());
        Ok(())
    }
}
