//! Base 64, base 32 and checksums. A decoder returns its error as the result.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use data_encoding::{BASE32, BASE32_NOPAD, HEXLOWER};
use gotemplate::{Function, Value};
use sha2::Digest;

use crate::STRING;

pub static FUNCTIONS: &[Function] = &[
    Function::new("b64enc", &[STRING], |_, args| Ok(STANDARD.encode(args[0].bytes()).into())),
    Function::new("b64dec", &[STRING], |_, args| {
        Ok(decode_base64(args[0].bytes()).map_or_else(Value::from, Value::from))
    }),
    Function::new("b32enc", &[STRING], |_, args| Ok(BASE32.encode(args[0].bytes()).into())),
    Function::new("b32dec", &[STRING], |_, args| {
        let error = |offset| format!("illegal base32 data at input byte {offset}").into();
        Ok(decode_base32(args[0].bytes()).map_or_else(error, Value::from))
    }),
    Function::new("sha1sum", &[STRING], |_, args| Ok(HEXLOWER.encode(&sha1::Sha1::digest(args[0].bytes())).into())),
    Function::new("sha256sum", &[STRING], |_, args| Ok(HEXLOWER.encode(&sha2::Sha256::digest(args[0].bytes())).into())),
    Function::new("sha512sum", &[STRING], |_, args| Ok(HEXLOWER.encode(&sha2::Sha512::digest(args[0].bytes())).into())),
    Function::new("adler32sum", &[STRING], |_, args| Ok(adler2::adler32_slice(args[0].bytes()).to_string().into())),
];

fn is_line_break(byte: u8) -> bool {
    byte == b'\r' || byte == b'\n'
}

pub fn decode_base64(text: &[u8]) -> Result<Vec<u8>, String> {
    let decoded = base::go::decode_base64(text).map(|mut bytes| std::mem::take(&mut *bytes));
    decoded.ok_or_else(|| format!("illegal base64 data at input byte {}", base64_error_offset(text)))
}

/// The offset that Go reports for a malformed text.
fn base64_error_offset(text: &[u8]) -> usize {
    let mut rest = text.iter().copied().enumerate().filter(|(_, byte)| !is_line_break(*byte)).peekable();
    let is_digit = |(_, byte): &(usize, u8)| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
    let in_last_group = std::iter::from_fn(|| rest.next_if(is_digit)).count() % 4;
    match (in_last_group, rest.next(), rest.next()) {
        (_, None, _) => text.len() - in_last_group,
        (2, Some((_, b'=')), Some((_, b'='))) => rest.next().map_or(text.len(), |(at, _)| at),
        (2, Some((_, b'=')), next) => next.map_or(text.len(), |(at, _)| at - 1),
        (3, Some((_, b'=')), next) => next.map_or(text.len(), |(at, _)| at),
        (_, Some((at, _)), _) => at,
    }
}

/// The error is the offset that Go reports.
fn decode_base32(text: &[u8]) -> Result<Vec<u8>, usize> {
    let text: Vec<u8> = text.iter().copied().filter(|byte| !is_line_break(*byte)).collect();
    let end = text.iter().take_while(|byte| matches!(byte, b'A'..=b'Z' | b'2'..=b'7')).count();
    let (in_last_group, padding) = (end % 8, &text[end..]);
    let first_other = padding.iter().take(8 - in_last_group).position(|byte| *byte != b'=');
    match (padding, first_other) {
        ([], _) if in_last_group == 0 => {}
        ([], _) => return Err(end - in_last_group),
        _ if first_other == Some(0) || in_last_group < 2 || padding.len() > 8 => return Err(end),
        _ if in_last_group + padding.len() < 8 => return Err(text.len()),
        (_, Some(other)) => return Err(end + other - 1),
        _ => {}
    }
    let mut lenient = BASE32_NOPAD.specification();
    lenient.check_trailing_bits = false;
    lenient.encoding().ok().and_then(|encoding| encoding.decode(&text[..end]).ok()).ok_or(end)
}
