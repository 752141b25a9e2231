//! Checks the kustomizations that no cluster uses, as `build` would render them.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use base::{Code, Result};

use super::Checker;
use super::tally::{Examined, Tally};
use crate::host::Severity;
use crate::kustomize::build::Builder;

/// A run keeps every text that it reads, so the next overlay gets a new one once it has read this much.
const LARGE_RUN_BYTES: usize = 128 << 20;

/// What is kept of a build that succeeded.
struct Built {
    /// Every file and folder that it read.
    inputs: Vec<String>,
    /// A file that needs a key was left out.
    lacks_files: bool,
    examined: Examined,
}

/// `used` are the folders that clusters use. A base is built alone only if no build that uses it succeeds.
pub fn check(checker: &Checker, used: &BTreeSet<String>, tally: &mut Tally) {
    let survey = &checker.survey;
    let mut pending = survey.unused_overlays(used);
    let (bases, mut tried) = (survey.used_by(&pending), BTreeSet::new());
    while !pending.is_empty() {
        let done = build_wave(checker, &survey.outermost(&pending), &bases, tried.len(), tally);
        tried.extend(done);
        pending.retain(|folder| !tried.contains(folder) && !tally.read.contains(*folder));
    }
    account_for_components(checker, used, tally);
}

/// Builds as many of `folders` as fit into one run, and returns those.
fn build_wave<'a>(
    checker: &Checker,
    folders: &[&'a str],
    bases: &BTreeSet<&str>,
    done_before: usize,
    tally: &mut Tally,
) -> Vec<&'a str> {
    let (services, survey) = (checker.builder.services, &checker.survey);
    let run = services.start_run(checker.builder.run.files);
    let builder = Builder::new(&run, services, checker.builder.options.clone());
    let done = AtomicUsize::new(done_before);
    let outcomes = run.map_parallel(folders, |folder| {
        let outcome =
            (run.sources.size() < LARGE_RUN_BYTES).then(|| build(checker, &builder, folder, bases.contains(folder)))?;
        (checker.settings.progress)(done.fetch_add(1, Ordering::Relaxed) + 1, done_before + folders.len());
        Some((*folder, outcome))
    });
    // An overlay may be what uses a base's var.
    let are_bases = folders.iter().all(|folder| bases.contains(folder));
    tally.add_warnings(run.take_warnings().into_iter().filter(|warning| !are_bases || warning.code != Code::UnusedVar));
    let mut tried = Vec::new();
    for (folder, outcome) in outcomes.into_iter().flatten() {
        tried.push(folder);
        let below = || survey.used_by(&[folder]).into_iter();
        match outcome {
            Ok(built) => {
                if built.lacks_files {
                    tally.incomplete.extend(below().chain([folder]).map(str::to_owned));
                }
                tally.add_examined(&run, built.examined);
                tally.read.extend(built.inputs.into_iter().chain([folder.to_owned()]));
            }
            Err(fault) => {
                tally.incomplete.extend(below().filter(|used| survey.is_component(used)).map(str::to_owned));
                tally.add(&run, &[fault], Severity::Error);
            }
        }
    }
    tally.close(&run);
    tried
}

fn build(checker: &Checker, builder: &Builder, folder: &str, is_base: bool) -> Result<Built> {
    let (run, output) = (builder.run, builder.build(folder)?);
    // Some faults, such as a repeated key, show only in printing.
    output.documents(run)?;
    let inputs: Vec<String> = output.layer.all_inputs().into_iter().map(|input| input.path.clone()).collect();
    let lacks_files = run.ledger.left_out().iter().any(|file| inputs.contains(file));
    if is_base {
        return Ok(Built { inputs, lacks_files, examined: Examined::of_base(&output.resources) });
    }
    let mut validator =
        checker.validator.as_ref().map(|common| common.for_run(run, &builder.options.helm.kube_version));
    if let Some(validator) = &mut validator {
        for resource in output.resources.iter() {
            validator.define(resource.root());
        }
    }
    Ok(Built { inputs, lacks_files, examined: Examined::of(&output.resources, validator.as_ref(), lacks_files) })
}

/// A component cannot be built alone, so if no build uses it, only its syntax is checked.
fn account_for_components(checker: &Checker, of_clusters: &BTreeSet<String>, tally: &mut Tally) {
    let (run, survey) = (checker.builder.run, &checker.survey);
    let used = survey.used_by(&survey.buildable());
    for folder in survey.found.iter().filter(|folder| survey.is_component(folder) && !of_clusters.contains(*folder)) {
        match &survey.outlines[folder].fault {
            _ if tally.read.contains(folder) => {}
            Some(fault) => tally.add(run, std::slice::from_ref(fault), Severity::Error),
            None if used.contains(folder.as_str()) => {
                tally.leave_out(run, folder, "every build that uses this component fails")
            }
            None => tally.leave_out(run, folder, "no kustomization here uses this component"),
        }
    }
}
