//! The document tree. Clones share their contents until one side writes.

use base::Pos;
pub use base::Secrecy;
use ecow::{EcoString, EcoVec};

use crate::summary::Summary;

/// How a node was written. Collections are `Plain` (block) or `Flow`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u16)]
pub enum Style {
    #[default]
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Literal,
    Folded,
    Flow,
}

/// A scalar's type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u16)]
pub enum Tag {
    /// Not stated: a plain scalar has the type that its text reads as, any other is a string.
    #[default]
    Implicit,
    /// Reads and prints like `Implicit`, but a transformer made it: kustomize has worked out no type for it.
    Untyped,
    Null,
    Bool,
    Int,
    Float,
    Timestamp,
    Str,
    Binary,
    /// The key `<<`.
    Merge,
}

// The fixed layout keeps fields on word boundaries. Left to itself, the compiler moves a node in odd pieces, which is slow.
#[derive(Clone)]
#[repr(u32)]
pub enum Value {
    /// The text is the content, with quotes and escapes undone but not converted: `0x10` stays `0x10`.
    Scalar {
        style: Style,
        tag: Tag,
        text: EcoString,
    },
    Seq {
        style: Style,
        summary: Summary,
        items: EcoVec<Node>,
    },
    /// In source order. A repeated key is kept; lookups find the first.
    Map {
        style: Style,
        summary: Summary,
        entries: EcoVec<Entry>,
    },
}

impl Value {
    #[inline]
    pub fn seq(items: EcoVec<Node>, style: Style) -> Value {
        Value::Seq { style, summary: Summary::default(), items }
    }

    #[inline]
    pub fn map(entries: EcoVec<Entry>, style: Style) -> Value {
        Value::Map { style, summary: Summary::default(), entries }
    }
}

#[derive(Clone)]
pub struct Node {
    /// Private, so that no write leaves a stale summary behind.
    value: Value,
    /// Where the value was written: in its own file, or in the patch or kustomization that set it.
    pub pos: Pos,
    /// Set on scalars only.
    pub secrecy: Secrecy,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Node,
    pub value: Node,
}

impl Node {
    /// An empty plain scalar from nowhere.
    pub(super) const BLANK: Node = Node {
        value: Value::Scalar { text: EcoString::new(), tag: Tag::Implicit, style: Style::Plain },
        pos: Pos::NONE,
        secrecy: Secrecy::CLEAR,
    };

    #[inline]
    pub fn new(value: Value, pos: Pos) -> Node {
        Node::summarized(value, Summary::default(), pos)
    }

    #[inline(always)]
    pub(crate) fn summarized(value: Value, summary: Summary, pos: Pos) -> Node {
        let mut node = Node { value, pos, secrecy: Secrecy::CLEAR };
        node.set_summary(summary);
        node
    }

    #[inline(always)]
    fn set_summary(&mut self, new: Summary) {
        if let Value::Seq { summary, .. } | Value::Map { summary, .. } = &mut self.value {
            *summary = new;
        }
    }

    #[inline(always)]
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// Every write to a node or below it passes through here.
    #[inline(always)]
    pub fn value_mut(&mut self) -> &mut Value {
        self.set_summary(Summary::default());
        &mut self.value
    }

    /// A scalar of the given type.
    pub fn tagged(text: impl Into<EcoString>, tag: Tag, pos: Pos) -> Node {
        Node::new(Value::Scalar { text: text.into(), tag, style: Style::Plain }, pos)
    }

    /// A string, whatever its text reads as.
    pub fn string(text: impl Into<EcoString>, pos: Pos) -> Node {
        Node::tagged(text, Tag::Str, pos)
    }

    /// A scalar of the type that its text reads as.
    pub fn plain(text: impl Into<EcoString>, pos: Pos) -> Node {
        Node::tagged(text, Tag::Implicit, pos)
    }

    pub fn null(pos: Pos) -> Node {
        Node::plain("null", pos)
    }

    pub fn seq(items: impl IntoIterator<Item = Node>, pos: Pos) -> Node {
        Node::new(Value::seq(items.into_iter().collect(), Style::Plain), pos)
    }

    pub fn empty_map(pos: Pos) -> Node {
        Node::new(Value::map(EcoVec::new(), Style::Plain), pos)
    }

    /// A map of the given fields, whose keys must differ.
    pub fn map<K: Into<EcoString>>(fields: impl IntoIterator<Item = (K, Node)>, pos: Pos) -> Node {
        let entries = fields.into_iter().map(|(key, value)| Entry::new(key, value)).collect();
        Node::new(Value::map(entries, Style::Plain), pos)
    }

    pub fn with_pos(mut self, pos: Pos) -> Node {
        self.pos = pos;
        self
    }

    pub fn with_secrecy(mut self, secrecy: Secrecy) -> Node {
        self.secrecy = secrecy;
        self
    }

    #[inline]
    pub fn is_scalar(&self) -> bool {
        matches!(self.value, Value::Scalar { .. })
    }

    #[inline]
    pub fn is_seq(&self) -> bool {
        matches!(self.value, Value::Seq { .. })
    }

    #[inline]
    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map { .. })
    }

    #[inline]
    pub fn is_null(&self) -> bool {
        match &self.value {
            Value::Scalar { tag: Tag::Null, .. } => true,
            Value::Scalar { text, tag: Tag::Implicit | Tag::Untyped, style: Style::Plain } => {
                matches!(text.as_str(), "" | "~" | "null" | "Null" | "NULL")
            }
            _ => false,
        }
    }

    pub fn style(&self) -> Style {
        let (Value::Scalar { style, .. } | Value::Seq { style, .. } | Value::Map { style, .. }) = self.value;
        style
    }

    /// A scalar's text; empty for a collection.
    #[inline]
    pub fn text(&self) -> &str {
        match &self.value {
            Value::Scalar { text, .. } => text,
            _ => "",
        }
    }

    /// [`Node::text`], sharing its storage.
    pub fn shared_text(&self) -> EcoString {
        match &self.value {
            Value::Scalar { text, .. } => text.clone(),
            _ => EcoString::new(),
        }
    }

    /// The text as a message may show it.
    pub fn shown(&self) -> &str {
        if self.secrecy.is_secret() { "<secret>" } else { self.text() }
    }

    /// A list's items; none for any other node.
    #[inline]
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::Seq { items, .. } => items,
            _ => &[],
        }
    }

    pub fn items_mut(&mut self) -> Option<&mut EcoVec<Node>> {
        match self.value_mut() {
            Value::Seq { items, .. } => Some(items),
            _ => None,
        }
    }

    /// A map's entries; none for any other node.
    #[inline]
    pub fn entries(&self) -> &[Entry] {
        match &self.value {
            Value::Map { entries, .. } => entries,
            _ => &[],
        }
    }

    pub fn entries_mut(&mut self) -> Option<&mut EcoVec<Entry>> {
        match self.value_mut() {
            Value::Map { entries, .. } => Some(entries),
            _ => None,
        }
    }

    #[inline]
    pub fn index_of(&self, key: &str) -> Option<usize> {
        self.entries().iter().position(|entry| entry.has_key(key))
    }

    #[inline]
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| entry.has_key(key))
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        let index = self.index_of(key)?;
        Some(&mut self.entries_mut()?.make_mut()[index].value)
    }

    /// The node below a chain of map keys.
    pub fn at(&self, keys: &[&str]) -> Option<&Node> {
        keys.iter().try_fold(self, |node, key| node.get(key))
    }

    pub fn at_mut(&mut self, keys: &[&str]) -> Option<&mut Node> {
        keys.iter().try_fold(self, |node, key| node.get_mut(key))
    }

    /// The text below a chain of map keys; empty where that is missing, null or no scalar.
    pub fn text_at(&self, keys: &[&str]) -> &str {
        self.at(keys).filter(|node| !node.is_null()).map_or("", Node::text)
    }

    /// Replaces or appends a field. A node that is not a map becomes one.
    pub fn set(&mut self, key: &str, value: Node) {
        let pos = value.pos;
        *self.get_or_insert(key, || Node::null(pos)) = value;
    }

    /// The field `key`, appended first if it is missing. A node that is not a map becomes one.
    pub fn get_or_insert(&mut self, key: &str, make: impl FnOnce() -> Node) -> &mut Node {
        if !self.is_map() {
            *self = Node::empty_map(self.pos);
        }
        let index = self.index_of(key);
        let Value::Map { entries, .. } = self.value_mut() else { unreachable!("made a map above") };
        let index = index.unwrap_or_else(|| {
            entries.push(Entry::new(key, make()));
            entries.len() - 1
        });
        &mut entries.make_mut()[index].value
    }

    pub fn remove(&mut self, key: &str) -> Option<Node> {
        let index = self.index_of(key)?;
        Some(self.entries_mut()?.remove(index).value)
    }

    /// Visits every scalar value in document order; keys are left out.
    pub fn for_each_scalar<'a>(&'a self, visit: &mut dyn FnMut(&'a Node)) {
        match &self.value {
            Value::Scalar { .. } => visit(self),
            Value::Seq { items, .. } => items.iter().for_each(|item| item.for_each_scalar(visit)),
            Value::Map { entries, .. } => entries.iter().for_each(|entry| entry.value.for_each_scalar(visit)),
        }
    }

    pub fn for_each_scalar_mut(&mut self, visit: &mut dyn FnMut(&mut Node)) {
        match self.value_mut() {
            Value::Scalar { .. } => visit(self),
            Value::Seq { items, .. } => items.make_mut().iter_mut().for_each(|item| item.for_each_scalar_mut(visit)),
            Value::Map { entries, .. } => {
                entries.make_mut().iter_mut().for_each(|entry| entry.value.for_each_scalar_mut(visit));
            }
        }
    }

    /// What kind of node this is, for messages.
    pub fn shape(&self) -> &'static str {
        match self.value {
            Value::Scalar { .. } if self.is_null() => "null",
            Value::Scalar { .. } => "a scalar",
            Value::Seq { .. } => "a list",
            Value::Map { .. } => "a map",
        }
    }
}

impl Entry {
    pub(super) const BLANK: Entry = Entry { key: Node::BLANK, value: Node::BLANK };

    /// Keys often share a length and a start, and seldom their last byte too, which saves most full comparisons.
    #[inline]
    fn has_key(&self, key: &str) -> bool {
        let (own, key) = (self.key.text().as_bytes(), key.as_bytes());
        own.len() == key.len() && own.last() == key.last() && are_equal(own, key)
    }

    pub fn new(key: impl Into<EcoString>, value: Node) -> Entry {
        Entry { key: Node::string(key, value.pos), value }
    }
}

/// Compares two texts of one length. Up to 16 bytes, two overlapping loads do, which spares a call.
#[inline(always)]
fn are_equal(a: &[u8], b: &[u8]) -> bool {
    match a.len() {
        4..8 => a.first_chunk::<4>() == b.first_chunk() && a.last_chunk::<4>() == b.last_chunk(),
        8..=16 => a.first_chunk::<8>() == b.first_chunk() && a.last_chunk::<8>() == b.last_chunk(),
        _ => a == b,
    }
}

impl std::fmt::Debug for Node {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.value {
            Value::Scalar { .. } => self.shown().fmt(f),
            Value::Seq { items, .. } => items.fmt(f),
            Value::Map { entries, .. } => f.debug_map().entries(entries.iter().map(|e| (&e.key, &e.value))).finish(),
        }
    }
}
