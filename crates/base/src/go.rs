//! Small parsers that accept what those of Go's standard library do, since the tools that Overseal matches use them.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use zeroize::Zeroizing;

/// Skips line breaks, and ignores the spare bits of the last digit.
pub fn decode_base64(text: impl AsRef<[u8]>) -> Option<Zeroizing<Vec<u8>>> {
    const ENGINE: GeneralPurpose =
        GeneralPurpose::new(&STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));
    let text = text.as_ref();
    let decoded = match memchr::memchr2(b'\r', b'\n', text) {
        None => ENGINE.decode(text),
        Some(_) => {
            let digits = text.iter().copied().filter(|byte| !matches!(byte, b'\r' | b'\n'));
            ENGINE.decode(Zeroizing::new(digits.collect::<Vec<u8>>()))
        }
    };
    decoded.ok().map(Zeroizing::new)
}

pub fn parse_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}
