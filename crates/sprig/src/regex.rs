//! Regular expressions.

use std::rc::Rc;

use base::Result;
use base::regex::{self, Regex};
use gotemplate::{Evaluator, Function, List, ListType, Value, failure};
use rustc_hash::FxHashMap;

use crate::{INT, STRING, lossless};

const FIND: Function = Function::new("regexFind", &[STRING, STRING], |evaluator, args| {
    let text = lossless::text(&args[1]);
    Ok(lossless::value(compile(evaluator, args)?.find_all(&text).next().map_or("", |found| &text[found])))
});
const FIND_ALL: Function = Function::new("regexFindAll", &[STRING, STRING, INT], find_all);
const SPLIT: Function = Function::new("regexSplit", &[STRING, STRING, INT], split);
const REPLACE: Function = Function::new("regexReplaceAll", &[STRING, STRING, STRING], |evaluator, args| {
    replace(evaluator, args, &lossless::text(&args[2]))
});
const REPLACE_LITERAL: Function =
    Function::new("regexReplaceAllLiteral", &[STRING, STRING, STRING], |evaluator, args| {
        replace(evaluator, args, &lossless::text(&args[2]).replace('$', "$$"))
    });

pub static FUNCTIONS: &[Function] = &[
    Function::new("regexMatch", &[STRING, STRING], |evaluator, args| match is_match(evaluator, args) {
        Err(fault) if fault.code != base::Code::Limit => Ok(false.into()),
        result => result,
    }),
    Function::new("mustRegexMatch", &[STRING, STRING], is_match),
    FIND,
    FIND.named("mustRegexFind"),
    FIND_ALL,
    FIND_ALL.named("mustRegexFindAll"),
    SPLIT,
    SPLIT.named("mustRegexSplit"),
    REPLACE,
    REPLACE.named("mustRegexReplaceAll"),
    REPLACE_LITERAL,
    REPLACE_LITERAL.named("mustRegexReplaceAllLiteral"),
    Function::new("regexQuoteMeta", &[STRING], |_, args| {
        Ok(lossless::value(&regex::escape(&lossless::text(&args[0]))))
    }),
];

#[derive(Default)]
struct Compiled(FxHashMap<Vec<u8>, std::result::Result<Rc<Regex>, regex::Error>>);

/// Compiles `args[0]`, and counts the work of searching `args[1]`.
fn compile(evaluator: &mut Evaluator, args: &[Value]) -> Result<Rc<Regex>> {
    let pattern = args[0].bytes();
    let known = evaluator.cache::<Compiled>().0.get(pattern).cloned();
    let regex = match known {
        Some(regex) => regex,
        None => {
            evaluator.spend(pattern.len().saturating_mul(50))?;
            let regex = str::from_utf8(pattern).map_err(|_| "invalid UTF-8").and_then(Regex::new).map(Rc::new);
            evaluator.allocate(regex.as_ref().map_or(10 << 10, |regex| regex.memory()) + pattern.len())?;
            evaluator.cache::<Compiled>().0.insert(pattern.into(), regex.clone());
            regex
        }
    };
    let regex = regex.map_err(|error| failure(format!("error parsing regexp `{}`: {error}", args[0].text())))?;
    evaluator.spend(args[1].bytes().len().saturating_mul(regex.size()) / 64).map(|()| regex)
}

/// Counts one match. A search can read to the end of the text before it settles on a short match.
fn count_match(evaluator: &mut Evaluator, text: &str) -> Result<()> {
    evaluator.spend(4 + text.len() / 1024)
}

fn is_match(evaluator: &mut Evaluator, args: &[Value]) -> Result<Value> {
    Ok(compile(evaluator, args)?.is_match(&lossless::text(&args[1])).into())
}

/// A negative count stands for no limit.
fn most(count: &Value) -> usize {
    count.integer().try_into().unwrap_or(usize::MAX)
}

fn find_all(evaluator: &mut Evaluator, args: &[Value]) -> Result<Value> {
    let (regex, text, mut found) = (compile(evaluator, args)?, lossless::text(&args[1]), Vec::new());
    for range in regex.find_all(&text).take(most(&args[2])) {
        count_match(evaluator, &text)?;
        found.push(lossless::value(&text[range]));
    }
    Ok(if found.is_empty() { List::nil(ListType::STRINGS) } else { List::strings(found) }.into())
}

fn split(evaluator: &mut Evaluator, args: &[Value]) -> Result<Value> {
    let (regex, text, most) = (compile(evaluator, args)?, lossless::text(&args[1]), most(&args[2]));
    if most == 0 {
        return Ok(List::nil(ListType::STRINGS).into());
    }
    // An empty match at either end parts nothing off.
    let (mut parts, mut done, mut has_rest) = (Vec::new(), 0, !text.is_empty() || args[0].is_true());
    for range in regex.find_all(&text).filter(|range| range.end > 0).take(most - 1) {
        count_match(evaluator, &text)?;
        parts.push(&text[done..range.start]);
        (done, has_rest) = (range.end, range.start < text.len());
    }
    parts.extend(has_rest.then_some(&text[done..]));
    Ok(List::strings(parts.into_iter().map(lossless::value)).into())
}

fn replace(evaluator: &mut Evaluator, args: &[Value], template: &str) -> Result<Value> {
    let (regex, text, mut out, mut done) = (compile(evaluator, args)?, lossless::text(&args[1]), String::new(), 0);
    for found in regex.matches(&text) {
        count_match(evaluator, &text)?;
        out.push_str(&text[done..found.range().start]);
        for piece in found.expand(template) {
            evaluator.spend(1)?;
            evaluator.reserve(out.len() + piece.len())?;
            out.push_str(piece);
        }
        done = found.range().end;
    }
    Ok(lossless::value(&(out + &text[done..])))
}
