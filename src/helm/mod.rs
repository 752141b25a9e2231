//! Helm charts, rendered by the real helm program.
//!
//! [`render`] finds a `chart`, joins its `values` and hands both to the host. `generator` turns the fields of a
//! kustomization into such calls.

mod chart;
mod failure;
mod generator;
mod parameter;
mod release;
mod schema;
mod values;

pub use chart::{Chart, ChartFiles, RemoteChart};
pub use generator::{generate, generate_from_config};
pub use parameter::{Parameter, ParameterKind};
pub use release::{Release, Template, render};
pub use schema::{SchemaReference, Target};
pub use values::{load_values, read_values};

use base::Result;

use crate::host::World;
use crate::kustomize::load::Folder;

#[derive(Clone, Debug, Default)]
pub struct HelmOptions {
    /// Lets a kustomization list charts.
    pub enabled: bool,
    /// This field and the next hold for a chart that does not set its own.
    pub kube_version: String,
    pub api_versions: Vec<String>,
    pub debug: bool,
}

/// What helm made of a chart.
pub enum Rendered {
    Manifests(Vec<u8>),
    /// Its standard error, which may quote any value.
    Complaint(String),
}

/// Runs helm for a build.
pub trait HelmHost: Sync {
    /// Runs `helm template`. `values` is a YAML document, which must reach helm through a pipe alone.
    fn template(&self, chart: &ChartFiles, release: &str, flags: &[String], values: &str) -> Result<Rendered>;

    /// Where the schemas of the chart and its sub-charts refer, other than to their own parts.
    fn schema_references(&self, world: &dyn World, chart: &ChartFiles) -> Result<Vec<SchemaReference>>;

    /// The URL that the user has given this name with `helm repo add`.
    fn repository_named(&self, name: &str) -> Result<Option<String>>;
}

/// Always inlined, so that the linker drops all that follows a call to it from a wasm module.
#[inline(always)]
fn host<'a>(folder: &Folder<'a>) -> Result<&'a dyn HelmHost> {
    match if cfg!(feature = "native") { folder.session.world.helm() } else { None } {
        Some(host) => Ok(host),
        None => Err(fault!(HelmUnavailable, "a chart needs the helm program, which cannot be run here")
            .hint("render it with the `overseal` command")),
    }
}
