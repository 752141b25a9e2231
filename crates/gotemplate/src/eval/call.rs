//! Calls functions: checks their arguments as Go does, and marks their results.

use base::{Code, Context, Fault, Pos, Result, Secrecy};

use super::Evaluator;
use super::budget::BYTES_PER_STEP;
use crate::function::{Body, Reads, Type};
use crate::parse::tree::{Operand, Run, Term, Tree};
use crate::{Data, Function, IntType, List, ListType, Map, MapType, Value, failure};

pub(super) struct Arguments {
    pub written: Run<Operand>,
    /// The value of the command before, which is the last argument.
    pub piped: Option<Value>,
}

impl Arguments {
    pub const NONE: Arguments = Arguments { written: Run::EMPTY, piped: None };

    pub fn is_empty(&self) -> bool {
        self.written.is_empty() && self.piped.is_none()
    }
}

/// What a result takes from the arguments.
#[derive(Clone, Copy, Default)]
struct Inherited {
    secrecy: Secrecy,
    pos: Pos,
    /// Whether the result may hold parts of the arguments, and not copies of them.
    may_share: bool,
}

impl Evaluator<'_> {
    pub(super) fn call(
        &mut self,
        tree: &Tree,
        function: &'static Function,
        head: &Operand,
        receiver: Option<Value>,
        args: Arguments,
        dot: &Value,
    ) -> Result<Value> {
        let written = args.written.of(&tree.operands);
        let count = written.len() + usize::from(args.piped.is_some());
        if count < function.params.len() || (count > function.params.len() && function.rest.is_none()) {
            return Err(wrong_count(function, count));
        }
        self.spend(1 + count)?;
        if let Body::StopAt(truth) = function.body {
            return self.stop_at(truth, tree, args, dot);
        }
        let mut values = self.spare_arguments.pop().unwrap_or_default();
        let first = usize::from(receiver.is_some());
        values.extend(receiver);
        for (index, operand) in written.iter().enumerate() {
            values.push(self.argument(tree, operand, function, index, dot)?);
        }
        if let Some(piped) = args.piped {
            values.push(convert(piped, function, written.len())?);
        }
        self.call_pos = tree.origin.pos(head.offset);
        let result = self.apply(function, &values, first);
        values.clear();
        self.spare_arguments.push(values);
        result
    }

    /// `and` and `or`.
    #[inline(never)]
    fn stop_at(&mut self, truth: bool, tree: &Tree, args: Arguments, dot: &Value) -> Result<Value> {
        let (mut value, mut steering) = (Value::NIL, Secrecy::CLEAR);
        let mut has_stopped = false;
        for operand in args.written.of(&tree.operands) {
            steering = self.join(steering, self.steering_of(&value));
            value = self.operand(tree, operand, dot)?;
            has_stopped = value.is_true() == truth;
            if has_stopped {
                break;
            }
        }
        if let Some(piped) = args.piped.filter(|_| !has_stopped) {
            steering = self.join(steering, self.steering_of(&value));
            value = piped;
        }
        self.mark_choice(&mut value, steering);
        Ok(value)
    }

    #[inline]
    fn operand(&mut self, tree: &Tree, operand: &Operand, dot: &Value) -> Result<Value> {
        if let Term::Nil = operand.term {
            Ok(Value::MISSING)
        } else {
            self.command(tree, operand, Arguments::NONE, dot)
        }
    }

    #[inline(never)]
    fn argument(
        &mut self,
        tree: &Tree,
        operand: &Operand,
        function: &Function,
        index: usize,
        dot: &Value,
    ) -> Result<Value> {
        // Only a literal adapts to its parameter.
        let literal = match (operand.term, function.param(index).ty) {
            (Term::Number(number), Type::Int) => tree.numbers[number as usize].int.map(Value::int),
            (Term::Number(number), Type::Int64 | Type::Integer(_)) => {
                tree.numbers[number as usize].int.map(Value::int64)
            }
            (Term::Number(number), Type::Float) => tree.numbers[number as usize].float.map(Value::from),
            _ => None,
        };
        match literal {
            Some(value) => Ok(value),
            None => convert(self.operand(tree, operand, dot)?, function, index).at(tree.origin.pos(operand.offset)),
        }
    }

    /// The parameters describe the arguments from `first` on. One before that is a method's receiver.
    fn apply(&mut self, function: &'static Function, args: &[Value], first: usize) -> Result<Value> {
        let inherited = self.inherited(function, args, first)?;
        self.descend()?;
        let result = match function.body {
            Body::Native(body) => body(self, args),
            _ => self.host.call(function, self, args),
        };
        self.budget.depth -= 1;
        match result {
            Ok(value) => self.finish_call(value, inherited),
            Err(fault) => Err(self.failed_call(fault, function, args)),
        }
    }

    #[inline(never)]
    fn inherited(&mut self, function: &Function, args: &[Value], first: usize) -> Result<Inherited> {
        let (mut inherited, mut read, mut scanned) = (Inherited::default(), 0, 0);
        for (index, arg) in args.iter().enumerate() {
            let reads = if index < first { Reads::Surface } else { function.param(index - first).reads };
            let secrecy = match (reads, &arg.data) {
                (Reads::All, _) => {
                    inherited.pos = arg.pos.or(inherited.pos);
                    self.walk(arg, 0, &mut read).map_err(|fault| blame(fault, arg))?
                }
                (Reads::Surface, _) => self.surface_secrecy(arg),
                (Reads::Nothing, _) => Secrecy::CLEAR,
            };
            match &arg.data {
                Data::Str(text) if reads != Reads::All => scanned += text.len() as u64,
                // A function may turn each byte into an item.
                Data::Bytes(bytes) => scanned += 4 * bytes.len() as u64,
                _ => {}
            }
            self.reserve(read)?;
            inherited.secrecy = self.join(inherited.secrecy, secrecy);
            inherited.may_share |= reads != Reads::All;
        }
        let steps = (read as u64 + scanned) / BYTES_PER_STEP as u64;
        self.spend(steps.try_into().unwrap_or(usize::MAX)).map(|()| inherited)
    }

    #[inline(never)]
    fn finish_call(&mut self, mut value: Value, inherited: Inherited) -> Result<Value> {
        self.count_result(&value, !inherited.may_share)?;
        self.mark(&mut value, inherited.secrecy);
        // A boolean without a position is known to be computed: see `steering_of`.
        if !matches!(value.data, Data::Bool(_)) {
            value.pos = value.pos.or(inherited.pos);
        }
        Ok(value)
    }

    #[cold]
    fn failed_call(&mut self, fault: Fault, function: &Function, args: &[Value]) -> Fault {
        // A fault with a position comes from a template that the function ran, where it was treated already.
        if fault.pos != Pos::NONE || fault.code == Code::Limit {
            return fault;
        }
        let name = function.name;
        let mut is_secret = |index: usize| match function.param(index).reads {
            Reads::All => self.deep_secrecy(&args[index]).map_or(true, Secrecy::is_secret),
            _ => self.surface_secrecy(&args[index]).is_secret(),
        };
        if let Some(secret) = (0..args.len()).find(|index| is_secret(*index)) {
            let message = format!("`{name}` fails on a secret value; the cause could quote the secret");
            return blame(Fault::new(fault.code, message), &args[secret]);
        }
        let mut named = Fault::new(fault.code, format!("error calling {name}: {:.4000}", fault.message));
        named = fault.hints.iter().fold(named, |named, hint| named.hint(hint));
        named = fault.notes.iter().fold(named, |named, (pos, note)| named.note_at(*pos, note));
        args.iter().filter(|arg| !matches!(arg.data, Data::Map(_))).take(3).fold(named, blame)
    }
}

/// Checks that `value` fits the parameter. Go converts nothing but the name of a map's type.
#[inline]
fn convert(mut value: Value, function: &Function, index: usize) -> Result<Value> {
    match (function.param(index).ty, &value.data) {
        (Type::Any, Data::Missing) => value.data = Data::Nil,
        (Type::Any, _)
        | (Type::String, Data::Str(_))
        | (Type::Bool, Data::Bool(_))
        | (Type::Int, Data::Int(_, IntType::Int))
        | (Type::Int64, Data::Int(_, IntType::Int64))
        | (Type::Float, Data::Float(_)) => {}
        (Type::Map, Data::Map(map)) if map.ty().holds_any() => {
            value.data = Data::Map(map.clone().with_type(MapType::ANY))
        }
        (Type::Map, Data::Missing) => value.data = Data::Map(Map::nil()),
        (Type::List, Data::Missing) => value.data = Data::List(List::nil(ListType::ANY)),
        (ty @ (Type::List | Type::Named(_) | Type::Integer(_)), _) if value.type_name() == ty.name() => {}
        (ty, _) => return Err(wrong_type(&value, ty, function, index)),
    }
    Ok(value)
}

#[cold]
fn wrong_type(value: &Value, wanted: Type, function: &Function, index: usize) -> Fault {
    let found = if value.is_nil() { "no value" } else { value.type_name() };
    let (number, name, wanted) = (index + 1, function.name, wanted.name());
    blame(failure(format!("wrong type for argument {number} of {name}: expected {wanted}; got {found}")), value)
}

#[cold]
fn wrong_count(function: &Function, count: usize) -> Fault {
    let (name, wanted, least) = (function.name, function.params.len(), function.rest.map_or("", |_| "at least "));
    failure(format!("wrong number of args for {name}: want {least}{wanted} got {count}"))
}

/// Names the place where the value at fault was set.
#[cold]
pub(super) fn blame(fault: Fault, value: &Value) -> Fault {
    if value.pos == Pos::NONE { fault } else { fault.note_at(value.pos, "the value is set here") }
}
