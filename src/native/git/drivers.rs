//! Sets a repository up to merge and show SOPS files through Overseal.

use std::path::Path;

use base::{Result, path};
use rustc_hash::FxHashSet;

use super::Checkout;
use crate::native::files::{self, Access, Earlier, Replacement};

const SETTINGS: [(&str, &str); 3] = [
    ("merge.overseal.name", "SOPS files, key by key"),
    ("merge.overseal.driver", "overseal git-merge -- %O %A %B %P"),
    ("diff.overseal.textconv", "overseal git-show --"),
];
const ATTRIBUTES: &str = "merge=overseal diff=overseal";

impl Checkout {
    /// Names the drivers in this clone's settings, and for `patterns` in .gitattributes. Returns the lines it added.
    pub fn set_up_drivers(&self, patterns: &[String]) -> Result<String> {
        let path = path::join(&self.top, ".gitattributes");
        let old = Path::new(&path).exists().then(|| files::read(&path, || ".gitattributes".to_owned())).transpose()?;
        let text = String::from_utf8_lossy(old.as_deref().unwrap_or_default());
        let mut present: FxHashSet<String> = text.lines().map(|line| line.trim().to_owned()).collect();
        let lines = patterns.iter().map(|pattern| format!("{} {ATTRIBUTES}", quoted(pattern)));
        let added: String = lines.filter(|line| present.insert(line.clone())).map(|line| line + "\n").collect();
        for (name, value) in SETTINGS {
            self.ask(&["config", "--local", name, value])?;
        }
        if !added.is_empty() {
            let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            let content = &[old.as_deref().unwrap_or_default(), gap.as_bytes(), added.as_bytes()].concat();
            let earlier = old.as_deref().map_or(Earlier::Nothing, Earlier::Content);
            files::replace_all(&[Replacement { path: &path, content, access: Access::Usual, earlier }])?;
        }
        Ok(added)
    }

    /// A pattern for each of `files`, which are absolute, that does not have the merge driver yet.
    pub fn patterns_for(&self, files: &[String]) -> Result<Vec<String>> {
        let names: Vec<String> = files.iter().map(|file| path::relative(file, &self.top)).collect();
        let answers = self.ask_with_input(&["check-attr", "-z", "--stdin", "merge"], &names.join("\0"))?;
        let answers: Vec<&str> = answers.split('\0').collect();
        let lacking = answers.as_chunks().0.iter().filter(|[_, _, driver]| *driver != "overseal");
        let escaped = |c: char| if "*?[\\".contains(c) { format!("\\{c}") } else { c.to_string() };
        Ok(lacking.map(|[name, ..]| format!("/{}", name.chars().map(escaped).collect::<String>())).collect())
    }
}

/// Git reads a pattern in quotes as C reads a string.
fn quoted(pattern: &str) -> String {
    if !pattern.contains(|c: char| c.is_whitespace() || c == '"') && !pattern.starts_with('#') {
        return pattern.to_owned();
    }
    format!("\"{}\"", pattern.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

/// Merges three files line by line into `ours`, as git does without a driver. Returns whether that left no conflict.
pub fn merge_lines(base: &str, ours: &str, theirs: &str) -> Result<bool> {
    let mut git = super::command();
    git.args(["merge-file", "-L", "ours", "-L", "base", "-L", "theirs", "--", ours, base, theirs]);
    git.status().map(|status| status.success()).map_err(|error| fault!(Git, "cannot run git: {error}"))
}
