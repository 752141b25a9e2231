//! `render`: whole clusters, or the Applications and Kustomizations in some files.

use base::{Result, path};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::build::json_list;
use super::output::{FileChange, OutputPath, output_files};
use crate::gitops::{self, RenderedCluster, RenderedUnit, Repository, Selection, State, UnitId};
use crate::host::{Diagnostic, FileKind, Files, Outcome, Place, Run, Severity};
use crate::inspect;
use crate::kustomize::build::{Builder, Output};
use crate::kustomize::{Options, Services};
use crate::secrets::Finished;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Render<'a> {
    /// The entry folders of clusters; or else files, whose units are rendered one level deep.
    pub paths: Vec<String>,
    #[serde(flatten)]
    pub selection: Selection,
    /// Gives the units that are rendered also where others have failed.
    pub keep_going: bool,
    /// Puts a marker in place of each secret value in the units' documents.
    pub mask: bool,
    /// Also gives each unit's resources as JSON.
    pub with_json: bool,
    /// Gives files to write in place of documents to print.
    #[serde(skip)]
    pub output: Option<OutputPath<'a>>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RenderedUnits {
    pub units: Vec<UnitOutput>,
    #[serde(skip)]
    pub changes: Vec<FileChange>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct UnitOutput {
    /// The path of the cluster's entry from the repository's top.
    pub cluster: String,
    #[serde(flatten)]
    pub id: UnitId,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub owner: Option<UnitId>,
    pub state: State,
    /// Where the unit is declared.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub place: Option<Place>,
    /// Why it is not rendered.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub reason: Option<Diagnostic>,
    /// Each resource's YAML.
    pub documents: Vec<String>,
    /// The list of resources.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub json: Option<String>,
}

pub fn render(services: &Services, files: &dyn Files, options: Options, request: &Render) -> Outcome<RenderedUnits> {
    render_with(&Builder::new(&services.start_run(files), services, options), request)
}

pub fn render_with(builder: &Builder, request: &Render) -> Outcome<RenderedUnits> {
    let (mut output, mut diagnostics) = (RenderedUnits::default(), Vec::new());
    let result = render_all(builder, request, &mut output, &mut diagnostics);
    let (has_failed, diagnostics) = conclude(builder, diagnostics, result);
    let is_usable = !has_failed || (request.keep_going && !output.units.is_empty());
    Outcome { value: is_usable.then_some(output), diagnostics }
}

/// Whether the work has failed, and its diagnostics, with the errors last.
pub(super) fn conclude(
    builder: &Builder,
    mut diagnostics: Vec<Diagnostic>,
    result: Result<()>,
) -> (bool, Vec<Diagnostic>) {
    let run = builder.run;
    diagnostics.extend(run.conclude(result, false).diagnostics);
    let mut seen = FxHashSet::default();
    // Many units may share a base, and so its warnings.
    diagnostics.retain(|it| seen.insert(it.to_string()));
    diagnostics.sort_by_key(|it| it.severity == Severity::Error);
    let has_failed = |all: &[Diagnostic]| all.last().is_some_and(|last| last.severity == Severity::Error);
    if builder.options.strict && !has_failed(&diagnostics) && diagnostics.iter().any(Diagnostic::fails_strict_mode) {
        diagnostics.push(run.diagnostic(&crate::host::strict_failure(), Severity::Error));
    }
    (has_failed(&diagnostics), diagnostics)
}

fn render_all(
    builder: &Builder,
    request: &Render,
    output: &mut RenderedUnits,
    told: &mut Vec<Diagnostic>,
) -> Result<()> {
    let run = builder.run;
    let paths: Vec<String> = request.paths.iter().map(|it| run.files.absolute(it)).collect();
    let is_folder =
        |path: &String| matches!(run.files.resolve(path), Ok(Some(found)) if found.kind == FileKind::Folder);
    let is_one_level = request.selection.clusters.is_empty() && !paths.iter().all(is_folder);
    let (repository, clusters) = if is_one_level {
        let repository = Repository::without_clusters(run, &request.selection);
        let rendered = gitops::render_files(builder, &repository, &paths)?;
        (repository, vec![rendered])
    } else {
        let selection =
            Selection { clusters: [paths, request.selection.clusters.clone()].concat(), ..request.selection.clone() };
        let repository = Repository::open(run, &[run.files.working_folder()], &selection)?;
        let each = repository.clusters.iter().map(|cluster| gitops::render_changed(builder, &repository, cluster));
        let rendered = each.collect::<Result<Vec<_>>>()?;
        (repository, rendered)
    };
    let units = || clusters.iter().flat_map(|cluster| cluster.units.iter().map(move |unit| (cluster, unit)));
    let tolerated = if repository.allow_missing { &[State::Missing][..] } else { &[] };
    told.extend(units().flat_map(|(_, unit)| unit.diagnostics(run, tolerated)));
    told.extend(clusters.iter().flat_map(|it| &it.warnings).map(|fault| run.diagnostic(fault, Severity::Warning)));
    if clusters.is_empty() {
        return Err(fault!(NothingToRender, "no cluster was found").hint("name its entry folder"));
    } else if !request.keep_going && told.iter().any(|it| it.severity == Severity::Error) {
        let hint = if is_one_level { None } else { other_entries(run, &repository) };
        if let Some(error) = told.iter_mut().find(|it| it.severity == Severity::Error) {
            error.hints.extend(hint);
        }
        return Ok(());
    }
    repository.check_names(units().map(|(_, it)| it.unit.id.name.as_str()))?;

    let units: Vec<_> = units().collect();
    let described = run.map_parallel(&units, |(cluster, unit)| describe(run, cluster, unit, request));
    output.units = described.into_iter().collect::<Result<_>>()?;
    if let Some(to) = request.output {
        output.changes = files(builder, &clusters, is_one_level, to)?;
    }
    Ok(())
}

/// A hint for someone who has named a folder that holds clusters, in the place of one's entry.
fn other_entries(run: &Run, repository: &Repository) -> Option<String> {
    let named: Vec<String> = repository.clusters.iter().map(|cluster| cluster.entry.clone()).collect();
    let found = Repository::open(&run.for_unit(run.files), &named, &Selection::default()).ok()?.clusters;
    let labels: Vec<String> = found.iter().map(|cluster| format!("`{}`", run.files.label(&cluster.entry))).collect();
    let is_mistaken = !found.is_empty() && found.iter().all(|cluster| !named.contains(&cluster.entry));
    is_mistaken.then(|| format!("name the entry folder of a cluster; these were found: {}", labels.join(", ")))
}

/// One file; or a folder for each unit, and in it a file for each resource.
fn files(
    builder: &Builder,
    clusters: &[RenderedCluster],
    is_one_level: bool,
    to: OutputPath,
) -> Result<Vec<FileChange>> {
    let mut all = Output { resources: Finished::default(), layer: Default::default() };
    for unit in clusters.iter().flat_map(|cluster| &cluster.units) {
        all.resources.append(unit.resources.clone());
    }
    // The units of files share one folder where their resources' names allow it.
    if !to.is_folder(builder.options.secrets) || (is_one_level && are_distinct(all.file_names())) {
        return output_files(builder, all, to);
    }
    let mut changes = vec![FileChange::Folder { path: to.path.to_owned(), is_private: false }];
    let mut taken = FxHashSet::default();
    for cluster in clusters {
        for unit in cluster.units.iter().filter(|unit| !unit.resources.is_empty()) {
            let folder = unit_folder(to.path, (clusters.len() > 1).then_some(&cluster.cluster.name), &unit.unit.id);
            for change in output_files(builder, output_of(unit), OutputPath { path: &format!("{folder}/"), ..to })? {
                if matches!(change, FileChange::File { .. }) && !taken.insert(change.path().to_owned()) {
                    let fault =
                        fault!(OutputTaken, "two resources would be written to `{}`", path::clean(change.path()));
                    return Err(fault.hint("write them to one file, or choose a unit with `--name`"));
                }
                changes.push(change);
            }
        }
    }
    Ok(changes)
}

fn output_of(unit: &RenderedUnit) -> Output {
    Output { resources: unit.resources.clone(), layer: unit.layers().first().cloned().unwrap_or_default() }
}

fn describe(run: &Run, cluster: &RenderedCluster, rendered: &RenderedUnit, request: &Render) -> Result<UnitOutput> {
    let (unit, mut output) = (&rendered.unit, output_of(rendered));
    if request.mask {
        output.resources.mask(inspect::masked)?;
    }
    let documents = if request.output.is_none() { output.documents(run)? } else { Vec::new() };
    Ok(UnitOutput {
        cluster: cluster.cluster.name.clone(),
        id: unit.id.clone(),
        owner: unit.owner.clone(),
        state: rendered.state,
        place: run.place(unit.declared_at()),
        reason: rendered.fault().map(|fault| run.diagnostic(fault, Severity::Error)),
        json: request.with_json.then(|| json_list(&output.resources, &documents)).transpose()?,
        documents,
    })
}

fn are_distinct(names: Vec<String>) -> bool {
    names.iter().collect::<FxHashSet<_>>().len() == names.len()
}

/// A slash in a name must not lead out of the folder.
fn unit_folder(top: &str, cluster: Option<&String>, id: &UnitId) -> String {
    let parts: Vec<&str> = [id.kind, &id.namespace, &id.name].into_iter().filter(|part| !part.is_empty()).collect();
    let name = parts.join("_").to_lowercase().replace(['/', '\0'], "_");
    [top.trim_end_matches('/')]
        .into_iter()
        .chain(cluster.map(String::as_str))
        .chain([&*name])
        .collect::<Vec<_>>()
        .join("/")
}
