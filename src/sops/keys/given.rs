//! Keys that the caller passed as text: in wasm, in tests and in a function's configuration.

use base::Result;

use super::private_key::{KeySource, PrivateKey};
use super::service::{Effort, Findings, KeyService};
use crate::sops::{KeyKind, Recipient, Secret, WrappedKey};

#[derive(Default)]
pub struct GivenKeys {
    sources: Vec<KeySource>,
}

impl GivenKeys {
    pub const HINT: &str = "pass the private key of one of the recipients in `keys`";

    /// Adds an age identity file, an SSH private key or an armored PGP key.
    /// Text that is none of these is reported, by its `label`, if no other key opens a file.
    pub fn add(&mut self, label: &str, text: &str) {
        self.add_source(KeySource::parse(label, text.as_bytes()));
    }

    pub fn add_source(&mut self, source: KeySource) {
        self.sources.push(source);
    }
}

/// `Ok(None)` means that the message is for another key.
#[cfg(feature = "pgp")]
fn unwrap_pgp(key: &[u8], message: &str) -> std::result::Result<Option<Secret>, String> {
    crate::sops::keys::pgp::unwrap_data_key(key, "", message).map_err(|error| error.to_string())
}

#[cfg(not(feature = "pgp"))]
fn unwrap_pgp(_: &[u8], _: &str) -> std::result::Result<Option<Secret>, String> {
    Err("PGP is not built in here".to_owned())
}

impl KeyService for GivenKeys {
    fn unwrap_key(&self, entry: &WrappedKey, effort: Effort, findings: &mut Findings) -> Option<Secret> {
        let mut keys = self.sources.iter().flat_map(|source| source.keys().iter().map(move |key| (&source.label, key)));
        keys.find_map(|(label, key)| {
            let problem = match (key, entry.recipient.kind, effort) {
                (PrivateKey::Age(key), _, Effort::Named | Effort::AtHand) => {
                    return key.unwrap_key(entry, effort, findings);
                }
                (PrivateKey::Pgp(key), KeyKind::Pgp, Effort::Outside) => match unwrap_pgp(key, entry.ciphertext()) {
                    Ok(secret) => return secret,
                    Err(problem) => problem,
                },
                (PrivateKey::Plugin(_), KeyKind::Age, Effort::Outside) => "age plugins cannot run here".to_owned(),
                (PrivateKey::LockedSsh { .. } | PrivateKey::LockedFile(_), KeyKind::Age, Effort::Outside) => {
                    "it needs a passphrase, and none can be asked for here".to_owned()
                }
                _ => return None,
            };
            findings.add(format!("{label}: {problem}"));
            None
        })
    }

    fn wrap_key(&self, recipient: &Recipient, secret: &[u8]) -> Option<Result<String>> {
        wrap_with_pgp_keys(&self.sources, recipient, secret)
    }

    fn places_searched(&self) -> Vec<String> {
        self.sources.iter().map(KeySource::summary).collect()
    }
}

/// Wraps `secret` for a PGP recipient whose key, public or private, is among `sources`.
#[cfg(feature = "pgp")]
pub fn wrap_with_pgp_keys(sources: &[KeySource], recipient: &Recipient, secret: &[u8]) -> Option<Result<String>> {
    sources.iter().find_map(|source| match (source.keys(), recipient.kind) {
        ([PrivateKey::Pgp(key)], KeyKind::Pgp) => crate::sops::keys::pgp::wrap_data_key(key, &recipient.id, secret)
            .map_err(|error| fault!(SopsRecipients, "cannot encrypt to the {recipient}: {}: {error}", source.label))
            .transpose(),
        _ => None,
    })
}

#[cfg(not(feature = "pgp"))]
fn wrap_with_pgp_keys(_: &[KeySource], _: &Recipient, _: &[u8]) -> Option<Result<String>> {
    None
}
