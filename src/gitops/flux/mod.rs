//! What Flux's controllers make of Kustomizations, HelmReleases and ResourceSets.

mod chart;
mod decryption;
mod envsubst;
mod findings;
mod generate;
mod generator;
mod helm_release;
mod instance;
mod kustomization;
mod labels;
mod oci;
mod post_build;
mod references;
mod resource_set;
mod source;
mod template;
mod values;

use std::sync::Arc;

use base::{Result, path};
use ecow::EcoString;
use serde::de::DeserializeOwned;

pub use findings::findings;
pub use helm_release::render as render_helm_release;
pub use instance::sync_objects;
pub use kustomization::{render as render_kustomization, render_entry};
pub use labels::is_owner_label;
pub use resource_set::render as render_resource_set;

use super::artifact::inner_path;
use super::job::{Job, Shared};
use super::objects::{Object, refuse_misplaced_secret};
use super::unit::Destination;
use super::{Recipe, Unit, spec_without};

const KUSTOMIZE_GROUP: &str = "kustomize.toolkit.fluxcd.io";
const HELM_GROUP: &str = "helm.toolkit.fluxcd.io";
const SOURCE_GROUP: &str = "source.toolkit.fluxcd.io";
const OPERATOR_GROUP: &str = "fluxcd.controlplane.io";
/// The namespace and the name of what `flux bootstrap` makes.
const BOOTSTRAP: &str = "flux-system";

pub fn declared_by(object: &Arc<Object>) -> Option<Unit> {
    let recipe = match (&*object.key.group, object.kind()) {
        (KUSTOMIZE_GROUP, "Kustomization") => Recipe::FluxKustomization,
        (HELM_GROUP, "HelmRelease") => Recipe::HelmRelease,
        (OPERATOR_GROUP, "ResourceSet") => Recipe::ResourceSet,
        _ => return None,
    };
    let field = |keys: &[&str]| {
        let field = object.root().get("spec")?.at(keys).filter(|field| !field.is_null() && !field.text().is_empty())?;
        Some(EcoString::from(field.shown()))
    };
    let own_namespace = object.shown_names().0;
    let kube_config =
        field(&["kubeConfig", "secretRef", "name"]).or_else(|| field(&["kubeConfig", "configMapRef", "name"]));
    let destination = Destination {
        cluster: kube_config.map(|name| ecow::eco_format!("{own_namespace}/{name}")).unwrap_or_default(),
        namespace: field(&["targetNamespace"])
            .or((recipe == Recipe::HelmRelease).then_some(own_namespace))
            .unwrap_or_default(),
    };
    Some(Unit::new(recipe, object, destination))
}

pub fn fetch_sources(job: &Job) -> Result<()> {
    match job.unit.recipe {
        Recipe::FluxKustomization => kustomization::fetch_source(job),
        Recipe::HelmRelease => helm_release::fetch_source(job),
        _ => Ok(()),
    }
}

pub fn is_bootstrap(unit: &Unit) -> bool {
    unit.recipe == Recipe::FluxKustomization && unit.id.name == BOOTSTRAP && unit.id.namespace == BOOTSTRAP
}

/// Whether `unit` looks like the Kustomization that builds the cluster's entry.
pub fn may_replace_entry(shared: &Shared, unit: &Unit) -> bool {
    let folder = || path::join(&shared.repository.top, &inner_path(unit.declaration().text_at(&["spec", "path"])));
    is_bootstrap(unit) || (unit.recipe == Recipe::FluxKustomization && folder() == shared.cluster.entry)
}

/// The `spec` of `object`, without the fields that say only when and how its result is applied.
fn read_spec<T: DeserializeOwned>(job: &Job, object: &Object, irrelevant: &[&str]) -> Result<T> {
    let spec = spec_without(&object.open(job.home())?, irrelevant)?;
    refuse_misplaced_secret(&spec)?;
    yaml::from_node(&spec)
}
