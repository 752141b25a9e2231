//! Choices between values.

use base::{Result, Secrecy};
use gotemplate::{Evaluator, Function, Param, Value, failure};

use crate::{INT, ITEM, STRING};

pub static FUNCTIONS: &[Function] = &[
    Function::new("default", &[ITEM], |evaluator, args| {
        Ok(first_with(evaluator, true, args[1..].iter().take(1), &args[0]))
    })
    .variadic(ITEM),
    Function::new("coalesce", &[], |evaluator, args| Ok(first_with(evaluator, true, args, &Value::NIL))).variadic(ITEM),
    Function::new("empty", &[ITEM], |evaluator, args| Ok(evaluator.emptiness(&args[0], !args[0].is_true()))),
    Function::new("all", &[], |evaluator, args| truth_of_first(evaluator, false, args)).variadic(ITEM),
    Function::new("any", &[], |evaluator, args| truth_of_first(evaluator, true, args)).variadic(ITEM),
    Function::new("ternary", &[ITEM, ITEM, Param::BOOL.carried()], |evaluator, args| {
        let mut chosen = args[usize::from(!args[2].is_true())].clone();
        // Unlike `if`, this mostly turns a flag into a word for it, which would show the flag.
        evaluator.mark_choice(&mut chosen, args[2].secrecy);
        Ok(chosen)
    }),
    Function::new("plural", &[STRING, STRING, INT], |_, args| Ok(args[usize::from(args[2].integer() != 1)].clone())),
    Function::new("fail", &[STRING], |_, args| Err(failure(args[0].text()))),
    Function::new("hello", &[], |_, _| Ok("Hello!".into())),
];

/// The first candidate that has this truth, or else `fallback`.
fn first_with<'a>(
    evaluator: &Evaluator,
    truth: bool,
    candidates: impl IntoIterator<Item = &'a Value>,
    fallback: &'a Value,
) -> Value {
    let mut steering = Secrecy::CLEAR;
    let passed = |candidate: &&Value| steering = evaluator.join(steering, evaluator.steering_of(candidate));
    let mut chosen =
        candidates.into_iter().inspect(passed).find(|value| value.is_true() == truth).unwrap_or(fallback).clone();
    evaluator.mark_choice(&mut chosen, steering);
    chosen
}

fn truth_of_first(evaluator: &mut Evaluator, truth: bool, args: &[Value]) -> Result<Value> {
    let first = first_with(evaluator, truth, args, &(!truth).into());
    Ok(evaluator.emptiness(&first, first.is_true()))
}
