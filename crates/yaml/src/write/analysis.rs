//! Which styles can hold a given text.

use std::borrow::Cow;

use crate::Style;
use crate::words::{self, Word};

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

/// Whether `text` is one word that can stand without quotes, as most keys and values are.
#[inline(always)]
pub fn is_simple_word(text: &str) -> bool {
    let bytes = text.as_bytes();
    // These need no thought anywhere in plain text, unless it starts with `-` or `.`.
    let is_simple = |word: Word| word.letter() | word.between(b'-', b'9') | word.equal(b'_') | word.equal(b'=');
    bytes.first().is_some_and(|&first| first > b'.') && words::all(bytes, is_simple)
}

impl Features {
    pub fn of(text: &str) -> Features {
        let bytes = text.as_bytes();
        let (Some(&first), Some(&last)) = (bytes.first(), bytes.last()) else { return Features::default() };
        let [mut space_before_break, mut indicator] = [words::all_if(false); 2];
        let (mut unusual, mut newline) = (Word::filled(last).unusual(), Word::filled(last).equal(b'\n'));
        for at in (0..bytes.len()).step_by(words::WIDTH) {
            // The last step overlaps the one before, so that only a short text needs padding. It leaves out `last`.
            let at = at.min(bytes.len().saturating_sub(words::WIDTH + 1));
            let (word, next) = (Word::at(bytes, at, b'a'), Word::at(bytes, at + 1, b'a'));
            unusual |= word.unusual();
            newline |= word.equal(b'\n');
            space_before_break |= word.equal(b' ') & next.equal(b'\n');
            indicator |= (word.equal(b':') & next.equal(b' ')) | (word.equal(b' ') & next.equal(b'#'));
        }
        let starts_with_indicator = match first {
            b'-' | b'?' => matches!(bytes.get(1), None | Some(b' ')) || text.starts_with("---"),
            b'.' => text.starts_with("..."),
            _ => {
                matches!(first, b'!'..=b'#' | b'%'..=b'\'' | b'*' | b',' | b'>' | b'@' | b'[' | b']' | b'`' | b'{'..=b'}')
            }
        };
        let mut features = Features {
            newline: newline.any(),
            line_break: newline.any(),
            space_before_break: space_before_break.any(),
            space_at_start: first == b' ',
            space_at_end: last == b' ',
            indicator: indicator.any() || last == b':' || starts_with_indicator,
            ..Features::default()
        };
        if unusual.any() {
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
