//! Fitting text to a width.

use base::Result;
use gotemplate::{Evaluator, Function, Value};

use crate::{INT, STRING};

pub static FUNCTIONS: &[Function] = &[
    Function::new("abbrev", &[INT, STRING], |_, args| Ok(abbreviate(args[1].bytes(), 0, args[0].integer()).into())),
    Function::new("abbrevboth", &[INT, INT, STRING], |_, args| {
        Ok(abbreviate(args[2].bytes(), args[0].integer(), args[1].integer()).into())
    }),
    Function::new("wrap", &[INT, STRING], |evaluator, args| wrap(evaluator, &args[1], args[0].integer(), b"", false)),
    Function::new("wrapWith", &[INT, STRING, STRING], |evaluator, args| {
        wrap(evaluator, &args[2], args[0].integer(), args[1].bytes(), true)
    }),
];

/// At most `width` bytes that show the text from `start` on, with dots for what is left out.
fn abbreviate(text: &[u8], start: i64, width: i64) -> Vec<u8> {
    if width < if start > 0 { 7 } else { 4 } || text.len() as i64 <= width {
        return text.into();
    }
    let shown = width as usize - 3;
    match start.clamp(0, (text.len() - shown) as i64) as usize {
        ..=4 => [&text[..shown], b"..."].concat(),
        start if start + shown < text.len() => [b"...", &text[start..start + shown - 3], b"..."].concat(),
        start => [b"...", &text[start..]].concat(),
    }
}

fn wrap(evaluator: &Evaluator, text: &Value, width: i64, line_break: &[u8], cuts_words: bool) -> Result<Value> {
    let width = usize::try_from(width.max(1)).unwrap_or(usize::MAX);
    let (mut out, mut rest) = (Vec::new(), text.bytes());
    while rest.len() > width {
        let space = memchr::memrchr(b' ', &rest[..=width]);
        let (end, next) = match space.or_else(|| if cuts_words { None } else { memchr::memchr(b' ', rest) }) {
            _ if rest[0] == b' ' => (0, 1),
            Some(space) => (space, space + 1),
            None if cuts_words => (width, width),
            None => break,
        };
        if end > 0 {
            out.extend_from_slice(&rest[..end]);
            out.extend_from_slice(if line_break.is_empty() { b"\n" } else { line_break });
            evaluator.reserve(out.len())?;
        }
        rest = &rest[next..];
    }
    out.extend_from_slice(rest);
    Ok(out.into())
}
