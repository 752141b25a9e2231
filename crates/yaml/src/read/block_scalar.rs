//! Scalars that start with `|` or `>`.

use base::Result;

use super::Reader;
use super::text::shared;
use crate::write::Features;
use crate::{Node, Style, Tag, Value};

/// What becomes of the line breaks at the end.
#[derive(Clone, Copy)]
enum Chomping {
    Strip,
    Clip,
    Keep,
}

impl Reader<'_> {
    /// The cursor is at the indicator. `parent` is the indent of the enclosing collection.
    pub(super) fn block_scalar(&mut self, parent: isize) -> Result<Node> {
        let pos = self.source.pos(self.at);
        let style = if self.peek() == b'|' { Style::Literal } else { Style::Folded };
        let (chomping, step) = self.block_scalar_header()?;

        self.buffer.clear();
        let stated_indent = step.map(|step| parent.max(0) + step);
        let deepest = if self.take_break() { self.take_empty_lines(stated_indent.unwrap_or(isize::MAX))? } else { 0 };
        let indent = stated_indent.unwrap_or(deepest.max(parent + 1).max(1));

        // The buffer's length at the end of the last line's text, and after that line's break.
        let (mut text_end, mut line_end) = (0, 0);
        let mut previous_folds = false;
        while self.column() == indent && self.peek() != 0 {
            let folds = style == Style::Folded && !matches!(self.peek(), b' ' | b'\t');
            if folds && previous_folds && self.buffer.as_bytes().get(text_end) == Some(&b'\n') {
                self.buffer.remove(text_end);
                if self.buffer.len() == text_end {
                    self.buffer.push(' ');
                }
            }
            previous_folds = folds;

            let end = self.line_end(self.at);
            self.buffer.push_str(&self.text[self.at..end]);
            self.at = end;
            text_end = self.buffer.len();
            let line_break = self.take_break_as_text();
            line_end = text_end + line_break.map_or(0, char::len_utf8);
            let Some(line_break) = line_break else { break };
            self.buffer.push(line_break);
            self.take_empty_lines(indent)?;
        }
        if matches!(chomping, Chomping::Keep)
            && self.buffer.len() > line_end
            && self.peek() == b'#'
            && Features::of(&self.buffer).allows_block()
        {
            self.kept_above_comment = Some(pos);
        }
        let text = match chomping {
            Chomping::Strip => &self.buffer[..text_end],
            Chomping::Clip => &self.buffer[..line_end],
            Chomping::Keep => &self.buffer,
        };
        Ok(Node::new(Value::Scalar { text: shared(text), tag: Tag::Implicit, style }, pos))
    }

    /// kustomize prints a document's last comment after an empty line, and reads its own print again. A scalar above
    /// that keeps its empty lines thus gains one.
    pub(super) fn add_line_before_last_comment(&mut self, root: &mut Node) {
        let Some(pos) = self.kept_above_comment.take() else { return };
        let mut last = Some(root);
        while let Some(node) = last {
            let is_kept = node.pos == pos;
            last = match node.value_mut() {
                Value::Seq { items, .. } => items.make_mut().last_mut(),
                Value::Map { entries, .. } => entries.make_mut().last_mut().map(|entry| &mut entry.value),
                Value::Scalar { text, .. } if is_kept => return text.push('\n'),
                Value::Scalar { .. } => None,
            };
        }
    }

    fn block_scalar_header(&mut self) -> Result<(Chomping, Option<isize>)> {
        let (mut chomping, mut step) = (Chomping::Clip, None);
        loop {
            self.at += 1;
            match (self.peek(), chomping, step) {
                (b'-', Chomping::Clip, _) => chomping = Chomping::Strip,
                (b'+', Chomping::Clip, _) => chomping = Chomping::Keep,
                (digit @ b'1'..=b'9', _, None) => step = Some(isize::from(digit - b'0')),
                _ => break,
            }
        }
        self.skip_blanks();
        if self.peek() == b'#' {
            self.skip_comment();
        }
        if !self.is_separator(self.at) {
            let fault = self.fault("text follows a `|` or `>` on the same line");
            return Err(fault.hint("start the text on the next line, or put the whole value in quotes"));
        }
        Ok((chomping, step))
    }

    /// Adds empty lines to the buffer and moves past up to `indent` spaces of the next. Gives the deepest column seen.
    #[inline(always)]
    fn take_empty_lines(&mut self, indent: isize) -> Result<isize> {
        let mut deepest = 0;
        loop {
            self.skip_spaces();
            if self.column() >= indent {
                self.at = self.line_start + indent as usize;
            } else if self.peek() == b'\t' {
                return Err(self.tab_fault());
            }
            deepest = deepest.max(self.column());
            let Some(line_break) = self.take_break_as_text() else { return Ok(deepest) };
            self.buffer.push(line_break);
        }
    }
}
