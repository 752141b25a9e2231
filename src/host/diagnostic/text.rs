//! A diagnostic as text, in the manner of rustc. The alternate form, `{:#}`, has colours.

use std::fmt::{self, Display, Formatter};

use super::{Diagnostic, Place, Severity};

const MAX_TRACE: usize = 20;

const BOLD: &str = "1";
const RED: &str = "1;31";
const YELLOW: &str = "1;33";
const BLUE: &str = "1;34";

struct Painted<T>(&'static str, T);

impl<T: Display> Display for Painted<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if f.alternate() { write!(f, "\x1b[{}m{}\x1b[0m", self.0, self.1) } else { self.1.fmt(f) }
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        self.line.iter().chain(&self.column).try_for_each(|number| write!(f, ":{number}"))
    }
}

struct Page<'a, 'f> {
    out: &'a mut Formatter<'f>,
    /// The width of the line numbers.
    gutter: usize,
}

impl Page<'_, '_> {
    fn paint(&mut self, colour: &'static str, text: impl Display) -> fmt::Result {
        Painted(colour, text).fmt(self.out)
    }

    fn margin(&mut self, number: &str, sign: &str) -> fmt::Result {
        let gutter = self.gutter;
        writeln!(self.out)?;
        self.paint(BLUE, format_args!("{number:>gutter$}{sign}"))
    }

    fn remark(&mut self, kind: &str, text: impl Display) -> fmt::Result {
        self.margin("", " = ")?;
        self.paint(BOLD, kind)?;
        write!(self.out, " {text}")
    }

    fn place(&mut self, place: &Place, colour: &'static str, underline: &str) -> fmt::Result {
        self.margin("", "--> ")?;
        write!(self.out, "{place}")?;
        let (Some(snippet), Some(line), Some(column)) = (&place.snippet, place.line, place.column) else {
            return Ok(());
        };
        let before: String = snippet.chars().take(column - 1).collect();
        let marked = snippet[before.len()..].split(": ").next().unwrap_or_default().trim_end_matches([' ', ':']);
        let widen = |text: &str| text.replace('\t', "    ");
        self.margin("", " |")?;
        self.margin(&line.to_string(), " | ")?;
        self.out.write_str(&widen(snippet))?;
        self.margin("", " | ")?;
        self.out.write_str(&" ".repeat(widen(&before).chars().count()))?;
        self.paint(colour, underline.repeat(marked.chars().count().max(1)))
    }
}

impl Display for Diagnostic {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (severity, colour) = if self.severity == Severity::Error { ("error", RED) } else { ("warning", YELLOW) };
        let places = self.place.iter().chain(self.notes.iter().filter_map(|note| note.place.as_ref()));
        let gutter = places.filter_map(|place| place.line).max().unwrap_or(0).to_string().len();
        let mut page = Page { out: f, gutter };
        page.paint(colour, format_args!("{severity}[{}]", self.code))?;
        page.paint(BOLD, format_args!(": {}", self.message))?;
        self.place.iter().try_for_each(|place| page.place(place, colour, "^"))?;
        match (self.resource.as_ref().filter(|resource| !self.message.contains(*resource)), &self.field) {
            (Some(resource), Some(field)) => page.remark("in", format_args!("{resource}, at {field}"))?,
            (Some(resource), None) => page.remark("in", resource)?,
            (None, _) => {}
        }
        for note in &self.notes {
            page.remark("note:", &note.message)?;
            note.place.iter().try_for_each(|place| page.place(place, BLUE, "-"))?;
        }
        self.trace.iter().take(MAX_TRACE).try_for_each(|entry| page.remark("via", entry))?;
        if self.trace.len() > MAX_TRACE {
            page.remark("via", format_args!("{} more", self.trace.len() - MAX_TRACE))?;
        }
        self.hints.iter().try_for_each(|hint| page.remark("help:", hint))
    }
}
