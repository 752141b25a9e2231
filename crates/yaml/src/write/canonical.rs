//! Prints a document as kustomize does. That takes it through JSON and two YAML libraries; this is one pass.

use std::fmt::Write;

use base::{Fault, Result};
use rustc_hash::FxHashMap;

use super::analysis::{Features, is_simple_word};
use super::key_order;
use super::page::{Margins, Page, UNLIMITED};
use super::trace::{LineTrace, Trace, TracedLine};
use crate::entries::{duplicate_key, sorted_entries};
use crate::json::JsonScalar;
use crate::typing::{evident_string, needs_quotes_to_stay_string};
use crate::{Dialect, Entry, Node, Style, Tag, Value, format_float};

const INDENT: usize = 2;
const WIDTH: usize = 80;
/// A longer key is written after `? `.
pub(super) const MAX_SIMPLE_KEY_BYTES: usize = 128;

/// Appends one document, which ends in a newline. After a fault `out` holds a part of it.
pub fn write_canonical(node: &Node, out: &mut String) -> Result<()> {
    Writer { page: Page::new(out), order: Vec::new(), trace: () }.document(node)
}

/// [`write_canonical`], which also adds an item to `lines` for each line that it writes.
pub fn write_canonical_traced(node: &Node, out: &mut String, lines: &mut Vec<TracedLine>) -> Result<()> {
    Writer { trace: LineTrace::new(lines, out), page: Page::new(out), order: Vec::new() }.document(node)
}

struct Writer<'a, T> {
    page: Page<'a>,
    /// The sorted indexes of the entries of all open maps.
    order: Vec<u32>,
    trace: T,
}

/// Where a node stands.
#[derive(Clone, Copy)]
struct Place {
    /// The column of its keys or dashes, or of its further lines.
    indent: usize,
    /// Some collection around it was written with brackets.
    in_flow: bool,
}

impl Place {
    fn inside(self, collection: &Node) -> Place {
        Place { indent: self.indent + INDENT, in_flow: self.in_flow || collection.style() == Style::Flow }
    }
}

impl<T: Trace> Writer<'_, T> {
    fn document(&mut self, root: &Node) -> Result<()> {
        self.node(root, Place { indent: if root.is_scalar() { INDENT } else { 0 }, in_flow: false })
    }

    /// Writes `node` from the current column to the end of its last line.
    #[inline(always)]
    fn node(&mut self, node: &Node, place: Place) -> Result<()> {
        match node.value() {
            Value::Map { entries, .. } if !entries.is_empty() => self.map(node, place),
            Value::Seq { items, .. } if !items.is_empty() => self.list(node, place),
            _ => self.leaf(node, place),
        }
    }

    fn list(&mut self, list: &Node, place: Place) -> Result<()> {
        for (index, item) in list.items().iter().enumerate() {
            self.trace.enter_index(index);
            self.page.pad_to(place.indent);
            self.page.push("- ");
            self.node(item, place.inside(list))?;
            self.trace.leave();
        }
        Ok(())
    }

    fn map(&mut self, map: &Node, place: Place) -> Result<()> {
        let (entries, inner) = (map.entries(), place.inside(map));
        if are_words_in_order(entries) {
            return entries.iter().try_for_each(|entry| self.entry::<true>(entry, inner));
        } else if !entries.iter().all(|entry| is_string_as_it_stands(&entry.key)) {
            return self.map_with_odd_keys(map, place);
        }
        let first = self.order.len();
        self.push_order(entries)?;
        for position in first..first + entries.len() {
            self.entry::<false>(&entries[self.order[position] as usize], inner)?;
        }
        self.order.truncate(first);
        Ok(())
    }

    /// `inner` is the place of the value.
    #[inline(always)]
    fn entry<const IS_WORD: bool>(&mut self, Entry { key, value }: &Entry, inner: Place) -> Result<()> {
        let indent = inner.indent - INDENT;
        self.trace.enter_key(key);
        self.page.pad_to(indent);
        let is_simple = if IS_WORD || (is_short_word(key.text()) && !needs_quotes_to_stay_string(key.text())) {
            self.page.push(key.text());
            true
        } else {
            self.unusual_key(key, indent)?
        };
        if is_simple && !(value.entries().is_empty() && value.items().is_empty()) {
            self.page.push(":");
            self.page.end_line();
            self.trace.wrote(key, self.page.out);
            if value.is_seq() { self.list(value, Place { indent, ..inner }) } else { self.map(value, inner) }?;
        } else {
            self.page.push(": ");
            self.node(value, inner)?;
        }
        self.trace.leave();
        Ok(())
    }

    #[cold]
    fn map_with_odd_keys(&mut self, map: &Node, place: Place) -> Result<()> {
        let entries = sorted_entries(map.entries(), Dialect::Resource, place.inside(map).in_flow, place.indent == 0)?;
        self.node(&Node::new(Value::map(entries, map.style()), map.pos), place)
    }

    #[inline(never)]
    fn push_order(&mut self, entries: &[Entry]) -> Result<()> {
        let first = self.order.len();
        self.order.extend(0..entries.len() as u32);
        let order = &mut self.order[first..];
        let key = |index: u32| entries[index as usize].key.text();
        key_order::sort(order, &|a, b| key_order::compare(key(a), key(b)).is_lt());
        check_unique(entries)
    }

    /// Writes a key up to its colon. False if it took the `? ` form.
    #[inline(never)]
    fn unusual_key(&mut self, key: &Node, indent: usize) -> Result<bool> {
        let text = key.text();
        let is_simple = text.len() <= MAX_SIMPLE_KEY_BYTES && !Features::of(text).line_break;
        if is_simple {
            self.string(key, text, Margins { indent, width: UNLIMITED })?;
        } else {
            self.page.push("? ");
            self.string(key, text, Margins { indent: indent + INDENT, width: WIDTH })?;
            self.finish_line(key);
            self.page.pad_to(indent);
        }
        Ok(is_simple)
    }

    #[inline(never)]
    fn leaf(&mut self, node: &Node, place: Place) -> Result<()> {
        let margins = Margins { indent: place.indent, width: WIDTH };
        match evident_string(node) {
            Some(text) if is_simple_word(text) => self.page.push(text),
            Some(text) => self.string(node, text, margins)?,
            None => self.typed_leaf(node, place, margins)?,
        }
        self.finish_line(node);
        self.page.check_size(node)
    }

    fn typed_leaf(&mut self, node: &Node, place: Place, margins: Margins) -> Result<()> {
        match node.value() {
            Value::Seq { .. } => self.page.push("[]"),
            Value::Map { .. } => self.page.push("{}"),
            Value::Scalar { .. } => match JsonScalar::in_resource(node, place.in_flow)? {
                JsonScalar::Str(text) => self.string(node, &text, margins)?,
                JsonScalar::Null => self.page.push("null"),
                JsonScalar::Bool(value) => self.page.push(if value { "true" } else { "false" }),
                JsonScalar::Int(value) => _ = write!(self.page.out, "{value}"),
                JsonScalar::Float(value) => self.page.push(&format_float(value)),
            },
        }
        Ok(())
    }

    /// A block scalar has ended its own last line.
    #[inline(always)]
    fn finish_line(&mut self, node: &Node) {
        if !self.page.at_line_start() {
            self.page.end_line();
        }
        self.trace.wrote(node, self.page.out);
    }

    fn string(&mut self, node: &Node, text: &str, margins: Margins) -> Result<()> {
        let features = Features::of(text);
        if features.unfit_for_json {
            return self.string(node, &fold_next_line_characters(node, text)?, margins);
        }
        if features.newline && features.allows_block() && !features.tab {
            self.page.block_header(text, Style::Literal, INDENT);
            self.page.end_line();
            self.page.block_lines(text, Style::Literal, margins.indent);
        } else if features.newline || needs_quotes_to_stay_string(text) {
            self.page.inline_scalar(text, Style::DoubleQuoted, margins);
        } else {
            self.page.inline_scalar(text, features.lightest_style(), margins);
        }
        Ok(())
    }
}

#[inline(always)]
fn is_short_word(text: &str) -> bool {
    text.len() <= MAX_SIMPLE_KEY_BYTES && is_simple_word(text)
}

/// Whether the keys can be printed as they stand. Those that a program wrote nearly always can.
#[inline(always)]
fn are_words_in_order(entries: &[Entry]) -> bool {
    let mut previous = "";
    for entry in entries {
        match evident_string(&entry.key) {
            Some(text) if is_short_word(text) && key_order::evidently_precedes(previous, text) => previous = text,
            _ => return false,
        }
    }
    true
}

#[inline(always)]
fn is_string_as_it_stands(key: &Node) -> bool {
    evident_string(key).is_some() || (key.style() != Style::Folded && key.resolved_tag() == Tag::Str)
}

/// The order of keys is not transitive, so a sort need not bring equal ones together.
fn check_unique(entries: &[Entry]) -> Result<()> {
    if entries.len() <= 16 {
        for (index, entry) in entries.iter().enumerate() {
            if let Some(first) = entries[..index].iter().find(|first| first.key.text() == entry.key.text()) {
                return Err(duplicate_key(&first.key, &entry.key));
            }
        }
        return Ok(());
    }
    let mut seen = FxHashMap::with_capacity_and_hasher(entries.len(), Default::default());
    entries.iter().try_for_each(|Entry { key, .. }| match seen.insert(key.text(), key) {
        Some(first) => Err(duplicate_key(first, key)),
        None => Ok(()),
    })
}

/// kustomize reads its own JSON as YAML, where U+0085 is a line break to be folded and its neighbours are refused.
#[cold]
fn fold_next_line_characters(node: &Node, text: &str) -> Result<String> {
    let mut folded = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((line, after)) = rest.split_once('\u{85}') {
        folded.push_str(line.trim_end_matches(' '));
        rest = after.trim_start_matches([' ', '\u{85}']);
        match after[..after.len() - rest.len()].matches('\u{85}').count() {
            0 => folded.push(' '),
            further => folded.extend(std::iter::repeat_n('\n', further)),
        }
    }
    folded.push_str(rest);
    if Features::of(&folded).unfit_for_json { Err(control_character(node)) } else { Ok(folded) }
}

fn control_character(node: &Node) -> Fault {
    fault!(at node.pos, ControlCharacter, "this string holds a control character that kustomize cannot print")
        .note("those are U+007F to U+009F, U+FFFE and U+FFFF")
        .hint("remove the character, or store the value as base64")
}
