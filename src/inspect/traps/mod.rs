//! Mistakes that show in a build's output or in its history, though kustomize and the API server both let them pass.
//!
//! Those that show only beside the entry that makes them are found in `kustomize::lint`.

mod labels;
mod namespaces;
mod references;
mod values;

use base::{Fault, Pos};
use yaml::Node;

use crate::model::resource::{Resource, StepKind};

/// Warnings about one unit's resources. Without their history, only some are found.
pub fn find(resources: &[Resource]) -> Vec<Fault> {
    // A schema is full of names and examples that refer to nothing.
    let objects: Vec<&Resource> =
        resources.iter().filter(|each| each.id().kind != "CustomResourceDefinition").collect();
    let mut warnings = namespaces::on_cluster_scoped(resources);
    let rules = [
        references::old_names,
        references::old_images,
        references::unused_namesakes,
        namespaces::of_subjects,
        labels::in_selectors,
        labels::in_network_policies,
        values::doubled_suffixes,
        values::of_variables,
        values::short_placeholders,
    ];
    for rule in rules {
        rule(&objects, &mut warnings);
    }
    warnings
}

/// The entry, the state before and the state after, for each step of this kind that changed `resource`.
fn changes(resource: &Resource, kind: StepKind) -> impl Iterator<Item = (Pos, &Node, &Node)> {
    let history = resource.history();
    let afters = history.iter().skip(1).map(|next| &next.before).chain([resource.root()]);
    history
        .iter()
        .zip(afters)
        .filter(move |(each, _)| each.step.kind == kind)
        .map(|(each, after)| (each.step.pos, &each.before, after))
}

/// Visits each scalar that differs between two states of one shape.
fn for_each_changed<'a>(before: &'a Node, after: &'a Node, visit: &mut dyn FnMut(&'a Node, &'a Node)) {
    if before.text() != after.text() {
        visit(before, after);
    } else if !std::ptr::eq(before.entries(), after.entries()) || !std::ptr::eq(before.items(), after.items()) {
        let fields = before.entries().iter().zip(after.entries()).filter(|(old, new)| old.key.text() == new.key.text());
        for (old, new) in
            fields.map(|(old, new)| (&old.value, &new.value)).chain(before.items().iter().zip(after.items()))
        {
            for_each_changed(old, new, visit);
        }
    }
}

/// A field whose value is a scalar.
struct Scalar<'a> {
    /// The key of the map, or of the list that the map is in.
    parent: &'a str,
    map: &'a Node,
    key: &'a str,
    value: &'a Node,
}

fn for_each_field<'a>(node: &'a Node, parent: &'a str, visit: &mut dyn FnMut(Scalar<'a>)) {
    for entry in node.entries() {
        if entry.value.is_scalar() {
            visit(Scalar { parent, map: node, key: entry.key.text(), value: &entry.value });
        } else {
            for_each_field(&entry.value, entry.key.text(), visit);
        }
    }
    for item in node.items() {
        for_each_field(item, parent, visit);
    }
}

fn items<'a>(node: &'a Node, path: &[&str]) -> &'a [Node] {
    node.at(path).map_or(&[], Node::items)
}

/// The pod template of a workload of any kind that has one in a usual place, or the pod itself.
fn pod(resource: &Resource) -> Option<&Node> {
    let (root, paths) =
        (resource.root(), [&["spec", "template"][..], &["spec", "jobTemplate", "spec", "template"], &[]]);
    paths.into_iter().filter_map(|path| root.at(path)).find(|pod| pod.at(&["spec", "containers"]).is_some())
}
