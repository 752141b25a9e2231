//! Helm charts, rendered by the real helm program.
//!
//! [`render`] finds a `chart`, joins its `values` and hands both to the host.

mod chart;
mod failure;
mod parameter;
mod release;
mod schema;
mod values;

pub use chart::{Chart, ChartFiles, RemoteChart, file as chart_file};
pub use parameter::{Parameter, ParameterKind};
pub use release::{Release, Template, render};
pub use schema::{SchemaReference, Target};
pub use values::{normalize, read_values, secrets as secret_values};

use base::Result;

use crate::host::{Boundary, Files, Run};
use crate::remote::Fetcher;
use crate::secrets::Secrets;
use crate::secrets::placeholder::Resolver;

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
pub trait HelmHost: Send + Sync {
    /// Runs `helm template`. `values` is a YAML document, which must reach helm through a pipe alone.
    fn template(&self, chart: &ChartFiles, release: &str, flags: &[String], values: &str) -> Result<Rendered>;

    /// Where the schemas of the chart and its sub-charts refer, other than to their own parts.
    fn schema_references(&self, world: &dyn Files, chart: &ChartFiles) -> Result<Vec<SchemaReference>>;

    /// The URL that the user has given this name with `helm repo add`.
    fn repository_named(&self, name: &str) -> Result<Option<String>>;
}

/// What one build needs to render charts.
#[derive(Clone, Copy)]
pub struct Renderer<'a> {
    pub run: &'a Run<'a>,
    pub options: &'a HelmOptions,
    /// Absent where no program can be run.
    pub program: Option<&'a dyn HelmHost>,
    pub fetcher: Fetcher<'a>,
    pub secrets: Secrets<'a>,
    pub placeholders: Resolver<'a>,
    pub boundary: &'a dyn Boundary,
}

impl<'a> Renderer<'a> {
    /// Always inlined, so that the linker drops all that follows a call to it from a wasm module.
    #[inline(always)]
    pub fn program(self) -> Result<&'a dyn HelmHost> {
        match self.program.filter(|_| cfg!(feature = "native")) {
            Some(program) => Ok(program),
            None => Err(fault!(HelmUnavailable, "a chart needs the helm program, which cannot be run here")
                .hint("render it with the `overseal` command")),
        }
    }

    fn label(self, path: &str) -> String {
        self.run.files.label(path)
    }
}
