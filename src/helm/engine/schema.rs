//! Checks each chart's values against its values.schema.json.

use std::cell::RefCell;

use base::{Pos, Result};
use yaml::{Entry, Node};

use super::subcharts::Instance;
use crate::helm::Renderer;
use crate::helm::chart::ChartFile;
use crate::helm::values::tree;
use crate::host::Run;
use crate::model::schema::json::{Checker, Draft, JsonType, Known, Patterns};
use crate::secrets::SecretMode;

/// The address that helm gives every schema.
const URL: &str = "file:///values.schema.json";
const MAX_NOTES: usize = 20;

pub fn check(renderer: Renderer, instance: &Instance, values: &Node) -> Result<()> {
    if let Some(schema) = &instance.chart.content.schema {
        check_one(renderer, instance, schema.get(|file| read(renderer.run, file))?, values)?;
    }
    let children = instance.children.iter().filter_map(|child| Some((child, tree::get(values, &child.name)?)));
    children.into_iter().try_for_each(|(child, own)| check(renderer, child, own))
}

fn read(run: &Run, file: &ChartFile) -> Result<Node> {
    let source = file.source(run)?;
    // YAML has no escapes for surrogate pairs, which JSON uses for emoji.
    let documents =
        yaml::read(&source).or_else(|fault| match serde_json::from_str::<serde_json::Value>(&source.text) {
            Ok(json) => yaml::printed::read_detached(json.to_string()),
            Err(_) => Err(fault),
        })?;
    let Some(schema) = documents.into_iter().next() else { bail!(at source.pos(0), BadSchema, "the schema is empty") };
    let draft = schema.text_at(&["$schema"]);
    check_form(&schema, !draft.contains("draft-0") && !draft.contains("2019-09")).map(|()| schema)
}

/// helm refuses a schema with a malformed keyword, even one that no value reaches.
fn check_form(schema: &Node, is_2020: bool) -> Result<()> {
    const TYPES: [&str; 7] = ["array", "boolean", "integer", "null", "number", "object", "string"];
    let is = |node: &Node, kind| JsonType::of(node) == kind;
    let is_type = |node: &Node| is(node, JsonType::String) && TYPES.contains(&node.text());
    if !schema.is_map() && !is(schema, JsonType::Boolean) {
        bail!(at schema.pos, BadSchema, "a schema must be a map or a boolean, but this is {}", schema.shape());
    }
    let check = |inner| check_form(inner, is_2020);
    for Entry { key, value } in schema.entries() {
        let wanted = match key.text() {
            "$defs" if !is_2020 => continue,
            "properties" | "patternProperties" | "definitions" | "$defs" if value.is_map() => {
                value.entries().iter().try_for_each(|entry| check(&entry.value))?;
                continue;
            }
            "allOf" | "anyOf" | "oneOf" | "items" if value.is_seq() && !(is_2020 && key.text() == "items") => {
                value.items().iter().try_for_each(check)?;
                continue;
            }
            "items" | "additionalProperties" | "not" | "if" | "then" | "else" => {
                check(value)?;
                continue;
            }
            "type" if !is_type(value) && (value.items().is_empty() || !value.items().iter().all(is_type)) => {
                "array, boolean, integer, null, number, object or string"
            }
            "properties" | "patternProperties" | "definitions" | "$defs" => "a map",
            "allOf" | "anyOf" | "oneOf" | "required" | "enum" if !value.is_seq() => "a list",
            "title" | "description" | "pattern" | "format" | "$ref" if !is(value, JsonType::String) => "a string",
            "minimum" | "maximum" | "minLength" | "maxLength" | "minItems" | "maxItems"
                if !is(value, JsonType::Integer) && !is(value, JsonType::Number) =>
            {
                "a number"
            }
            _ => continue,
        };
        bail!(at value.pos, BadSchema, "`{}` in a schema must be {wanted}", key.text());
    }
    Ok(())
}

fn check_one(renderer: Renderer, instance: &Instance, schema: &Node, values: &Node) -> Result<()> {
    let name = &instance.name;
    let known = |scalar: &Node| match renderer.secrets.mode {
        SecretMode::Redact if scalar.secrecy.is_secret() || scalar.text().contains(yaml::REDACTED) => Known::Nothing,
        SecretMode::Keep if scalar.text().starts_with("ENC[") => Known::Nothing,
        _ => Known::Value,
    };
    // A chart reads no file or URL outside itself.
    let outside = RefCell::new(None);
    let load = |url: &str| {
        outside.borrow_mut().get_or_insert_with(|| url.to_owned());
        Ok(Node::empty_map(Pos::NONE))
    };
    let patterns = renderer.run.cache::<Patterns>();
    let checked =
        Checker { draft: Draft::V2020, patterns: &patterns, known: &known, load: &load }.check(schema, URL, values);
    if let Some(url) = outside.take() {
        let warning = fault!(at schema.pos, HelmSchemaSkipped, "the values of the chart `{name}` are not checked")
            .note(format!("its schema refers to `{url}`, and a chart may read nothing outside itself"));
        renderer.run.warn(warning.hint("copy what the schema needs into it, and refer to that with `#/...`"));
        return Ok(());
    }
    let violations = checked?;
    let mut described = violations.iter().map(|violation| {
        let subject =
            if violation.field.is_empty() { "the top level".into() } else { format!("`{}`", violation.field) };
        (violation.pos, format!("{subject} {}", violation.problem))
    });
    let Some((pos, first)) = described.next() else { return Ok(()) };
    let mut fault = fault!(at pos, HelmFailed, "the values do not fit the schema of the chart `{name}`: {first}");
    fault = described.take(MAX_NOTES).fold(fault, |fault, (pos, text)| fault.note_at(pos, text));
    Err(violations[0].hint.iter().fold(fault, |fault, hint| fault.hint(hint)))
}
