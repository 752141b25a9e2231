//! Comparison and arithmetic.

use std::cmp::Ordering;

use super::evaluate::{Evaluator, settle};
use super::value::Value::{self, *};
use super::{Outcome, Stop};

impl<'a> Evaluator<'a> {
    pub fn operate(&mut self, operator: &str, left: Value<'a>, right: Value<'a>) -> Outcome<'a> {
        Ok(match (operator, &left, &right) {
            ("==", ..) => Bool(self.are_equal(&left, &right)?),
            ("!=", ..) => Bool(!self.are_equal(&left, &right)?),
            ("<", ..) => Bool(compare(&left, &right)?.is_lt()),
            ("<=", ..) => Bool(compare(&left, &right)?.is_le()),
            (">", ..) => Bool(compare(&left, &right)?.is_gt()),
            (">=", ..) => Bool(compare(&left, &right)?.is_ge()),
            ("in", _, List(items)) => Bool(self.holds(items, &left)?),
            ("in", Text(key), map) => Bool(map.get(key)?.is_some()),
            (_, Int(a), Int(b)) => {
                let result = match operator {
                    "+" => a.checked_add(*b),
                    "-" => a.checked_sub(*b),
                    "*" => a.checked_mul(*b),
                    "/" => a.checked_div(*b),
                    _ => a.checked_rem(*b),
                };
                Int(result.ok_or_else(|| Stop::Error("a number overflows or is divided by zero".into()))?)
            }
            ("+", Double(a), Double(b)) => Double(a + b),
            ("-", Double(a), Double(b)) => Double(a - b),
            ("*", Double(a), Double(b)) => Double(a * b),
            ("/", Double(a), Double(b)) => Double(a / b),
            ("+", Text(a), Text(b)) => Text(ecow::eco_format!("{a}{b}")),
            ("+", List(a), List(b)) => List(a.iter().chain(b.iter()).cloned().collect()),
            ("+", Duration(a), Duration(b)) => Duration(a.saturating_add(*b)),
            ("+", Timestamp(a), Duration(b)) | ("+", Duration(a), Timestamp(b)) => Timestamp(a.saturating_add(*b)),
            ("-", Duration(a), Duration(b)) | ("-", Timestamp(a), Timestamp(b)) => Duration(a.saturating_sub(*b)),
            ("-", Timestamp(a), Duration(b)) => Timestamp(a.saturating_sub(*b)),
            _ => return Err(Stop::Unsupported),
        })
    }

    pub fn holds(&mut self, items: &[Value<'a>], wanted: &Value<'a>) -> Result<bool, Stop> {
        Ok(matches!(settle(true, items.iter().map(|item| self.are_equal(item, wanted)))?, Bool(true)))
    }

    pub fn are_equal(&mut self, left: &Value<'a>, right: &Value<'a>) -> Result<bool, Stop> {
        self.spend(1)?;
        let (left, right) = (left.clone().read(self.context)?, right.clone().read(self.context)?);
        let all = |outcome: Outcome| Ok(matches!(outcome?, Bool(true)));
        match (&left, &right) {
            (Null, Null) | (Optional(None), Optional(None)) => Ok(true),
            (Optional(Some(a)), Optional(Some(b))) => self.are_equal(a, b),
            (Type(a), Type(b)) => Ok(a == b),
            (Ip(a), Ip(b)) => Ok(a == b),
            (Cidr(a, a_length), Cidr(b, b_length)) => Ok((a, a_length) == (b, b_length)),
            (List(a), List(b)) if a.len() == b.len() => {
                let in_order = all(settle(false, a.iter().zip(b.iter()).map(|(a, b)| self.are_equal(a, b))))?;
                // The order does not count in a list that its schema calls a set or a map.
                if !in_order && all(settle(false, a.iter().map(|item| self.holds(b, item))))? {
                    return Err(Stop::Unsupported);
                }
                Ok(in_order)
            }
            _ => match (left.entries(), right.entries()) {
                (Some(a), Some(b)) if a.len() == b.len() => {
                    let is_shared = |(key, value): &(Value<'a>, Value<'a>)| match key.clone().read(self.context)? {
                        Text(key) => right.get(&key)?.map_or(Ok(false), |other| self.are_equal(value, &other)),
                        _ => Err(Stop::Unsupported),
                    };
                    all(settle(false, a.iter().map(is_shared)))
                }
                _ => Ok(compare(&left, &right).is_ok_and(Ordering::is_eq)),
            },
        }
    }
}

pub fn compare(left: &Value, right: &Value) -> Result<Ordering, Stop> {
    let order = match (left, right) {
        (Bool(a), Bool(b)) => a.partial_cmp(b),
        (Int(a), Int(b)) => a.partial_cmp(b),
        (Int(a), Double(b)) => (*a as f64).partial_cmp(b),
        (Double(a), Int(b)) => a.partial_cmp(&(*b as f64)),
        (Double(a), Double(b)) => a.partial_cmp(b),
        (Text(a), Text(b)) => a.partial_cmp(b),
        (Duration(a), Duration(b)) | (Timestamp(a), Timestamp(b)) => a.partial_cmp(b),
        (Quantity(a), Quantity(b)) => a.partial_cmp(b),
        _ => None,
    };
    order.ok_or(Stop::Unsupported)
}
