//! Helm charts, rendered by the real helm program.

use crate::config::Kustomization;
use crate::diag::Result;
use crate::load::Folder;
use crate::resource::Resource;
use crate::yaml::Node;

#[derive(Clone, Debug, Default)]
pub struct HelmOptions {
    pub enabled: bool,
}

/// Runs helm for a build.
pub trait HelmHost: Sync {}

/// The resources of the kustomization's charts, in order. `namespace` is its own, or else an enclosing one's.
pub fn generate(_folder: &Folder, kustomization: &Kustomization, _namespace: &str) -> Result<Vec<Resource>> {
    match kustomization.helm_charts.iter().chain(&kustomization.helm_chart_inflation_generator).next() {
        Some(chart) => bail!(at chart.pos, "helm-disabled", "charts need `--enable-helm`"),
        None => Ok(Vec::new()),
    }
}

/// The resources of a `HelmChartInflationGenerator`.
pub fn generate_from_config(_folder: &Folder, config: &Node) -> Result<Vec<Resource>> {
    bail!(at config.pos, "helm-disabled", "charts need `--enable-helm`")
}
