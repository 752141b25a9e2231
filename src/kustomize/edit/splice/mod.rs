//! Carries an edit over to a kustomization's text, and leaves every other byte as it is.
//!
//! Three trees take part: the document as it is written, and its normal form before and after the edit. A node that was
//! there before is known by its position.

mod outline;
mod print;

use std::ops::Range;

use base::{Pos, Result, Source};
use yaml::{Node, Style, Value};

use super::fields::{self, is_same};
use outline::{Member, Outline};
use print::{Part, Printer};

/// `source` must end in a line break. The result is read back, so it never means anything but `after`.
pub fn splice(source: &Source, before: &Node, after: &Node) -> Result<String> {
    let (documents, comments) = yaml::read_as_written(source)?;
    let (outline, written) =
        (Outline(source), documents.first().filter(|root| !root.is_null() || !root.text().is_empty()));
    let has_quoted_key = |root: &Node| root.entries().first().is_some_and(|it| it.key.style() == Style::DoubleQuoted);
    let is_json = written.is_some_and(|root| root.style() == Style::Flow && has_quoted_key(root));
    let printer =
        Printer { comments: &comments, is_json, layout: written.map_or(yaml::Layout::KYAML, |it| outline.layout(it)) };
    let wanted = fields::normalize(after);
    // An alias follows its anchor, so where that changes, the second try writes the aliases out.
    let attempt = |expands_aliases| {
        let mut splicer = Splicer { outline, printer: &printer, expands_aliases, splices: Vec::new() };
        splicer.document(written, before, after)?;
        let text = splicer.finish()?;
        let documents = yaml::read(&Source::detached(&*text)).ok()?;
        let read_back = fields::read(documents.first().unwrap_or(&Node::null(Pos::NONE))).ok()?;
        is_same(&read_back, &wanted).then_some(text)
    };
    attempt(false).or_else(|| attempt(true)).ok_or_else(|| {
        fault!(at before.pos, Unsupported, "this file's layout does not allow the change to be made in place")
            .hint("make it by hand, or run Overseal under the name `kustomize`, which writes the whole file anew")
    })
}

/// What an edit did to a member of a collection.
#[derive(Clone, Copy)]
enum Fate<'a> {
    Untouched,
    Removed,
    /// `before` is missing where the normal form lacks the field, as it does an empty one.
    Kept {
        before: Option<&'a Node>,
        after: Part<'a>,
    },
    Renamed(Part<'a>),
}

struct Splicer<'a> {
    outline: Outline<'a>,
    printer: &'a Printer<'a>,
    expands_aliases: bool,
    splices: Vec<(Range<usize>, String)>,
}

impl<'a> Splicer<'a> {
    fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.splices.push((range, text.into()));
    }

    fn insert(&mut self, offset: usize, text: impl Into<String>) {
        self.replace(offset..offset, text);
    }

    fn finish(mut self) -> Option<String> {
        let old = self.outline.text();
        let line_break = if old[..self.outline.line_end(0)].ends_with("\r\n") { "\r\n" } else { "\n" };
        self.splices.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut text, mut done) = (String::new(), 0);
        for (range, new) in self.splices {
            text.extend([old.get(done..range.start)?, &new.replace('\n', line_break)]);
            done = range.end;
        }
        Some(text + &old[done..])
    }

    fn document(&mut self, written: Option<&'a Node>, before: &Node, after: &Node) -> Option<()> {
        let end = match written {
            Some(root) if root.entries().is_empty() => {
                // `{}` or `null` gives way, and a comment beside it stays.
                let (span, text) = (self.outline.span(root)?, self.outline.text());
                let end = self.outline.line_end(span.end);
                self.replace(span.start..end - text[span.end..end].trim_start().len(), "");
                end
            }
            Some(root) => return self.collection(root, before, after, self.outline.document_end(root)),
            None => self.outline.text().len(),
        };
        let blocks = after.entries().iter().map(|entry| self.printer.block((Some(&entry.key), &entry.value), 0));
        self.insert(end, blocks.collect::<Option<String>>()?);
        Some(())
    }

    /// Changes a collection member by member. After `None`, the caller must take back the splices made here.
    fn collection(&mut self, written: &'a Node, before: &Node, after: &Node, limit: usize) -> Option<()> {
        let is_alike = (written.is_map() && after.is_map()) || (written.is_seq() && after.is_seq());
        if !is_alike || self.outline.is_alias(written) || (self.expands_aliases && written.get("<<").is_some()) {
            return None;
        }
        let members = self.outline.members(written, limit).filter(|members| !members.is_empty())?;
        let (fates, added) =
            if after.is_map() { match_entries(written, before, after) } else { match_items(before, after) };
        let is_flow = written.style() == Style::Flow;
        for (member, fate) in members.iter().zip(&fates) {
            match *fate {
                Fate::Untouched | Fate::Removed => {}
                Fate::Kept { before, after } => self.value(member, before, after, is_flow)?,
                Fate::Renamed(part) => self.rewrite(member, part, is_flow)?,
            }
        }
        let stays: Vec<bool> = fates.iter().map(|fate| !matches!(fate, Fate::Removed)).collect();
        if is_flow { self.flow_members(&members, &stays, &added) } else { self.block_members(&members, &stays, &added) }
    }

    fn block_members(&mut self, members: &[Member], stays: &[bool], added: &[Part]) -> Option<()> {
        let (first, mut done) = (members.first()?.span.start, 0);
        if !self.outline.starts_line(first) {
            // The first key follows a dash, so the first one that stays takes its place.
            done = stays.iter().position(|stays| *stays)?;
            self.replace(first..members[done].span.start, "");
        }
        for (member, _) in members.iter().zip(stays).skip(done).filter(|(_, stays)| !**stays) {
            self.replace(self.outline.line_start(member.span.start)..member.span.end, "");
        }
        for part in added {
            self.insert(members.last()?.span.end, self.printer.block(*part, self.outline.column(first))?);
        }
        Some(())
    }

    fn flow_members(&mut self, members: &[Member], stays: &[bool], added: &[Part]) -> Option<()> {
        let (outline, last_kept) = (self.outline, stays.iter().rposition(|stays| *stays)?);
        // The rest of the line, if it holds no more than a comma and a comment.
        let idle_rest = |member: &Member| {
            let rest = &outline.text()[member.span.end..outline.line_end(member.span.end)];
            let is_idle = rest.trim_start_matches([' ', ',']).starts_with(['#', '\r', '\n']);
            Some(rest).filter(|_| is_idle && outline.starts_line(member.span.start))
        };
        for (index, member) in members.iter().enumerate().filter(|(index, _)| !stays[*index]) {
            let range = match idle_rest(member) {
                Some(rest) => outline.line_start(member.span.start)..member.span.end + rest.len(),
                None if index < last_kept => member.span.start..members[index + 1].span.start,
                None => members[index - 1].span.end..member.span.end,
            };
            self.replace(range, "");
        }
        let added = added.iter().map(|part| self.printer.flow(*part)).collect::<Option<Vec<_>>>()?;
        let last = &members[last_kept];
        match idle_rest(last) {
            _ if added.is_empty() => {}
            Some(rest) => {
                let (indent, has_comma) =
                    (" ".repeat(outline.column(last.span.start)), rest.trim_start().starts_with(','));
                let lines =
                    format!("{indent}{}{}\n", added.join(&format!(",\n{indent}")), if has_comma { "," } else { "" });
                self.insert(last.span.end, if has_comma { "" } else { "," });
                self.insert(last.span.end + rest.len(), lines);
            }
            None => self.insert(last.span.end, format!(", {}", added.join(", "))),
        }
        Some(())
    }

    fn value(&mut self, member: &Member<'a>, before: Option<&Node>, part: Part, in_flow: bool) -> Option<()> {
        let (written, after) = (member.value, part.1);
        if let Some(before) = before {
            if is_same(before, after) && !(self.expands_aliases && self.outline.has_alias(written)) {
                return Some(());
            }
            let earlier = self.splices.len();
            if self.collection(written, before, after, member.span.end).is_some() {
                // A block without members would be null.
                if written.style() != Style::Flow && after.items().is_empty() && after.entries().is_empty() {
                    self.insert(self.outline.after_colon(member.key?)?, format!(" {}", self.printer.inline(after)?));
                }
                return Some(());
            }
            self.splices.truncate(earlier);
        }
        self.replace_value(member, after, in_flow).or_else(|| self.rewrite(member, part, in_flow))
    }

    /// Leaves the key and the comment beside the value, and keeps a string's quotes.
    fn replace_value(&mut self, member: &Member, after: &Node, in_flow: bool) -> Option<()> {
        let (written, mut after) = (member.value, after.clone());
        if let (Style::SingleQuoted | Style::DoubleQuoted, Value::Scalar { style, tag: yaml::Tag::Str, .. }) =
            (written.style(), after.value_mut())
        {
            *style = written.style();
        }
        let is_absent = written.is_null() && written.text().is_empty();
        let span = if is_absent {
            self.outline.after_colon(member.key?).map(|it| it..it)
        } else {
            self.outline.span(written)
        }?;
        let has_members = !written.items().is_empty() || !written.entries().is_empty();
        let inline =
            if in_flow || has_members { self.printer.flow((None, &after)) } else { self.printer.inline(&after) };
        if let Some(inline) = inline {
            self.replace(span, if is_absent { format!(" {inline}") } else { inline });
            return Some(());
        }
        let key = member.key.filter(|_| !after.is_scalar())?;
        let block = self.printer.block((Some(key), &after), self.outline.column(member.span.start))?;
        self.replace(self.outline.after_colon(key)?..span.end, "");
        self.insert(member.span.end, block.split_once('\n')?.1);
        Some(())
    }

    fn rewrite(&mut self, member: &Member, part: Part, in_flow: bool) -> Option<()> {
        let column = self.outline.column(member.span.start);
        let text = if in_flow { self.printer.flow(part) } else { self.printer.block(part, column) }?;
        self.replace(member.span.clone(), text.trim_start_matches(' '));
        Some(())
    }
}

/// The fate of each written entry, and the entries to add.
fn match_entries<'a>(written: &Node, before: &'a Node, after: &'a Node) -> (Vec<Fate<'a>>, Vec<Part<'a>>) {
    let mut unplaced: Vec<Part> = after.entries().iter().map(|entry| (Some(&entry.key), &entry.value)).collect();
    let mut take = |is_wanted: &dyn Fn(&Node) -> bool| {
        Some(unplaced.remove(unplaced.iter().position(|(key, _)| key.is_some_and(is_wanted))?))
    };
    let is_written = |key: &Node| written.entries().iter().any(|it| it.key.text().eq_ignore_ascii_case(key.text()));
    let mut fate = |key: &Node| match before.entries().iter().find(|entry| entry.key.pos == key.pos) {
        Some(earlier) => match take(&|it| it.text() == earlier.key.text()) {
            Some(after) => Fate::Kept { before: Some(&earlier.value), after },
            None => take(&|it| it.pos == key.pos && !is_written(it)).map_or(Fate::Removed, Fate::Renamed),
        },
        None => take(&|it| it.text().eq_ignore_ascii_case(key.text()) && before.get(it.text()).is_none())
            .map_or(Fate::Untouched, |after| Fate::Kept { before: None, after }),
    };
    let fates = written.entries().iter().map(|entry| fate(&entry.key)).collect();
    // The rest may come from a merged map, or be a default.
    unplaced.retain(|(key, value)| !key.and_then(|key| before.get(key.text())).is_some_and(|it| is_same(it, value)));
    (fates, unplaced)
}

/// An edit keeps the order of the items that stay, and adds the others at the end.
fn match_items<'a>(before: &'a Node, after: &'a Node) -> (Vec<Fate<'a>>, Vec<Part<'a>>) {
    let mut rest = after.items().iter().peekable();
    let mut fate = |earlier: &'a Node| match rest.next_if(|item| item.pos == earlier.pos && item.pos != Pos::NONE) {
        Some(item) => Fate::Kept { before: Some(earlier), after: (None, item) },
        None => Fate::Removed,
    };
    let fates = before.items().iter().map(&mut fate).collect();
    (fates, rest.map(|item| (None, item)).collect())
}
