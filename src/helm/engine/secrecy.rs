//! Carries the marks on spans of printed text over to the nodes that are read from it.

use std::ops::Range;

use base::{Pos, Source};
use gotemplate::Span;
use rustc_hash::FxHashMap;
use yaml::{Node, Secrecy};

use crate::helm::{manifest, values};

pub type Join<'a> = &'a dyn Fn(Secrecy, Secrecy) -> Secrecy;

/// The text of each node, which reaches to the start of the next. An alias has the positions of its anchor.
struct Extents<'a> {
    source: &'a Source,
    spans: &'a [Span],
    starts: Vec<Pos>,
}

impl<'a> Extents<'a> {
    fn of(documents: &[Node], source: &'a Source, spans: &'a [Span]) -> Extents<'a> {
        fn collect(node: &Node, starts: &mut Vec<Pos>) {
            starts.push(node.pos);
            node.items().iter().for_each(|item| collect(item, starts));
            node.entries().iter().flat_map(|entry| [&entry.key, &entry.value]).for_each(|it| collect(it, starts));
        }
        let mut starts = Vec::new();
        documents.iter().for_each(|document| collect(document, &mut starts));
        starts.sort_unstable();
        Extents { source, spans, starts }
    }

    fn range(&self, scalar: &Node) -> Range<usize> {
        let next = self.starts.get(self.starts.partition_point(|start| *start <= scalar.pos));
        let (start, end) = (self.source.offset(scalar.pos), next.map_or(usize::MAX, |next| self.source.offset(*next)));
        let written = &self.source.text[start..end.min(self.source.text.len())];
        // The indentation of the next node is not this one's. Only a block scalar keeps the white space at its end.
        let kept = if scalar.text().ends_with(char::is_whitespace) { written } else { written.trim_end() };
        start..start + kept.len().max(1)
    }

    fn spans_in(&self, range: Range<usize>) -> impl Iterator<Item = &'a Span> {
        let first = self.spans.partition_point(|span| span.end as usize <= range.start);
        self.spans[first..].iter().take_while(move |span| (span.start as usize) < range.end)
    }

    /// The marks of the secrets that went into a scalar, or that decided whether a part of it was written.
    fn secrecy(&self, scalar: &Node, join: Join) -> Secrecy {
        let marks = self.spans_in(self.range(scalar)).flat_map(|span| [span.secrecy, span.steering]);
        marks.fold(Secrecy::CLEAR, join)
    }

    /// The secret that a template printed as this key or name, or as a part of it. A secret that is itself a piece of
    /// YAML, and so starts before the scalar or holds the colon after it, does not count.
    fn printed_secret(&self, scalar: &Node) -> Option<Secrecy> {
        let range = self.range(scalar);
        let is_yaml = |span: &Span| {
            let text = &self.source.text.as_bytes()[span.range()];
            (span.start as usize) < range.start || base::holds(text, ": ") || base::holds(text, ":\n")
        };
        self.spans_in(range.clone()).find(|span| span.secrecy.is_secret() && !is_yaml(span)).map(|span| span.secrecy)
    }
}

fn for_each_node(node: &mut Node, is_key: bool, visit: &mut dyn FnMut(&mut Node, bool)) {
    visit(node, is_key);
    node.items_mut().into_iter().flat_map(|items| items.make_mut()).for_each(|item| for_each_node(item, false, visit));
    for entry in node.entries_mut().into_iter().flat_map(|entries| entries.make_mut()) {
        for_each_node(&mut entry.key, true, visit);
        for_each_node(&mut entry.value, false, visit);
    }
}

/// For text that a template parses: each scalar gets its marks, and the position of the value that it shows, or `pos`.
pub fn take_origins(document: &mut Node, source: &Source, spans: &[Span], pos: Pos, join: Join) {
    let extents = (!spans.is_empty()).then(|| Extents::of(std::slice::from_ref(document), source, spans));
    for_each_node(document, false, &mut |node, _| {
        let mut origin = pos;
        if let Some(extents) = extents.as_ref().filter(|_| node.is_scalar()) {
            node.secrecy = extents.secrecy(node, join);
            // A secret without a position counts as computed, which is the safe side.
            let values = extents.spans_in(extents.range(node)).filter(|span| span.secrecy == node.secrecy);
            origin = values.fold(Pos::NONE, |found, span| found.or(span.value));
        }
        node.pos = origin;
    });
}

/// Marks the documents of a template's output. `everywhere` is a secret that any part of it may depend on.
///
/// Keys, and the fields that identify a resource, stay clear unless a secret was printed there or they quote one of
/// the `private` values.
pub fn mark(
    documents: &mut [Node],
    source: &Source,
    spans: &[Span],
    everywhere: Secrecy,
    private: &[&Node],
    join: Join,
) {
    let extents = Extents::of(documents, source, spans);
    let joined = std::cell::RefCell::new(FxHashMap::default());
    let join = |a: Secrecy, b: Secrecy| *joined.borrow_mut().entry((a, b)).or_insert_with(|| join(a, b));
    let is_telling = |node: &Node| extents.printed_secret(node).is_some() || values::quotes_any(node.text(), private);
    for document in documents {
        for_each_node(document, false, &mut |node, is_key| {
            let secrecy =
                if node.is_scalar() { join(extents.secrecy(node, &join), everywhere) } else { Secrecy::CLEAR };
            if secrecy.is_secret() && (!is_key || is_telling(node)) {
                node.secrecy = secrecy;
            }
        });
        manifest::reveal_identity(document, &is_telling);
    }
}
