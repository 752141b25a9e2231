//! A report in SARIF 2.1.0, which code-scanning services read.

use std::collections::BTreeSet;
use std::fmt::Write;

use base::path;
use serde_json::{Value, json};

use super::Report;
use crate::host::{Diagnostic, Place};

impl Report {
    pub fn sarif(&self) -> Value {
        let codes: BTreeSet<&str> = self.diagnostics.iter().map(|diagnostic| diagnostic.code).collect();
        let rules: Vec<Value> = codes.into_iter().map(|code| json!({ "id": code })).collect();
        let notifications = self.not_checked.iter().map(|each| {
            json!({
                "level": "note",
                "message": { "text": format!("not checked: {}{}", each.unit.iter().map(|unit| format!("{unit}: ")).collect::<String>(), each.reason) },
                "locations": [{ "physicalLocation": { "artifactLocation": { "uri": uri(&each.path) } } }],
            })
        });
        json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": { "driver": { "name": "overseal", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
                "columnKind": "unicodeCodePoints",
                "invocations": [{ "executionSuccessful": true, "toolExecutionNotifications": Value::from_iter(notifications) }],
                "results": Value::from_iter(self.diagnostics.iter().map(result)),
            }],
        })
    }
}

fn result(diagnostic: &Diagnostic) -> Value {
    let unplaced = diagnostic.notes.iter().filter(|note| note.place.is_none()).map(|note| &note.message);
    let sentences: Vec<&str> =
        [&diagnostic.message].into_iter().chain(unplaced).chain(&diagnostic.hints).map(String::as_str).collect();
    let notes = diagnostic.notes.iter().filter_map(|note| Some((note.place.as_ref()?, note.message.as_str())));
    let trace = diagnostic.trace.iter().map(|place| (place, "the build came through this entry"));
    let related = notes
        .chain(trace)
        .enumerate()
        .map(|(id, (place, text))| json!({ "id": id, "physicalLocation": physical(place), "message": message(text) }));
    json!({
        "ruleId": diagnostic.code,
        "level": diagnostic.severity,
        "message": message(&sentences.join("\n")),
        "locations": Value::from_iter(diagnostic.place.iter().map(|place| json!({ "physicalLocation": physical(place) }))),
        "relatedLocations": Value::from_iter(related),
    })
}

/// In SARIF's text, brackets make a link and braces a placeholder.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}") })
}

fn physical(place: &Place) -> Value {
    let mut location = json!({ "artifactLocation": { "uri": uri(&place.file) } });
    if let Some(line) = place.line {
        location["region"] = json!({ "startLine": line, "startColumn": place.column.unwrap_or(1) });
    }
    location
}

fn uri(file: &str) -> String {
    let mut uri = if path::is_absolute(file) { "file://".to_owned() } else { String::new() };
    for byte in file.bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(char::from(byte));
        } else {
            let _ = write!(uri, "%{byte:02X}");
        }
    }
    uri
}
