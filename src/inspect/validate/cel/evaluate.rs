//! Walks an expression's tree: names, fields, logic and macros.

use ecow::eco_format;

use super::parse::Expression;
use super::tokens::Token;
use super::value::Value;
use super::{Context, Outcome, Stop};

/// Nested loops take time in a power of a list's length. The server has a budget too.
const MAX_STEPS: usize = 2_000_000;

const TYPES: [&str; 7] = ["null_type", "bool", "int", "double", "string", "list", "map"];

pub struct Evaluator<'a> {
    pub context: &'a Context<'a>,
    variables: Vec<(&'a str, Value<'a>)>,
    steps: usize,
}

impl<'a> Evaluator<'a> {
    pub fn new(context: &'a Context<'a>, variables: Vec<(&'a str, Value<'a>)>) -> Evaluator<'a> {
        Evaluator { context, variables, steps: 0 }
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), Stop> {
        self.steps += steps;
        if self.steps > MAX_STEPS { Err(Stop::Unsupported) } else { Ok(()) }
    }

    pub fn condition(&mut self, expression: &'a Expression) -> Result<bool, Stop> {
        match self.evaluate(expression)? {
            Value::Bool(value) => Ok(value),
            _ => Err(Stop::Unsupported),
        }
    }

    fn evaluate(&mut self, expression: &'a Expression) -> Outcome<'a> {
        let value = match expression {
            Expression::Atom(token) => self.atom(token)?,
            Expression::List(items) => Value::List(self.evaluate_all(items)?.into()),
            Expression::Map(entries) => {
                let entry = |(key, value): &'a (_, _)| Ok((self.evaluate(key)?, self.evaluate(value)?));
                Value::Map(entries.iter().map(entry).collect::<Result<_, Stop>>()?)
            }
            Expression::Select { of, field, is_optional } => {
                let missing = || Stop::Error(eco_format!("there is no field `{field}`"));
                self.member(of, *is_optional, |map| map.get(field), missing)?
            }
            Expression::Index { of, index, is_optional } => {
                let index = self.evaluate(index)?;
                let find = |of: &Value<'a>| match (of, &index) {
                    (Value::List(items), Value::Int(at)) => {
                        Ok(usize::try_from(*at).ok().and_then(|at| items.get(at).cloned()))
                    }
                    (map, Value::Text(key)) => map.get(key),
                    _ => Err(Stop::Unsupported),
                };
                self.member(of, *is_optional, find, || Stop::Error("there is no such item".into()))?
            }
            Expression::Call { name, arguments } => self.call(name, arguments)?,
            Expression::Unary("!", operand) => Value::Bool(!self.condition(operand)?),
            Expression::Unary(_, operand) => match self.evaluate(operand)? {
                Value::Double(value) => Value::Double(-value),
                other => self.operate("-", Value::Int(0), other)?,
            },
            Expression::Chain(first, rest) => self.chain(first, rest)?,
            Expression::Choice(parts) => {
                let chosen = if self.condition(&parts[0])? { 1 } else { 2 };
                self.evaluate(&parts[chosen])?
            }
        };
        let value = value.read(self.context)?;
        self.spend(match &value {
            Value::List(items) => 1 + items.len(),
            Value::Text(text) => 1 + text.len() / 16,
            _ => 1,
        })?;
        Ok(value)
    }

    fn evaluate_all(&mut self, expressions: &'a [Expression]) -> Result<Vec<Value<'a>>, Stop> {
        expressions.iter().map(|each| self.evaluate(each)).collect()
    }

    fn atom(&self, token: &Token) -> Outcome<'a> {
        Ok(match token {
            Token::Int(value) => Value::Int(*value),
            Token::Double(value) => Value::Double(*value),
            Token::Text(text) => Value::Text(text.clone()),
            Token::Name(name) if name == "null" => Value::Null,
            Token::Name(name) if name == "true" || name == "false" => Value::Bool(name == "true"),
            Token::Name(name) => match self.variables.iter().rfind(|(own, _)| name == own) {
                Some((_, value)) => value.clone(),
                None => Value::Type(TYPES.into_iter().find(|each| name == each).ok_or(Stop::Unsupported)?),
            },
            Token::Sign(_) => return Err(Stop::Unsupported),
        })
    }

    /// A member of an optional value is optional too.
    fn member(
        &mut self,
        of: &'a Expression,
        is_optional: bool,
        find: impl Fn(&Value<'a>) -> Result<Option<Value<'a>>, Stop>,
        missing: impl Fn() -> Stop,
    ) -> Outcome<'a> {
        match self.evaluate(of)? {
            Value::Optional(None) => Ok(Value::Optional(None)),
            Value::Optional(Some(inner)) => Ok(Value::optional(find(&(*inner).clone().read(self.context)?)?)),
            value if is_optional => Ok(Value::optional(find(&value)?)),
            value => find(&value)?.ok_or_else(missing),
        }
    }

    fn chain(&mut self, first: &'a Expression, rest: &'a [(&'static str, Expression)]) -> Outcome<'a> {
        if let Some((operator @ ("||" | "&&"), _)) = rest.first() {
            let operands = std::iter::once(first).chain(rest.iter().map(|(_, operand)| operand));
            return settle(*operator == "||", operands.map(|operand| self.condition(operand)));
        }
        let mut value = self.evaluate(first)?;
        for (operator, operand) in rest {
            let operand = self.evaluate(operand)?;
            value = self.operate(operator, value, operand)?;
        }
        Ok(value)
    }

    fn call(&mut self, name: &str, arguments: &'a [Expression]) -> Outcome<'a> {
        match (name, arguments) {
            ("has", [Expression::Select { of, field, .. }]) => {
                let found = self.member(of, true, |map| map.get(field), || Stop::Unsupported)?;
                Ok(Value::Bool(matches!(found, Value::Optional(Some(_)))))
            }
            ("cel.bind", [Expression::Atom(Token::Name(variable)), value, body]) => {
                // The server evaluates it only when the body uses it, so an error here may not count.
                let value = self.evaluate(value).map_err(|_| Stop::Unsupported)?;
                self.with(&[(variable, value)], |inner| inner.evaluate(body))
            }
            ("or" | "orValue", [optional, otherwise]) => match self.evaluate(optional)? {
                Value::Optional(None) => self.evaluate(otherwise),
                Value::Optional(Some(value)) if name == "orValue" => Ok((*value).clone()),
                other => Ok(other),
            },
            (
                "all" | "exists" | "exists_one" | "existsOne" | "filter" | "map",
                [range, Expression::Atom(Token::Name(variable)), rest @ ..],
            ) => self.comprehension(name, range, variable, rest),
            _ => {
                let arguments = self.evaluate_all(arguments)?;
                self.function(name, &arguments)
            }
        }
    }

    fn with<T>(&mut self, bindings: &[(&'a str, Value<'a>)], body: impl FnOnce(&mut Self) -> T) -> T {
        self.variables.extend_from_slice(bindings);
        let result = body(self);
        self.variables.truncate(self.variables.len() - bindings.len());
        result
    }

    fn comprehension(
        &mut self,
        name: &str,
        range: &'a Expression,
        first: &'a str,
        rest: &'a [Expression],
    ) -> Outcome<'a> {
        let (second, test, result) = match (name, rest) {
            ("map", [result]) => (None, None, Some(result)),
            ("map", [test, result]) => (None, Some(test), Some(result)),
            (_, [test]) => (None, Some(test), None),
            (_, [Expression::Atom(Token::Name(second)), test]) => (Some(second.as_str()), Some(test), None),
            _ => return Err(Stop::Unsupported),
        };
        // One variable is a list's item or a map's key. Two are the index or key, and the value.
        let pairs = match self.evaluate(range)? {
            Value::List(items) if second.is_none() => items.iter().map(|item| (item.clone(), Value::Null)).collect(),
            Value::List(items) => (0..).map(Value::Int).zip(items.iter().cloned()).collect(),
            map => map.entries().ok_or(Stop::Unsupported)?,
        };
        self.spend(pairs.len())?;
        let step = |(key, value): (Value<'a>, Value<'a>)| {
            self.with(&[(first, key.clone()), (second.unwrap_or_default(), value)], |inner| {
                if !test.map_or(Ok(true), |test| inner.condition(test))? {
                    return Ok(None);
                }
                result.map_or(Ok(key), |result| inner.evaluate(result)).map(Some)
            })
        };
        let steps = pairs.into_iter().map(step);
        if matches!(name, "all" | "exists") {
            return settle(name == "exists", steps.map(|step| step.map(|kept| kept.is_some())));
        }
        let kept: Vec<Value> = steps.filter_map(Result::transpose).collect::<Result<_, Stop>>()?;
        Ok(if matches!(name, "filter" | "map") { Value::List(kept.into()) } else { Value::Bool(kept.len() == 1) })
    }
}

/// One operand that is `decisive` settles the result, whatever becomes of the others.
pub fn settle<'a>(decisive: bool, operands: impl Iterator<Item = Result<bool, Stop>>) -> Outcome<'a> {
    let mut stop = None;
    for operand in operands {
        match operand {
            Ok(value) if value == decisive => return Ok(Value::Bool(decisive)),
            // An operand that is not known might have settled it, so that outweighs an error.
            Err(reason) if matches!(stop, None | Some(Stop::Error(_))) => stop = Some(reason),
            _ => {}
        }
    }
    stop.map_or(Ok(Value::Bool(!decisive)), Err)
}
