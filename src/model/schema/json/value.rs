//! A node as JSON sees it, and the way to it.

use std::fmt::{self, Display, Formatter, Write};

use base::Pos;
use yaml::{Node, Scalar, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JsonType {
    Null,
    Boolean,
    /// Any whole number, so `1.0` too.
    Integer,
    Number,
    String,
    Array,
    Object,
}

/// How much is known of a value that a later step may fill in or decrypt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Known {
    Value,
    Type(JsonType),
    Nothing,
}

impl JsonType {
    pub fn of(node: &Node) -> JsonType {
        match node.value() {
            Value::Map { .. } => JsonType::Object,
            Value::Seq { .. } => JsonType::Array,
            Value::Scalar { .. } => match node.typed() {
                Ok(Scalar::Null) => JsonType::Null,
                Ok(Scalar::Bool(_)) => JsonType::Boolean,
                Ok(Scalar::Int(_)) => JsonType::Integer,
                Ok(Scalar::Float(value)) if value.fract() == 0.0 => JsonType::Integer,
                Ok(Scalar::Float(_)) => JsonType::Number,
                _ => JsonType::String,
            },
        }
    }

    /// The type that a schema calls `name`.
    pub fn named(name: &str) -> Option<JsonType> {
        Some(match name {
            "null" => JsonType::Null,
            "boolean" => JsonType::Boolean,
            "integer" => JsonType::Integer,
            "number" => JsonType::Number,
            "string" => JsonType::String,
            "array" => JsonType::Array,
            "object" => JsonType::Object,
            _ => return None,
        })
    }

    pub fn described(self) -> &'static str {
        match self {
            JsonType::Null => "null",
            JsonType::Boolean => "a boolean",
            JsonType::Integer => "an integer",
            JsonType::Number => "a number",
            JsonType::String => "a string",
            JsonType::Array => "a list",
            JsonType::Object => "a map",
        }
    }

    /// What to write where `value`, of this type, stands in place of a `wanted` one.
    pub fn advice(self, wanted: JsonType, value: &Node) -> Option<&'static str> {
        use JsonType::*;
        let unquoted = || JsonType::of(&Node::plain(value.shared_text(), Pos::NONE));
        match (self, wanted) {
            (Boolean | Integer | Number, String) => Some("put the value in quotes"),
            (String, Boolean | Integer | Number) if !value.secrecy.is_secret() && unquoted() == wanted => {
                Some("remove the quotes")
            }
            (Object | String | Integer, Array) => Some("start each item of a list with `- `"),
            (Array, Object) => Some("write the fields without `- ` before them"),
            _ => None,
        }
    }
}

pub fn number(node: &Node) -> Option<f64> {
    match node.is_scalar().then(|| node.typed())? {
        Ok(Scalar::Int(value)) => Some(value as f64),
        Ok(Scalar::Float(value)) => Some(value),
        _ => None,
    }
}

/// A text that two values share only if JSON calls them equal. It may hold secrets, so it is for comparing only.
pub fn fingerprint(node: &Node) -> String {
    let mut text = String::new();
    write_fingerprint(node, &mut text);
    text
}

fn write_fingerprint(node: &Node, out: &mut String) {
    _ = match (node.value(), node.is_scalar().then(|| node.typed())) {
        (Value::Seq { items, .. }, _) => {
            for item in items {
                out.push('[');
                write_fingerprint(item, out);
            }
            write!(out, "]")
        }
        (Value::Map { entries, .. }, _) => {
            let mut sorted: Vec<_> = entries.iter().collect();
            sorted.sort_by_key(|entry| entry.key.text());
            for entry in sorted {
                _ = write!(out, "{{{}:{}", entry.key.text().len(), entry.key.text());
                write_fingerprint(&entry.value, out);
            }
            write!(out, "}}")
        }
        (_, Some(Ok(Scalar::Null))) => write!(out, "n"),
        (_, Some(Ok(Scalar::Bool(value)))) => write!(out, "b{value}"),
        (_, Some(Ok(Scalar::Int(value)))) => write!(out, "#{value};"),
        (_, Some(Ok(Scalar::Float(value)))) => write!(out, "#{value};"),
        _ => write!(out, "s{}:{}", node.text().len(), node.text()),
    };
}

/// A value as a message shows it: short, on one line, and never if it is secret.
pub fn quoted(node: &Node) -> String {
    const MAX_CHARACTERS: usize = 60;
    match node.text() {
        _ if !node.is_scalar() || node.is_null() => node.shape().to_owned(),
        _ if node.secrecy.is_secret() => "a secret value".to_owned(),
        "" => "empty".to_owned(),
        text => {
            let start: String = text.chars().take_while(|each| !each.is_control()).take(MAX_CHARACTERS).collect();
            format!("`{start}{}`", if start.len() < text.len() { "..." } else { "" })
        }
    }
}

/// The way to a value. Each step lives on the stack, so that only a fault pays for its text.
#[derive(Clone, Copy)]
pub enum Path<'a> {
    Root,
    /// With the key's node.
    Key(&'a Path<'a>, &'a Node),
    Index(&'a Path<'a>, usize),
}

impl Path<'_> {
    /// Where a fault of `value`, which is at this path, is shown. A collection starts below its key, which says more.
    pub fn pos_of(&self, value: &Node) -> Pos {
        match self {
            Path::Key(_, key) if !value.is_scalar() => key.pos.or(value.pos),
            Path::Key(_, key) => value.pos.or(key.pos),
            _ => value.pos,
        }
    }

    /// The text of the path to the field `name` of the map at this path.
    pub fn with(&self, name: &str) -> String {
        Path::Key(self, &Node::string(name, Pos::NONE)).to_string()
    }
}

impl Display for Path<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Path::Root => Ok(()),
            Path::Index(parent, index) => write!(f, "{parent}[{index}]"),
            Path::Key(parent, key) => match key.shown() {
                name if name.is_empty() || name.contains(|each: char| each == '.' || each.is_control()) => {
                    write!(f, "{parent}[{}]", name.escape_debug())
                }
                name if matches!(parent, Path::Root) => f.write_str(name),
                name => write!(f, "{parent}.{name}"),
            },
        }
    }
}
