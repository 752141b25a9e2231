//! Finds the faults of a whole repository, without a key.

mod against;
mod encryption;
mod rendered;
mod report;
mod sarif;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};

pub use against::first_difference;
pub use report::Report;

use base::{Code, Fault, Result, path};

use super::validate::{Coverage, Findings, Validator};
use crate::gitops::survey::Survey;
use crate::host::{Diagnostic, Place, Severity};
use crate::kustomize::Options;
use crate::kustomize::build::Builder;
use crate::secrets::SecretMode;
use report::Unchecked;

#[derive(Default)]
pub struct CheckSettings {
    pub skips_validation: bool,
    /// The newest one known, if there is none.
    pub kube_version: Option<String>,
    /// The absolute paths of files and folders with CustomResourceDefinitions.
    pub schemas: Vec<String>,
}

/// Checks all that lies at or below `paths`, which are absolute. `progress` hears how many builds are done, of how many.
///
/// The report holds the run's warnings. It fails only if a path does not exist.
pub fn check(
    builder: &Builder,
    paths: &[String],
    settings: &CheckSettings,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Report> {
    let run = builder.run;
    let survey = Survey::of(run, paths)?;
    let options = Options { secrets: SecretMode::Redact, lint: true, record_history: true, ..builder.options.clone() };
    let builder = builder.with_options(options);
    let mut validator = Validator::new(settings.kube_version.as_deref(), &run.sources);
    for path in &settings.schemas {
        validator.read_schemas(run, path)?;
    }
    let mut checker = Checker {
        builder: &builder,
        survey: &survey,
        validator: (!settings.skips_validation).then_some(validator),
        coverage: Coverage::default(),
        covered: BTreeSet::new(),
        excused: BTreeSet::new(),
        diagnostics: Vec::new(),
        unchecked: BTreeMap::new(),
    };
    checker.build_all(progress);
    checker.account_for_components();
    checker.drop_false_alarms();
    checker.unchecked.extend(
        run.ledger.left_out().into_iter().map(|file| (file, "its kind or name is encrypted, so it needs a key")),
    );
    let faults = survey.faults.iter().cloned().chain(encryption::faults(run, &survey));
    checker.diagnostics.extend(faults.map(|fault| run.diagnostic(&fault, Severity::Error)));
    checker.diagnostics.extend(run.take_warnings());

    let label = |path: &str| run.files.label(path);
    let mut report = Report {
        kustomizations: survey.buildable().into_iter().map(label).collect(),
        diagnostics: Vec::new(),
        not_checked: checker
            .unchecked
            .into_iter()
            .map(|(path, reason)| Unchecked { path: label(&path), reason })
            .collect(),
        validation: checker.validator.is_some().then_some(checker.coverage),
    };
    report.add(checker.diagnostics);
    Ok(report)
}

struct Checker<'a> {
    builder: &'a Builder<'a>,
    survey: &'a Survey,
    validator: Option<Validator<'a>>,
    coverage: Coverage,
    /// The folders that were built, alone or as part of another's build.
    covered: BTreeSet<String>,
    /// The folders whose patches and image rules may match in a build that could not be seen whole.
    excused: BTreeSet<&'a str>,
    diagnostics: Vec<Diagnostic>,
    /// Why each path was not checked.
    unchecked: BTreeMap<String, &'static str>,
}

/// What is kept of a build that succeeded.
struct Built {
    /// Every file and folder that it read.
    inputs: Vec<String>,
    leftovers: Vec<Fault>,
    missing_keys: Vec<Fault>,
    validation: Findings,
    /// A file that needs a key was left out.
    is_partial: bool,
}

impl<'a> Checker<'a> {
    /// A base need not make sense alone, so it is built alone only if no build that uses it succeeds.
    fn build_all(&mut self, progress: &(dyn Fn(usize, usize) + Sync)) {
        let run = self.builder.run;
        let mut pending = self.survey.buildable();
        let inner = self.survey.used_by(&pending);
        let (done, mut total) = (AtomicUsize::new(0), 0);
        while !pending.is_empty() {
            let wave = self.survey.outermost(&pending);
            total += wave.len();
            progress(done.load(Ordering::Relaxed), total);
            let outcomes = run.map_parallel(&wave, |folder| {
                let outcome = self.build(folder);
                progress(done.fetch_add(1, Ordering::Relaxed) + 1, total);
                outcome
            });
            self.take_warnings(wave.iter().all(|folder| inner.contains(folder)));
            for (folder, outcome) in wave.into_iter().zip(outcomes) {
                self.covered.insert(folder.to_owned());
                match outcome {
                    Ok(built) => self.accept(folder, built, inner.contains(folder)),
                    Err(fault) => self.reject(folder, &fault),
                }
            }
            pending.retain(|folder| !self.covered.contains(*folder));
        }
    }

    fn build(&self, folder: &str) -> Result<Built> {
        let output = self.builder.build(folder)?;
        // Some faults, such as a repeated key, show only in printing.
        output.documents(self.builder.run)?;
        let inputs: Vec<String> = output.layer.all_inputs().into_iter().map(|input| input.path.clone()).collect();
        let is_partial = self.builder.run.ledger.left_out().iter().any(|file| inputs.contains(file));
        let validate = |mut validator: Validator| {
            validator.lacks_files = is_partial;
            for resource in output.resources.iter() {
                validator.define(resource.root());
            }
            validator.validate(&output.resources)
        };
        Ok(Built {
            inputs,
            is_partial,
            validation: self.validator.clone().map(validate).unwrap_or_default(),
            leftovers: rendered::leftover_ciphertext(&output.resources),
            missing_keys: rendered::missing_keys(&output.resources),
        })
    }

    fn path_of(&self, diagnostic: &Diagnostic) -> Option<String> {
        Some(path::join(&self.builder.run.files.working_folder(), &diagnostic.place.as_ref()?.file))
    }

    fn take_warnings(&mut self, of_bases: bool) {
        // A left-out file is listed as not checked, and an overlay may be what uses a base's var.
        let is_fault =
            |warning: &Diagnostic| warning.code != Code::NeedsKey && !(of_bases && warning.code == Code::UnusedVar);
        self.diagnostics.extend(self.builder.run.take_warnings().into_iter().filter(is_fault));
    }

    fn accept(&mut self, folder: &'a str, built: Built, is_base: bool) {
        let run = self.builder.run;
        let is_partial = built.is_partial;
        if is_partial {
            self.excused.insert(folder);
            self.excused.extend(self.survey.used_by(&[folder]));
        }
        // An overlay, or a file that could not be read, may add the key.
        let missing_keys = built.missing_keys.iter().filter(|_| !is_partial && !is_base);
        self.diagnostics
            .extend(missing_keys.chain(&built.leftovers).map(|fault| run.diagnostic(fault, Severity::Error)));
        if !is_base {
            self.diagnostics.extend(built.validation.faults.iter().map(|fault| run.diagnostic(fault, Severity::Error)));
            self.coverage.add(built.validation.coverage);
        }
        self.covered.extend(built.inputs);
    }

    fn reject(&mut self, folder: &'a str, fault: &Fault) {
        self.excused.extend(self.survey.used_by(&[folder]).into_iter().filter(|used| self.survey.is_component(used)));
        self.diagnostics.push(self.builder.run.diagnostic(fault, Severity::Error));
    }

    /// A component cannot be built alone, so of one that no build took in, only the form is checked.
    fn account_for_components(&mut self) {
        let used = self.survey.used_by(&self.survey.buildable());
        for folder in self.survey.found.iter().filter(|folder| !self.covered.contains(*folder)) {
            match &self.survey.outlines[folder].fault {
                Some(fault) => self.diagnostics.push(self.builder.run.diagnostic(fault, Severity::Error)),
                None if used.contains(folder.as_str()) => {
                    _ = self.unchecked.insert(folder.clone(), "every build that uses this component fails")
                }
                None => _ = self.unchecked.insert(folder.clone(), "no kustomization here uses this component"),
            }
        }
    }

    /// A shared patch or image rule is unused only if it matches in none of the builds that have it.
    fn drop_false_alarms(&mut self) {
        let run = self.builder.run;
        let key = |place: Place| (place.file, place.line, place.column);
        let matched: BTreeSet<_> =
            run.take_matched_rules().into_iter().filter_map(|pos| run.place(pos)).map(key).collect();
        let is_excused = |file: String| {
            let folder = path::parent(&file);
            // A component outside the checked paths has users that were not built.
            self.excused.contains(folder) || (self.survey.is_component(folder) && !self.survey.found.contains(folder))
        };
        let is_false = |diagnostic: &Diagnostic| {
            (diagnostic.code == Code::UnusedPatch || diagnostic.code == Code::UnusedImage)
                && (diagnostic.place.clone().is_some_and(|place| matched.contains(&key(place)))
                    || self.path_of(diagnostic).is_some_and(is_excused))
        };
        self.diagnostics = self.diagnostics.iter().filter(|diagnostic| !is_false(diagnostic)).cloned().collect();
    }
}
