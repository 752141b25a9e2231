//! Where the parts of a document lie in its text. The reader records only where each node starts.

use std::ops::Range;

use base::Source;
use yaml::{Layout, Node, Style};

/// An entry of a map or an item of a list.
pub struct Member<'a> {
    pub key: Option<&'a Node>,
    pub value: &'a Node,
    /// From the key or dash. In a block it takes in the last line's end, and between brackets it ends with the value.
    pub span: Range<usize>,
}

#[derive(Clone, Copy)]
pub struct Outline<'a>(pub &'a Source);

impl<'a> Outline<'a> {
    pub fn text(self) -> &'a str {
        &self.0.text
    }

    pub fn start(self, node: &Node) -> usize {
        self.0.offset(node.pos)
    }

    pub fn line_start(self, offset: usize) -> usize {
        self.text()[..offset].rfind('\n').map_or(0, |end| end + 1)
    }

    pub fn line_end(self, offset: usize) -> usize {
        self.text()[offset..].find('\n').map_or(self.text().len(), |end| offset + end + 1)
    }

    pub fn column(self, offset: usize) -> usize {
        offset - self.line_start(offset)
    }

    pub fn starts_line(self, offset: usize) -> bool {
        self.text()[self.line_start(offset)..offset].trim().is_empty()
    }

    /// Each line that overlaps `range`, with its offset.
    fn lines(self, range: Range<usize>) -> impl Iterator<Item = (usize, &'a str)> {
        let start = self.line_start(range.start);
        self.text()[start..range.end.max(start)]
            .split_inclusive('\n')
            .scan(start, |next, line| Some((std::mem::replace(next, *next + line.len()), line)))
    }

    pub fn document_end(self, root: &Node) -> usize {
        let mut below = self.lines(self.line_end(self.start(root))..self.text().len());
        below.find(|(_, line)| line.starts_with("---") || line.starts_with("...")).map_or(self.text().len(), |it| it.0)
    }

    pub fn is_alias(self, node: &Node) -> bool {
        self.text()[self.start(node)..].starts_with('*')
    }

    /// Whether `node` takes any of its content from an anchor.
    pub fn has_alias(self, node: &Node) -> bool {
        self.is_alias(node)
            || node.items().iter().any(|item| self.has_alias(item))
            || node.entries().iter().any(|entry| self.has_alias(&entry.value))
    }

    /// The members of a collection that ends by `limit`. `None` for a way of writing them that this does not follow.
    pub fn members(self, collection: &'a Node, limit: usize) -> Option<Vec<Member<'a>>> {
        let items = collection.items().iter().map(|item| (None, item));
        let parts: Vec<_> = items.chain(collection.entries().iter().map(|it| (Some(&it.key), &it.value))).collect();
        let mut starts: Vec<usize> = parts.iter().map(|(key, value)| self.start(key.unwrap_or(value))).collect();
        let is_flow = collection.style() == Style::Flow;
        if collection.is_seq() && !is_flow {
            starts = Some(self.dashes(collection, limit)).filter(|dashes| dashes.len() == parts.len())?;
        }
        let member = |(index, (key, value)): (usize, (Option<&'a Node>, &'a Node))| {
            let next = starts.get(index + 1).map_or(limit, |next| self.line_start(*next));
            let end = if is_flow { self.span(value)?.end } else { self.block_end(starts[index]..next) };
            Some(Member { key, value, span: starts[index]..end })
        };
        parts.into_iter().enumerate().map(member).collect()
    }

    fn dashes(self, list: &Node, limit: usize) -> Vec<usize> {
        let start = self.start(list);
        let dash = |(offset, line): (usize, &str)| {
            let rest = line.trim_start_matches(' ').strip_prefix('-')?;
            Some(offset + line.len() - rest.len() - 1)
                .filter(|at| *at >= start && rest.starts_with(char::is_whitespace))
        };
        let mut dashes: Vec<usize> = self.lines(start..limit).filter_map(dash).collect();
        let column = dashes.first().map(|first| self.column(*first));
        dashes.retain(|dash| Some(self.column(*dash)) == column);
        dashes
    }

    /// The blank lines that follow a member are not its own, nor are the comments unless they are indented under it.
    fn block_end(self, range: Range<usize>) -> usize {
        let (column, first_line_end) = (self.column(range.start), self.line_end(range.start));
        let is_own = |(_, line): &(usize, &str)| match line.trim_start() {
            "" => false,
            content => !content.starts_with('#') || line.len() - content.len() > column,
        };
        self.lines(range).filter(is_own).last().map_or(first_line_end, |(offset, line)| offset + line.len())
    }

    /// The text of an alias, a collection in brackets, a quoted scalar, or a plain one on one line.
    pub fn span(self, node: &Node) -> Option<Range<usize>> {
        let text = self.text();
        let word_end = |start: usize| {
            text[start..].find(|letter: char| letter.is_whitespace() || ",]}".contains(letter)).map(|it| start + it)
        };
        let mut start = self.start(node);
        if self.is_alias(node) {
            return Some(start..word_end(start)?);
        }
        while text[start..].starts_with(['&', '!']) {
            start = text.len() - text[word_end(start)?..].trim_start_matches(' ').len();
        }
        let end = match node.style() {
            Style::Flow if text[start..].starts_with(['[', '{']) => {
                let last = node.items().last().or(node.entries().last().map(|entry| &entry.value));
                self.after_bracket(last.map_or(Some(start + 1), |last| Some(self.span(last)?.end))?)?
            }
            Style::SingleQuoted | Style::DoubleQuoted => start + quoted_length(&text[start..])?,
            Style::Plain if node.is_scalar() && text[start..].starts_with(node.text()) => start + node.text().len(),
            _ => return None,
        };
        Some(start..end)
    }

    fn after_bracket(self, mut offset: usize) -> Option<usize> {
        loop {
            offset += self.text()[offset..].find(['#', ']', '}'])?;
            if !self.text()[offset..].starts_with('#') {
                return Some(offset + 1);
            }
            offset = self.line_end(offset);
        }
    }

    pub fn after_colon(self, key: &Node) -> Option<usize> {
        let end = self.span(key)?.end;
        Some(self.text().len() - self.text()[end..].trim_start_matches(' ').strip_prefix(':')?.len())
    }

    /// How the document indents its lists.
    pub fn layout(self, root: &Node) -> Layout {
        let lists = root.entries().iter().filter(|it| it.value.is_seq() && it.value.style() != Style::Flow);
        let indent = |entry: &yaml::Entry| {
            let dash = *self.dashes(&entry.value, self.text().len()).first()?;
            self.column(dash).checked_sub(self.column(self.start(&entry.key)))
        };
        match lists.into_iter().find_map(indent) {
            None | Some(0) => Layout::KYAML,
            Some(indent) => Layout { indent, compact_lists: false },
        }
    }
}

fn quoted_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate().peekable();
    let (_, quote) = bytes.next().filter(|(_, byte)| matches!(byte, b'"' | b'\''))?;
    while let Some((index, byte)) = bytes.next() {
        let is_doubled = quote == b'\'' && byte == quote && bytes.peek().is_some_and(|(_, next)| *next == quote);
        if is_doubled || (quote == b'"' && byte == b'\\') {
            bytes.next();
        } else if byte == quote {
            return Some(index + 1);
        }
    }
    None
}
