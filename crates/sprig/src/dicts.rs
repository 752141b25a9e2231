//! Maps. `set`, `unset` and the merges change their first argument for all who hold it.

use base::{Result, Secrecy};
use gotemplate::{Data, EcoBytes, Evaluator, Function, List, ListType, Map, MapType, Param, Value, failure};

use crate::convert::as_string;
use crate::{ANY, ITEM, STRING};

const MAP: Param = Param::MAP.surface();
const CARRIED_MAP: Param = Param::MAP.carried();

const MERGE: Function =
    Function::new("merge", &[CARRIED_MAP], |evaluator, args| merge(evaluator, args, false)).variadic(CARRIED_MAP);
const OVERWRITE: Function =
    Function::new("mergeOverwrite", &[CARRIED_MAP], |evaluator, args| merge(evaluator, args, true))
        .variadic(CARRIED_MAP);
const DEEP_COPY: Function = Function::new("deepCopy", &[ITEM], |evaluator, args| {
    if args[0].is_nil() { Err(failure("there is no value to copy")) } else { deep_copy(evaluator, &args[0], 0, &mut 0) }
});

pub static FUNCTIONS: &[Function] = &[
    Function::new("dict", &[], dict).variadic(ITEM),
    Function::new("get", &[MAP, STRING], |_, args| Ok(args[0].map().get(args[1].bytes()).unwrap_or_else(|| "".into()))),
    Function::new("hasKey", &[MAP, STRING], |_, args| Ok(args[0].map().contains(args[1].bytes()).into())),
    Function::new("set", &[CARRIED_MAP, STRING, ITEM], |evaluator, args| {
        let map = args[0].map();
        evaluator.mark_keys(&map, args[1].secrecy);
        evaluator.store(&map, key(&args[1]), args[2].clone()).map(|()| args[0].clone())
    }),
    Function::new("unset", &[CARRIED_MAP, STRING], |evaluator, args| {
        let map = args[0].map();
        evaluator.mark_keys(&map, args[1].secrecy);
        map.remove(args[1].bytes());
        Ok(args[0].clone())
    }),
    Function::new("pluck", &[STRING], |_, args| {
        Ok(List::from_iter(args[1..].iter().filter_map(|map| map.map().get(args[0].bytes()))).into())
    })
    .variadic(MAP),
    Function::new("keys", &[], |evaluator, args| {
        let mut keys = Vec::new();
        for map in args.iter().map(Value::map) {
            evaluator.reserve_items(2 * (keys.len() + map.len()))?;
            keys.extend(evaluator.entries(&map)?.into_iter().map(|(key, _)| Value::string(key)));
        }
        Ok(List::of(ListType::STRINGS, keys).into())
    })
    .variadic(MAP),
    Function::new("values", &[MAP], |evaluator, args| {
        Ok(List::from_iter(evaluator.entries(&args[0].map())?.into_iter().map(|(_, value)| value)).into())
    }),
    Function::new("pick", &[MAP], |_, args| {
        let map = args[0].map();
        Ok(Map::from_iter(args[1..].iter().filter_map(|key| Some((key.bytes(), map.get(key.bytes())?)))).into())
    })
    .variadic(STRING),
    Function::new("omit", &[MAP], |_, args| {
        let map = args[0].map().shallow_copy();
        for key in &args[1..] {
            map.remove(key.bytes());
        }
        Ok(map.into())
    })
    .variadic(STRING),
    Function::new("dig", &[ANY, ITEM, ITEM], dig).variadic(ITEM),
    MERGE,
    MERGE.named("mustMerge"),
    OVERWRITE,
    OVERWRITE.named("mustMergeOverwrite"),
    DEEP_COPY,
    DEEP_COPY.named("mustDeepCopy"),
];

fn key(value: &Value) -> EcoBytes {
    value.as_str().map(|key| key.shared().clone()).unwrap_or_default()
}

fn dict(evaluator: &mut Evaluator, args: &[Value]) -> Result<Value> {
    let map = Map::with_capacity(args.len() / 2);
    for pair in args.chunks(2) {
        let name = as_string(evaluator, &pair[0])?;
        if pair[0].as_str().is_none() {
            evaluator.allocate(name.bytes().len())?;
        }
        evaluator.mark_keys(&map, name.secrecy);
        map.insert(key(&name), pair.get(1).cloned().unwrap_or_else(|| "".into()));
    }
    Ok(map.into())
}

fn dig(evaluator: &mut Evaluator, args: &[Value]) -> Result<Value> {
    let wrong_type =
        |value: &Value, wanted| failure(format!("interface conversion: {} is not {wanted}", value.type_name()));
    let (path, [default, root]) =
        args.split_last_chunk().ok_or_else(|| failure("dig needs at least three arguments"))?;
    if let Some(other) = path.iter().find(|key| key.as_str().is_none()) {
        return Err(wrong_type(other, "string"));
    }
    let (mut value, mut secrecy) = (root.clone(), Secrecy::CLEAR);
    for key in path {
        let map = value.as_map().filter(|map| map.ty().name == MapType::ANY.name);
        let inner = map.ok_or_else(|| wrong_type(&value, MapType::ANY.name))?.get(key.bytes());
        secrecy = evaluator.join(secrecy, evaluator.join(key.secrecy, evaluator.surface_secrecy(&value)));
        let is_missing = inner.is_none();
        value = inner.unwrap_or_else(|| default.clone());
        if is_missing {
            break;
        }
    }
    evaluator.mark(&mut value, secrecy);
    Ok(value)
}

fn merge(evaluator: &mut Evaluator, args: &[Value], overwrites: bool) -> Result<Value> {
    let mut target = args[0].clone();
    for source in &args[1..] {
        if target.map().is_nil() && !source.map().is_nil() {
            target.data = Data::Map(Map::new());
        }
        merge_into(evaluator, &target.map(), source, overwrites, 0)?;
    }
    Ok(target)
}

/// Inner maps that the target lacks are shared with it, not copied.
fn merge_into(evaluator: &mut Evaluator, target: &Map, source: &Value, overwrites: bool, depth: usize) -> Result<()> {
    evaluator.check_value_depth(depth)?;
    let entries = evaluator.entries(&source.map())?;
    evaluator.mark_keys(target, evaluator.surface_secrecy(source));
    for (key, mut new) in entries {
        evaluator.inherit(&mut new, source);
        let old = target.get(&key).unwrap_or_default();
        let inner = old.as_map().filter(|old| !old.is_nil() && new.as_map().is_some());
        if let Some(inner) = inner {
            merge_into(evaluator, inner, &new, overwrites, depth + 1)?;
        }
        let replaces = if old.is_true() { overwrites && inner.is_none() } else { overwrites || !new.is_nil() };
        if replaces {
            evaluator.store(target, key, new)?;
        }
    }
    Ok(())
}

fn deep_copy(evaluator: &mut Evaluator, value: &Value, depth: usize, copied: &mut usize) -> Result<Value> {
    let mut copy = |key: &[u8], item: &Value| {
        *copied += 1;
        evaluator.spend(key.len() / 32)?;
        evaluator.check_value_depth(depth + 1)?;
        evaluator.reserve_items(*copied * 8)?;
        deep_copy(evaluator, item, depth + 1, copied)
    };
    let data = match &value.data {
        Data::List(list) if !list.is_empty() => {
            Data::List(List::of(list.ty(), list.iter().map(|item| copy(b"", item)).collect::<Result<_>>()?))
        }
        Data::Map(map) if !map.is_nil() => {
            let own = map.shallow_copy();
            map.try_for_each(|key, item| {
                let inner = copy(key, item)?;
                if matches!(inner.data, Data::List(_) | Data::Map(_)) {
                    own.insert(key.clone(), inner);
                }
                Ok(())
            })?;
            Data::Map(own)
        }
        other => other.clone(),
    };
    Ok(Value { data, ..*value })
}
