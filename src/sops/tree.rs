//! What every store is read into: ordered maps and lists of typed leaves, with comments among their members.

use std::borrow::Cow;

use base::{Pos, go};
use ecow::EcoString;
use yaml::Timestamp;

/// The members of a document's top-level map.
pub type Document = Vec<Member>;

#[derive(Clone)]
pub enum Member {
    Comment(Comment),
    Field(Field),
}

#[derive(Clone)]
pub struct Comment {
    /// What follows the comment sign.
    pub text: Vec<u8>,
    /// It stands beside the next field, not above it.
    pub inline: bool,
}

/// A map's entry, or a list's item, whose key is empty.
#[derive(Clone)]
pub struct Field {
    pub key: EcoString,
    pub key_pos: Pos,
    pub content: Content,
    pub pos: Pos,
    /// The content is a leaf that was stored encrypted, or was made from one.
    pub secret: bool,
}

#[derive(Clone)]
pub enum Content {
    Null,
    Leaf(Leaf),
    List(Vec<Member>),
    Map(Vec<Member>),
}

#[derive(Clone, PartialEq)]
pub enum Leaf {
    Text(EcoString),
    /// A string that is not UTF-8.
    Bytes(Vec<u8>),
    Int(i64),
    Float(f64),
    Bool(bool),
    Time(Timestamp),
}

impl Member {
    pub fn comment(text: impl Into<Vec<u8>>) -> Member {
        Member::Comment(Comment { text: text.into(), inline: false })
    }

    pub fn field(key: impl Into<EcoString>, key_pos: Pos, content: Content, pos: Pos) -> Member {
        Member::Field(Field { key: key.into(), key_pos, content, pos, secret: false })
    }

    pub fn item(content: Content, pos: Pos) -> Member {
        Member::field("", pos, content, pos)
    }

    /// Positions do not count.
    pub fn is_same_as(&self, other: &Member) -> bool {
        match (self, other) {
            (Member::Comment(a), Member::Comment(b)) => a.text == b.text,
            (Member::Field(a), Member::Field(b)) => a.key == b.key && a.content.is_same_as(&b.content),
            _ => false,
        }
    }

    pub fn as_field(&self) -> Option<&Field> {
        match self {
            Member::Field(field) => Some(field),
            Member::Comment(_) => None,
        }
    }

    pub fn as_field_mut(&mut self) -> Option<&mut Field> {
        match self {
            Member::Field(field) => Some(field),
            Member::Comment(_) => None,
        }
    }
}

pub fn are_same(a: &[Member], b: &[Member]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_same_as(b))
}

pub fn fields(members: &[Member]) -> impl Iterator<Item = &Field> {
    members.iter().filter_map(Member::as_field)
}

pub fn find<'a>(members: &'a [Member], key: &str) -> Option<&'a Field> {
    fields(members).find(|field| field.key == key)
}

impl Content {
    pub fn text(text: impl Into<EcoString>) -> Content {
        Content::Leaf(Leaf::Text(text.into()))
    }

    pub fn is_same_as(&self, other: &Content) -> bool {
        match (self, other) {
            (Content::Null, Content::Null) => true,
            (Content::Leaf(a), Content::Leaf(b)) => {
                a.type_name() == b.type_name() && a.clear_bytes() == b.clear_bytes()
            }
            (Content::List(a), Content::List(b)) | (Content::Map(a), Content::Map(b)) => are_same(a, b),
            _ => false,
        }
    }

    /// The bytes of a string.
    pub fn as_string(&self) -> Option<&[u8]> {
        match self {
            Content::Leaf(Leaf::Text(text)) => Some(text.as_bytes()),
            Content::Leaf(Leaf::Bytes(bytes)) => Some(bytes),
            _ => None,
        }
    }
}

impl Leaf {
    pub fn string(bytes: &[u8]) -> Leaf {
        str::from_utf8(bytes).map_or_else(|_| Leaf::Bytes(bytes.to_vec()), |text| Leaf::Text(text.into()))
    }

    /// The leaf of the type that an envelope names. `None` if the bytes do not fit it.
    pub fn from_clear_bytes(type_name: &str, bytes: &[u8]) -> Option<Leaf> {
        let text = || str::from_utf8(bytes).ok();
        match type_name {
            "str" | "bytes" => Some(Leaf::string(bytes)),
            "int" => text()?.parse().ok().map(Leaf::Int),
            "float" => text()?.parse().ok().map(Leaf::Float),
            "bool" => go::parse_bool(text()?).map(Leaf::Bool),
            "time" => Timestamp::parse(text()?).map(Leaf::Time),
            _ => None,
        }
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Leaf::Text(_) | Leaf::Bytes(_) => "str",
            Leaf::Int(_) => "int",
            Leaf::Float(_) => "float",
            Leaf::Bool(_) => "bool",
            Leaf::Time(_) => "time",
        }
    }

    /// What is encrypted, and what the MAC covers.
    pub fn clear_bytes(&self) -> Cow<'_, [u8]> {
        match self {
            Leaf::Text(text) => text.as_bytes().into(),
            Leaf::Time(time) => time.to_string().into_bytes().into(),
            Leaf::Bytes(bytes) => bytes.into(),
            Leaf::Int(number) => number.to_string().into_bytes().into(),
            Leaf::Float(f64::INFINITY) => b"+Inf".into(),
            Leaf::Float(f64::NEG_INFINITY) => b"-Inf".into(),
            Leaf::Float(number) => number.to_string().into_bytes().into(),
            Leaf::Bool(true) => b"True".into(),
            Leaf::Bool(false) => b"False".into(),
        }
    }
}
