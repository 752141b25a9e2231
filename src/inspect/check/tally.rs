//! What a check has found so far. It holds no position, so it outlives the runs that add to it.

use std::collections::BTreeSet;

use base::{Code, Fault, path};

use super::rendered;
use super::report::Unchecked;
use crate::gitops::survey::Survey;
use crate::host::{Diagnostic, Place, Run, Severity};
use crate::inspect::traps;
use crate::inspect::validate::{Coverage, Validator};
use crate::model::resource::Resource;

#[derive(Default)]
pub struct Tally {
    pub diagnostics: Vec<Diagnostic>,
    pub unchecked: BTreeSet<Unchecked>,
    pub coverage: Coverage,
    pub units: usize,
    /// Each file and folder that a successful build read.
    pub read: BTreeSet<String>,
    /// The folders whose rules may match in a build that could not be seen whole.
    pub incomplete: BTreeSet<String>,
    /// Where the patches, replacements and image rules are that matched something.
    matched: BTreeSet<(String, Option<usize>, Option<usize>)>,
}

/// What one unit's resources show.
#[derive(Default)]
pub struct Examined {
    errors: Vec<Fault>,
    warnings: Vec<Fault>,
    coverage: Coverage,
}

impl Examined {
    /// A unit `lacks_files` if one was left out because it needs a key. That file may hold whatever seems to be
    /// missing.
    pub fn of(resources: &[Resource], validator: Option<&Validator>, lacks_files: bool) -> Examined {
        let mut examined = Examined::of_base(resources);
        if let Some(validator) = validator {
            let findings = validator.validate(resources, lacks_files);
            examined.errors.extend(findings.faults);
            examined.coverage = findings.coverage;
        }
        if !lacks_files {
            examined.errors.extend(rendered::missing_keys(resources));
            examined.warnings = traps::find(resources);
        }
        examined
    }

    /// A base need not make sense alone, since an overlay may add what it lacks.
    pub fn of_base(resources: &[Resource]) -> Examined {
        Examined { errors: rendered::leftover_ciphertext(resources), ..Examined::default() }
    }
}

fn key(place: Place) -> (String, Option<usize>, Option<usize>) {
    (place.file, place.line, place.column)
}

impl Tally {
    pub fn add(&mut self, run: &Run, faults: &[Fault], severity: Severity) {
        self.diagnostics.extend(faults.iter().map(|fault| run.diagnostic(fault, severity)));
    }

    pub fn add_examined(&mut self, run: &Run, examined: Examined) {
        self.add(run, &examined.errors, Severity::Error);
        self.add(run, &examined.warnings, Severity::Warning);
        self.coverage.add(examined.coverage);
    }

    /// A file that is left out is listed as not checked, and validation reports what is invalid, so neither is repeated.
    pub fn add_warnings(&mut self, warnings: impl IntoIterator<Item = Diagnostic>) {
        self.diagnostics
            .extend(warnings.into_iter().filter(|it| it.code != Code::NeedsKey && it.code != Code::InvalidResource));
    }

    /// Keeps what `run` has noted, before it ends.
    pub fn close(&mut self, run: &Run) {
        let matched: BTreeSet<_> = run.take_matched_rules().into_iter().collect();
        self.matched.extend(matched.into_iter().filter_map(|pos| run.place(pos)).map(key));
        for file in run.ledger.left_out() {
            self.leave_out(run, &file, "its kind or name is encrypted, so it needs a key");
        }
    }

    pub fn leave_out(&mut self, run: &Run, path: &str, reason: &'static str) {
        self.unchecked.insert(Unchecked { path: run.files.label(path), unit: None, reason });
    }

    /// A shared rule is unused only if it matches in none of the builds that have it.
    pub fn drop_rules_that_may_match(&mut self, run: &Run, survey: &Survey, has_seen_all_units: bool) {
        let may_match = |place: &Place| {
            let file = path::join(&run.files.working_folder(), &place.file);
            let folder = path::parent(&file);
            // A component outside the checked paths has users that were not built.
            let has_other_users = survey.is_component(folder) && !survey.found.contains(folder);
            self.matched.contains(&key(place.clone())) || self.incomplete.contains(folder) || has_other_users
        };
        self.diagnostics.retain(|each| {
            let is_about_rule =
                [Code::UnusedPatch, Code::UnusedImage, Code::UnusedReplacement].iter().any(|it| each.code == *it);
            !is_about_rule || (has_seen_all_units && !each.place.as_ref().is_some_and(may_match))
        });
    }
}
