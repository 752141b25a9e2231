//! `.krmignore`: the user's own lines, and a block that `pack` keeps up to date.

use std::collections::BTreeSet;

use base::regex::Regex;
use base::{Result, path};

use super::Change;
use super::manifest::read_text;
use crate::host::Run;

const BEGIN: &str = "# BEGIN overseal pack: files that kpt cannot read, or would change.";
const END: &str = "# END overseal pack";

pub struct IgnoreFile {
    root: String,
    file: String,
    text: String,
    own_lines: Vec<String>,
    /// The last segment of each of the user's patterns.
    own_names: Vec<Regex>,
}

impl IgnoreFile {
    pub fn read(run: &Run, root: &str) -> Result<IgnoreFile> {
        let file = path::join(root, ".krmignore");
        let text = read_text(run, &file)?.unwrap_or_default();
        let before = text.lines().take_while(|line| *line != BEGIN);
        let after = text.lines().skip_while(|line| *line != BEGIN).skip_while(|line| *line != END).skip(1);
        let own_lines: Vec<String> = before.chain(after).map(str::to_owned).collect();
        let patterns = own_lines.iter().map(|line| line.trim()).filter(|line| !line.starts_with(['#', '!']));
        let own_names = patterns.filter_map(last_name).collect();
        Ok(IgnoreFile { root: root.to_owned(), file, text, own_lines, own_names })
    }

    /// Errs towards yes. Such a file is then listed in the block too, which settles the matter.
    pub fn may_match(&self, file: &str) -> bool {
        let relative = path::relative(file, &self.root);
        path::is_within(file, &self.root)
            && relative.split('/').any(|name| self.own_names.iter().any(|pattern| pattern.is_match(name)))
    }

    pub fn has_block(&self) -> bool {
        self.text.lines().any(|line| line == BEGIN)
    }

    pub fn change(&self, ignored: &BTreeSet<String>) -> Option<Change> {
        let mut lines = self.own_lines.clone();
        lines.push(BEGIN.to_owned());
        lines.extend(ignored.iter().map(|entry| exact_pattern(entry)));
        lines.push(END.to_owned());
        let text = lines.join("\n") + "\n";
        (!text.lines().eq(self.text.lines())).then(|| Change { file: self.file.clone(), content: text.into_bytes() })
    }
}

fn exact_pattern(entry: &str) -> String {
    let escaped =
        entry.chars().flat_map(|letter| "*?[]\\".contains(letter).then_some('\\').into_iter().chain([letter]));
    std::iter::once('/').chain(escaped).collect()
}

/// Matches at least the names that the last segment of `pattern` does, not counting a bare `*` below a folder.
fn last_name(pattern: &str) -> Option<Regex> {
    let segments = || pattern.rsplit('/').filter(|segment| !segment.is_empty());
    let name = segments().find(|segment| !segment.trim_matches('*').is_empty()).or_else(|| segments().next())?;
    let (plain, rest) = name.split_at(name.find(['[', '\\']).unwrap_or(name.len()));
    let parts: Vec<String> = plain.split(['*', '?']).map(base::regex::escape).collect();
    Regex::new(&format!("^{}{}", parts.join(".*"), if rest.is_empty() { "$" } else { "" })).ok()
}
