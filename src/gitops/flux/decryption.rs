//! `spec.decryption`, and what becomes of encrypted resources without it.

use base::Result;
use serde::Deserialize;
use yaml::{Located, Node};

use super::references;
use crate::gitops::job::Job;
use crate::gitops::objects::ObjectKey;
use crate::gitops::unsupported;
use crate::host::Run;
use crate::kustomize::load::Layer;
use crate::model::resource::Resource;
use crate::secrets::{self, Finished, SecretMode, Secrets, Unfinished};
use crate::sops::{self, GivenKeys};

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

impl Decryption {
    /// With the user's keys alone.
    pub fn sops() -> Decryption {
        Decryption { provider: "sops".to_owned(), ..Decryption::default() }
    }
}

/// The decryption Secret and the keys in it, if the cluster has it.
pub fn keys(job: &Job, decryption: &Located<Decryption>) -> Result<Option<(ObjectKey, GivenKeys)>> {
    if decryption.provider != "sops" {
        return Err(unsupported(decryption.pos, &format!("the decryption provider `{}`", decryption.provider)));
    }
    let home = job.home();
    let name = decryption.secret_ref.as_ref().map(|reference| reference.text_at(&["name"]));
    let needs_keys = matches!(home.options.secrets, SecretMode::Decrypt | SecretMode::Seal);
    let secret =
        name.filter(|_| needs_keys).and_then(|name| job.find("", "Secret", job.unit.declaration.namespace(), name));
    let Some(secret) = secret else { return Ok(None) };
    let mut keys = GivenKeys::default();
    for (key, value) in references::entries(home.run, &secret.open(home)?)? {
        let name = key.text();
        if name.ends_with(".agekey") || name.ends_with(".asc") {
            keys.add(&format!("`{name}` in Secret/{}", secret.name()), value.text());
        } else if name.starts_with("sops.") {
            let warning = unsupported(key.pos, &format!("`{name}` in a decryption Secret"));
            home.run.warn(warning.hint("Overseal uses your own credentials for Vault or the cloud instead"));
        }
    }
    Ok(Some((secret.key.clone(), keys)))
}

/// Finishes a build that has decrypted nothing. Flux refuses an encrypted Secret then, and
/// passes any other encrypted resource on to its operator.
pub fn finish_without(secrets: Secrets, unfinished: Unfinished) -> Result<Finished> {
    let is_encrypted = |resource: &Resource| resource.root().get("sops").is_some();
    let is_refused = |it: &&Resource| it.id().kind == "Secret" && is_encrypted(it) && !secrets::is_exempt(it.root());
    if let Some(secret) = unfinished.resources.iter().find(is_refused) {
        let fault =
            fault!(at secret.pos(), NoDecryption, "{} is encrypted, and Flux would refuse it", secret.describe());
        return Err(fault.hint(HINT));
    }
    unfinished.finish_clear_resources(secrets)
}

/// For a Kustomization without `decryption`, of the files that a sealed or redacted build has opened.
pub fn warn_of_opened_files(run: &Run, layer: &Layer) {
    let is_encrypted = |path: &str| run.files.read(path).is_ok_and(|content| sops::is_encrypted(path, &content));
    for input in layer.all_inputs().into_iter().filter(|input| input.layer.is_none() && is_encrypted(&input.path)) {
        let warning = fault!(NoDecryption, "Flux would not decrypt `{}`", run.files.label(&input.path));
        run.warn(warning.in_file(&input.path).hint(HINT));
    }
}
