//! `spec.decryption`, and what becomes of encrypted resources without it.

use base::{Result, path};
use serde::Deserialize;
use yaml::{Located, Node};

use super::{Cluster, post_build};
use crate::gitops::unsupported;
use crate::host::Session;
use crate::kustomize::SecretMode;
use crate::kustomize::load::Folder;
use crate::model::resource::Resource;
use crate::secrets;

const HINT: &str = "give the Kustomization `spec.decryption` with `provider: sops`";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Decryption {
    provider: String,
    secret_ref: Option<Node>,
    /// An identity for a cloud's key service. Here the user's own takes its place.
    #[serde(rename = "serviceAccountName")]
    _service_account_name: String,
}

/// Adds the keys in the decryption Secret to the user's own, if that Secret is among the files.
pub fn add_keys(cluster: &Cluster, decryption: &Located<Decryption>, namespace: &str) -> Result<()> {
    if decryption.provider != "sops" {
        return Err(unsupported(decryption.pos, &format!("the decryption provider `{}`", decryption.provider)));
    }
    let home = cluster.repositories.home;
    let name = decryption.secret_ref.as_ref().map(|reference| reference.text_at(&["name"]));
    let secret = name.and_then(|name| cluster.objects.find("Secret", namespace, name));
    let needs_keys = matches!(home.options.secrets, SecretMode::Decrypt | SecretMode::Seal);
    let Some(secret) = secret.filter(|_| needs_keys) else { return Ok(()) };
    for (key, value) in post_build::entries(home.session, &secret.open(home)?)? {
        let name = key.text();
        if name.ends_with(".agekey") || name.ends_with(".asc") {
            cluster.workspace.add_key(&format!("`{name}` in Secret/{}", secret.name()), value.text());
        } else if name.starts_with("sops.") {
            let warning = unsupported(key.pos, &format!("`{name}` in a decryption Secret"));
            home.session.warn(warning.hint("Vault takes `VAULT_TOKEN`, and a cloud's key service `--sops-command`"));
        }
    }
    Ok(())
}

/// Finishes a build that has decrypted nothing. Flux refuses an encrypted Secret then, and
/// passes any other encrypted resource on to its operator.
pub fn finish_without(folder: &Folder, resources: &mut [Resource]) -> Result<()> {
    let is_encrypted = |resource: &Resource| resource.root().get("sops").is_some();
    let is_refused = |it: &&Resource| it.id().kind == "Secret" && is_encrypted(it) && !secrets::is_exempt(it.root());
    if let Some(secret) = resources.iter().find(is_refused) {
        let fault =
            fault!(at secret.pos(), NoDecryption, "{} is encrypted, and Flux would refuse it", secret.describe());
        return Err(fault.hint(HINT));
    }
    let mut clear: Vec<Resource> = resources.iter().filter(|resource| !is_encrypted(resource)).cloned().collect();
    secrets::finish(folder, &mut clear)?;
    resources.iter_mut().filter(|resource| !is_encrypted(resource)).zip(clear).for_each(|(old, new)| *old = new);
    Ok(())
}

/// For a Kustomization without `decryption`, of the files below `root` that a sealed or redacted build has opened.
pub fn warn_of_opened_files(session: &Session, root: &str) {
    for file in session.secrets.encrypted_files().iter().filter(|file| path::is_within(file, root)) {
        let warning = fault!(NoDecryption, "Flux would not decrypt `{}`", session.world.label(file));
        session.warn(warning.in_file(file).hint(HINT));
    }
}
