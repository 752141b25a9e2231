//! The Common Expression Language, as far as the rules of CustomResourceDefinitions use it.
//!
//! The server has checked a rule's types, so none are checked here: whatever does not fit is [`Stop::Unsupported`].

mod evaluate;
mod functions;
mod operators;
mod parse;
#[cfg(test)]
mod tests;
mod tokens;
mod value;

use std::sync::Arc;

use ecow::EcoString;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;
use yaml::Node;

use crate::model::schema::json::Patterns;
use evaluate::Evaluator;
use parse::Expression;
use value::Value;

/// Why an expression has no value.
#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    /// The server's evaluation fails too, and so refuses the object. The reason quotes no value of the object.
    Error(EcoString),
    /// It depends on a value that is not known yet.
    Pending,
    /// It needs a function that is missing here, or too much time.
    Unsupported,
}

type Outcome<'a> = Result<Value<'a>, Stop>;

pub struct Context<'a> {
    pub patterns: &'a Patterns,
    pub is_known: &'a dyn Fn(&Node) -> bool,
}

pub struct Program {
    expression: Expression,
    pub uses_old_self: bool,
}

impl Program {
    /// `value`, which has `schema`, is `self`. There is no old value.
    pub fn run(&self, context: &Context, value: &Node, schema: &Node) -> Result<bool, Stop> {
        let variables = vec![("self", Value::of(value, Some(schema))), ("oldSelf", Value::Optional(None))];
        Evaluator::new(context, variables).condition(&self.expression)
    }
}

/// Each rule is parsed once, however many objects it is run on.
#[derive(Default)]
pub struct Programs(RwLock<FxHashMap<EcoString, Option<Arc<Program>>>>);

impl Programs {
    /// `None` if the text cannot be parsed.
    pub fn get(&self, text: &str) -> Option<Arc<Program>> {
        if let Some(known) = self.0.read().get(text) {
            return known.clone();
        }
        let program = tokens::split(text).and_then(|tokens| {
            let uses_old_self = tokens.contains(&tokens::Token::Name("oldSelf".into()));
            Some(Arc::new(Program { expression: parse::parse(tokens)?, uses_old_self }))
        });
        self.0.write().insert(text.into(), program.clone());
        program
    }
}
