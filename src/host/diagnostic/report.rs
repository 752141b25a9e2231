//! Faults resolved to files and lines, as front ends receive them.

use base::{Fault, Pos, Provenance, Sources};
use serde::Serialize;

use super::snippet::Snippets;

/// Whether a [`Diagnostic`] stopped the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Severity {
    /// The work failed.
    Error,
    /// The work went on.
    Warning,
}

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Place {
    /// The file, relative to the working folder where it is near it.
    pub file: String,
    /// The line, from 1 at the top of the file. Absent where the whole file is meant.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub line: Option<usize>,
    /// The column in characters, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub column: Option<usize>,
    /// The text of the line, with anything that may be secret masked.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub snippet: Option<String>,
}

/// A further fact about a [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Note {
    /// The fact.
    pub message: String,
    /// The place that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub place: Option<Place>,
}

/// An error or a warning. It never holds a decrypted value or a key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Diagnostic {
    /// Error or warning.
    pub severity: Severity,
    /// A stable name for the kind of fault, such as `file-not-found`.
    pub code: &'static str,
    /// The cause, in one sentence.
    pub message: String,
    /// Where the cause is.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub place: Option<Place>,
    /// The resource at fault, as `Kind/name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub resource: Option<String>,
    /// The path of the field at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub field: Option<String>,
    /// Further facts and places.
    pub notes: Vec<Note>,
    /// The kustomization entries that led to the fault, innermost first.
    pub trace: Vec<Place>,
    /// What to try next.
    pub hints: Vec<String>,
}

impl Place {
    /// `label` turns a file's path into the name that the user knows it by.
    pub(crate) fn resolve(pos: Pos, sources: &Sources, label: &dyn Fn(&str) -> String) -> Option<Place> {
        let found = sources.locate(pos)?;
        let file = match &found.source.provenance {
            Provenance::File(path) => label(path),
            Provenance::Generated { label, .. } => label.clone(),
            Provenance::Embedded { .. } => return None,
        };
        Some(Place { file, line: Some(found.line), column: Some(found.column), snippet: None })
    }
}

impl Diagnostic {
    pub(crate) fn resolve(
        fault: &Fault,
        severity: Severity,
        sources: &Sources,
        label: &dyn Fn(&str) -> String,
    ) -> Diagnostic {
        Diagnostic::resolve_with(&Snippets::default(), fault, severity, sources, label)
    }

    pub(in crate::host) fn resolve_with(
        snippets: &Snippets,
        fault: &Fault,
        severity: Severity,
        sources: &Sources,
        label: &dyn Fn(&str) -> String,
    ) -> Diagnostic {
        let bare_place = |pos| Place::resolve(pos, sources, label);
        let place = |pos| {
            let snippet = sources.locate(pos).and_then(|found| snippets.line(&found.source, found.line));
            bare_place(pos).map(|place| Place { snippet, ..place })
        };
        let whole_file = |path: &String| Place { file: label(path), line: None, column: None, snippet: None };
        Diagnostic {
            severity,
            code: fault.code.as_str(),
            message: fault.message.clone(),
            place: place(fault.pos).or_else(|| fault.file.as_ref().map(whole_file)),
            resource: fault.resource.clone(),
            field: fault.field.clone(),
            notes: fault.notes.iter().map(|(pos, text)| Note { message: text.clone(), place: place(*pos) }).collect(),
            trace: fault.trace.iter().filter_map(|&pos| bare_place(pos)).collect(),
            hints: fault.hints.clone(),
        }
    }
}
