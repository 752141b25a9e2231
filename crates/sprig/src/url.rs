//! URLs as Go's `net/url` splits and joins them. It does not normalise them, as the WHATWG standard would.

use base::Result;
use gotemplate::strconv::push_fmt;
use gotemplate::{Evaluator, Function, Map, Param, Value, failure};

use crate::STRING;

pub static FUNCTIONS: &[Function] = &[
    Function::new("urlParse", &[STRING], |_, args| {
        parse(&args[0].text()).map_err(|why| failure(format!("unable to parse url: {why}")))
    }),
    Function::new("urlJoin", &[Param::MAP], join),
    Function::new("getHostByName", &[STRING], |_, _| Ok("".into())),
];

type Parsed<T> = std::result::Result<T, &'static str>;

// What each part may hold unescaped, beside letters, digits and `-_.~`.
const IN_HOST: &[u8] = b"!$&'()*+,;=:[]<>\"";
const IN_USER: &[u8] = b"$&+,;=";
const IN_PATH: &[u8] = b"$&+,/:;=@";
const IN_FRAGMENT: &[u8] = b"$&+,/:;=?@!()*";

fn is_plain(byte: u8, allowed: &[u8]) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || allowed.contains(&byte)
}

fn escape(text: &[u8], allowed: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    for byte in text {
        if is_plain(*byte, allowed) { out.push(*byte) } else { push_fmt(&mut out, format_args!("%{byte:02X}")) }
    }
    out
}

fn unescape(text: &str) -> Parsed<Vec<u8>> {
    let mut pieces = text.as_bytes().split(|byte| *byte == b'%');
    let mut out = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let byte = piece.get(..2).and_then(|digits| data_encoding::HEXLOWER_PERMISSIVE.decode(digits).ok());
        out.extend(byte.ok_or("invalid URL escape")?);
        out.extend_from_slice(&piece[2..]);
    }
    Ok(out)
}

/// The user and password, escaped afresh.
fn user_info(text: &str) -> Parsed<Vec<u8>> {
    if !text.bytes().all(|byte| is_plain(byte, b":!$&'()*+,;=%@")) {
        return Err("invalid userinfo");
    }
    let parts: Parsed<Vec<_>> = text.splitn(2, ':').map(|part| Ok(escape(&unescape(part)?, IN_USER))).collect();
    Ok(parts?.join(&b':'))
}

/// The host with its port, and without.
fn host(text: &str, scheme: &str) -> Parsed<(Vec<u8>, Vec<u8>)> {
    let (name, port) = match text.strip_prefix('[') {
        Some(inner) => {
            let (name, port) = inner.rsplit_once(']').ok_or("missing ']' in host")?;
            name.split("%25")
                .next()
                .and_then(|address| address.parse::<std::net::Ipv6Addr>().ok())
                .ok_or("invalid host")?;
            (name, port)
        }
        None if text.contains('[') => return Err("invalid IP-literal"),
        // Only other schemes may list several hosts.
        None if scheme == "http" || scheme == "https" => text.split_at(text.find(':').unwrap_or(text.len())),
        None => text.split_at(text.rfind(':').unwrap_or(text.len())),
    };
    if !port.is_empty()
        && !port.strip_prefix(':').is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))
    {
        return Err("invalid port after host");
    }
    let escapes_ascii = text.split('%').skip(1).any(|piece| piece < "8" && !piece.starts_with("25"));
    if escapes_ascii || !text.bytes().all(|byte| !byte.is_ascii() || byte == b'%' || is_plain(byte, IN_HOST)) {
        return Err("invalid character in host name");
    }
    Ok((unescape(text)?, unescape(name)?))
}

fn parse(text: &str) -> Parsed<Value> {
    let (text, fragment) = text.split_once('#').unwrap_or((text, ""));
    if text.contains(|character: char| character.is_ascii_control()) {
        return Err("invalid control character in URL");
    }
    let is_scheme = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    let (scheme, rest) = text.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", text));
    let scheme = scheme.to_ascii_lowercase();
    let (mut path, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (mut opaque, mut authority) = ("", "");
    if !scheme.is_empty() && !path.starts_with('/') {
        opaque = std::mem::take(&mut path);
    } else if path.split('/').next().is_some_and(|first| first.contains(':')) {
        return Err("first path segment in URL cannot contain colon");
    } else if let Some(after) = path.strip_prefix("//").filter(|after| !scheme.is_empty() || !after.starts_with('/')) {
        (authority, path) = after.split_at(after.find('/').unwrap_or(after.len()));
    }
    let (user, address) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (host, hostname) = host(address, &scheme)?;
    let parts: [(&str, Value); 8] = [
        ("scheme", scheme.into()),
        ("host", host.into()),
        ("hostname", hostname.into()),
        ("path", unescape(path)?.into()),
        ("query", query.into()),
        ("opaque", opaque.into()),
        ("fragment", unescape(fragment)?.into()),
        ("userinfo", user_info(user)?.into()),
    ];
    Ok(Map::from_iter(parts).into())
}

fn join(_: &mut Evaluator, args: &[Value]) -> Result<Value> {
    let parts = ["scheme", "userinfo", "host", "path", "query", "opaque", "fragment"].map(|key| args[0].map().get(key));
    if parts.iter().flatten().any(|part| part.as_str().is_none()) {
        return Err(failure("each part of a URL must be a string"));
    }
    let [scheme, user, host, path, query, opaque, fragment] =
        parts.each_ref().map(|part| part.as_ref().map_or(&[][..], Value::bytes));
    let user_info =
        user_info(&String::from_utf8_lossy(user)).map_err(|why| failure(format!("unable to parse userinfo: {why}")))?;
    let around = |before: &str, part: &[u8], after: &str| {
        if part.is_empty() { Vec::new() } else { [before.as_bytes(), part, after.as_bytes()].concat() }
    };
    let mut out = around("", scheme, ":");
    if opaque.is_empty() {
        if !host.is_empty() || !user.is_empty() || (!scheme.is_empty() && !path.is_empty()) {
            out.extend([b"//".to_vec(), around("", &user_info, "@"), escape(host, IN_HOST)].concat());
        }
        if !host.is_empty() && path.first().is_some_and(|first| *first != b'/') {
            out.push(b'/');
        }
        // A colon in the first segment would be read as the end of a scheme.
        if out.is_empty() && path.iter().take_while(|byte| **byte != b'/').any(|byte| *byte == b':') {
            out.extend(b"./");
        }
        out.extend(if path == b"*" { path.to_vec() } else { escape(path, IN_PATH) });
    }
    Ok([&out, opaque, &around("?", query, ""), &around("#", &escape(fragment, IN_FRAGMENT), "")].concat().into())
}
