//! Scalars in single or double quotes.

use base::Result;

use super::Reader;
use super::text::shared;
use crate::{Node, Style, Tag, Value, words};

impl Reader<'_> {
    /// The cursor is at the opening quote.
    pub(super) fn quoted(&mut self) -> Result<Node> {
        let opener = self.at;
        let quote = self.peek();
        let end = self.quoted_run(opener + 1, quote);
        let text = if self.byte(end) == quote && (quote == b'"' || self.byte(end + 1) != quote) {
            self.at = end + 1;
            shared(&self.text[opener + 1..end])
        } else {
            self.unquote_into_buffer(quote)?;
            shared(&self.buffer)
        };
        let style = if quote == b'"' { Style::DoubleQuoted } else { Style::SingleQuoted };
        Ok(Node::new(Value::Scalar { text, tag: Tag::Implicit, style }, self.source.pos(opener)))
    }

    /// The end of the text from `at` on that stands for itself.
    #[inline]
    fn quoted_run(&self, mut at: usize, quote: u8) -> usize {
        let escape = if quote == b'"' { b'\\' } else { quote };
        let non_ascii_mask = words::all_if(self.has_unicode_breaks);
        loop {
            at = words::find(self.bytes, at, |word| {
                word.below(b' ') | word.equal(quote) | word.equal(escape) | word.non_ascii() & non_ascii_mask
            });
            if !matches!(self.byte(at), b'\t' | 0x80..) || self.break_length(at) > 0 {
                return at;
            }
            at += 1;
        }
    }

    fn unquote_into_buffer(&mut self, quote: u8) -> Result<()> {
        let opener = self.at;
        self.at += 1;
        self.buffer.clear();
        while !self.at_document_marker() && self.peek() != 0 {
            let end = self.quoted_run(self.at, quote);
            let run = &self.text[self.at..end];
            self.at = end;
            if self.break_length(end) > 0 {
                self.buffer.push_str(run.trim_end_matches([' ', '\t']));
                self.fold_breaks(false, 0)?;
                continue;
            }
            self.buffer.push_str(run);
            match (self.peek(), self.byte(end + 1)) {
                (0, _) | (b'\\', 0) => break,
                (b'\\', _) => self.escape()?,
                (b'\'', b'\'') => {
                    self.buffer.push('\'');
                    self.at += 2;
                }
                _ => {
                    self.at += 1;
                    return Ok(());
                }
            }
        }
        Err(self.fault_at(opener, "this quote is never closed"))
    }

    /// The cursor is at a backslash.
    fn escape(&mut self) -> Result<()> {
        let character = match self.byte(self.at + 1) {
            b'0' => '\0',
            b'a' => '\x07',
            b'b' => '\x08',
            b't' => '\t',
            b'n' => '\n',
            b'v' => '\x0B',
            b'f' => '\x0C',
            b'r' => '\r',
            b'e' => '\x1B',
            b'N' => '\u{85}',
            b'_' => '\u{A0}',
            b'L' => '\u{2028}',
            b'P' => '\u{2029}',
            itself @ (b'\t' | b' ' | b'"' | b'\'' | b'/' | b'\\') => char::from(itself),
            b'x' => self.hex_escape(2)?,
            b'u' => self.hex_escape(4)?,
            b'U' => self.hex_escape(8)?,
            _ if self.break_length(self.at + 1) > 0 => {
                self.at += 1;
                return self.fold_breaks(true, 0);
            }
            _ => {
                let fault = self.fault("this backslash does not start a known escape");
                return Err(fault.hint("double the backslash, or use single quotes"));
            }
        };
        self.buffer.push(character);
        self.at += 2;
        Ok(())
    }

    /// Moves on by the number of digits, which leaves the caller the two bytes that every escape has.
    fn hex_escape(&mut self, digits: usize) -> Result<char> {
        let Some(mut code) = self.hex_number(self.at + 2, digits) else {
            let fault = self.fault("this escape lacks hexadecimal digits");
            return Err(fault.hint("double the backslash, or use single quotes"));
        };
        let mut length = digits;
        // JSON writes a character above U+FFFF as a pair of surrogates.
        if (0xD800..0xDC00).contains(&code)
            && self.bytes[self.at + 2 + digits..].starts_with(b"\\u")
            && let Some(low @ 0xDC00..0xE000) = self.hex_number(self.at + 4 + digits, 4)
        {
            code = 0x10000 + ((code - 0xD800) << 10 | (low - 0xDC00));
            length += 6;
        }
        let character = char::from_u32(code).ok_or_else(|| self.fault("this escape names no Unicode character"))?;
        if character == '<' {
            self.summarizer.note_angle_bracket(self.at);
        }
        self.at += length;
        Ok(character)
    }

    fn hex_number(&self, start: usize, digits: usize) -> Option<u32> {
        (start..start + digits).try_fold(0, |code, at| Some(code << 4 | char::from(self.byte(at)).to_digit(16)?))
    }
}
