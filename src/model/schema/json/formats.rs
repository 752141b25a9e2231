//! The values of `format`. One that is not known here passes, as it does in helm and the API server.

use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use base::go::decode_base64;

use super::{Draft, Patterns};

pub(super) fn fits(draft: Draft, format: &str, text: &str, patterns: &Patterns) -> bool {
    let matches = |pattern| patterns.get(pattern).is_none_or(|regex| regex.is_match(text));
    let is_kubernetes = draft == Draft::Kubernetes;
    match format {
        // From this draft on, a format only describes.
        _ if draft >= Draft::V2019 => true,
        "date" => is_date(text),
        "date-time" => is_date_time(text),
        "ipv4" if is_kubernetes => lenient_ip(text).is_some() && text.contains('.'),
        "ipv4" => text.parse::<Ipv4Addr>().is_ok(),
        "ipv6" => text.parse::<Ipv6Addr>().is_ok(),
        "email" => text.rsplit_once('@').is_some_and(|(user, host)| !user.is_empty() && !host.is_empty()),
        "hostname" => is_hostname(text, is_kubernetes),
        "uuid" => matches("^[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}$"),
        _ if is_kubernetes => match format {
            "byte" => decode_base64(text).is_some(),
            "datetime" => is_date_time(text),
            "duration" => {
                duration(text).is_some() || matches(r"(?i)\d\s*(ns|nano|us|µs|[smhdw]\b|ms|mi|sec|hr|hour|day|wk|week)")
            }
            "cidr" => lenient_cidr(text).is_some(),
            "uri" => has_scheme(text) || text.starts_with('/') || text == "*",
            _ => true,
        },
        "time" => is_time(text),
        "duration" => matches(r"^P(\d+W|(\d+[YMD])+(T(\d+[HMS])+)?|T(\d+[HMS])+)$"),
        "uri" | "iri" => has_scheme(text) && !text.contains(char::is_control),
        "uri-reference" | "iri-reference" => !text.contains(|each: char| each == '\\' || each.is_control()),
        "json-pointer" => matches("^(/([^~/]|~[01])*)*$"),
        "semver" => matches(r"^(0|[1-9]\d*)(\.(0|[1-9]\d*)){2}(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$"),
        "regex" => patterns.get(text).is_some(),
        _ => true,
    }
}

pub fn has_scheme(url: &str) -> bool {
    url.split_once(':').is_some_and(|(scheme, _)| {
        scheme.starts_with(|first: char| first.is_ascii_alphabetic())
            && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
    })
}

fn is_hostname(text: &str, allows_unicode: bool) -> bool {
    let is_allowed = |each: char| each.is_ascii_alphanumeric() || each == '-' || (allows_unicode && !each.is_ascii());
    let is_label = |label: &str| {
        (1..=63).contains(&label.len()) && label.trim_matches('-') == label && label.chars().all(is_allowed)
    };
    text.len() <= 255 && text.strip_suffix('.').unwrap_or(text).split('.').all(is_label)
}

fn is_date(text: &str) -> bool {
    text.len() == 10 && text.as_bytes()[4] == b'-' && text.parse::<jiff::civil::Date>().is_ok()
}

fn is_time(text: &str) -> bool {
    let are_within = |text: &str, limits: &[u8]| {
        let is_within = |(part, most): (&str, &u8)| part.len() == 2 && part.parse().is_ok_and(|it: u8| it <= *most);
        text.split(':').count() == limits.len() && text.split(':').zip(limits).all(is_within)
    };
    let Some((clock, zone)) = text.split_once(['Z', 'z', '+', '-']) else { return false };
    let (clock, fraction) = clock.split_once('.').unwrap_or((clock, "0"));
    are_within(clock, &[23, 59, 60])
        && !fraction.is_empty()
        && fraction.bytes().all(|byte| byte.is_ascii_digit())
        && if text.contains(['Z', 'z']) { zone.is_empty() } else { are_within(zone, &[24, 60]) }
}

/// RFC 3339.
pub fn is_date_time(text: &str) -> bool {
    text.split_once(['T', 't']).is_some_and(|(date, time)| is_date(date) && is_time(time))
}

/// The nanoseconds of a duration in Go's form, such as `1h30m`.
pub fn duration(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" || rest.is_empty() {
        return (rest == "0").then_some(0);
    }
    let (is_numeric, mut total) = (|each: char| each.is_ascii_digit() || each == '.', 0.0);
    while !rest.is_empty() {
        let (count, after) = rest.split_at(rest.find(|each| !is_numeric(each))?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let unit = match unit {
            "ns" => 1.0,
            "us" | "µs" | "μs" => 1e3,
            "ms" => 1e6,
            "s" => 1e9,
            "m" => 60e9,
            "h" => 3600e9,
            _ => return None,
        };
        total += (count.parse::<f64>().ok()? * unit).round();
        rest = after;
    }
    (total <= i64::MAX as f64).then_some(if text.starts_with('-') { -total } else { total } as i64)
}

/// An address as Kubernetes reads its older fields, where a number may have leading zeros.
pub fn lenient_ip(text: &str) -> Option<IpAddr> {
    text.parse().ok().or_else(|| {
        let byte = |part: &str| part.parse().ok().filter(|_| !part.starts_with('+'));
        let bytes: Vec<u8> = text.split('.').map(byte).collect::<Option<_>>()?;
        <[u8; 4]>::try_from(bytes).ok().map(IpAddr::from)
    })
}

/// An address and the length of its prefix.
pub fn lenient_cidr(text: &str) -> Option<(IpAddr, u8)> {
    let (address, length) = text.split_once('/').filter(|(_, length)| !length.starts_with('+'))?;
    let (address, length) = (lenient_ip(address)?, length.parse().ok()?);
    (length <= if address.is_ipv4() { 32 } else { 128 }).then_some((address, length))
}
