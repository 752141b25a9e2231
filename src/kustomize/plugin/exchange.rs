//! What a plugin is sent, and how its answer becomes resources again.

use std::collections::BTreeSet;

use base::{Pos, Result};
use yaml::printed::canonical;
use yaml::{Dialect, KeyIndex, Layout, Node, Secrecy};

use crate::model::resource::{Handle, Resource, ResourceSet, StepKind, metadata, resources_from_documents};

const ID: &str = "kustomize.config.k8s.io/id";

/// The annotations that number a function's items, each with its first number.
const NUMBERINGS: [(&str, usize); 4] = [
    ("config.kubernetes.io/index", 0),
    ("internal.config.kubernetes.io/index", 0),
    ("config.k8s.io/id", 1),
    ("internal.config.kubernetes.io/id", 1),
];

/// A resource as kustomize shows it to a transformer.
pub fn outgoing(resource: &Resource) -> Result<Node> {
    let (mut root, id, pos) = (resource.root().clone(), resource.id().borrow(), resource.pos());
    resource.lineage.write_to_annotations(&mut root);
    let parts = [
        ("group", id.group),
        ("kind", id.kind),
        ("name", id.name),
        ("namespace", id.namespace),
        ("version", id.version),
    ];
    let stated =
        parts.into_iter().filter(|(_, text)| !text.is_empty()).map(|(key, text)| (key, Node::string(text, pos)));
    let text = canonical(&Node::map(stated, pos))?;
    metadata::set_annotation(&mut root, ID, Node::string(text, pos));
    metadata::make_textual(&mut root, "annotations");
    Ok(root)
}

/// A legacy plugin's input.
pub fn stream(documents: Option<Vec<Node>>) -> Result<String> {
    let mut text = String::new();
    for document in documents.iter().flatten() {
        text.push_str(if text.is_empty() { "" } else { "---\n" });
        yaml::write_canonical(document, &mut text)?;
    }
    Ok(text)
}

/// A function's input. A generator has no `items`, and is given its own configuration as one.
pub fn resource_list(config: &Resource, items: Option<Vec<Node>>) -> Result<String> {
    let (mut own, pos) = (config.root().clone(), config.pos());
    metadata::set_annotation(&mut own, metadata::LOCAL_CONFIG, Node::string("true", pos));
    let mut items = items.unwrap_or_else(|| vec![own.clone()]);
    for (index, item) in items.iter_mut().enumerate() {
        for (key, first) in NUMBERINGS {
            metadata::set_annotation(item, key, Node::string((first + index).to_string(), pos));
        }
    }
    let items = items.iter().map(|item| yaml::through_json(item, Dialect::Resource)).collect::<Result<Vec<_>>>()?;
    let fields = [
        ("apiVersion", Node::string("config.kubernetes.io/v1", pos)),
        ("kind", Node::string("ResourceList", pos)),
        ("items", Node::seq(items, pos)),
        ("functionConfig", yaml::through_json(&own, Dialect::Resource)?),
    ];
    let mut text = String::new();
    yaml::write_styled(&Node::map(fields, pos), None, Layout::KYAML, &mut text).map(|()| text)
}

/// Gives each value that the plugin left alone its old position and mark. Any other may have been made of a secret,
/// so it gets `secrecy`; but for those that identify the resource, which stay clear even when it is sealed.
pub fn mark_changes(document: &mut Node, before: Option<&Node>, secrecy: Secrecy) {
    mark(document, before, secrecy);
    for keys in [&["apiVersion"][..], &["kind"], &["metadata", "name"], &["metadata", "namespace"]] {
        if let Some(field) = document.at_mut(keys) {
            field.secrecy = before.and_then(|old| old.at(keys)).map_or(Secrecy::CLEAR, |old| old.secrecy);
        }
    }
}

fn mark(node: &mut Node, before: Option<&Node>, secrecy: Secrecy) {
    let before = before.filter(|old| old.shape() == node.shape() && old.text() == node.text());
    node.pos = before.map_or(node.pos, |old| old.pos);
    if let Some(items) = node.items_mut() {
        for (index, item) in items.make_mut().iter_mut().enumerate() {
            mark(item, before.and_then(|old| old.items().get(index)), secrecy);
        }
    } else if let Some(entries) = node.entries_mut() {
        let before = before.map(KeyIndex::new);
        for entry in entries.make_mut() {
            mark(&mut entry.value, before.as_ref().and_then(|old| old.get(entry.key.text())), secrecy);
        }
    } else {
        node.secrecy = before.map_or(secrecy, |old| old.secrecy);
    }
}

/// Makes `set` hold what a transformer returned. A resource that keeps its identity keeps its place.
pub fn take_back(set: &mut ResourceSet, documents: Vec<Node>, secrecy: Secrecy, config: Pos) -> Result<()> {
    let step = StepKind::Plugin.at(config);
    let returned = ResourceSet::new(resources_from_documents(documents)?)?.into_vec();
    // `collect` would add a sort to the small module.
    let mut left = BTreeSet::<Handle>::new();
    left.extend(set.find(None, |_| true));
    let mut added = Vec::new();
    for mut new in returned {
        let id = new.id().clone();
        let known = set.find(Some(&id.name), |old| old.id().borrow() == id.borrow()).pop();
        new.edit(step, |root| {
            NUMBERINGS
                .iter()
                .map(|(key, _)| *key)
                .chain([ID])
                .for_each(|key| drop(metadata::remove_annotation(root, key)));
            metadata::make_textual(root, "annotations");
            mark_changes(root, known.map(|known| set[known].root()), secrecy);
            Ok(())
        })?;
        new.reserve_annotations();
        let Some(known) = known else {
            added.push(new);
            continue;
        };
        left.remove(&known);
        set.update(known, |old| {
            let vars = std::mem::take(&mut old.lineage.vars);
            old.lineage = new.lineage.clone();
            old.lineage.vars = vars;
            old.edit(step, |root| {
                *root = new.root().clone();
                Ok(())
            })
        })?;
    }
    left.into_iter().for_each(|dropped| set.remove(dropped));
    added.into_iter().try_for_each(|resource| set.push(resource))
}
