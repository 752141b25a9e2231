//! Maps and lists whose structure is their indentation.

use base::{Fault, Pos, Result};

use super::properties::Properties;
use super::text::fill;
use super::{OUTSIDE, Reader};
use crate::{Entry, Node, Style, Value, words};

/// A key without `?` must end within this many characters.
const MAX_KEY_LENGTH: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Parent {
    Document,
    List,
    Map,
}

/// Where a node that may turn out to be a key began.
#[derive(Clone, Copy)]
pub(super) struct Start {
    pub offset: usize,
    pub line_start: usize,
}

impl Reader<'_> {
    /// The node after an indicator of a collection that is indented by `indent`.
    pub(super) fn block_node(&mut self, indent: isize, parent: Parent) -> Result<Node> {
        self.block_node_with(indent, parent, &mut Properties::default())
    }

    /// `outer` holds the anchor and tag found on earlier lines. Those on a key's own line belong to the key.
    fn block_node_with(&mut self, indent: isize, parent: Parent, outer: &mut Properties) -> Result<Node> {
        let after_indicator = self.at;
        let mut node = loop {
            let column = self.next_column();
            let is_item = self.at_indicator(b'-');
            if column <= indent {
                let level_content = (is_item && parent == Parent::Map) || matches!(self.peek(), b'|' | b'>');
                if column < indent || column == OUTSIDE || !level_content {
                    break self.empty(after_indicator);
                }
            }
            if is_item {
                break self.block_list(column, column == indent)?;
            }
            if self.may_open_block && (self.end_of_word_key().is_some() || self.at_indicator(b'?')) {
                break self.block_map(self.start(), None)?;
            }

            let (start, may_be_key) = (self.start(), self.may_open_block);
            let mut own = Properties::default();
            if matches!(self.peek(), b'&' | b'!') && self.properties_end_line(&mut own)? {
                self.combine(outer, &own)?;
                continue;
            }
            let mut node = self.content(indent, &own)?;
            if self.at_colon_on_line(start) {
                self.check_key(start, may_be_key)?;
                self.apply(&own, &mut node)?;
                break self.block_map(start, Some(node))?;
            }
            if self.byte(start.offset) == b'*' && !outer.is_empty() {
                return Err(self.alias_with_properties(start.offset));
            }
            self.combine(outer, &own)?;
            break node;
        };
        self.apply(outer, &mut node)?;
        Ok(node)
    }

    #[inline(always)]
    pub(super) fn start(&self) -> Start {
        Start { offset: self.at, line_start: self.line_start }
    }

    pub(super) fn empty(&self, offset: usize) -> Node {
        Node::plain("", self.source.pos(offset))
    }

    /// Anything but a block collection.
    #[inline]
    fn content(&mut self, indent: isize, properties: &Properties) -> Result<Node> {
        self.may_open_block = false;
        let node = match self.peek() {
            b'|' | b'>' => return self.block_scalar(indent),
            b'"' | b'\'' => self.quoted(),
            b'[' | b'{' => self.flow_collection(indent),
            b'*' => self.alias(properties),
            b':' if !properties.is_empty() && self.at_indicator(b':') => Ok(self.empty(self.at)),
            _ => return self.plain::<false>(indent),
        };
        self.may_open_block = false;
        self.skip_blanks();
        node
    }

    #[inline(always)]
    fn at_colon_on_line(&self, start: Start) -> bool {
        self.at_indicator(b':') && self.line_start == start.line_start
    }

    #[inline(always)]
    pub(super) fn check_key(&self, start: Start, may_be_key: bool) -> Result<()> {
        if !may_be_key {
            return Err(self.misplaced(OUTSIDE));
        }
        if self.at - start.offset > MAX_KEY_LENGTH && self.text[start.offset..self.at].chars().count() > MAX_KEY_LENGTH
        {
            return Err(self.fault_at(start.offset, "a key of more than 1,024 characters must follow a `?`"));
        }
        Ok(())
    }

    /// A list that is `level` with its key ends at the next key.
    fn block_list(&mut self, indent: isize, level: bool) -> Result<Node> {
        if !self.may_open_block {
            let fault = self.fault("a list cannot start in the middle of a line");
            return Err(fault.hint("move the `-` to a line of its own, or put the value in quotes"));
        }
        self.descend()?;
        let (start, first) = (self.at, self.items.len());
        loop {
            self.at += 1;
            if !self.word_item(indent)? {
                let item = self.block_node(indent, Parent::List)?;
                self.items.push(item);
            }
            if !self.continues_block(indent)? {
                break;
            }
            if !self.at_indicator(b'-') {
                if level {
                    break;
                }
                return Err(self.no_item(start));
            }
        }
        Ok(self.finish_list(first, start, Style::Plain))
    }

    /// Builds an item of plain text in its place on the stack. For any other item, it is false and the cursor stays.
    #[inline(always)]
    fn word_item(&mut self, indent: isize) -> Result<bool> {
        let after_dash = self.at;
        if self.peek() != b' ' || !self.byte(after_dash + 1).is_ascii_alphanumeric() {
            return Ok(false);
        }
        (self.at, self.may_open_block) = (after_dash + 1, false);
        let start = self.start();
        let end = self.pass_plain::<false>(indent)?;
        if self.at_colon_on_line(start) {
            (self.at, self.may_open_block) = (after_dash, true);
            return Ok(false);
        }
        let text = end.map_or(&*self.buffer, |end| &self.text[start.offset..end]);
        fill_plain(self.items.push_mut(Node::BLANK), text, self.source.pos(start.offset));
        Ok(true)
    }

    /// The cursor is at the colon after `key`, or else at the start of the first entry.
    fn block_map(&mut self, start: Start, key: Option<Node>) -> Result<Node> {
        self.descend()?;
        let indent = (start.offset - start.line_start) as isize;
        let first = self.entries.len();
        let has_more = match key {
            Some(key) => self.value_for(key, indent).and_then(|()| self.continues_block(indent))?,
            None => true,
        };
        if has_more {
            self.block_entries(indent, self.end_of_word_key())?;
        }
        self.finish_map(first, start.offset, Style::Plain)
    }

    /// Reads entries onto the stack up to the end of their map. `colon` is the first one's [`Reader::end_of_word_key`].
    fn block_entries(&mut self, indent: isize, mut colon: Option<usize>) -> Result<()> {
        loop {
            match colon {
                Some(colon) => self.word_entry(indent, colon)?,
                None => self.unusual_entry(indent)?,
            }
            if !self.continues_block(indent)? {
                return Ok(());
            }
            colon = self.end_of_word_key();
        }
    }

    /// Most of any file passes through here. So the entry is built in its place on the stack, and the two commonest
    /// kinds of value, plain text and another such map, skip the questions that [`Reader::block_node`] asks.
    #[inline(always)]
    fn word_entry(&mut self, indent: isize, colon: usize) -> Result<()> {
        let place = self.entries.len();
        self.entries.push(Entry::BLANK);
        fill_plain(&mut self.entries[place].key, &self.text[self.at..colon], self.source.pos(self.at));
        self.may_open_block = false;
        if self.byte(colon + 1) == b' ' && self.byte(colon + 2).is_ascii_alphanumeric() {
            let start = colon + 2;
            self.at = start;
            let end = self.pass_plain::<false>(indent)?;
            let text = end.map_or(&*self.buffer, |end| &self.text[start..end]);
            fill_plain(&mut self.entries[place].value, text, self.source.pos(start));
            return Ok(());
        }
        self.at = colon + 1;
        if self.peek() == b'\n' {
            let line_start = self.line_start;
            self.take_break();
            self.skip_spaces();
            if let (true, first_colon @ Some(_)) = (self.column() > indent, self.end_of_word_key()) {
                let start = self.at;
                self.descend()?;
                self.block_entries(self.column(), first_colon)?;
                let map = self.finish_map(place + 1, start, Style::Plain)?;
                // The blank owns nothing, and dropping it would be a call.
                std::mem::forget(std::mem::replace(&mut self.entries[place].value, map));
                return Ok(());
            }
            (self.at, self.line_start, self.may_open_block) = (colon + 1, line_start, false);
        }
        self.entries[place].value = self.block_node(indent, Parent::Map)?;
        Ok(())
    }

    /// The offset of the colon, if the cursor is at a key of the common kind: one plain word.
    #[inline(always)]
    fn end_of_word_key(&self) -> Option<usize> {
        if !self.peek().is_ascii_alphabetic() {
            return None;
        }
        let end = words::find(self.bytes, self.at, |word| word.below(b'!') | word.equal(b':') | word.non_ascii());
        (self.byte(end) == b':' && self.byte(end + 1) <= b' ' && end - self.at <= MAX_KEY_LENGTH).then_some(end)
    }

    /// The cursor is at the colon.
    #[inline(always)]
    fn value_for(&mut self, key: Node, indent: isize) -> Result<()> {
        self.at += 1;
        self.may_open_block = false;
        let value = self.block_node(indent, Parent::Map)?;
        self.entries.push(Entry { key, value });
        Ok(())
    }

    #[inline(never)]
    fn unusual_entry(&mut self, indent: isize) -> Result<()> {
        if !self.at_indicator(b'?') {
            let key = self.key(indent)?;
            return self.value_for(key, indent);
        }
        let question_mark = self.at;
        self.at += 1;
        let key = self.block_node(indent, Parent::Map)?;
        let value = if self.continues_block(indent)? && self.at_indicator(b':') {
            self.at += 1;
            self.block_node(indent, Parent::Map)?
        } else {
            self.empty(question_mark)
        };
        self.entries.push(Entry { key, value });
        Ok(())
    }

    /// Reads a key up to its colon.
    #[inline(never)]
    fn key(&mut self, indent: isize) -> Result<Node> {
        let start = self.start();
        if self.at_indicator(b'-') {
            let fault = self.fault("a list item is where the next key of a map should be");
            return Err(fault.hint("indent it below a key that has no other value"));
        }
        let mut properties = Properties::default();
        if matches!(self.peek(), b'&' | b'!') && self.properties_end_line(&mut properties)? {
            return Err(self.no_colon(start));
        }
        let mut key = self.content(indent, &properties)?;
        if !self.at_colon_on_line(start) {
            return Err(self.no_colon(start));
        }
        self.check_key(start, true)?;
        self.apply(&properties, &mut key)?;
        Ok(key)
    }

    /// Whether the next token belongs to the collection at `indent` rather than to one further out.
    #[inline(always)]
    fn continues_block(&mut self, indent: isize) -> Result<bool> {
        let column = self.next_column();
        if column != OUTSIDE && (column > indent || !self.may_open_block || self.peek() == b'\t') {
            return Err(self.misplaced(indent));
        }
        Ok(column == indent)
    }

    /// Explains a token that follows a complete value in the collection at `indent`.
    #[cold]
    pub(super) fn misplaced(&self, indent: isize) -> Fault {
        match self.peek() {
            b'\t' => self.tab_fault(),
            b':' if !self.may_open_block => self
                .fault("a `:` is inside a value, where no key can start")
                .hint("if this line holds a key, check its indentation and the line above; if not, quote the value"),
            _ if !self.may_open_block => self
                .fault("more text follows a value that has already ended")
                .hint("put the whole value in quotes, and escape the quotes inside it"),
            _ if indent == OUTSIDE => self
                .fault("this line is outside the document above it")
                .hint("check the indentation of the document's first line, or put `---` between documents"),
            _ => self
                .fault("the indentation of this line matches no map or list above it")
                .hint("line it up with the keys or items that it belongs to"),
        }
    }

    #[cold]
    pub(super) fn tab_fault(&self) -> Fault {
        self.fault("a tab is used for indentation").hint("YAML is indented with spaces")
    }

    #[cold]
    fn no_colon(&self, start: Start) -> Fault {
        self.fault_at(start.offset, "this line should hold a key, but has no `:` with a space after it")
            .hint("write `key: value`, or indent the line if it continues the value above")
    }

    #[cold]
    fn no_item(&self, list: usize) -> Fault {
        self.fault("this line is level with the items of a list, but does not start with `- `")
            .note_at(self.source.pos(list), "the list starts here")
    }
}

/// Gives a blank scalar its text and position.
#[inline(always)]
fn fill_plain(node: &mut Node, text: &str, pos: Pos) {
    node.pos = pos;
    if let Value::Scalar { text: slot, .. } = node.value_mut() {
        fill(slot, text);
    }
}
