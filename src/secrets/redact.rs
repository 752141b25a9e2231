//! Builds without a key: a marker stands for each secret value.

use base::{Code, Fault, Result};
use yaml::Node;

use super::{IDENTITY, fan_out, for_each_value, has_clear_values, holds_decrypted, holds_marks, is_blank, marks};
use crate::host::SecretOrigin;
use crate::kustomize::SecretMode;
use crate::kustomize::load::Folder;
use crate::model::resource::metadata::{self, BEHAVIOR, NEEDS_HASH};
use crate::model::resource::{Resource, StepKind};
use crate::sops::REDACTED;

/// Whether markers have replaced something in this document that steers the build.
pub fn needs_key(root: &Node) -> bool {
    let identity = IDENTITY.iter().filter_map(|path| root.at(path));
    let annotations = [BEHAVIOR, NEEDS_HASH, fan_out::NAMESPACES, fan_out::SELECTOR];
    let annotations = annotations.iter().filter_map(|key| metadata::annotation(root, key));
    // A replacement has no kind.
    let replacement = ["source", "targets"].iter().filter(|_| root.get("kind").is_none()).filter_map(|it| root.get(it));
    let items = root.get("items").filter(|_| root.text_at(&["kind"]).ends_with("List")).map_or(&[][..], Node::items);
    root.secrecy.is_secret()
        || identity.chain(annotations).chain(replacement).any(holds_marks)
        || items.iter().any(needs_key)
}

pub fn leave_out(folder: &Folder, path: &str) {
    folder.session.secrets.records().left_out.insert(path.to_owned());
    let warning = fault!(NeedsKey, "`{}` is left out: it needs a key", folder.label(path))
        .in_file(path)
        .note("a kind, a name or another field that steers the build is encrypted")
        .hint("with `encrypted_regex: ^(data|stringData)$` in `.sops.yaml`, only a Secret's values are");
    folder.session.warn(warning);
}

/// Leaves out an env file that was encrypted whole, names and all, so that its `text` is one marker.
pub fn leave_out_nameless(folder: &Folder, path: &str, text: &str) -> bool {
    let is_nameless = folder.options.secrets == SecretMode::Redact && text == REDACTED;
    if is_nameless {
        leave_out(folder, path);
    }
    is_nameless
}

/// Whether a file was left out of what this kustomization has gathered.
pub fn lacks_files(folder: &Folder) -> bool {
    let left_out = folder.session.secrets.left_out();
    !left_out.is_empty() && folder.has_read(&|input| left_out.contains(&input.path))
}

/// Passes over a step that misses something which a left-out file may hold.
pub fn excuse(folder: &Folder, outcome: Result<()>) -> Result<()> {
    outcome.or_else(|fault| match fault.code {
        Code::TargetNotFound | Code::FieldNotFound | Code::PatchTestFailed if lacks_files(folder) => Ok(()),
        _ => Err(fault),
    })
}

/// Values from SOPS files are markers already. This covers those that no key protected.
pub fn apply(folder: &Folder, resources: &mut [Resource]) -> Result<()> {
    let (session, mut has_hashed_markers) = (folder.session, false);
    let is_stored = |marks| session.ledger.origins(marks).iter().any(|origin| matches!(origin, SecretOrigin::Store));
    let redact = |value: &mut Node| {
        if !is_blank(value) {
            *value = Node::string(REDACTED, value.pos).with_secrecy(value.secrecy);
        }
    };
    for resource in resources {
        let (has_values, marks) = (has_clear_values(resource.root()), marks(resource.root()));
        has_hashed_markers |= resource.lineage.needs_hash && holds_decrypted(session, resource.root());
        // `explain` and `diff` mask these values themselves, and must see whether they change.
        if folder.options.record_history || (!has_values && !is_stored(marks)) {
            continue;
        }
        resource.edit(StepKind::Output.at(resource.pos()), |root| {
            if has_values {
                for_each_value(root, &mut |value| redact(value));
            }
            root.for_each_scalar_mut(&mut |value| {
                if value.secrecy.is_secret() && is_stored(vec![value.secrecy]) {
                    redact(value);
                }
            });
            Ok(())
        })?;
    }
    if has_hashed_markers && !folder.options.lint {
        let notice = "secrets are redacted, so hash suffixes may differ from those of a decrypted build";
        session.warn(Fault::new(Code::RedactedHash, notice));
    }
    Ok(())
}
