//! The charts of a kustomization, and the `HelmChartInflationGenerator`.

use base::{Context, Pos, Result, path};
use serde::Deserialize;
use yaml::{Dialect, Node, Text};

use crate::helm::{self, Chart, ChartSource, Release, RemoteChart, Values};
use crate::host::FileKind;
use crate::kustomize::config::Kustomization;
use crate::kustomize::load::{Loader, Role};
use crate::model::patch::Merger;
use crate::model::resource::Resource;
use crate::model::schema::Schema;

/// The range that helm's `--devel` stands for.
const ANY_VERSION: &str = ">0.0.0-0";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Globals {
    chart_home: String,
    config_home: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct ChartEntry {
    name: String,
    version: String,
    repo: String,
    release_name: String,
    namespace: String,
    additional_values_files: Vec<Text>,
    values_file: Text,
    values_inline: Option<Node>,
    values_merge: Text,
    #[serde(rename = "includeCRDs")]
    include_crds: bool,
    skip_hooks: bool,
    api_versions: Vec<String>,
    kube_version: String,
    name_template: String,
    skip_tests: bool,
    debug: bool,
    devel: bool,
}

/// An entry of `helmChartInflationGenerator`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct LegacyEntry {
    chart_name: String,
    chart_version: String,
    chart_repo_url: String,
    chart_home: String,
    helm_home: String,
    values: Text,
    values_local: Option<Node>,
    values_merge: Text,
    release_name: String,
    chart_repo_name: Option<Node>,
    helm_bin: Option<Node>,
    release_namespace: Option<Node>,
    extra_args: Option<Node>,
}

/// The resources of the kustomization's charts, in order. `namespace` is its own, or else an enclosing one's.
pub fn generate(loader: &Loader, kustomization: &Kustomization, namespace: &str) -> Result<Vec<Resource>> {
    let Some(first) = kustomization.helm_charts.iter().chain(&kustomization.helm_chart_inflation_generator).next()
    else {
        return check_fields(kustomization).map(|()| Vec::new());
    };
    check_enabled(loader, first)?;
    loader.note_charts();
    let mut globals = Globals::default();
    let mut entries = Vec::new();
    for node in &kustomization.helm_charts {
        entries.push((yaml::from_node::<ChartEntry>(node)?, node.pos));
    }
    for node in &kustomization.helm_chart_inflation_generator {
        entries.push((yaml::from_node::<LegacyEntry>(node)?.modernize(loader, &mut globals), node.pos));
    }
    if let Some(stated) = &kustomization.helm_globals {
        globals = yaml::from_node(stated)?;
    }
    for (entry, _) in entries.iter_mut().filter(|(entry, _)| entry.namespace.is_empty()) {
        namespace.clone_into(&mut entry.namespace);
    }
    let rendered = loader.run.map_long_jobs(&entries, |(entry, pos)| entry.generate(loader, &globals, *pos).via(*pos));
    Ok(rendered.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// Checks the names and the types of the chart fields, and renders nothing.
pub fn check_fields(kustomization: &Kustomization) -> Result<()> {
    kustomization.helm_globals.iter().try_for_each(|node| yaml::from_node::<Globals>(node).map(drop))?;
    kustomization.helm_charts.iter().try_for_each(|node| yaml::from_node::<ChartEntry>(node).map(drop))?;
    let mut legacy = kustomization.helm_chart_inflation_generator.iter();
    legacy.try_for_each(|node| yaml::from_node::<LegacyEntry>(node).map(drop))
}

/// The resources of a `HelmChartInflationGenerator`.
pub fn generate_from_config(loader: &Loader, config: &Node) -> Result<Vec<Resource>> {
    check_enabled(loader, config)?;
    let is_argument = |key: &str| !matches!(key, "apiVersion" | "kind" | "metadata" | "valuesInline");
    for entry in config.entries().iter().filter(|entry| is_argument(entry.key.text())) {
        if !helm::secret_values(&entry.value).is_empty() {
            let fault = fault!(at entry.key.pos, HelmChart, "`{}` is encrypted, but cannot be kept secret from other processes", entry.key.text());
            return Err(fault.hint("encrypt `valuesInline` alone, or move the values into an encrypted `valuesFile`"));
        }
    }
    yaml::from_node_lenient::<ChartEntry>(config)?.generate(loader, &yaml::from_node_lenient(config)?, config.pos)
}

fn check_enabled(loader: &Loader, chart: &Node) -> Result<()> {
    if loader.options.helm.needs_flag && !loader.options.helm.enabled {
        bail!(at chart.pos, HelmDisabled, "charts need `--enable-helm`");
    }
    Ok(())
}

impl LegacyEntry {
    fn modernize(self, loader: &Loader, globals: &mut Globals) -> ChartEntry {
        let dropped = [
            ("chartRepoName", self.chart_repo_name),
            ("helmBin", self.helm_bin),
            ("releaseNamespace", self.release_namespace),
            ("extraArgs", self.extra_args),
        ];
        for (name, node) in dropped.into_iter().filter_map(|(name, node)| Some((name, node?))) {
            let warning = fault!(at node.pos, IgnoredField, "`{name}` has no effect, as in kustomize");
            loader.run.warn(warning.hint("`helmCharts` replaces `helmChartInflationGenerator`"));
        }
        for (global, own) in [(&mut globals.chart_home, self.chart_home), (&mut globals.config_home, self.helm_home)] {
            if !own.is_empty() {
                *global = own;
            }
        }
        ChartEntry {
            name: self.chart_name,
            version: self.chart_version,
            repo: self.chart_repo_url,
            values_file: self.values,
            values_inline: self.values_local,
            values_merge: self.values_merge,
            release_name: self.release_name,
            ..ChartEntry::default()
        }
    }
}

impl ChartEntry {
    fn generate(&self, loader: &Loader, globals: &Globals, pos: Pos) -> Result<Vec<Resource>> {
        if self.name.is_empty() {
            bail!(at pos, HelmChart, "this chart has no `name`");
        }
        let (renderer, source) = (loader.charts(), self.source(loader, globals)?);
        let chart = helm::load(renderer, &source)?;
        let mut values = self.own_values(loader, &source, &chart, pos)?;
        for entry in &self.additional_values_files {
            values.merge(renderer, &load_values(loader, entry)?).via(entry.pos)?;
        }
        let release = Release {
            name: self.release_name.clone(),
            name_template: self.name_template.clone(),
            namespace: self.namespace.clone(),
            kube_version: self.kube_version.clone(),
            api_versions: self.api_versions.clone(),
            include_crds: self.include_crds,
            skip_tests: self.skip_tests,
            skip_hooks: self.skip_hooks,
            skip_schema_validation: false,
            debug: self.debug,
            pos,
        };
        let mut resources = helm::resources(helm::render(renderer, &chart, &release, &values)?)?;
        for resource in &mut resources {
            resource.lineage.from_helm = true;
            resource.reserve_annotations();
        }
        Ok(resources)
    }

    /// A chart that is where kustomize would have unpacked it is used as it is.
    fn source(&self, loader: &Loader, globals: &Globals) -> Result<ChartSource> {
        let files = loader.run.files;
        let mut home =
            path::join(&loader.path, if globals.chart_home.is_empty() { "charts" } else { &globals.chart_home });
        if !self.version.is_empty() && !self.repo.is_empty() {
            home = format!("{home}/{}-{}", self.name, self.version);
        }
        let local = path::clean(&format!("{home}/{}", self.name));
        if files.resolve(&local)?.is_some_and(|found| found.kind == FileKind::Folder) {
            return Ok(ChartSource::Local(loader.find(&Text { text: local.into(), ..Text::default() })?.path));
        } else if self.repo.is_empty() {
            let fault =
                fault!(HelmChart, "there is no chart at `{}`, and no `repo` to fetch it from", loader.label(&local));
            return Err(fault.suggest(&self.name, files.list(&home).unwrap_or_default().iter().map(String::as_str)));
        }
        let config_home = match globals.config_home.as_str() {
            "" => None,
            written => files.resolve(&path::join(&files.working_folder(), written))?.map(|found| found.path),
        };
        let version = if self.version.is_empty() && self.devel { ANY_VERSION } else { &self.version }.to_owned();
        Ok(ChartSource::Remote(RemoteChart {
            repository: self.repo.clone(),
            name: self.name.clone(),
            version,
            config_home,
        }))
    }

    /// `valuesFile`, or else the chart's own, joined with `valuesInline`.
    fn own_values(&self, loader: &Loader, source: &ChartSource, chart: &Chart, pos: Pos) -> Result<Values> {
        const MERGES: [&str; 3] = ["override", "merge", "replace"];
        let merge = &self.values_merge;
        if !merge.is_empty() && !MERGES.contains(&&**merge) {
            let fault = fault!(at merge.pos, InvalidValue, "`valuesMerge` must be `override`, `merge` or `replace`");
            return Err(fault.suggest(merge, MERGES));
        }
        let renderer = loader.charts();
        let own_file = || match source {
            // kustomize reads it as any other file, so it must exist and be in the kustomization's folder.
            ChartSource::Local(top) => {
                let entry = Text { text: path::join(top, "values.yaml").into(), pos, ..Text::default() };
                loader.read(&entry, Role::Configuration).map(Some)
            }
            ChartSource::Remote(_) => chart.file(loader.run, "values.yaml"),
        };
        let from_file = || match self.values_file.is_empty() {
            true => own_file()?.map_or(Ok(Node::empty_map(pos)), |file| helm::read_values(renderer, file)),
            false => load_values(loader, &self.values_file),
        };
        let inline = self.values_inline.as_ref().map(helm::normalize).transpose()?;
        let joined = match (inline.filter(|inline| !inline.entries().is_empty()), &**merge) {
            (None, _) if self.values_file.is_empty() && chart.content.values_file.is_some() => {
                return own_file().and_then(|_| Values::of_chart(renderer, chart));
            }
            (None, _) => from_file()?,
            (Some(inline), "replace") => inline,
            (Some(inline), "merge") => join_as_resources(loader, inline, &from_file()?)?,
            (Some(inline), _) => join_as_resources(loader, from_file()?, &inline)?,
        };
        let mut values = Values::default();
        values.merge(renderer, &joined).map(|()| values)
    }
}

/// kustomize joins a values file and inline values as it would a resource and its patch.
fn join_as_resources(loader: &Loader, mut base: Node, patch: &Node) -> Result<Node> {
    match (Merger { schema: &Schema::default(), sources: &loader.run.sources }).apply(&mut base, patch)? {
        true => yaml::through_json(&base, Dialect::Resource),
        false => Ok(Node::empty_map(base.pos)),
    }
}

/// The values in the file that `entry` names: a path in or below the folder, a git URL or a web address.
fn load_values(loader: &Loader, entry: &Text) -> Result<Node> {
    helm::read_values(loader.charts(), loader.read(entry, Role::Configuration)?).via(entry.pos)
}
