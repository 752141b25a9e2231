//! How two renders differ.

mod fields;
mod text;

use std::collections::BTreeMap;

use base::{Result, path};
use serde::Serialize;
use yaml::{Dialect, Node};

use super::mask::Mask;
use super::pairing::Pairing;
use super::{ResourceName, ciphertext, with_history};
use crate::host::Run;
use crate::kustomize::build::{Builder, Output};
use crate::model::resource::Resource;
use crate::secrets::SecretMode;
use fields::{Comparer, FieldChange};

/// The length of `-` and a hash suffix.
const SUFFIX_LENGTH: usize = 11;

/// Two builds to compare, each an absolute path or a URL. An absent one has no resources.
#[derive(Clone, Debug)]
pub struct Pair {
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "DiffReport"))]
pub struct Diff {
    /// Whether the builds were made without a key.
    pub redacted: bool,
    /// One for each pair, changed or not.
    pub comparisons: Vec<Comparison>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Comparison {
    pub before: Option<String>,
    pub after: Option<String>,
    /// Only those that differ.
    pub resources: Vec<ResourceChange>,
    /// Only for redacted builds, where a change in such a file may show nowhere else.
    pub encrypted_files: Vec<FileChange>,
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
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "EncryptedFileChange"))]
pub struct FileChange {
    #[cfg_attr(test, ts(type = r#""added" | "removed" | "changed""#))]
    pub change: Change,
    pub file: String,
}

impl Diff {
    pub fn has_changes(&self) -> bool {
        self.comparisons.iter().any(Comparison::has_changes)
    }
}

impl Comparison {
    fn has_changes(&self) -> bool {
        !(self.resources.is_empty() && self.encrypted_files.is_empty())
    }
}

/// Builds and compares each pair.
pub fn diff(builder: &Builder, pairs: &[Pair], show_secrets: bool) -> Result<Diff> {
    let run = builder.run;
    let mask = Mask::unless(show_secrets);
    with_history(builder, mask, |builder| {
        let comparisons = run.map_parallel(pairs, |pair| compare(builder, pair, mask));
        let redacted = builder.options.secrets == SecretMode::Redact;
        Ok(Diff { redacted, comparisons: comparisons.into_iter().collect::<Result<_>>()? })
    })
}

fn compare(builder: &Builder, pair: &Pair, mask: Mask) -> Result<Comparison> {
    let run = builder.run;
    let build = |target: &Option<String>| target.as_ref().map(|target| builder.build(target)).transpose();
    let (before, after) = (build(&pair.before)?, build(&pair.after)?);
    let (before, after) = (before.as_ref(), after.as_ref());
    let label = |output: &Output| run.files.label(&output.layer.folder);
    let [old, new] = [before, after].map(|output| output.map_or(&[][..], |output| &output.resources));
    let is_redacted = builder.options.secrets == SecretMode::Redact;
    Ok(Comparison {
        before: before.map(label),
        after: after.map(label),
        resources: compare_resources(Comparer { run, mask, is_redacted }, old, new)?,
        encrypted_files: if is_redacted { compare_encrypted_files(run, before, after) } else { Vec::new() },
    })
}

fn name_without_hash(resource: &Resource) -> &str {
    let name = resource.id().name.as_str();
    let length = name.len().saturating_sub(if resource.lineage.needs_hash { SUFFIX_LENGTH } else { 0 });
    name.get(..length).unwrap_or(name)
}

/// Two overlays give one resource different names and namespaces, so its first identity counts where its last fails.
fn pair_resources<'a>(before: &'a [Resource], after: &'a [Resource]) -> Pairing<'a, Resource> {
    let key = |resource: &'a Resource, namespace: &'a str, name: &'a str| {
        let id = resource.id().borrow();
        Some((id.group, id.kind, namespace, name))
    };
    let namespace = |resource: &'a Resource| resource.id().borrow().effective_namespace();
    Pairing::new(before, after)
        .by_equal(|each| key(each, namespace(each), &each.id().name))
        .by_unique(|each| key(each, namespace(each), name_without_hash(each)))
        .by_unique(|each| key(each, namespace(each), each.original_id().name))
        .by_unique(|each| key(each, each.original_id().effective_namespace(), each.original_id().name))
        .by_unique(|each| key(each, "", each.original_id().name))
}

/// The document as the cluster would receive it.
fn normal_form(resource: &Resource) -> Result<Node> {
    Ok(resource.for_showing(yaml::through_json(resource.root(), Dialect::Resource)?))
}

fn compare_resources(comparer: Comparer, before: &[Resource], after: &[Resource]) -> Result<Vec<ResourceChange>> {
    let mask = comparer.mask;
    let whole = |change, resource: &Resource| -> Result<ResourceChange> {
        let yaml = Some(mask.yaml(&normal_form(resource)?));
        Ok(ResourceChange { change, resource: ResourceName::of(resource, mask), fields: Vec::new(), yaml })
    };
    let pairing = pair_resources(before, after);
    let mut changes = Vec::new();
    for (resource, source) in after.iter().zip(&pairing.sources) {
        let Some(source) = source else {
            changes.push(whole(Change::Added, resource)?);
            continue;
        };
        let fields = comparer.documents(&normal_form(&before[*source])?, &normal_form(resource)?);
        if !fields.is_empty() {
            let resource = ResourceName::of(resource, mask);
            changes.push(ResourceChange { change: Change::Changed, resource, fields, yaml: None });
        }
    }
    for index in pairing.removed() {
        changes.push(whole(Change::Removed, &before[index])?);
    }
    Ok(changes)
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

fn compare_encrypted_files(run: &Run, before: Option<&Output>, after: Option<&Output>) -> Vec<FileChange> {
    let (before, after) = (encrypted_inputs(run, before), encrypted_inputs(run, after));
    let pairing =
        Pairing::new(&before, &after).by_equal(|file| Some(&file.relative)).by_equal(|file| Some(&file.content));
    let describe = |change, file: &EncryptedInput| FileChange { change, file: run.files.label(file.path) };
    let present = after.iter().zip(&pairing.sources).filter_map(|(file, source)| match source {
        Some(source) => (before[*source].content != file.content).then(|| describe(Change::Changed, file)),
        None => Some(describe(Change::Added, file)),
    });
    present.chain(pairing.removed().map(|index| describe(Change::Removed, &before[index]))).collect()
}
