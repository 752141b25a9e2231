//! The values of an expression.

use core::net::IpAddr;
use std::rc::Rc;

use ecow::EcoString;
use yaml::{Node, Scalar};

use super::{Context, Outcome, Stop};
use crate::inspect::validate::quantity::Quantity;
use crate::model::schema::json::formats::{self, is_date_time};

#[derive(Clone, Debug)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    /// Unsigned ones too.
    Int(i64),
    Double(f64),
    Text(EcoString),
    /// In nanoseconds, as is a timestamp.
    Duration(i128),
    Timestamp(i128),
    Quantity(Quantity),
    Ip(IpAddr),
    Cidr(IpAddr, u8),
    Type(&'static str),
    Optional(Option<Rc<Value<'a>>>),
    List(Rc<[Value<'a>]>),
    Map(Rc<[(Value<'a>, Value<'a>)]>),
    /// A part of the object, with its schema. Once it is read, only a map is still a node.
    Node(&'a Node, Option<&'a Node>),
}

impl<'a> Value<'a> {
    pub fn of(node: &'a Node, schema: Option<&'a Node>) -> Value<'a> {
        Value::Node(node, schema)
    }

    pub fn text(text: &str) -> Value<'a> {
        Value::Text(text.into())
    }

    pub fn optional(value: Option<Value<'a>>) -> Value<'a> {
        Value::Optional(value.map(Rc::new))
    }

    /// Gives a scalar or list of the object the type that its schema names.
    pub fn read(self, context: &Context) -> Outcome<'a> {
        let Value::Node(node, schema) = self else { return Ok(self) };
        let said = |keyword| schema.map_or("", |schema| schema.text_at(&[keyword]));
        if node.is_map() {
            return Ok(self);
        } else if node.is_seq() {
            let schema = schema.and_then(|schema| schema.get("items"));
            return Ok(Value::List(node.items().iter().map(|item| Value::of(item, schema)).collect()));
        } else if !(context.is_known)(node) {
            return Err(Stop::Pending);
        }
        let value = match (node.typed(), said("format")) {
            (Ok(Scalar::Null), _) => Some(Value::Null),
            (Ok(Scalar::Bool(value)), _) => Some(Value::Bool(value)),
            (Ok(Scalar::Int(value)), _) if said("type") == "number" => Some(Value::Double(value as f64)),
            (Ok(Scalar::Int(value)), _) => value.try_into().ok().map(Value::Int),
            (Ok(Scalar::Float(value)), _) => Some(Value::Double(value)),
            (_, "duration") => duration(node.text()),
            (_, "date-time") => timestamp(node.text()),
            (_, "date") => timestamp(&format!("{}T00:00:00Z", node.text())),
            (_, "byte") => None,
            _ => Some(Value::Text(node.shared_text())),
        };
        value.ok_or(Stop::Unsupported)
    }

    /// The keys and values of a map.
    pub fn entries(&self) -> Option<Vec<(Value<'a>, Value<'a>)>> {
        match self {
            Value::Map(entries) => Some(entries.to_vec()),
            Value::Node(map, schema) => {
                let entry = |entry: &'a yaml::Entry| (Value::of(&entry.key, None), member(*schema, entry));
                Some(map.entries().iter().map(entry).collect())
            }
            _ => None,
        }
    }

    /// The value of a map's key, or of an object's field. A field that is null counts as absent.
    pub fn get(&self, name: &str) -> Result<Option<Value<'a>>, Stop> {
        match self {
            Value::Node(map, schema) => {
                let has_fields = schema.is_some_and(|schema| schema.get("properties").is_some());
                let entry = map.entry(name).or_else(|| map.entry(&unescaped(name)).filter(|_| has_fields));
                Ok(entry.filter(|entry| !has_fields || !entry.value.is_null()).map(|entry| member(*schema, entry)))
            }
            Value::Map(entries) if entries.iter().all(|(key, _)| matches!(key, Value::Text(_))) => {
                let found = entries.iter().find(|(key, _)| matches!(key, Value::Text(key) if key == name));
                Ok(found.map(|(_, value)| value.clone()))
            }
            _ => Err(Stop::Unsupported),
        }
    }

    pub fn type_name(&self) -> Option<&'static str> {
        Some(match self {
            Value::Null => "null_type",
            Value::Bool(_) => "bool",
            Value::Int(_) => "int",
            Value::Double(_) => "double",
            Value::Text(_) => "string",
            Value::List(_) => "list",
            Value::Map(_) => "map",
            _ => return None,
        })
    }
}

fn member<'a>(schema: Option<&'a Node>, entry: &'a yaml::Entry) -> Value<'a> {
    let declared =
        |schema: &'a Node| schema.at(&["properties", entry.key.text()]).or_else(|| schema.get("additionalProperties"));
    Value::of(&entry.value, schema.and_then(declared))
}

/// A field whose name is not an identifier, or is a keyword, is written with escapes.
fn unescaped(name: &str) -> String {
    let mut parts = name.split("__");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    while let Some(escape) = parts.next() {
        plain.push_str(match escape {
            "underscores" => "__",
            "dot" => ".",
            "dash" => "-",
            "slash" => "/",
            keyword => keyword,
        });
        plain.extend(parts.next());
    }
    plain
}

pub fn duration<'a>(text: &str) -> Option<Value<'a>> {
    formats::duration(text).map(|nanoseconds| Value::Duration(nanoseconds.into()))
}

pub fn timestamp<'a>(text: &str) -> Option<Value<'a>> {
    let time: jiff::Timestamp = text.parse().ok().filter(|_| is_date_time(text))?;
    Some(Value::Timestamp(time.as_nanosecond()))
}
