//! Lets functions on `str` pass on bytes that are not UTF-8, as Go's do. Each such byte travels as one of the last
//! 128 characters for private use.

use std::borrow::Cow;

use gotemplate::Value;
use gotemplate::strconv::{chars, push_char};

const FIRST: u32 = 0x10_ff80;

pub fn text(value: &Value) -> Cow<'_, str> {
    let stand_in = |(character, bytes): (char, &[u8])| match bytes {
        [byte @ 0x80..=0xff] => char::from_u32(FIRST + u32::from(byte - 0x80)).unwrap_or(character),
        _ => character,
    };
    str::from_utf8(value.bytes()).map_or_else(|_| chars(value.bytes()).map(stand_in).collect(), Cow::Borrowed)
}

pub fn value(text: &str) -> Value {
    if text.is_ascii() {
        return text.into();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match u32::from(character).checked_sub(FIRST) {
            Some(offset) => bytes.push(0x80 + offset as u8),
            None => push_char(&mut bytes, character),
        }
    }
    bytes.into()
}
