//! The texts that a build has read, and positions in them.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;

use crate::Result;

pub const MAX_FILE_BYTES: usize = 256 << 20;
pub const MAX_BUILD_BYTES: usize = 1 << 30;

/// A byte in one of a run's sources. The sources are numbered end to end, so one number names both file and offset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pos(u32);

impl Pos {
    pub const NONE: Pos = Pos(0);

    pub fn or(self, fallback: Pos) -> Pos {
        if self == Pos::NONE { fallback } else { self }
    }

    /// The position as a number, to pass through an interface that carries only plain data.
    pub fn to_bits(self) -> u32 {
        self.0
    }

    pub fn from_bits(bits: u32) -> Pos {
        Pos(bits)
    }
}

/// Where a source's text came from.
#[derive(Clone, Debug)]
pub enum Provenance {
    /// A file, by the path that the host's `Files` know it by.
    File(String),
    /// A string inside another source, such as an inline patch. `by_line` holds for a literal block,
    /// whose lines are those below `host`.
    Embedded { host: Pos, by_line: bool },
    /// Text that no file holds, such as a program's output. It may be secret, so no message quotes it.
    Generated { label: String, by: Pos },
}

/// Where a part of a template's output came from.
#[derive(Clone, Debug)]
pub struct Origin {
    pub range: Range<u32>,
    /// The text or the action in the template that wrote it.
    pub template: Pos,
    /// The part is the template's own text, byte for byte.
    pub is_literal: bool,
    /// Where a file set the value that was printed.
    pub value: Pos,
}

#[derive(Debug)]
pub struct Source {
    pub provenance: Provenance,
    pub text: String,
    /// In order. They need not cover the text.
    origins: Vec<Origin>,
    start: u32,
    line_starts: OnceLock<Vec<u32>>,
}

impl Source {
    /// A source outside any run, for text whose positions are never shown.
    pub fn detached(text: impl Into<String>) -> Source {
        let provenance = Provenance::Generated { label: String::new(), by: Pos::NONE };
        Source { provenance, text: text.into(), origins: Vec::new(), start: 0, line_starts: OnceLock::new() }
    }

    #[inline]
    pub fn pos(&self, offset: usize) -> Pos {
        if self.start == 0 { Pos::NONE } else { Pos(self.start + offset as u32) }
    }

    pub fn offset(&self, pos: Pos) -> usize {
        (pos.0.saturating_sub(self.start) as usize).min(self.text.len())
    }

    pub fn path(&self) -> Option<&str> {
        match &self.provenance {
            Provenance::File(path) => Some(path),
            _ => None,
        }
    }

    fn origins_in(&self, range: Range<usize>) -> impl Iterator<Item = &Origin> {
        let first = self.origins.partition_point(|origin| origin.range.end as usize <= range.start);
        self.origins[first..].iter().take_while(move |origin| (origin.range.start as usize) < range.end)
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let after_breaks = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|index| index as u32 + 1);
            std::iter::once(0).chain(after_breaks.filter(|&start| (start as usize) < self.text.len())).collect()
        })
    }

    /// Line and column of `pos`, both from 1, the column in characters.
    pub fn line_and_column(&self, pos: Pos) -> (usize, usize) {
        let offset = self.text.floor_char_boundary(self.offset(pos));
        let line = self.line_starts().partition_point(|&start| start as usize <= offset);
        let start = self.line_starts()[line - 1] as usize;
        (line, self.text[start..offset].chars().count() + 1)
    }

    /// The text of line `number` (from 1) without its ending.
    pub fn line(&self, number: usize) -> Option<&str> {
        let start = *self.line_starts().get(number.checked_sub(1)?)? as usize;
        Some(self.text[start..].lines().next().unwrap_or_default())
    }
}

/// A position as a person counts it, in a file or in generated text.
#[derive(Clone, Debug)]
pub struct Location {
    pub source: Arc<Source>,
    pub line: usize,
    pub column: usize,
}

#[derive(Debug, Default)]
pub struct Sources {
    /// Each with its start, so that a search reads one array.
    sources: RwLock<Vec<(u32, Arc<Source>)>>,
}

impl Sources {
    /// How much text has been added.
    pub fn size(&self) -> usize {
        self.sources.read().last().map_or(0, |(start, last)| *start as usize + last.text.len())
    }

    /// How many texts have been added.
    pub fn count(&self) -> usize {
        self.sources.read().len()
    }

    pub fn add(&self, provenance: Provenance, text: String) -> Result<Arc<Source>> {
        self.add_traced(provenance, text, Vec::new())
    }

    /// Adds a template's output. A position within one of the `origins` is reported in the template.
    pub fn add_traced(&self, provenance: Provenance, text: String, origins: Vec<Origin>) -> Result<Arc<Source>> {
        let mut sources = self.sources.write();
        // One spare position after each text stands for its end.
        let start = sources.last().map_or(1, |(start, last)| *start as usize + last.text.len() + 1);
        if start + text.len() > MAX_BUILD_BYTES {
            bail!(Limit, "the build reads more than the limit of 1 GiB");
        }
        let source = Arc::new(Source { provenance, text, origins, start: start as u32, line_starts: OnceLock::new() });
        sources.push((source.start, source.clone()));
        Ok(source)
    }

    pub fn containing(&self, pos: Pos) -> Option<Arc<Source>> {
        let sources = self.sources.read();
        let after = sources.partition_point(|(start, _)| *start <= pos.0);
        sources.get(after.checked_sub(1)?).map(|(_, source)| source.clone())
    }

    /// Where files set the values that a template printed on the `lines` that start at `pos`.
    pub fn values_printed_at(&self, pos: Pos, lines: usize) -> Vec<Pos> {
        let Some(source) = self.containing(pos).filter(|source| !source.origins.is_empty()) else { return Vec::new() };
        let start = source.offset(pos);
        let length: usize =
            source.text.as_bytes()[start..].split_inclusive(|&it| it == b'\n').take(lines).map(<[u8]>::len).sum();
        let mut values: Vec<Pos> = source.origins_in(start..start + length).map(|origin| origin.value).collect();
        values.retain(|value| *value != Pos::NONE);
        values.dedup();
        // A value may itself be made from variables.
        let variables: Vec<Pos> = values.iter().flat_map(|&value| self.values_printed_at(value, 1)).collect();
        values.extend(variables);
        values
    }

    /// Where a file set the value with which the text at `pos` starts, if a template printed one there.
    pub fn value_printed_from(&self, pos: Pos) -> Option<Pos> {
        let source = self.containing(pos)?;
        let start = source.offset(pos);
        let start = start + usize::from(source.text.get(start..)?.starts_with(['"', '\'']));
        let value = source.origins_in(start..start + 1).map(|origin| origin.value).find(|it| *it != Pos::NONE)?;
        Some(self.value_printed_from(value).unwrap_or(value))
    }

    /// Resolves `pos`. A position in embedded text is reported in the file that holds the text.
    pub fn locate(&self, pos: Pos) -> Option<Location> {
        let source = self.containing(pos)?;
        let offset = source.offset(pos);
        if let Some(origin) = source.origins_in(offset..offset + 1).find(|origin| origin.template != Pos::NONE) {
            let skipped = if origin.is_literal { offset as u32 - origin.range.start } else { 0 };
            return self.locate(Pos(origin.template.0 + skipped));
        }
        let (line, column) = source.line_and_column(pos);
        let Provenance::Embedded { host, by_line } = source.provenance else {
            return Some(Location { source, line, column });
        };
        let mut outer = self.locate(host)?;
        if let (true, Some(inner_text), Some(outer_text)) =
            (by_line, source.line(line), outer.source.line(outer.line + line))
        {
            outer.column = column + outer_text.len().saturating_sub(inner_text.len());
            outer.line += line;
        }
        Some(outer)
    }
}

pub fn holds(content: &[u8], needle: &str) -> bool {
    memchr::memmem::find(content, needle.as_bytes()).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_in_a_literal_block_count_from_the_top_of_its_file() {
        let sources = Sources::default();
        let file = sources.add(Provenance::File("/k.yaml".into()), "a: 1\npatch: |\n  x: 1\n  y: 2\n".into()).unwrap();
        let embedded = Provenance::Embedded { host: file.pos(12), by_line: true };
        let patch = sources.add(embedded, "x: 1\ny: 2\n".into()).unwrap();

        let found = sources.locate(patch.pos(8)).unwrap();
        assert_eq!((found.source.path(), found.line, found.column), (Some("/k.yaml"), 4, 6));
        assert!(sources.locate(Pos::NONE).is_none());
    }
}
