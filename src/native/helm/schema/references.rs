//! The references in one JSON schema that may lead out of it.

use rustc_hash::FxHashSet;
use serde_json::Value;
use url::Url;

use crate::helm::{SchemaReference, Target};
use crate::remote;

/// The address that helm gives every schema.
const BASE: &str = "file:///values.schema.json";
const KEYWORDS: [&str; 4] = ["$ref", "$dynamicRef", "$recursiveRef", "$schema"];
/// helm has these built in, from below json-schema.org.
const DRAFTS: [&str; 6] =
    ["schema", "draft-04/schema", "draft-06/schema", "draft-07/schema", "draft/2019-09/schema", "draft/2020-12/schema"];

pub fn in_schema(label: &str, text: &[u8]) -> Vec<SchemaReference> {
    let text = text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text);
    let targets = match serde_json::from_slice(text) {
        Ok(schema) => targets(&schema),
        Err(_) if text.trim_ascii().is_empty() => Vec::new(),
        // helm's reader takes some text that ours does not.
        Err(_) => vec![Target::Unclear],
    };
    targets.into_iter().map(|target| SchemaReference { schema: label.to_owned(), target }).collect()
}

fn targets(schema: &Value) -> Vec<Target> {
    let mut scan = Scan::default();
    scan.visit(schema, Url::parse(BASE).ok().as_ref());
    let outward = scan.outward.iter().map(|url| match url {
        // Whether helm finds an `$id` depends on the draft and on the place.
        Some(url) if !scan.ids.contains(url) && !is_draft(url.as_str()) => classify(url).unwrap_or(Target::Unclear),
        _ => Target::Unclear,
    });
    outward.chain((scan.has_fragment && scan.has_odd_id).then_some(Target::Unclear)).collect()
}

fn classify(url: &Url) -> Option<Target> {
    match url.scheme() {
        "file" => Some(Target::File(url.to_file_path().ok()?.into_os_string().into_string().ok()?)),
        "http" | "https" => remote::Url::parse(url.as_str()).ok().map(Target::Web),
        _ => None,
    }
}

#[derive(Default)]
struct Scan {
    /// `None` for one that is not a URL.
    outward: Vec<Option<Url>>,
    ids: FxHashSet<Url>,
    has_fragment: bool,
    has_odd_id: bool,
}

impl Scan {
    /// A pointer can make a schema of any value, even of a `default`, so all are visited.
    fn visit(&mut self, value: &Value, base: Option<&Url>) {
        let text = |key: &str| value.get(key).and_then(Value::as_str);
        self.has_odd_id |= ["$id", "id"].into_iter().filter_map(text).any(|id| !is_plain_id(id));
        let own = text("$id").or(text("id")).and_then(|id| resolve(base, id));
        self.ids.extend(own.clone());
        let base = own.as_ref().or(base);
        for (keyword, reference) in KEYWORDS.into_iter().filter_map(|keyword| Some((keyword, text(keyword)?))) {
            match keyword {
                "$schema" if is_draft(reference) => {}
                _ if keyword != "$schema" && (reference.is_empty() || reference.starts_with('#')) => {
                    self.has_fragment = true;
                }
                _ => self.outward.push(resolve(base, reference)),
            }
        }
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.visit(item, base)),
            Value::Object(fields) => fields.values().for_each(|field| self.visit(field, base)),
            _ => {}
        }
    }
}

fn resolve(base: Option<&Url>, reference: &str) -> Option<Url> {
    let mut url = Url::options().base_url(base).parse(reference).ok()?;
    url.set_fragment(None);
    Some(url)
}

fn is_draft(url: &str) -> bool {
    let url = url.strip_suffix('#').unwrap_or(url);
    let name = url.strip_prefix("http://json-schema.org/").or(url.strip_prefix("https://json-schema.org/"));
    name.is_some_and(|name| DRAFTS.contains(&name))
}

/// helm joins `#/a` to the `$id` above it, and fetches the result unless that is spelt as the `$id` is. With `file:/a`
/// or a final `?` it is not.
fn is_plain_id(id: &str) -> bool {
    let id = id.strip_suffix('#').unwrap_or(id);
    let is_word = |text: &str, marks: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c));
    let is_path = |text: &str, marks: &str| is_word(text, marks) && !text.contains("//");
    match ["https://", "http://", "file:///", "urn:"].into_iter().find_map(|scheme| id.strip_prefix(scheme)) {
        Some(rest) => rest.starts_with(char::is_alphanumeric) && is_path(rest, "/._-:"),
        None => id.starts_with('#') || is_path(id, "/._-"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_out_of_a_schema_is_found() {
        for (schema, expected) in [
            ("", ""),
            ("\u{FEFF}true", ""),
            (r##"{"$schema": "http://json-schema.org/draft-07/schema#", "$ref": "#/a"}"##, ""),
            (r##"{"$id": "https://example.com/a.json", "items": {"$id": "#/items", "$ref": "#"}}"##, ""),
            (r#"{"properties": {"$ref": {"type": "string"}}, "default": {"id": "a b"}}"#, ""),
            (r#"{"$ref": "../a%20b.json#/c"}"#, "/a b.json"),
            (r#"{"\u0024ref": "FILE:///a"}"#, "/a"),
            (r##"{"$ref": "#/default/0", "default": [{"$dynamicRef": "/a"}]}"##, "/a"),
            (r#"{"$schema": "https://example.com/meta"}"#, "https://example.com/meta"),
            (r#"{"$id": "https://example.com/a/", "not": {"$ref": "b"}}"#, "https://example.com/a/b"),
            (r#"{"$ref": "b.json", "$defs": {"b": {"$id": "b.json"}}}"#, "unclear"),
            (r##"{"$id": "file:/a", "not": {"$ref": "#"}}"##, "unclear"),
            (r##"{"$id": "https://example.com/a?", "not": {"$ref": "#"}}"##, "unclear"),
            (r#"{"$ref": "urn:a:b"}"#, "unclear"),
            (r#"{"title": "\ud800", "$ref": "/a"}"#, "unclear"),
        ] {
            let shown = in_schema("", schema.as_bytes()).into_iter().map(|reference| match reference.target {
                Target::File(path) => path,
                Target::Web(url) => url.to_string(),
                Target::Unclear => "unclear".to_owned(),
            });
            assert_eq!(shown.collect::<String>(), expected, "{schema}");
        }
    }
}
