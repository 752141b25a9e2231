//! Arithmetic on integers, rounding, and sequences.

use base::Result;
use gotemplate::{Evaluator, Function, List, ListType, Param, Value, failure};

use crate::convert::{to_float, to_int};
use crate::{ANY, INT};

const MAX: Function = Function::new("max", &[ANY], |_, args| fold(args, i64::max)).variadic(ANY);

pub static FUNCTIONS: &[Function] = &[
    Function::new("add", &[], |_, args| fold(args, i64::wrapping_add)).variadic(ANY),
    Function::new("add1", &[ANY], |_, args| Ok(Value::int64(to_int(&args[0]).wrapping_add(1)))),
    Function::new("sub", &[ANY, ANY], |_, args| fold(args, i64::wrapping_sub)),
    Function::new("mul", &[ANY], |_, args| fold(args, i64::wrapping_mul)).variadic(ANY),
    Function::new("div", &[ANY, ANY], |_, args| divide(args, i64::wrapping_div)),
    Function::new("mod", &[ANY, ANY], |_, args| divide(args, i64::wrapping_rem)),
    MAX,
    MAX.named("biggest"),
    Function::new("min", &[ANY], |_, args| fold(args, i64::min)).variadic(ANY),
    Function::new("maxf", &[ANY], |_, args| Ok(greatest(args, 1.0).into())).variadic(ANY),
    Function::new("minf", &[ANY], |_, args| Ok(greatest(args, -1.0).into())).variadic(ANY),
    Function::new("ceil", &[ANY], |_, args| Ok(to_float(&args[0]).ceil().into())),
    Function::new("floor", &[ANY], |_, args| Ok(to_float(&args[0]).floor().into())),
    Function::new("round", &[ANY, INT], |_, args| {
        let scale = 10f64.powi(args[1].integer().clamp(-400, 400) as i32);
        let scaled = scale * to_float(&args[0]);
        let goes_up = scaled.fract() >= args.get(2).map_or(0.5, Value::float);
        Ok((if goes_up { scaled.ceil() } else { scaled.floor() } / scale).into())
    })
    .variadic(Param::FLOAT),
    Function::new("until", &[INT], |evaluator, args| list(evaluator, 0, args[0].integer(), args[0].integer().signum())),
    Function::new("untilStep", &[INT, INT, INT], |evaluator, args| {
        list(evaluator, args[0].integer(), args[1].integer(), args[2].integer())
    }),
    Function::new("seq", &[], sequence).variadic(INT),
];

fn fold(args: &[Value], combine: fn(i64, i64) -> i64) -> Result<Value> {
    Ok(Value::int64(args.iter().map(to_int).reduce(combine).unwrap_or(0)))
}

fn divide(args: &[Value], divide: fn(i64, i64) -> i64) -> Result<Value> {
    if to_int(&args[1]) == 0 { Err(failure("integer divide by zero")) } else { fold(args, divide) }
}

/// With `sign` -1, the least. As in Go, NaN beats all but infinity.
fn greatest(args: &[Value], sign: f64) -> f64 {
    let rank = |number: &f64| (*number == f64::INFINITY, number.is_nan());
    let numbers = args.iter().map(|arg| sign * to_float(arg));
    sign * numbers.max_by(|a, b| rank(a).cmp(&rank(b)).then(a.total_cmp(b))).unwrap_or(0.0)
}

/// From `start` up to but not including `stop`.
fn steps(evaluator: &Evaluator, start: i64, stop: i64, step: i64) -> Result<impl Iterator<Item = i64> + use<>> {
    let leads_there = step != 0 && (stop < start) == (step < 0);
    let count = if leads_there { start.abs_diff(stop).div_ceil(step.unsigned_abs()) } else { 0 };
    evaluator.reserve_items(count.try_into().unwrap_or(usize::MAX))?;
    Ok((0..count as usize).map(move |index| start.wrapping_add(step.wrapping_mul(index as i64))))
}

fn list(evaluator: &Evaluator, start: i64, stop: i64, step: i64) -> Result<Value> {
    Ok(List::of(ListType::INTS, steps(evaluator, start, stop, step)?.map(Value::int).collect()).into())
}

fn sequence(evaluator: &mut Evaluator, args: &[Value]) -> Result<Value> {
    let (first, step, last) = match args {
        [last] => (1, None, last.integer()),
        [first, last] => (first.integer(), None, last.integer()),
        [first, step, last] => (first.integer(), Some(step.integer()), last.integer()),
        _ => return Ok("".into()),
    };
    let direction = if last < first { -1 } else { 1 };
    let mut out = Vec::new();
    for number in steps(evaluator, first, last.wrapping_add(direction), step.unwrap_or(direction))? {
        gotemplate::strconv::push_fmt(&mut out, format_args!("{number} "));
        evaluator.reserve(out.len())?;
    }
    Ok(out.trim_ascii_end().into())
}
