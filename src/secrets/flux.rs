//! What Flux does with SOPS content once a build is done, and what it exempts.

use base::go::decode_base64;
use base::{Context, Pos, Result, holds};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use yaml::Node;
use zeroize::Zeroizing;

use super::{SECTIONS, Secrets, holds_decrypted, is_encrypted, is_secret};
use crate::host::File;
use crate::model::resource::{Resource, StepKind, metadata};
use crate::sops::{self, ENVELOPE_START, Opened, Secret, Store};

const DECRYPT: &str = "kustomize.toolkit.fluxcd.io/decrypt";

/// Whether the resource is to be decrypted by an operator in the cluster.
pub fn is_exempt(root: &Node) -> bool {
    metadata::annotation(root, DECRYPT)
        .is_some_and(|value| !value.secrecy.is_secret() && value.text().eq_ignore_ascii_case("disabled"))
}

/// A test that needs no parsing.
pub fn may_exempt(file: &[u8]) -> bool {
    yaml::decode_text_lossy(file).contains(DECRYPT)
}

/// Whether this is an exempt Secret whose values are all encrypted already.
pub fn holds_only_sops_files(root: &Node) -> bool {
    let is_sops_file = |value: &Node| decode_base64(value.text()).is_some_and(|bytes| sops::is_encrypted("", &bytes));
    is_exempt(root)
        && root.get("stringData").is_none()
        && root.get("data").is_some_and(|data| data.is_map() && data.entries().iter().all(|it| is_sops_file(&it.value)))
}

/// Decrypts what was not a SOPS file of its own: an item of a list, a chart's output, or a file within a Secret.
pub fn decrypt_what_is_left(secrets: Secrets, folder: &str, resource: &mut Resource) -> Result<()> {
    if is_encrypted(resource.root()) && !is_exempt(resource.root()) {
        let path = file_at(secrets, folder, resource.pos());
        resource.edit(StepKind::Decryption.at(resource.pos()), |root| {
            if let Some(clear) = secrets.documents_of_nodes(&path, vec![root.clone()])?.pop() {
                *root = clear;
            }
            Ok(())
        })?;
    }
    let root = resource.root();
    if !is_secret(root) || is_encrypted(root) || is_exempt(root) {
        return Ok(());
    }
    let mut opened = Vec::new();
    for section in SECTIONS {
        for entry in root.get(section).map_or(&[][..], Node::entries) {
            let key = entry.key.text();
            let clear = open_value(secrets, folder, section, key, &entry.value).via(entry.value.pos);
            let clear = clear.map_err(|fault| fault.in_resource(resource.describe()))?;
            opened.extend(clear.map(|clear| (entry.key.shared_text(), clear)));
        }
    }
    opened.into_iter().try_for_each(|(key, clear)| {
        resource.edit(StepKind::Decryption.at(clear.pos), |root| {
            root.at_mut(&["data", &key]).into_iter().for_each(|slot| slot.clone_from(&clear));
            Ok(())
        })
    })
}

fn file_at(secrets: Secrets, folder: &str, pos: Pos) -> String {
    let found = secrets.run.sources.locate(pos);
    found.as_ref().and_then(|found| found.source.path()).unwrap_or(folder).to_owned()
}

/// A decrypted file as the value of a Secret's `key`, whose ending gives the format. Flux takes no ending for binary.
pub fn bytes_under_key(secrets: Secrets, opened: &Opened, key: &str) -> Result<Secret> {
    match Store::of_path(key) {
        Some(named) => opened.bytes_as(named),
        None if key == ".dockerconfigjson" && opened.store() != Store::Binary => opened.bytes_as(Store::Json),
        None if secrets.as_flux => opened.bytes_as(Store::Binary).map_err(|fault| {
            fault.note(format!(
                "Flux prints this file as binary, since the key `{key}` has no extension such as `.yaml`"
            ))
        }),
        None => opened.bytes_as(opened.store()),
    }
}

/// The clear form of a value under `data` that is a SOPS file. An envelope with no file around it is refused.
fn open_value(secrets: Secrets, folder: &str, section: &str, key: &str, value: &Node) -> Result<Option<Node>> {
    if holds_decrypted(secrets.run, value) {
        return Ok(None);
    }
    let decoded = (section == "data").then(|| decode_base64(value.text())).flatten();
    if decoded.as_ref().map_or(value.text().as_bytes(), |bytes| bytes).starts_with(ENVELOPE_START.as_bytes()) {
        let fault =
            fault!(SopsDamaged, "`{section}.{key}` is encrypted, but has no `sops` metadata to decrypt it with");
        return Err(fault.in_field(format!("{section}.{key}")).hint("restore the file from version control"));
    }
    let Some(bytes) = decoded.filter(|bytes| holds(bytes, ENVELOPE_START)) else {
        return Ok(None);
    };
    // With no ending to go by, the content gives the store.
    let file = File { path: format!("{} (data.{key})", file_at(secrets, folder, value.pos)), bytes: bytes.to_vec() };
    let Some(opened) = secrets.open(&file)? else { return Ok(None) };
    let encoded = Zeroizing::new(STANDARD.encode(&*bytes_under_key(secrets, &opened, key)?));
    Ok(Some(Node::string(encoded.as_str(), value.pos).with_secrecy(opened.secrecy())))
}
