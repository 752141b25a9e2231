//! The kustomizations of a build, and what each reads.

use base::Pos;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::gitops::survey;
use crate::host::{Place, Run};
use crate::inspect::ciphertext;
use crate::kustomize::config;
use crate::kustomize::load::{Layer, Role};

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Layer"))]
pub struct Kustomization {
    pub folder: String,
    pub file: String,
    /// In the order of their entries.
    pub inputs: Vec<Input>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "LayerInput"))]
pub struct Input {
    #[cfg_attr(test, ts(type = "string"))]
    pub role: Role,
    /// Absent for an inline patch.
    pub path: Option<String>,
    /// The entry that names or holds it.
    pub entry: Option<Place>,
    pub encrypted: bool,
    /// For a folder, the index of its kustomization.
    pub layer: Option<usize>,
}

/// Each kustomization once, however often the build reaches it.
pub fn of(run: &Run, top: &Layer) -> Vec<Kustomization> {
    let label = |path: &str| run.files.label(path);
    let mut layers = vec![top];
    let mut indexes = FxHashMap::from_iter([(top.folder.as_str(), 0)]);
    let mut described = Vec::new();
    while let Some(&layer) = layers.get(described.len()) {
        let mut inputs = Vec::new();
        for input in &layer.inputs {
            let index = input.layer.as_deref().map(|below| {
                *indexes.entry(&below.folder).or_insert_with(|| {
                    layers.push(below);
                    layers.len() - 1
                })
            });
            let (entry, encrypted) = (run.place(input.entry), ciphertext(run, input).is_some());
            inputs.push(Input { role: input.role, path: Some(label(&input.path)), entry, encrypted, layer: index });
        }
        let inline = survey::read_kustomization(run, &layer.file).map(|own| inline_patches(&own)).unwrap_or_default();
        let patch = |pos| Input { role: Role::Patch, path: None, entry: run.place(pos), encrypted: false, layer: None };
        inputs.extend(inline.into_iter().map(patch));
        let file = label(&layer.file);
        // What a plugin's configuration names comes after the kustomization's own entries.
        inputs.sort_by_key(|input| {
            input.entry.as_ref().filter(|entry| entry.file == file).map_or(Some(usize::MAX), |entry| entry.line)
        });
        described.push(Kustomization { folder: label(&layer.folder), file, inputs });
    }
    described
}

fn inline_patches(own: &config::Kustomization) -> Vec<Pos> {
    let listed =
        own.patches.iter().chain(&own.patches_json6902).map(|entry| &entry.patch).filter(|text| !text.is_empty());
    let strategic = own.patches_strategic_merge.iter().filter(|entry| entry.contains('\n') || entry.starts_with('{'));
    listed.chain(strategic).map(|text| text.pos).collect()
}
