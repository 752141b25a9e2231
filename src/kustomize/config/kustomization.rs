//! The kustomization file.

use base::{Fault, Result};
use serde::Deserialize;
use yaml::{Located, Node, Text};

use super::{
    Generator, GeneratorOptions, Image, Labels, Metadata, Pairs, Patch, Replacement, Replicas, SortOptions, Var,
};
use crate::model::field;

pub const KUSTOMIZATION_FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// Each deprecated field, and the one that takes its place.
const DEPRECATED: [(&str, &str); 6] = [
    ("bases", "resources"),
    ("commonLabels", "labels"),
    ("imageTags", "images"),
    ("patchesJson6902", "patches"),
    ("patchesStrategicMerge", "patches"),
    ("vars", "replacements"),
];

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Kustomization {
    api_version: Text,
    pub kind: Text,
    #[serde(rename = "metadata")]
    _metadata: Metadata,
    pub openapi: Pairs,

    pub resources: Vec<Text>,
    bases: Vec<Text>,
    pub components: Vec<Text>,
    pub configurations: Vec<Text>,
    pub crds: Vec<Text>,

    pub config_map_generator: Vec<Located<Generator>>,
    pub secret_generator: Vec<Located<Generator>>,
    pub generator_options: GeneratorOptions,
    /// The Helm fields are typed where they are used.
    pub helm_globals: Option<Node>,
    pub helm_charts: Vec<Node>,
    pub helm_chart_inflation_generator: Vec<Node>,
    pub generators: Vec<Text>,

    pub patches_strategic_merge: Vec<Text>,
    pub patches: Vec<Located<Patch>>,
    pub namespace: Text,
    pub name_prefix: Text,
    pub name_suffix: Text,
    pub labels: Vec<Located<Labels>>,
    pub common_labels: Located<Pairs>,
    pub common_annotations: Located<Pairs>,
    pub patches_json6902: Vec<Located<Patch>>,
    pub replicas: Vec<Replicas>,
    pub images: Vec<Image>,
    image_tags: Vec<Image>,
    pub replacements: Vec<Located<Replacement>>,
    pub transformers: Vec<Text>,
    pub validators: Vec<Text>,

    pub vars: Vec<Var>,
    pub sort_options: Option<Located<SortOptions>>,
    pub build_metadata: Vec<Text>,
}

impl Kustomization {
    /// Checks only the names and the types of the fields.
    pub fn parse(root: &Node) -> Result<Kustomization> {
        yaml::from_node(root).map_err(|fault| super::indentation::with_hint(fault, root))
    }

    /// Checks the document and moves the entries of deprecated fields into their successors, where that is exact.
    pub fn from_node(root: &Node, warn: &dyn Fn(Fault)) -> Result<Kustomization> {
        let mut kustomization = Kustomization::parse(root)?;
        if !root.entries().iter().any(|entry| has_content(entry.key.text(), &entry.value)) {
            let fault = fault!(at root.pos, EmptyKustomization, "the kustomization is empty");
            return Err(fault.hint("list files or folders under `resources`; `resources: []` builds nothing"));
        }
        kustomization.check_type()?;
        for entry in root.entries().iter().filter(|entry| !entry.value.is_null()) {
            if let Some((old, new)) = DEPRECATED.iter().find(|(old, _)| old.eq_ignore_ascii_case(entry.key.text())) {
                warn(fault!(at entry.key.pos, DeprecatedField, "`{old}` is deprecated; use `{new}` instead"));
            }
        }
        if let Some(given) = kustomization.config_map_generator.iter().find_map(|entry| entry.secret_type.as_ref()) {
            bail!(at given.pos, UnknownField, "unknown field `type`: a ConfigMap has none");
        }
        kustomization.resources.append(&mut kustomization.bases);
        kustomization.images.append(&mut kustomization.image_tags);
        for generator in kustomization.config_map_generator.iter_mut().chain(&mut kustomization.secret_generator) {
            let Generator { env, envs, .. } = &mut generator.value;
            envs.extend(Some(std::mem::take(env)).filter(|env| !env.is_empty()));
        }
        Ok(kustomization)
    }

    pub fn is_component(&self) -> bool {
        &*self.kind == "Component"
    }

    pub fn wants_metadata(&self, option: &str) -> bool {
        self.build_metadata.iter().any(|given| &**given == option)
    }

    fn check_type(&self) -> Result<()> {
        let (kind, expected) = match &*self.kind {
            "" | "Kustomization" => ("Kustomization", "kustomize.config.k8s.io/v1beta1"),
            "Component" => ("Component", "kustomize.config.k8s.io/v1alpha1"),
            other => {
                let fault = fault!(BadKustomization, "the kind must be `Kustomization` or `Component`, not `{other}`");
                return Err(fault.at(self.kind.pos).suggest(other, ["Kustomization", "Component"]));
            }
        };
        if !self.api_version.is_empty() && &*self.api_version != expected {
            bail!(at self.api_version.pos, BadKustomization, "the apiVersion of a {kind} must be `{expected}`");
        }
        Ok(())
    }
}

/// An empty list counts as content, except in the fields that are folded into others.
fn has_content(key: &str, value: &Node) -> bool {
    let is_any_of = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(key));
    match value {
        _ if is_any_of(&["apiVersion", "kind"]) => false,
        _ if is_any_of(&["bases", "imageTags", "helmChartInflationGenerator"]) => !field::is_empty(value),
        _ => !(value.is_null() || (value.is_scalar() && value.text().is_empty())),
    }
}
