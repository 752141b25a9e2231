//! Runs a kustomization's generators, in kustomize's order.

use crate::kustomize::config::Kustomization;
use base::Code;
use base::{Context, Result};
use yaml::{Located, Text};

use super::kustomization::{Accumulator, KustomizationBuild};
use super::origin::Origin;
use super::plugin_configs;
use crate::kustomize::config::{Generator, GeneratorOptions};
use crate::kustomize::generate::{
    DataKind, absorb, charts, generate_data, generate_iam_policy, ksops, take_generator_annotations,
};
use crate::kustomize::lint;
use crate::kustomize::load::Loader;
use crate::kustomize::plugin;
use crate::model::resource::Resource;
use crate::model::resource::metadata::BEHAVIOR;

const CONFIG_MAP: &str = "ConfigMapGenerator";
const SECRET: &str = "SecretGenerator";
const HELM: &str = "HelmChartInflationGenerator";
const IAM_POLICY: &str = "IAMPolicyGenerator";

#[inline(never)]
pub fn run(build: &KustomizationBuild, built: &mut Accumulator) -> Result<()> {
    let (loader, kustomization) = (build.loader, &*build.kustomization);
    let origin = |kind| build.inherited.origin.as_ref().map(|origin| origin.of_field(&build.file, kind));
    let fields = [
        (CONFIG_MAP, DataKind::ConfigMap, &kustomization.config_map_generator),
        (SECRET, DataKind::Secret, &kustomization.secret_generator),
    ];
    for (name, kind, entries) in fields {
        for entry in entries {
            let generated = generate_data(loader, kind, entry, &kustomization.generator_options)?;
            add(build, built, vec![generated], origin(name))?;
        }
    }
    add(build, built, charts::generate(loader, kustomization, build.helm_namespace())?, origin(HELM))?;
    for config in plugin_configs::load(build, &kustomization.generators, built)? {
        let generated = from_config(loader, &config).via(config.pos())?;
        let added = add(build, built, generated, Origin::of_plugin(&config)).via(config.pos());
        added.map_err(|fault| match fault.code {
            Code::IdConflict if ksops::is_ksops(config.root()) => fault
                .hint(format!("to replace the first, give the Secret of ksops the annotation `{BEHAVIOR}: replace`")),
            _ => fault,
        })?;
    }
    Ok(())
}

fn add(
    build: &KustomizationBuild,
    built: &mut Accumulator,
    generated: Vec<Resource>,
    origin: Option<Origin>,
) -> Result<()> {
    generated.into_iter().try_for_each(|mut resource| {
        origin.iter().try_for_each(|origin| origin.stamp_if_new(&mut resource).map(drop))?;
        build.admit(&mut resource, &built.api);
        if build.loader.lacks_files() && built.resources.find_by_any_id(resource.id().borrow()).is_empty() {
            // What it would merge into or replace may have been left out.
            return built.resources.push(resource);
        }
        if build.loader.options.lints() {
            lint::generator_merge(build.loader.run, &mut built.resources, &resource);
        }
        let name = resource.id().name.clone();
        absorb(&mut built.resources, resource).map_err(|fault| match component_that_generates(build, &name) {
            Some(entry) if fault.code == Code::TargetNotFound => fault
                .note_at(
                    entry.pos,
                    format!("the component `{}` makes it, but components run after generators", &**entry),
                )
                .hint("move this generator into a later component, or into an overlay"),
            _ => fault,
        })
    })
}

/// The entry of `components` whose own generators make something of this name.
fn component_that_generates<'a>(build: &'a KustomizationBuild, name: &str) -> Option<&'a Text> {
    let generates = |entry: &Text| {
        let loader = build.loader.enter(entry, build.loader.find(entry).ok()?).ok()?;
        let document = loader.kustomization_file().ok()??.first_document(loader.run).ok()?;
        let own = Kustomization::from_node(&document, &|_| {}).ok()?;
        Some(own.config_map_generator.iter().chain(&own.secret_generator).any(|generator| &*generator.name == name))
    };
    build.kustomization.components.iter().find(|entry| generates(entry) == Some(true))
}

fn from_config(loader: &Loader, config: &Resource) -> Result<Vec<Resource>> {
    if !plugin_configs::is_builtin(config) {
        let mut generated =
            match ksops::is_ksops(config.root()).then(|| ksops::run_ksops(loader, config.root())).transpose()? {
                Some(decrypted) => decrypted,
                None => plugin::generate(loader, config)?,
            };
        generated.iter_mut().try_for_each(take_generator_annotations)?;
        return Ok(generated);
    }
    match config.id().kind.as_str() {
        CONFIG_MAP => data_from_config(loader, DataKind::ConfigMap, config),
        SECRET => data_from_config(loader, DataKind::Secret, config),
        HELM => charts::generate_from_config(loader, config.root()),
        IAM_POLICY => Ok(vec![generate_iam_policy(config.root())?]),
        _ => Err(plugin_configs::unknown_builtin(config, "generator", &[CONFIG_MAP, SECRET, HELM, IAM_POLICY])),
    }
}

fn data_from_config(loader: &Loader, kind: DataKind, config: &Resource) -> Result<Vec<Resource>> {
    let mut entry: Located<Generator> = yaml::from_node_lenient(config.root())?;
    for (own, key) in [(&mut entry.value.name, "name"), (&mut entry.value.namespace, "namespace")] {
        if let Some(fallback) = config.root().at(&["metadata", key]).filter(|_| own.is_empty()) {
            *own = yaml::from_node_lenient::<Text>(fallback)?;
        }
    }
    Ok(vec![generate_data(loader, kind, &entry, &GeneratorOptions::default())?])
}
