//! Equality and order of values.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::rc::Rc;

use base::{Fault, Result};

use crate::{Data, Value, failure};

fn basic(value: &Value) -> Cow<'_, Data> {
    match &value.data {
        Data::Object(object) => object.underlying().map_or(Cow::Borrowed(&value.data), Cow::Owned),
        data => Cow::Borrowed(data),
    }
}

#[cold]
fn incompatible(a: &Value, b: &Value) -> Fault {
    let fault = failure(format!("incompatible types for comparison: {} and {}", a.type_name(), b.type_name()));
    match (&a.data, &b.data) {
        (Data::Float(_), Data::Int(..)) | (Data::Int(..), Data::Float(_)) => {
            fault.hint("numbers from a values file are floats; convert one side with `int` or `float64`")
        }
        _ => fault,
    }
}

/// The builtin `eq`.
pub(crate) fn equal(a: &Value, b: &Value) -> Result<bool> {
    let is_nil = |data: &Data| match data {
        Data::List(list) => list.is_nil(),
        Data::Map(map) => map.is_nil(),
        other => matches!(other, Data::Nil | Data::Missing),
    };
    Ok(match (&*basic(a), &*basic(b)) {
        (Data::Str(a), Data::Str(b)) => **a == **b,
        (Data::Bool(a), Data::Bool(b)) => a == b,
        (Data::Int(a, a_type), Data::Int(b, b_type)) => a_type.widen(*a) == b_type.widen(*b),
        (Data::Float(a), Data::Float(b)) => a == b,
        (Data::Complex(a, i), Data::Complex(b, j)) => (a, i) == (b, j),
        (x, y) if a.is_nil() || b.is_nil() => is_nil(x) && is_nil(y),
        _ if a.kind() != b.kind() => return Err(incompatible(a, b)),
        (Data::Object(x), Data::Object(y)) => {
            if a.kind() == "ptr" {
                Rc::ptr_eq(x, y)
            } else {
                deep_equal(a, b)
            }
        }
        (x, y) if is_nil(x) || is_nil(y) => is_nil(x) && is_nil(y),
        _ => return Err(failure(format!("non-comparable type {}", b.type_name()))),
    })
}

/// The order behind the builtin `lt`. There is none with NaN.
pub(crate) fn order(a: &Value, b: &Value) -> Result<Option<Ordering>> {
    let is_ordered = |data: &Data| matches!(data, Data::Str(_) | Data::Int(..) | Data::Float(_));
    match (&*basic(a), &*basic(b)) {
        (Data::Str(a), Data::Str(b)) => Ok(Some((**a).cmp(b))),
        (Data::Int(a, a_type), Data::Int(b, b_type)) => Ok(Some(a_type.widen(*a).cmp(&b_type.widen(*b)))),
        (Data::Float(a), Data::Float(b)) => Ok(a.partial_cmp(b)),
        (x, y) if is_ordered(x) && is_ordered(y) => Err(incompatible(a, b)),
        (x, _) => {
            Err(failure(format!("invalid type for comparison: {}", if is_ordered(x) { b } else { a }.type_name())))
        }
    }
}

/// Go's `reflect.DeepEqual`. It recurses, so one side must be a value that the evaluator has checked.
pub fn deep_equal(a: &Value, b: &Value) -> bool {
    match (&a.data, &b.data) {
        (Data::Str(a), Data::Str(b)) => **a == **b,
        _ if a.type_name() != b.type_name() => false,
        (Data::Bytes(a), Data::Bytes(b)) => a == b,
        (Data::List(a), Data::List(b)) => {
            a.is_nil() == b.is_nil() && a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| deep_equal(a, b))
        }
        (Data::Map(a), Data::Map(b)) => {
            let is_in_b = |key: &_, item: &_| b.get(key).filter(|other| deep_equal(item, other)).map(drop).ok_or(());
            a.is_same(b) || (a.is_nil() == b.is_nil() && a.len() == b.len() && a.try_for_each(is_in_b).is_ok())
        }
        (Data::Object(a), Data::Object(b)) => {
            a.string() == b.string() && a.fields().iter().zip(&b.fields()).all(|(a, b)| deep_equal(&a.1, &b.1))
        }
        _ => equal(a, b).unwrap_or(false),
    }
}
