//! Finds the value that a route such as `["hosts"][0]` names.

use base::Result;

use super::tree::{self, Content, Document, Field};

enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

/// Looks in the first document, as sops does.
pub fn find<'a>(documents: &'a [Document], route: &str) -> Result<&'a Field> {
    let malformed = || fault!(SopsExtract, "`{route}` is no path").hint(r#"write it like `["hosts"][0]["name"]`"#);
    let mut found: Option<&Field> = None;
    let mut rest = route.trim();
    while !rest.is_empty() {
        let (step, after) = next_step(rest).ok_or_else(malformed)?;
        rest = after;
        let next = match (found.map(|field| &field.content), step) {
            (None, Step::Key(key)) => documents.first().and_then(|document| tree::find(document, key)),
            (Some(Content::Map(entries)), Step::Key(key)) => tree::find(entries, key),
            (Some(Content::List(items)), Step::Index(index)) => tree::fields(items).nth(index),
            _ => None,
        };
        let walked = &route.trim()[..route.trim().len() - rest.len()];
        found = Some(next.ok_or_else(|| fault!(SopsExtract, "the file has nothing at `{walked}`"))?);
    }
    found.ok_or_else(malformed)
}

fn next_step(route: &str) -> Option<(Step<'_>, &str)> {
    let inside = route.strip_prefix('[')?;
    match inside.strip_prefix('"').map(|key| (key, "\"]")).or(inside.strip_prefix('\'').map(|key| (key, "']"))) {
        Some((key, end)) => key.split_once(end).map(|(key, rest)| (Step::Key(key), rest)),
        None => inside.split_once(']').and_then(|(index, rest)| Some((Step::Index(index.parse().ok()?), rest))),
    }
}
