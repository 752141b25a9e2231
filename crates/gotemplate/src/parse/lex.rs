//! Splits the inside of an action into tokens.

use base::{Fault, Result};

use crate::Origin;
use crate::strconv::decode_char;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The right delimiter.
    Close,
    Word,
    Field,
    Dot,
    Variable,
    Number,
    Char,
    String,
    Assign,
    Declare,
    Pipe,
    Comma,
    LeftParen,
    RightParen,
}

#[derive(Clone, Copy)]
pub struct Token {
    pub kind: Kind,
    pub follows_space: bool,
    pub start: usize,
    pub end: usize,
}

#[derive(Clone, Copy)]
pub struct Lexer<'a> {
    pub text: &'a [u8],
    pub at: usize,
    pub right: &'a [u8],
    pub origin: Origin,
    /// Where the current action starts.
    pub action: usize,
}

pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

/// Delimiters are too short to repay a call to compare them.
#[inline]
pub fn has_delimiter(text: &[u8], at: usize, delimiter: &[u8]) -> bool {
    (at..).zip(delimiter).all(|(at, byte)| text.get(at) == Some(byte))
}

/// The ASCII bytes of a name.
static NAME_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128 {
        table[byte as usize] = u8::is_ascii_alphanumeric(&byte) || byte == b'_';
        byte += 1;
    }
    table
};

impl Lexer<'_> {
    #[cold]
    pub fn error(&self, offset: usize, message: impl Into<String>) -> Fault {
        Fault::new(base::Code::TemplateSyntax, message).at(self.origin.pos(offset as u32))
    }

    #[inline]
    fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    #[inline]
    fn is_right_delimiter(&self, at: usize) -> bool {
        has_delimiter(self.text, at, self.right)
    }

    #[inline]
    fn skip(&mut self, accepts: impl Fn(u8) -> bool) {
        self.at += self.text[self.at..].iter().take_while(|byte| accepts(**byte)).count();
    }

    fn accept(&mut self, bytes: &[u8]) -> bool {
        let found = self.peek().is_some_and(|byte| bytes.contains(&byte));
        self.at += usize::from(found);
        found
    }

    /// Passes the right delimiter if it is next, and the white space that it trims.
    #[inline]
    fn close(&mut self, follows_space: bool) -> bool {
        if follows_space && self.peek() == Some(b'-') && self.is_right_delimiter(self.at + 1) {
            self.at += 1 + self.right.len();
            self.skip(is_space);
            return true;
        }
        let is_next = self.is_right_delimiter(self.at);
        self.at += if is_next { self.right.len() } else { 0 };
        is_next
    }

    /// Passes a comment and its right delimiter, if a comment is next.
    pub fn comment(&mut self) -> Result<bool> {
        let Some(rest) = self.text[self.at..].strip_prefix(b"/*") else { return Ok(false) };
        let end = memchr::memchr_iter(b'/', rest).find(|&slash| slash > 0 && rest[slash - 1] == b'*');
        self.at += 3 + end.ok_or_else(|| self.error(self.action, "unclosed comment"))?;
        let trims = self.peek().is_some_and(is_space) && self.text.get(self.at + 1) == Some(&b'-');
        self.at += usize::from(trims);
        if !self.close(trims) {
            return Err(self.error(self.at, "comment ends before closing delimiter"));
        }
        Ok(true)
    }

    pub fn token(&mut self) -> Result<Token> {
        let before = self.at;
        self.skip(is_space);
        let (start, follows_space) = (self.at, self.at > before);
        let may_close = self.peek().is_some_and(|first| first == b'-' || first == self.right[0]);
        let kind = if may_close && self.close(follows_space) { Kind::Close } else { self.kind()? };
        Ok(Token { kind, follows_space, start, end: self.at })
    }

    #[inline]
    fn kind(&mut self) -> Result<Kind> {
        let start = self.at;
        let first = self.peek().ok_or_else(|| self.error(self.action, "unclosed action"))?;
        self.at += 1;
        Ok(match first {
            b'.' if !self.peek().is_some_and(|byte| byte.is_ascii_digit()) => {
                self.name()?;
                if self.at == start + 1 { Kind::Dot } else { Kind::Field }
            }
            b'$' => self.name().map(|()| Kind::Variable)?,
            b'|' => Kind::Pipe,
            b'(' => Kind::LeftParen,
            b')' => Kind::RightParen,
            b',' => Kind::Comma,
            b'=' => Kind::Assign,
            b':' if self.accept(b"=") => Kind::Declare,
            b':' => return Err(self.error(start, "expected :=")),
            b'"' => self.quoted(b'"', "unterminated quoted string").map(|()| Kind::String)?,
            b'\'' => self.quoted(b'\'', "unterminated character constant").map(|()| Kind::Char)?,
            b'`' => {
                let length = memchr::memchr(b'`', &self.text[self.at..]);
                self.at += 1 + length.ok_or_else(|| self.error(start, "unterminated raw quoted string"))?;
                Kind::String
            }
            b'.' | b'+' | b'-' | b'0'..=b'9' => {
                self.at = start;
                self.number();
                if matches!(self.peek(), Some(b'+' | b'-')) {
                    self.number();
                }
                // What clings to the number becomes part of it, and so makes it malformed.
                self.skip_name();
                Kind::Number
            }
            _ => {
                self.at = start;
                self.name()?;
                if self.at == start {
                    return Err(self.bad_character());
                }
                Kind::Word
            }
        })
    }

    #[inline(always)]
    fn skip_name(&mut self) {
        loop {
            self.skip(|byte| NAME_BYTES[usize::from(byte)]);
            if self.peek().is_none_or(|byte| byte.is_ascii()) || !self.accept_letter() {
                return;
            }
        }
    }

    #[cold]
    fn accept_letter(&mut self) -> bool {
        let (character, length) = decode_char(&self.text[self.at..]);
        let is_letter = character.is_some_and(char::is_alphanumeric);
        self.at += if is_letter { length } else { 0 };
        is_letter
    }

    #[inline(always)]
    fn name(&mut self) -> Result<()> {
        self.skip_name();
        match self.peek() {
            None | Some(b' ' | b'\t' | b'\r' | b'\n' | b'.' | b',' | b'|' | b':' | b'(' | b')') => Ok(()),
            _ if self.is_right_delimiter(self.at) => Ok(()),
            _ => Err(self.bad_character()),
        }
    }

    #[cold]
    fn bad_character(&self) -> Fault {
        let character = decode_char(&self.text[self.at..]).0.unwrap_or(char::REPLACEMENT_CHARACTER);
        let fault = self.error(self.at, format!("bad character {character:?} in action"));
        match character {
            '-' if self.text[self.at - 1].is_ascii_alphanumeric() => {
                fault.hint("read a key that has a hyphen with `index`, as in `index .Values \"my-key\"`")
            }
            _ => fault,
        }
    }

    fn quoted(&mut self, quote: u8, unterminated: &str) -> Result<()> {
        let start = self.at - 1;
        loop {
            self.skip(|byte| byte != quote && byte != b'\\' && byte != b'\n');
            if self.accept(&[quote]) {
                return Ok(());
            }
            if !self.accept(b"\\") || matches!(self.peek(), None | Some(b'\n')) {
                return Err(self.error(start, unterminated));
            }
            self.at += 1;
        }
    }

    fn number(&mut self) {
        self.accept(b"+-");
        let mut radix = 10;
        if self.accept(b"0") {
            let prefixes = [(b"xX", 16), (b"oO", 8), (b"bB", 2)];
            radix = prefixes.iter().find(|(letters, _)| self.accept(*letters)).map_or(10, |(_, radix)| *radix);
        }
        let is_digit = |byte: u8| byte == b'_' || char::from(byte).is_digit(radix);
        self.skip(is_digit);
        if self.accept(b".") {
            self.skip(is_digit);
        }
        if (radix == 10 && self.accept(b"eE")) || (radix == 16 && self.accept(b"pP")) {
            self.accept(b"+-");
            self.skip(|byte| byte == b'_' || byte.is_ascii_digit());
        }
        self.accept(b"i");
    }
}
