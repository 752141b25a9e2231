//! Reads YAML by recursive descent, straight from bytes to nodes.
//!
//! The dialect is go-yaml's, which is looser than the specification: flow collections and quoted text may be
//! indented in any way, and a comment needs no space before it unless it follows plain text.

mod alias;
mod attach;
mod block;
mod block_scalar;
mod collection;
mod cursor;
mod flow;
mod merge;
mod pieces;
mod plain;
mod properties;
mod quoted;
mod summarizer;
mod text;

use std::ops::Range;

use base::{Code, Fault, Pos, Result, Source};
use rustc_hash::FxHashMap;

use super::{Comments, Entry, Node};
use block::Parent;
pub use pieces::{pieces, read_piece};
use summarizer::Summarizer;

pub const MAX_DEPTH: usize = 1000;

/// The column of whatever ends a document, and the indent of its root.
const OUTSIDE: isize = -1;

/// All documents of `source`, with aliases expanded and `<<` merged. An empty document is a null.
///
/// As in kustomize, a merged map's own `<<` is copied like any other key, and resolved only when the tree is printed
/// or converted.
pub fn read(source: &Source) -> Result<Vec<Node>> {
    read_with_warnings(source, &mut drop)
}

/// [`read`], which also warns of text that it skips because kustomize does.
pub fn read_with_warnings(source: &Source, warn: &mut dyn FnMut(Fault)) -> Result<Vec<Node>> {
    Reader::new(source, None)?.documents(warn)
}

/// Like [`read`], but `<<` stays an ordinary key, and comments, anchors and tags are kept in a side table.
pub fn read_as_written(source: &Source) -> Result<(Vec<Node>, Comments)> {
    let mut reader = Reader::new(source, Some(Comments::default()))?;
    let documents = reader.documents(&mut drop)?;
    let table = reader.written.take().unwrap_or_default();
    let table = match memchr::memchr(b'#', reader.bytes) {
        _ if source.pos(0) == Pos::NONE => Comments::default(),
        Some(_) => attach::Attacher::attach(reader, &documents, table)?,
        None => table,
    };
    Ok((documents, table))
}

struct Reader<'a> {
    source: &'a Source,
    text: &'a str,
    bytes: &'a [u8],
    at: usize,
    line_start: usize,
    /// Only indentation and block indicators precede the cursor on its line, so a block collection may start here.
    may_open_block: bool,
    /// The text holds U+0085, U+2028 or U+2029, which end a line in YAML 1.1.
    has_unicode_breaks: bool,
    /// The offsets of the byte order marks that started documents.
    skipped_marks: Vec<usize>,
    depth: usize,
    /// The members of all open collections, so that each is allocated once and at its final size.
    items: Vec<Node>,
    entries: Vec<Entry>,
    /// Scratch space for a scalar that is not a plain slice of the source.
    buffer: String,
    anchors: FxHashMap<&'a str, alias::Anchor>,
    expansion: alias::Expansion,
    merged_maps: merge::MergedMaps,
    summarizer: Summarizer,
    /// The prefixes that `%TAG` has given to handles.
    tag_handles: FxHashMap<&'a str, &'a str>,
    /// The last block scalar that ended in an empty line and had a comment below it.
    kept_above_comment: Option<Pos>,
    /// The side table, when the text is read as written.
    written: Option<Comments>,
}

impl<'a> Reader<'a> {
    fn new(source: &'a Source, written: Option<Comments>) -> Result<Reader<'a>> {
        Reader::of_part(source, 0..source.text.len(), written)
    }

    /// `part` starts a line.
    fn of_part(source: &'a Source, part: Range<usize>, written: Option<Comments>) -> Result<Reader<'a>> {
        let text = &source.text[..part.end];
        let mut reader = Reader {
            source,
            text,
            bytes: text.as_bytes(),
            at: part.start,
            line_start: part.start,
            may_open_block: true,
            has_unicode_breaks: false,
            skipped_marks: Vec::new(),
            depth: 0,
            items: Vec::new(),
            entries: Vec::with_capacity(32),
            buffer: String::new(),
            anchors: FxHashMap::default(),
            expansion: alias::Expansion::default(),
            merged_maps: merge::MergedMaps::default(),
            summarizer: Summarizer::starting_at(part.start),
            tag_handles: FxHashMap::default(),
            kept_above_comment: None,
            written,
        };
        reader.check_characters()?;
        Ok(reader)
    }

    fn documents(&mut self, warn: &mut dyn FnMut(Fault)) -> Result<Vec<Node>> {
        let mut documents = Vec::new();
        while self.start_document()? {
            let mut root = self.block_node(OUTSIDE, Parent::Document)?;
            if self.written.is_none() {
                self.add_line_before_last_comment(&mut root);
            }
            documents.push(root);
            self.end_document(warn)?;
        }
        Ok(documents)
    }

    /// Moves past directives and `---`. False at the end of the text.
    fn start_document(&mut self) -> Result<bool> {
        // go-yaml keeps anchors from one document to the next, but kustomize reads each by itself.
        if self.written.is_none() {
            self.anchors.clear();
        }
        self.tag_handles.clear();
        self.skip_byte_order_mark();
        let mut first_directive = None;
        while self.next_column() == OUTSIDE {
            match (self.peek(), first_directive) {
                (b'%', _) => {
                    first_directive.get_or_insert(self.at);
                    self.directive()?;
                }
                (b'-', _) => {
                    self.at += 3;
                    self.may_open_block = false;
                    self.skip_byte_order_mark_below();
                    return Ok(true);
                }
                (b'.', None) => self.at += 3,
                _ => break,
            }
        }
        match first_directive {
            Some(directive) => Err(self.fault_at(directive, "a directive must be followed by a `---` line")),
            None => Ok(self.at < self.bytes.len()),
        }
    }

    /// kustomize cuts a file at `---` lines and reads one node from each piece, so it never sees what follows that node.
    fn end_document(&mut self, warn: &mut dyn FnMut(Fault)) -> Result<()> {
        let mut column = self.next_column();
        if column != OUTSIDE && (self.written.is_some() || matches!(self.peek(), b'\t' | b':' | b'@' | b'`')) {
            return Err(self.misplaced(OUTSIDE));
        }
        while column == OUTSIDE && self.peek() == b'.' {
            self.at += 3;
            column = self.next_column();
        }
        if column == OUTSIDE || self.written.is_some() {
            return Ok(());
        }
        let pos = self.source.pos(self.at);
        warn(
            fault!(at pos, IgnoredText, "the document has ended, so the text from here to the next `---` is ignored")
                .hint("check the indentation of the document's first line, or put `---` between documents"),
        );
        loop {
            self.at = self.line_end(self.at);
            if !self.take_break() || (self.peek() == b'-' && self.at_document_marker()) {
                return Ok(());
            }
        }
    }

    fn directive(&mut self) -> Result<()> {
        let end = self.line_end(self.at);
        let mut words = self.text[self.at..end].split_ascii_whitespace().take_while(|word| !word.starts_with('#'));
        match [words.next(), words.next(), words.next(), words.next()] {
            [Some("%YAML"), Some("1.1" | "1.2"), None, _] => {}
            [Some("%TAG"), Some(handle), Some(prefix), None] => drop(self.tag_handles.insert(handle, prefix)),
            _ => {
                let fault = self.fault("a line that starts with `%` must be a %YAML or %TAG directive");
                return Err(fault.hint("put text that starts with `%` in quotes"));
            }
        }
        self.at = end;
        Ok(())
    }

    #[inline]
    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(too_deep(self.source.pos(self.at))) } else { Ok(()) }
    }

    #[cold]
    fn fault(&self, message: &'static str) -> Fault {
        self.fault_at(self.at, message)
    }

    /// Messages are constants, because the text may be secret.
    #[cold]
    fn fault_at(&self, offset: usize, message: &'static str) -> Fault {
        Fault::new(Code::YamlSyntax, message).at(self.source.pos(offset))
    }
}

#[cold]
fn too_deep(pos: Pos) -> Fault {
    fault!(at pos, Limit, "the YAML is nested deeper than the limit of 1,000 levels")
}
