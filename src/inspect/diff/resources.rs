//! The objects in which two lists of resources differ.

use std::collections::{BTreeMap, BTreeSet};

use base::Result;
use yaml::{Dialect, Node};

use super::fields::Comparer;
use super::{Change, Comparison, ImageChange, ResourceChange, review};
use crate::inspect::ResourceName;
use crate::inspect::images::{images_of, repository_of};
use crate::inspect::mask::Mask;
use crate::inspect::pairing::Pairing;
use crate::model::resource::Resource;

/// The length of `-` and a hash suffix.
const SUFFIX_LENGTH: usize = 11;

pub fn name_without_hash(resource: &Resource) -> &str {
    let name = resource.id().name.as_str();
    let length = name.len().saturating_sub(if resource.lineage.needs_hash { SUFFIX_LENGTH } else { 0 });
    name.get(..length).unwrap_or(name)
}

/// Two overlays give one resource different names and namespaces, so its first identity counts where its last fails.
pub fn pair_across_overlays<'a>(before: &'a [Resource], after: &'a [Resource]) -> Pairing<'a, Resource> {
    let key = |resource: &'a Resource, namespace: &'a str, name: &'a str| {
        let id = resource.id().borrow();
        Some((id.group, id.kind, namespace, name))
    };
    let namespace = |resource: &'a Resource| resource.id().borrow().effective_namespace();
    Pairing::new(before, after)
        .by_equal(|each| key(each, namespace(each), &each.id().name))
        .by_unique(|each| key(each, namespace(each), name_without_hash(each)))
        .by_unique(|each| key(each, namespace(each), each.original_id().name))
        .by_unique(|each| key(each, each.original_id().effective_namespace(), each.original_id().name))
        .by_unique(|each| key(each, "", each.original_id().name))
}

/// The document as the cluster would receive it.
fn normal_form(resource: &Resource, mask: Mask) -> Result<Node> {
    Ok(mask.prepare(resource, yaml::through_json(resource.root(), Dialect::Resource)?))
}

/// `is_update` says that `after` is going to be applied over `before`.
pub fn compare(
    comparer: Comparer,
    before: &[Resource],
    after: &[Resource],
    pairing: &Pairing<Resource>,
    is_update: bool,
) -> Result<Comparison> {
    let mask = comparer.mask;
    let whole = |change, resource: &Resource| -> Result<ResourceChange> {
        let yaml = Some(mask.yaml(&normal_form(resource, mask)?));
        Ok(ResourceChange { change, resource: ResourceName::of(resource, mask), fields: Vec::new(), yaml })
    };
    let mut comparison = Comparison { images: changed_images(before, after), ..Comparison::default() };
    for (resource, source) in after.iter().zip(&pairing.sources) {
        let Some(old) = source.map(|source| &before[source]) else {
            comparison.resources.push(whole(Change::Added, resource)?);
            continue;
        };
        let fields = comparer.documents(&normal_form(old, mask)?, &normal_form(resource, mask)?);
        if !fields.is_empty() {
            let name = ResourceName::of(resource, mask);
            let change = ResourceChange { change: Change::Changed, resource: name, fields, yaml: None };
            if is_update {
                comparison.warnings.extend(review::immutable_fields(old, resource, &change));
            }
            comparison.resources.push(change);
        }
    }
    for index in pairing.removed() {
        comparison.resources.push(whole(Change::Removed, &before[index])?);
    }
    Ok(comparison)
}

fn changed_images(before: &[Resource], after: &[Resource]) -> Vec<ImageChange> {
    let [old, new] = [before, after].map(|side| side.iter().flat_map(images_of).collect::<BTreeSet<_>>());
    let mut changes = BTreeMap::<&str, ImageChange>::new();
    for image in old.symmetric_difference(&new) {
        let change = changes.entry(repository_of(image)).or_default();
        if old.contains(image) { &mut change.before } else { &mut change.after }.push((*image).to_owned());
    }
    changes.into_values().collect()
}
