//! Faults that show in a build's output.

use base::Fault;
use rustc_hash::FxHashMap;
use yaml::Node;

use crate::inspect::for_each_node;
use crate::model::resource::Resource;
use crate::{secrets, sops};

const DATA_SECTIONS: [&str; 3] = ["data", "stringData", "binaryData"];

/// One fault for each resource with an encrypted value that nothing will decrypt.
pub fn leftover_ciphertext(resources: &[Resource]) -> Vec<Fault> {
    let leftover = |resource: &Resource| {
        let root = resource.root();

        // An operator in the cluster decrypts these, and a ConfigMap may carry a whole SOPS file for its pod to
        // decrypt.
        let is_meant = secrets::is_exempt(root) || root.get("sops").is_some();
        let is_leftover = |text: &str| text.contains(sops::ENVELOPE_START) && !sops::is_encrypted("", text.as_bytes());
        let mut first = None;
        root.for_each_scalar(&mut |scalar| first = first.or_else(|| is_leftover(scalar.text()).then_some(scalar.pos)));
        let name = resource.describe();
        let fault = fault!(at first.filter(|_| !is_meant)?, LeftoverCiphertext, "{name} would reach the cluster with an `ENC[...]` value");
        Some(
            fault
                .in_resource(name)
                .hint("only a whole SOPS file is decrypted, and never one that a `configMapGenerator` reads"),
        )
    };
    resources.iter().filter_map(leftover).collect()
}

/// A field that asks for one key of a Secret or ConfigMap.
struct KeyReference<'a> {
    kind: &'a str,
    /// The map that names the object.
    holder: &'a Node,
    key: &'a Node,
}

fn key_references<'a>(map: &'a Node, found: &mut Vec<KeyReference<'a>>) {
    for entry in map.entries() {
        let holder = &entry.value;
        let mut add =
            |kind, holder, key: Option<&'a Node>| found.extend(key.map(|key| KeyReference { kind, holder, key }));
        let projected = holder.get("items").map_or(&[][..], Node::items).iter().map(|item| item.get("key"));
        match entry.key.text() {
            "secretKeyRef" => add("Secret", holder, holder.get("key")),
            "configMapKeyRef" => add("ConfigMap", holder, holder.get("key")),
            "secret" => projected.for_each(|key| add("Secret", holder, key)),
            "configMap" => projected.for_each(|key| add("ConfigMap", holder, key)),
            // Flux's HelmRelease.
            "valuesFrom" => {
                holder.items().iter().for_each(|item| add(item.text_at(&["kind"]), item, item.get("valuesKey")))
            }
            _ => {}
        }
    }
}

fn keys_of(resource: &Resource) -> impl Iterator<Item = &str> {
    let sections = DATA_SECTIONS.into_iter().filter_map(|section| resource.root().get(section));
    sections.flat_map(Node::entries).map(|entry| entry.key.text())
}

/// An object without keys is there for a controller to fill, and so is a service account's token.
fn is_complete(resource: &Resource) -> bool {
    keys_of(resource).next().is_some() && resource.root().text_at(&["type"]) != "kubernetes.io/service-account-token"
}

/// References to a key that the Secret or ConfigMap lacks. An object that the build does not hold may have any key.
pub fn missing_keys(resources: &[Resource]) -> Vec<Fault> {
    let holds_data =
        |each: &&Resource| (each.id().is_core("Secret") || each.id().is_core("ConfigMap")) && is_complete(each);
    let objects: FxHashMap<_, &Resource> = (resources.iter().filter(holds_data))
        .map(|each| (each.id().borrow(), each))
        .map(|(id, each)| ((id.kind, id.effective_namespace(), id.name), each))
        .collect();
    let mut faults = Vec::new();
    for resource in resources.iter().filter(|each| each.id().kind != "CustomResourceDefinition") {
        let mut references = Vec::new();
        for_each_node(resource.root(), &mut |node| key_references(node, &mut references));
        for KeyReference { kind, holder, key } in references {
            let name = holder.get("name").or_else(|| holder.get("secretName")).map_or("", Node::text);
            let namespace = holder.get("namespace").map_or(resource.id().borrow().effective_namespace(), Node::text);
            let Some(object) = objects.get(&(kind, namespace, name)) else { continue };
            let is_required = holder.get("optional").is_none_or(|optional| optional.text() == "false");
            // Flux and envsubst fill in `${...}` after the build.
            let is_known = key.is_scalar() && !key.secrecy.is_secret() && !key.text().contains("${");
            if is_required && is_known && keys_of(object).all(|own| own != key.text()) {
                let name = if object.clear_name().is_some() { object.original_id().name } else { "<secret>" };
                let fault = fault!(at key.pos, MissingKey, "{kind}/{name} has no key `{}`", key.text());
                let fault =
                    fault.in_resource(resource.describe()).note_at(object.pos(), format!("the {kind} is defined here"));
                faults.push(fault.suggest(key.text(), keys_of(object)));
            }
        }
    }
    faults
}
