//! A chart's .helmignore.

use base::{Result, Source, path};

use crate::host::{go_pattern, matches_path};

#[derive(Default)]
pub struct Ignore(Vec<Rule>);

struct Rule {
    pattern: String,
    /// The pattern is for the path from the chart's top, not for the last name in it.
    is_anchored: bool,
    is_for_folders: bool,
    is_negated: bool,
}

impl Ignore {
    pub fn read(source: &Source) -> Result<Ignore> {
        let (mut rules, mut offset) = (Vec::new(), 0);
        for line in source.text.split_inclusive('\n') {
            let (pos, written) = (source.pos(offset), line.trim());
            offset += line.len();
            if written.is_empty() || written.starts_with('#') {
                continue;
            } else if written.contains("**") {
                let fault = fault!(at pos, HelmFailed, "helm does not allow `**` in .helmignore");
                return Err(fault.hint("a pattern without a slash matches at any depth"));
            }
            let positive = written.strip_prefix('!').unwrap_or(written);
            let name = positive.strip_suffix('/').unwrap_or(positive);
            let pattern = go_pattern(name.strip_prefix('/').unwrap_or(name));
            fast_glob::validate(&pattern)
                .map_err(|error| fault!(at pos, HelmFailed, "`{written}` is not a valid pattern: {error}"))?;
            rules.push(Rule {
                pattern,
                is_anchored: name.contains('/'),
                is_for_folders: name.len() < positive.len(),
                is_negated: positive.len() < written.len(),
            });
        }
        Ok(Ignore(rules))
    }

    /// Unlike in git, `!` takes nothing back: it leaves out all that its pattern does not match.
    pub fn excludes(&self, name: &str, is_folder: bool) -> bool {
        let matches =
            |rule: &Rule| (is_folder || !rule.is_for_folders) && matches_path(&rule.pattern, rule.is_anchored, name);
        (path::file_name(name).starts_with('.') && path::parent(name) == "templates")
            || self.0.iter().any(|rule| matches(rule) != rule.is_negated)
    }
}
