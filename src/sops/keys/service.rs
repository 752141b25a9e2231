//! How private keys reach the core.

use base::{Fault, Result};

use crate::sops::{Recipient, Secret, Store, WrappedKey};

/// How far a host goes to unwrap a key. All of a file's keys are tried with one effort before any with the next,
/// so a file that a key at hand opens causes no prompt and starts no program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// The age key at hand that the entry names as its recipient.
    Named,
    /// The other keys at hand.
    AtHand,
    /// Passphrases, key commands, plugins and gpg.
    Outside,
    /// Key services. Their entries are tried with this effort alone, and no others are.
    Remote,
}

/// What went wrong on the way, for the message that is shown if no key opens the file.
#[derive(Clone, Default)]
pub struct Findings {
    /// No text here may hold a key.
    pub problems: Vec<String>,
    /// The entry being tried is malformed, or fails under the key that it is meant for.
    pub damaged: bool,
    /// The service has been asked, and the whole call is to be repeated when it has answered.
    pub is_pending: bool,
}

impl Findings {
    pub fn add(&mut self, problem: String) {
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }

    /// A key service's failure, with its notes and hints.
    pub fn add_fault(&mut self, fault: &Fault) {
        self.add(fault.message.clone());
        fault.notes.iter().for_each(|(_, note)| self.add(note.clone()));
        fault.hints.iter().for_each(|hint| self.add(hint.clone()));
    }
}

/// One way to unwrap and wrap data keys: private keys at hand, a program or a server.
pub trait KeyService: Send + Sync {
    /// `None` if the entry is not for this service, or if that failed, which `findings` then tells.
    fn unwrap_key(&self, entry: &WrappedKey, effort: Effort, findings: &mut Findings) -> Option<Secret>;

    /// `recipient` with what its name leaves to the service, such as a version. `None` if there is nothing to add.
    fn complete_name(&self, _recipient: &Recipient) -> Option<Result<Recipient>> {
        None
    }

    /// A service that has a call repeated for each answer must be asked the same again. It returns the first random
    /// secret that the call made for `purpose`.
    fn keep(&self, _purpose: &str, new: Secret) -> Secret {
        new
    }

    /// `None` if this service cannot encrypt to `recipient`. The core itself encrypts to age and SSH keys.
    fn wrap_key(&self, recipient: &Recipient, secret: &[u8]) -> Option<Result<String>>;

    /// Each place where keys were looked for, and what was there.
    fn places_searched(&self) -> Vec<String>;
}

/// The real sops. It decrypts whole files and yields no data key, so it is the last resort and no [`KeyService`].
pub trait SopsProgram: Send + Sync {
    fn decrypt(&self, file: &[u8], store: Store, verify_mac: bool) -> Result<Secret>;
}
