//! Scalars without quotes.

use base::{Fault, Result};

use super::Reader;
use super::text::shared;
use crate::{Node, words};

impl Reader<'_> {
    /// Lines that are indented by more than `indent` continue the scalar. It leaves the cursor past white space.
    #[inline(always)]
    pub(super) fn plain<const IN_FLOW: bool>(&mut self, indent: isize) -> Result<Node> {
        if !self.peek().is_ascii_alphanumeric() {
            self.check_plain_start(IN_FLOW)?;
        }
        let start = self.at;
        let text = match self.pass_plain::<IN_FLOW>(indent)? {
            Some(end) => shared(&self.text[start..end]),
            None => shared(&self.buffer),
        };
        Ok(Node::plain(text, self.source.pos(start)))
    }

    /// Moves past a scalar whose start is sound. Gives the end of its text, or `None` if that is in the buffer.
    #[inline(always)]
    pub(super) fn pass_plain<const IN_FLOW: bool>(&mut self, indent: isize) -> Result<Option<usize>> {
        let start = self.at;
        let end = self.plain_line::<IN_FLOW>();
        if self.peek() == b'\n' && !IN_FLOW {
            // Most often the next line plainly starts something else.
            let next = words::find(self.bytes, self.at + 1, |word| word.other_than(b' '));
            if (next - self.at - 1) as isize <= indent && (b'!'..0x80).contains(&self.byte(next)) {
                self.take_break();
                self.at = next;
                return Ok(Some(end));
            }
        }
        if self.break_length(self.at) == 0 {
            return Ok(Some(end));
        }
        self.plain_lines::<IN_FLOW>(start, end, indent).map(|()| None)
    }

    /// The cursor is at the break after the first line's text, which is between `start` and `end`.
    #[inline(never)]
    fn plain_lines<const IN_FLOW: bool>(&mut self, start: usize, end: usize, indent: isize) -> Result<()> {
        self.buffer.clear();
        self.buffer.push_str(&self.text[start..end]);
        while self.break_length(self.at) > 0 {
            let length = self.buffer.len();
            self.fold_breaks(false, indent + 1)?;
            let start = self.at;
            let is_over = self.peek() == b'#' || (!IN_FLOW && self.column() <= indent) || self.at_document_marker();
            let end = if is_over { start } else { self.plain_line::<IN_FLOW>() };
            if end == start {
                self.buffer.truncate(length);
                break;
            }
            self.buffer.push_str(&self.text[start..end]);
            self.may_open_block = false;
        }
        Ok(())
    }

    /// Moves to whatever ends the scalar's text on this line, and gives the end of that text without trailing blanks.
    #[inline(always)]
    fn plain_line<const IN_FLOW: bool>(&mut self) -> usize {
        let start = self.at;
        let non_ascii_mask = words::all_if(self.has_unicode_breaks);
        let mut at = start;
        loop {
            at = words::find(self.bytes, at, |word| {
                let stops = word.below(b' ') | word.equal(b':') | word.equal(b'#') | word.non_ascii() & non_ascii_mask;
                if IN_FLOW { b",?[]{}".iter().fold(stops, |stops, &byte| stops | word.equal(byte)) } else { stops }
            });
            let ends = match self.byte(at) {
                b':' => self.is_separator(at + 1),
                b'#' => self.byte(at - 1) <= b' ',
                b'\t' => false,
                0x80.. => self.break_length(at) > 0,
                _ => true,
            };
            if ends {
                break;
            }
            at += 1;
        }
        self.at = at;
        while at > start && self.byte(at - 1) <= b' ' {
            at -= 1;
        }
        at
    }

    fn check_plain_start(&self, in_flow: bool) -> Result<()> {
        let is_indicator = match self.peek() {
            b'-' => self.is_separator(self.at + 1),
            b'?' | b':' => in_flow || self.is_separator(self.at + 1),
            b',' | b']' | b'}' | b'|' | b'>' | b'%' | b'@' | b'`' | b'\t' => true,
            _ => false,
        };
        if is_indicator { Err(self.bad_plain_start(in_flow)) } else { Ok(()) }
    }

    #[cold]
    fn bad_plain_start(&self, in_flow: bool) -> Fault {
        match self.peek() {
            b'\t' => self.tab_fault(),
            b':' => self.fault("this `:` has no key before it"),
            b',' if in_flow => self.fault("this `,` has no value before it"),
            b']' | b'}' => self.fault("this bracket closes nothing that is open"),
            b'-' => self.fault("a `- ` list cannot be inside brackets").hint("is a bracket above left open?"),
            _ => self.fault("a value cannot start with this character").hint("put the value in quotes"),
        }
    }
}
