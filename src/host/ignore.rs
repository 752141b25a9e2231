//! Lists of files to leave out, with the patterns of `.gitignore` as Go programs read them.

use super::FileKind;

#[derive(Clone, Default)]
pub struct IgnoreRules(Vec<Rule>);

#[derive(Clone)]
struct Rule {
    pattern: String,
    /// The pattern starts at the list's folder. Any other is that of one name, at any depth.
    is_anchored: bool,
    folders_only: bool,
    excludes: bool,
}

impl IgnoreRules {
    pub fn parse(list: &str) -> IgnoreRules {
        let lines = list.lines().map(str::trim_end).filter(|line| !line.is_empty() && !line.starts_with('#'));
        IgnoreRules(lines.map(Rule::parse).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the last rule that covers `path`, or a folder above it, excludes it. `None` if no rule does.
    ///
    /// `path` starts at the list's folder. Unlike in git, a file can be taken back from an excluded folder.
    pub fn excludes(&self, path: &str, kind: FileKind) -> Option<bool> {
        self.0.iter().rfind(|rule| rule.covers(path, kind)).map(|rule| rule.excludes)
    }
}

impl Rule {
    fn parse(line: &str) -> Rule {
        let written = line.strip_prefix('!').unwrap_or(line).trim_end_matches('/');
        Rule {
            pattern: go_pattern(written.trim_start_matches('/')),
            is_anchored: written.contains('/'),
            folders_only: line.ends_with('/'),
            excludes: !line.starts_with('!'),
        }
    }

    fn covers(&self, path: &str, kind: FileKind) -> bool {
        let folders = path.bytes().enumerate().filter(|(_, byte)| *byte == b'/').map(|(slash, _)| &path[..slash]);
        let own = (kind == FileKind::Folder || !self.folders_only).then_some(path);
        folders.chain(own).any(|path| matches_path(&self.pattern, self.is_anchored, path))
    }
}

/// Whether a [`go_pattern`] matches all of `path` if it is anchored, or else the last name in it.
pub fn matches_path(pattern: &str, is_anchored: bool, path: &str) -> bool {
    // Lists are long and seldom match, and comparing the last bytes is far quicker than matching.
    let last = pattern.as_bytes().last();
    let may_match = matches!(last, None | Some(b'*' | b'?' | b']' | b'\\')) || last == path.as_bytes().last();
    may_match && fast_glob::glob_match(pattern, if is_anchored { path } else { base::path::file_name(path) })
}

/// A pattern of Go's `path.Match` in the glob library's syntax. Go has no braces, and `!` negates nothing.
pub fn go_pattern(written: &str) -> String {
    let (mut pattern, mut is_escaped) = (String::with_capacity(written.len()), false);
    for letter in written.chars() {
        if !is_escaped && matches!(letter, '{' | '}' | '!') {
            pattern.push('\\');
        }
        is_escaped = !is_escaped && letter == '\\';
        pattern.push(letter);
    }
    pattern
}

#[cfg(test)]
mod tests {
    use super::{FileKind, IgnoreRules};

    #[test]
    fn the_last_rule_that_covers_a_file_decides() {
        let rules = IgnoreRules::parse("# all\r\n/*\r\n!/apps/prod/\n*.md\ntmp/\n[!p]*.txt\n");
        let excludes = |file| rules.excludes(file, FileKind::File) == Some(true);
        let kept = ["apps/prod/a.yaml", "apps/prod/tmp", "apps/prod/dev.txt"];
        let dropped = ["a.yaml", "apps/dev/a.yaml", "apps/prod/x/a.md", "apps/prod/x/tmp/a", "apps/prod/prod.txt"];
        assert_eq!((kept.map(excludes), dropped.map(excludes)), ([false; 3], [true; 5]));
    }

    #[test]
    fn a_pattern_may_end_in_any_way() {
        for (pattern, name) in [("a*", "ab"), ("a?", "ab"), ("a[bc]", "ab"), ("a\\?", "a?"), ("*é", "aé"), ("a}", "a}")]
        {
            let excludes = |name| IgnoreRules::parse(pattern).excludes(name, FileKind::File);
            assert_eq!((excludes(name), excludes("b")), (Some(true), None), "{pattern}");
        }
    }
}
