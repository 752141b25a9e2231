//! The functions that Go gives every template.

use std::cmp::Ordering::{self, Equal, Less};

use base::Result;

use crate::compare::{equal, order};
use crate::function::Body;
use crate::strconv::{chars, is_print, push_fmt};
use crate::{Data, Evaluator, Function, IntType, List, Param, Value, failure, fmt};

const ANY: Param = Param::ANY;
const CARRIED: Param = ANY.carried();
const SURFACE: Param = ANY.surface();

pub static FUNCTIONS: &[Function] = &[
    Function { name: "and", params: &[CARRIED], rest: Some(CARRIED), body: Body::StopAt(false) },
    Function { name: "or", params: &[CARRIED], rest: Some(CARRIED), body: Body::StopAt(true) },
    Function::new("not", &[CARRIED], |evaluator, args| Ok(evaluator.emptiness(&args[0], !args[0].is_true()))),
    Function::new("eq", &[CARRIED], |evaluator, args| is_among(evaluator, args, true)).variadic(CARRIED),
    Function::new("ne", &[CARRIED, CARRIED], |evaluator, args| is_among(evaluator, args, false)),
    Function::new("lt", &[SURFACE, SURFACE], |_, args| compare(args, |order| order == Some(Less))),
    Function::new("le", &[SURFACE, SURFACE], |_, args| compare(args, |order| matches!(order, Some(Less | Equal)))),
    Function::new("gt", &[SURFACE, SURFACE], |_, args| compare(args, |order| !matches!(order, Some(Less | Equal)))),
    Function::new("ge", &[SURFACE, SURFACE], |_, args| compare(args, |order| order != Some(Less))),
    Function::new("len", &[SURFACE], |_, args| length(&args[0]).map(|length| Value::int(length as i64))),
    Function::new("index", &[SURFACE], index).variadic(SURFACE),
    Function::new("slice", &[SURFACE], slice).variadic(SURFACE),
    Function::new("call", &[CARRIED], |_, args| Err(failure(format!("non-function of type {}", args[0].type_name()))))
        .variadic(CARRIED),
    Function::new("print", &[], |_, args| Ok(fmt::sprint(args).into())).variadic(ANY),
    Function::new("println", &[], println).variadic(ANY),
    Function::new("printf", &[Param::STRING], printf).variadic(ANY),
    Function::new("html", &[], |_, args| Ok(escaped(args, escape_html))).variadic(ANY),
    Function::new("js", &[], |_, args| Ok(escaped(args, escape_js))).variadic(ANY),
    Function::new("urlquery", &[], |_, args| Ok(escaped(args, escape_query))).variadic(ANY),
];

/// Whether the first argument equals a later one, or with `wanted` false, whether it equals none.
fn is_among(evaluator: &mut Evaluator, args: &[Value], wanted: bool) -> Result<Value> {
    if args.len() < 2 {
        return Err(failure("missing argument for comparison"));
    }
    let is_nothing = |value: &Value| !value.is_true() && !value.secrecy.is_secret();
    let is_flag = |value: &Value| matches!(value.data, Data::Bool(_));
    let mut result = Value::from(!wanted);
    for other in &args[1..] {
        // A comparison with an empty value or a boolean reveals no more than `if` does.
        for (side, against) in [(&args[0], other), (other, &args[0])] {
            let tells_little = is_nothing(against) || is_flag(side);
            let mark = if tells_little { evaluator.steering_of(side) } else { side.secrecy };
            evaluator.mark(&mut result, mark);
        }
        if equal(&args[0], other)? {
            result.data = Data::Bool(wanted);
            break;
        }
    }
    Ok(result)
}

fn compare(args: &[Value], holds: fn(Option<Ordering>) -> bool) -> Result<Value> {
    order(&args[0], &args[1]).map(|order| holds(order).into())
}

fn length(value: &Value) -> Result<usize> {
    match &value.data {
        Data::Str(_) | Data::Bytes(_) => Ok(value.bytes().len()),
        Data::List(list) => Ok(list.len()),
        Data::Map(map) => Ok(map.len()),
        Data::Nil | Data::Missing => Err(failure("len of nil pointer")),
        _ => Err(failure(format!("len of type {}", value.type_name()))),
    }
}

/// An index below `end`.
fn position(index: &Value, end: usize) -> Result<usize> {
    let Data::Int(number, _) = index.data else {
        return Err(failure(format!("cannot index slice/array with type {}", index.type_name())));
    };
    usize::try_from(number).ok().filter(|at| *at < end).ok_or_else(|| failure(format!("index out of range: {number}")))
}

fn index(evaluator: &mut Evaluator, args: &[Value]) -> Result<Value> {
    let mut item = args[0].clone();
    if item.is_nil() {
        return Err(failure("index of untyped nil"));
    }
    for key in &args[1..] {
        let mut inner = match &item.data {
            Data::Map(map) => match key.as_str() {
                Some(key) => map.get(&**key).unwrap_or_else(|| (map.ty().zero)().into()),
                None => return Err(failure(format!("value has type {}; should be string", key.type_name()))),
            },
            Data::List(list) => list[position(key, list.len())?].clone(),
            Data::Str(_) | Data::Bytes(_) => {
                Data::Int(item.bytes()[position(key, item.bytes().len())?].into(), IntType::Uint8).into()
            }
            Data::Nil | Data::Missing => return Err(failure("index of nil pointer")),
            _ => return Err(failure(format!("can't index item of type {}", item.type_name()))),
        };
        evaluator.inherit(&mut inner, &item);
        item = inner;
    }
    Ok(item)
}

fn slice(_: &mut Evaluator, args: &[Value]) -> Result<Value> {
    let (item, indexes) = (&args[0], &args[1..]);
    if item.kind() != "slice" && item.as_str().is_none() {
        return Err(failure(format!("can't slice item of type {}", item.type_name())));
    }
    if indexes.len() > if item.as_str().is_some() { 2 } else { 3 } {
        return Err(failure(format!("too many slice indexes: {}", indexes.len())));
    }
    let length = length(item)?;
    let mut bounds = [0, length, length];
    for (bound, index) in bounds.iter_mut().zip(indexes) {
        *bound = position(index, length + 1)?;
    }
    if !bounds.is_sorted() {
        return Err(failure("invalid slice index: the indexes are not in order"));
    }
    let range = bounds[0]..bounds[1];
    Ok(match &item.data {
        Data::List(list) => List::of(list.ty(), list[range].to_vec()).into(),
        Data::Bytes(bytes) => Data::Bytes(bytes[range].into()).into(),
        _ => item.bytes()[range].into(),
    })
}

fn println(_: &mut Evaluator, args: &[Value]) -> Result<Value> {
    let mut line = args.iter().map(fmt::display).collect::<Vec<_>>().join(&b' ');
    line.push(b'\n');
    Ok(line.into())
}

fn printf(evaluator: &mut Evaluator, args: &[Value]) -> Result<Value> {
    fmt::sprintf(args[0].bytes(), &args[1..], evaluator.limits().string_bytes).map(Value::from)
}

fn escaped(args: &[Value], escape: fn(&mut Vec<u8>, char, &[u8])) -> Value {
    let args: Vec<_> = args.iter().map(|arg| if arg.is_nil() { "<no value>".into() } else { arg.clone() }).collect();
    let mut out = Vec::new();
    for (character, bytes) in chars(&fmt::sprint(&args)) {
        escape(&mut out, character, bytes);
    }
    out.into()
}

fn escape_html(out: &mut Vec<u8>, character: char, bytes: &[u8]) {
    out.extend_from_slice(match character {
        '\0' => "\u{fffd}".as_bytes(),
        '"' => b"&#34;",
        '\'' => b"&#39;",
        '&' => b"&amp;",
        '<' => b"&lt;",
        '>' => b"&gt;",
        _ => bytes,
    });
}

fn escape_js(out: &mut Vec<u8>, character: char, bytes: &[u8]) {
    match character {
        '\\' | '\'' | '"' => out.extend_from_slice(&[b'\\', character as u8]),
        _ if "<>&=".contains(character) || (character != '\x7f' && !is_print(character)) => {
            push_fmt(out, format_args!("\\u{:04X}", u32::from(character)));
        }
        _ => out.extend_from_slice(bytes),
    }
}

fn escape_query(out: &mut Vec<u8>, _: char, bytes: &[u8]) {
    for byte in bytes {
        match byte {
            b' ' => out.push(b'+'),
            _ if byte.is_ascii_alphanumeric() || b"-_.~".contains(byte) => out.push(*byte),
            _ => push_fmt(out, format_args!("%{byte:02X}")),
        }
    }
}
