//! Checks each unit of each cluster, as its controller would render it.

use std::collections::{BTreeMap, BTreeSet};

use base::{Code, Result};

use super::Checker;
use super::report::Unchecked;
use super::tally::{Examined, Tally};
use crate::gitops::{self, Recipe, RenderedCluster, RenderedUnit, Repository, State};
use crate::host::{Run, Severity};
use crate::inspect::validate::Validator;
use crate::kustomize::build::Builder;

/// Returns the folders that the clusters use.
pub fn check(checker: &Checker, repository: &Repository, tally: &mut Tally) -> Result<BTreeSet<String>> {
    let Builder { run: outer, services, ref options, .. } = checker.builder;
    let (mut used, mut names) = (BTreeSet::new(), Vec::new());
    for (done, cluster) in repository.clusters.iter().enumerate() {
        (checker.settings.progress)(done, repository.clusters.len());
        let run = services.start_run(outer.files);
        match gitops::render(&Builder::new(&run, services, options.clone()), repository, cluster, None) {
            Ok(rendered) => {
                report_states(&run, repository, &rendered, tally);
                examine(checker, &run, &rendered, tally);
                used.extend(repository.folders_used_by(&rendered));
                names.extend(rendered.units.iter().map(|each| each.unit.id.name.clone()));
            }
            Err(fault) => tally.add(&run, &[fault], Severity::Error),
        }
        tally.add_warnings(run.take_warnings());
        tally.close(&run);
    }
    repository.check_names(names.iter().map(|name| name.as_str()))?;
    let unbuilt: Vec<&str> = used.iter().filter(|folder| !tally.read.contains(*folder)).map(String::as_str).collect();
    tally.incomplete.extend(checker.survey.used_by(&unbuilt).into_iter().map(str::to_owned));
    Ok(used)
}

fn report_states(run: &Run, repository: &Repository, rendered: &RenderedCluster, tally: &mut Tally) {
    let tolerated = if repository.allow_missing { &[State::NeedsKey, State::Missing][..] } else { &[State::NeedsKey] };
    tally.units += rendered.units.len();
    for unit in &rendered.units {
        tally.add_warnings(unit.diagnostics(run, tolerated));
        let reason = match unit.state {
            State::Rendered | State::Failed => continue,
            State::Suspended => "it is suspended",
            State::Skipped => "its generator must ask a server, or Argo CD does not watch its namespace",
            State::Missing => "a source, ConfigMap or Secret is not available",
            State::NeedsKey => "it needs a key",
        };
        let path = run.files.label(&rendered.cluster.entry);
        tally.unchecked.insert(Unchecked { path, unit: Some(unit.unit.id.to_string()), reason });
    }
    tally.add(run, &rendered.warnings, Severity::Warning);
    let unrendered = || rendered.units.iter().filter(|unit| unit.state != State::Rendered);
    let is_whole = unrendered().next().is_none();
    // A unit that is not rendered may make the dependency, though a chart seldom does.
    let lacks_units = unrendered().any(|each| each.unit.recipe != Recipe::HelmRelease);
    for fault in rendered.findings.iter().filter(|fault| !(lacks_units && fault.code == Code::MissingDependency)) {
        let is_certain = fault.code == Code::CircularDependency || (fault.code != Code::TwoOwners && is_whole);
        let severity = if is_certain { Severity::Error } else { Severity::Warning };
        tally.diagnostics.push(run.diagnostic(fault, severity));
    }
}

fn examine(checker: &Checker, run: &Run, rendered: &RenderedCluster, tally: &mut Tally) {
    let (validators, left_out) = (validators(checker, run, rendered), run.ledger.left_out());
    let units: Vec<&RenderedUnit> = rendered.units.iter().filter(|unit| unit.state == State::Rendered).collect();
    let examined = run.map_parallel(&units, |unit| {
        let lacks_files = !left_out.is_empty() && unit.paths().any(|path| left_out.iter().any(|file| file == path));
        Examined::of(&unit.resources, validators.get(&*unit.unit.destination.cluster), lacks_files)
    });
    for (unit, examined) in units.into_iter().zip(examined) {
        tally.add_examined(run, examined);
        for layer in unit.layers() {
            tally.read.extend(layer.all_inputs().into_iter().map(|input| input.path.clone()));
            tally.read.insert(layer.folder.clone());
        }
    }
}

/// One for each cluster that units send their objects to, with the definitions that are sent there.
fn validators<'a>(checker: &Checker, run: &Run, rendered: &'a RenderedCluster) -> BTreeMap<&'a str, Validator> {
    let mut validators = BTreeMap::new();
    let Some(common) = &checker.validator else { return validators };
    let given = &checker.builder.options.helm.kube_version;
    let mut common = common.for_run(run, if given.is_empty() { &rendered.cluster.kube_version } else { given });
    for file in &rendered.cluster.with {
        // The render has read the file, and would have failed on a fault in it.
        _ = common.read_schemas(run, file);
    }
    for unit in &rendered.units {
        let validator = validators.entry(&*unit.unit.destination.cluster).or_insert_with(|| common.clone());
        for resource in unit.resources.iter() {
            validator.define(resource.root());
        }
    }
    validators
}
