//! Sets of characters, and the escapes and brackets that name them.

use super::translate::{next, skip};
use super::{Error, unicode};

/// First and last code points.
pub type Ranges = Vec<(u32, u32)>;

const BAD_RANGE: Error = "invalid character class range";
const LAST: u32 = char::MAX as u32;

/// The ASCII classes, each as pairs of first and last characters.
const POSIX: [(&str, &str); 14] = [
    ("alnum", "09AZaz"),
    ("alpha", "AZaz"),
    ("ascii", "\0\x7f"),
    ("blank", "\t\t  "),
    ("cntrl", "\0\x1f\x7f\x7f"),
    ("digit", "09"),
    ("graph", "!~"),
    ("lower", "az"),
    ("print", " ~"),
    ("punct", "!/:@[`{~"),
    ("space", "\t\r  "),
    ("upper", "AZ"),
    ("word", "09AZ__az"),
    ("xdigit", "09AFaf"),
];

/// Its ranges are in order and apart.
pub struct Class(Ranges);

impl Class {
    pub fn of(mut ranges: Ranges, ignores_case: bool, is_negated: bool) -> Class {
        merge(&mut ranges);
        if ignores_case {
            unicode::add_other_cases(&mut ranges);
            merge(&mut ranges);
        }
        if is_negated {
            let starts = [0].into_iter().chain(ranges.iter().map(|range| range.1 + 1));
            let gaps = starts.zip(ranges.iter().map(|range| range.0).chain([LAST + 1]));
            ranges = gaps.filter(|(start, end)| start < end).map(|(start, end)| (start, end - 1)).collect();
        }
        Class(ranges)
    }

    pub fn write(&self, out: &mut String) {
        let push = |out: &mut String, character: char| {
            out.extend(r"\.+*?()|[]{}^$#&-~".contains(character).then_some('\\').into_iter().chain([character]));
        };
        // No text holds a surrogate.
        let as_chars = |&(first, last): &(u32, u32)| {
            (char::from_u32(first).unwrap_or('\u{e000}'), char::from_u32(last).unwrap_or('\u{d7ff}'))
        };
        let ranges: Vec<_> = self.0.iter().map(as_chars).filter(|(first, last)| first <= last).collect();
        match ranges[..] {
            [] => out.push_str(r"(?:\b\B)"),
            [(first, last)] if first == last => push(out, first),
            _ => {
                out.push('[');
                for (first, last) in ranges {
                    push(out, first);
                    out.push('-');
                    push(out, last);
                }
                out.push(']');
            }
        }
    }
}

fn merge(ranges: &mut Ranges) {
    crate::sort_by(ranges, Ord::cmp);
    ranges.dedup_by(|later, earlier| {
        let touches = later.0 <= earlier.1 + 1;
        earlier.1 = if touches { earlier.1.max(later.1) } else { earlier.1 };
        touches
    });
}

fn ascii(pairs: &str) -> Ranges {
    pairs.as_bytes().chunks(2).map(|pair| (pair[0].into(), pair[1].into())).collect()
}

/// Reads a class such as `\d` or `\p{Greek}`, if one is next.
pub fn named(rest: &mut &str, ignores_case: bool) -> Result<Option<Class>, Error> {
    let [b'\\', letter @ (b'd' | b'D' | b's' | b'S' | b'w' | b'W' | b'p' | b'P'), ..] = *rest.as_bytes() else {
        return Ok(None);
    };
    *rest = &rest[2..];
    let mut is_negated = letter.is_ascii_uppercase();
    let ranges = match letter.to_ascii_lowercase() {
        b'd' => ascii("09"),
        b's' => ascii("\t\n\x0c\r  "),
        b'w' => ascii("09AZ__az"),
        _ => {
            let mut name;
            (name, *rest) =
                if skip(rest, "{") { rest.split_once('}') } else { rest.split_at_checked(1) }.ok_or(BAD_RANGE)?;
            is_negated ^= skip(&mut name, "^");
            unicode::ranges(name).ok_or(BAD_RANGE)?
        }
    };
    Ok(Some(Class::of(ranges, ignores_case, is_negated)))
}

/// Reads a class such as `[:alpha:]`, if one is next.
fn posix(rest: &mut &str, ignores_case: bool) -> Result<Option<Class>, Error> {
    let Some((mut name, after)) = rest.strip_prefix("[:").and_then(|inner| inner.split_once(":]")) else {
        return Ok(None);
    };
    let is_negated = skip(&mut name, "^");
    let (_, pairs) = POSIX.iter().find(|(known, _)| *known == name).ok_or(BAD_RANGE)?;
    *rest = after;
    Ok(Some(Class::of(ascii(pairs), ignores_case, is_negated)))
}

/// Reads what follows an opening bracket.
pub fn bracketed(rest: &mut &str, ignores_case: bool) -> Result<Class, Error> {
    let character = |rest: &mut &str| match next(rest).ok_or("missing closing ]")? {
        '\\' => escaped(rest),
        other => Ok(other.into()),
    };
    let is_negated = skip(rest, "^");
    let mut ranges = Ranges::new();
    loop {
        if let Some(class) =
            posix(rest, ignores_case)?.map_or_else(|| named(rest, ignores_case), |class| Ok(Some(class)))?
        {
            ranges.extend(class.0);
            merge(&mut ranges);
        } else {
            let first = character(rest)?;
            let last = if !rest.starts_with("-]") && skip(rest, "-") { character(rest)? } else { first };
            ranges.push(Some((first, last)).filter(|_| first <= last).ok_or(BAD_RANGE)?);
        }
        if skip(rest, "]") {
            return Ok(Class::of(ranges, ignores_case, is_negated));
        }
    }
}

/// Reads the one character that follows a backslash.
pub fn escaped(rest: &mut &str) -> Result<u32, Error> {
    let digits = |rest: &mut &str, radix: u32, most: usize| {
        let text;
        (text, *rest) = rest.split_at(rest.chars().take(most).take_while(|digit| digit.is_digit(radix)).count());
        u32::from_str_radix(text, radix).ok().map(|code| (code, text.len()))
    };
    if let Some((code, length)) = digits(rest, 8, 3) {
        return Some(code)
            .filter(|_| code == 0 || length > 1)
            .ok_or("invalid escape sequence; Go has no back references");
    }
    let code = match next(rest).ok_or("trailing backslash at end of expression")? {
        'x' if skip(rest, "{") => {
            digits(rest, 16, usize::MAX).map(|hex| hex.0).filter(|code| *code <= LAST && skip(rest, "}"))
        }
        'x' => digits(rest, 16, 2).filter(|(_, length)| *length == 2).map(|hex| hex.0),
        letter if letter.is_ascii_alphanumeric() => "a_tnvfr".find(letter).map(|index| index as u32 + 7),
        other => other.is_ascii().then_some(other.into()),
    };
    code.ok_or("invalid escape sequence")
}
