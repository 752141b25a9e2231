//! Values with Go's types. A clone is cheap, and shares its maps with the original.

use std::any::Any;
use std::borrow::Cow;
use std::rc::Rc;

use base::{Pos, Secrecy};
use ecow::EcoBytes;

use crate::{Function, List, Map, Str};

#[derive(Clone, Default)]
pub struct Value {
    pub data: Data,
    /// Where a file set the value.
    pub pos: Pos,
    /// On a collection, the mark covers all that it holds.
    pub secrecy: Secrecy,
}

#[derive(Clone, Default)]
pub enum Data {
    /// "No value": what a nil becomes in a pipeline. Its fields are "no value" too. Functions get it as `Nil`.
    Missing,
    /// A nil `interface {}`. To ask for its fields is an error.
    #[default]
    Nil,
    Bool(bool),
    Int(i64, IntType),
    Float(f64),
    Complex(f64, f64),
    Str(Str),
    /// A `[]byte`.
    Bytes(EcoBytes),
    List(List),
    Map(Map),
    Object(Rc<dyn Object>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntType {
    Int,
    Int64,
    Uint8,
    /// The bits of the `i64` are those of a `u64`.
    Uint64,
}

impl IntType {
    pub fn name(self) -> &'static str {
        match self {
            IntType::Int => "int",
            IntType::Int64 => "int64",
            IntType::Uint8 => "uint8",
            IntType::Uint64 => "uint64",
        }
    }

    pub fn widen(self, bits: i64) -> i128 {
        if self == IntType::Uint64 { i128::from(bits as u64) } else { i128::from(bits) }
    }
}

/// A Go struct, a pointer to one, or a named scalar type. It must hold no secret but under its value's own mark.
pub trait Object: Any {
    /// As `%T` prints it. A pointer's name starts with `*`.
    fn type_name(&self) -> &'static str;

    /// The fields in their declared order. Templates see those that start with a capital letter.
    fn fields(&self) -> Vec<(&'static str, Value)> {
        Vec::new()
    }

    fn field(&self, name: &str) -> Option<Value> {
        self.fields().into_iter().find(|(field, _)| *field == name).map(|(_, value)| value)
    }

    /// A method gets the object as `args[0]`, which its parameters do not list.
    fn methods(&self) -> &'static [Function] {
        &[]
    }

    /// What its `String` method returns, if it has one.
    fn string(&self) -> Option<String> {
        None
    }

    /// The scalar behind a named type such as `time.Month`.
    fn underlying(&self) -> Option<Data> {
        None
    }

    /// What JSON shows in place of [`Object::fields`].
    fn json(&self) -> Option<Value> {
        None
    }
}

impl Value {
    pub const NIL: Value = Value::new(Data::Nil);
    pub const MISSING: Value = Value::new(Data::Missing);

    pub const fn new(data: Data) -> Value {
        Value { data, pos: Pos::NONE, secrecy: Secrecy::CLEAR }
    }

    pub fn int(number: i64) -> Value {
        Value::new(Data::Int(number, IntType::Int))
    }

    pub fn int64(number: i64) -> Value {
        Value::new(Data::Int(number, IntType::Int64))
    }

    pub fn string(bytes: impl Into<EcoBytes>) -> Value {
        Value::new(Data::Str(Str::from(bytes.into())))
    }

    pub fn object(object: impl Object) -> Value {
        Value::new(Data::Object(Rc::new(object)))
    }

    pub fn with_origin(self, pos: Pos, secrecy: Secrecy) -> Value {
        Value { data: self.data, pos, secrecy }
    }

    pub fn is_nil(&self) -> bool {
        matches!(self.data, Data::Nil | Data::Missing)
    }

    pub fn as_str(&self) -> Option<&Str> {
        if let Data::Str(text) = &self.data { Some(text) } else { None }
    }

    pub fn as_list(&self) -> Option<&List> {
        if let Data::List(list) = &self.data { Some(list) } else { None }
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Data::Map(map) = &self.data { Some(map) } else { None }
    }

    pub fn as_object<T: Object>(&self) -> Option<&T> {
        let Data::Object(object) = &self.data else { return None };
        (&**object as &dyn Any).downcast_ref()
    }

    /// The content of a string or a `[]byte`, and nothing for other types. Like the next four methods, it is meant
    /// for arguments, whose types the evaluator has checked.
    pub fn bytes(&self) -> &[u8] {
        match &self.data {
            Data::Str(text) => text,
            Data::Bytes(bytes) => bytes,
            _ => &[],
        }
    }

    /// [`Value::bytes`], with U+FFFD for what is not UTF-8.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes())
    }

    pub fn integer(&self) -> i64 {
        if let Data::Int(number, _) = self.data { number } else { 0 }
    }

    pub fn float(&self) -> f64 {
        if let Data::Float(number) = self.data { number } else { 0.0 }
    }

    pub fn map(&self) -> Map {
        self.as_map().cloned().unwrap_or_else(Map::nil)
    }

    /// Whether `if` takes its first branch.
    pub fn is_true(&self) -> bool {
        self.data.is_true()
    }

    /// As `%T` prints it.
    pub fn type_name(&self) -> &'static str {
        match &self.data {
            Data::Missing | Data::Nil => "<nil>",
            Data::Bytes(_) => "[]uint8",
            Data::List(list) => list.ty().name,
            Data::Map(map) => map.ty().name,
            Data::Object(object) => object.type_name(),
            scalar => scalar.kind(),
        }
    }

    /// The name of its `reflect.Kind`.
    pub fn kind(&self) -> &'static str {
        self.data.kind()
    }
}

impl Data {
    fn is_true(&self) -> bool {
        match self {
            Data::Missing | Data::Nil => false,
            Data::Bool(truth) => *truth,
            Data::Int(number, _) => *number != 0,
            Data::Float(number) => *number != 0.0,
            Data::Complex(real, imaginary) => *real != 0.0 || *imaginary != 0.0,
            Data::Str(text) => !text.is_empty(),
            Data::Bytes(bytes) => !bytes.is_empty(),
            Data::List(list) => !list.is_empty(),
            Data::Map(map) => !map.is_empty(),
            Data::Object(object) => object.underlying().is_none_or(|data| data.is_true()),
        }
    }

    fn kind(&self) -> &'static str {
        match self {
            Data::Missing | Data::Nil => "invalid",
            Data::Bool(_) => "bool",
            Data::Int(_, ty) => ty.name(),
            Data::Float(_) => "float64",
            Data::Complex(..) => "complex128",
            Data::Str(_) => "string",
            Data::Bytes(_) | Data::List(_) => "slice",
            Data::Map(_) => "map",
            Data::Object(object) if object.type_name().starts_with('*') => "ptr",
            Data::Object(object) => object.underlying().map_or("struct", |data| data.kind()),
        }
    }
}

macro_rules! value_from {
    ($($type:ty: $name:ident => $data:expr,)+) => {$(
        impl From<$type> for Value {
            fn from($name: $type) -> Value {
                Value::new($data)
            }
        }
    )+};
}

value_from! {
    Data: data => data,
    bool: truth => Data::Bool(truth),
    f64: number => Data::Float(number),
    &[u8]: bytes => Data::Str(EcoBytes::from(bytes).into()),
    Vec<u8>: bytes => Data::Str(EcoBytes::from(bytes).into()),
    &str: text => Data::Str(EcoBytes::from(text.as_bytes()).into()),
    String: text => Data::Str(EcoBytes::from(text.as_bytes()).into()),
    List: list => Data::List(list),
    Map: map => Data::Map(map),
}
