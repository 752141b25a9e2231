//! Adds a generated resource to a set, or merges it into the one that has its identity.

use base::{Fault, Result, go};
use yaml::Node;

use crate::model::resource::metadata::{self, BEHAVIOR, NEEDS_HASH};
use crate::model::resource::{self, Behavior, Resource, ResourceSet, StepKind};

/// Acts on the two annotations by which a plugin's output asks for what a built-in generator's gets.
pub fn take_generator_annotations(resource: &mut Resource) -> Result<()> {
    let (needs_hash, behavior) = resource.edit(StepKind::Generator.at(resource.pos()), |root| {
        let taken = (metadata::remove_annotation(root, NEEDS_HASH), metadata::remove_annotation(root, BEHAVIOR));
        metadata::make_textual(root, "annotations");
        Ok(taken)
    })?;
    resource.lineage.behavior = Some(Behavior::parse(behavior.as_ref().map_or("", Node::text)));
    if let Some(value) = needs_hash {
        resource.lineage.needs_hash = go::parse_bool(value.text())
            .ok_or_else(|| fault!(at value.pos, InvalidValue, "`{NEEDS_HASH}` must be `true` or `false`"))?;
    }
    resource.reserve_annotations();
    Ok(())
}

pub fn absorb(set: &mut ResourceSet, generated: Resource) -> Result<()> {
    let behavior = generated.lineage.behavior.unwrap_or(Behavior::Create);
    match (&set.find_by_any_id(generated.id().borrow())[..], behavior) {
        ([], Behavior::Create) => set.push(generated),
        ([], _) => Err(nothing_to_change(set, &generated)),
        ([existing], Behavior::Create) => Err(resource::conflict(&set[*existing], &generated)),
        ([existing], _) => set.update(*existing, |existing| {
            existing.lineage.needs_hash &= generated.lineage.needs_hash;
            existing.edit(StepKind::Generator.at(generated.pos()), |root| {
                *root = combine(root, generated.root().clone(), behavior);
                Ok(())
            })?;
            existing.reserve_annotations();
            Ok(())
        }),
        (several, _) => {
            Err(set.ambiguity(several, &format!("the generated {}", generated.describe())).at(generated.pos()))
        }
    }
}

fn nothing_to_change(set: &ResourceSet, generated: &Resource) -> Fault {
    let wanted = generated.id().borrow();
    let fault = fault!(TargetNotFound, "there is no {} to merge into or replace", generated.describe());
    set.explain_absence(fault.at(generated.pos()), wanted).hint("without `behavior`, the generator creates it")
}

/// The new document under the old one's name, with the old one's labels and annotations beneath its own.
fn combine(old: &Node, mut new: Node, behavior: Behavior) -> Node {
    let merged = |new: &Node, keys: &[&str]| metadata::overlay([old.at(keys), new.at(keys)].into_iter().flatten());
    for key in ["labels", "annotations", "name", "namespace"] {
        let value = match key {
            "labels" | "annotations" => merged(&new, &["metadata", key]),
            _ => old.at(&["metadata", key]).filter(|value| !value.is_null() && !value.text().is_empty()).cloned(),
        };
        if let Some(metadata) = new.get_mut("metadata") {
            metadata::set_or_remove(metadata, key, value);
        }
    }
    if behavior == Behavior::Merge {
        for key in ["data", "binaryData"] {
            let without_nulls = |map: &Node| {
                let mut map = map.clone();
                map.for_each_scalar_mut(&mut |value| {
                    if value.is_null() {
                        *value = Node::string("", value.pos);
                    }
                });
                map
            };
            let maps: Vec<Node> = [old.get(key), new.get(key)].into_iter().flatten().map(without_nulls).collect();
            metadata::set_or_remove(&mut new, key, metadata::overlay(&maps));
        }
        if let Some(origin) = metadata::annotation(old, metadata::ORIGIN) {
            metadata::set_annotation(&mut new, metadata::ORIGIN, origin.clone());
        }
    }
    new
}
