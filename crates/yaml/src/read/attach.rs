//! Gives each comment to the node that go-yaml gives it to.
//!
//! This is a second pass, which follows the finished tree through the text, so that plain reading pays nothing for it.
//! The comments between two tokens are cut into runs. Each run falls due at some offset, and the first node at or
//! after that offset that takes comments of its kind gets it.

use std::collections::VecDeque;
use std::mem::take;

use base::Result;

use super::{OUTSIDE, Reader};
use crate::{Comment, Comments, Entry, Node, Style};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Head,
    Line,
    Foot,
}

/// Comment lines that stay together.
struct Run {
    kind: Kind,
    text: String,
    start: usize,
    column: isize,
    due: usize,
}

/// What stands before a gap between tokens.
#[derive(Clone, Copy, PartialEq)]
enum After {
    /// The start of the text, `---` or `- `, none of which has a line comment.
    Opening,
    Colon,
    Other,
}

pub(super) struct Attacher<'a> {
    reader: Reader<'a>,
    table: Comments,
    waiting: VecDeque<Run>,
    /// The runs that have fallen due.
    ready: Comment,
    /// Where the latest gap between tokens began, and the offset and column of each run in it.
    gap_start: usize,
    gap_runs: Vec<(usize, isize)>,
    /// Of the innermost block collection.
    indent: isize,
    flow_depth: usize,
}

impl<'a> Attacher<'a> {
    /// `reader` has read `documents` without a fault.
    pub fn attach(mut reader: Reader<'a>, documents: &[Node], table: Comments) -> Result<Comments> {
        (reader.at, reader.line_start) = (0, 0);
        let (waiting, ready, gap_start, gap_runs) = Default::default();
        let mut attacher =
            Attacher { reader, table, waiting, ready, gap_start, gap_runs, indent: OUTSIDE, flow_depth: 0 };
        attacher.gap(0, After::Opening);
        for (index, root) in documents.iter().enumerate() {
            attacher.document(root, index == 0)?;
        }
        Ok(attacher.table)
    }

    fn document(&mut self, root: &Node, is_first: bool) -> Result<()> {
        let mut own = Comment::default();
        if is_first && !self.at_document_end() {
            // What stands above the last empty line describes the document rather than its first key.
            self.release(self.reader.at);
            let head = &self.ready.head;
            if let Some((above, below)) = head.strip_suffix('\n').map(|all| (all, "")).or(head.rsplit_once("\n\n")) {
                (own.head, self.ready.head) = (above.into(), below.into());
            }
        }
        let comment = self.node(root, String::new())?;
        self.keep(root, comment);
        while !self.at_document_end() {
            self.pass_indicator();
        }
        self.pass_indicator();
        // go-yaml drops the first of these when it has both.
        let Comment { head, foot, .. } = take(&mut self.ready);
        own.foot = head;
        if !foot.is_empty() {
            append(&mut own.foot, &foot);
        }
        if own != Comment::default() {
            *self.table.of_document_mut(root) = own;
        }
        Ok(())
    }

    fn at_document_end(&self) -> bool {
        let reader = &self.reader;
        reader.peek() == 0 || reader.at_document_marker() || (reader.column() == 0 && reader.peek() == b'%')
    }

    /// Moves through `node` and gives its comments. `above_dash` is the head comment of a list item.
    fn node(&mut self, node: &Node, above_dash: String) -> Result<Comment> {
        let start = self.reader.source.offset(node.pos);
        self.advance_to(start);
        let is_alias = self.table.spelling(node).is_some_and(|spelling| !spelling.alias.is_empty());
        if node.is_scalar() || is_alias {
            self.leaf(node, start, is_alias)
        } else if node.style() == Style::Flow {
            self.flow_collection(node, start)
        } else {
            let indent = self.reader.column();
            let outer = std::mem::replace(&mut self.indent, indent);
            let mut own = Comment { head: above_dash, ..Comment::default() };
            if node.is_map() {
                own.line = self.entries(node)?;
            } else {
                self.block_list(node, indent > outer)?;
            }
            self.indent = outer;
            Ok(own)
        }
    }

    #[inline(never)]
    fn leaf(&mut self, node: &Node, start: usize, is_alias: bool) -> Result<Comment> {
        if !is_alias && node.style() == Style::Plain && node.text().is_empty() {
            return Ok(Comment::default());
        }
        let reader = &mut self.reader;
        (reader.at, reader.line_start) = (start, reader.line_start.min(start));
        match node.style() {
            _ if is_alias => reader.at += 1 + reader.anchor_name(start)?.len(),
            Style::SingleQuoted | Style::DoubleQuoted => drop(reader.quoted()?),
            Style::Plain if self.flow_depth > 0 => drop(reader.plain::<true>(self.indent)?),
            Style::Plain => drop(reader.plain::<false>(self.indent)?),
            _ => {
                let header = &reader.text[start..reader.line_end(start)];
                reader.block_scalar(self.indent)?;
                if let Some(hash) = header.find('#') {
                    self.add_line_comment(&header[hash..], start);
                }
            }
        }
        Ok(self.end_token(start))
    }

    /// A colon or comma right after a token counts as a part of it.
    fn end_token(&mut self, start: usize) -> Comment {
        self.reader.skip_blanks();
        let is_on_line = !self.reader.text[self.reader.line_start..self.reader.at].trim_ascii_start().is_empty();
        let (after, length) = match self.reader.peek() {
            b':' if is_on_line && self.flow_depth == 0 => (After::Colon, 1),
            b',' if self.flow_depth > 0 => (After::Other, 1),
            _ => (After::Other, 0),
        };
        self.reader.at += length;
        self.gap(start, after);
        self.release(start);
        take(&mut self.ready)
    }

    #[inline(never)]
    fn flow_collection(&mut self, node: &Node, start: usize) -> Result<Comment> {
        let is_bare_pair = node.is_map()
            && (self.reader.byte(start) != b'{' || node.entries().first().is_some_and(|pair| pair.key.pos == node.pos));
        if is_bare_pair {
            return self.entries(node).map(|_| Comment::default());
        }
        self.flow_depth += 1;
        self.pass_indicator();
        let head = take(&mut self.ready).head;
        self.entries(node)?;
        for item in node.items() {
            let comment = self.node(item, String::new())?;
            self.keep(item, comment);
        }
        while !matches!(self.reader.peek(), b']' | b'}' | 0) {
            self.pass_indicator();
        }
        self.flow_depth -= 1;
        let closer = self.reader.at;
        self.reader.at += usize::from(self.reader.peek() != 0);
        Ok(Comment { head, ..self.end_token(closer) })
    }

    fn block_list(&mut self, list: &Node, is_indented: bool) -> Result<()> {
        for item in list.items() {
            while !self.reader.at_indicator(b'-') && !self.at_document_end() {
                self.pass_indicator();
            }
            self.release(self.reader.at);
            let is_block = !item.is_scalar() && item.style() != Style::Flow;
            let opens_block = is_block && self.table.spelling(item).is_none();
            let above_dash = if opens_block { take(&mut self.ready.head) } else { String::new() };
            let comment = self.node(item, above_dash)?;
            self.keep(item, comment);
        }
        if is_indented {
            self.end_block();
        }
        Ok(())
    }

    /// Moves through a map's entries, and gives the line comment that was left over at the end of a block.
    fn entries(&mut self, map: &Node) -> Result<String> {
        let is_block = map.style() != Style::Flow;
        let mut previous_key = None;
        for Entry { key, value } in map.entries() {
            let mut key_comment = self.node(key, String::new())?;
            if let Some(previous) = previous_key.filter(|_| is_block) {
                self.add_foot(previous, take(&mut key_comment.foot));
            }
            let mut value_comment = self.node(value, String::new())?;
            if key_comment.foot.is_empty() {
                key_comment.foot = take(&mut value_comment.foot);
            }
            self.keep(key, key_comment);
            self.keep(value, value_comment);
            previous_key = Some(key);
        }
        let Some(last_key) = previous_key.filter(|_| is_block) else { return Ok(String::new()) };
        self.end_block();
        let foot = take(&mut self.ready.foot);
        self.add_foot(last_key, foot);
        Ok(take(&mut self.ready.line))
    }

    /// A block reaches as far as the first run of comments below it that has its indent.
    fn end_block(&mut self) {
        self.pass_properties_of_empty_value();
        let level_run = self.gap_runs.iter().find(|(_, column)| *column == self.indent);
        let end = match level_run {
            Some(&(start, _)) => start,
            None if self.indent == 0 && self.at_document_end() => self.reader.at,
            None => self.gap_start,
        };
        while let Some(run) = self.waiting.pop_front_if(|run| run.kind != Kind::Head && run.due <= end) {
            self.make_ready(run);
        }
    }

    /// An empty value has no token of its own to move past the anchor or tag before it.
    fn pass_properties_of_empty_value(&mut self) {
        while matches!(self.reader.peek(), b'&' | b'!') && self.reader.column() > self.indent {
            self.pass_indicator();
        }
    }

    fn keep(&mut self, node: &Node, comment: Comment) {
        if comment != Comment::default() {
            *self.table.of_mut(node) = comment;
        }
    }

    fn add_foot(&mut self, key: &Node, foot: String) {
        if !foot.is_empty() {
            append(&mut self.table.of_mut(key).foot, &foot);
        }
    }

    fn advance_to(&mut self, offset: usize) {
        while self.reader.at < offset {
            self.pass_indicator();
        }
    }

    /// Moves past one token that is not a scalar.
    fn pass_indicator(&mut self) {
        let reader = &mut self.reader;
        let start = reader.at;
        let (end, after) = match reader.peek() {
            b'-' | b'.' if reader.at_document_marker() => (start + 3, After::Opening),
            b'-' => (start + 1, After::Opening),
            b':' => (start + 1, After::Colon),
            b'%' => (reader.line_end(start), After::Other),
            b'&' => (start + 1 + reader.anchor_name(start).map_or(0, str::len), After::Other),
            b'!' => ((start..).find(|&at| reader.is_separator(at)).unwrap_or(start), After::Other),
            _ => (reader.text.ceil_char_boundary(start + 1), After::Other),
        };
        reader.at = end;
        self.gap(start, after);
        self.release(start);
    }

    fn release(&mut self, offset: usize) {
        while let Some(run) = self.waiting.pop_front_if(|run| run.due <= offset) {
            self.make_ready(run);
        }
    }

    fn make_ready(&mut self, run: Run) {
        let Comment { head, line, foot } = &mut self.ready;
        let text = match run.kind {
            Kind::Head => head,
            Kind::Line => line,
            Kind::Foot => foot,
        };
        append(text, &run.text);
    }

    fn add_line_comment(&mut self, text: &str, token: usize) {
        self.waiting.push_back(Run { kind: Kind::Line, text: text.into(), start: token, column: OUTSIDE, due: token });
    }

    fn take_comment(&mut self) -> &'a str {
        let start = self.reader.at;
        self.reader.at = self.reader.line_end(start);
        &self.reader.text[start..self.reader.at]
    }

    /// Moves to the next token, and queues the comments on the way. `token` is the offset of the one before.
    #[inline(never)]
    fn gap(&mut self, token: usize, after: After) {
        self.gap_start = self.reader.at.saturating_sub(1);
        self.gap_runs.clear();
        let began_on_first_line = self.reader.line_start == 0;
        let before = &self.reader.text[..self.reader.at];
        let mut breaks = before[before.trim_ascii_end().len()..].matches('\n').count();
        self.reader.skip_known_byte_order_mark();
        self.reader.skip_blanks();
        if self.reader.peek() == b'#' && breaks == 0 && after != After::Opening {
            let text = self.take_comment();
            self.add_line_comment(text, token);
        }
        breaks += self.skip_empty_lines();
        if self.reader.peek() != b'#' {
            return;
        }

        // Only comments that follow the token with no empty line between can be its foot.
        let mut may_be_foot = breaks <= 1;
        let is_right_below = breaks == 1 && after != After::Colon && !began_on_first_line;
        let mut foot_due = if after == After::Colon { self.gap_start } else { token };
        let mut open: Option<Run> = None;
        while self.reader.peek() == b'#' {
            let (start, column) = (self.reader.at, self.reader.column());
            let text = self.take_comment();
            if open.is_none() {
                self.gap_runs.push((start, column));
            }
            let mut run =
                open.take().unwrap_or(Run { kind: Kind::Head, text: String::new(), start, column, due: start });
            append(&mut run.text, text);

            let breaks = self.skip_empty_lines();
            let at_end = self.reader.peek() == 0;
            let ends_paragraph = breaks > 1 || at_end;
            let is_dedented = run.column < self.indent;
            let closes_flow = self.flow_depth > 0 && matches!(self.reader.peek(), b']' | b'}');
            let is_set_off = ends_paragraph && may_be_foot && (is_dedented || (is_right_below && foot_due == token));
            may_be_foot &= !ends_paragraph;
            if breaks > 1 && !is_set_off {
                run.text.push('\n');
            }
            let next_column = self.reader.column();
            if is_set_off || closes_flow {
                (run.kind, run.due) = (Kind::Foot, if is_dedented { run.start } else { foot_due });
            } else if !at_end && next_column < self.indent && next_column != run.column {
                (run.kind, run.due) = (Kind::Foot, foot_due);
            } else {
                open = Some(run);
                continue;
            }
            foot_due = if is_set_off { self.reader.line_start.saturating_sub(1) } else { self.reader.at };
            self.waiting.push_back(run);
        }
        self.waiting.extend(open);
    }

    /// Moves to the next comment or token, and counts the line breaks on the way.
    fn skip_empty_lines(&mut self) -> usize {
        let mut breaks = 0;
        self.reader.skip_blanks();
        while self.reader.take_break() {
            self.reader.skip_known_byte_order_mark();
            self.reader.skip_blanks();
            breaks += 1;
        }
        breaks
    }
}

fn append(lines: &mut String, more: &str) {
    if !lines.is_empty() {
        lines.push('\n');
    }
    lines.push_str(more);
}
