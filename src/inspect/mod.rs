//! Shows what a build does: [`explain`] traces a value, [`diff`] compares two renders and [`check`] finds faults.
//!
//! Each returns data that serialises to JSON and whose `Display` is the text of its command.

mod address;
mod check;
#[cfg(feature = "wasm")]
mod clear;
mod diff;
mod explain;
mod images;
mod list;
mod mask;
mod pairing;
mod traps;
mod validate;

use std::fmt;

use serde::Serialize;

pub use check::{CheckSettings, Report, check, codes_page, explain_code, first_difference};
#[cfg(feature = "wasm")]
pub use clear::clear_secrets;
pub use diff::{Base, Diff, Pair, diff, diff_with_base};
pub use explain::{Explanation, Query, explain, explain_in_cluster};
pub use list::{Listing, list};

use base::{Code, Result};
use yaml::Node;

use crate::gitops::UnitId;
use crate::host::Run;
use crate::kustomize::Options;
use crate::kustomize::build::Builder;
use crate::kustomize::load::Input;
use crate::model::resource::Resource;
use crate::secrets::SecretMode;
use crate::sops;
use mask::Mask;

/// The version of the JSON that the three commands print.
pub const FORMAT_VERSION: u32 = 1;

/// A unit, and the cluster that it belongs to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ClusterUnit {
    /// The cluster's entry, from the repository's top. An overlay has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    #[serde(flatten)]
    pub id: UnitId,
}

impl fmt::Display for ClusterUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cluster {
            Some(cluster) => write!(f, "{} in {cluster}", self.id),
            None => self.id.fmt(f),
        }
    }
}

/// A rendered resource's identity.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ResourceName {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    #[cfg_attr(test, ts(as = "Option<String>", optional))]
    pub namespace: String,
}

impl ResourceName {
    fn of(resource: &Resource, mask: Mask) -> ResourceName {
        let text = |keys: &[&str]| {
            let field = resource.root().at(keys).filter(|field| !field.is_null());
            field.map_or("", |field| mask.text(field)).to_owned()
        };
        ResourceName {
            api_version: text(&["apiVersion"]),
            kind: text(&["kind"]),
            name: text(&["metadata", "name"]),
            namespace: text(&["metadata", "namespace"]),
        }
    }
}

/// The form that `explain` takes a resource in.
impl fmt::Display for ResourceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        f.write_str(&one_line(&format!("{}{slash}{}/{}", self.namespace, self.kind, self.name)))
    }
}

/// `document` with a marker in place of each secret value.
pub fn masked(document: &Node) -> Node {
    let mut masked = Mask::Secrets.apply(document);
    crate::model::resource::secret::redact_keys(&mut masked);
    masked
}

/// Runs `work` on builds that are repeatable, and leave masking to the caller. Unless secrets are to be shown, a missing
/// key makes it start again on redacted builds.
fn with_unmasked_builds<T>(builder: &Builder, mask: Mask, work: impl Fn(&Builder) -> Result<T>) -> Result<T> {
    let mut options = builder.options.clone();
    // Random values and dates would differ between any two renders.
    options.helm.frozen_at = Some(builder.run.host.now());
    let run = |secrets| work(&builder.with_options(Options { secrets, masks_later: true, ..options.clone() }));
    // Sealing writes new ciphertext each time, and adds nothing to see.
    let mode = if options.secrets == SecretMode::Seal { SecretMode::Decrypt } else { options.secrets };
    match run(mode) {
        Err(fault) if fault.code == Code::SopsNoKey && mask == Mask::Secrets => run(SecretMode::Redact),
        outcome => outcome,
    }
}

/// The content of `input`, if it is a SOPS file.
fn ciphertext(run: &Run, input: &Input) -> Option<Vec<u8>> {
    let content = input.layer.is_none().then(|| run.files.read(&input.path).ok())??;
    sops::is_encrypted(&input.path, &content).then_some(content)
}

/// Visits `node` and all that it holds, outermost first.
fn for_each_node<'a>(node: &'a Node, visit: &mut dyn FnMut(&'a Node)) {
    visit(node);
    node.items().iter().for_each(|item| for_each_node(item, visit));
    node.entries().iter().for_each(|entry| for_each_node(&entry.value, visit));
}

/// Not empty, and no stand-in for what Vault, Flux or SOPS supplies.
fn is_real_value(text: &str) -> bool {
    let text = text.trim();
    let is_stand_in = [("<", ">"), ("${", "}"), ("ENC[", "]")]
        .iter()
        .any(|(open, close)| text.starts_with(open) && text.ends_with(close));
    !(text.is_empty() || is_stand_in)
}

/// Escapes line breaks and other control characters, so that a name cannot pose as a line of the report.
fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    text.chars().for_each(|each| if each.is_control() { line.extend(each.escape_default()) } else { line.push(each) });
    line
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
