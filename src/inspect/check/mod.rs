//! Finds the faults of a whole repository, without a key: its clusters, the overlays that none uses, and its files.

mod against;
mod clusters;
mod codes;
mod encryption;
mod overlays;
mod rendered;
mod report;
mod sarif;
mod tally;
mod unlisted;
mod waivers;

pub use against::first_difference;
pub use codes::{codes_page, explain_code};
pub use report::Report;

use base::Result;

use super::validate::Validator;
use crate::gitops::survey::Survey;
use crate::gitops::{Repository, Selection};
use crate::host::Severity;
use crate::kustomize::Options;
use crate::kustomize::build::Builder;
use crate::secrets::SecretMode;
use tally::Tally;
use waivers::Waiver;

/// Its paths are absolute.
pub struct CheckSettings<'a> {
    /// All that is at or below these is checked.
    pub paths: Vec<String>,
    pub selection: &'a Selection,
    /// Files and folders with CustomResourceDefinitions.
    pub schemas: Vec<String>,
    pub validates: bool,
    /// Called with the number of finished builds and the total.
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
}

/// The inputs that all parts of a check share. Each cluster, and each batch of overlays, has a run of its own.
struct Checker<'a> {
    /// Its run holds only what describes the repository.
    builder: Builder<'a>,
    settings: &'a CheckSettings<'a>,
    survey: Survey,
    /// It has the definitions that hold everywhere.
    validator: Option<Validator>,
}

/// The report holds the run's warnings. It fails only if the request or overseal.yaml is at fault.
pub fn check<'a>(builder: &'a Builder<'a>, settings: &'a CheckSettings<'a>) -> Result<Report> {
    let (run, selection) = (builder.run, settings.selection);
    let mut repository = Repository::open(run, &settings.paths, selection)?;
    let survey = match selection.clusters.is_empty() {
        true => std::mem::take(&mut repository.survey),
        false => Survey::of(run, &settings.paths)?,
    };
    let waivers: Vec<Waiver> = repository.config.check.ignore.iter().map(Waiver::read).collect::<Result<_>>()?;
    let mut validator = settings.validates.then(Validator::default);
    if let Some(validator) = &mut validator {
        let configured = repository.config.check.schemas.iter().map(|path| &**path);
        for path in configured.chain(settings.schemas.iter().map(String::as_str)) {
            validator.require_schemas(run, path)?;
        }
    }
    let options = Options {
        secrets: SecretMode::Redact,
        lint: true,
        record_history: true,
        masks_later: true,
        ..builder.options.clone()
    };
    let checker = Checker { builder: builder.with_options(options), settings, survey, validator };
    let (survey, mut tally) = (&checker.survey, Tally::default());

    let used = clusters::check(&checker, &repository, &mut tally)?;
    let is_whole = selection.clusters.is_empty() && selection.names.is_empty();
    if is_whole {
        overlays::check(&checker, &used, &mut tally);
        tally.add(run, &unlisted::warnings(run, survey, &tally.read), Severity::Warning);
    }
    tally.add(run, &survey.faults, Severity::Error);
    tally.add(run, &encryption::faults(run, &builder.services.keys, survey), Severity::Error);
    tally.diagnostics.extend(run.take_warnings());
    tally.drop_rules_that_may_match(run, survey, selection.names.is_empty());

    let buildable = if is_whole { survey.buildable() } else { Vec::new() };
    let mut report = Report {
        kustomizations: buildable.into_iter().map(|folder| run.files.label(folder)).collect(),
        clusters: repository.clusters.iter().map(|cluster| run.files.label(&cluster.entry)).collect(),
        units: tally.units,
        diagnostics: Vec::new(),
        waived: 0,
        not_checked: tally.unchecked.into_iter().collect(),
        validation: settings.validates.then_some(tally.coverage),
    };
    report.add(tally.diagnostics);
    report.waived = waivers::apply(run, &repository.top, &waivers, &mut report.diagnostics);
    Ok(report)
}
