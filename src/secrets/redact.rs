//! Builds without a key: a marker stands for each secret value.

use crate::model::resource::secret::redact_keys;
use base::{Code, Fault, Result};
use yaml::{Node, REDACTED};

use super::{IDENTITY, Secrets, for_each_value, holds_decrypted, holds_marks, is_blank, is_secret, needs_protection};
use crate::host::{Run, SecretOrigin};
use crate::model::resource::metadata::{self, BEHAVIOR, FAN_OUT_NAMESPACES, FAN_OUT_SELECTOR, NEEDS_HASH};
use crate::model::resource::{Resource, StepKind};
use crate::secrets::SecretMode;

/// Whether markers have replaced something in this document that the build depends on.
pub fn needs_key(root: &Node) -> bool {
    let identity = IDENTITY.iter().filter_map(|path| root.at(path));
    let annotations = [BEHAVIOR, NEEDS_HASH, FAN_OUT_NAMESPACES, FAN_OUT_SELECTOR];
    let annotations = annotations.iter().filter_map(|key| metadata::annotation(root, key));
    // A replacement has no kind.
    let replacement = ["source", "targets"].iter().filter(|_| root.get("kind").is_none()).filter_map(|it| root.get(it));
    let items = root.get("items").filter(|_| root.text_at(&["kind"]).ends_with("List")).map_or(&[][..], Node::items);
    root.secrecy.is_secret()
        || identity.chain(annotations).chain(replacement).any(holds_marks)
        || items.iter().any(needs_key)
}

pub fn leave_out(run: &Run, path: &str) {
    run.ledger.leave_out(path);
    let warning = fault!(NeedsKey, "`{}` is left out: it needs a key", run.files.label(path))
        .in_file(path)
        .note("a kind, a name or another field that the build depends on is encrypted")
        .hint("with `encrypted_regex: ^(data|stringData)$` in `.sops.yaml`, only a Secret's values are encrypted");
    run.warn(warning);
}

/// Leaves out an env file that was encrypted whole, names and all, so that its `text` is one marker.
pub fn leave_out_nameless(secrets: Secrets, path: &str, text: &str) -> bool {
    let is_nameless = secrets.mode == SecretMode::Redact && text == REDACTED;
    if is_nameless {
        leave_out(secrets.run, path);
    }
    is_nameless
}

/// The `ENC[...]` text that a redacted value stands for. An edit with sops keeps it unless the value changes.
pub fn envelope_behind(run: &Run, scalar: &Node) -> Option<String> {
    let envelope_at = |pos| {
        let source = run.sources.containing(pos)?;
        let from_value = source.text.get(source.offset(pos)..)?.lines().next()?;
        Some(from_value.split_once("ENC[")?.1.split_once(']')?.0.to_owned())
    };
    let scalar = Some(scalar).filter(|scalar| scalar.secrecy.is_secret())?;
    run.printed_values(scalar).into_iter().chain([scalar.pos]).filter_map(envelope_at).reduce(|all, next| all + &next)
}

/// Values from SOPS files are markers already. This covers those that no key protected.
pub fn apply(secrets: Secrets, resources: &mut [Resource]) -> Result<()> {
    let (run, mut has_hashed_markers) = (secrets.run, false);
    let is_stored = |marks| run.ledger.origins(marks).iter().any(|origin| matches!(origin, SecretOrigin::Store));
    for resource in resources {
        has_hashed_markers |= resource.lineage.needs_hash && holds_decrypted(run, resource.root());
        if secrets.masks_later || !needs_protection(resource.root()) {
            continue;
        }
        resource.edit(StepKind::Output.at(resource.pos()), |root| {
            let redact = |value: &mut Node| *value = Node::string(REDACTED, value.pos).with_secrecy(value.secrecy);
            // A generator has encoded the markers that it read.
            if is_secret(root) {
                for_each_value(root, &mut |value| {
                    if !is_blank(value) {
                        redact(value);
                    }
                });
            }
            root.for_each_scalar_mut(&mut |value| {
                if value.secrecy.is_secret() && !is_blank(value) && is_stored([value.secrecy]) {
                    redact(value);
                }
            });
            redact_keys(root);
            Ok(())
        })?;
    }
    if has_hashed_markers && !secrets.lint {
        let notice = "secrets are redacted, so hash suffixes may differ from those of a decrypted build";
        run.warn(Fault::new(Code::RedactedHash, notice));
    }
    Ok(())
}
