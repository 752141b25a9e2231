//! Which objects declare units, and which code renders each.

use std::sync::Arc;

use base::Result;

use super::job::{Job, Made};
use super::objects::Object;
use super::{Recipe, Unit, argocd, flux};
use crate::kustomize::build::Output;

/// The unit that `object` declares, if it is of such a kind.
pub fn declared_by(object: &Arc<Object>) -> Option<Unit> {
    argocd::declared_by(object).or_else(|| flux::declared_by(object))
}

pub fn render(job: &Job) -> Result<Made> {
    let mut made = match &job.unit.recipe {
        Recipe::Overlay(folder) => {
            let Output { resources, layer } = job.builder().build(folder)?;
            job.note_layer(&layer, &str::to_owned);
            return Ok(Made { objects: Vec::new(), resources, layers: vec![layer] });
        }
        Recipe::Entry(folder) => argocd::render_entry(job, folder, flux::render_entry)?,
        Recipe::FluxKustomization => flux::render_kustomization(job)?,
        Recipe::Application => argocd::render_application(job)?,
        Recipe::ApplicationSet => argocd::render_set(job)?,
        Recipe::HelmRelease => flux::render_helm_release(job)?,
        Recipe::ResourceSet => flux::render_resource_set(job)?,
    };
    if !job.shared.is_one_level {
        let implied = flux::sync_objects(job, &made.objects)?;
        made.objects.extend(implied);
    }
    Ok(made)
}

/// Fetches the unit's sources, so that the fetches of many units can wait side by side.
pub fn fetch_sources(job: &Job) -> Result<()> {
    if job.unit.recipe.is_flux() { flux::fetch_sources(job) } else { argocd::fetch_sources(job) }
}
