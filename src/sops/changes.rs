//! Finds the values of a clear text that will not decrypt as they are written. SOPS stores a value, not its spelling.

use base::{Fault, Pos, Result, Source};
use yaml::{Comments, Node, Tag};

use super::nodes::NodeMaker;
use super::store::{self, Store};
use super::tree::{self, Content, Document};

const QUOTE: &str = "put it in quotes to keep it as it is written";

/// A warning for each such value, which does not show it. `documents` are what `store` has read from `source`.
pub fn find(store: Store, source: &Source, documents: &[Document]) -> Result<Vec<Fault>> {
    let mut found = Vec::new();
    match store {
        Store::Yaml => {
            let (written, comments) = yaml::read_as_written(source)?;
            for (written, stored) in written.iter().zip(documents) {
                in_yaml(written, &NodeMaker::default().document(stored), &comments, &mut found);
            }
        }
        Store::Json => documents.iter().for_each(|document| in_json(source, document, &mut found)),
        Store::Ini => {
            store::ini::check_unique_keys(source)?;
            documents.iter().for_each(|document| in_ini(source, document, &mut found));
        }
        Store::Dotenv | Store::Binary => {}
    }
    Ok(found)
}

fn changed(pos: Pos, how: &str) -> Fault {
    fault!(at pos, SopsValueChanged, "this value will not decrypt as it is written: {how}")
}

fn in_yaml(written: &Node, stored: &Node, comments: &Comments, found: &mut Vec<Fault>) {
    let tag = comments.tag_of(written);
    if tag.starts_with('!') && !tag.starts_with("!!") {
        found.push(changed(written.pos, "SOPS drops its tag").hint("`--input-type binary` encrypts a file whole"));
    }
    let is_typed = matches!(written.resolved_tag(), Tag::Bool | Tag::Int | Tag::Float | Tag::Timestamp);
    if written.is_scalar() && is_typed && written.text() != stored.text() {
        found.push(changed(written.pos, "SOPS reads it as a number, a boolean or a date").hint(QUOTE));
    }
    for (written, stored) in written.items().iter().zip(stored.items()) {
        in_yaml(written, stored, comments, found);
    }
    for (written, stored) in written.entries().iter().zip(stored.entries()) {
        in_yaml(&written.value, &stored.value, comments, found);
    }
}

fn in_json(source: &Source, document: &Document, found: &mut Vec<Fault>) {
    NodeMaker { json: true, ..NodeMaker::default() }.document(document).for_each_scalar(&mut |stored| {
        let rest = &source.text[source.offset(stored.pos)..];
        let digits =
            rest.len() - rest.trim_start_matches(|c| matches!(c, '0'..='9' | '-' | '+' | '.' | 'e' | 'E')).len();
        if digits > 0 && rest[..digits] != *stored.text() {
            found.push(changed(stored.pos, "SOPS rounds it, or spells the number in another way").hint(QUOTE));
        }
    });
}

fn in_ini(source: &Source, document: &Document, found: &mut Vec<Fault>) {
    for section in tree::fields(document) {
        let Content::Map(members) = &section.content else { continue };
        for field in tree::fields(members) {
            let written = source.text.get(source.offset(field.pos)..).and_then(|rest| rest.lines().next());
            let written = written.unwrap_or_default().trim();
            let is_kept_whole = written.starts_with('`') || written.starts_with("\"\"\"") || written.ends_with('\\');
            let is_absent = matches!(written, "=" | ":");
            if !is_kept_whole && !is_absent && field.content.as_string() != Some(written.as_bytes()) {
                let warning = changed(field.pos, "SOPS ends it at a `#` or `;`, and removes its quotes");
                found.push(warning.hint("put it between backticks to keep it whole"));
            }
        }
    }
}
