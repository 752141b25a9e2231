//! The private keys of this machine: those that the user names, and those in the places where sops looks.

mod passphrase;
pub mod places;
mod plugin;
mod programs;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use base::Result;
use parking_lot::Mutex;

use crate::sops::keys::{Effort, Findings, KeySource, PrivateKey, SopsProgram, pgp, wrap_with_pgp_keys};
use crate::sops::{KeyKind, KeyService, Recipient, Secret, Store, WrappedKey};
use passphrase::Passphrase;
use places::Places;
pub use places::read_key_file;

/// The program that `--sops-command` names.
pub struct SopsCommand(pub PathBuf);

impl SopsProgram for SopsCommand {
    fn decrypt(&self, file: &[u8], store: Store, verify_mac: bool) -> Result<Secret> {
        programs::decrypt_with_sops(&self.0, file, store, verify_mac)
    }
}

#[derive(Default)]
pub struct NativeKeys {
    given: Vec<KeySource>,
    places: OnceLock<Places>,
    /// The keys that a command printed or a passphrase unlocked.
    obtained: Memo<Arc<KeySource>>,
    pgp_passphrases: Memo<std::result::Result<Passphrase, String>>,
}

/// Answers that take a prompt or a program to get. Each is got once, and other threads wait for it.
struct Memo<T>(Mutex<BTreeMap<Vec<u8>, T>>);

impl<T> Default for Memo<T> {
    fn default() -> Memo<T> {
        Memo(Mutex::default())
    }
}

impl<T: Clone> Memo<T> {
    fn get(&self, question: impl Into<Vec<u8>>, answer: impl FnOnce() -> T) -> T {
        self.0.lock().entry(question.into()).or_insert_with(answer).clone()
    }
}

impl NativeKeys {
    /// Adds keys that the user has named.
    pub fn add(&mut self, source: KeySource) -> Result<()> {
        source.require_valid()?;
        self.given.push(source);
        Ok(())
    }

    fn places(&self) -> &Places {
        self.places.get_or_init(Places::search)
    }

    /// The places are searched when an entry first turns out not to be for a given key.
    fn sources(&self) -> impl Iterator<Item = &KeySource> {
        self.given.iter().chain(std::iter::once_with(|| &self.places().sources).flatten())
    }

    fn try_source(
        &self,
        source: &KeySource,
        entry: &WrappedKey,
        effort: Effort,
        found: &mut Findings,
    ) -> Option<Secret> {
        let label = &source.label;
        source.keys().iter().find_map(|key| {
            let outcome = match (key, entry.recipient.kind, effort) {
                (PrivateKey::Age(key), _, _) => return key.unwrap_key(entry, effort, found),
                (PrivateKey::Pgp(key), KeyKind::Pgp, Effort::AtHand | Effort::Outside) => {
                    self.try_pgp_key(label, key, entry.ciphertext(), effort)
                }
                (PrivateKey::Plugin(identity), KeyKind::Age, Effort::Outside) => plugin::unwrap(identity, entry),
                (PrivateKey::LockedSsh { recipient, key }, _, Effort::Outside) if *recipient == entry.recipient.id => {
                    let unlock = || passphrase::unlock_ssh_key(label, recipient, key);
                    return self.try_obtained(recipient.as_bytes(), unlock, entry, found);
                }
                (PrivateKey::LockedFile(file), KeyKind::Age, Effort::Outside) => {
                    return self.try_obtained(file, || passphrase::unlock_identity_file(label, file), entry, found);
                }
                _ => return None,
            };
            outcome.inspect_err(|problem| found.add(format!("{label}: {problem}"))).ok()?
        })
    }

    fn try_obtained(
        &self,
        question: &[u8],
        obtain: impl FnOnce() -> KeySource,
        entry: &WrappedKey,
        found: &mut Findings,
    ) -> Option<Secret> {
        let source = self.obtained.get(question, || Arc::new(obtain()));
        found.add(format!("tried {}", source.summary()));
        self.try_source(&source, entry, Effort::Outside, found)
    }

    fn try_pgp_key(&self, label: &str, key: &[u8], message: &str, effort: Effort) -> Attempt {
        let unwrap = |passphrase: &str| pgp::unwrap_data_key(key, passphrase, message);
        let outcome = match unwrap("") {
            Err(pgp::Error::Passphrase) if effort != Effort::Outside => Ok(None),
            Err(pgp::Error::Passphrase) => {
                let accepted =
                    |typed: &Passphrase| (unwrap(typed) != Err(pgp::Error::Passphrase)).then(|| typed.clone());
                unwrap(&self.pgp_passphrases.get(label, || passphrase::ask(label, accepted))?)
            }
            outcome => outcome,
        };
        outcome.map_err(|error| error.to_string())
    }

    fn try_programs(&self, entry: &WrappedKey, found: &mut Findings) -> Option<Secret> {
        if entry.recipient.kind == KeyKind::Pgp {
            return programs::unwrap_with_gpg(entry.ciphertext()).map_err(|problem| found.add(problem)).ok();
        }
        let recipient = &entry.recipient.written;
        self.places().commands.iter().find_map(|command| {
            let question = format!("{} {recipient}", command.variable);
            self.try_obtained(question.as_bytes(), || programs::run_key_command(command, recipient), entry, found)
        })
    }
}

/// `Ok(None)` means that the entry is for another key. An error is a problem to show, and holds no key.
type Attempt = std::result::Result<Option<Secret>, String>;

impl KeyService for NativeKeys {
    fn unwrap_key(&self, entry: &WrappedKey, effort: Effort, found: &mut Findings) -> Option<Secret> {
        if effort == Effort::Remote {
            return None;
        }
        let from_sources = self.sources().find_map(|source| self.try_source(source, entry, effort, found));
        from_sources.or_else(|| if effort == Effort::Outside { self.try_programs(entry, found) } else { None })
    }

    fn wrap_key(&self, recipient: &Recipient, secret: &[u8]) -> Option<Result<String>> {
        let outcome = match recipient.kind {
            KeyKind::Age => plugin::wrap(&recipient.id, secret)?,
            KeyKind::Pgp => match wrap_with_pgp_keys(&self.given, recipient, secret) {
                None => programs::wrap_with_gpg(&recipient.id, secret),
                wrapped => return wrapped,
            },
            _ => return None,
        };
        Some(outcome.map_err(|problem| fault!(SopsRecipients, "cannot encrypt to the {recipient}: {problem}")))
    }

    fn places_searched(&self) -> Vec<String> {
        let unset = &self.places().unset;
        let unset = (!unset.is_empty()).then(|| format!("{} (not set)", unset.join(", ")));
        self.sources().map(KeySource::summary).chain(unset).collect()
    }
}
