//! A diff as text for a terminal, and as Markdown for a pull request.

use super::summary::Section;
use std::fmt::{self, Display, Formatter};

use similar::{Algorithm, ChangeTag};

use super::fields::FieldChange;
use super::{Change, Comparison, Diff, ResourceChange};
use crate::inspect::{counted, one_line};

/// The lines of a long value that are shown around each change in it.
const CONTEXT_LINES: usize = 2;
/// GitHub refuses a comment of more than 65,536 characters.
const MAX_MARKDOWN_BYTES: usize = 60_000;

impl Change {
    fn word(self) -> &'static str {
        match self {
            Change::Added => "added",
            Change::Removed => "removed",
            Change::Changed => "changed",
            Change::Reordered => "reordered",
        }
    }
}

/// A cluster's diff starts with its summary. That of overlays is short, and ends with it.
impl Display for Diff {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.has_units() {
            writeln!(f, "{}\n", self.counts())?;
        }
        for Section { heading, items } in self.sections() {
            writeln!(f, "{heading}:")?;
            items.iter().try_for_each(|item| writeln!(f, "  {}", one_line(item)))?;
            writeln!(f)?;
        }
        for comparison in self.shown_comparisons() {
            let side = |label: &Option<String>| one_line(label.as_deref().unwrap_or("(none)"));
            match comparison.unit {
                Some(_) => writeln!(f, "=== {}\n", one_line(&comparison.title()))?,
                None => writeln!(f, "--- {}\n+++ {}\n", side(&comparison.before), side(&comparison.after))?,
            }
            for resource in comparison.shown_resources() {
                writeln!(f, "{} {}\n{}", resource.change.word(), resource.resource, resource.body(self.redacted))?;
            }
            for file in &comparison.encrypted_files {
                writeln!(f, "{} encrypted file {}", file.change.word(), one_line(&file.file))?;
            }
            if !comparison.encrypted_files.is_empty() {
                writeln!(f)?;
            }
        }
        if self.has_changes() && !self.has_units() { writeln!(f, "{}", self.counts()) } else { Ok(()) }
    }
}

impl Diff {
    fn shown_comparisons(&self) -> impl Iterator<Item = &Comparison> {
        self.comparisons
            .iter()
            .filter(|each| each.shown_resources().next().is_some() || !each.encrypted_files.is_empty())
    }

    /// All text from the compared files stands in code spans and blocks that it cannot close.
    pub fn markdown(&self) -> String {
        if !self.has_changes() && self.not_compared.is_empty() {
            return "No rendered resource changes.\n".to_owned();
        }
        let mut text = format!("{}\n", self.counts());
        let mut left_out = 0;
        let summary = self.sections().into_iter().map(|section| section.markdown_forms());
        let changes = self.shown_comparisons().flat_map(|comparison| comparison.markdown_sections(self.redacted));
        for section in summary.chain(changes) {
            match section.iter().find(|form| text.len() + form.len() <= MAX_MARKDOWN_BYTES) {
                Some(form) => text.push_str(form),
                None => left_out += 1,
            }
        }
        if left_out > 0 {
            text.push_str(&format!("\nLeft out for length: {}.\n", counted(left_out, "more section")));
        }
        text
    }
}

impl Section {
    /// It is cut short where it would crowd out the changes.
    fn markdown_forms(&self) -> Vec<String> {
        let mut text = format!("\n**{}**\n\n", self.heading);
        for (index, item) in self.items.iter().enumerate() {
            if text.len() + item.len() > MAX_MARKDOWN_BYTES / 6 {
                text.push_str(&format!("- and {} more\n", self.items.len() - index));
                break;
            }
            text.push_str(&format!("- {}\n", code_span(item)));
        }
        vec![text]
    }
}

impl Comparison {
    /// The unit with its cluster and any other that it deploys to, or else the overlay.
    pub(super) fn title(&self) -> String {
        let elsewhere = self.destination.as_ref().map(|it| &it.cluster).filter(|cluster| !cluster.is_empty());
        match (&self.unit, elsewhere) {
            (Some(unit), Some(cluster)) => format!("{unit}, deployed to {cluster}"),
            (Some(unit), None) => unit.to_string(),
            (None, _) => self.after.clone().or(self.before.clone()).unwrap_or_default(),
        }
    }

    fn shown_resources(&self) -> impl Iterator<Item = &ResourceChange> {
        self.resources.iter().filter(|resource| !resource.is_folded())
    }

    /// Each section in its forms, the fullest first.
    fn markdown_sections(&self, is_redacted: bool) -> Vec<Vec<String>> {
        let side = |label: &Option<String>| label.as_deref().map_or_else(|| "nothing".to_owned(), code_span);
        let title = vec![match self.unit {
            Some(_) => format!("\n### {}\n", code_span(&self.title())),
            None => format!("\n### {} → {}\n", side(&self.before), side(&self.after)),
        }];
        let files = self.encrypted_files.iter();
        let files =
            files.map(|file| vec![format!("\n**{}** encrypted file {}\n", file.change.word(), code_span(&file.file))]);
        let resources = self.shown_resources().map(|resource| {
            let heading = format!("\n**{}** {}", resource.change.word(), code_span(&resource.resource.to_string()));
            let body = resource.body(is_redacted);
            let fence = backticks_around(&body, 3);
            vec![format!("{heading}\n\n{fence}diff\n{body}{fence}\n"), format!("{heading} (too long to show)\n")]
        });
        [title].into_iter().chain(files).chain(resources).collect()
    }
}

/// A run of backticks that is longer than any in `text`.
fn backticks_around(text: &str, at_least: usize) -> String {
    let longest = text.split(|each| each != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(at_least.max(longest + 1))
}

fn code_span(text: &str) -> String {
    let ticks = backticks_around(text, 1);
    let padding = if text.contains('`') { " " } else { "" };
    format!("{ticks}{padding}{}{padding}{ticks}", one_line(text))
}

impl ResourceChange {
    /// Lines that each start with `+`, `-` or a space.
    fn body(&self, is_redacted: bool) -> String {
        let sign = if self.change == Change::Added { '+' } else { '-' };
        let whole = self.yaml.iter().flat_map(|yaml| yaml.lines()).map(|line| format!("{sign} {line}\n"));
        whole.chain(self.fields.iter().filter(|field| !field.folded).map(|field| field.lines(is_redacted))).collect()
    }
}

impl FieldChange {
    fn lines(&self, is_redacted: bool) -> String {
        let remark = match self.change {
            Change::Reordered => " (reordered)",
            Change::Changed if self.before == self.after && is_redacted => " (ciphertext or secret value changed)",
            Change::Changed if self.before == self.after => " (secret value changed)",
            _ => "",
        };
        let mut text = format!("  {}{remark}\n", one_line(&self.field));
        let [before, after] =
            [&self.before, &self.after].map(|value| value.iter().flat_map(|value| value.lines()).collect::<Vec<_>>());
        let operations = similar::capture_diff_slices(Algorithm::Myers, &before, &after);
        for (index, hunk) in similar::group_diff_ops(operations, CONTEXT_LINES).iter().enumerate() {
            text.push_str(if index > 0 { "    ...\n" } else { "" });
            for line in hunk.iter().flat_map(|operation| operation.iter_changes(&before, &after)) {
                let sign = match line.tag() {
                    ChangeTag::Equal => ' ',
                    ChangeTag::Delete => '-',
                    ChangeTag::Insert => '+',
                };
                text.push_str(&format!("{sign}   {}\n", line.value()));
            }
        }
        text
    }
}
