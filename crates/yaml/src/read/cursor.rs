//! Moves over what is between tokens: spaces, line breaks and comments.

use base::Result;

use super::{OUTSIDE, Reader};
use crate::words::{self, Word};

const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

impl Reader<'_> {
    /// Refuses control characters. After this a zero byte can stand for the end of the text.
    pub(super) fn check_characters(&mut self) -> Result<()> {
        const BLOCK: usize = 8 * words::WIDTH;
        for (block_start, block) in (self.at..).step_by(BLOCK).zip(self.bytes[self.at..].chunks(BLOCK)) {
            let mut unusual = words::all_if(false);
            for word in 0..block.len().div_ceil(words::WIDTH) {
                unusual |= Word::at(block, word * words::WIDTH, b' ').unusual();
            }
            if !unusual.any() {
                continue;
            }
            let start = self.text.ceil_char_boundary(block_start);
            let end = self.text.ceil_char_boundary(block_start + block.len());
            for (offset, character) in self.text[start..end].char_indices() {
                match character {
                    '\t' | '\n' | '\r' => {}
                    '\u{85}' | '\u{2028}' | '\u{2029}' => self.has_unicode_breaks = true,
                    '\0'..='\x1F' | '\x7F'..='\u{9F}' | '\u{FFFE}' | '\u{FFFF}' => {
                        let fault = self.fault_at(start + offset, "YAML does not allow this control character");
                        return Err(fault.hint("remove it, or write it as an escape such as \\x1B in double quotes"));
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn byte(&self, offset: usize) -> u8 {
        self.bytes.get(offset).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub(super) fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    #[inline(always)]
    pub(super) fn column(&self) -> isize {
        (self.at - self.line_start) as isize
    }

    /// The length of the line break at `offset`, or 0.
    #[inline(always)]
    pub(super) fn break_length(&self, offset: usize) -> usize {
        match self.byte(offset) {
            b'\n' => 1,
            b'\r' | 0xC2 | 0xE2 => self.rare_break_length(offset),
            _ => 0,
        }
    }

    fn rare_break_length(&self, offset: usize) -> usize {
        match self.bytes[offset..] {
            [b'\r', b'\n', ..] | [0xC2, 0x85, ..] => 2,
            [b'\r', ..] => 1,
            [0xE2, 0x80, 0xA8 | 0xA9, ..] => 3,
            _ => 0,
        }
    }

    /// Whether white space, a line break or the end of the text is at `offset`.
    #[inline(always)]
    pub(super) fn is_separator(&self, offset: usize) -> bool {
        self.byte(offset) <= b' ' || (self.has_unicode_breaks && self.break_length(offset) > 0)
    }

    /// Whether the cursor is at `indicator` with a separator after it.
    #[inline(always)]
    pub(super) fn at_indicator(&self, indicator: u8) -> bool {
        self.peek() == indicator && self.is_separator(self.at + 1)
    }

    /// Whether the cursor is at a `---` or `...` that starts its line.
    #[inline]
    pub(super) fn at_document_marker(&self) -> bool {
        self.at == self.line_start
            && match self.bytes[self.at..] {
                [b'-', b'-', b'-', b'#', ..] => true,
                [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] => self.is_separator(self.at + 3),
                _ => false,
            }
    }

    #[inline(always)]
    pub(super) fn line_end(&self, from: usize) -> usize {
        if self.has_unicode_breaks {
            return (from..self.bytes.len()).find(|&at| self.break_length(at) > 0).unwrap_or(self.bytes.len());
        }
        words::find(self.bytes, from, |word| word.equal(b'\n') | word.equal(b'\r') | word.equal(0))
    }

    /// Moves to the next line if the cursor is at a line break.
    #[inline(always)]
    pub(super) fn take_break(&mut self) -> bool {
        let length = self.break_length(self.at);
        if length > 0 {
            self.at += length;
            self.line_start = self.at;
            self.may_open_block = true;
        }
        length > 0
    }

    /// [`Reader::take_break`], giving what the break stands for in a scalar.
    #[inline]
    pub(super) fn take_break_as_text(&mut self) -> Option<char> {
        let character = match self.bytes[self.at..] {
            [0xE2, _, 0xA8, ..] => '\u{2028}',
            [0xE2, _, 0xA9, ..] => '\u{2029}',
            _ => '\n',
        };
        self.take_break().then_some(character)
    }

    #[inline(always)]
    pub(super) fn skip_spaces(&mut self) {
        self.at = words::find(self.bytes, self.at, |word| word.other_than(b' '));
    }

    #[inline(always)]
    pub(super) fn skip_blanks(&mut self) {
        while matches!(self.peek(), b' ' | b'\t') {
            self.at += 1;
        }
    }

    pub(super) fn skip_comment(&mut self) {
        self.at = self.line_end(self.at);
    }

    pub(super) fn skip_byte_order_mark(&mut self) {
        if self.at == self.line_start && self.bytes[self.at..].starts_with(BYTE_ORDER_MARK) {
            self.skipped_marks.push(self.at);
            self.skip_known_byte_order_mark();
        }
    }

    /// A mark that the first pass did not skip is a part of some text.
    pub(super) fn skip_known_byte_order_mark(&mut self) {
        if self.skipped_marks.binary_search(&self.at).is_ok() {
            self.at += BYTE_ORDER_MARK.len();
            self.line_start = self.at;
        }
    }

    /// Files that were joined with `---` lines may each bring their own mark.
    pub(super) fn skip_byte_order_mark_below(&mut self) {
        let end = self.line_end(self.at);
        if self.bytes[end + self.break_length(end)..].starts_with(BYTE_ORDER_MARK) {
            self.skip_blanks();
            if self.peek() == b'#' {
                self.skip_comment();
            }
            self.take_break();
            self.skip_byte_order_mark();
        }
    }

    /// Moves to the next token outside flow collections and gives its column. It stops at a tab in indentation.
    #[inline(always)]
    pub(super) fn next_column(&mut self) -> isize {
        if self.peek() == b'\n' {
            self.take_break();
            self.skip_spaces();
        }
        if !matches!(self.peek(), b'$'..0x80 | b'"') {
            self.skip_to_token(false);
        }
        if (self.at == self.line_start && (self.peek() == b'%' || self.at_document_marker())) || self.peek() == 0 {
            return OUTSIDE;
        }
        self.column()
    }

    pub(super) fn skip_to_token(&mut self, in_flow: bool) {
        loop {
            self.skip_spaces();
            match self.peek() {
                b'\t' if in_flow || !self.may_open_block => self.at += 1,
                b'\t' if self.rest_of_line_is_empty() => self.skip_blanks(),
                b'#' => self.skip_comment(),
                _ if self.take_break() => {}
                _ => return,
            }
        }
    }

    /// Whether only blanks and perhaps a comment are left. go-yaml refuses a tab even on such a line.
    #[cold]
    fn rest_of_line_is_empty(&self) -> bool {
        let end = self.at + self.bytes[self.at..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        self.byte(end) == b'#' || self.is_separator(end)
    }

    /// Moves over line breaks and indentation inside a scalar, and adds their folded form to the buffer: one break is
    /// a space, and of several the first is dropped. With `escaped` the first is dropped in any case.
    pub(super) fn fold_breaks(&mut self, escaped: bool, tab_column: isize) -> Result<()> {
        let first = self.take_break_as_text().filter(|_| !escaped);
        self.buffer.extend(first.filter(|&first| first != '\n'));
        let mut is_lone = first == Some('\n');
        loop {
            self.skip_spaces();
            if self.peek() == b'\t' {
                if self.column() < tab_column && !self.rest_of_line_is_empty() {
                    return Err(self.tab_fault());
                }
                self.skip_blanks();
            }
            let Some(next) = self.take_break_as_text() else { break };
            self.buffer.push(next);
            is_lone = false;
        }
        if is_lone {
            self.buffer.push(' ');
        }
        Ok(())
    }
}
