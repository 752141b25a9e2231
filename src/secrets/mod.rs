//! SOPS files in a build: what each secret mode does as files load and before resources are printed.

mod fan_out;
mod flux;
mod godotenv;
mod ksops;
mod open;
pub mod placeholder;
mod redact;
mod seal;
mod sealing_keys;
mod state;
mod validate;

pub use flux::{decrypt_what_is_left, is_exempt};
#[cfg(fuzzing)]
pub use godotenv::parse_godotenv;
pub use ksops::{is_ksops, run_ksops};
pub use open::{documents, open};
pub use redact::{excuse, lacks_files, leave_out_nameless};
pub use seal::{annotate, keep_if_unchanged};
pub use state::State;

use base::Result;
use yaml::{Node, Secrecy};

use crate::host::{SecretOrigin, Session};
use crate::kustomize::load::Folder;
use crate::kustomize::{Options, SecretMode};
use crate::model::resource::secret::{LAST_APPLIED, SECTIONS, for_each_value};
use crate::model::resource::{Resource, ResourceSet, StepKind};

/// The fields that tell one resource from another.
const IDENTITY: [&[&str]; 4] = [&["apiVersion"], &["kind"], &["metadata", "name"], &["metadata", "namespace"]];

/// What a generator with this configuration yields, if it is ksops.
pub fn ksops(folder: &Folder, config: &Resource) -> Result<Option<Vec<Resource>>> {
    is_ksops(config.root()).then(|| run_ksops(folder, config.root())).transpose()
}

/// Runs once at the top of a build, before hash suffixes and name references are settled.
pub fn before_references(folder: &Folder, set: &mut ResourceSet) -> Result<()> {
    fan_out::apply(folder, set)?;
    mark_clear_values(folder, set)
}

/// Runs before steps that copy fields. Where a mode hides all values of Secrets, it must hide the copies of those that
/// were never encrypted too.
///
/// The mark is one of the ledger's, so that sealing and redaction act on it. A build that keeps a history is only shown,
/// and there the values already have [`Secrecy::UNENCRYPTED`], which masks them and their copies but changes no text.
pub fn mark_clear_values(folder: &Folder, set: &mut ResourceSet) -> Result<()> {
    if !matches!(folder.options.secrets, SecretMode::Seal | SecretMode::Redact) || folder.options.record_history {
        return Ok(());
    }
    let secrecy = folder.session.ledger.register(SecretOrigin::Store);
    let mark = |root: &mut Node| {
        for_each_value(root, &mut |value| {
            if !value.secrecy.is_secret() {
                value.secrecy = secrecy;
            }
        });
        Ok(())
    };
    let secrets = set.find(None, |resource| has_clear_values(resource.root()));
    secrets.into_iter().try_for_each(|each| set.update(each, |it| it.edit(StepKind::Output.at(it.pos()), mark)))
}

/// Runs last, on the resources in their final order.
pub fn finish(folder: &Folder, resources: &mut [Resource]) -> Result<()> {
    let mode = folder.options.secrets;
    for resource in resources.iter_mut() {
        if mode != SecretMode::Keep {
            flux::decrypt_what_is_left(folder, resource)?;
        }
        validate::check(folder, resource);
    }
    match mode {
        SecretMode::Keep => Ok(()),
        SecretMode::Redact => redact::apply(folder, resources),
        SecretMode::Seal => seal::apply(folder, resources, |root| has_clear_values(root) || holds_marks(root)),
        // An overlay may have exempted a resource that had been decrypted by then.
        SecretMode::Decrypt => seal::apply(folder, resources, |root| flux::is_exempt(root) && holds_marks(root)),
    }
}

/// Whether a finished resource is for its owner's eyes only.
pub fn holds_clear_secret(options: &Options, resource: &Resource) -> bool {
    match options.secrets {
        SecretMode::Decrypt => has_clear_values(resource.root()) || holds_marks(resource.root()),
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

/// Whether this is a Secret with a value that is not encrypted, wherever that came from.
fn has_clear_values(root: &Node) -> bool {
    let mut found = false;
    if is_secret(root) && !is_encrypted(root) && !flux::holds_only_sops_files(root) {
        let sections = SECTIONS.iter().filter_map(|section| root.get(section));
        sections.for_each(|section| section.for_each_scalar(&mut |value| found |= !is_blank(value)));
    }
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
fn holds_decrypted(session: &Session, node: &Node) -> bool {
    let marks = marks(node);
    !marks.is_empty() && session.ledger.origins(marks).iter().any(|origin| matches!(origin, SecretOrigin::Sops(_)))
}

fn holds_marks(node: &Node) -> bool {
    !marks(node).is_empty()
}
