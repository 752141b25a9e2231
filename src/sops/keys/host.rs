//! How private keys reach the core.

use base::Result;

use crate::sops::{Recipient, Secret, Store, WrappedKey};

/// How far a host goes to unwrap a key. All of a file's keys are tried at one reach before any at the next,
/// so a file that a key at hand opens causes no prompt and starts no program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// The age key at hand that the entry names as its recipient.
    Named,
    /// The other keys at hand.
    AtHand,
    /// Passphrases, key commands, plugins, gpg and services.
    Outside,
}

/// What went wrong on the way, for the message that is shown if no key opens the file.
#[derive(Default)]
pub struct Findings {
    /// No text here may hold a key.
    pub problems: Vec<String>,
    /// The entry being tried is malformed, or fails under the key that it is meant for.
    pub damaged: bool,
}

impl Findings {
    pub fn add(&mut self, problem: String) {
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }
}

/// The private keys that a host holds or can reach.
pub trait KeyHost: Sync {
    /// Unwraps an age or PGP entry.
    fn unwrap_key(&self, entry: &WrappedKey, reach: Reach, findings: &mut Findings) -> Option<Secret>;

    /// Unwraps an `hc_vault` entry through Vault's transit engine. `None` where this host does not ask Vault for it.
    fn unwrap_with_vault(&self, _entry: &WrappedKey) -> Option<Result<Secret>> {
        None
    }

    /// Wraps `secret` for a recipient that the core cannot serve alone: a PGP key or an age plugin's.
    fn wrap_key(&self, recipient: &Recipient, secret: &[u8]) -> Option<Result<String>>;

    /// What the real sops prints for an encrypted file, where the user has named that program.
    fn decrypt_with_sops(&self, _file: &[u8], _store: Store, _verify_mac: bool) -> Option<Result<Secret>> {
        None
    }

    /// Each place where keys were looked for, and what was there.
    fn places_searched(&self) -> Vec<String>;

    /// How the user of this host supplies a key.
    fn how_to_add_a_key(&self) -> &'static str;
}
