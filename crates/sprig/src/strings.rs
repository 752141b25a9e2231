//! Cutting, joining, quoting and indenting. Positions and lengths count bytes.

use std::ops::Range;

use base::Result;
use gotemplate::strconv::{self, chars};
use gotemplate::{Evaluator, Function, List, Map, MapType, Value, failure, fmt};
use memchr::memmem;

use crate::convert::{as_string, to_strings};
use crate::{ANY, INT, ITEM, STRING, TEXT};

const TRIM_ALL: Function = Function::new("trimAll", &[STRING, TEXT], |evaluator, args| {
    let set: rustc_hash::FxHashSet<char> = chars(args[0].bytes()).map(|(character, _)| character).collect();
    Ok(trim(evaluator, &args[1], |character| set.contains(&character)))
});

pub static FUNCTIONS: &[Function] = &[
    Function::new("trim", &[TEXT], |evaluator, args| Ok(trim(evaluator, &args[0], char::is_whitespace))),
    TRIM_ALL,
    TRIM_ALL.named("trimall"),
    Function::new("trimPrefix", &[STRING, TEXT], |evaluator, args| {
        let (prefix, text) = (args[0].bytes(), args[1].bytes());
        Ok(part(evaluator, &args[1], if text.starts_with(prefix) { prefix.len() } else { 0 }..text.len()))
    }),
    Function::new("trimSuffix", &[STRING, TEXT], |evaluator, args| {
        let text = args[1].bytes();
        Ok(part(evaluator, &args[1], 0..text.strip_suffix(args[0].bytes()).unwrap_or(text).len()))
    }),
    Function::new("trunc", &[INT, TEXT], |evaluator, args| {
        let (count, length) = (args[0].integer(), args[1].bytes().len());
        let kept = count.unsigned_abs().min(length as u64) as usize;
        Ok(part(evaluator, &args[1], if count < 0 { length - kept..length } else { 0..kept }))
    }),
    Function::new("substr", &[INT, INT, TEXT], substring),
    Function::new("contains", &[STRING, STRING], |_, args| {
        Ok(memmem::find(args[1].bytes(), args[0].bytes()).is_some().into())
    }),
    Function::new("hasPrefix", &[STRING, STRING], |_, args| Ok(args[1].bytes().starts_with(args[0].bytes()).into())),
    Function::new("hasSuffix", &[STRING, STRING], |_, args| Ok(args[1].bytes().ends_with(args[0].bytes()).into())),
    Function::new("repeat", &[INT, STRING], |evaluator, args| {
        let count = count(&args[0])?;
        evaluator.reserve(count.saturating_mul(args[1].bytes().len()))?;
        Ok(args[1].bytes().repeat(count).into())
    }),
    Function::new("indent", &[INT, TEXT], |evaluator, args| indent(evaluator, args, b"")),
    Function::new("nindent", &[INT, TEXT], |evaluator, args| indent(evaluator, args, b"\n")),
    Function::new("replace", &[STRING, STRING, TEXT], replace),
    Function::new("quote", &[], quote).variadic(ITEM),
    Function::new("squote", &[], |_, args| Ok(spaced(args, b"'"))).variadic(ANY),
    Function::new("cat", &[], |_, args| Ok(spaced(args, b""))).variadic(ANY),
    Function::new("join", &[STRING, ANY], |evaluator, args| {
        let (separator, items) = (args[0].bytes(), to_strings(&args[1]));
        evaluator.reserve(separator.len().saturating_mul(items.len()))?;
        Ok(items.iter().map(Value::bytes).collect::<Vec<_>>().join(separator).into())
    }),
    Function::new("splitList", &[STRING, STRING], |evaluator, args| {
        split(evaluator, args[0].bytes(), args[1].bytes(), -1).map(|parts| List::strings(parts).into())
    }),
    Function::new("split", &[STRING, STRING], |evaluator, args| numbered(evaluator, &args[0], &args[1], -1)),
    Function::new("splitn", &[STRING, INT, STRING], |evaluator, args| {
        numbered(evaluator, &args[0], &args[2], args[1].integer())
    }),
];

/// An argument that says how many of something to make.
pub fn count(value: &Value) -> Result<usize> {
    if value.integer() < 0 {
        Err(failure("the count is negative"))
    } else {
        Ok(value.integer().try_into().unwrap_or(usize::MAX))
    }
}

fn part(evaluator: &Evaluator, source: &Value, range: Range<usize>) -> Value {
    if range.len() == source.bytes().len() {
        return source.clone();
    }
    let mut text = evaluator.text(range.len());
    text.push_slice(source, range);
    evaluator.finish_edit(text, source)
}

fn trim(evaluator: &Evaluator, source: &Value, is_cut: impl Fn(char) -> bool) -> Value {
    let text = source.bytes();
    let start = chars(text).take_while(|(character, _)| is_cut(*character)).map(|(_, bytes)| bytes.len()).sum();
    let mut end = text.len();
    while end > start {
        let last = chars(&text[start.max(end.saturating_sub(4))..end]).last();
        let Some((_, bytes)) = last.filter(|(character, _)| is_cut(*character)) else { break };
        end -= bytes.len();
    }
    part(evaluator, source, start..end)
}

fn substring(evaluator: &mut Evaluator, args: &[Value]) -> Result<Value> {
    let (start, end, length) = (args[0].integer(), args[1].integer(), args[2].bytes().len() as i64);
    let (start, end) = (start.max(0), if start >= 0 && !(0..=length).contains(&end) { length } else { end });
    if start > end || end > length {
        return Err(failure(format!("slice bounds out of range [{start}:{end}] with length {length}")));
    }
    Ok(part(evaluator, &args[2], start as usize..end as usize))
}

fn indent(evaluator: &mut Evaluator, args: &[Value], lead: &[u8]) -> Result<Value> {
    let (width, source) = (count(&args[0])?, &args[1]);
    let lines = 1 + memchr::memchr_iter(b'\n', source.bytes()).count();
    let length = width.saturating_mul(lines).saturating_add(lead.len() + source.bytes().len());
    evaluator.reserve(length)?;
    let mut text = evaluator.text(length);
    text.push(lead);
    text.push_spaces(width);
    text.push_edited(source, 0..source.bytes().len(), |part, out| {
        let mut done = 0;
        for line_break in memchr::memchr_iter(b'\n', part) {
            out.extend_from_slice(&part[done..=line_break]);
            out.resize(out.len() + width, b' ');
            done = line_break + 1;
        }
        out.extend_from_slice(&part[done..]);
    });
    Ok(evaluator.finish_edit(text, source))
}

fn replace(evaluator: &mut Evaluator, args: &[Value]) -> Result<Value> {
    let (old, new, source) = (args[0].bytes(), args[1].bytes(), &args[2]);
    if !old.is_empty() {
        return evaluator.replace(source, old, new);
    }
    evaluator.reserve(new.len().saturating_mul(source.bytes().len()))?;
    let pieces = chars(source.bytes()).flat_map(|(_, bytes)| [new, bytes]).chain([new]);
    Ok(Value::from(pieces.flatten().copied().collect::<Vec<u8>>()).with_origin(source.pos, source.secrecy))
}

fn quote(evaluator: &mut Evaluator, args: &[Value]) -> Result<Value> {
    let mut text = evaluator.text(args.first().map_or(0, |first| first.bytes().len() + 16));
    for arg in args.iter().filter(|arg| !arg.is_nil()) {
        let mut source = as_string(evaluator, arg)?;
        // A character must be escaped whole, even if its bytes come from two places.
        let is_inside_char = |at: u32| source.bytes().get(at as usize).is_some_and(|byte| byte & 0xc0 == 0x80);
        if source
            .spans()
            .is_some_and(|spans| spans.iter().any(|span| is_inside_char(span.start) || is_inside_char(span.end)))
        {
            source = Value::from(source.bytes()).with_origin(source.pos, source.secrecy);
        }
        text.push(if text.bytes().is_empty() { b"\"" } else { b" \"" });
        text.push_edited(&source, 0..source.bytes().len(), |part, out| strconv::escape(out, part, b'"', false));
        text.push(b"\"");
        evaluator.reserve(text.bytes().len())?;
        if args.len() == 1 {
            return Ok(evaluator.finish_edit(text, &source));
        }
    }
    Ok(evaluator.finish(text))
}

/// The arguments that are not nil, each between two `quote`s.
fn spaced(args: &[Value], quote: &[u8]) -> Value {
    let words = args.iter().filter(|arg| !arg.is_nil()).map(|arg| [quote, &fmt::display(arg), quote].concat());
    words.collect::<Vec<_>>().join(&b' ').into()
}

/// At most `most` parts, or all if that is negative. An empty separator parts the characters.
fn split<'a>(evaluator: &Evaluator, separator: &[u8], text: &'a [u8], most: i64) -> Result<Vec<&'a [u8]>> {
    let most = usize::try_from(most).unwrap_or(usize::MAX);
    if most == 0 || (separator.is_empty() && text.is_empty()) {
        return Ok(Vec::new());
    }
    let (mut parts, mut rest) = (Vec::new(), text);
    let finder = memmem::Finder::new(separator);
    while parts.len() + 1 < most {
        let first_char = || Some(strconv::decode_char(rest).1).filter(|length| *length < rest.len());
        let Some(end) = (if separator.is_empty() { first_char() } else { finder.find(rest) }) else { break };
        evaluator.reserve_items(4 * parts.len())?;
        parts.push(&rest[..end]);
        rest = &rest[end + separator.len()..];
    }
    parts.push(rest);
    Ok(parts)
}

fn numbered(evaluator: &Evaluator, separator: &Value, text: &Value, most: i64) -> Result<Value> {
    let parts = split(evaluator, separator.bytes(), text.bytes(), most)?.into_iter().enumerate();
    Ok(Map::from_iter(parts.map(|(index, part)| (format!("_{index}"), part.into()))).with_type(MapType::STRINGS).into())
}
