//! Which files kpt can carry to a function, and write back, with their meaning intact.

use std::collections::BTreeSet;

use base::{Pos, Provenance, Sources, path};
use yaml::printed::{canonical, read_detached};
use yaml::{Node, Style};

use crate::function::item;
use crate::model::resource::metadata;
use crate::secrets::is_encrypted;
use crate::sops;

/// Whether kpt opens a file of this name.
pub fn is_read_by_kpt(file: &str) -> bool {
    [".yaml", ".yml", ".json"].iter().any(|ending| file.ends_with(ending))
}

/// When in doubt the answer is no, which costs only a packed copy. JSON comes back with its keys sorted.
pub fn survives(file: &str, content: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(content) else { return false };
    // kpt splits a file at `---` without parsing it.
    let is_odd_line = |line: &str| {
        let after_separator = line.strip_prefix("---").map(str::trim_start);
        after_separator.is_some_and(|rest| !rest.is_empty() && !rest.starts_with('#'))
            || line.starts_with(['%', '.', '\u{feff}'])
    };
    // `kpt pkg get`, and any step that sets a label or a namespace, would break a MAC.
    if sops::is_encrypted(file, content)
        || file.ends_with(".json")
        || text.lines().any(is_odd_line)
        || has_loose_comment(text)
    {
        return false;
    }
    let source = Sources::default().add(Provenance::File(file.to_owned()), text.to_owned());
    let Ok((mut documents, _)) = source.and_then(|source| yaml::read_as_written(&source)) else { return false };
    documents.retain(|document| !document.is_null() || !document.text().is_empty());
    let is_safe = |document: &Node| {
        is_accepted(file, document) && keeps_metadata(document) && keeps_values(document, false, &mut BTreeSet::new())
    };
    !documents.is_empty() && documents.iter().all(is_safe)
}

/// The resources in `content` if it is a SOPS file. One of values or settings has none.
pub fn encrypted_resources(file: &str, content: &[u8]) -> Vec<Node> {
    let read = || yaml::decode_text(content.to_vec()).and_then(read_detached).ok();
    let mut documents = sops::is_encrypted(file, content).then(read).flatten().unwrap_or_default();
    documents.retain(|document| is_encrypted(document) && ![item::kind(document), item::name(document)].contains(&""));
    documents
}

/// kpt drops a document that is only a comment. And it repeats, at every render, a comment that it reads back in another
/// place, as happens to those that do not head a document or stand right above a line of their own indentation.
fn has_loose_comment(text: &str) -> bool {
    let (mut has_content, mut comment_indent) = (false, None);
    for line in text.lines() {
        let rest = line.trim_start();
        let indent = line.len() - rest.len();
        let breaks_off = rest.is_empty() || comment_indent != Some(indent);
        if comment_indent.is_some() && (line.starts_with("---") || has_content && breaks_off) {
            return true;
        } else if rest.starts_with('#') {
            comment_indent = Some(indent);
        } else if line.starts_with("---") {
            has_content = false;
        } else if rest.trim_start_matches(['-', ' ']).starts_with('#') {
            return true;
        } else if !rest.is_empty() {
            (has_content, comment_indent) = (true, None);
        }
    }
    comment_indent.is_some()
}

/// Anything else fails the whole render.
fn is_accepted(file: &str, document: &Node) -> bool {
    let (api_version, kind) = (document.text_at(&["apiVersion"]), item::kind(document));
    if path::file_name(file) == "kustomization.yaml" {
        let is_bare = api_version.is_empty() && kind.is_empty();
        return !document.entries().is_empty() && (is_bare || api_version.starts_with("kustomize.config.k8s.io/"));
    }
    ![api_version, kind, item::name(document)].contains(&"") && !kind.ends_with("List")
}

/// kpt adds annotations and removes them again, and with them an empty map, which means something in a patch.
fn keeps_metadata(document: &Node) -> bool {
    document.get("metadata").into_iter().chain(metadata::annotations(document)).all(Node::is_map)
        && canonical(document).is_ok_and(|text| canonical(&item::as_in_file(document)) == Ok(text))
}

/// kpt's printer adds lines to folded text, misplaces white space at the ends of literal text, and quotes an empty
/// value in brackets. A position that has been `seen` is that of an alias, which would share kpt's annotations.
fn keeps_values(node: &Node, in_flow: bool, seen: &mut BTreeSet<Pos>) -> bool {
    let in_flow = in_flow || node.style() == Style::Flow;
    match node.style() {
        Style::Folded => false,
        Style::Literal => fits_literal(node.text()),
        Style::Plain if node.is_scalar() => !(in_flow && node.text().is_empty()),
        _ => {
            node.items().iter().all(|item| keeps_values(item, in_flow, seen))
                && node.entries().iter().all(|entry| {
                    seen.insert(entry.key.pos) && entry.key.text() != "<<" && keeps_values(&entry.value, in_flow, seen)
                })
        }
    }
}

/// Whether kpt prints `text` faithfully as a literal block.
pub fn fits_literal(text: &str) -> bool {
    !text.starts_with(char::is_whitespace) && !text.ends_with("\n\n")
}

/// Looks for a whole key, since scripts, schemas and the values of charts often speak of one.
pub fn holds_private_key(content: &[u8]) -> bool {
    const KEY: &str = r"(?i)AGE-(SECRET-KEY-|PLUGIN-)[A-Z0-9-]{40}|PuTTY-User-Key-File";
    let text = yaml::decode_text_lossy(content).to_ascii_uppercase();
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/\\".contains(byte);
    let has_body = |rest: &[u8]| rest[..rest.len().min(1000)].split(|byte| !is_base64(byte)).any(|run| run.len() >= 48);
    text.match_indices("PRIVATE KEY")
        .any(|(start, _)| text[..start].contains("BEGIN ") && has_body(&text.as_bytes()[start..]))
        || base::regex::Regex::new(KEY).map_or(true, |key| key.is_match(&text))
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEAD: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n";

    #[test]
    fn only_plain_resources_and_kustomizations_survive() {
        let after_head = |rest: &str| survives("/a.yaml", format!("{HEAD}{rest}").as_bytes());
        assert!(after_head("# above\ndata: # beside\n  a: |\n    text\n--- # end\n"));
        assert!(survives("/kustomization.yaml", b"resources: [a.yaml]\n"));
        for rest in [
            "  annotations: {}\n",
            "  annotations: null\n",
            "data:\n  a: >\n    text\n",
            "data: {a: }\n",
            "a: &a {b: c}\nd: *a\n",
            "a: 1\na: 2\n",
            "a:\n- # after a dash\n  b: 1\n",
            "# apart\n\na: 1\n",
            "---\n# alone\n",
            "---\n- op: add\n",
        ] {
            assert!(!after_head(rest), "{rest}");
        }
        assert!(!survives("/values.yaml", b"replicas: 1\n"));
        assert!(!survives("/empty.yaml", b"# nothing\n"));
    }

    #[test]
    fn the_armor_of_a_key_is_no_key() {
        let armored = |body: &str| format!("# -----BEGIN RSA PRIVATE KEY-----\n# {body}\n").into_bytes();
        assert!(!holds_private_key(&armored("...")));
        assert!(holds_private_key(&armored(&"Ab1/".repeat(16))));
    }
}
