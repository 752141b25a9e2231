//! Maps and lists in brackets, which includes JSON.

use base::{Fault, Result};

use super::Reader;
use super::properties::Properties;
use crate::{Entry, Node, Style};

impl Reader<'_> {
    /// The cursor is at `[` or `{`. `indent` is that of the enclosing block collection.
    pub(super) fn flow_collection(&mut self, indent: isize) -> Result<Node> {
        self.descend()?;
        let start = self.at;
        let is_map = self.peek() == b'{';
        let (closer, first) = if is_map { (b'}', self.entries.len()) } else { (b']', self.items.len()) };
        self.at += 1;
        while self.next_in_flow(start)? != closer {
            self.flow_member(indent, start, is_map)?;
            match self.next_in_flow(start)? {
                b',' => self.at += 1,
                byte if byte == closer => break,
                _ => return Err(self.no_comma(start)),
            }
        }
        self.at += 1;
        if is_map {
            self.finish_map(first, start, Style::Flow)
        } else {
            Ok(self.finish_list(first, start, Style::Flow))
        }
    }

    /// Reads one entry or item onto its stack. In a list, `key: value` is a map of one entry.
    #[inline]
    fn flow_member(&mut self, indent: isize, opener: usize, in_map: bool) -> Result<()> {
        let start = self.start();
        let is_explicit = self.peek() == b'?';
        self.at += usize::from(is_explicit);
        let key = self.flow_node(indent, opener, is_explicit)?;
        let has_value = self.next_in_flow(opener)? == b':' && (is_explicit || self.line_start == start.line_start);
        if !(in_map || has_value || is_explicit) {
            self.items.push(key);
            return Ok(());
        }
        if !in_map {
            self.descend()?;
        }
        let value = if has_value {
            if !is_explicit {
                self.check_key(start, true)?;
            }
            self.at += 1;
            self.flow_node(indent, opener, true)?
        } else {
            self.empty(self.at)
        };
        self.entries.push(Entry { key, value });
        if !in_map {
            let pair = self.finish_map(self.entries.len() - 1, start.offset, Style::Flow)?;
            self.items.push(pair);
        }
        Ok(())
    }

    fn flow_node(&mut self, indent: isize, opener: usize, may_be_empty: bool) -> Result<Node> {
        let after_indicator = self.at;
        let mut properties = Properties::default();
        let mut node = loop {
            match self.next_in_flow(opener)? {
                b'&' | b'!' => self.property(&mut properties)?,
                b'"' | b'\'' => break self.quoted()?,
                b'[' | b'{' => break self.flow_collection(indent)?,
                b'*' => break self.alias(&properties)?,
                b',' | b':' | b']' | b'}' if may_be_empty || !properties.is_empty() => {
                    break self.empty(after_indicator);
                }
                _ => break self.plain::<true>(indent)?,
            }
        };
        self.apply(&properties, &mut node)?;
        Ok(node)
    }

    /// Moves to the next token of the collection that starts at `opener`, and gives its first byte.
    #[inline(always)]
    fn next_in_flow(&mut self, opener: usize) -> Result<u8> {
        if !matches!(self.peek(), b'$'..0x80 | b'"') {
            self.skip_to_token(true);
        }
        if self.peek() == 0 || self.at_document_marker() {
            return Err(self.unclosed(opener));
        }
        Ok(self.peek())
    }

    #[cold]
    fn unclosed(&self, opener: usize) -> Fault {
        let message = if self.byte(opener) == b'{' { "this `{` is never closed" } else { "this `[` is never closed" };
        self.fault_at(opener, message)
    }

    #[cold]
    fn no_comma(&self, opener: usize) -> Fault {
        let (message, note) = match self.byte(opener) {
            b'{' => ("a `,` or the closing `}` is missing before this", "the `{` is here"),
            _ => ("a `,` or the closing `]` is missing before this", "the `[` is here"),
        };
        self.fault(message).note_at(self.source.pos(opener), note)
    }
}
