//! The keywords that apply other schemas to the same value.

use base::Result;
use yaml::Node;

use super::{Draft, Evaluated, Site, Violation, Walk};

impl Walk<'_> {
    pub(super) fn combinator(
        &mut self,
        site: Site,
        keyword: &str,
        argument: &Node,
        seen: &mut Evaluated,
    ) -> Result<()> {
        let Site { scope, value, path, .. } = site;
        let doubts = self.doubts;
        match keyword {
            "$ref" | "$recursiveRef" | "$dynamicRef" if scope.draft >= Draft::V2019 => {
                self.follow(site, argument, seen)?;
            }
            "allOf" => {
                for schema in argument.items() {
                    self.check(schema, scope, value, path, seen)?;
                }
            }
            "anyOf" => self.alternatives(site, "anyOf", argument.items(), seen)?,
            "oneOf" => self.alternatives(site, "oneOf", argument.items(), seen)?,
            "not" => {
                let fits = self.attempt(Site { schema: argument, ..site }, &mut Evaluated::default())?.is_empty();
                if fits && self.doubts == doubts {
                    self.report(site, "not", "has a form that the schema forbids with `not`");
                }
            }
            "if" if scope.draft >= Draft::V7 => {
                let holds = self.attempt(Site { schema: argument, ..site }, seen)?.is_empty();
                if holds && self.doubts != doubts {
                    seen.0.fill(true);
                } else if let Some(schema) = site.schema.get(if holds { "then" } else { "else" }) {
                    self.check(schema, scope, value, path, seen)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn follow(&mut self, site: Site, reference: &Node, seen: &mut Evaluated) -> Result<()> {
        let target = self.documents.resolve(site.scope, reference, self.checker.load)?;
        self.check(&target.0, &target.1, site.value, site.path, seen)
    }

    /// Returns the violations in place of reporting them.
    pub(super) fn attempt(&mut self, site: Site, seen: &mut Evaluated) -> Result<Vec<Violation>> {
        let (start, mut own) = (self.violations.len(), Evaluated(vec![false; seen.0.len()]));
        self.check(site.schema, site.scope, site.value, site.path, &mut own)?;
        if self.violations.len() == start {
            seen.add(&own);
        }
        Ok(self.violations.split_off(start))
    }

    fn alternatives(
        &mut self,
        site: Site,
        keyword: &'static str,
        schemas: &[Node],
        seen: &mut Evaluated,
    ) -> Result<()> {
        let (mut failures, mut sure_fits) = (Vec::new(), 0);
        for schema in schemas {
            let doubts = self.doubts;
            let violations = self.attempt(Site { schema, ..site }, seen)?;
            if !violations.is_empty() {
                failures.push(violations);
            } else if keyword == "anyOf" && seen.0.is_empty() {
                return Ok(());
            } else if self.doubts == doubts {
                sure_fits += 1;
            }
        }
        if keyword == "oneOf" && sure_fits > 1 {
            self.report(site, keyword, format!("fits {sure_fits} of the schema's alternatives, but must fit only one"));
        } else if failures.len() == schemas.len() && !schemas.is_empty() {
            self.report_alternatives(site, keyword, failures);
        }
        Ok(())
    }

    /// If only one alternative is for a value of this type, that is the one meant, and its faults say the most.
    fn report_alternatives(&mut self, site: Site, keyword: &'static str, mut failures: Vec<Vec<Violation>>) {
        const MAX_SHOWN: usize = 4;
        let field = site.path.to_string();
        let has_the_type = |failure: &Vec<Violation>| failure[0].keyword != "type" || failure[0].field != field;
        if failures.iter().any(has_the_type) {
            failures.retain(has_the_type);
        }
        if let [only] = &mut failures[..] {
            self.violations.append(only);
            return;
        }
        let reason = |failure: &Vec<Violation>| match &failure[0] {
            first if first.field == field => format!("it {}", first.problem),
            first => format!("`{}` {}", first.field, first.problem),
        };
        let mut reasons: Vec<_> = failures.iter().take(MAX_SHOWN).map(reason).collect();
        reasons.dedup();
        self.report(site, keyword, format!("fits none of the schema's alternatives: {}", reasons.join("; or ")));
    }
}
