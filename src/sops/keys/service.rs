//! How private keys reach the core.

use base::Result;

use crate::sops::{Recipient, Secret, Store, WrappedKey};

/// How far a host goes to unwrap a key. All of a file's keys are tried with one effort before any with the next,
/// so a file that a key at hand opens causes no prompt and starts no program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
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

/// One way to unwrap and wrap data keys: private keys at hand, a program or a server.
pub trait KeyService: Send + Sync {
    /// `None` if the entry is not for this service, or if that failed, which `findings` then tells.
    fn unwrap_key(&self, entry: &WrappedKey, effort: Effort, findings: &mut Findings) -> Option<Secret>;

    /// `None` if this service cannot encrypt to `recipient`. The core itself encrypts to age and SSH keys.
    fn wrap_key(&self, recipient: &Recipient, secret: &[u8]) -> Option<Result<String>>;

    /// Each place where keys were looked for, and what was there.
    fn places_searched(&self) -> Vec<String>;
}

/// The real sops. It decrypts whole files and yields no data key, so it is the last resort and no [`KeyService`].
pub trait SopsProgram: Send + Sync {
    fn decrypt(&self, file: &[u8], store: Store, verify_mac: bool) -> Result<Secret>;
}
