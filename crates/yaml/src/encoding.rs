//! Turns a file's bytes into text.

use std::borrow::Cow;

use base::{Fault, Result};

/// Decodes UTF-8, or UTF-16 that starts with a byte order mark. The mark is dropped; line ends stay as they are.
pub fn decode_text(mut bytes: Vec<u8>) -> Result<String> {
    match bytes.as_slice() {
        [0xFF, 0xFE, units @ ..] => return decode_utf16(units, u16::from_le_bytes),
        [0xFE, 0xFF, units @ ..] => return decode_utf16(units, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, ..] => drop(bytes.drain(..3)),
        _ => {}
    }
    String::from_utf8(bytes).map_err(|error| bad_bytes(&error.as_bytes()[..error.utf8_error().valid_up_to()], "UTF-8"))
}

/// The text that [`decode_text`] gives, with a replacement character for whatever it refuses. A search for a word in a
/// file goes through this, so that it finds what a build would read.
pub fn decode_text_lossy(bytes: &[u8]) -> Cow<'_, str> {
    let from_utf16 = |units: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&units.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>()).into()
    };
    match bytes {
        [0xFF, 0xFE, units @ ..] => from_utf16(units, u16::from_le_bytes),
        [0xFE, 0xFF, units @ ..] => from_utf16(units, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, text @ ..] | text => String::from_utf8_lossy(text),
    }
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(character.map_err(|_| bad_bytes(text.as_bytes(), "UTF-16"))?);
    }
    if odd_byte.is_empty() { Ok(text) } else { Err(bad_bytes(text.as_bytes(), "UTF-16")) }
}

fn bad_bytes(text_before: &[u8], encoding: &str) -> Fault {
    let line = memchr::memchr_iter(b'\n', text_before).count() + 1;
    fault!(Encoding, "line {line} holds bytes that are not valid {encoding}").hint("save the file as UTF-8")
}
