//! Chooses the engine for one release of a chart.

use base::{Context, Pos, Result};
use yaml::Node;

use super::engine::Builtin;
use super::program::{ChartFiles, Program};
use super::{Chart, EngineKind, Manifest, Renderer, Values};

/// The options of `helm template`. What is empty has helm's default. None may be secret, as they can become arguments.
#[derive(Clone, Default)]
pub struct Release {
    pub name: String,
    /// A template that prints the name.
    pub name_template: String,
    pub namespace: String,
    pub kube_version: String,
    pub api_versions: Vec<String>,
    pub include_crds: bool,
    pub skip_tests: bool,
    pub skip_hooks: bool,
    pub skip_schema_validation: bool,
    pub debug: bool,
    /// The entry that asks for the chart.
    pub pos: Pos,
}

pub(super) trait Engine {
    /// `values` is in normal form, and still without the chart's defaults.
    fn render(&self, chart: &Chart, release: &Release, values: &Node) -> Result<Vec<Manifest>>;
}

/// The documents of a release, in helm's order: CRDs, resources, hooks.
pub fn render(renderer: Renderer, chart: &Chart, release: &Release, values: &Values) -> Result<Vec<Manifest>> {
    super::check_available()?;
    let mut release = release.clone();
    if release.kube_version.is_empty() {
        release.kube_version.clone_from(&renderer.options.kube_version);
    }
    if release.api_versions.is_empty() {
        release.api_versions.clone_from(&renderer.options.api_versions);
    }
    release.debug |= renderer.options.debug;
    choose_engine(renderer, chart).and_then(|engine| engine.render(chart, &release, values.node())).via(release.pos)
}

/// A call that ran helm before there was a built-in engine keeps doing so where helm is installed.
fn choose_engine<'a>(renderer: Renderer<'a>, chart: &Chart) -> Result<Box<dyn Engine + 'a>> {
    let options = renderer.options;
    let host = renderer.program.filter(|_| cfg!(feature = "native"));
    let wants_program = match options.engine {
        Some(kind) => kind == EngineKind::Program,
        None => (options.enabled || options.prefers_program) && host.is_some_and(|host| host.is_installed()),
    };
    if let Some(host) = host.filter(|_| wants_program)
        && let Some(on_disk) = ChartFiles::on_disk(renderer.run.files, chart)
    {
        return Ok(Box::new(Program { renderer, host, on_disk }));
    }
    if options.engine == Some(EngineKind::Program) {
        let fault = match host {
            Some(_) => fault!(HelmUnavailable, "the helm program needs a folder on disk that holds exactly this chart"),
            None => fault!(HelmUnavailable, "the helm program cannot be run here"),
        };
        return Err(fault.hint("`--helm-engine builtin` needs no program"));
    }
    Ok(Box::new(Builtin(renderer)))
}
