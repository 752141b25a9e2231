//! The built-in engine, which gives the bytes of helm 4.2.0.
//!
//! It chooses the `subcharts`, fills in their `defaults`, checks the result against each `schema`, runs the templates
//! with helm's `objects` and `functions`, and reads their `output`.

mod capabilities;
mod convert;
mod defaults;
mod files;
mod functions;
mod host;
mod objects;
mod output;
mod schema;
mod secrecy;
mod subcharts;
mod toml;

use std::cmp::Reverse;

use base::{Code, Provenance, Result, path};
use gotemplate::{Evaluator, Map, MissingKey, Options, Origin, Template, Templates, Value};
use yaml::Node;

use super::chart::{Cached, ChartFile, is_in_range};
use super::release::Engine;
use super::{Chart, Manifest, Release, Renderer, values};
use crate::host::Run;
use crate::model::resource::is_dns_subdomain;
use capabilities::KubeVersion;
pub use convert::to_value;
use defaults::Nulls;
pub use functions::to_yaml;
pub use host::TemplateHost;
use output::{Output, Printed};
pub use secrecy::mark as mark_output;
use subcharts::Instance;

const MAX_RELEASE_NAME_BYTES: usize = 53;

pub(super) struct Builtin<'a>(pub Renderer<'a>);

/// A file in a `templates` folder.
struct TemplateFile<'a> {
    /// Such as `web/charts/db/templates/service.yaml`.
    name: String,
    /// The index of its chart in [`Instance::flatten`].
    chart: usize,
    file: &'a Cached<Template>,
}

impl Engine for Builtin<'_> {
    fn render(&self, chart: &Chart, release: &Release, given: &Node) -> Result<Vec<Manifest>> {
        let (renderer, metadata) = (self.0, &chart.metadata);
        if metadata.is_library() {
            bail!(at metadata.pos, HelmFailed, "`{}` is a library chart, which only other charts can use", metadata.name);
        }
        let release = &Release { name: self.release_name(release)?, ..release.clone() };
        let kube_version = KubeVersion::parse(&release.kube_version)?;
        let top = subcharts::select(chart, given)?;
        let values = defaults::coalesce(&top, given, Nulls::Remove)?;
        subcharts::Budget::default().take_values(&values)?;
        if !release.skip_schema_validation {
            schema::check(renderer, &top, &values)?;
        }
        if !metadata.kube_version.is_empty() && !is_in_range(&kube_version.numbers, &metadata.kube_version) {
            let (needed, found) = (&metadata.kube_version, &kube_version.version);
            let fault = fault!(HelmFailed, "the chart `{}` needs Kubernetes `{needed}`, not {found}", metadata.name);
            return Err(fault.hint("set `kubeVersion`, or `--helm-kube-version`"));
        }
        let render = |traces| {
            let printed = self.run_templates(&top, release, &kube_version, &values, traces)?;
            let secrets = values::secrets(given);
            let private = values::private(&secrets, &[&release.name, &release.namespace, &metadata.name]);
            Output { run: renderer.run, release, private: &private }.manifests(&top, &printed)
        };
        match render(renderer.secrets.record_history) {
            // Tracing takes time, so it is left for when a line of the output must be found in its template.
            Err(fault) if fault.code == Code::YamlSyntax && !renderer.secrets.record_history => {
                Err(render(true).err().unwrap_or(fault))
            }
            outcome => outcome,
        }
    }
}

impl Builtin<'_> {
    fn release_name(&self, release: &Release) -> Result<String> {
        let name = match (release.name.as_str(), release.name_template.as_str()) {
            ("", "") => "release-name".to_owned(),
            (name, "") => name.to_owned(),
            ("", text) => {
                let mut templates = Templates::default();
                templates.add("", &Template::parse(text.as_bytes(), Origin::At(release.pos), &functions::SYNTAX)?);
                let host = TemplateHost::new(self.0, false);
                let mut evaluator = Evaluator::new(&templates, &functions::SYNTAX, &host, Options::default());
                String::from_utf8_lossy(&evaluator.render("", &Value::NIL)?.bytes).into_owned()
            }
            _ => bail!(HelmFailed, "a release cannot have both a name and a `nameTemplate`"),
        };
        if !is_dns_subdomain(&name) || name.len() > MAX_RELEASE_NAME_BYTES {
            let fault = fault!(HelmFailed, "`{name}` cannot be the name of a release");
            return Err(fault.hint("use at most 53 lower-case letters, digits, `-` and `.`"));
        }
        Ok(name)
    }

    /// What each template prints, in the order of their names.
    fn run_templates(
        &self,
        top: &Instance,
        release: &Release,
        kube_version: &KubeVersion,
        values: &Node,
        traces: bool,
    ) -> Result<Vec<Printed>> {
        let (run, charts) = (self.0.run, top.flatten());
        let jobs = jobs(&charts);
        let mut templates = Templates::default();
        for (job, parsed) in jobs.iter().zip(run.map_parallel(&jobs, |job| job.file.get(|file| parse(run, file)))) {
            templates.add(&job.name, parsed?);
        }
        let host = TemplateHost::new(self.0, traces);
        let options = Options { missing_key: MissingKey::Zero, traces, ..Options::default() };
        let mut evaluator = Evaluator::new(&templates, &functions::SYNTAX, &host, options);
        let roots = objects::roots(run, top, release, kube_version, convert::to_value(&evaluator, values).map())?;
        let mut printed = Vec::new();
        for job in jobs.into_iter().filter(|job| !is_partial(&job.name)) {
            let root = &roots[job.chart];
            let own =
                [("Name", job.name.as_str().into()), ("BasePath", format!("{}/templates", charts[job.chart].0).into())];
            evaluator.store(root, b"Template"[..].into(), Map::from_iter(own).with_type(objects::VALUES).into())?;
            host.seed(&[&release.namespace, &release.name, &job.name]);
            let rendered = evaluator.render(&job.name, &root.clone().into())?;
            if !job.name.ends_with("NOTES.txt") {
                printed.push(Printed::new(job.name, rendered)?);
            }
        }
        printed.sort_by(|a, b| a.template.cmp(&b.template));
        Ok(printed)
    }
}

fn is_partial(name: &str) -> bool {
    path::file_name(name).starts_with('_')
}

/// The last `define` of a name wins, and templates can change shared maps, so helm's order matters: the deepest first.
fn jobs<'a>(charts: &[(String, &Instance<'a>)]) -> Vec<TemplateFile<'a>> {
    let mut jobs = Vec::new();
    for (index, (folder, instance)) in charts.iter().enumerate() {
        let chart = instance.chart;
        let files =
            chart.content.templates.iter().filter(|it| !chart.metadata.is_library() || is_partial(&it.file.name));
        jobs.extend(files.map(|file| TemplateFile {
            name: format!("{folder}/{}", file.file.name),
            chart: index,
            file,
        }));
    }
    // Two subcharts can have one name, and then the later one's file counts.
    jobs.reverse();
    jobs.sort_by_cached_key(|job| Reverse((job.name.matches('/').count(), job.name.clone())));
    jobs.dedup_by(|a, b| a.name == b.name);
    jobs
}

fn parse(run: &Run, file: &ChartFile) -> Result<Template> {
    let text = String::from_utf8(file.text(run)?).unwrap_or_else(|error| yaml::replace_invalid_bytes(error.as_bytes()));
    Template::of_source(run.sources.add(Provenance::File(file.path.clone()), text)?, &functions::SYNTAX)
}
