//! Making a key, and finding its public half.

use base::{Result, path};
use serde::Deserialize;

use crate::host::Host;
use crate::ops::{Earlier, FileChange, OutputPath};
use crate::sops::{self, Secret};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct GenerateKey<'a> {
    pub post_quantum: bool,
    /// A new file for the key.
    #[serde(skip)]
    pub output: Option<OutputPath<'a>>,
}

pub struct GeneratedKey {
    /// The identity file, as age-keygen writes it.
    pub identity: Secret,
    pub recipient: String,
    pub changes: Vec<FileChange>,
}

pub fn generate_key(host: &dyn Host, request: &GenerateKey) -> Result<GeneratedKey> {
    let key = sops::generate_key(request.post_quantum, host.now())?;
    let identity = Secret::new(key.identity_file.as_bytes().to_vec());
    let mut changes = Vec::new();
    if let Some(OutputPath { path: file, place }) = request.output {
        if place.kind(file).is_some() {
            bail!(FileExists, "`{file}` exists, and a key file is never replaced");
        }
        changes.push(FileChange::Folder { path: path::parent(file).to_owned(), is_private: true });
        changes.push(FileChange::File {
            path: file.to_owned(),
            content: identity.clone(),
            is_private: true,
            earlier: Earlier::Nothing,
        });
    }
    Ok(GeneratedKey { identity, recipient: key.recipient, changes })
}

/// The public keys of an age identity file or an SSH private key. A PGP key has none.
#[cfg(feature = "wasm")]
pub fn recipients_of(key: &[u8]) -> Result<Vec<String>> {
    use crate::sops::keys::PrivateKey;
    let parsed = PrivateKey::parse(key);
    if matches!(parsed.as_deref(), Err(_) | Ok([PrivateKey::Pgp(_), ..])) {
        crate::host::require_full()?;
    }
    let keys = parsed.map_err(|problem| fault!(SopsKey, "this is not a private key: {problem}"))?;
    if keys.is_empty() {
        bail!(SopsKey, "the text holds no key");
    }
    let mut recipients = Vec::new();
    for key in keys {
        match key {
            PrivateKey::Age(key) => recipients.push(key.recipient),
            #[cfg(feature = "pgp")]
            PrivateKey::Pgp(key) => match sops::keys::pgp::has_unlocked_key(key) {
                Ok(true) => {}
                Ok(false) => bail!(SopsKey, "this PGP key has a passphrase, which cannot be given here"),
                Err(problem) => bail!(SopsKey, "{problem}"),
            },
            _ => bail!(SopsKey, "this key needs a passphrase or a plugin, and neither is available here"),
        }
    }
    Ok(recipients)
}
