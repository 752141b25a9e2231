//! From a HelmRelease's `chart` or `chartRef` to the chart that source-controller would pack.

use std::sync::Arc;

use base::{Context, Pos, Result, path};
use serde::Deserialize;
use yaml::{Located, Text};

use super::helm_release::Spec;
use super::references::not_defined;
use super::source::{self, SourceRef};
use super::{SOURCE_GROUP, oci, read_spec};
use crate::gitops::artifact::{Artifact, View, inner_path};
use crate::gitops::checkout::shown_url;
use crate::gitops::job::Job;
use crate::gitops::objects::Object;
use crate::helm::{self, Chart, ChartSource, RemoteChart, Renderer, Values};
use crate::host::{File, FileKind, Files};
use crate::kustomize::load::Loader;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ChartTemplate {
    spec: HelmChart,
}

/// The `spec` of a HelmChart.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct HelmChart {
    chart: Text,
    version: String,
    source_ref: Option<Located<SourceRef>>,
    reconcile_strategy: String,
    values_files: Vec<Text>,
    ignore_missing_values_files: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HelmRepository {
    url: Text,
}

/// A chart whose files are available locally.
pub struct LocatedChart {
    /// A folder or an archive.
    path: String,
    /// The artifact that it is in, if it is not a package.
    artifact: Option<Arc<Artifact>>,
    /// What Flux puts after a `+` in the chart's version. A local folder has no such thing.
    build: Option<String>,
    spec: HelmChart,
    pos: Pos,
}

pub fn locate(job: &Job, spec: &Spec) -> Result<LocatedChart> {
    let namespace = job.unit.declaration.namespace();
    match (&spec.chart, &spec.chart_ref) {
        (Some(template), None) => of_helm_chart(job, &template.spec, namespace).via(template.pos),
        (None, Some(reference)) => of_reference(job, reference, namespace).via(reference.pos),
        _ => bail!(MissingField, "a HelmRelease needs either `chart` or `chartRef`"),
    }
}

fn definition(job: &Job, source: &SourceRef, namespace: &str) -> Result<Arc<Object>> {
    let key = source.key(namespace);
    job.find(SOURCE_GROUP, &key.kind, &key.namespace, &key.name)
        .ok_or_else(|| source.with_hint(not_defined(job, &source.label())))
}

fn of_reference(job: &Job, reference: &Located<SourceRef>, namespace: &str) -> Result<LocatedChart> {
    let located =
        |path, artifact, build| LocatedChart { path, artifact, build, spec: HelmChart::default(), pos: reference.pos };
    let files = job.run.files;
    if let Some(stand_in) = job.repositories.path_for(&reference.label(), "") {
        return Ok(located(top_of_chart(files, stand_in), None, None));
    }
    match reference.kind.as_str() {
        "OCIRepository" => {
            let (folder, digest) = oci::files(job, &*definition(job, reference, namespace)?)?;
            Ok(located(top_of_chart(files, &folder), None, digest.as_deref().and_then(short_revision)))
        }
        "HelmChart" => {
            let object = definition(job, reference, namespace)?;
            of_helm_chart(job, &read_spec(job, &object, &[])?, object.namespace()).via(object.name_pos())
        }
        "ExternalArtifact" => {
            let artifact = source::artifact(job, reference, namespace, 0)?;
            let top = top_of_chart(&View { artifact: &artifact, recorder: job.recorder }, &artifact.root);
            Ok(located(top, Some(artifact), None))
        }
        kind => {
            bail!(InvalidValue, "`chartRef` names an OCIRepository, a HelmChart or an ExternalArtifact, not a `{kind}`")
        }
    }
}

fn of_helm_chart(job: &Job, spec: &HelmChart, namespace: &str) -> Result<LocatedChart> {
    let Some(source) = &spec.source_ref else { bail!(MissingField, "the chart has no `sourceRef`") };
    let located =
        |path, artifact, build| LocatedChart { path, artifact, build, spec: spec.clone(), pos: spec.chart.pos };
    if source.kind != "HelmRepository" {
        let artifact = source::artifact(job, source, namespace, 0)?;
        let revision = artifact.revision.as_deref().filter(|_| spec.reconcile_strategy == "Revision");
        let (path, build) = (path::join(&artifact.root, &inner_path(&spec.chart)), revision.and_then(short_revision));
        return Ok(located(path, Some(artifact), build));
    }
    let (name, version) = (spec.chart.to_string(), spec.version.clone());
    let mut remote = RemoteChart { repository: source.label(), name, version, config_home: None };
    if let Some(stand_in) = job.repositories.chart_stand_in(&remote).at(spec.chart.pos)? {
        return Ok(located(stand_in, None, None));
    }
    let HelmRepository { url } = read_spec(job, &*definition(job, source, namespace).at(source.pos)?, &[])?;
    remote.repository = url.to_string();
    if let Some(stand_in) = job.repositories.chart_stand_in(&remote).at(spec.chart.pos)? {
        return Ok(located(stand_in, None, None));
    }
    let folder = remote.obtain(job.home().charts()).map_err(|fault| {
        let key = format!("{}/{}", shown_url(&url).trim_end_matches('/'), remote.name);
        fault.at(spec.chart.pos).hint(format!("`--source {key}=DIR` takes the chart from a folder"))
    })?;
    Ok(located(folder, None, None))
}

/// A packed chart unpacks to one folder.
fn top_of_chart(files: &dyn Files, folder: &str) -> String {
    match files.list(folder).as_deref() {
        Ok([only]) if only != "Chart.yaml" => path::join(folder, only),
        _ => folder.to_owned(),
    }
}

/// The first twelve digits of a commit or a digest.
fn short_revision(revision: &str) -> Option<String> {
    revision.rsplit(':').next()?.get(..12).map(str::to_owned)
}

impl LocatedChart {
    /// Loads the chart for `work`. A chart reads its files late, so `work` gets the renderer that can.
    pub fn with_chart<T>(&self, job: &Job, work: impl FnOnce(Renderer, &Chart) -> Result<T>) -> Result<T> {
        let Some(artifact) = &self.artifact else {
            let renderer = job.home().charts();
            return work(renderer, &self.load(job, renderer).via(self.pos)?);
        };
        let view = View { artifact, recorder: job.recorder };
        let run = job.run.with_files(&view);
        let shared = job.shared;
        let loader = Loader::open(&run, shared.services, &shared.options, &shared.lock_file, &artifact.root)?;
        let loader = loader.confined_to(&artifact.root);
        let chart = self.load(job, loader.charts()).via(self.pos);
        job.note_layer(&loader.take_layer(String::new()), &|path| view.stored_at(path));
        view.note_ignore_files();
        work(loader.charts(), &chart?)
    }

    fn load(&self, job: &Job, renderer: Renderer) -> Result<Chart> {
        let (run, spec) = (renderer.run, &self.spec);
        let stand_in = |remote: &RemoteChart| job.repositories.chart_stand_in(remote);
        let mut chart = helm::load_with(renderer, &ChartSource::Local(self.path.clone()), &stand_in)?;
        if let Some(build) = &self.build {
            let version = chart.metadata.version.split('+').next().unwrap_or_default();
            chart.replace_version(&format!("{version}+{build}"));
        }
        if spec.values_files.is_empty() {
            return Ok(chart);
        }
        let mut defaults = Values::default();
        for name in &spec.values_files {
            let file = match &self.artifact {
                None => chart.file(run, name)?,
                Some(artifact) => {
                    let found = run.files.resolve(&path::join(&artifact.root, &inner_path(name)))?;
                    let read = |path: String| Ok(File { bytes: run.files.read(&path)?, path });
                    found.filter(|found| found.kind == FileKind::File).map(|found| read(found.path)).transpose()?
                }
            };
            match file {
                // source-controller has no keys.
                Some(file) => defaults.merge(renderer, &file.first_document(run)?)?,
                None if spec.ignore_missing_values_files => {}
                None => {
                    let top = if self.artifact.is_some() { "the source's top" } else { "the chart's folder" };
                    let fault = fault!(at name.pos, FileNotFound, "there is no values file `{}`", &**name);
                    return Err(fault.hint(format!(
                        "paths are relative to {top}; `ignoreMissingValuesFiles` skips a missing file"
                    )));
                }
            }
        }
        chart.replace_defaults(defaults);
        Ok(chart)
    }
}
