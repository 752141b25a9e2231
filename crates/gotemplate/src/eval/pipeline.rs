//! Evaluates pipelines, commands and chains of fields.

use base::{Context, Fault, Result};

use super::budget::BYTES_PER_STEP;
use super::call::{Arguments, blame};
use super::{Evaluator, MissingKey};
use crate::parse::tree::{Number, Operand, Pipeline, Run, Target, Term, Tree};
use crate::{Data, Function, Value, failure};

impl Evaluator<'_> {
    pub(super) fn pipeline(&mut self, tree: &Tree, pipeline: Pipeline, dot: &Value) -> Result<Value> {
        let mut piped = None;
        let commands = pipeline.commands.of(&tree.commands);
        for command in commands {
            let mut value = self.command(tree, &command.head, Arguments { written: command.args, piped }, dot)?;
            if let Data::Nil = value.data {
                value.data = Data::Missing;
            }
            piped = Some(value);
        }
        let value = piped.unwrap_or(Value::MISSING);
        if pipeline.target != Target::None {
            self.assign(pipeline.target, &value).at(tree.origin.pos(commands[0].head.offset))?;
        }
        Ok(value)
    }

    #[inline(never)]
    pub(super) fn assign(&mut self, target: Target, value: &Value) -> Result<()> {
        match target {
            Target::None => {}
            Target::Undefined => {
                return Err(failure("assignment to an undefined variable").hint("declare it with `:=`"));
            }
            Target::Slot(slot) => {
                let mut value = value.clone();
                self.mark_choice(&mut value, self.marks.steering);
                let old = std::mem::replace(&mut self.variables[self.frame + slot as usize], value);
                self.release(&old);
            }
        }
        Ok(())
    }

    pub(super) fn command(&mut self, tree: &Tree, head: &Operand, args: Arguments, dot: &Value) -> Result<Value> {
        let result = match head.term {
            Term::Function(function) if head.fields.is_empty() => self.call(tree, function, head, None, args, dot),
            _ if !head.fields.is_empty() => self.chain(tree, head, args, dot),
            _ if !args.is_empty() => Err(failure("can't give argument to non-function")),
            _ => self.term(tree, head, dot),
        };
        result.map_err(|fault| fault.at(tree.origin.pos(head.offset)))
    }

    /// The value of an operand without its fields.
    fn term(&mut self, tree: &Tree, operand: &Operand, dot: &Value) -> Result<Value> {
        match operand.term {
            Term::Dot => Ok(dot.clone()),
            Term::Variable(slot) => Ok(self.variables[self.frame + slot as usize].clone()),
            Term::String(index) => Ok(Value::string(tree.strings[index as usize].clone())),
            Term::Bool(truth) => Ok(truth.into()),
            Term::Number(index) => untyped(&tree.numbers[index as usize]),
            Term::Function(function) => self.call(tree, function, operand, None, Arguments::NONE, dot),
            Term::Pipeline(pipeline) => {
                self.descend()?;
                let value = self.pipeline(tree, pipeline, dot);
                self.budget.depth -= 1;
                value
            }
            Term::Nil => Err(failure("nil is not a command")),
            Term::Undefined => Err(failure("undefined variable")),
        }
    }

    #[inline(never)]
    fn chain(&mut self, tree: &Tree, operand: &Operand, mut args: Arguments, dot: &Value) -> Result<Value> {
        let names = operand.fields.of(&tree.names);
        self.spend(1 + (names[names.len() - 1].end - names[0].start) as usize / BYTES_PER_STEP)?;
        let mut value = self.term(tree, operand, dot)?;
        for (index, name) in names.iter().enumerate() {
            let is_last = index + 1 == names.len();
            let text = name.of(&tree.text);
            value = match method(&value, text) {
                Some(method) => {
                    let args = if is_last { std::mem::replace(&mut args, Arguments::NONE) } else { Arguments::NONE };
                    self.call(tree, method, operand, Some(value), args, dot)?
                }
                None => match self.field(&value, text, is_last && !args.is_empty()) {
                    Some(field) => field,
                    None => return Err(no_field(tree, &names[..=index], &value, is_last && !args.is_empty())),
                },
            };
        }
        Ok(value)
    }

    #[inline]
    fn field(&self, holder: &Value, name: &[u8], has_arguments: bool) -> Option<Value> {
        let missing_key = self.options.missing_key;
        let mut field = match &holder.data {
            Data::Missing if missing_key != MissingKey::Error => Value::MISSING,
            _ if has_arguments => return None,
            Data::Map(map) => match (map.get(name), missing_key) {
                (Some(value), _) => value,
                (None, MissingKey::Zero) => (map.ty().zero)().into(),
                (None, MissingKey::NoValue) => Value::MISSING,
                (None, MissingKey::Error) => return None,
            },
            Data::Object(object) if name[0].is_ascii_uppercase() => object.field(str::from_utf8(name).ok()?)?,
            _ => return None,
        };
        self.inherit(&mut field, holder);
        Some(field)
    }
}

#[inline]
fn method(value: &Value, name: &[u8]) -> Option<&'static Function> {
    let methods = match &value.data {
        _ if !name[0].is_ascii_uppercase() => return None,
        Data::Map(map) => map.ty().methods,
        Data::List(list) => list.ty().methods,
        Data::Object(object) => object.methods(),
        _ => return None,
    };
    methods.iter().find(|method| method.name.as_bytes() == name)
}

/// A number where no parameter gives it a type.
fn untyped(number: &Number) -> Result<Value> {
    match *number {
        Number { complex: Some((real, imaginary)), .. } => Ok(Data::Complex(real, imaginary).into()),
        Number { float: Some(float), looks_like_float: true, .. } => Ok(float.into()),
        Number { int: Some(int), .. } => Ok(Value::int(int)),
        _ => Err(failure("the number overflows int")),
    }
}

/// The last of `names` is the field that `holder` does not give.
#[cold]
fn no_field(tree: &Tree, names: &[Run<u8>], holder: &Value, has_arguments: bool) -> Fault {
    let names: Vec<_> = names.iter().map(|name| String::from_utf8_lossy(name.of(&tree.text))).collect();
    let (name, path) = (&names[names.len() - 1], names[..names.len() - 1].join("."));
    let fault = match &holder.data {
        Data::Nil if path.is_empty() => failure(format!("nil pointer evaluating interface {{}}.{name}")),
        Data::Nil => failure(format!("nil pointer evaluating interface {{}}.{name}: `.{path}` is not set")),
        Data::Missing => failure(format!("nil data; no entry for key \"{name}\"")),
        Data::Map(_) if has_arguments => failure(format!("{name} is not a method but has arguments")),
        Data::Map(_) => failure(format!("map has no entry for key \"{name}\"")),
        Data::Object(object) if has_arguments && object.field(name).is_some() => {
            failure(format!("{name} has arguments but cannot be invoked as function"))
        }
        _ => failure(format!("can't evaluate field {name} in type {}", holder.type_name())),
    };
    blame(fault, holder)
}
