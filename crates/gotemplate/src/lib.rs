//! Go's `text/template` language, for templates that are not trusted and values that may be secret.
//!
//! [`Template::parse`] reads one text, [`Templates`] joins texts into a namespace, and an [`Evaluator`] runs them.
//!
//! # Secrecy
//!
//! Each [`Value`] has a mark. What is read from a marked collection is marked, and a function's result gets the marks
//! of its arguments as their [`Param`]s say. The error of a function that got a secret is replaced with a fixed text.
//!
//! Some facts are not secret: a value's type, the keys and length of a collection that is not itself marked, and
//! whether a value from a file is empty or false. The shape of the output shows them whatever is masked. A branch on
//! anything else that was computed from a secret marks what it writes ([`Span::steering`]) and what it assigns. If it
//! ends a loop early, no part of the output can be singled out, and [`Rendered::steering`] says so.

#[macro_use]
extern crate base;

mod builtins;
mod collection;
mod compare;
mod eval;
pub mod fmt;
mod function;
mod parse;
pub mod strconv;
mod template;
#[cfg(test)]
mod tests;
mod text;
mod value;

pub use collection::{List, ListType, Map, MapType};
pub use compare::deep_equal;
pub use ecow::EcoBytes;
pub use eval::{Evaluator, Host, Limits, MissingKey, Options, Rendered};
pub use function::{Function, Functions, Native, Param};
pub use template::{Origin, Syntax, Template, Templates};
pub use text::{Span, Str, Text};
pub use value::{Data, IntType, Object, Value};

/// The error of a function. The evaluator adds the function's name and position.
pub fn failure(message: impl Into<String>) -> base::Fault {
    base::Fault::new(base::Code::TemplateFailed, message)
}
