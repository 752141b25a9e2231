//! Strings of bytes, and spans that say where their parts came from.

use std::ops::{Deref, Range};
use std::rc::Rc;

use base::{Pos, Secrecy};
use ecow::EcoBytes;

use crate::{Data, Value};

/// The origin of a run of bytes. Spans are in order and never overlap. Bytes outside all spans are not secret.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
    /// The innermost template text or action that wrote the bytes. For a text it is the position of the first byte.
    pub template: Pos,
    /// Whether the bytes are a template's own text, so that each has the position after the one before.
    pub is_literal: bool,
    /// Where a file set the value that was printed.
    pub value: Pos,
    /// The secret that the bytes were made from.
    pub secrecy: Secrecy,
    /// The secret that decided whether the bytes were written.
    pub steering: Secrecy,
}

impl Span {
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A Go string: any bytes.
#[derive(Clone)]
pub struct Str(Repr);

#[derive(Clone)]
enum Repr {
    Plain(EcoBytes),
    Traced(Rc<Traced>),
}

struct Traced {
    bytes: EcoBytes,
    spans: Vec<Span>,
    /// All marks of the spans, joined. The spans hold only while the value has this very mark.
    secrecy: Secrecy,
}

impl Str {
    pub(crate) fn traced(bytes: EcoBytes, spans: Vec<Span>, secrecy: Secrecy) -> Str {
        if spans.is_empty() { bytes.into() } else { Str(Repr::Traced(Rc::new(Traced { bytes, spans, secrecy }))) }
    }

    /// The bytes, which are cheap to clone.
    pub fn shared(&self) -> &EcoBytes {
        match &self.0 {
            Repr::Plain(bytes) => bytes,
            Repr::Traced(traced) => &traced.bytes,
        }
    }
}

impl From<EcoBytes> for Str {
    fn from(bytes: EcoBytes) -> Str {
        Str(Repr::Plain(bytes))
    }
}

impl Deref for Str {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.shared()
    }
}

impl Value {
    /// The spans of a string that has some. Other values have one position and one mark for all their bytes.
    pub fn spans(&self) -> Option<&[Span]> {
        match &self.data {
            Data::Str(Str(Repr::Traced(traced))) if traced.secrecy == self.secrecy => Some(&traced.spans),
            _ => None,
        }
    }

    pub(crate) fn forget_spans(&mut self) {
        if let Data::Str(text @ Str(Repr::Traced(_))) = &mut self.data {
            *text = text.shared().clone().into();
        }
    }
}

/// Builds a string whose parts keep their origins. [`crate::Evaluator::text`] starts one, and `finish` ends it.
pub struct Text {
    pub(crate) bytes: Vec<u8>,
    pub(crate) spans: Vec<Span>,
    /// Without this, only secret spans are kept.
    pub(crate) traces: bool,
}

impl Text {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Adds bytes that reveal nothing about any secret.
    #[inline]
    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub fn push_spaces(&mut self, count: usize) {
        self.bytes.resize(self.bytes.len() + count, b' ');
    }

    /// Adds bytes that were made from a value with this position and mark.
    pub fn push_marked(&mut self, bytes: &[u8], value: Pos, secrecy: Secrecy) {
        let start = self.bytes.len();
        self.push(bytes);
        self.cover(start, Span { value, secrecy, ..Span::default() });
    }

    /// Adds a part of the string `source`, with its origins.
    pub fn push_slice(&mut self, source: &Value, range: Range<usize>) {
        self.push_edited(source, range, |part, out| out.extend_from_slice(part));
    }

    /// Adds what `edit` makes of a part of the string `source`. It gets one run of bytes with one origin at a time.
    pub fn push_edited(&mut self, source: &Value, range: Range<usize>, mut edit: impl FnMut(&[u8], &mut Vec<u8>)) {
        let bytes = source.bytes();
        let Some(spans) = source.spans() else {
            let start = self.bytes.len();
            edit(&bytes[range], &mut self.bytes);
            return self.cover(start, Span { value: source.pos, secrecy: source.secrecy, ..Span::default() });
        };
        let mut done = range.start;
        let first = spans.partition_point(|span| span.end as usize <= range.start);
        for span in spans[first..].iter().take_while(|span| (span.start as usize) < range.end) {
            let part = (span.start as usize).max(range.start)..(span.end as usize).min(range.end);
            edit(&bytes[done..part.start], &mut self.bytes);
            let start = self.bytes.len();
            edit(&bytes[part.clone()], &mut self.bytes);
            let skipped = if span.is_literal { part.start as u32 - span.start } else { 0 };
            let template = Pos::from_bits(span.template.to_bits() + skipped);
            let is_literal = span.is_literal && self.bytes.len() - start == part.len();
            self.cover(start, Span { template, is_literal, ..*span });
            done = part.end;
        }
        edit(&bytes[done..range.end], &mut self.bytes);
    }

    /// Gives `origin` to the bytes from `start` on.
    #[inline]
    pub(crate) fn cover(&mut self, start: usize, origin: Span) {
        let is_wanted = self.traces || origin.secrecy.is_secret() || origin.steering.is_secret();
        if is_wanted && start < self.bytes.len() {
            self.spans.push(Span { start: start as u32, end: self.bytes.len() as u32, ..origin });
        }
    }

    /// Removes the spans of the bytes from `start` on, and counts them from there.
    pub(crate) fn split_spans(&mut self, start: usize) -> Vec<Span> {
        let first = self.spans.partition_point(|span| (span.start as usize) < start);
        let start = start as u32;
        self.spans
            .drain(first..)
            .map(|span| Span { start: span.start - start, end: span.end - start, ..span })
            .collect()
    }
}
