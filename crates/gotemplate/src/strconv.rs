//! Numbers and quoted strings as Go's `strconv` reads and writes them.

use std::io::Write;

use ecow::EcoBytes;

/// The first character of `bytes` and its length. A byte that starts no character is `None` with length 1.
pub fn decode_char(bytes: &[u8]) -> (Option<char>, usize) {
    match bytes.first() {
        Some(byte) if byte.is_ascii() => (Some(char::from(*byte)), 1),
        _ => {
            let first = bytes[..bytes.len().min(4)].utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
            (first, first.map_or(1, char::len_utf8))
        }
    }
}

/// The characters of a Go string, each with its bytes. A byte that is not UTF-8 reads as U+FFFD.
pub fn chars(mut bytes: &[u8]) -> impl Iterator<Item = (char, &[u8])> {
    std::iter::from_fn(move || {
        let (character, length) = decode_char(bytes);
        Some((character.unwrap_or(char::REPLACEMENT_CHARACTER), bytes.split_off(..length)?))
    })
}

pub fn push_char(out: &mut Vec<u8>, character: char) {
    out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
}

/// Appends formatted text, which cannot fail.
pub fn push_fmt(out: &mut Vec<u8>, text: std::fmt::Arguments) {
    _ = out.write_fmt(text);
}

/// Go's `unicode.IsPrint`.
pub fn is_print(character: char) -> bool {
    if character.is_ascii() {
        return !character.is_ascii_control();
    }
    // Past the start of a string, Rust escapes the same classes of characters.
    String::from_iter([' ', character]).escape_debug().nth(1) == Some(character)
}

/// Writes `text` as it stands between the quotes of a Go literal.
pub fn escape(out: &mut Vec<u8>, text: &[u8], quote: u8, only_ascii: bool) {
    let plain =
        text.iter().take_while(|byte| matches!(byte, b' '..=b'~') && **byte != quote && **byte != b'\\').count();
    out.extend_from_slice(&text[..plain]);
    for (character, bytes) in chars(&text[plain..]) {
        match bytes {
            [byte] if *byte == quote || *byte == b'\\' => out.extend_from_slice(&[b'\\', *byte]),
            [byte @ b' '..=b'~'] => out.push(*byte),
            [byte @ 7..=13] => out.extend_from_slice(&[b'\\', b"abtnvfr"[usize::from(byte - 7)]]),
            [byte] => push_fmt(out, format_args!("\\x{byte:02x}")),
            _ if !only_ascii && is_print(character) => out.extend_from_slice(bytes),
            [_, _, _, _] => push_fmt(out, format_args!("\\U{:08x}", u32::from(character))),
            _ => push_fmt(out, format_args!("\\u{:04x}", u32::from(character))),
        }
    }
}

/// `text` as a Go string literal.
pub fn quote(text: &[u8]) -> String {
    let mut out = Vec::with_capacity(text.len());
    escape(&mut out, text, b'"', false);
    format!("\"{}\"", String::from_utf8_lossy(&out))
}

/// Reads the escape after a backslash: its code, and whether that is a character and not a byte.
fn unescape(rest: &mut &[u8], quote: u8) -> Option<(u32, bool)> {
    let (skipped, digits, radix) = match *rest.first()? {
        b'x' => (1, 2, 16),
        b'u' => (1, 4, 16),
        b'U' => (1, 8, 16),
        b'0'..=b'7' => (0, 3, 8),
        letter => {
            *rest = &rest[1..];
            let control = b"abtnvfr".iter().position(|known| *known == letter).map(|index| index as u32 + 7);
            return control.or((letter == quote || letter == b'\\').then_some(letter.into())).map(|code| (code, false));
        }
    };
    let text = &rest.split_off(..skipped + digits)?[skipped..];
    let code = text.iter().try_fold(0, |code, digit| Some(code * radix + char::from(*digit).to_digit(radix)?))?;
    let is_char = digits > 3;
    (if is_char { char::from_u32(code).is_some() } else { code < 256 }).then_some((code, is_char))
}

/// The content of a literal in double quotes or back quotes.
pub(crate) fn unquote(literal: &[u8]) -> Option<EcoBytes> {
    let mut rest = &literal[1..literal.len() - 1];
    if literal[0] == b'`' {
        // Charts keep whole dashboards in such strings, so the text is copied in runs.
        let (mut out, mut start) = (EcoBytes::with_capacity(rest.len()), 0);
        for end in memchr::memchr_iter(b'\r', rest).chain([rest.len()]) {
            out.extend_from_slice(&rest[start..end]);
            start = end + 1;
        }
        return Some(out);
    }
    if rest.is_ascii() && !rest.contains(&b'\\') {
        return Some(rest.into());
    }
    let mut out = Vec::with_capacity(rest.len());
    while let Some((character, bytes)) = { chars(rest).next() } {
        rest = &rest[bytes.len()..];
        match if character == '\\' { unescape(&mut rest, b'"')? } else { (character.into(), true) } {
            (code, true) => push_char(&mut out, char::from_u32(code)?),
            (code, false) => out.push(code as u8),
        }
    }
    Some(out.into())
}

pub(crate) fn unquote_char(literal: &[u8]) -> Option<u32> {
    let inner = &literal[1..literal.len() - 1];
    let (character, bytes) = chars(inner).next()?;
    let mut rest = &inner[bytes.len()..];
    let code = if character == '\\' { unescape(&mut rest, b'\'')?.0 } else { character.into() };
    rest.is_empty().then_some(code)
}

fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(text))
}

/// An underscore may stand only between digits, or between a base prefix and a digit.
fn underscores_fit(unsigned: &str) -> bool {
    let bytes = unsigned.as_bytes();
    let has_prefix = matches!(bytes, [b'0', b'b' | b'B' | b'o' | b'O' | b'x' | b'X', ..]);
    let radix = if matches!(bytes, [b'0', b'x' | b'X', ..]) { 16 } else { 10 };
    let is_digit = |at: usize| bytes.get(at).is_some_and(|byte| char::from(*byte).is_digit(radix));
    let fits = |at: usize| at > 0 && (is_digit(at - 1) || (has_prefix && at == 2)) && is_digit(at + 1);
    (0..bytes.len()).filter(|at| bytes[*at] == b'_').all(fits)
}

/// An integer whose prefix gives its base, as `ParseInt` reads it with base 0. The caller checks the range.
pub fn parse_integer(text: &str) -> Option<i128> {
    let (is_negative, unsigned) = split_sign(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', _, ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', _, ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', _, ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        [] => return None,
        _ => (10, unsigned),
    };
    let add = |sum: i128, digit: char| sum.checked_mul(radix.into())?.checked_add(digit.to_digit(radix)?.into());
    let magnitude = digits.chars().filter(|digit| *digit != '_').try_fold(0, add)?;
    underscores_fit(unsigned).then_some(if is_negative { -magnitude } else { magnitude })
}

/// Go's `ParseFloat`. A number that is too large is an error.
pub fn parse_float(text: &str) -> Option<f64> {
    let (is_negative, unsigned) = split_sign(text);
    if !underscores_fit(unsigned) || unsigned.starts_with(['+', '-']) {
        return None;
    }
    let digits = unsigned.replace('_', "").to_ascii_lowercase();
    let magnitude = match digits.as_str() {
        "inf" | "infinity" => f64::INFINITY,
        "nan" => return (unsigned == text).then_some(f64::NAN),
        _ => digits.strip_prefix("0x").map_or_else(|| digits.parse().ok(), parse_hex).filter(|x| x.is_finite())?,
    };
    Some(if is_negative { -magnitude } else { magnitude })
}

fn parse_hex(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let mut digits = whole.chars().chain(fraction.chars()).peekable();
    digits.peek()?;
    let mantissa = digits.try_fold(0.0, |sum, digit| Some(sum * 16.0 + f64::from(digit.to_digit(16)?)))?;
    let exponent = exponent.parse::<i32>().ok()?.saturating_sub(4 * fraction.len() as i32);
    Some(mantissa * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

/// Go's `FormatFloat`. Without a precision it writes the fewest digits that read back as `number`.
pub fn format_float(number: f64, verb: u8, precision: Option<usize>) -> String {
    if !number.is_finite() {
        return (if number.is_nan() {
            "NaN"
        } else if number > 0.0 {
            "+Inf"
        } else {
            "-Inf"
        })
        .into();
    }
    let scientific = |precision: Option<usize>| {
        let text = precision.map_or_else(|| format!("{number:e}"), |precision| format!("{number:.precision$e}"));
        let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        (mantissa.to_owned(), exponent.parse::<i32>().unwrap_or(0))
    };
    let without_zeros = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }.to_owned()
    };
    let text = match verb.to_ascii_lowercase() {
        b'f' => return precision.map_or_else(|| number.to_string(), |precision| format!("{number:.precision$}")),
        b'e' => {
            let (mantissa, exponent) = scientific(precision);
            format!("{mantissa}e{exponent:+03}")
        }
        b'g' if precision.is_none() && (number == 0.0 || (1e-4..1e6).contains(&number.abs())) => number.to_string(),
        b'g' => {
            let digits = precision.map(|precision| precision.max(1));
            let (mantissa, exponent) = scientific(digits.map(|digits| digits - 1));
            match digits {
                Some(digits) if (-4..digits as i32).contains(&exponent) => {
                    without_zeros(&format!("{number:.*}", (digits as i32 - 1 - exponent) as usize))
                }
                _ => format!("{}e{exponent:+03}", without_zeros(&mantissa)),
            }
        }
        _ => format_binary(number, verb != b'b', precision),
    };
    if verb.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text }
}

/// The formats `b` and `x`, whose exponents are powers of two.
fn format_binary(number: f64, is_hex: bool, precision: Option<usize>) -> String {
    let sign = if number.is_sign_negative() { "-" } else { "" };
    let biased = (number.to_bits() >> 52 & 0x7ff) as i32;
    let mut mantissa = number.to_bits() & ((1 << 52) - 1) | u64::from(biased > 0) << 52;
    let mut exponent = biased.max(1) - 1023;
    if !is_hex {
        return format!("{sign}{mantissa}p{:+}", exponent - 52);
    }
    let shift = if mantissa == 0 { 0 } else { mantissa.leading_zeros() - 11 };
    mantissa <<= shift;
    exponent = if mantissa == 0 { 0 } else { exponent - shift as i32 };
    if let Some(dropped) = precision.filter(|digits| *digits < 13).map(|digits| 52 - 4 * digits) {
        mantissa = (mantissa + (1 << (dropped - 1)) - 1 + (mantissa >> dropped & 1)) >> dropped << dropped;
        if mantissa >> 53 == 1 {
            (mantissa, exponent) = (mantissa >> 1, exponent + 1);
        }
    }
    let fraction = format!("{:013x}", mantissa & ((1 << 52) - 1));
    let fraction = format!("{:0<1$}", fraction.trim_end_matches('0'), precision.unwrap_or(0));
    format!("{sign}0x{}{}{fraction}p{exponent:+03}", mantissa >> 52, if fraction.is_empty() { "" } else { "." })
}
