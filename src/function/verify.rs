//! The last step of a pipeline: it makes sure that sops still decrypts what the other steps have left.

use base::{Code, Fault, Result};
use rustc_hash::FxHashMap;
use yaml::Node;

use super::item::{self, KEPT_MARK};
use super::kept;
use super::list::ResourceList;
use super::render::Call;
use crate::secrets::is_encrypted;
use crate::sops::{ENVELOPE_START, EncryptedFile, OpenOptions};

/// Sealed output that is broken fails the render. Kept output may be meant for Flux, so there it is a warning.
pub fn run(call: &Call, list: &ResourceList) -> Result<Vec<Node>> {
    let mut owners = FxHashMap::default();
    for output in list.items.iter().filter(|item| is_encrypted(item) && item::rendered_by(item).is_some()) {
        let document = item::as_in_file(output);
        if !is_kept(output) {
            decrypt(call, output, document)?;
        } else if kept::has_changed(call, &document) {
            call.run.warn(locate(call, output, kept::broken_mac(&describe(output), "a step changed it")));
        }
        output.for_each_scalar(&mut |value| {
            if value.text().starts_with(ENVELOPE_START) {
                owners.insert(value.text(), output);
            }
        });
    }
    for other in list.items.iter().filter(|item| !is_encrypted(item)) {
        let mut owner = None;
        other.for_each_scalar(&mut |value| owner = owner.or(owners.get(value.text())));
        let Some(owner) = owner else { continue };
        let (from, to) = (describe(owner), describe(other));
        let fault =
            fault!(UnreadableOutput, "a step copied ciphertext from {from} into {to}, where nothing decrypts it")
                .hint("refer to the Secret by name, or copy the value with `replacements` in a kustomization");
        if !is_kept(owner) {
            return Err(locate(call, other, fault));
        }
        call.run.warn(locate(call, other, fault));
    }
    Ok(list.items.clone())
}

fn is_kept(item: &Node) -> bool {
    item.at(&["sops", KEPT_MARK]).is_some()
}

fn describe(item: &Node) -> String {
    format!("{}/{}", item::kind(item), item::name(item))
}

fn locate(call: &Call, item: &Node, fault: Fault) -> Fault {
    let fault = fault.in_resource(describe(item));
    call.package.file_of(item).iter().fold(fault, |fault, file| fault.in_file(file))
}

fn decrypt(call: &Call, item: &Node, document: Node) -> Result<()> {
    let file = call.package.file_of(item).unwrap_or_default();
    let open = |encrypted: EncryptedFile| encrypted.open(call.run, call.builder.secrets().keys, OpenOptions::default());
    let opened = EncryptedFile::from_nodes(call.run, &file, &[document]).and_then(|read| read.map(open).transpose());
    match opened {
        Ok(_) => {}
        Err(cause) if cause.code == Code::SopsNoKey => {
            let warning = fault!(MacAtRisk, "{} is not verified, because this step has no key for it", describe(item));
            call.run.warn(locate(call, item, warning));
        }
        Err(cause) => {
            let fault = fault!(UnreadableOutput, "a step changed {}, and sops could not decrypt it", describe(item))
                .note(&cause.message)
                .hint("`macOnlyEncrypted: true` in the function's configuration lets a step change the clear fields")
                .hint("no step can change a secret value; use `exclude` to keep the resource from that step");
            return Err(locate(call, item, fault));
        }
    }
    Ok(())
}
