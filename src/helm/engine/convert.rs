//! Between YAML nodes and the values of templates, with their positions and secret marks.

use base64::prelude::{BASE64_STANDARD, Engine};
use ecow::{EcoString, EcoVec, eco_format};
use gotemplate::{Data, Evaluator, List, Map, Value};
use yaml::{Entry, Node, Scalar, Secrecy, Style, Tag};

use crate::helm::values::is_integer;

/// `node` is in normal form.
pub fn to_value(evaluator: &Evaluator, node: &Node) -> Value {
    let data = match node.value() {
        yaml::Value::Map { entries, .. } => {
            let map: Map = entries.iter().map(|it| (it.key.text(), to_value(evaluator, &it.value))).collect();
            for entry in entries.iter().filter(|entry| entry.key.secrecy.is_secret()) {
                evaluator.mark_keys(&map, entry.key.secrecy);
            }
            Data::Map(map)
        }
        yaml::Value::Seq { items, .. } => Data::List(items.iter().map(|it| to_value(evaluator, it)).collect::<List>()),
        yaml::Value::Scalar { text, .. } => match node.typed() {
            Ok(Scalar::Null) => Data::Nil,
            Ok(Scalar::Bool(truth)) => Data::Bool(truth),
            Ok(Scalar::Int(whole)) if is_integer(node) => Value::int64(whole as i64).data,
            Ok(Scalar::Int(whole)) => Data::Float(whole as f64),
            Ok(Scalar::Float(number)) => Data::Float(number),
            _ => Value::from(text.as_str()).data,
        },
    };
    Value { data, pos: node.pos, secrecy: node.secrecy }
}

/// `value` as JSON sees it, with keys in byte order. `outer` is the mark of what holds it. The evaluator must have
/// checked that it is neither too deep nor too large. A collection gets its mark too, for it may be empty.
pub fn to_node(evaluator: &Evaluator, value: &Value, outer: Secrecy) -> Node {
    let (pos, secrecy) = (value.pos, evaluator.join(outer, evaluator.surface_secrecy(value)));
    let scalar = |text: EcoString, tag| Node::tagged(text, tag, pos).with_secrecy(secrecy);
    let entry = |key: &[u8], item: &Value| Entry {
        key: Node::string(text_of(key), item.pos).with_secrecy(secrecy),
        value: to_node(evaluator, item, secrecy),
    };
    let map = |entries: EcoVec<Entry>| Node::new(yaml::Value::map(entries, Style::Plain), pos).with_secrecy(secrecy);
    match &value.data {
        Data::Str(text) => scalar(text_of(text), Tag::Str),
        Data::Bool(truth) => scalar(if *truth { "true" } else { "false" }.into(), Tag::Bool),
        Data::Int(bits, kind) => scalar(eco_format!("{}", kind.widen(*bits)), Tag::Int),
        Data::Float(number) => scalar(yaml::format_float(*number).into(), Tag::Float),
        // JSON refuses a complex number, as it does this one.
        Data::Complex(..) => scalar(".nan".into(), Tag::Float),
        Data::Bytes(bytes) => scalar(BASE64_STANDARD.encode(&bytes[..]).into(), Tag::Str),
        Data::List(list) if !list.is_nil() => {
            Node::seq(list.iter().map(|item| to_node(evaluator, item, secrecy)), pos).with_secrecy(secrecy)
        }
        Data::Map(fields) if !fields.is_nil() => map(fields.entries().iter().map(|(key, it)| entry(key, it)).collect()),
        Data::Object(object) => match object.json().or_else(|| object.underlying().map(Value::from)) {
            Some(shown) => to_node(evaluator, &shown, secrecy),
            None => {
                let mut fields = object.fields();
                fields.retain(|(name, _)| name.starts_with(char::is_uppercase));
                fields.sort_by_key(|(name, _)| *name);
                map(fields.iter().map(|(name, field)| entry(name.as_bytes(), field)).collect())
            }
        },
        Data::Missing | Data::Nil | Data::List(_) | Data::Map(_) => scalar("null".into(), Tag::Null),
    }
}

fn text_of(bytes: &[u8]) -> EcoString {
    str::from_utf8(bytes).map_or_else(|_| yaml::replace_invalid_bytes(bytes).into(), EcoString::from)
}
