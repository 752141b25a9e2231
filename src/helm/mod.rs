//! Helm charts.
//!
//! [`load`] finds a [`Chart`], [`Values`] joins what a release sets, and [`render`] hands both to an engine: the
//! built-in one in `engine`, or the helm program through `program`.

mod chart;
mod engine;
mod manifest;
mod program;
mod release;
mod source;
mod values;

pub use chart::Chart;
pub use engine::{TemplateHost, mark_output, to_value, to_yaml};
pub use manifest::{Manifest, Role, resources};
pub use program::{ChartFiles, HelmHost, Rendered, SchemaReference, Target};
pub use release::{Release, render};
#[cfg(feature = "wasm")]
pub use source::forget_charts;
pub use source::{ChartSource, RemoteChart, load, load_with};
pub use values::{Parameter, ParameterKind, Values, normalize, read_values, secrets as secret_values};

use serde::Deserialize;

use crate::host::{Boundary, Run};
use crate::remote::Fetcher;
use crate::secrets::Secrets;
use crate::secrets::placeholder::Resolver;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "full", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum EngineKind {
    /// Overseal's own engine, whose output is that of helm 4.2.0.
    Builtin,
    /// The helm program.
    Program,
}

#[derive(Clone, Debug, Default)]
pub struct HelmOptions {
    /// `--enable-helm` is given, or implied.
    pub enabled: bool,
    /// A kustomization may list charts only if they are `enabled`, as under kustomize.
    pub needs_flag: bool,
    /// The call runs the helm program if that is installed, even where charts are not `enabled`.
    pub prefers_program: bool,
    /// The user's own choice.
    pub engine: Option<EngineKind>,
    /// The built-in engine's clock is fixed at these seconds since 1970, and its random numbers follow from the names
    /// of the release and the template. Two renders can then be compared.
    pub frozen_at: Option<i64>,
    /// This field and the next hold for a chart that does not set its own.
    pub kube_version: String,
    pub api_versions: Vec<String>,
    pub debug: bool,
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

impl Renderer<'_> {
    fn label(self, path: &str) -> String {
        self.run.files.label(path)
    }
}

/// Always inlined, so that the linker drops all that follows a call to it from a module without the feature.
#[inline(always)]
pub fn check_available() -> base::Result<()> {
    crate::host::require_full()?;
    match cfg!(feature = "charts") {
        true => Ok(()),
        false => Err(fault!(ChartsUnavailable, "this build of Overseal leaves out Helm charts")
            .hint("build it with the Cargo feature `charts`")),
    }
}
