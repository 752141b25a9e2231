//! Functions that templates can call, and what their parameters accept.

use base::Result;
use rustc_hash::FxHashMap;

use crate::{Evaluator, Value};

/// The arguments have the number and types that the function declares.
pub type Native = fn(&mut Evaluator, &[Value]) -> Result<Value>;

pub struct Function {
    pub name: &'static str,
    pub(crate) params: &'static [Param],
    pub(crate) rest: Option<Param>,
    pub(crate) body: Body,
}

#[derive(Clone, Copy)]
pub(crate) enum Body {
    Native(Native),
    Host,
    /// `and` and `or`, which stop at the first operand that has this truth.
    StopAt(bool),
}

impl Function {
    pub const fn new(name: &'static str, params: &'static [Param], body: Native) -> Function {
        Function { name, params, rest: None, body: Body::Native(body) }
    }

    /// A function that needs the caller's state, and so is run by [`crate::Host::call`].
    pub const fn of_host(name: &'static str, params: &'static [Param]) -> Function {
        Function { name, params, rest: None, body: Body::Host }
    }

    /// Lets any number of further arguments follow.
    pub const fn variadic(self, rest: Param) -> Function {
        Function { rest: Some(rest), ..self }
    }

    /// The same function under a second name.
    pub const fn named(self, name: &'static str) -> Function {
        Function { name, ..self }
    }

    pub(crate) fn param(&self, index: usize) -> Param {
        self.params.get(index).copied().or(self.rest).unwrap_or(Param::ANY)
    }
}

/// A parameter's Go type, and how much of the argument the function reads.
///
/// By default it reads all, so the result is secret if anything in the argument is. The evaluator then also refuses an
/// argument that holds itself or is too deep or large, so the function can walk it with plain recursion.
#[derive(Clone, Copy)]
pub struct Param {
    pub(crate) ty: Type,
    pub(crate) reads: Reads,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Type {
    Any,
    Bool,
    Int,
    Int64,
    Float,
    String,
    Map,
    List,
    Named(&'static str),
    Integer(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reads {
    All,
    Surface,
    Nothing,
}

impl Param {
    pub const ANY: Param = Param::of(Type::Any);
    pub const BOOL: Param = Param::of(Type::Bool);
    pub const INT: Param = Param::of(Type::Int);
    pub const INT64: Param = Param::of(Type::Int64);
    pub const FLOAT: Param = Param::of(Type::Float);
    pub const STRING: Param = Param::of(Type::String);
    /// A `map[string]interface {}`.
    pub const MAP: Param = Param::of(Type::Map);
    /// A `[]interface {}`.
    pub const LIST: Param = Param::of(Type::List);

    const fn of(ty: Type) -> Param {
        Param { ty, reads: Reads::All }
    }

    /// Takes values with this [`Value::type_name`].
    pub const fn named(type_name: &'static str) -> Param {
        Param::of(Type::Named(type_name))
    }

    /// Takes values of a named integer type, and literals, which arrive as `int64`.
    pub const fn integer(type_name: &'static str) -> Param {
        Param::of(Type::Integer(type_name))
    }

    /// The function reads keys and length, and hands on the items with their own marks, as `index` does.
    pub const fn surface(self) -> Param {
        Param { reads: Reads::Surface, ..self }
    }

    /// The function reads only type and emptiness, and hands the argument on with its marks, as `default` does, or
    /// copies it through a [`crate::Text`]. The evaluator adds no mark for it.
    pub const fn carried(self) -> Param {
        Param { reads: Reads::Nothing, ..self }
    }
}

impl Type {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Type::Any => "interface {}",
            Type::Bool => "bool",
            Type::Int => "int",
            Type::Int64 => "int64",
            Type::Float => "float64",
            Type::String => "string",
            Type::Map => "map[string]interface {}",
            Type::List => "[]interface {}",
            Type::Named(name) | Type::Integer(name) => name,
        }
    }
}

/// The functions that a parser knows by name.
#[derive(Clone)]
pub struct Functions(FxHashMap<&'static [u8], &'static Function>);

impl Functions {
    /// Those of Go itself.
    pub fn builtin() -> Functions {
        Functions(FxHashMap::default()).with(crate::builtins::FUNCTIONS)
    }

    /// Adds functions, which replace those of the same name.
    pub fn with(mut self, functions: &'static [Function]) -> Functions {
        self.0.extend(functions.iter().map(|function| (function.name.as_bytes(), function)));
        self
    }

    pub fn without(mut self, names: &[&str]) -> Functions {
        self.0.retain(|_, function| !names.contains(&function.name));
        self
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0.values().map(|function| function.name)
    }

    pub(crate) fn get(&self, name: &[u8]) -> Option<&'static Function> {
        self.0.get(name).copied()
    }
}
