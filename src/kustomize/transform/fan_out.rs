//! Copies one resource into many namespaces.

use base::{Context, Fault, Result};
use rustc_hash::FxHashSet;
use yaml::Node;

use crate::kustomize::load::Loader;
use crate::model::field::quote_if_ambiguous;
use crate::model::resource::metadata::{self, FAN_OUT_NAMESPACES, FAN_OUT_SELECTOR};
use crate::model::resource::{LabelSelector, Resource, ResourceSet, StepKind, is_dns_subdomain};
use crate::sops::ENVELOPE_START;

pub fn apply(loader: &Loader, set: &mut ResourceSet) -> Result<()> {
    if !set.iter().any(|resource| request(resource).is_some()) {
        return Ok(());
    }
    let known: Vec<Resource> = set.iter().filter(|resource| resource.id().is_core("Namespace")).cloned().collect();
    let mut spread = Vec::new();
    for resource in std::mem::take(set).into_vec() {
        match request(&resource) {
            None => spread.push(resource),
            Some(value) if value.text().starts_with(ENVELOPE_START) => {
                let warning = fault!(at value.pos, NeedsKey, "this annotation is encrypted, so no copies are made");
                loader.run.warn(warning);
                spread.push(resource);
            }
            Some(value) => {
                let copies = copies(&resource, value, &known).map(|copies| spread.extend(copies)).at(value.pos);
                loader.ignore_if_target_needs_key(copies).map_err(|fault| fault.in_resource(resource.describe()))?;
            }
        }
    }
    *set = ResourceSet::new(spread)
        .map_err(|fault| fault.note(format!("`{FAN_OUT_NAMESPACES}` or `{FAN_OUT_SELECTOR}` made a copy")))?;
    Ok(())
}

fn request(resource: &Resource) -> Option<&Node> {
    let annotations = metadata::annotations(resource.root())?;
    annotations.get(FAN_OUT_NAMESPACES).or_else(|| annotations.get(FAN_OUT_SELECTOR))
}

fn copies(resource: &Resource, value: &Node, known: &[Resource]) -> Result<Vec<Resource>> {
    let subject = resource.describe();
    if resource.id().is_cluster_scoped {
        bail!(BadFanOut, "{subject} is cluster-scoped, so it cannot be copied into namespaces");
    } else if value.is_null() || value.text().trim_matches([' ', ',', '\n']).is_empty() {
        let fault = fault!(BadFanOut, "the fan-out annotation of {subject} is empty or not a string");
        return Err(fault.hint(format!("write `{FAN_OUT_NAMESPACES}: a, b` or `{FAN_OUT_SELECTOR}: team=web`")));
    }
    let mut names =
        match [FAN_OUT_NAMESPACES, FAN_OUT_SELECTOR].map(|key| metadata::annotation(resource.root(), key).is_some()) {
            [true, true] => {
                bail!(
                    BadFanOut,
                    "{subject} has both `{FAN_OUT_NAMESPACES}` and `{FAN_OUT_SELECTOR}`, but may have only one"
                )
            }
            [true, false] => listed(value, known)?,
            [false, _] => selected(value, known)?,
        };
    if names.is_empty() {
        let fault = fault!(TargetNotFound, "`{}` matches no Namespace to copy {subject} into", value.shown());
        return Err(fault.note("only the Namespace objects of this build count").hint("add them, or list the names"));
    }
    let mut seen = FxHashSet::default();
    names.retain(|name| seen.insert(name.shared_text()));
    let copy = |name: Node| {
        let mut copy = resource.clone();
        copy.edit(StepKind::FanOut.at(value.pos), |root| {
            [FAN_OUT_NAMESPACES, FAN_OUT_SELECTOR].iter().for_each(|key| drop(metadata::remove_annotation(root, key)));
            root.get_or_insert("metadata", || Node::empty_map(value.pos)).set("namespace", name);
            Ok(())
        })?;
        Ok(copy)
    };
    names.into_iter().map(copy).collect()
}

fn name_of(namespace: &Resource) -> Option<Node> {
    namespace.root().at(&["metadata", "name"]).map(metadata::as_text)
}

fn listed(list: &Node, known: &[Resource]) -> Result<Vec<Node>> {
    let mut names = Vec::new();
    for item in list.text().split(',').map(str::trim).filter(|item| !item.is_empty()) {
        let name = quote_if_ambiguous(Node::string(item, list.pos).with_secrecy(list.secrecy));
        if item == "*" {
            names.extend(known.iter().filter_map(name_of));
        } else if is_dns_subdomain(item) && item.len() <= 63 && !item.contains('.') {
            names.push(name);
        } else {
            let fault = fault!(BadFanOut, "`{}` in `{FAN_OUT_NAMESPACES}` is not a valid namespace name", name.shown());
            return Err(fault.hint("separate the names with commas"));
        }
    }
    Ok(names)
}

fn selected(selector: &Node, known: &[Resource]) -> Result<Vec<Node>> {
    let parsed = LabelSelector::parse(selector.text()).map_err(|fault| match selector.secrecy.is_secret() {
        true => Fault::new(fault.code, "this encrypted selector is malformed"),
        false => fault,
    })?;
    let matching = known.iter().filter(|namespace| parsed.matches(namespace.root().at(&["metadata", "labels"])));
    Ok(matching.filter_map(name_of).collect())
}
