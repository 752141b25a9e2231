//! SOPS files in a build: what each secret mode does as files load and before resources are printed.

mod finish;
mod flux;
mod open;
pub mod placeholder;
mod redact;
mod seal;
mod sealing_keys;
mod validate;
pub mod vault;

use serde::Deserialize;

pub use finish::{Finished, Unfinished};
pub use flux::{bytes_under_key, decrypt_what_is_left, is_exempt};
pub use redact::{envelope_behind, leave_out_nameless};

use yaml::{Node, Secrecy};

use crate::host::{Run, SecretOrigin};
use crate::model::resource::Resource;
use crate::model::resource::secret::{LAST_APPLIED, SECTIONS, for_each_value, secret_key};
use crate::sops::Keys;

/// What a build does with SOPS files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "full", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SecretMode {
    /// Output the decrypted values.
    #[default]
    Decrypt,
    /// Render, and then encrypt the secret values again.
    Seal,
    /// Output REDACTED for each secret value. Needs no key.
    Redact,
    /// Leave the files encrypted, as kustomize does. Needs no key.
    Keep,
}

/// How one build treats secrets, and the keys that it has for that.
#[derive(Clone, Copy)]
pub struct Secrets<'a> {
    pub run: &'a Run<'a>,
    pub keys: &'a Keys,
    pub mode: SecretMode,
    pub ignore_mac: bool,
    /// The build is that of a Flux Kustomization.
    pub as_flux: bool,
    /// The build keeps track of where each value came from.
    pub record_history: bool,
    /// The build is for `explain`, `diff` or `check`, which mask values themselves.
    pub masks_later: bool,
    /// The build is for `check`, which shows no output.
    pub lint: bool,
}

/// The fields that tell one resource from another.
const IDENTITY: [&[&str]; 4] = [&["apiVersion"], &["kind"], &["metadata", "name"], &["metadata", "namespace"]];

/// Whether a finished resource may be written only to a file that no one but its owner can read.
fn holds_clear_secret(mode: SecretMode, resource: &Resource) -> bool {
    match mode {
        SecretMode::Decrypt => needs_protection(resource.root()),
        SecretMode::Keep => holds_marks(resource.root()),
        SecretMode::Seal | SecretMode::Redact => false,
    }
}

fn is_secret(root: &Node) -> bool {
    root.text_at(&["kind"]) == "Secret" && matches!(root.text_at(&["apiVersion"]), "v1" | "")
}

/// Whether a document still has its SOPS metadata.
pub fn is_encrypted(root: &Node) -> bool {
    root.at(&["sops", "mac"]).is_some()
}

/// SOPS leaves null and the empty string as they are.
fn is_blank(scalar: &Node) -> bool {
    scalar.is_null() || scalar.text().is_empty()
}

/// Whether the resource holds a secret value in clear text, wherever that came from.
fn needs_protection(root: &Node) -> bool {
    let mut root = root.clone();
    // What SOPS protects already is not hidden a second time.
    if is_encrypted(&root) || flux::holds_only_sops_files(&root) {
        for_each_value(&mut root, &mut |value| {
            if value.secrecy == Secrecy::UNENCRYPTED {
                value.secrecy = Secrecy::CLEAR;
            }
        });
    }
    holds_secret(&root) || secret_key(&root).is_some()
}

fn holds_secret(node: &Node) -> bool {
    let mut found = false;
    node.for_each_scalar(&mut |value| found |= value.secrecy.is_secret() && !is_blank(value));
    found
}

/// The marks of the decrypted and stored values in and below `node`.
fn marks(node: &Node) -> Vec<Secrecy> {
    let mut marks = Vec::new();
    node.for_each_scalar(&mut |value| {
        if value.secrecy.index().is_some() && !is_blank(value) && marks.last() != Some(&value.secrecy) {
            marks.push(value.secrecy);
        }
    });
    marks
}

/// Whether any value in or below `node` came out of a SOPS file.
fn holds_decrypted(run: &Run, node: &Node) -> bool {
    let marks = marks(node);
    !marks.is_empty() && run.ledger.origins(marks).iter().any(|origin| matches!(origin, SecretOrigin::Sops(_)))
}

fn holds_marks(node: &Node) -> bool {
    !marks(node).is_empty()
}
