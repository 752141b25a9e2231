//! The kustomization that Flux builds: the folder's own or a generated one, with the object's changes.

use base::{Pos, Result, path};
use yaml::{Node, Text};

use super::Spec;
use crate::gitops::checkout::walk;
use crate::gitops::edit;
use crate::host::FileKind;
use crate::kustomize::config::{Image, KUSTOMIZATION_FILE_NAMES};
use crate::kustomize::load::Loader;
use crate::remote;

pub fn of(loader: &Loader, spec: &Spec) -> Result<Node> {
    let mut root = match loader.kustomization_file()? {
        Some(file) => file.first_document(loader.run)?,
        None => generate(loader, spec.path.pos)?,
    };
    // Flux accepts a kustomization with nothing in it.
    if (root.is_map() || root.is_null()) && root.get("resources").is_none_or(Node::is_null) {
        root.set("resources", Node::seq([], root.pos));
    }
    let texts =
        [("namespace", &spec.target_namespace), ("namePrefix", &spec.name_prefix), ("nameSuffix", &spec.name_suffix)];
    edit::set_texts(&mut root, &texts);
    if let Some(first) = spec.build_metadata.first() {
        root.set("buildMetadata", Node::seq(spec.build_metadata.iter().map(Text::node), first.pos));
    }
    if let Some(patch) = spec.patches.iter().find(|patch| patch.get("patch").is_none()) {
        bail!(at patch.pos, MissingField, "the field `patch` is missing: Flux takes inline patches only");
    }
    edit::append(&mut root, "patches", spec.patches.iter().cloned());
    if let Some(entry) = spec.components.iter().find(|entry| remote::is_remote(entry) || path::is_absolute(entry)) {
        bail!(at entry.pos, InvalidValue, "Flux takes a component only by a relative path");
    }
    edit::add_components(&mut root, loader, &spec.components, spec.ignore_missing_components)?;
    for image in &spec.images {
        edit::update_named(&mut root, "images", image.name.node(), |entry| merge_image(entry, image));
    }
    Ok(root)
}

/// Lists every YAML file below the folder. A folder with a kustomization of its own is listed in place of its files.
fn generate(loader: &Loader, pos: Pos) -> Result<Node> {
    let world = loader.run.files;
    let mut resources = Vec::new();
    walk(world, &loader.path, &mut |child| {
        let is_listed = match child.kind {
            Some(FileKind::Folder) => {
                let names = world.list(&path::join(&loader.path, &child.relative))?;
                names.iter().any(|name| KUSTOMIZATION_FILE_NAMES.contains(&name.as_str()))
            }
            _ => child.relative.ends_with(".yaml") || child.relative.ends_with(".yml"),
        };
        if is_listed {
            resources.push(Node::string(format!("./{}", child.relative), pos));
        }
        Ok(!is_listed)
    })?;
    Ok(Node::map([("resources", Node::seq(resources, pos))], pos))
}

fn merge_image(entry: &mut Node, image: &Image) {
    if !image.new_tag.is_empty() || !image.digest.is_empty() {
        entry.remove("newTag");
        entry.remove("digest");
    }
    let fields = [
        ("newName", &image.new_name),
        ("newTag", &image.new_tag),
        ("digest", &image.digest),
        ("tagSuffix", &image.tag_suffix),
    ];
    edit::set_texts(entry, &fields);
}
