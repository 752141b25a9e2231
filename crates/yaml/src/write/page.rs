//! Puts scalars on the page in each of the styles.

use std::fmt::Write;

use base::{MAX_FILE_BYTES, Result};

use super::analysis::{is_break, is_printable};
use crate::{Node, Style, words};

/// The width at which no line is folded.
pub const UNLIMITED: usize = usize::MAX / 2;

pub struct Page<'a> {
    pub out: &'a mut String,
    start: usize,
    line_start: usize,
}

/// Where a scalar's further lines start, and past which column a space ends the line.
#[derive(Clone, Copy)]
pub struct Margins {
    pub indent: usize,
    pub width: usize,
}

impl<'a> Page<'a> {
    pub fn new(out: &'a mut String) -> Page<'a> {
        Page { start: out.len(), line_start: out.len(), out }
    }

    /// Indentation can make a document far larger than its source, so it is left out once the page is full.
    #[inline(always)]
    fn is_full(&self) -> bool {
        self.out.len() - self.start > MAX_FILE_BYTES
    }

    /// Must follow the last write, or missing indentation would go unnoticed.
    #[inline(always)]
    pub fn check_size(&self, node: &Node) -> Result<()> {
        if self.is_full() {
            bail!(at node.pos, Limit, "this document prints as more than the limit of 256 MiB");
        }
        Ok(())
    }

    #[inline(always)]
    pub fn push(&mut self, text: &str) {
        self.out.push_str(text);
    }

    #[inline(always)]
    pub fn end_line(&mut self) {
        self.out.push('\n');
        self.line_start = self.out.len();
    }

    #[inline(always)]
    pub fn at_line_start(&self) -> bool {
        self.out.len() == self.line_start
    }

    /// Adds spaces up to `column`. The line must hold only ASCII so far.
    #[inline(always)]
    pub fn pad_to(&mut self, column: usize) {
        const SPACES: &str = "                                                                ";
        // Copies of a fixed size need no call.
        let end = self.line_start + column;
        while self.out.len() < end && !self.is_full() {
            self.out.push_str(SPACES);
            self.out.truncate(end);
        }
    }

    fn column(&self) -> usize {
        let line = &self.out[self.line_start..];
        if line.is_ascii() { line.len() } else { line.chars().count() }
    }

    fn new_line(&mut self, indent: usize) {
        self.end_line();
        self.pad_to(indent);
    }

    /// Writes `text` plain or in quotes.
    #[inline]
    pub fn inline_scalar(&mut self, text: &str, style: Style, margins: Margins) {
        match style {
            Style::DoubleQuoted => self.double_quoted(text, margins),
            Style::SingleQuoted => self.single_quoted(text, margins),
            _ => self.folded_words(text, margins),
        }
    }

    /// Writes one line of text, and folds it at lone inner spaces.
    fn folded_words(&mut self, mut text: &str, margins: Margins) {
        let is_ascii = self.out.len() - self.line_start + text.len() <= margins.width || text.is_ascii();
        while self.out.len() - self.line_start + text.len() > margins.width {
            let room = (margins.width + 1).saturating_sub(self.column()).max(1);
            let skipped = if is_ascii { room } else { text.char_indices().nth(room).map_or(text.len(), |(at, _)| at) };
            let bytes = text.as_bytes();
            let is_lone_space = |&at: &usize| bytes[at] == b' ' && bytes[at - 1] != b' ' && bytes[at + 1] != b' ';
            let Some(space) = (skipped..text.len().saturating_sub(1)).find(is_lone_space) else { break };
            self.push(&text[..space]);
            self.new_line(margins.indent);
            text = &text[space + 1..];
        }
        self.push(text);
    }

    fn single_quoted(&mut self, text: &str, margins: Margins) {
        self.push("'");
        let doubled = text.contains('\'').then(|| text.replace('\'', "''"));
        let mut rest = doubled.as_deref().unwrap_or(text);
        while let Some(start) = find_break(rest) {
            let (line, after) = rest.split_at(start);
            self.folded_words(line, margins);
            rest = after.trim_start_matches(is_break);
            // A lone newline would be read as a space.
            self.push(if after.starts_with('\n') { "\n" } else { "" });
            self.push(&after[..after.len() - rest.len()]);
            self.line_start = self.out.len();
            if !rest.is_empty() {
                self.pad_to(margins.indent);
            }
        }
        self.folded_words(rest, margins);
        self.push("'");
    }

    fn double_quoted(&mut self, text: &str, margins: Margins) {
        self.push("\"");
        // go-yaml looks for a byte order mark at the start of the text, whichever character it is writing.
        let escapes_all = text.starts_with('\u{FEFF}');
        let bytes = text.as_bytes();
        let mut column = if margins.width == UNLIMITED { 0 } else { self.column() };
        let mut at = 0;
        loop {
            let stop = |word: words::Word| {
                word.below(b'!') | word.equal(b'"') | word.equal(b'\\') | word.equal(0x7F) | word.non_ascii()
            };
            let end = if escapes_all { at } else { words::find(bytes, at, stop) };
            self.push(&text[at..end]);
            column += end - at;
            let Some(character) = text[end..].chars().next() else { break };
            at = end + character.len_utf8();

            if escapes_all || !is_printable(character) || is_break(character) || matches!(character, '"' | '\\') {
                let before = self.out.len();
                self.escape(character);
                column += self.out.len() - before;
            } else if character == ' ' && column > margins.width && end > 0 && at < text.len() && bytes[end - 1] != b' '
            {
                self.new_line(margins.indent);
                self.push(if bytes[at] == b' ' { "\\" } else { "" });
                column = self.out.len() - self.line_start;
            } else {
                self.out.push(character);
                column += 1;
            }
        }
        self.push("\"");
    }

    fn escape(&mut self, character: char) {
        self.push("\\");
        let letter = match character {
            '\0' => '0',
            '\x07' => 'a',
            '\x08' => 'b',
            '\t' => 't',
            '\n' => 'n',
            '\x0B' => 'v',
            '\x0C' => 'f',
            '\r' => 'r',
            '\x1B' => 'e',
            '"' | '\\' => character,
            '\u{85}' => 'N',
            '\u{A0}' => '_',
            '\u{2028}' => 'L',
            '\u{2029}' => 'P',
            _ => {
                _ = match u32::from(character) {
                    code @ ..=0xFF => write!(self.out, "x{code:02X}"),
                    code @ ..=0xFFFF => write!(self.out, "u{code:04X}"),
                    code => write!(self.out, "U{code:08X}"),
                };
                return;
            }
        };
        self.out.push(letter);
    }

    /// Writes `|` or `>` with its hints. `step` is how much deeper than its parent the text is indented.
    pub fn block_header(&mut self, text: &str, style: Style, step: usize) {
        self.push(if style == Style::Folded { ">" } else { "|" });
        if text.starts_with(|first| matches!(first, ' ' | '\t') || is_break(first)) {
            self.out.push(char::from(b'0' + step as u8));
        }
        match text.strip_suffix(is_break) {
            None => self.push("-"),
            Some(rest) if rest.is_empty() || rest.ends_with(is_break) => self.push("+"),
            Some(_) => {}
        }
    }

    /// Writes the lines of a block scalar below its header.
    pub fn block_lines(&mut self, text: &str, style: Style, indent: usize) {
        let folds = |line: &str| !line.is_empty() && !line.starts_with([' ', '\t']);
        let mut rest = text;
        while !rest.is_empty() {
            let (line, after) = rest.split_at(find_break(rest).unwrap_or(rest.len()));
            if !line.is_empty() {
                self.pad_to(indent);
                self.push(line);
                let next_folds = || after.starts_with('\n') && folds(after.trim_start_matches(is_break));
                if style == Style::Folded && folds(line) && next_folds() {
                    self.end_line();
                }
            }
            let mut characters = after.chars();
            self.out.push(characters.next().unwrap_or('\n'));
            self.line_start = self.out.len();
            rest = characters.as_str();
        }
    }
}

/// `text.find(is_break)`, without decoding each character on the way.
fn find_break(text: &str) -> Option<usize> {
    let mut at = 0;
    loop {
        at = words::find(text.as_bytes(), at, |word| word.below(b' ') | word.equal(0xC2) | word.equal(0xE2));
        let character = text[at..].chars().next()?;
        if is_break(character) {
            return Some(at);
        }
        at += character.len_utf8();
    }
}
