//! Resources that pass through a build still encrypted.
//!
//! A MAC covers the values of a file in their order, annotations included. So such a resource gets its source's order
//! back, and the function's mark goes into its `sops` block, which the MAC leaves out.

use std::collections::BTreeMap;
use std::fmt::Write;

use base::{Fault, Pos, Result, Source};
use yaml::{Node, Tag};

use super::item::{self, KEPT_DIGEST, KEPT_MARK, RENDERED_BY};
use super::kpt::inputs;
use super::list::text;
use super::render::Call;
use crate::kustomize::build::Output;
use crate::model::resource::metadata;
use crate::remote::hash::sha256_hex;
use crate::secrets::{SecretMode, is_encrypted};
use crate::sops::{self, ENVELOPE_START, EncryptedFile, OpenOptions};

/// kpt names a file for each resource, and a patch or a `behavior` cannot find one whose name is encrypted.
pub fn refuse_encrypted_names(output: &Output) -> Result<()> {
    let identity = [&["apiVersion"][..], &["kind"], &["metadata", "name"], &["metadata", "namespace"]];
    for resource in output.resources.iter() {
        if let Some(field) = identity.iter().find(|field| resource.root().text_at(field).contains(ENVELOPE_START)) {
            let field = field.join(".");
            return Err(fault!(at resource.pos(), NeedsKey, "`{field}` is encrypted, so this resource needs a key")
                .hint("use `secrets: seal` with the executable")
                .hint("or encrypt the file anew with `encrypted_regex: ^(data|stringData)$` in `.sops.yaml`"));
        }
    }
    Ok(())
}

/// Marks those of the rendered `items` that were kept, and warns of all that sops will not open.
pub fn mark(call: &Call, output: &Output, items: &mut [Node]) -> Result<()> {
    let is_kept = |item: &Node| is_encrypted(item) && item::rendered_by(item).is_none();
    if call.mode() != SecretMode::Keep && !items.iter().any(is_kept) {
        return Ok(());
    }
    let sources = encrypted_inputs(call, output);
    for (item, resource) in items.iter_mut().zip(output.resources.iter()).filter(|(item, _)| is_kept(item)) {
        let source = sources.values().find(|documents| documents.iter().any(|other| mac(other) == mac(item)));
        let restored = match source.map(Vec::as_slice) {
            Some([source]) => restore(call, item, source).ok_or("the build changed it"),
            _ => Err("it shares its MAC with the other documents of its file"),
        };
        match restored {
            Ok(restored) => {
                *item = restored;
                set_in_block(item, KEPT_DIGEST, &digest(item));
            }
            Err(cause) => {
                metadata::set_annotation(item, RENDERED_BY, text(&call.config.name));
                call.run.warn(broken_mac(&resource.describe(), cause).at(resource.pos()));
            }
        }
        set_in_block(item, KEPT_MARK, &call.config.name);
    }
    let is_output = |document: &Node| items.iter().any(|item| is_encrypted(item) && mac(item) == mac(document));
    let is_keyless = call.mode() == SecretMode::Keep;
    for (file, _) in sources.iter().filter(|(_, documents)| is_keyless && !documents.iter().any(is_output)) {
        let label = call.run.files.label(file);
        let warning = fault!(UnreadableOutput, "the output has the ciphertext of `{label}` in place of its values")
            .note("sops cannot decrypt a resource that was made from an encrypted file")
            .hint("use `secrets: seal` with the executable, or decrypt with `kpt fn eval` and a key");
        call.run.warn(warning.in_file(file));
    }
    Ok(())
}

pub fn broken_mac(resource: &str, cause: &str) -> Fault {
    fault!(UnreadableOutput, "the MAC of {resource} does not match, because {cause}")
        .in_resource(resource)
        .note("Flux and `sops decrypt --ignore-mac` decrypt it, but `sops decrypt` does not")
        .hint("a source with one document and `mac_only_encrypted: true` allows changes to its clear fields")
        .hint("`secrets: seal`, with the executable, writes a new MAC")
}

/// Whether an item that was kept with a valid MAC has been changed since in a way that sops will refuse.
pub fn has_changed(call: &Call, document: &Node) -> bool {
    let stored = document.text_at(&["sops", KEPT_DIGEST]);
    !stored.is_empty() && (stored != digest(document) || !obeys_its_rule(call, document))
}

fn set_in_block(item: &mut Node, key: &str, value: &str) {
    if let Some(block) = item.get_mut("sops") {
        block.set(key, text(value));
    }
}

fn mac(document: &Node) -> &str {
    document.text_at(&["sops", "mac"])
}

/// The SOPS files that the build read, each with its documents if it is YAML or JSON.
fn encrypted_inputs(call: &Call, output: &Output) -> BTreeMap<String, Vec<Node>> {
    let read = |file: String| {
        let content = call.run.files.read(&file).ok().filter(|content| sops::is_encrypted(&file, content))?;
        let read = yaml::decode_text(content).and_then(|text| yaml::read_as_written(&Source::detached(text)));
        let documents = read.map(|(documents, _)| documents).unwrap_or_default();
        Some((file, documents.into_iter().filter(|document| !document.is_null()).collect()))
    };
    inputs(&output.layer).into_keys().filter_map(read).collect()
}

/// `item` in the order of `source`, if the source's MAC then holds for it.
fn restore(call: &Call, item: &Node, source: &Node) -> Option<Node> {
    let mut restored = item.clone();
    copy_order(source, &mut restored);
    (digest(&restored) == digest(source) && obeys_its_rule(call, &restored)).then_some(restored)
}

fn copy_order(from: &Node, to: &mut Node) {
    if let Some(items) = to.items_mut() {
        from.items().iter().zip(items.make_mut()).for_each(|(from, to)| copy_order(from, to));
    } else if let Some(entries) = to.entries_mut().map(|entries| entries.make_mut()) {
        let places: BTreeMap<&str, usize> = from.entries().iter().map(|entry| entry.key.text()).zip(0..).collect();
        entries.sort_by_key(|entry| places.get(entry.key.text()).copied().unwrap_or(usize::MAX));
        for entry in entries {
            if let Some(place) = places.get(entry.key.text()) {
                copy_order(&from.entries()[*place].value, &mut entry.value);
            }
        }
    }
}

/// Whether the values that the document's rule calls encrypted are so. The comments that a rule may go by are gone.
fn obeys_its_rule(call: &Call, document: &Node) -> bool {
    let keyless = OpenOptions { redact: true, ..OpenOptions::default() };
    let file = EncryptedFile::from_nodes(call.run, "/", std::slice::from_ref(document));
    matches!(
        file.map(|file| file.map(|file| file.open(call.run, call.builder.secrets().keys, keyless))),
        Ok(Some(Ok(_)))
    ) && ["encrypted_comment_regex", "unencrypted_comment_regex"]
        .iter()
        .all(|rule| document.text_at(&["sops", rule]).is_empty())
}

/// Stands for all that the MAC depends on, and needs no key.
fn digest(document: &Node) -> String {
    let mut values = document.clone();
    let block = values.remove("sops").unwrap_or_else(|| Node::null(Pos::NONE));
    let mut covered = ["mac", "lastmodified"].map(|key| block.text_at(&[key])).join("\n");
    list_values(&values, block.text_at(&["mac_only_encrypted"]) == "true", &mut Vec::new(), &mut covered);
    sha256_hex(covered.as_bytes())
}

fn list_values<'a>(node: &'a Node, only_encrypted: bool, keys: &mut Vec<&'a str>, covered: &mut String) {
    if node.is_scalar() && !node.is_null() && (!only_encrypted || node.text().starts_with(ENVELOPE_START)) {
        // The MAC spells a boolean otherwise than the string of the same text.
        let _ = write!(covered, "\n{keys:?} {:?} {}", node.text(), node.resolved_tag() == Tag::Bool);
    }
    node.items().iter().for_each(|item| list_values(item, only_encrypted, keys, covered));
    for entry in node.entries() {
        keys.push(entry.key.text());
        list_values(&entry.value, only_encrypted, keys, covered);
        keys.pop();
    }
}
