//! Amounts such as `500m` and `1.5Gi`.

/// In billionths, the finest that Kubernetes keeps. Larger amounts than fit here count as the largest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quantity(pub i128);

impl Quantity {
    pub const ZERO: Quantity = Quantity(0);
    pub const ONE: Quantity = Quantity(1_000_000_000);

    pub fn parse(text: &str) -> Option<Quantity> {
        let text = Some(text.trim_matches(' ')).filter(|text| !text.is_empty())?;
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let suffix = unsigned.trim_start_matches(|each: char| each.is_ascii_digit() || each == '.');
        let number = &unsigned[..unsigned.len() - suffix.len()];
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let place_in = |names: &[&str]| names.iter().position(|name| *name == suffix);
        let (exponent, shift) = if let Some(place) = place_in(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]) {
            (3 * place as i64 - 9, 0)
        } else if let Some(place) = place_in(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
            (0, 10 * (place + 1))
        } else {
            (i64::from(suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?), 0)
        };
        let fraction = Some(fraction.trim_end_matches('0')).filter(|fraction| !fraction.contains('.'))?;
        // Digits this far down cannot change the billionths.
        let fraction = &fraction[..fraction.len().min(27)];
        let append = |value: u128, digit: u8| value.saturating_mul(10).saturating_add(u128::from(digit - b'0'));
        let digits = whole.bytes().chain(fraction.bytes()).fold(0, append).saturating_mul(1 << shift);
        let places = exponent + 9 - fraction.len() as i64;
        let scale = 10u128.saturating_pow(places.unsigned_abs().min(40) as u32);
        let size = if places < 0 { digits.div_ceil(scale) } else { digits.saturating_mul(scale) };
        let size = i128::try_from(size).unwrap_or(i128::MAX);
        Some(Quantity(if text.starts_with('-') { -size } else { size }))
    }

    /// In thousandths, rounded away from zero, as the server keeps a container's resources.
    pub fn millis(self) -> i128 {
        self.0.signum() * self.0.unsigned_abs().div_ceil(1_000_000) as i128
    }
}

#[cfg(test)]
mod tests {
    use super::Quantity;

    #[test]
    fn every_notation_gives_the_exact_amount() {
        let amounts = [("0.5", 500), (".25", 250), ("2.", 2000), ("+2", 2000), ("100u", 1), ("-1500m", -1500)];
        for (text, millis) in amounts.into_iter().chain([("129e6", 129_000_000_000), ("1.5Ki", 1_536_000)]) {
            assert_eq!(Quantity::parse(text).map(Quantity::millis), Some(millis), "{text}");
        }
        for text in ["", "1K", "5MB", "1gi", "1 Gi", "1.2.3", "1e", "1,5"] {
            assert_eq!(Quantity::parse(text), None, "{text}");
        }
        assert!(Quantity::parse("1e999999") > Quantity::parse("8Ei"));
    }
}
