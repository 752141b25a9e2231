//! What Flux's kustomize-controller makes of a Kustomization.

mod decryption;
mod envsubst;
mod generator;
mod ignore;
mod kustomization;
mod post_build;
mod source;

use std::sync::Arc;

use base::{Code, Result};
use serde::Deserialize;
use yaml::{Located, Node, Text};

use super::checkout::{Checkout, Repositories};
use super::objects::{Object, Objects};
use super::{Workspace, spec_without};
use crate::kustomize::Options;
use crate::kustomize::build::{Assembled, Builder};
use crate::kustomize::config::{Image, Pairs};
use crate::model::resource::{Resource, StepKind, metadata};
use crate::secrets::{self, Finished, SecretMode};
use decryption::Decryption;
use post_build::PostBuild;
use source::SourceRef;

/// They say when, where and how the result is applied.
const IRRELEVANT: [&str; 14] = [
    "deletionPolicy",
    "dependsOn",
    "force",
    "healthCheckExprs",
    "healthChecks",
    "ignore",
    "interval",
    "kubeConfig",
    "prune",
    "retryInterval",
    "serviceAccountName",
    "suspend",
    "timeout",
    "wait",
];

/// All that a Kustomization can refer to.
pub(super) struct Cluster<'a> {
    pub repositories: &'a Repositories<'a>,
    pub objects: &'a Objects,
    pub workspace: &'a Workspace<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Spec {
    source_ref: Option<Located<SourceRef>>,
    path: Text,
    target_namespace: Text,
    name_prefix: Text,
    name_suffix: Text,
    build_metadata: Vec<Text>,
    patches: Vec<Node>,
    images: Vec<Image>,
    components: Vec<Text>,
    ignore_missing_components: bool,
    common_metadata: CommonMetadata,
    decryption: Option<Located<Decryption>>,
    post_build: Option<Located<PostBuild>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct CommonMetadata {
    labels: Pairs,
    annotations: Pairs,
}

pub(super) fn render(cluster: &Cluster, object: &Object) -> Result<Finished> {
    let home = cluster.repositories.home;
    let run = home.run;
    let spec: Spec = yaml::from_node(&spec_without(&object.open_spec(home)?, &IRRELEVANT)?)?;
    let Some(source) = &spec.source_ref else { bail!(MissingField, "the field `spec.sourceRef` is missing") };
    let own_keys = spec.decryption.as_ref().map(|decryption| decryption::keys(cluster, decryption, object.namespace()));
    let mut services = home.services.clone();
    if let Some(own_keys) = own_keys.transpose()?.flatten() {
        services.keys = Arc::new(services.keys.with_first(Arc::new(own_keys)));
    }
    let variables = spec.post_build.as_ref().map(|it| post_build::variables(cluster, it, object.namespace()));
    let variables = variables.transpose()?.flatten();
    let artifact = source::artifact(cluster, source, object.namespace(), 0)?;
    let checkout = Checkout { root: cluster.workspace.mount(source.label(), artifact.clone()), commit: None };

    let options = Options { ignore_mac: true, load_anywhere: true, ..home.options.clone() };
    // The modes that hide secrets must follow them through the whole build, whether or not Flux would decrypt.
    let opens_nothing = spec.decryption.is_none() && options.secrets == SecretMode::Decrypt;
    let mode = if opens_nothing { SecretMode::Keep } else { options.secrets };
    let builder = Builder::new(run, &services, Options { secrets: mode, ..options.clone() });
    let assembled = checkout.folder(run.files, &spec.path).and_then(|path| {
        builder.in_repository(&checkout.root, &path, |loader| {
            builder.assemble_with(loader, &kustomization::of(loader, &spec)?)
        })
    });
    let Assembled { mut unfinished, layer } = assembled.map_err(|fault| match fault.code {
        Code::FileNotFound => fault.note("Flux leaves symbolic links and ignored files out of an artifact"),
        _ => fault,
    })?;
    for resource in &mut unfinished.resources {
        if mode != SecretMode::Keep {
            secrets::decrypt_what_is_left(builder.secrets(), &unfinished.folder, resource)?;
        }
        if let Some(variables) = &variables {
            variables.substitute(run, resource)?;
        }
        add_metadata(resource, object, &spec.common_metadata)?;
    }
    if spec.decryption.is_none() && mode != SecretMode::Keep {
        decryption::warn_of_opened_files(run, &layer);
    }
    // The rules of `.sops.yaml` go by the paths in the repository.
    artifact.real_folder(&source::inner_path(&spec.path)).clone_into(&mut unfinished.folder);
    let secrets = options.secrets(run, &services.keys);
    if opens_nothing { decryption::finish_without(secrets, unfinished) } else { unfinished.finish(secrets) }
}

/// Only the resource's own metadata changes, and no selector or template.
fn add_metadata(resource: &mut Resource, owner: &Object, common: &CommonMetadata) -> Result<()> {
    let pos = owner.name_pos();
    let namespace = if owner.namespace().is_empty() { "flux-system" } else { owner.namespace() };
    let ownership =
        [("kustomize.toolkit.fluxcd.io/name", owner.name()), ("kustomize.toolkit.fluxcd.io/namespace", namespace)];
    let ownership = Node::map(ownership.map(|(key, value)| (key, Node::string(value, pos))), pos);
    let as_map = |pairs: &Pairs| Node::map(pairs.iter().map(|(key, value)| (key.clone(), value.node())), pos);
    let sections =
        [("labels", ownership), ("labels", as_map(&common.labels)), ("annotations", as_map(&common.annotations))];
    resource.edit(StepKind::Labels.at(pos), |root| {
        let own = root.get_or_insert("metadata", || Node::empty_map(pos));
        for (section, added) in &sections {
            let joined = metadata::overlay(own.get(section).into_iter().chain([added]));
            metadata::set_or_remove(own, section, joined);
        }
        Ok(())
    })
}
