//! age plugins: the `age-plugin-NAME` programs on PATH that stand behind some recipients and identities.

use std::io::{self, Write};

use age::DecryptError;
use age::plugin::{Identity, IdentityPluginV1, Recipient, RecipientPluginV1};
use age::secrecy::SecretString;
use parking_lot::Mutex;

use super::{Attempt, passphrase};
use crate::sops::WrappedKey;
use crate::sops::keys::{age_file, holds_private_key};

pub fn unwrap(identity: &str, entry: &WrappedKey) -> Attempt {
    // A hardware key serves one program at a time.
    static DEVICE: Mutex<()> = Mutex::new(());
    let identity: Identity = identity.parse().map_err(|_| "it holds a malformed plugin identity")?;
    let name = identity.plugin();
    let plugin = IdentityPluginV1::new(name, std::slice::from_ref(&identity), Terminal).map_err(|_| missing(name))?;
    let _ours = DEVICE.lock();
    match age_file::open(entry.ciphertext().trim().as_bytes(), &plugin) {
        Ok(secret) => Ok(Some(secret)),
        Err(DecryptError::NoMatchingKeys) => Ok(None),
        Err(error) => Err(failed(name, &error)),
    }
}

/// `None` unless `recipient` is a plugin's.
pub fn wrap(recipient: &str, secret: &[u8]) -> Option<Result<String, String>> {
    let recipient: Recipient = recipient.parse().ok()?;
    let name = recipient.plugin();
    let plugin =
        RecipientPluginV1::new(name, std::slice::from_ref(&recipient), &[], Terminal).map_err(|_| missing(name));
    Some(plugin.and_then(|plugin| age_file::seal(secret, &plugin).map_err(|error| failed(name, &error))))
}

fn missing(name: &str) -> String {
    format!("`age-plugin-{name}` is not on PATH")
}

fn failed(name: &str, error: &dyn std::error::Error) -> String {
    let text = error.to_string();
    // An error about an identity quotes it.
    let words: Vec<&str> = text.split_whitespace().filter(|word| !holds_private_key(word)).collect();
    format!("`age-plugin-{name}` failed: {}", words.join(" "))
}

/// Lets a plugin talk to the user.
#[derive(Clone)]
struct Terminal;

impl age::Callbacks for Terminal {
    fn display_message(&self, message: &str) {
        let _ = writeln!(io::stderr(), "{message}");
    }

    fn confirm(&self, message: &str, yes: &str, no: Option<&str>) -> Option<bool> {
        let choices = no.map_or_else(|| format!("Enter: {yes}"), |no| format!("y: {yes}, n: {no}"));
        let typed = passphrase::prompt(&format!("{message} [{choices}] "))?;
        Some(no.is_none() || typed.starts_with(['y', 'Y']))
    }

    fn request_public_string(&self, description: &str) -> Option<String> {
        passphrase::prompt(&format!("{description} ")).map(|typed| typed.to_string())
    }

    fn request_passphrase(&self, description: &str) -> Option<SecretString> {
        passphrase::prompt(&format!("{description} ")).map(|typed| typed.as_str().into())
    }
}
