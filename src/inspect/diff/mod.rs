//! How two renders differ.

mod fields;
mod resources;
mod review;
mod revision;
mod summary;
mod text;
mod units;

use super::ClusterUnit;
use crate::gitops::{Destination, State};
use crate::host::Diagnostic;
use std::collections::BTreeMap;

pub use revision::{Base, diff_with_base};

use base::{Result, path};
use serde::Serialize;

use super::mask::Mask;
use super::pairing::Pairing;
use super::{ResourceName, ciphertext, with_unmasked_builds};
use crate::host::Run;
use crate::kustomize::build::{Builder, Output};
use fields::{Comparer, FieldChange};

/// Two builds to compare, each an absolute path or a URL. An absent one has no resources.
#[derive(Clone, Debug)]
pub struct Pair {
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "DiffReport"))]
#[serde(rename_all = "camelCase")]
pub struct Diff {
    /// Whether the builds were made without a key.
    pub redacted: bool,
    /// One for each overlay, changed or not, and one for each unit of a cluster that has changed.
    pub comparisons: Vec<Comparison>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(as = "Option<Vec<NotCompared>>", optional))]
    pub not_compared: Vec<NotCompared>,
    /// The warnings and errors of the working tree's units.
    #[serde(skip)]
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Comparison {
    /// This field and the next are absent for an overlay.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub unit: Option<ClusterUnit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub destination: Option<Destination>,
    pub before: Option<String>,
    pub after: Option<String>,
    /// Only those that differ.
    pub resources: Vec<ResourceChange>,
    /// Only for redacted builds, where a change in such a file may show nowhere else.
    pub encrypted_files: Vec<EncryptedFileChange>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(as = "Option<Vec<ImageChange>>", optional))]
    pub images: Vec<ImageChange>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(as = "Option<Vec<review::Warning>>", optional))]
    pub warnings: Vec<review::Warning>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "AnyChange"))]
pub enum Change {
    Added,
    Removed,
    Changed,
    /// A list has its items in another order.
    Reordered,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ResourceChange {
    #[cfg_attr(test, ts(type = r#""added" | "removed" | "changed""#))]
    pub change: Change,
    /// As it is afterwards, unless it is removed.
    pub resource: ResourceName,
    pub fields: Vec<FieldChange>,
    /// The whole of an added or removed resource.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub yaml: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct EncryptedFileChange {
    #[cfg_attr(test, ts(type = r#""added" | "removed" | "changed""#))]
    pub change: Change,
    pub file: String,
}

/// The versions of one image that only one side runs.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ImageChange {
    pub before: Vec<String>,
    pub after: Vec<String>,
}

/// A unit that one side, or both, could not render.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct NotCompared {
    #[serde(flatten)]
    pub unit: ClusterUnit,
    pub state: State,
    /// Only the earlier version is at fault.
    #[serde(rename = "inBase")]
    pub is_in_base: bool,
    pub reason: String,
}

impl Diff {
    fn new(comparer: Comparer) -> Diff {
        Diff {
            redacted: comparer.is_redacted,
            comparisons: Vec::new(),
            not_compared: Vec::new(),
            diagnostics: Vec::new(),
        }
    }

    /// A unit that only the working tree can render has changed too.
    pub fn has_changes(&self) -> bool {
        self.comparisons.iter().any(Comparison::has_changes) || self.not_compared.iter().any(|unit| unit.is_in_base)
    }
}

impl Comparison {
    fn has_changes(&self) -> bool {
        !(self.resources.is_empty() && self.encrypted_files.is_empty())
    }
}

/// Builds and compares two overlays.
pub fn diff(builder: &Builder, pair: &Pair, show_secrets: bool) -> Result<Diff> {
    let mask = Mask::unless(show_secrets);
    with_unmasked_builds(builder, mask, |builder| {
        let comparer = Comparer::new(builder, mask);
        Ok(Diff { comparisons: vec![compare_overlays(builder, comparer, pair, false)?], ..Diff::new(comparer) })
    })
}

fn compare_overlays(builder: &Builder, comparer: Comparer, pair: &Pair, is_update: bool) -> Result<Comparison> {
    let run = builder.run;
    let build = |target: &Option<String>| target.as_ref().map(|target| builder.build(target)).transpose();
    let (before, after) = (build(&pair.before)?, build(&pair.after)?);
    let (before, after) = (before.as_ref(), after.as_ref());
    let label = |output: &Output| run.files.label(&output.layer.folder);
    let [old, new] = [before, after].map(|output| output.map_or(&[][..], |output| &output.resources));
    Ok(Comparison {
        before: before.map(label),
        after: after.map(label),
        encrypted_files: if comparer.is_redacted { compare_encrypted_files(run, before, after) } else { Vec::new() },
        ..resources::compare(comparer, old, new, &resources::pair_across_overlays(old, new), is_update)?
    })
}

struct EncryptedInput<'a> {
    path: &'a str,
    /// The path from the build's folder.
    relative: String,
    content: Vec<u8>,
}

fn encrypted_inputs<'a>(run: &Run, output: Option<&'a Output>) -> Vec<EncryptedInput<'a>> {
    let Some(Output { layer, .. }) = output else { return Vec::new() };
    let by_path: BTreeMap<&str, _> = layer.all_inputs().into_iter().map(|input| (input.path.as_str(), input)).collect();
    let read = |(path, input)| {
        Some(EncryptedInput { path, content: ciphertext(run, input)?, relative: path::relative(path, &layer.folder) })
    };
    by_path.into_iter().filter_map(read).collect()
}

fn compare_encrypted_files(run: &Run, before: Option<&Output>, after: Option<&Output>) -> Vec<EncryptedFileChange> {
    let (before, after) = (encrypted_inputs(run, before), encrypted_inputs(run, after));
    let pairing =
        Pairing::new(&before, &after).by_equal(|file| Some(&file.relative)).by_equal(|file| Some(&file.content));
    let describe = |change, file: &EncryptedInput| EncryptedFileChange { change, file: run.files.label(file.path) };
    let present = after.iter().zip(&pairing.sources).filter_map(|(file, source)| match source {
        Some(source) => (before[*source].content != file.content).then(|| describe(Change::Changed, file)),
        None => Some(describe(Change::Added, file)),
    });
    present.chain(pairing.removed().map(|index| describe(Change::Removed, &before[index]))).collect()
}
