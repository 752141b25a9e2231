//! Lists. A function and its `must` form differ only in the wording of Go's errors, so each pair is one here.

use std::hash::{Hash, Hasher};

use base::Result;
use gotemplate::{Data, Evaluator, Function, IntType, List, ListType, Param, Value, deep_equal, failure, fmt};
use rustc_hash::{FxHashMap, FxHasher};

use crate::convert::{to_int, to_strings};
use crate::{ANY, INT, ITEM};

const LIST: Param = ANY.surface();
const CHUNKS: &ListType = &ListType { name: "[][]interface {}", methods: &[] };
const BYTES: &ListType = &ListType { name: "[]uint8", methods: &[] };

const NEW: Function = Function::new("list", &[], |_, args| Ok(list(args))).variadic(ITEM);
const APPEND: Function =
    Function::new("append", &[LIST, ITEM], |_, args| Ok(list(items(&args[0])?.iter().chain(&args[1..]))));
const PREPEND: Function =
    Function::new("prepend", &[LIST, ITEM], |_, args| Ok(list(args[1..].iter().chain(&*items(&args[0])?))));
const FIRST: Function =
    Function::new("first", &[LIST], |_, args| Ok(items(&args[0])?.first().cloned().unwrap_or_default()));
const LAST: Function =
    Function::new("last", &[LIST], |_, args| Ok(items(&args[0])?.last().cloned().unwrap_or_default()));
const REST: Function = Function::new("rest", &[LIST], |_, args| Ok(remainder(items(&args[0])?.split_first())));
const INITIAL: Function = Function::new("initial", &[LIST], |_, args| Ok(remainder(items(&args[0])?.split_last())));
const REVERSE: Function = Function::new("reverse", &[LIST], |_, args| Ok(list(items(&args[0])?.iter().rev())));
const COMPACT: Function = Function::new("compact", &[LIST], |evaluator, args| {
    let items = items(&args[0])?;
    evaluator.spend(items.len() / 4).map(|()| list(items.iter().filter(|item| item.is_true())))
});
const UNIQ: Function =
    Function::new("uniq", &[ANY], |evaluator, args| without(evaluator, &items(&args[0])?, &[], true));
const WITHOUT: Function =
    Function::new("without", &[ANY], |evaluator, args| without(evaluator, &items(&args[0])?, &args[1..], false))
        .variadic(ANY);
const HAS: Function = Function::new("has", &[ANY, ANY], |_, args| {
    Ok((!args[1].is_nil() && items(&args[1])?.iter().any(|item| deep_equal(&args[0], item))).into())
});
const SLICE: Function = Function::new("slice", &[LIST], slice).variadic(ANY);
const CHUNK: Function = Function::new("chunk", &[INT, LIST], |evaluator, args| {
    let size = usize::try_from(args[0].integer()).ok().filter(|size| *size > 0);
    let (size, items) = (size.ok_or_else(|| failure("the size must be positive"))?, items(&args[1])?);
    evaluator.reserve_items(items.len() + items.len() / size * 4)?;
    Ok(List::of(CHUNKS, items.chunks(size).map(list).collect()).into())
});

pub static FUNCTIONS: &[Function] = &[
    NEW,
    NEW.named("tuple"),
    APPEND,
    APPEND.named("mustAppend"),
    APPEND.named("push"),
    APPEND.named("mustPush"),
    PREPEND,
    PREPEND.named("mustPrepend"),
    FIRST,
    FIRST.named("mustFirst"),
    LAST,
    LAST.named("mustLast"),
    REST,
    REST.named("mustRest"),
    INITIAL,
    INITIAL.named("mustInitial"),
    REVERSE,
    REVERSE.named("mustReverse"),
    COMPACT,
    COMPACT.named("mustCompact"),
    UNIQ,
    UNIQ.named("mustUniq"),
    WITHOUT,
    WITHOUT.named("mustWithout"),
    HAS,
    HAS.named("mustHas"),
    SLICE,
    SLICE.named("mustSlice"),
    CHUNK,
    CHUNK.named("mustChunk"),
    Function::new("concat", &[], concat).variadic(LIST),
    Function::new("sortAlpha", &[ANY], |_, args| {
        let strings = if args[0].is_nil() { List::strings(["<nil>"]) } else { to_strings(&args[0]) };
        let mut sorted = strings.to_vec();
        sorted.sort_by(|a, b| a.bytes().cmp(b.bytes()));
        Ok(if sorted.is_empty() { strings } else { List::strings(sorted) }.into())
    }),
];

pub fn items(value: &Value) -> Result<List> {
    match &value.data {
        Data::List(list) => Ok(list.clone()),
        Data::Bytes(bytes) => {
            Ok(List::of(BYTES, bytes.iter().map(|byte| Data::Int((*byte).into(), IntType::Uint8).into()).collect()))
        }
        _ => Err(failure(format!("expected a list; got {}", value.type_name()))),
    }
}

fn list<'a>(items: impl IntoIterator<Item = &'a Value>) -> Value {
    List::from_iter(items.into_iter().cloned()).into()
}

fn remainder(split: Option<(&Value, &[Value])>) -> Value {
    split.map_or_else(|| List::nil(ListType::ANY).into(), |(_, others)| list(others))
}

fn concat(evaluator: &mut Evaluator, args: &[Value]) -> Result<Value> {
    let mut all = Vec::new();
    for arg in args {
        let items = items(arg)?;
        evaluator.reserve_items(2 * (all.len() + items.len()))?;
        all.extend_from_slice(&items);
    }
    Ok(if all.is_empty() { List::nil(ListType::ANY) } else { List::new(all) }.into())
}

fn slice(_: &mut Evaluator, args: &[Value]) -> Result<Value> {
    let items = items(&args[0])?;
    if items.is_empty() {
        return Ok(Value::NIL);
    }
    let bound =
        |index: usize, default| args.get(index).map_or(default, |arg| to_int(arg).try_into().unwrap_or(usize::MAX));
    let range = bound(1, 0)..bound(2, items.len());
    let part = items.get(range.clone()).ok_or_else(|| failure("slice index out of bounds"))?;
    Ok(match &args[0].data {
        Data::Bytes(bytes) => Data::Bytes(bytes[range].into()).into(),
        _ => List::of(items.ty(), part.to_vec()).into(),
    })
}

/// The items that equal none of `unwanted` and, with `drops_repeats`, no earlier item.
fn without(evaluator: &mut Evaluator, items: &[Value], unwanted: &[Value], drops_repeats: bool) -> Result<Value> {
    let hash = |value: &Value| {
        let mut hasher = FxHasher::default();
        // Zero and minus zero are equal.
        if value.is_true() {
            fmt::display(value).hash(&mut hasher);
        }
        hasher.finish()
    };
    let mut seen: FxHashMap<u64, Vec<&Value>> = FxHashMap::default();
    for value in unwanted {
        seen.entry(hash(value)).or_default().push(value);
    }
    let mut kept = Vec::new();
    for item in items {
        let alike = seen.entry(hash(item)).or_default();
        evaluator.spend(1 + alike.len())?;
        if !alike.iter().any(|other| deep_equal(item, other)) {
            kept.push(item.clone());
            alike.extend(drops_repeats.then_some(item));
        }
    }
    Ok(List::new(kept).into())
}
