//! Which styles can hold a given text.

use std::borrow::Cow;

use crate::yaml::Style;

/// The features of a text that limit how it can be written.
#[derive(Clone, Copy, Default)]
pub struct Features {
    pub newline: bool,
    /// Any line break, which includes CR, U+0085, U+2028 and U+2029.
    pub line_break: bool,
    pub tab: bool,
    /// A character other than a tab that must be escaped.
    pub unprintable: bool,
    /// A character that go-yaml refuses to read unescaped and Go's JSON does not escape, or U+0085.
    pub unfit_for_json: bool,
    space_before_break: bool,
    space_after_break: bool,
    space_at_start: bool,
    space_at_end: bool,
    /// Something that plain text would be mistaken for.
    indicator: bool,
}

pub fn is_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

pub fn is_printable(character: char) -> bool {
    matches!(character, '\n' | ' '..='~' | '\u{A0}'..='\u{FFFD}') && character != '\u{FEFF}'
}

/// Bytes that need no thought anywhere in plain text, unless it starts with `-` or `.`.
static WORD_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128 {
        table[byte as usize] = u8::is_ascii_alphanumeric(&byte) || matches!(byte, b'-' | b'.' | b'/' | b'_' | b'=');
        byte += 1;
    }
    table
};

/// Whether `text` is one word that can stand without quotes, as most keys and values are.
#[inline(always)]
pub fn is_simple_word(text: &str) -> bool {
    let bytes = text.as_bytes();
    bytes.first().is_some_and(|&first| first > b'.') && bytes.iter().all(|&byte| WORD_BYTES[usize::from(byte)])
}

impl Features {
    pub fn of(text: &str) -> Features {
        let bytes = text.as_bytes();
        let (Some(&first), Some(&last)) = (bytes.first(), bytes.last()) else { return Features::default() };
        let is_unusual = |byte: u8| ((byte as i8) < 0x20) & (byte != b'\n') | (byte == 0x7F);

        // Plain arithmetic with no early exit, so that the compiler can use vector instructions.
        let mut found = u8::from(is_unusual(last)) | u8::from(last == b'\n') << 1;
        for (&byte, &next) in bytes.iter().zip(&bytes[1..]) {
            found |= u8::from(is_unusual(byte))
                | u8::from(byte == b'\n') << 1
                | u8::from((byte == b' ') & (next == b'\n')) << 2
                | u8::from((byte == b':') & (next == b' ') | (byte == b' ') & (next == b'#')) << 3;
        }
        let starts_with_indicator = match first {
            b'-' | b'?' => matches!(bytes.get(1), None | Some(b' ')) || text.starts_with("---"),
            b'.' => text.starts_with("..."),
            _ => b"#,[]{}&*!|>'\"%@`".contains(&first),
        };
        let mut features = Features {
            newline: found & 2 != 0,
            line_break: found & 2 != 0,
            space_before_break: found & 4 != 0,
            space_at_start: first == b' ',
            space_at_end: last == b' ',
            indicator: found & 8 != 0 || last == b':' || starts_with_indicator,
            ..Features::default()
        };
        if found & 1 != 0 {
            features.add_unusual(text);
        }
        features
    }

    fn add_unusual(&mut self, text: &str) {
        for (offset, character) in text.char_indices().filter(|(_, character)| !matches!(character, '\n' | ' '..='~')) {
            self.tab |= character == '\t';
            self.unprintable |= character != '\t' && !is_printable(character);
            self.unfit_for_json |= matches!(character, '\x7F'..='\u{9F}' | '\u{FFFE}' | '\u{FFFF}');
            if is_break(character) {
                self.line_break = true;
                self.space_before_break |= text[..offset].ends_with(' ');
                self.space_after_break |= text[offset + character.len_utf8()..].starts_with(' ');
            }
        }
    }

    pub fn allows_block(&self) -> bool {
        !(self.unprintable || self.space_before_break || self.space_at_end)
    }

    /// Plain if that can hold the text outside brackets, or else the lighter quotes that can. Not for text with newlines.
    pub fn lightest_style(&self) -> Style {
        if self.unprintable || self.tab || self.space_before_break || self.space_after_break {
            Style::DoubleQuoted
        } else if self.indicator || self.line_break || self.space_at_start || self.space_at_end {
            Style::SingleQuoted
        } else {
            Style::Plain
        }
    }
}

/// What a `>` scalar holds once go-yaml has printed it and read it back.
pub fn refolded(text: &str) -> Cow<'_, str> {
    if !text.trim_end_matches('\n').contains('\n') && !text.ends_with("\n\n") || !Features::of(text).allows_block() {
        return Cow::Borrowed(text);
    }
    // go-yaml adds an empty line wherever a break would be folded. It should ask that of the next line, but asks the first.
    let is_guarded = !text.trim_start_matches(is_break).starts_with([' ', '\t']);
    let folds = |line: &str| !line.starts_with([' ', '\t']);
    let mut result = String::with_capacity(text.len() + 8);
    let mut rest = text;
    while !rest.is_empty() {
        let (line, after) = rest.split_at(rest.find('\n').unwrap_or(rest.len()));
        rest = after.trim_start_matches('\n');
        let mut breaks = after.len() - rest.len();
        result.push_str(line);
        if !line.is_empty() && folds(line) && breaks > 0 {
            breaks += usize::from(is_guarded && (breaks > 1 || !rest.is_empty()));
            if !rest.is_empty() && folds(rest) {
                breaks -= 1;
                result.push_str(if breaks == 0 { " " } else { "" });
            }
        }
        result.extend(std::iter::repeat_n('\n', breaks));
    }
    Cow::Owned(result)
}
