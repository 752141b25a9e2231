//! What JSON makes of a tree. kustomize sends every document through it on the way out.

use std::borrow::Cow;
use std::fmt::Write;

use base::{Fault, Result};
use ecow::{EcoVec, eco_format};

use super::entries::{non_string_key, sorted_entries};
use super::typing::evident_string;
use super::write::{is_simple_word, refolded};
use super::{Dialect, Entry, Node, Scalar, Style, Tag, Value, number, words};

/// A scalar of a type that JSON has.
pub(super) enum JsonScalar<'a> {
    Null,
    Bool(bool),
    Int(i128),
    /// Finite, and no whole number that fits 64 bits.
    Float(f64),
    Str(Cow<'a, str>),
}

impl<'a> JsonScalar<'a> {
    /// A resource is printed and read again before it becomes JSON, so the way it was written shows through.
    /// `in_flow` tells whether any collection around `node` has brackets.
    #[inline]
    pub fn in_resource(node: &'a Node, in_flow: bool) -> Result<JsonScalar<'a>> {
        match node.value() {
            // Inside brackets these are printed in quotes.
            Value::Scalar { text, tag: Tag::Implicit | Tag::Untyped, .. }
                if in_flow && (text.is_empty() || text.contains(':')) =>
            {
                Ok(JsonScalar::Str(Cow::Borrowed(text)))
            }
            Value::Scalar { text, tag: Tag::Implicit | Tag::Untyped | Tag::Str, style: Style::Folded } if !in_flow => {
                Ok(JsonScalar::Str(refolded(text)))
            }
            _ => JsonScalar::of(node, Dialect::Resource),
        }
    }

    #[inline]
    pub fn of(node: &'a Node, dialect: Dialect) -> Result<JsonScalar<'a>> {
        Ok(match node.typed_in(dialect)? {
            Scalar::Str(text) => JsonScalar::Str(Cow::Borrowed(text)),
            Scalar::Null => JsonScalar::Null,
            Scalar::Bool(value) => JsonScalar::Bool(value),
            Scalar::Int(value) => JsonScalar::Int(value),
            Scalar::Float(value) if !value.is_finite() => return Err(not_finite(node)),
            Scalar::Float(value) => number::as_whole(value).map_or(JsonScalar::Float(value), JsonScalar::Int),
            Scalar::Timestamp(time) => JsonScalar::Str(Cow::Owned(time.to_string())),
            Scalar::Binary(bytes) => JsonScalar::Str(Cow::Owned(replace_invalid_bytes(&bytes))),
        })
    }

    /// This value as a node that stands where `origin` stood.
    fn into_node(self, origin: &Node) -> Node {
        let (text, tag) = match self {
            JsonScalar::Null => ("null".into(), Tag::Null),
            JsonScalar::Bool(value) => (eco_format!("{value}"), Tag::Bool),
            JsonScalar::Int(value) => (eco_format!("{value}"), Tag::Int),
            JsonScalar::Float(value) => (number::format_json_float(value).into(), Tag::Float),
            JsonScalar::Str(Cow::Borrowed(_)) => (origin.shared_text(), Tag::Str),
            JsonScalar::Str(Cow::Owned(text)) => (text.into(), Tag::Str),
        };
        Node::tagged(text, tag, origin.pos).with_secrecy(origin.secrecy)
    }
}

#[cold]
fn not_finite(node: &Node) -> Fault {
    fault!(at node.pos, WrongType, "`{}` is a number that JSON, and so Kubernetes, cannot hold", node.shown())
        .hint("put it in quotes to make it a string")
}

/// Go replaces each bad byte, where Rust would replace a run of them at once.
pub fn replace_invalid_bytes(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
    }
    text
}

/// The tree as it comes back from JSON: every scalar has a tag and its normal form, and keys are strings in byte order.
pub fn through_json(node: &Node, dialect: Dialect) -> Result<Node> {
    convert(node, dialect, false, true)
}

fn convert(node: &Node, dialect: Dialect, in_flow: bool, is_root: bool) -> Result<Node> {
    let value = match node.value() {
        Value::Scalar { .. } => return convert_scalar(node, dialect, in_flow),
        Value::Seq { items, style, .. } => {
            let mut converted = EcoVec::with_capacity(items.len());
            for item in items {
                converted.push(convert(item, dialect, in_flow || *style == Style::Flow, false)?);
            }
            Value::seq(converted, Style::Plain)
        }
        Value::Map { entries, style, .. } => {
            let in_flow = in_flow || *style == Style::Flow;
            let mut entries = sorted_entries(entries, dialect, in_flow, is_root)?;
            for entry in entries.make_mut() {
                entry.value = convert(&entry.value, dialect, in_flow, false)?;
            }
            Value::map(entries, Style::Plain)
        }
    };
    Ok(Node::new(value, node.pos))
}

#[inline(never)]
fn convert_scalar(node: &Node, dialect: Dialect, in_flow: bool) -> Result<Node> {
    let scalar = match dialect {
        _ if evident_string(node).is_some() => JsonScalar::Str(Cow::Borrowed(node.text())),
        Dialect::Resource => JsonScalar::in_resource(node, in_flow)?,
        Dialect::Yaml11 => JsonScalar::of(node, dialect)?,
    };
    Ok(scalar.into_node(node))
}

/// Prints JSON as Go does, with keys in the tree's order and no final newline. `indent` is one level's white space.
pub fn write_json(node: &Node, out: &mut String, indent: Option<&str>) -> Result<()> {
    JsonWriter { out, indent }.node(node, 0)
}

struct JsonWriter<'a> {
    out: &'a mut String,
    indent: Option<&'a str>,
}

impl JsonWriter<'_> {
    fn node(&mut self, node: &Node, depth: usize) -> Result<()> {
        match node.value() {
            Value::Scalar { .. } => match evident_string(node) {
                Some(text) => self.string(text),
                None => return self.scalar(node),
            },
            Value::Seq { items, .. } => {
                self.push("[");
                for (index, item) in items.iter().enumerate() {
                    self.start_member(index, depth + 1);
                    self.node(item, depth + 1)?;
                }
                self.close("]", items.len(), depth);
            }
            Value::Map { entries, .. } => {
                self.push("{");
                for (index, Entry { key, value }) in entries.iter().enumerate() {
                    if !key.is_scalar() {
                        return Err(non_string_key(key));
                    }
                    self.start_member(index, depth + 1);
                    self.string(key.text());
                    self.push(":");
                    if self.indent.is_some() {
                        self.push(" ");
                    }
                    self.node(value, depth + 1)?;
                }
                self.close("}", entries.len(), depth);
            }
        }
        Ok(())
    }

    /// Where code is compiled for size, pushing a `char` is a call that encodes it.
    #[inline(always)]
    fn push(&mut self, text: &str) {
        self.out.push_str(text);
    }

    #[inline(always)]
    fn start_member(&mut self, index: usize, depth: usize) {
        if index > 0 {
            self.push(",");
        }
        self.new_line(depth);
    }

    fn close(&mut self, bracket: &str, members: usize, depth: usize) {
        if members > 0 {
            self.new_line(depth);
        }
        self.push(bracket);
    }

    fn new_line(&mut self, depth: usize) {
        if let Some(indent) = self.indent {
            self.out.push('\n');
            self.out.extend(std::iter::repeat_n(indent, depth));
        }
    }

    #[inline(never)]
    fn scalar(&mut self, node: &Node) -> Result<()> {
        match JsonScalar::of(node, Dialect::Resource)? {
            JsonScalar::Str(text) => self.string(&text),
            JsonScalar::Int(0) if node.resolved_tag() == Tag::Float && node.text().starts_with('-') => {
                self.out.push_str("-0");
            }
            other => self.out.push_str(other.into_node(node).text()),
        }
        Ok(())
    }

    fn string(&mut self, text: &str) {
        self.push("\"");
        match text.len() < words::WIDTH && is_simple_word(text) {
            true => self.push(text),
            false => self.escaped(text),
        }
        self.push("\"");
    }

    #[inline(never)]
    fn escaped(&mut self, text: &str) {
        let mut at = 0;
        loop {
            // 0xE2 starts U+2028 and U+2029.
            let end = words::find(text.as_bytes(), at, |word| {
                let markup = word.equal(b'<') | word.equal(b'>') | word.equal(b'&');
                word.below(b' ') | word.equal(b'"') | word.equal(b'\\') | markup | word.equal(0xE2)
            });
            self.push(&text[at..end]);
            let Some(character) = text[end..].chars().next() else { break };
            at = end + character.len_utf8();
            match character {
                '"' => self.out.push_str("\\\""),
                '\\' => self.out.push_str("\\\\"),
                '\x08' => self.out.push_str("\\b"),
                '\x0C' => self.out.push_str("\\f"),
                '\n' => self.out.push_str("\\n"),
                '\r' => self.out.push_str("\\r"),
                '\t' => self.out.push_str("\\t"),
                ..'\x7F' | '\u{2028}' | '\u{2029}' => _ = write!(self.out, "\\u{:04x}", u32::from(character)),
                _ => self.out.push(character),
            }
        }
    }
}
