//! Which files Flux leaves out of an artifact. The patterns are those of `.gitignore`.

use crate::gitops::glob;

const ALWAYS: &str = ".git/ .gitignore .gitmodules .gitattributes";
/// They hold only where the user has no rules.
const BY_DEFAULT: &str = "*.flv *.gif *.jpeg *.jpg *.png *.tar.gz *.wmv *.zip .circleci/ .github/ .drone.yml \
    .flux.yaml .gitlab-ci.yml .goreleaser.yml .sops.yaml .travis.yml appveyor.yml cloudbuild.yaml \
    codeship-services.yml codeship-steps.yml";

#[derive(Default)]
pub struct Rules(Vec<Rule>);

struct Rule {
    /// The folder that the rule holds in, with a final slash; empty for the top.
    scope: String,
    pattern: String,
    folders_only: bool,
    excludes: bool,
}

impl Rules {
    /// Adds the lines of a list that lies in `folder`. Later rules win.
    pub fn add(&mut self, folder: &str, list: &str) {
        let scope = if folder == "." { String::new() } else { format!("{folder}/") };
        for line in list.lines().map(str::trim_end).filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let written = line.strip_prefix('!').unwrap_or(line).replace('{', "\\{").replace('}', "\\}");
            let name = written.trim_end_matches('/');
            let pattern =
                if name.contains('/') { name.trim_start_matches('/').to_owned() } else { format!("**/{name}") };
            self.0.push(Rule {
                scope: scope.clone(),
                pattern,
                folders_only: line.ends_with('/'),
                excludes: !line.starts_with('!'),
            });
        }
    }

    pub fn with_defaults(self) -> Rules {
        let mut all = Rules::default();
        let defaults = if self.0.is_empty() { BY_DEFAULT } else { "" };
        ALWAYS.split(' ').chain(defaults.split(' ')).for_each(|line| all.add(".", line));
        all.0.extend(self.0);
        all
    }

    /// Unlike in git, a file can be taken back from an excluded folder.
    pub fn excludes(&self, file: &str) -> bool {
        self.0.iter().rfind(|rule| rule.covers(file)).is_some_and(|rule| rule.excludes)
    }
}

impl Rule {
    fn covers(&self, file: &str) -> bool {
        let Some(file) = file.strip_prefix(&self.scope) else { return false };
        let folders = file.match_indices('/').map(|(slash, _)| &file[..slash]);
        folders.chain((!self.folders_only).then_some(file)).any(|path| glob::matches_path(&self.pattern, path))
    }
}

#[cfg(test)]
mod tests {
    use super::Rules;

    #[test]
    fn the_last_rule_that_covers_a_file_decides() {
        let mut rules = Rules::default();
        rules.add(".", "# all\n/*\n!/apps/prod/\n*.md\n");
        rules.add("apps/prod", "/local.yaml\ntmp/\n");
        let rules = rules.with_defaults();
        let kept = ["apps/prod/a.yaml", "apps/prod/x/local.yaml", "apps/prod/tmp", "apps/prod/logo.png"];
        let dropped = ["a.yaml", "apps/dev/a.yaml", "apps/prod/x/a.md", "apps/prod/local.yaml", "apps/prod/x/tmp/a"];
        assert_eq!(
            (kept.map(|file| rules.excludes(file)), dropped.map(|file| rules.excludes(file))),
            ([false; 4], [true; 5])
        );
    }

    #[test]
    fn without_rules_the_defaults_hold() {
        let rules = Rules::default().with_defaults();
        assert_eq!(["a/.sops.yaml", ".github/ci.yaml", "a.yaml"].map(|file| rules.excludes(file)), [true, true, false]);
    }
}
