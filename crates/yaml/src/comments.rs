//! What a text says beside its values: comments, anchors and tags.

use base::Pos;
use ecow::EcoString;
use rustc_hash::FxHashMap;

use super::Node;
use super::write::is_same;

/// The comments of one node. Each text is whole lines with their `#`, joined by newlines, or empty.
///
/// A map entry has its head and foot comments on the key. Its line comment is on the value if that ends on the line,
/// and otherwise on the key. A list item has all three itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Comment {
    /// Above the node.
    pub head: String,
    /// Beside the node.
    pub line: String,
    /// Below the node.
    pub foot: String,
}

/// A node's anchor and tag as written, or the alias that stood for it.
#[derive(Clone, Debug, Default)]
pub(super) struct Spelling {
    pub anchor: EcoString,
    pub tag: EcoString,
    pub alias: EcoString,
}

/// A block map starts where its first key does, so a position alone does not name a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Owner {
    Scalar(Pos),
    Collection(Pos),
    Document(Pos),
}

impl Owner {
    fn of(node: &Node) -> Owner {
        if node.is_scalar() { Owner::Scalar(node.pos) } else { Owner::Collection(node.pos) }
    }
}

/// A side table, looked up by position: it fits only nodes of a source that belongs to a run, and it still fits a
/// scalar that has been replaced by another with the same position.
#[derive(Clone, Debug, Default)]
pub struct Comments {
    comments: FxHashMap<Owner, Comment>,
    spellings: FxHashMap<Owner, Spelling>,
}

impl Comments {
    pub fn of(&self, node: &Node) -> Option<&Comment> {
        self.comments.get(&Owner::of(node))
    }

    pub fn of_mut(&mut self, node: &Node) -> &mut Comment {
        self.comments.entry(Owner::of(node)).or_default()
    }

    /// The head and foot comments that stand apart from the content of the document `root`.
    pub fn of_document(&self, root: &Node) -> Option<&Comment> {
        self.comments.get(&Owner::Document(root.pos))
    }

    pub fn of_document_mut(&mut self, root: &Node) -> &mut Comment {
        self.comments.entry(Owner::Document(root.pos)).or_default()
    }

    /// The node's tag as it was written; empty if it has none.
    pub fn tag_of(&self, node: &Node) -> &str {
        self.spelling(node).map_or("", |spelling| &spelling.tag)
    }

    /// Gives each alias in `edited` the new value of its anchor, unless the alias itself was changed since `original`.
    pub fn follow_anchors(&self, original: &Node, edited: &mut Node) {
        self.follow_anchors_below(Some(original), edited, &mut FxHashMap::default());
    }

    fn follow_anchors_below(&self, original: Option<&Node>, node: &mut Node, anchors: &mut FxHashMap<EcoString, Node>) {
        let spelling = self.spelling(node);
        if let Some(anchored) = spelling.and_then(|spelling| anchors.get(&spelling.alias)) {
            if original.is_some_and(|original| is_same(original, node)) {
                *node = anchored.clone().with_pos(node.pos);
            }
            return;
        }
        for (index, item) in node.items_mut().into_iter().flat_map(|items| items.make_mut()).enumerate() {
            self.follow_anchors_below(original.and_then(|list| list.items().get(index)), item, anchors);
        }
        for (index, entry) in node.entries_mut().into_iter().flat_map(|entries| entries.make_mut()).enumerate() {
            let original = original.and_then(|map| map.entries().get(index)).map(|entry| &entry.value);
            self.follow_anchors_below(original, &mut entry.value, anchors);
        }
        if let Some(spelling) = spelling.filter(|spelling| !spelling.anchor.is_empty()) {
            anchors.insert(spelling.anchor.clone(), node.clone());
        }
    }

    pub(super) fn spelling(&self, node: &Node) -> Option<&Spelling> {
        self.spellings.get(&Owner::of(node))
    }

    pub(super) fn spelling_mut(&mut self, node: &Node) -> &mut Spelling {
        self.spellings.entry(Owner::of(node)).or_default()
    }
}
