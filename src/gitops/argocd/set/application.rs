//! One Application of a set, as the controller would store it.

use base::Result;
use yaml::{Dialect, Node, Tag};

use super::Spec;
use super::parameters::Parameters;
use super::template::Templater;
use crate::gitops::argocd::source::{asks_for_nothing, merge_patch};
use crate::gitops::objects::refuse_misplaced_secret;
use crate::host::inline_documents;
use crate::model::resource::is_dns_subdomain;

const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";
const METADATA: [&str; 4] = ["annotations", "finalizers", "labels", "name"];
const TOOLS: [&str; 3] = ["directory", "helm", "kustomize"];
/// The fields whose keys are the user's own, and whose values stay even when they are empty.
const FREE_FORM: [&str; 10] = [
    "annotations",
    "array",
    "commonAnnotations",
    "commonLabels",
    "env",
    "info",
    "labels",
    "map",
    "options",
    "valuesObject",
];
/// The fields for which an empty value differs from none.
const STAYS_EMPTY: [&str; 22] = [
    "allowEmpty",
    "array",
    "automated",
    "backoff",
    "count",
    "destination",
    "directory",
    "enabled",
    "factor",
    "helm",
    "kustomize",
    "managedNamespaceMetadata",
    "map",
    "plugin",
    "prune",
    "repoURL",
    "retry",
    "revisionHistoryLimit",
    "selfHeal",
    "string",
    "target",
    "valuesObject",
];

/// The set's template under a generator's own, whose empty fields change nothing.
pub fn with_own_template(template: &Node, own: Option<&Node>) -> Node {
    let mut joined = template.clone();
    if let Some(own) = own {
        overlay(&mut joined, own);
    }
    drop_empty_fields(&mut joined);
    joined
}

fn overlay(template: &mut Node, own: &Node) {
    for field in own.entries() {
        let key = field.key.text();
        match template.get_mut(key) {
            Some(present) if field.value.is_map() && key != "valuesObject" => overlay(present, &field.value),
            Some(_) if is_empty(&field.value) => {}
            _ => template.set(key, field.value.clone()),
        }
    }
}

pub fn make(
    templater: &mut Templater,
    spec: &Spec,
    template: &Node,
    parameters: &Parameters,
    namespace: &str,
) -> Result<Node> {
    let pos = template.pos;
    // Without parameters the controller takes the template as it is, and adds no finalizer.
    let is_literal = parameters.map.is_empty();
    let mut made = if is_literal { template.clone() } else { templater.fill(template, parameters)? };
    let metadata = made.get_or_insert("metadata", || Node::empty_map(pos));
    let preserves = spec.sync_policy.as_ref().is_some_and(|it| it.text_at(&["preserveResourcesOnDeletion"]) == "true");
    if !preserves && !is_literal && metadata.get("finalizers").is_none() {
        metadata.set("finalizers", Node::seq([Node::string(FINALIZER, pos)], pos));
    }
    if let Some(patch) = &spec.template_patch {
        let text = yaml::from_node(&templater.fill_text(&patch.node(), parameters)?)?;
        if let Some(patch) = inline_documents(templater.run, &text, &text)?.first().filter(|it| !it.is_null()) {
            apply_patch(&mut made, yaml::through_json(patch, Dialect::Yaml11)?)?;
        }
    }
    drop_empty_fields(&mut made);

    let fields = METADATA.into_iter().filter_map(|key| Some((key, made.at(&["metadata", key])?.clone())));
    let own_namespace = (!namespace.is_empty()).then(|| ("namespace", Node::string(namespace, pos)));
    let metadata = Node::map(fields.chain(own_namespace), pos);
    let name = metadata.get("name").cloned().unwrap_or_else(|| Node::string("", pos));
    refuse_misplaced_secret(&name)?;
    if !is_dns_subdomain(name.text()) {
        let fault = fault!(at name.pos, InvalidValue, "`{}` cannot be the name of an Application", name.shown());
        return Err(fault.hint("use lower-case letters, digits, `-` and `.`"));
    }
    let kind =
        [("apiVersion", "argoproj.io/v1alpha1"), ("kind", "Application")].map(|(key, it)| (key, Node::string(it, pos)));
    let spec = with_defaults(made.remove("spec").unwrap_or_else(|| Node::empty_map(pos)));
    Ok(Node::map(kind.into_iter().chain([("metadata", metadata), ("spec", spec)]), pos))
}

/// A strategic merge patch, in which only `finalizers` has a strategy. `project` cannot change.
fn apply_patch(made: &mut Node, mut patch: Node) -> Result<()> {
    if !patch.is_map() {
        bail!(at patch.pos, WrongType, "`templatePatch` must yield a map, but yields {}", patch.shape());
    }
    let values = ["spec", "source", "helm", "valuesObject"];
    for field in patch.at(&values).map_or(&[][..], Node::entries).iter().filter(|field| !field.value.is_scalar()) {
        let present = made.at(&values).and_then(|values| values.get(field.key.text()));
        if let Some(present) = present.filter(|present| present.shape() == field.value.shape()) {
            let (key, shape) = (field.key.shown(), present.shape());
            let fault =
                fault!(at field.key.pos, BadPatch, "Argo CD cannot patch {shape} in `valuesObject`, as `{key}` is");
            return Err(fault.note_at(present.pos, "the template has this").hint("move all of it into the patch"));
        }
    }
    patch.get_mut("spec").and_then(|spec| spec.remove("project"));
    let present = made.at(&["metadata", "finalizers"]).map_or(&[][..], Node::items);
    if let Some(added) = patch.at_mut(&["metadata", "finalizers"]).and_then(Node::items_mut) {
        let kept = present.iter().filter(|old| added.iter().all(|new| new.text() != old.text()));
        added.extend(kept.cloned().collect::<Vec<_>>());
    }
    merge_patch(made, &patch);
    Ok(())
}

fn with_defaults(mut spec: Node) -> Node {
    let pos = spec.pos;
    spec.get_or_insert("project", || Node::string("default", pos));
    spec.get_or_insert("destination", || Node::empty_map(pos));
    if let Some(source) = spec.get_mut("source") {
        for tool in TOOLS {
            if asks_for_nothing(source, tool) {
                source.remove(tool);
            }
        }
    }
    spec
}

/// The controller writes an Application from Go's types, which leave out what is empty.
fn drop_empty_fields(node: &mut Node) {
    node.items_mut().into_iter().flat_map(|items| items.make_mut()).for_each(drop_empty_fields);
    let Some(entries) = node.entries_mut() else { return };
    entries.retain(|field| {
        if !FREE_FORM.contains(&field.key.text()) {
            drop_empty_fields(&mut field.value);
        }
        !field.value.is_null() && (!is_empty(&field.value) || STAYS_EMPTY.contains(&field.key.text()))
    });
}

fn is_empty(node: &Node) -> bool {
    match node.resolved_tag() {
        _ if !node.is_scalar() => node.items().is_empty() && node.entries().is_empty(),
        Tag::Bool | Tag::Int => matches!(node.text(), "false" | "0"),
        tag => tag == Tag::Null || node.text().is_empty(),
    }
}
