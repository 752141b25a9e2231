//! What `check` found.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use base::Code;
use serde::Serialize;

use crate::host::{Diagnostic, Severity};
use crate::inspect::validate::Coverage;
use crate::inspect::{counted, one_line};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "CheckResult"))]
pub struct Report {
    /// The folders of the kustomizations that were found, without the components.
    pub kustomizations: Vec<String>,
    /// The entry folders of the clusters.
    pub clusters: Vec<String>,
    /// How many units they have.
    pub units: usize,
    /// By file and line, each once however many builds ran into it.
    pub diagnostics: Vec<Diagnostic>,
    /// How many more there are, which the repository has waived.
    pub waived: usize,
    pub not_checked: Vec<Unchecked>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub validation: Option<Coverage>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Unchecked {
    /// For a unit, the entry of its cluster.
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub unit: Option<String>,
    pub reason: &'static str,
}

impl Report {
    pub fn add(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        let key = |each: &Diagnostic| {
            let place = each.place.as_ref().map(|place| (place.file.clone(), place.line, place.column));
            (place, each.code, each.message.clone())
        };
        self.diagnostics.extend(diagnostics);
        self.diagnostics.sort_by_cached_key(key);
        self.diagnostics.dedup_by_key(|each| key(each));
        // A build warns of some faults of a Secret that validation reports as errors.
        let errors = self.diagnostics.iter().filter(|each| each.code == Code::InvalidResource);
        let invalid: BTreeSet<_> = errors.filter_map(|each| each.resource.clone()).collect();
        let is_repeated = |each: &Diagnostic| each.resource.as_ref().is_some_and(|name| invalid.contains(name));
        self.diagnostics.retain(|each| each.code != Code::InvalidSecret || !is_repeated(each));
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity).count()
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.diagnostics.iter().try_for_each(|diagnostic| writeln!(f, "{diagnostic}\n"))?;
        for Unchecked { path, unit, reason } in &self.not_checked {
            let subject = unit.as_ref().map_or_else(|| path.clone(), |unit| format!("{unit} of {path}"));
            writeln!(f, "not checked: {}: {reason}", one_line(&subject))?;
        }
        if let Some(coverage) = &self.validation {
            write!(f, "{coverage}")?;
        }
        let (errors, warnings) = (self.count(Severity::Error), self.count(Severity::Warning));
        let mut subjects = Vec::new();
        if !self.clusters.is_empty() {
            subjects.extend([counted(self.clusters.len(), "cluster"), counted(self.units, "unit")]);
        }
        if self.clusters.is_empty() || !self.kustomizations.is_empty() {
            subjects.push(counted(self.kustomizations.len(), "kustomization"));
        }
        let waived = if self.waived > 0 { format!(", {} waived", self.waived) } else { String::new() };
        writeln!(f, "{}: {}, {}{waived}", subjects.join(", "), counted(errors, "error"), counted(warnings, "warning"))
    }
}
