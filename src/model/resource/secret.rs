//! Where a Secret holds its values. This is the one place that marks those which were never encrypted.

use ecow::eco_format;
use rustc_hash::FxHashSet;
use yaml::{Entry, Node, REDACTED, Secrecy};

pub const SECTIONS: [&str; 2] = ["data", "stringData"];

/// kubectl keeps a copy of a Secret's values here, so one that was exported from a cluster has it.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The fields of a Secret that hold none of its values.
const OTHER_FIELDS: [&str; 6] = ["apiVersion", "kind", "metadata", "type", "immutable", "sops"];

const METADATA_FIELDS: [&str; 16] = [
    "annotations",
    "clusterName",
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "finalizers",
    "generateName",
    "generation",
    "labels",
    "managedFields",
    "name",
    "namespace",
    "ownerReferences",
    "resourceVersion",
    "selfLink",
    "uid",
];

pub fn is_valid_key(key: &str) -> bool {
    (1..=253).contains(&key.len())
        && key != "."
        && !key.starts_with("..")
        && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
}

/// Visits each scalar of a Secret that is or holds one of its values.
///
/// In a whole Secret, a field that the API server does not know is a misspelt section or a value with a wrong indent.
/// A reference to a Secret has a kind too, but no `metadata`.
pub fn for_each_value(secret: &mut Node, visit: &mut dyn FnMut(&mut Node)) {
    let is_whole = secret.get("metadata").is_some() && !secret.text_at(&["apiVersion"]).contains('/');
    let holds_values = |key: &str| SECTIONS.contains(&key) || (is_whole && !OTHER_FIELDS.contains(&key));
    for entry in entries_mut(secret).filter(|entry| holds_values(entry.key.text())) {
        entry.value.for_each_scalar_mut(visit);
    }
    let metadata = secret.get_mut("metadata").filter(|_| is_whole).into_iter().flat_map(entries_mut);
    for entry in metadata.filter(|entry| !METADATA_FIELDS.contains(&entry.key.text())) {
        entry.value.for_each_scalar_mut(visit);
    }
    if let Some(copy) = secret.at_mut(&["metadata", "annotations", LAST_APPLIED]) {
        copy.for_each_scalar_mut(visit);
    }
}

/// Marks the clear values of each Secret in `document`, even of one that another object embeds, and their aliases.
/// Returns whether there is a Secret.
pub fn mark_secrets(document: &mut Node) -> bool {
    if !holds_secret_object(document) {
        return false;
    }
    let mut marked = FxHashSet::default();
    mark_below(document, &mut |value| _ = marked.insert((value.pos, value.shared_text())));
    // An alias is a clone of the node that its anchor names.
    if !marked.is_empty() {
        document.for_each_scalar_mut(&mut |scalar| {
            if !scalar.secrecy.is_secret() && marked.contains(&(scalar.pos, scalar.shared_text())) {
                scalar.secrecy = Secrecy::UNENCRYPTED;
            }
        });
    }
    true
}

/// Marks the values of `object` as if it were a Secret. A patch can change a resource's kind.
pub fn mark_as_secret(object: &mut Node) {
    mark(object, &mut |_| {});
}

fn is_secret_object(node: &Node) -> bool {
    node.entry("kind").is_some_and(Entry::is_secret_kind)
}

fn holds_secret_object(node: &Node) -> bool {
    let is_or_holds = |entry: &Entry| match entry.value.is_scalar() {
        true => entry.is_secret_kind(),
        false => holds_secret_object(&entry.value),
    };
    node.may_hold_secret_kind()
        && (node.entries().iter().any(is_or_holds) || node.items().iter().any(holds_secret_object))
}

fn mark_below(node: &mut Node, on_marked: &mut dyn FnMut(&Node)) {
    if !node.may_hold_secret_kind() {
        return;
    }
    if is_secret_object(node) {
        mark(node, on_marked);
    }
    for item in node.items_mut().into_iter().flat_map(|items| items.make_mut()) {
        mark_below(item, on_marked);
    }
    for entry in entries_mut(node) {
        mark_below(&mut entry.value, on_marked);
    }
}

fn mark(secret: &mut Node, on_marked: &mut dyn FnMut(&Node)) {
    for_each_value(secret, &mut |value| {
        if !value.secrecy.is_secret() {
            value.secrecy = Secrecy::UNENCRYPTED;
            on_marked(value);
        }
    });
    // With a wrong separator, a whole line becomes the key. A patch directive or a variable is not final yet.
    let may_hold_value = |key: &str| !is_valid_key(key) && !key.starts_with('$') && !key.contains("${");
    for section in entries_mut(secret).filter(|entry| SECTIONS.contains(&entry.key.text())) {
        for Entry { key, .. } in entries_mut(&mut section.value).filter(|entry| may_hold_value(entry.key.text())) {
            if !key.secrecy.is_secret() {
                key.secrecy = Secrecy::UNENCRYPTED;
            }
        }
    }
}

/// A key in or below `node` that is marked secret.
pub fn secret_key(node: &Node) -> Option<&Node> {
    let own = node.entries().iter().map(|entry| &entry.key).find(|key| key.secrecy.is_secret());
    own.or_else(|| node.entries().iter().map(|entry| &entry.value).chain(node.items()).find_map(secret_key))
}

/// Replaces each key that is marked secret by a numbered marker.
pub fn redact_keys(node: &mut Node) {
    if secret_key(node).is_none() {
        return;
    }
    for item in node.items_mut().into_iter().flat_map(|items| items.make_mut()) {
        redact_keys(item);
    }
    for (index, Entry { key, value }) in entries_mut(node).enumerate() {
        if key.secrecy.is_secret() {
            *key = Node::string(eco_format!("{REDACTED}-{}", index + 1), key.pos);
        }
        redact_keys(value);
    }
}

fn entries_mut(node: &mut Node) -> impl Iterator<Item = &mut Entry> {
    node.entries_mut().into_iter().flat_map(|entries| entries.make_mut())
}
