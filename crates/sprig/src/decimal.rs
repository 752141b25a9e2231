//! Arithmetic on floats, done exactly on their shortest decimal forms, so that 0.1 + 0.2 is 0.3.

use base::Result;
use gotemplate::{Evaluator, Function, Value, failure};
use num_bigint::BigInt;

use crate::ANY;
use crate::convert::to_float;

/// A quotient is rounded to this many places.
const PLACES: i32 = 16;
/// Far beyond what a float can hold, and small enough that each operation is quick.
const MAX_DIGITS: u64 = 10_000;

pub static FUNCTIONS: &[Function] = &[
    Function::new("addf", &[], |evaluator, args| fold(evaluator, &0.0.into(), args, Decimal::add)).variadic(ANY),
    Function::new("add1f", &[ANY], |evaluator, args| fold(evaluator, &1.0.into(), args, Decimal::add)),
    Function::new("subf", &[ANY], |evaluator, args| fold(evaluator, &args[0], &args[1..], Decimal::subtract))
        .variadic(ANY),
    Function::new("mulf", &[ANY], |evaluator, args| fold(evaluator, &args[0], &args[1..], Decimal::multiply))
        .variadic(ANY),
    Function::new("divf", &[ANY], |evaluator, args| fold(evaluator, &args[0], &args[1..], Decimal::divide))
        .variadic(ANY),
];

fn fold(
    evaluator: &mut Evaluator,
    first: &Value,
    rest: &[Value],
    apply: fn(Decimal, Decimal) -> Result<Decimal>,
) -> Result<Value> {
    let mut result = Decimal::of(first)?;
    for operand in rest {
        result = apply(result, Decimal::of(operand)?)?;
        let digits = result.digits.bits() / 3 + u64::from(result.exponent.unsigned_abs());
        if digits > MAX_DIGITS {
            bail!(Limit, "a decimal number has more than the limit of {MAX_DIGITS} digits");
        }
        evaluator.spend(10 + digits as usize)?;
    }
    Ok(format!("{}e{}", result.digits, result.exponent).parse().unwrap_or(f64::NAN).into())
}

struct Decimal {
    digits: BigInt,
    exponent: i32,
}

impl Decimal {
    fn of(value: &Value) -> Result<Decimal> {
        let text = format!("{:e}", to_float(value));
        let parts = text.split_once('e').and_then(|(mantissa, exponent)| {
            let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
            Some(Decimal {
                digits: mantissa.replace('.', "").parse().ok()?,
                exponent: exponent.parse::<i32>().ok()? - places,
            })
        });
        parts.ok_or_else(|| failure(format!("cannot create a decimal from {text}")))
    }

    /// The digits for an exponent that is no larger than its own.
    fn digits_at(&self, exponent: i32) -> BigInt {
        &self.digits * BigInt::from(10).pow(self.exponent.abs_diff(exponent))
    }

    fn add(self, other: Decimal) -> Result<Decimal> {
        let exponent = self.exponent.min(other.exponent);
        Ok(Decimal { digits: self.digits_at(exponent) + other.digits_at(exponent), exponent })
    }

    fn subtract(self, other: Decimal) -> Result<Decimal> {
        self.add(Decimal { digits: -other.digits, ..other })
    }

    fn multiply(self, other: Decimal) -> Result<Decimal> {
        Ok(Decimal { digits: self.digits * other.digits, exponent: self.exponent + other.exponent })
    }

    /// Rounds a half away from zero.
    fn divide(mut self, other: Decimal) -> Result<Decimal> {
        self.exponent += PLACES;
        let exponent = self.exponent.min(other.exponent);
        let doubled: BigInt = self.digits_at(exponent) * 2;
        let halves = doubled.checked_div(&other.digits_at(exponent)).ok_or_else(|| failure("decimal division by 0"))?;
        Ok(Decimal { digits: &halves / 2 + &halves % 2, exponent: -PLACES })
    }
}
