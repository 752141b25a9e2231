//! The documents that a release is made of.

use std::sync::Arc;

use base::{Origin, Pos, Provenance, Result, Source};
use yaml::Node;

use crate::host::Run;
use crate::model::resource::{Resource, resources_from_documents};

pub struct Manifest {
    pub role: Role,
    pub document: Node,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// From a `crds` folder.
    Crd,
    Resource,
    /// With the annotation `helm.sh/hook`. It is a test if that lists the event `test`.
    Hook {
        is_test: bool,
    },
}

const HOOK: &str = "helm.sh/hook";

impl Role {
    /// The role of what a template has printed. `None` for a hook with an unknown event, which helm drops.
    pub(super) fn of(document: &Node) -> Option<Role> {
        let Some(events) = document.at(&["metadata", "annotations", HOOK]) else { return Some(Role::Resource) };
        let mut is_test = false;
        for event in events.text().split(',').map(|event| event.trim().to_lowercase()) {
            match event.strip_prefix("pre-").or(event.strip_prefix("post-")) {
                Some("install" | "upgrade" | "rollback" | "delete") => {}
                None if matches!(event.as_str(), "test" | "test-success") => is_test = true,
                _ => return None,
            }
        }
        Some(Role::Hook { is_test })
    }
}

/// Lists are unpacked, as kustomize does it.
pub fn resources(manifests: Vec<Manifest>) -> Result<Vec<Resource>> {
    resources_from_documents(manifests.into_iter().map(|manifest| manifest.document).collect())
}

/// Adds what a template has printed to the run's sources, so that a message about it names the template.
pub(super) fn add_output(
    run: &Run,
    template: &str,
    by: Pos,
    text: String,
    origins: Vec<Origin>,
) -> Result<Arc<Source>> {
    run.sources.add_traced(Provenance::Generated { label: format!("the output of {template}"), by }, text, origins)
}

/// Clears the marks on the fields that tell what a resource is, and on its name and namespace unless `is_telling`.
pub(super) fn reveal_identity(document: &mut Node, is_telling: &dyn Fn(&Node) -> bool) {
    for field in [&["apiVersion"][..], &["kind"], &["type"], &["metadata", "name"], &["metadata", "namespace"]] {
        if let Some(node) = document.at_mut(field).filter(|node| field[0] != "metadata" || !is_telling(node)) {
            node.secrecy = yaml::Secrecy::CLEAR;
        }
    }
    if document.text_at(&["kind"]).ends_with("List") {
        let items = document.get_mut("items").and_then(Node::items_mut);
        items.into_iter().flat_map(|items| items.make_mut()).for_each(|item| reveal_identity(item, is_telling));
    }
}
