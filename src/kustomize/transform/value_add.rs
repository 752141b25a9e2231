//! `ValueAddTransformer`: writes one value, by default the folder's name, into fields or into paths that they hold.

use base::{Result, path};
use serde::Deserialize;
use yaml::{Located, Node, Text};

use super::namespace::Namespace;
use crate::kustomize::load::{Loader, Role};
use crate::model::field::{self, FieldPath, Shape};
use crate::model::resource::{Resource, ResourceSet, Selector, StepKind};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Config {
    value: Text,
    targets: Vec<Located<Target>>,
    target_file_path: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Target {
    selector: crate::model::resource::Target,
    field_path: Text,
    /// From 1; with 0 the value replaces the field.
    file_path_position: usize,
}

pub fn apply(loader: &Loader, set: &mut ResourceSet, config: &Node) -> Result<()> {
    let Config { mut value, mut targets, target_file_path } = yaml::from_node_lenient(config)?;
    value.text = if value.trim().is_empty() { path::file_name(&loader.path) } else { value.trim() }.into();
    value.pos = value.pos.or(config.pos);
    if !target_file_path.is_empty() {
        let file = loader.read(&target_file_path, Role::Configuration)?;
        targets.extend(yaml::from_node_lenient::<Config>(&file.first_document(loader.run)?)?.targets);
    }
    if targets.is_empty() || targets.iter().any(|target| target.field_path.is_empty()) {
        bail!(at config.pos, BadPluginConfig, "a ValueAddTransformer needs targets, each with a `fieldPath`");
    }
    for target in &targets {
        for handle in Selector::new(&target.selector)?.select_for_patch(set) {
            set.update(handle, |resource| add(loader, resource, target, &value))?;
        }
    }
    Ok(())
}

fn add(loader: &Loader, resource: &mut Resource, target: &Located<Target>, value: &Text) -> Result<()> {
    if &*target.field_path == "metadata/namespace" {
        return Namespace::new(value, &[]).apply_to(resource);
    }
    let mut write = |slot: &mut Node| {
        let text = match target.file_path_position {
            0 => value.to_string(),
            position => insert_segment(slot.text(), position - 1, value),
        };
        let secrecy = loader.run.ledger.join(slot.secrecy, value.secrecy);
        field::overwrite_text(slot, field::untyped(text, value.pos).with_secrecy(secrecy))
    };
    resource.edit(StepKind::ValueAdd.at(target.pos), |root| {
        let path = FieldPath::from_parts(field::split_escaped(&target.field_path, '/'))?;
        path.write(root, Some(Shape::Scalar), value.pos, &mut write).map(drop)
    })
}

fn insert_segment(path: &str, position: usize, segment: &str) -> String {
    let mut segments: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
    segments.insert(position.min(segments.len()), segment);
    path::clean(&format!("{}{}", if path::is_absolute(path) { "/" } else { "" }, segments.join("/")))
}
