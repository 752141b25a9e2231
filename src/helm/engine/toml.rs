//! `toToml` and `fromToml`.

use std::fmt::Write;

use base::Pos;
use toml::de::{DeTable, DeValue};
use yaml::{Entry, Node, Tag};

type Written = Result<(), &'static str>;

/// Prints as helm's library does: plain fields first, then indented tables. Keys must be in byte order.
pub fn write(value: &Node) -> Result<String, &'static str> {
    let mut out = String::new();
    match value {
        _ if value.is_map() => table(value, &mut Vec::new(), &mut out)?,
        _ if is_list_of_tables(value) => return Err("toml: top-level values must be Go maps or structs"),
        _ => inline(value, &mut out)?,
    }
    Ok(out)
}

fn is_list_of_tables(value: &Node) -> bool {
    !value.items().is_empty() && value.items().iter().all(Node::is_map)
}

/// The entries that fit a line, then the tables.
fn sections(map: &Node) -> (Vec<&Entry>, Vec<&Entry>) {
    map.entries().iter().partition(|entry| !entry.value.is_map() && !is_list_of_tables(&entry.value))
}

fn table(map: &Node, path: &mut Vec<String>, out: &mut String) -> Written {
    let (indent, (fields, tables)) = ("  ".repeat(path.len()), sections(map));
    for entry in fields.into_iter().filter(|entry| !entry.value.is_null()) {
        _ = write!(out, "{indent}{} = ", key(entry));
        inline(&entry.value, out)?;
        out.push('\n');
    }
    for entry in tables {
        path.push(key(entry));
        let is_list = entry.value.is_seq();
        let (members, open, close) = match is_list {
            true => (entry.value.items(), "[[", "]]"),
            false => (std::slice::from_ref(&entry.value), "[", "]"),
        };
        for member in members {
            if !out.is_empty() && (is_list || path.len() == 1) {
                out.push('\n');
            }
            _ = writeln!(out, "{indent}{open}{}{close}", path.join("."));
            table(member, path, out)?;
        }
        path.pop();
    }
    Ok(())
}

fn inline(value: &Node, out: &mut String) -> Written {
    let text = value.text();
    match value.resolved_tag() {
        Tag::Implicit if value.is_seq() => {
            out.push('[');
            for (index, item) in value.items().iter().enumerate() {
                out.push_str(if index > 0 { ", " } else { "" });
                inline(item, out)?;
            }
            out.push(']');
        }
        Tag::Implicit => {
            out.push('{');
            let (fields, tables) = sections(value);
            for (entry, number) in fields.into_iter().chain(tables).zip(1..).filter(|(it, _)| !it.value.is_null()) {
                _ = write!(out, "{} = ", key(entry));
                inline(&entry.value, out)?;
                // A null is left out, but the comma before it is not.
                out.push_str(if number < value.entries().len() { ", " } else { "" });
            }
            out.push('}');
        }
        Tag::Null => return Err("toml: cannot encode array with nil element"),
        Tag::Float if text.ends_with("inf") || text == ".nan" => out.push_str(&text.replace('.', "")),
        Tag::Float if !text.contains(['.', 'e']) => _ = write!(out, "{text}.0"),
        Tag::Bool | Tag::Int | Tag::Float => out.push_str(text),
        _ => out.push_str(&quoted(text)),
    }
    Ok(())
}

fn key(entry: &Entry) -> String {
    let text = entry.key.text();
    let is_bare = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if is_bare { text.to_owned() } else { quoted(text) }
}

/// JSON's escapes are TOML's too, which also refuses a bare U+007F.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7F', "\\u007f")
}

/// Whole numbers come back as [`is_integer`](crate::helm::values::is_integer) knows them, and dates as text.
pub fn read(text: &str) -> Result<Node, String> {
    let table = DeTable::parse(text).map_err(|error| format!("toml: {}", error.message()))?;
    Ok(node(&DeValue::Table(table.into_inner())))
}

fn node(value: &DeValue) -> Node {
    let pos = Pos::NONE;
    match value {
        DeValue::String(text) => Node::string(&**text, pos),
        DeValue::Integer(whole) => match i64::from_str_radix(whole.as_str(), whole.radix()) {
            Ok(whole) => Node::tagged(whole.to_string(), Tag::Untyped, pos),
            Err(_) => Node::tagged(whole.as_str(), Tag::Float, pos),
        },
        DeValue::Float(float) => Node::tagged(float.as_str(), Tag::Float, pos),
        DeValue::Boolean(truth) => Node::tagged(truth.to_string(), Tag::Bool, pos),
        DeValue::Datetime(time) => Node::string(time.to_string(), pos),
        DeValue::Array(items) => Node::seq(items.iter().map(|item| node(item.get_ref())), pos),
        DeValue::Table(fields) => {
            Node::map(fields.iter().map(|(key, field)| (&**key.get_ref(), node(field.get_ref()))), pos)
        }
    }
}
