//! A diff as text for a terminal, and as Markdown for a pull request.

use std::fmt::{self, Display, Formatter};

use similar::{Algorithm, ChangeTag};

use super::fields::FieldChange;
use super::{Change, Comparison, Diff, ResourceChange};
use crate::inspect::{counted, one_line};

/// The lines of a long value that are shown around each change in it.
const CONTEXT_LINES: usize = 2;
/// GitHub refuses a comment of more than 65,536 characters.
const MAX_MARKDOWN_BYTES: usize = 60_000;

const REDACTED_NOTE: &str = "No key was used, so encrypted values are compared by their ciphertext.";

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

impl Display for Diff {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for comparison in self.comparisons.iter().filter(|comparison| comparison.has_changes()) {
            let side = |label: &Option<String>| one_line(label.as_deref().unwrap_or("(none)"));
            writeln!(f, "--- {}\n+++ {}\n", side(&comparison.before), side(&comparison.after))?;
            for resource in &comparison.resources {
                writeln!(f, "{} {}\n{}", resource.change.word(), resource.resource, resource.body(self.redacted))?;
            }
            for file in &comparison.encrypted_files {
                writeln!(f, "{} encrypted file {}", file.change.word(), one_line(&file.file))?;
            }
            if !comparison.encrypted_files.is_empty() {
                writeln!(f)?;
            }
        }
        if self.has_changes() { writeln!(f, "{}", self.summary()) } else { Ok(()) }
    }
}

impl Diff {
    fn summary(&self) -> String {
        let resources = || self.comparisons.iter().flat_map(|comparison| &comparison.resources);
        let count = |change| resources().filter(|resource| resource.change == change).count();
        let (added, removed) = (count(Change::Added), count(Change::Removed));
        let counts =
            format!("{} changed, {added} added, {removed} removed.", counted(count(Change::Changed), "resource"));
        if self.redacted { format!("{counts} {REDACTED_NOTE}") } else { counts }
    }

    /// All text from the compared files stands in code spans and blocks that it cannot close.
    pub fn markdown(&self) -> String {
        if !self.has_changes() {
            return "No rendered resource changes.\n".to_owned();
        }
        let mut text = format!("{}\n", self.summary());
        let mut left_out = 0;
        let changed = self.comparisons.iter().filter(|comparison| comparison.has_changes());
        for section in changed.flat_map(|comparison| comparison.markdown_sections(self.redacted)) {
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

impl Comparison {
    /// Each section in its forms, the fullest first.
    fn markdown_sections(&self, is_redacted: bool) -> Vec<Vec<String>> {
        let side = |label: &Option<String>| label.as_deref().map_or_else(|| "nothing".to_owned(), code_span);
        let title = vec![format!("\n### {} → {}\n", side(&self.before), side(&self.after))];
        let files = self.encrypted_files.iter();
        let files =
            files.map(|file| vec![format!("\n**{}** encrypted file {}\n", file.change.word(), code_span(&file.file))]);
        let resources = self.resources.iter().map(|resource| {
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
        whole.chain(self.fields.iter().map(|field| field.lines(is_redacted))).collect()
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
