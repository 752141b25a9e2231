//! Configuration values that remember where they were written.
//!
//! serde carries only plain data. So these types ask the deserializer for a newtype with a reserved name, and it
//! answers with a pair: the node's [`Marks`] as a number, then its content. They cannot be used below
//! `#[serde(flatten)]` or in untagged enums, which read through a buffer.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use base::Pos;
use ecow::{EcoString, EcoVec};
use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::{Entry, Node, Secrecy, Style, Tag, Value};

/// The content is read by the usual rules.
pub(super) const MARKED: &str = "$marked";
/// The content is a scalar's text, a list's items or a map's entries, as they are.
pub(super) const RAW: &str = "$raw";

/// A value with its position.
#[derive(Clone, Debug, Default)]
pub struct Located<T> {
    pub value: T,
    pub pos: Pos,
}

impl<T> Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// A string with all the marks of its node.
#[derive(Clone, Default)]
pub struct Text {
    pub text: EcoString,
    pub pos: Pos,
    pub secrecy: Secrecy,
    pub style: Style,
}

impl Text {
    pub fn node(&self) -> Node {
        let value = Value::Scalar { text: self.text.clone(), tag: Tag::Str, style: self.style };
        Node::new(value, self.pos).with_secrecy(self.secrecy)
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.node().fmt(f)
    }
}

/// All that a node has beside its content.
#[derive(Clone, Copy)]
pub(super) struct Marks(pub u128);

impl Marks {
    const STYLES: [Style; 6] =
        [Style::Plain, Style::SingleQuoted, Style::DoubleQuoted, Style::Literal, Style::Folded, Style::Flow];
    const TAGS: [Tag; 10] = [
        Tag::Implicit,
        Tag::Untyped,
        Tag::Null,
        Tag::Bool,
        Tag::Int,
        Tag::Float,
        Tag::Timestamp,
        Tag::Str,
        Tag::Binary,
        Tag::Merge,
    ];

    pub fn of(node: &Node) -> Marks {
        let style = Marks::STYLES.iter().position(|style| *style == node.style());
        let tag =
            Marks::TAGS.iter().position(|known| matches!(node.value(), Value::Scalar { tag, .. } if tag == known));
        let unindexed = if node.secrecy.is_secret() { u32::MAX as usize } else { 0 };
        let secrecy = node.secrecy.index().map_or(unindexed, |index| index + 1);
        let fields = [node.pos.to_bits() as usize, secrecy, style.unwrap_or(0), tag.unwrap_or(0)];
        Marks(fields.iter().rev().fold(0, |bits, &field| bits << 32 | field as u128))
    }

    fn field(self, index: usize) -> u32 {
        (self.0 >> (32 * index)) as u32
    }

    fn pos(self) -> Pos {
        Pos::from_bits(self.field(0))
    }

    fn secrecy(self) -> Secrecy {
        self.field(1).checked_sub(1).map_or(Secrecy::CLEAR, |index| Secrecy::from_index(index as usize))
    }

    fn style(self) -> Style {
        Marks::STYLES.get(self.field(2) as usize).copied().unwrap_or_default()
    }

    fn tag(self) -> Tag {
        Marks::TAGS.get(self.field(3) as usize).copied().unwrap_or_default()
    }
}

struct PairVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for PairVisitor<T> {
    type Value = (Marks, T);

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a YAML node")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut pair: A) -> Result<(Marks, T), A::Error> {
        let marks = pair.next_element()?.map(Marks);
        marks.zip(pair.next_element()?).ok_or_else(|| Error::custom("expected a YAML node"))
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (marks, value) = deserializer.deserialize_newtype_struct(MARKED, PairVisitor(PhantomData))?;
        Ok(Located { value, pos: marks.pos() })
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (marks, text) = deserializer.deserialize_newtype_struct(MARKED, PairVisitor(PhantomData))?;
        Ok(Text { text, pos: marks.pos(), secrecy: marks.secrecy(), style: marks.style() })
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (marks, Content(mut value)) = deserializer.deserialize_newtype_struct(RAW, PairVisitor(PhantomData))?;
        match &mut value {
            Value::Scalar { tag, style, .. } => (*tag, *style) = (marks.tag(), marks.style()),
            Value::Seq { style, .. } | Value::Map { style, .. } => *style = marks.style(),
        }
        Ok(Node::new(value, marks.pos()).with_secrecy(marks.secrecy()))
    }
}

/// A node's value, still without its tag and style.
struct Content(Value);

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ContentVisitor).map(Content)
    }
}

struct ContentVisitor;

impl<'de> Visitor<'de> for ContentVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a YAML node")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Value, E> {
        Ok(Value::Scalar { text: text.into(), tag: Tag::Implicit, style: Style::Plain })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut items = EcoVec::new();
        while let Some(item) = access.next_element()? {
            items.push(item);
        }
        Ok(Value::seq(items, Style::Plain))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut entries = EcoVec::new();
        while let Some((key, value)) = access.next_entry()? {
            entries.push(Entry { key, value });
        }
        Ok(Value::map(entries, Style::Plain))
    }
}
