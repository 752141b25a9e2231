//! A document's own labels and annotations, which kustomize treats as plain text.

use std::collections::BTreeMap;
use yaml::KeyIndex;

use base::Pos;
use ecow::EcoVec;
use yaml::{Entry, Node, Style, Tag, Value};

use crate::model::field;

/// Marks a resource that configures tools and is left out of the output.
pub const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";
/// Where a resource came from, if `buildMetadata` asks.
pub const FAN_OUT_NAMESPACES: &str = "overseal.dev/namespaces";
pub const FAN_OUT_SELECTOR: &str = "overseal.dev/namespace-selector";
pub const ORIGIN: &str = "config.kubernetes.io/origin";
/// The transformers that ran over it, likewise.
pub const TRANSFORMATIONS: &str = "alpha.config.kubernetes.io/transformations";
/// With these two, a plugin asks for what a generator's options would give its resource.
pub const NEEDS_HASH: &str = "kustomize.config.k8s.io/needs-hash";
pub const BEHAVIOR: &str = "kustomize.config.k8s.io/behavior";

pub fn annotations(root: &Node) -> Option<&Node> {
    root.at(&["metadata", "annotations"])
}

pub fn annotation<'a>(root: &'a Node, key: &str) -> Option<&'a Node> {
    annotations(root)?.get(key)
}

/// kustomize refuses any other repeated key, but joins several `annotations`. Earlier ones win.
pub fn join_repeated_annotations(root: &mut Node) {
    let is_section = |entry: &Entry| entry.key.text() == "annotations";
    let sections = root.get("metadata").map_or(&[][..], Node::entries).iter().filter(|entry| is_section(entry));
    if sections.clone().count() < 2 {
        return;
    }
    let joined = overlay(sections.rev().map(|entry| &entry.value));
    if let Some(metadata) = root.get_mut("metadata") {
        metadata.entries_mut().into_iter().for_each(|entries| entries.retain(|entry| !is_section(entry)));
        set_or_remove(metadata, "annotations", joined);
    }
}

pub fn set_annotation(root: &mut Node, key: &str, value: Node) {
    let blank = || Node::empty_map(value.pos);
    root.get_or_insert("metadata", blank).get_or_insert("annotations", blank).set(key, value);
}

pub fn remove_annotation(root: &mut Node, key: &str) -> Option<Node> {
    annotation(root, key)?;
    root.at_mut(&["metadata", "annotations"])?.remove(key)
}

/// The string of a node's source text, so `1.50` stays `1.50` and `null` becomes a word. A collection has none.
pub fn as_text(node: &Node) -> Node {
    field::quote_if_ambiguous(Node::string(node.shared_text(), node.pos).with_secrecy(node.secrecy))
}

/// Turns each value of `metadata.SECTION` into [`as_text`], and drops the section if it is empty.
pub fn make_textual(root: &mut Node, section: &str) {
    let Some(map) = root.at(&["metadata", section]) else { return };
    let is_text = |node: &Node| {
        matches!(node.value(), Value::Scalar { style, .. } if *style != Style::Folded)
            && node.resolved_tag() == Tag::Str
    };
    let keys = KeyIndex::new(map);
    let is_tidy = |(index, entry): (usize, &Entry)| {
        is_text(&entry.value) && is_text(&entry.key) && keys.index_of(entry.key.text()) == Some(index)
    };
    if !map.entries().is_empty() && map.entries().iter().enumerate().all(is_tidy) {
        return;
    }
    let textual = overlay([map]);
    if let Some(metadata) = root.get_mut("metadata") {
        set_or_remove(metadata, section, textual);
    }
}

/// The entries of all `maps` as text, sorted by key; later ones win.
pub fn overlay<'a>(maps: impl IntoIterator<Item = &'a Node>) -> Option<Node> {
    let mut pos = Pos::NONE;
    let mut merged = BTreeMap::new();
    for map in maps {
        pos = pos.or(map.pos);
        for Entry { key, value } in map.entries() {
            // A key at its value's position would keep the field linked to others.
            let key_pos = if key.pos == value.pos { map.pos } else { key.pos };
            merged.insert(key.text(), Entry { key: Node::string(key.shared_text(), key_pos), value: as_text(value) });
        }
    }
    let entries: EcoVec<Entry> = merged.into_values().collect();
    (!entries.is_empty()).then(|| Node::new(Value::map(entries, Style::Plain), pos))
}

pub fn set_or_remove(map: &mut Node, key: &str, value: Option<Node>) {
    match value {
        Some(value) => map.set(key, value),
        None => drop(map.remove(key)),
    }
}
