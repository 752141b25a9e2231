//! Checks a value against a JSON Schema: a chart's `values.schema.json`, or the schema of a custom resource.
//!
//! A schema is read where it stands and is not compiled, because it is usually far larger than the value.

mod collections;
mod combinators;
pub mod formats;
mod references;
mod scalars;
#[cfg(test)]
mod tests;
mod value;

use std::sync::Arc;

use base::regex::Regex;
use base::{Pos, Result};
use ecow::EcoString;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;
use yaml::{Entry, Node};

pub use collections::Fields;
use references::{Documents, Scope};
pub use value::{JsonType, Known, Path, fingerprint, number, quoted};

/// How many schemas may lead one into another. More means that references go in a circle.
const MAX_DEPTH: usize = 300;
/// Alternatives that refer to each other can take exponential time, so the work is counted.
const MAX_STEPS: usize = 20_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Draft {
    /// The schema of a CustomResourceDefinition: draft 4 with `nullable`, list types and the API server's formats.
    Kubernetes,
    V4,
    V6,
    V7,
    V2019,
    V2020,
}

/// One way in which a value does not fit its schema. No text in it holds a secret value.
#[derive(Clone, Debug)]
pub struct Violation {
    pub pos: Pos,
    /// Such as `spec.ports[0].name`; empty for the whole value.
    pub field: String,
    /// The keyword that the value fails, such as `type`.
    pub keyword: &'static str,
    /// Completes a sentence that starts with the field: "must be a string, but is a list".
    pub problem: String,
    pub hint: Option<String>,
}

/// Compiled regular expressions, to keep from one check to the next.
#[derive(Default)]
pub struct Patterns(RwLock<FxHashMap<EcoString, Option<Arc<Regex>>>>);

impl Patterns {
    /// `None` if the pattern is malformed.
    pub fn get(&self, pattern: &str) -> Option<Arc<Regex>> {
        if let Some(known) = self.0.read().get(pattern) {
            return known.clone();
        }
        let compiled = Regex::new(pattern).ok().map(Arc::new);
        self.0.write().insert(pattern.into(), compiled.clone());
        compiled
    }
}

pub struct Checker<'a> {
    /// The draft of a schema whose `$schema` names none.
    pub draft: Draft,
    pub patterns: &'a Patterns,
    /// How much is known of a scalar. What is not known violates nothing, even under `not` or `oneOf`.
    pub known: &'a dyn Fn(&Node) -> Known,
    /// Reads the schema at an absolute URL, for a `$ref` that leaves the document. It is called once for each URL.
    pub load: &'a dyn Fn(&str) -> Result<Node>,
}

impl Checker<'_> {
    /// `url` is the schema's own, to which references are relative. It fails only if the schema is at fault.
    pub fn check(&self, schema: &Node, url: &str, value: &Node) -> Result<Vec<Violation>> {
        let scope = Scope::of_document(schema, url, self.draft);
        let documents = Documents::new(&scope);
        let mut walk = Walk { checker: self, documents, violations: Vec::new(), doubts: 0, depth: 0, steps: 0 };
        walk.check(schema, &scope, value, &Path::Root, &mut Evaluated::default())?;
        Ok(walk.violations)
    }
}

struct Walk<'a> {
    checker: &'a Checker<'a>,
    documents: Documents,
    violations: Vec<Violation>,
    /// How often a keyword could not be decided.
    doubts: usize,
    depth: usize,
    steps: usize,
}

/// A schema and the value that it is applied to.
#[derive(Clone, Copy)]
struct Site<'a> {
    schema: &'a Node,
    scope: &'a Scope,
    value: &'a Node,
    path: &'a Path<'a>,
}

/// Which of a collection's members some keyword has looked at. It is empty unless an `unevaluated` keyword asks.
#[derive(Clone, Default)]
struct Evaluated(Vec<bool>);

impl Evaluated {
    fn mark(&mut self, index: usize) {
        if let Some(flag) = self.0.get_mut(index) {
            *flag = true;
        }
    }

    fn add(&mut self, other: &Evaluated) {
        for (flag, other) in self.0.iter_mut().zip(&other.0) {
            *flag |= other;
        }
    }
}

impl Walk<'_> {
    fn check(&mut self, schema: &Node, scope: &Scope, value: &Node, path: &Path, seen: &mut Evaluated) -> Result<()> {
        self.steps += 1;
        if self.depth == MAX_DEPTH {
            bail!(at schema.pos, Limit, "the schema's references form a cycle, or nest more than {MAX_DEPTH} deep");
        } else if self.steps > MAX_STEPS {
            bail!(at schema.pos, Limit, "the schema takes more than {MAX_STEPS} steps to check");
        }
        let inner = scope.entering(schema);
        let site = Site { schema, scope: inner.as_ref().unwrap_or(scope), value, path };
        if is_false(schema) {
            self.report(site, "false", "is not allowed");
            return Ok(());
        }
        self.depth += 1;
        let outcome = self.apply(site, seen);
        self.depth -= 1;
        outcome
    }

    fn check_member(&mut self, schema: &Node, scope: &Scope, member: &Node, path: &Path) -> Result<()> {
        self.check(schema, scope, member, path, &mut Evaluated::default())
    }

    fn apply(&mut self, site: Site, seen: &mut Evaluated) -> Result<()> {
        let Site { schema, scope, value, .. } = site;
        if scope.draft <= Draft::V7
            && let Some(reference) = schema.get("$ref")
        {
            return self.follow(site, reference, seen);
        }
        let known = if value.is_scalar() { (self.checker.known)(value) } else { Known::Value };
        let found = match known {
            Known::Value => JsonType::of(value),
            Known::Type(found) => found,
            Known::Nothing => {
                self.doubts += 1;
                return Ok(());
            }
        };
        if scope.draft == Draft::Kubernetes && found == JsonType::Null && is_set(schema, "nullable") {
            return Ok(());
        }
        if !self.has_type(site, found) {
            return Ok(());
        } else if known != Known::Value {
            self.doubts += 1;
            return Ok(());
        }
        let rest = if value.is_map() { "unevaluatedProperties" } else { "unevaluatedItems" };
        let rest = if scope.draft >= Draft::V2019 && !value.is_scalar() { schema.get(rest) } else { None };
        let Some(rest) = rest else { return self.keywords(site, found, seen) };
        let mut own = Evaluated(vec![false; value.entries().len() + value.items().len()]);
        self.keywords(site, found, &mut own)?;
        seen.0.fill(true);
        self.unevaluated(site, rest, &own)
    }

    fn keywords(&mut self, site: Site, found: JsonType, seen: &mut Evaluated) -> Result<()> {
        match found {
            JsonType::Object => self.properties(site, seen)?,
            JsonType::Array => self.items(site, seen)?,
            _ => {}
        }
        for Entry { key, value: argument } in site.schema.entries() {
            let keyword = key.text();
            self.combinator(site, keyword, argument, seen)?;
            self.listed_values(site, keyword, argument);
            match found {
                JsonType::String => self.string_keyword(site, keyword, argument)?,
                JsonType::Integer | JsonType::Number => self.number_keyword(site, keyword, argument),
                JsonType::Object => self.map_keyword(site, keyword, argument, seen)?,
                JsonType::Array => self.list_keyword(site, keyword, argument, seen)?,
                JsonType::Null | JsonType::Boolean => {}
            }
        }
        Ok(())
    }

    fn report(&mut self, site: Site, keyword: &'static str, problem: impl Into<String>) -> &mut Violation {
        self.report_at(site.path.pos_of(site.value), site.path.to_string(), keyword, problem.into())
    }

    fn report_at(&mut self, pos: Pos, field: String, keyword: &'static str, problem: String) -> &mut Violation {
        self.violations.push_mut(Violation { pos, field, keyword, problem, hint: None })
    }

    fn is_fully_known(&self, value: &Node) -> bool {
        let mut is_known = true;
        value.for_each_scalar(&mut |scalar| is_known &= (self.checker.known)(scalar) == Known::Value);
        is_known
    }

    /// `None` if the pattern is one that only the API server can read.
    fn matches(&mut self, scope: &Scope, pattern: &Node, text: &str) -> Result<Option<bool>> {
        match self.checker.patterns.get(pattern.text()) {
            Some(regex) => Ok(Some(regex.is_match(text))),
            None if scope.draft == Draft::Kubernetes => {
                self.doubts += 1;
                Ok(None)
            }
            None => bail!(at pattern.pos, BadPattern, "the schema's pattern `{}` is malformed", pattern.shown()),
        }
    }
}

fn is_false(schema: &Node) -> bool {
    schema.text() == "false"
}

/// Whether a schema has `keyword: true`.
pub fn is_set(schema: &Node, keyword: &str) -> bool {
    schema.get(keyword).is_some_and(|flag| flag.text() == "true")
}
