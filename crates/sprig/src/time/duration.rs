//! Go's durations: nanoseconds in an `i64`.

use jiff::Timestamp;

pub const SECOND: i64 = 1_000_000_000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

fn saturate(nanoseconds: i128) -> i64 {
    nanoseconds.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

pub fn between(start: Timestamp, end: Timestamp) -> i64 {
    saturate(end.as_nanosecond() - start.as_nanosecond())
}

/// Rounds a half away from zero. `unit` must be positive.
pub fn round(nanoseconds: i64, unit: i64) -> i64 {
    let (nanoseconds, unit) = (i128::from(nanoseconds), i128::from(unit));
    saturate((nanoseconds + nanoseconds.signum() * (unit / 2)) / unit * unit)
}

/// Reads a text such as `-1.5h30m`.
pub fn parse(text: &str) -> Option<i64> {
    let is_numeric = |character: char| character == '.' || character.is_ascii_digit();
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    let mut sum: i128 = 0;
    if rest == "0" || rest.is_empty() {
        return rest.parse().ok();
    }
    while !rest.is_empty() {
        let (number, after) = rest.split_at(rest.find(|character| !is_numeric(character))?);
        let unit;
        (unit, rest) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let unit = match unit {
            "ns" => 1,
            "us" | "\u{b5}s" | "\u{3bc}s" => 1000,
            "ms" => 1_000_000,
            "s" => SECOND,
            "m" => MINUTE,
            "h" => HOUR,
            _ => return None,
        };
        number.parse::<f64>().ok()?;
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let fraction = &fraction[..fraction.len().min(18)];
        let digits = |text: &str| if text.is_empty() { Some(0) } else { text.parse::<u64>().ok() };
        let part = digits(fraction)? as f64 * (unit as f64 / 10f64.powi(fraction.len() as i32));
        sum = sum.checked_add(i128::from(digits(whole)?) * i128::from(unit) + part as i128)?;
    }
    if text.starts_with('-') { -sum } else { sum }.try_into().ok()
}

pub fn format(nanoseconds: i64) -> String {
    let (sign, total) = (if nanoseconds < 0 { "-" } else { "" }, nanoseconds.unsigned_abs());
    let decimal = |number: u64, places: u32| {
        let text = format!("{}.{:02$}", number / 10u64.pow(places), number % 10u64.pow(places), places as usize);
        text.trim_end_matches('0').trim_end_matches('.').to_owned()
    };
    let (minutes, seconds) = (total / MINUTE as u64, decimal(total % MINUTE as u64, 9));
    match total {
        1..1000 => format!("{sign}{total}ns"),
        1000..1_000_000 => format!("{sign}{}\u{b5}s", decimal(total, 3)),
        1_000_000..1_000_000_000 => format!("{sign}{}ms", decimal(total, 6)),
        _ if minutes == 0 => format!("{sign}{seconds}s"),
        _ if minutes < 60 => format!("{sign}{minutes}m{seconds}s"),
        _ => format!("{sign}{}h{}m{seconds}s", minutes / 60, minutes % 60),
    }
}

pub fn in_largest_unit(nanoseconds: i64) -> String {
    let units = [(365 * DAY, "y"), (30 * DAY, "mo"), (DAY, "d"), (HOUR, "h"), (MINUTE, "m"), (SECOND, "s")];
    let total = nanoseconds.unsigned_abs();
    let largest = units.into_iter().find(|(unit, _)| total > *unit as u64);
    largest.map_or_else(|| "0s".into(), |(unit, name)| format!("{}{name}", total / unit as u64))
}
