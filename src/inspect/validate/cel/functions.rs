//! CEL's own functions, and those that Kubernetes adds for strings, lists, sets, quantities, addresses and URLs.

use core::net::IpAddr;

use super::evaluate::{Evaluator, settle};
use super::operators::compare;
use super::value::Value::{self, *};
use super::value::{duration, timestamp};
use super::{Outcome, Stop};
use crate::inspect::validate::quantity;
use crate::model::schema::json::formats::has_scheme;

fn converted<'a>(value: Option<Value<'a>>, to: &str) -> Outcome<'a> {
    value.ok_or_else(|| Stop::Error(ecow::eco_format!("a value is not {to}")))
}

impl<'a> Evaluator<'a> {
    /// A method's receiver is the first argument.
    pub fn function(&mut self, name: &str, arguments: &[Value<'a>]) -> Outcome<'a> {
        Ok(match (name, arguments) {
            ("dyn", [value]) | ("int", [value @ Int(_)]) | ("double", [value @ Double(_)]) => value.clone(),
            ("duration", [value @ Duration(_)]) | ("timestamp", [value @ Timestamp(_)]) => value.clone(),
            ("type", [value]) => Type(value.type_name().ok_or(Stop::Unsupported)?),
            ("optional.none", []) => Optional(None),
            ("optional.of", [value]) => Value::optional(Some(value.clone())),
            ("hasValue", [Optional(value)]) => Bool(value.is_some()),
            ("value", [Optional(value)]) => converted(value.as_deref().cloned(), "there")?,
            ("int", [Double(value)]) if value.abs() < 9e18 => Int(*value as i64),
            ("double", [Int(value)]) => Double(*value as f64),
            ("string", [Int(value)]) => Value::text(&value.to_string()),
            ("string", [Bool(value)]) => Value::text(&value.to_string()),
            ("getHours", [Duration(length)]) => Int((length / 3_600_000_000_000) as i64),
            ("getMinutes", [Duration(length)]) => Int((length / 60_000_000_000) as i64),
            ("getSeconds", [Duration(length)]) => Int((length / 1_000_000_000) as i64),
            ("matches" | "find" | "findAll", [Text(text), Text(pattern)]) => {
                let regex = self.context.patterns.get(pattern).ok_or(Stop::Unsupported)?;
                let mut found = regex.find_all(text).map(|range| Value::text(&text[range]));
                match name {
                    "matches" => Bool(regex.is_match(text)),
                    "find" => found.next().unwrap_or(Value::text("")),
                    _ => List(found.collect()),
                }
            }
            (_, [Text(text), rest @ ..]) => of_text(name, text, rest)?,
            (_, [List(items), rest @ ..]) => self.of_list(name, items, rest)?,
            (_, [Quantity(amount), rest @ ..]) => of_quantity(name, amount.0, rest)?,
            ("size", [map]) => Int(map.entries().ok_or(Stop::Unsupported)?.len() as i64),
            _ => of_address(name, arguments)?,
        })
    }

    fn of_list(&mut self, name: &str, items: &[Value<'a>], rest: &[Value<'a>]) -> Outcome<'a> {
        let context = self.context;
        let read = || items.iter().map(|item| item.clone().read(context)).collect::<Result<Vec<_>, Stop>>();
        Ok(match (name, rest) {
            ("size", []) => Int(items.len() as i64),
            ("sets.contains", [List(others)]) => settle(false, others.iter().map(|other| self.holds(items, other)))?,
            ("sets.intersects", [List(others)]) => settle(true, others.iter().map(|other| self.holds(items, other)))?,
            ("sets.equivalent", [List(others)]) => {
                let pairs =
                    others.iter().map(|other| (items, other)).chain(items.iter().map(|item| (&others[..], item)));
                settle(false, pairs.map(|(list, item)| self.holds(list, item)))?
            }
            ("indexOf", [wanted]) => {
                let matches: Vec<bool> =
                    items.iter().map(|item| self.are_equal(item, wanted)).collect::<Result<_, _>>()?;
                Int(matches.iter().position(|is_equal| *is_equal).map_or(-1, |at| at as i64))
            }
            ("isSorted", []) => settle(false, read()?.windows(2).map(|pair| Ok(compare(&pair[0], &pair[1])?.is_le())))?,
            ("sum" | "min" | "max", []) => {
                let mut items = read()?.into_iter();
                let first = items.next().or((name == "sum").then_some(Int(0)));
                items.try_fold(converted(first, "there")?, |best, item| match name {
                    "sum" => self.operate("+", best, item),
                    _ => Ok(if compare(&item, &best)?.is_lt() == (name == "min") { item } else { best }),
                })?
            }
            ("join", [] | [Text(_)]) => {
                let text =
                    |item: Value| if let Text(text) = item { Ok(text.to_string()) } else { Err(Stop::Unsupported) };
                let texts: Vec<String> = read()?.into_iter().map(text).collect::<Result<_, _>>()?;
                let separator = rest.first().cloned().map_or(Ok(String::new()), text)?;
                self.spend(texts.len().saturating_mul(separator.len()) / 16)?;
                Value::text(&texts.join(&separator))
            }
            _ => return Err(Stop::Unsupported),
        })
    }
}

fn of_text<'a>(name: &str, text: &str, rest: &[Value]) -> Outcome<'a> {
    const MAX_REPLACED_BYTES: usize = 1 << 24;
    let place = |found: Option<usize>| Int(found.map_or(-1, |at| text[..at].chars().count() as i64));
    let slice = |start: i64, end: Option<i64>| {
        let offset =
            |at: i64| text.char_indices().map(|(offset, _)| offset).chain([text.len()]).nth(at.try_into().ok()?);
        let range = offset(start).zip(end.map_or(Some(text.len()), offset));
        converted(range.and_then(|(start, end)| text.get(start..end)).map(Value::text), "long enough")
    };
    Ok(match (name, rest) {
        ("size", []) => Int(text.chars().count() as i64),
        ("string", []) => Value::text(text),
        ("int", []) => converted(text.parse().ok().map(Int), "an integer")?,
        ("double", []) => converted(text.parse().ok().map(Double), "a number")?,
        ("duration", []) => converted(duration(text), "a duration")?,
        ("timestamp", []) => converted(timestamp(text), "a timestamp")?,
        ("contains", [Text(part)]) => Bool(text.contains(part.as_str())),
        ("startsWith", [Text(part)]) => Bool(text.starts_with(part.as_str())),
        ("endsWith", [Text(part)]) => Bool(text.ends_with(part.as_str())),
        ("indexOf", [Text(part)]) => place(text.find(part.as_str())),
        ("lastIndexOf", [Text(part)]) => place(text.rfind(part.as_str())),
        ("lowerAscii", []) => Value::text(&text.to_ascii_lowercase()),
        ("upperAscii", []) => Value::text(&text.to_ascii_uppercase()),
        ("trim", []) => Value::text(text.trim()),
        ("replace", [Text(old), Text(new)]) if text.len().saturating_mul(new.len()) < MAX_REPLACED_BYTES => {
            Value::text(&text.replace(old.as_str(), new))
        }
        ("split", [Text(by)]) if !by.is_empty() => List(text.split(by.as_str()).map(Value::text).collect()),
        ("split", [Text(by), Int(most)]) if !by.is_empty() => {
            List(text.splitn((*most).try_into().unwrap_or(usize::MAX), by.as_str()).map(Value::text).collect())
        }
        ("substring", [Int(start)]) => slice(*start, None)?,
        ("substring", [Int(start), Int(end)]) => slice(*start, Some(*end))?,
        ("charAt", [Int(at)]) if *at == text.chars().count() as i64 => Value::text(""),
        ("charAt", [Int(at)]) => slice(*at, Some(at.saturating_add(1)))?,
        ("isQuantity", []) => Bool(quantity::Quantity::parse(text).is_some()),
        ("quantity", []) => converted(quantity::Quantity::parse(text).map(Quantity), "a quantity")?,
        ("isIP", []) => Bool(ip(text).is_some()),
        ("ip", []) => converted(ip(text).map(Ip), "an IP address")?,
        ("isCIDR", []) => Bool(cidr(text).is_some()),
        ("cidr", []) => converted(cidr(text), "a range of addresses")?,
        // Go refuses some more, so the answer is given only where it is certain.
        ("isURL", []) if !has_scheme(text) && !text.starts_with(['/', '*']) => Bool(false),
        ("isURL", []) if text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b":/.-_?=&".contains(&byte)) => {
            Bool(true)
        }
        _ => return Err(Stop::Unsupported),
    })
}

fn of_quantity<'a>(name: &str, amount: i128, rest: &[Value]) -> Outcome<'a> {
    let one = quantity::Quantity::ONE.0;
    Ok(match (name, rest) {
        ("sign", []) => Int(amount.signum() as i64),
        ("asApproximateFloat", []) => Double(amount as f64 / one as f64),
        ("isGreaterThan", [Quantity(other)]) => Bool(amount > other.0),
        ("isLessThan", [Quantity(other)]) => Bool(amount < other.0),
        ("compareTo", [Quantity(other)]) => Int(amount.cmp(&other.0) as i64),
        ("add", [Quantity(other)]) => Quantity(quantity::Quantity(amount.saturating_add(other.0))),
        ("sub", [Quantity(other)]) => Quantity(quantity::Quantity(amount.saturating_sub(other.0))),
        _ => return Err(Stop::Unsupported),
    })
}

fn of_address<'a>(name: &str, arguments: &[Value]) -> Outcome<'a> {
    Ok(match (name, arguments) {
        ("family", [Ip(address)]) => Int(if address.is_ipv4() { 4 } else { 6 }),
        ("isLoopback", [Ip(address)]) => Bool(address.is_loopback()),
        ("isUnspecified", [Ip(address)]) => Bool(address.is_unspecified()),
        ("ip", [Cidr(address, _)]) => Ip(*address),
        ("prefixLength", [Cidr(_, length)]) => Int((*length).into()),
        _ => return Err(Stop::Unsupported),
    })
}

/// An IPv4 address inside an IPv6 one is refused.
fn ip(text: &str) -> Option<IpAddr> {
    text.parse().ok().filter(|address: &IpAddr| address.to_canonical() == *address)
}

fn cidr<'a>(text: &str) -> Option<Value<'a>> {
    let (address, written) = text.split_once('/')?;
    let (address, length) = (ip(address)?, written.parse::<u8>().ok()?);
    (length.to_string() == written && length <= if address.is_ipv4() { 32 } else { 128 })
        .then_some(Cidr(address, length))
}
