//! The kustomization that Flux builds: the folder's own or a generated one, with the object's spec.

use base::{Code, Pos, Result, path};
use serde::Deserialize;
use yaml::{Located, Node, Text};

use super::decryption::Decryption;
use super::labels::CommonMetadata;
use super::post_build::PostBuild;
use super::source::SourceRef;
use crate::gitops::edit;
use crate::host::{FileKind, walk};
use crate::kustomize::config::{Image, KUSTOMIZATION_FILE_NAMES, Kustomization};
use crate::kustomize::load::Loader;
use crate::remote;

const MAX_UNKNOWN_FIELDS: usize = 32;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Spec {
    pub source_ref: Option<Located<SourceRef>>,
    pub path: Text,
    pub target_namespace: Text,
    pub name_prefix: Text,
    pub name_suffix: Text,
    pub build_metadata: Vec<Text>,
    pub patches: Vec<Patch>,
    pub images: Vec<Image>,
    pub components: Vec<Text>,
    pub ignore_missing_components: bool,
    pub common_metadata: Located<CommonMetadata>,
    pub decryption: Option<Located<Decryption>>,
    pub post_build: Option<Located<PostBuild>>,
}

/// Flux takes inline patches only, and passes no `options` on.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Patch {
    patch: Text,
    target: Option<Node>,
}

impl Patch {
    pub fn node(&self) -> Node {
        let target = self.target.clone().map(|target| ("target", target));
        Node::map([("patch", self.patch.node())].into_iter().chain(target), self.patch.pos)
    }
}

pub fn kustomization(loader: &Loader, spec: &Spec) -> Result<Node> {
    let mut root = match loader.kustomization_file()? {
        Some(file) => without_unknown_fields(loader, file.first_document(loader.run)?),
        None => generate(loader, spec.path.pos)?,
    };
    // That is how Flux makes kustomize accept a kustomization with nothing in it.
    if (root.is_map() || root.is_null())
        && root.get("resources").is_none_or(|list| list.is_null() || (list.is_seq() && list.items().is_empty()))
    {
        root.set("buildMetadata", Node::seq([Node::string("originAnnotations", root.pos)], root.pos));
    }
    let texts =
        [("namespace", &spec.target_namespace), ("namePrefix", &spec.name_prefix), ("nameSuffix", &spec.name_suffix)];
    edit::set_texts(&mut root, &texts);
    if let Some(first) = spec.build_metadata.first() {
        root.set("buildMetadata", Node::seq(spec.build_metadata.iter().map(Text::node), first.pos));
    }
    edit::append(&mut root, "patches", spec.patches.iter().map(Patch::node));
    for entry in &spec.components {
        if remote::is_remote(entry) || path::is_absolute(entry) {
            bail!(at entry.pos, InvalidValue, "Flux accepts only a relative path for a component");
        } else if !spec.ignore_missing_components
            || loader.run.files.resolve(&path::join(&loader.path, entry))?.is_some()
        {
            edit::append(&mut root, "components", [entry.node()]);
        }
    }
    for image in &spec.images {
        edit::update_named(&mut root, "images", image.name.node(), |entry| merge_image(entry, image));
    }
    Ok(root)
}

/// Flux reads the top kustomization leniently and writes it again. Past the limit, the build reports the next one.
fn without_unknown_fields(loader: &Loader, mut root: Node) -> Node {
    for _ in 0..MAX_UNKNOWN_FIELDS {
        match yaml::from_node::<Kustomization>(&root) {
            Err(fault) if fault.code == Code::UnknownField && remove_key(&mut root, fault.pos) => {
                let warning = fault!(at fault.pos, IgnoredField, "Flux drops this {}", fault.message);
                loader.run.warn(fault.hints.iter().fold(warning, |warning, hint| warning.hint(hint)));
            }
            _ => break,
        }
    }
    root
}

fn remove_key(node: &mut Node, key: Pos) -> bool {
    if let Some(entries) = node.entries_mut() {
        let before = entries.len();
        entries.retain(|entry| entry.key.pos != key);
        return entries.len() < before || entries.make_mut().iter_mut().any(|entry| remove_key(&mut entry.value, key));
    }
    node.items_mut().is_some_and(|items| items.make_mut().iter_mut().any(|item| remove_key(item, key)))
}

/// Lists every YAML file below the folder. A folder with a kustomization of its own is listed in place of its files.
fn generate(loader: &Loader, pos: Pos) -> Result<Node> {
    let files = loader.run.files;
    let mut resources = Vec::new();
    walk(files, &loader.path, &mut |child| {
        let is_listed = match child.kind {
            Some(FileKind::Folder) => {
                let names = files.list(&path::join(&loader.path, &child.relative))?;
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
