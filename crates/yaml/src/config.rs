//! Reads configuration types from nodes as kustomize does: as YAML 1.1, then by the rules of Go's JSON decoder.
//!
//! The generic methods are compiled once for each type that is read, so they leave the work to plain functions.

use std::borrow::Cow;
use std::fmt;

use base::{Code, Fault, Result};
use ecow::EcoVec;
use serde::de::value::{StrDeserializer, U128Deserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Expected, MapAccess, SeqAccess, Unexpected, Visitor};

use super::entries::{sorted_entries, yaml11_text};
use super::json::JsonScalar;
use super::marked::{MARKED, Marks, RAW};
use super::{Dialect, Entry, Node, Scalar, Value};

/// Field names ignore case, the last of a repeated key wins, and null counts as absent. Maps come in key order.
pub fn from_node<T: DeserializeOwned>(node: &Node) -> Result<T> {
    Reader { node, mode: Mode::Strict }.read(std::marker::PhantomData).map_err(|error| error.0)
}

/// [`from_node`], but unknown fields are ignored even where a type denies them, and a number or boolean where a
/// string belongs becomes one. kustomize reads the configuration of its built-in plugins that way.
pub fn from_node_lenient<T: DeserializeOwned>(node: &Node) -> Result<T> {
    Reader { node, mode: Mode::Lenient }.read(std::marker::PhantomData).map_err(|error| error.0)
}

#[derive(Debug)]
struct Error(Fault);

type Outcome<T> = std::result::Result<T, Error>;

impl From<Fault> for Error {
    fn from(fault: Fault) -> Error {
        Error(fault)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

/// serde's own messages quote the value, which may be secret.
impl de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Error {
        Error(fault!(InvalidValue, "{message}"))
    }

    fn invalid_type(_: Unexpected, expected: &dyn Expected) -> Error {
        Error(fault!(WrongType, "expected {expected}"))
    }

    fn invalid_value(_: Unexpected, expected: &dyn Expected) -> Error {
        Error(fault!(InvalidValue, "this value is out of range: expected {expected}"))
    }

    fn unknown_variant(given: &str, known: &'static [&'static str]) -> Error {
        let fault = fault!(InvalidValue, "`{given}` is not one of `{}`", known.join("`, `"));
        Error(fault.suggest(given, known.iter().copied()))
    }

    fn unknown_field(given: &str, known: &'static [&'static str]) -> Error {
        Error(fault!(UnknownField, "unknown field `{given}`").suggest(given, known.iter().copied()))
    }

    fn missing_field(field: &'static str) -> Error {
        Error(fault!(MissingField, "the field `{field}` is missing"))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Strict,
    Lenient,
    /// For a [`Node`], which takes everything as it is.
    Raw,
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    node: &'a Node,
    mode: Mode,
}

impl<'a> Reader<'a> {
    fn read<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Outcome<S::Value> {
        seed.deserialize(self).map_err(|error| self.place(error))
    }

    /// Gives a fault this node's position unless it has one.
    #[inline(never)]
    fn place(self, Error(fault): Error) -> Error {
        if self.node.secrecy.is_secret() && fault.code != Code::WrongType {
            return Error(Fault::new(fault.code, "this secret value is not valid here").at(self.node.pos));
        }
        Error(fault.at(self.node.pos))
    }

    fn scalar(self, wanted: &str) -> Outcome<JsonScalar<'a>> {
        if self.node.is_scalar() { Ok(JsonScalar::of(self.node, Dialect::Yaml11)?) } else { Err(self.mismatch(wanted)) }
    }

    #[cold]
    fn mismatch(self, wanted: &str) -> Error {
        let found = match self.node.typed_in(Dialect::Yaml11) {
            Ok(Scalar::Bool(_)) => "a boolean",
            Ok(Scalar::Int(_) | Scalar::Float(_)) => "a number",
            Ok(Scalar::Str(_)) => "a string",
            _ => self.node.shape(),
        };
        let fault = fault!(WrongType, "expected {wanted}, but found {found}");
        Error(match (wanted, found) {
            ("a string", "a boolean" | "a number") => fault.hint("put the value in quotes"),
            ("a list", _) => fault.hint("start each item with `- `"),
            _ => fault,
        })
    }

    #[inline(never)]
    fn string(self) -> Outcome<Cow<'a, str>> {
        match self.scalar("a string")? {
            JsonScalar::Str(text) => Ok(text),
            JsonScalar::Null => Ok(Cow::Borrowed("")),
            _ if self.mode == Mode::Lenient => Ok(Cow::Owned(yaml11_text(self.node)?.into())),
            _ => Err(self.mismatch("a string")),
        }
    }

    #[inline(never)]
    fn boolean(self) -> Outcome<bool> {
        match self.scalar("true or false")? {
            JsonScalar::Bool(value) => Ok(value),
            JsonScalar::Null => Ok(false),
            _ => Err(self.mismatch("true or false")),
        }
    }

    #[inline(never)]
    fn integer(self) -> Outcome<i64> {
        match self.scalar("an integer")? {
            JsonScalar::Int(value) => value.try_into().map_err(|_| de::Error::custom("this integer is too large")),
            JsonScalar::Null => Ok(0),
            _ => Err(self.mismatch("an integer")),
        }
    }

    #[inline(never)]
    fn items(self) -> Outcome<Items<'a>> {
        if !self.node.is_seq() && !self.node.is_null() {
            return Err(self.mismatch("a list"));
        }
        Ok(Items { rest: self.node.items().iter(), mode: self.mode })
    }

    #[inline(never)]
    fn entries(self) -> Outcome<Entries> {
        let entries = match self.node.value() {
            Value::Map { entries, .. } if self.mode == Mode::Raw => entries.clone(),
            Value::Map { entries, .. } => sorted_entries(entries, Dialect::Yaml11, false, false)?,
            _ if self.node.is_null() => EcoVec::new(),
            _ => return Err(self.mismatch("a map")),
        };
        Ok(Entries { entries, next: 0, mode: self.mode })
    }

    /// The entries with their keys spelt as in `names`.
    #[inline(never)]
    fn fields(self, names: &[&str]) -> Outcome<Entries> {
        let written = self.entries()?;
        if written.entries.iter().all(|entry| names.contains(&entry.key.text()) && !entry.value.is_null()) {
            return Ok(written);
        }
        let mut fields = EcoVec::<Entry>::new();
        for Entry { mut key, value } in written.entries {
            let given = key.text();
            let exact = names.iter().find(|name| **name == given);
            match exact.or_else(|| names.iter().find(|name| name.eq_ignore_ascii_case(given))) {
                Some(_) if value.is_null() => continue,
                Some(name) => {
                    fields.retain(|earlier| earlier.key.text() != *name);
                    key = Node::string(*name, key.pos);
                }
                None if self.mode == Mode::Lenient => continue,
                None => {}
            }
            fields.push(Entry { key, value });
        }
        Ok(Entries { entries: fields, next: 0, mode: self.mode })
    }
}

macro_rules! forward {
    ($($method:ident)+ => $target:ident) => {
        $(fn $method<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
            self.$target(visitor)
        })+
    };
}

impl<'de> de::Deserializer<'de> for Reader<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match self.node.value() {
            Value::Seq { .. } => self.deserialize_seq(visitor),
            Value::Map { .. } => self.deserialize_map(visitor),
            Value::Scalar { text, .. } if self.mode == Mode::Raw => visitor.visit_str(text),
            Value::Scalar { .. } => match self.scalar("a scalar")? {
                JsonScalar::Null => visitor.visit_unit(),
                JsonScalar::Bool(value) => visitor.visit_bool(value),
                JsonScalar::Int(value @ ..0) => visitor.visit_i64(value as i64),
                JsonScalar::Int(value) => visitor.visit_u64(value as u64),
                JsonScalar::Float(value) => visitor.visit_f64(value),
                JsonScalar::Str(text) => visitor.visit_str(&text),
            },
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_bool(self.boolean()?)
    }

    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_i64(self.integer()?)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_str(&self.string()?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        if self.node.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_seq(self.items()?)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_map(self.entries()?)
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, names: &[&str], visitor: V) -> Outcome<V::Value> {
        visitor.visit_map(self.fields(names)?)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Outcome<V::Value> {
        let content = match name {
            MARKED => self,
            RAW => Reader { mode: Mode::Raw, ..self },
            _ => return visitor.visit_newtype_struct(self),
        };
        visitor.visit_seq(MarksAndContent { marks: Some(Marks::of(self.node)), content })
    }

    /// Only variants without data, written as strings.
    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Outcome<V::Value> {
        visitor.visit_enum(StrDeserializer::new(&self.string()?))
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_unit()
    }

    forward!(deserialize_string deserialize_char deserialize_identifier => deserialize_str);
    forward!(deserialize_i8 deserialize_i16 deserialize_i32 => deserialize_i64);
    forward!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 => deserialize_i64);
    serde::forward_to_deserialize_any!(f32 f64 bytes byte_buf unit unit_struct tuple tuple_struct);
}

struct Items<'a> {
    rest: std::slice::Iter<'a, Node>,
    mode: Mode,
}

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        self.rest.next().map(|node| Reader { node, mode: self.mode }.read(seed)).transpose()
    }
}

struct Entries {
    entries: EcoVec<Entry>,
    next: usize,
    mode: Mode,
}

impl<'de> MapAccess<'de> for Entries {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        self.entries.get(self.next).map(|entry| Reader { node: &entry.key, mode: self.mode }.read(seed)).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<S::Value> {
        let Entry { key, value } = &self.entries[self.next];
        self.next += 1;
        Reader { node: value, mode: self.mode }.read(seed).map_err(|error| in_field(error, key))
    }
}

#[inline(never)]
fn in_field(Error(fault): Error, key: &Node) -> Error {
    Error(if fault.code == Code::UnknownField { fault } else { fault.in_field(key.shown()) })
}

struct MarksAndContent<'a> {
    marks: Option<Marks>,
    content: Reader<'a>,
}

impl<'de> SeqAccess<'de> for MarksAndContent<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        match self.marks.take() {
            Some(marks) => seed.deserialize(U128Deserializer::new(marks.0)).map(Some),
            None => seed.deserialize(self.content).map(Some),
        }
    }
}
