//! `replicas`.

use base::Result;
use yaml::Node;

use super::specs_for;
use crate::kustomize::config::Replicas;
use crate::model::field::{self, FieldSpec};
use crate::model::resource::{Resource, ResourceSet, StepKind};

pub fn apply(set: &mut ResourceSet, entry: &Replicas, specs: &[FieldSpec]) -> Result<()> {
    let name = &*entry.name;
    let is_scalable = |resource: &Resource| resource.all_ids().any(|id| specs.iter().any(|spec| id.is_of(&spec.gvk)));
    let targets =
        set.find(Some(name), |resource| is_scalable(resource) && resource.all_ids().any(|id| id.name == name));
    if targets.is_empty() {
        let kinds: Vec<&str> = specs.iter().map(|spec| spec.gvk.kind.as_str()).collect();
        let fault = fault!(at entry.name.pos, TargetNotFound, "no workload is named `{}`", entry.name.node().shown());
        let names = set.iter().filter(|resource| is_scalable(resource)).filter_map(Resource::clear_name);
        return Err(fault.note(format!("`replicas` acts on {}", kinds.join(", "))).suggest(name, names));
    }
    let count = Node::plain(entry.count.value.to_string(), entry.count.pos.or(entry.name.pos));
    targets.into_iter().try_for_each(|target| {
        set.update(target, |resource| {
            let specs = specs_for(specs, resource.id().borrow());
            resource.edit(StepKind::Replicas.at(entry.name.pos), |root| {
                let mut scale = |slot: &mut Node| field::overwrite_text(slot, count.clone());
                specs.iter().try_for_each(|spec| spec.write(root, Some(&count), &mut scale))
            })
        })
    })
}
