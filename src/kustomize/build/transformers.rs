//! Runs a kustomization's transformers and validators, in kustomize's order.

use base::{Context, Result};
use serde::Deserialize;
use yaml::{Located, Node, Text, printed};

use super::kustomization::{Accumulator, KustomizationBuild};
use super::origin::Origin;
use super::plugin_configs;
use crate::kustomize::config::{self, Image, Metadata, Pairs, PatchOptions, Replacement, Replicas};
use crate::kustomize::load::Loader;
use crate::kustomize::plugin;
use crate::kustomize::transform::affix::{self, Side};
use crate::kustomize::transform::namespace::{Namespace, Subjects};
use crate::kustomize::transform::patches::{Form, Patch};
use crate::kustomize::transform::{hash, images, labels, replacements, replicas, value_add};
use crate::model::field::FieldSpec;
use crate::model::resource::{Resource, ResourceSet, StepKind, Target, metadata};
use crate::model::schema::Schema;

pub fn run(build: &KustomizationBuild, built: &mut Accumulator) -> Result<()> {
    run_fields(build, built)?;
    for config in plugin_configs::load(build, &build.kustomization.transformers, built)? {
        run_config(build, built, &config)?;
        Origin::of_plugin(&config).iter().try_for_each(|origin| origin.stamp_transformation(&mut built.resources))?;
    }
    for config in plugin_configs::load(build, &build.kustomization.validators, built)? {
        let before = fingerprint(&built.resources)?;
        run_config(build, built, &config)?;
        if fingerprint(&built.resources)? != before {
            let fault =
                fault!(at config.pos(), ValidatorChangedResources, "{} changed the resources", config.describe());
            return Err(fault.hint("list it under `transformers` if that is its job"));
        }
    }
    Ok(())
}

/// The resources' content in any order, without the one label that a validator may add.
fn fingerprint(set: &ResourceSet) -> Result<Vec<String>> {
    let print = |resource: &Resource| {
        let mut root = resource.root().clone();
        root.at_mut(&["metadata", "labels"]).and_then(|labels| labels.remove("validated-by"));
        for section in ["labels", "annotations"] {
            metadata::make_textual(&mut root, section);
        }
        printed::canonical(&root)
    };
    let mut texts = set.iter().map(print).collect::<Result<Vec<_>>>()?;
    base::sort_by(&mut texts, Ord::cmp);
    Ok(texts)
}

type Work<'a> = &'a mut dyn FnMut(&mut ResourceSet) -> Result<()>;

fn run_fields(build: &KustomizationBuild, Accumulator { resources, specs, api, .. }: &mut Accumulator) -> Result<()> {
    let (loader, own, schema) = (build.loader, &*build.kustomization, &api.schema);
    let (run, origin) = (loader.run, build.inherited.origin.as_ref());
    // Each field runs as the built-in plugin of this kind.
    let mut apply = |kind: &str, work: Work| {
        work(resources)?;
        origin.iter().try_for_each(|origin| origin.of_field(&build.file, kind).stamp_transformation(resources))
    };
    let load = |form, entries| run.map_parallel(entries, move |entry| Patch::load(loader, form, entry));

    if !own.patches_strategic_merge.is_empty() {
        apply("PatchStrategicMergeTransformer", &mut |set| {
            merge_all(loader, schema, set, &own.patches_strategic_merge)
        })?;
    }
    for patch in load(Form::Patches, &own.patches) {
        apply("PatchTransformer", &mut |set| patch.as_ref().map_err(Clone::clone)?.apply(loader, schema, set))?;
    }
    if !own.namespace.is_empty() {
        apply("NamespaceTransformer", &mut |set| Namespace::new(&own.namespace, &specs.namespace).apply(run, set))?;
    }
    if !own.name_prefix.is_empty() {
        apply("PrefixTransformer", &mut |set| {
            affix::apply(run, set, Side::Prefix, &own.name_prefix, &specs.name_prefix)
        })?;
    }
    if !own.name_suffix.is_empty() {
        apply("SuffixTransformer", &mut |set| {
            affix::apply(run, set, Side::Suffix, &own.name_suffix, &specs.name_suffix)
        })?;
    }
    for entry in &own.labels {
        let specs = labels::specs_of(entry, specs).at(entry.pos)?;
        apply("LabelTransformer", &mut |set| {
            labels::apply(run, set, StepKind::Labels.at(entry.pos), &entry.pairs, &specs)
        })?;
    }
    if !own.labels.is_empty() || !own.common_labels.is_empty() {
        let step = StepKind::Labels.at(own.common_labels.pos);
        apply("LabelTransformer", &mut |set| labels::apply(run, set, step, &own.common_labels, &specs.common_labels))?;
    }
    if !own.common_annotations.is_empty() {
        let step = StepKind::Annotations.at(own.common_annotations.pos);
        apply("AnnotationsTransformer", &mut |set| {
            labels::apply(run, set, step, &own.common_annotations, &specs.common_annotations)
        })?;
    }
    for patch in load(Form::Json6902, &own.patches_json6902) {
        apply("PatchJson6902Transformer", &mut |set| patch.as_ref().map_err(Clone::clone)?.apply(loader, schema, set))?;
    }
    for entry in &own.replicas {
        apply("ReplicaCountTransformer", &mut |set| {
            loader.ignore_if_target_needs_key(replicas::apply(set, entry, &specs.replicas))
        })?;
    }
    // One pass serves all images, unless each must leave its own record.
    for batch in own.images.chunks(if origin.is_some() { 1 } else { usize::MAX }) {
        apply("ImageTagTransformer", &mut |set| images::apply(loader, set, batch, &specs.images))?;
    }
    if !own.replacements.is_empty() {
        apply("ReplacementTransformer", &mut |set| replacements::apply(loader, set, &own.replacements))?;
    }
    if loader.options.lints() && !own.namespace.is_empty() {
        crate::kustomize::lint::chart_namespaces(run, own.namespace.pos, resources);
    }
    Ok(())
}

fn merge_all(loader: &Loader, schema: &Schema, set: &mut ResourceSet, entries: &[Text]) -> Result<()> {
    Patch::load_strategic(loader, entries)?.iter().try_for_each(|patch| patch.apply(loader, schema, set))
}

fn run_config(build: &KustomizationBuild, built: &mut Accumulator, config: &Resource) -> Result<()> {
    if plugin_configs::is_builtin(config) {
        return run_builtin(build.loader, &built.api.schema, &mut built.resources, config).via(config.pos());
    }
    plugin::transform(build.loader, config, &mut built.resources).via(config.pos())?;
    built.resources.update_all(|resource| {
        build.admit(resource, &built.api);
        Ok(())
    })
}

/// The fields of all built-in transformers' configurations. Each reads its own and ignores the rest.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Config {
    metadata: Metadata,
    field_specs: Option<Vec<FieldSpec>>,
    annotations: Pairs,
    labels: Pairs,
    prefix: Text,
    suffix: Text,
    unset_only: bool,
    set_role_binding_subjects: Subjects,
    image_tag: Image,
    replica: Replicas,
    replacements: Vec<Located<Replacement>>,
    path: Text,
    patch: Text,
    json_op: Text,
    target: Option<Located<Target>>,
    options: PatchOptions,
    paths: Vec<Text>,
    patches: Option<Node>,
}

const BUILTIN: [&str; 14] = [
    "AnnotationsTransformer",
    "HashTransformer",
    "ImageTagTransformer",
    "LabelTransformer",
    "NamespaceTransformer",
    "PatchJson6902Transformer",
    "PatchStrategicMergeTransformer",
    "PatchTransformer",
    "PrefixSuffixTransformer",
    "PrefixTransformer",
    "ReplacementTransformer",
    "ReplicaCountTransformer",
    "SuffixTransformer",
    "ValueAddTransformer",
];

fn run_builtin(loader: &Loader, schema: &Schema, set: &mut ResourceSet, resource: &Resource) -> Result<()> {
    let config: Config = yaml::from_node_lenient(resource.root())?;
    let (run, kind, pos) = (loader.run, resource.id().kind.as_str(), resource.pos());
    let specs = config.field_specs.as_deref().unwrap_or_default();
    let mut patch = |form, text: &Text| {
        let (path, target) = (config.path.clone(), config.target.clone());
        let entry =
            Located { value: config::Patch { path, patch: text.clone(), target, options: config.options }, pos };
        Patch::load(loader, form, &entry)?.apply(loader, schema, set)
    };
    match kind {
        "PatchTransformer" => patch(Form::Patches, &config.patch),
        "PatchJson6902Transformer" => patch(Form::Json6902, &config.json_op),
        "PatchStrategicMergeTransformer" => {
            let inline = config.patches.as_ref().map(yaml::from_node::<Text>).transpose()?;
            merge_all(loader, schema, set, &config.paths.into_iter().chain(inline).collect::<Vec<_>>())
        }
        "AnnotationsTransformer" => labels::apply(run, set, StepKind::Annotations.at(pos), &config.annotations, specs),
        "LabelTransformer" => labels::apply(run, set, StepKind::Labels.at(pos), &config.labels, specs),
        "HashTransformer" => hash::apply(run, set),
        "ImageTagTransformer" => images::apply(loader, set, &[config.image_tag], specs),
        "NamespaceTransformer" => {
            let (unset_only, subjects) = (config.unset_only, config.set_role_binding_subjects);
            Namespace { name: &config.metadata.namespace, specs, unset_only, subjects }.apply(run, set)
        }
        "PrefixTransformer" | "SuffixTransformer" | "PrefixSuffixTransformer" => {
            if config.field_specs.is_none() {
                bail!(BadPluginConfig, "a {kind} needs `fieldSpecs`");
            }
            let sides = [("Prefix", Side::Prefix, &config.prefix), ("Suffix", Side::Suffix, &config.suffix)];
            let mut sides = sides.into_iter().filter(|(word, ..)| kind.contains(word));
            sides.try_for_each(|(_, side, text)| affix::apply(run, set, side, text, specs))
        }
        "ReplacementTransformer" => replacements::apply(loader, set, &config.replacements),
        "ReplicaCountTransformer" => loader.ignore_if_target_needs_key(replicas::apply(set, &config.replica, specs)),
        "ValueAddTransformer" => value_add::apply(loader, set, resource.root()),
        _ => Err(plugin_configs::unknown_builtin(resource, "transformer", &BUILTIN)),
    }
}
