//! Numbers as Go reads and prints them.

use super::Scalar;

/// Reads an integer in any of Go's notations, or a decimal float. Underscores count for nothing.
pub(super) fn parse(text: &str) -> Option<Scalar<'static>> {
    if !text
        .bytes()
        .all(|byte| byte.is_ascii_hexdigit() || matches!(byte, b'+' | b'-' | b'.' | b'_' | b'x' | b'X' | b'o' | b'O'))
    {
        return None;
    }
    if text.bytes().all(|byte| byte != b'_') {
        return parse_integer(text).map(Scalar::Int).or_else(|| parse_float(text).map(Scalar::Float));
    }
    // After a leading point go-yaml leaves underscores to Go, which takes them only between digits.
    let is_digit_at = |index: usize| text.as_bytes().get(index).is_some_and(u8::is_ascii_digit);
    let between_digits = |(index, _)| is_digit_at(index - 1) && is_digit_at(index + 1);
    if text.starts_with('.') && !text.match_indices('_').all(between_digits) {
        return None;
    }
    parse(&text.replace('_', ""))
}

fn parse_integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let has_sign = unsigned.len() < text.len();
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with(['+', '-']) {
        // go-yaml lets a sign follow these two prefixes.
        let allowed = text.starts_with("0b") || text.starts_with("0o");
        return i64::from_str_radix(digits, radix).ok().filter(|_| allowed).map(i128::from);
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let value = if text.starts_with('-') { -magnitude } else { magnitude };
    (!has_sign || i64::try_from(value).is_ok()).then_some(value)
}

fn parse_float(text: &str) -> Option<f64> {
    text.parse().ok().filter(|value: &f64| value.is_finite())
}

/// A float as go-yaml prints it: the shortest digits that read back, with an exponent below 1e-4 and from 1e6.
pub fn format_float(value: f64) -> String {
    match value {
        f64::INFINITY => ".inf".into(),
        f64::NEG_INFINITY => "-.inf".into(),
        _ if value.is_nan() => ".nan".into(),
        _ if value == 0.0 || (1e-4..1e6).contains(&value.abs()) => value.to_string(),
        _ => with_exponent(value, 2),
    }
}

/// A finite float as Go's JSON encoder prints it.
pub(super) fn format_json_float(value: f64) -> String {
    if value == 0.0 || (1e-6..1e21).contains(&value.abs()) { value.to_string() } else { with_exponent(value, 1) }
}

fn with_exponent(value: f64, width: usize) -> String {
    let text = format!("{value:e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let (sign, exponent) = exponent.strip_prefix('-').map_or(('+', exponent), |exponent| ('-', exponent));
    format!("{digits}e{sign}{exponent:0>width$}")
}

/// The integer that a float's JSON form reads back as, if it does.
pub(super) fn as_whole(value: f64) -> Option<i128> {
    let fits = |whole: &i128| (i128::from(i64::MIN)..=i128::from(u64::MAX)).contains(whole);
    (value.fract() == 0.0).then(|| format_json_float(value))?.parse().ok().filter(fits)
}
