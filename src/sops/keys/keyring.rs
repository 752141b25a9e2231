//! Finds a file's data key with the host's private keys, and wraps a new one for its recipients.

use std::sync::{Arc, OnceLock};

use base::{Fault, Result};
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxHashMap;

use super::service::{Effort, Findings, KeyService, SopsProgram};
use super::{GivenKeys, age_file, shamir};
use crate::host::{IS_SMALL_MODULE, Run, SecretOrigin};
use crate::sops::envelope::{Cipher, DATA_KEY_BYTES, Secret, random_secret};
use crate::sops::wrapping::{WrappedKey, Wrapping};
use crate::sops::{KeyKind, Recipient, Recipients, metadata};

/// The data key and recipients of one file.
pub struct FileKeys {
    /// The file, as messages name it.
    pub label: String,
    /// Absent for a new data key.
    pub path: Option<String>,
    pub(in crate::sops) wrapping: Wrapping,
    /// Absent where the file was redacted, or was opened by the real sops.
    pub(in crate::sops) data_key: Option<Secret>,
}

impl FileKeys {
    /// A new data key, wrapped for `recipients`.
    pub fn generate(run: &Run, keys: &Keys, label: &str, recipients: &Recipients) -> Result<FileKeys> {
        let data_key = keys.keep(label, recipients, 0, random_secret(DATA_KEY_BYTES)?);
        let wrapping = keys.wrap(run, label, &data_key, recipients, None)?;
        Ok(FileKeys { label: label.to_owned(), path: None, wrapping, data_key: Some(data_key) })
    }

    /// As the file lists them. The list lies outside the MAC.
    pub fn recipients(&self) -> Recipients {
        self.wrapping.recipients()
    }

    pub(in crate::sops) fn cipher(&self) -> Result<Cipher> {
        self.data_key.as_ref().and_then(|key| Cipher::new(key)).ok_or_else(|| {
            fault!(SopsNoKey, "cannot encrypt under the keys of `{}`: no local key opens it", self.label)
                .note("`--sops-command` yields a file's clear text, but not its data key")
        })
    }
}

fn entry_for(run: &Run, keys: &Keys, recipient: &Recipient, secret: &[u8]) -> Result<WrappedKey> {
    let date = metadata::date(run.host.now());
    if !recipient.kind.is_remote() {
        return WrappedKey::new(recipient, &wrap(keys, recipient, secret)?, &date);
    }
    crate::host::require_full()?;
    run.note_request();
    let entry = || {
        let complete = keys.services.iter().find_map(|service| service.complete_name(recipient)).transpose()?;
        let recipient = complete.as_ref().unwrap_or(recipient);
        let Some(ciphertext) = keys.services.iter().find_map(|service| service.wrap_key(recipient, secret)) else {
            return Err(fault!(SopsRecipients, "nothing here calls that service").hint(match recipient.kind {
                KeyKind::HuaweiKms => "create the file with `sops encrypt`",
                _ => "use the native command, or in the npm package the hook `keyService`",
            }));
        };
        WrappedKey::new(recipient, &ciphertext?, &date)
    };
    entry().map_err(|cause| {
        let fault = fault!(SopsRecipients, "cannot encrypt to the {recipient}: {}", cause.message);
        let fault = cause.notes.iter().fold(fault, |fault, (_, note)| fault.note(note));
        cause.hints.iter().fold(fault, Fault::hint)
    })
}

fn wrap(keys: &Keys, recipient: &Recipient, secret: &[u8]) -> Result<String> {
    let refusal = |why: &str| fault!(SopsRecipients, "cannot encrypt to the {recipient}: {why}");
    if recipient.kind == KeyKind::Age {
        if !recipient.id.starts_with("age1") && !recipient.id.starts_with("ssh-") {
            // It may be a private key, given by mistake, so it is not quoted.
            bail!(SopsRecipients, "an age recipient must be a public key, which starts with `age1` or `ssh-`");
        }
        if let Some(key) = age_file::parse_recipient(&recipient.id) {
            return age_file::seal(secret, &*key).map_err(|_| refusal("it is not a usable public key"));
        }
    }
    keys.services.iter().find_map(|service| service.wrap_key(recipient, secret)).unwrap_or_else(|| {
        Err(match recipient.kind {
            KeyKind::Age => refusal("it is not a valid public key"),
            _ => refusal("its public key is not at hand"),
        })
    })
}

/// The key services of a command, cheapest first, and the data keys that they have unwrapped.
pub struct Keys {
    services: Vec<Arc<dyn KeyService>>,
    pub(in crate::sops) sops_program: Option<Arc<dyn SopsProgram>>,
    /// How the user of this front end supplies a key.
    hint: &'static str,
    /// Data keys and shares, by their wrapped form.
    unwrapped: Mutex<FxHashMap<String, Secret>>,
    /// What key services made of each entry. Only one thread asks, and the others wait for its answer.
    answers: Mutex<FxHashMap<String, Arc<OnceLock<Answer>>>>,
    /// The files that have been opened, by the number that a run's ledger keeps for each.
    files: Arc<Mutex<Vec<Arc<FileKeys>>>>,
}

type Answer = (Option<Secret>, Findings);

impl Keys {
    pub fn new(services: Vec<Arc<dyn KeyService>>, hint: &'static str) -> Keys {
        Keys {
            services,
            sops_program: None,
            hint,
            unwrapped: Mutex::default(),
            answers: Mutex::default(),
            files: Arc::default(),
        }
    }

    /// Only keys that the caller passed as text.
    pub fn given(keys: GivenKeys) -> Keys {
        Keys::new(vec![Arc::new(keys)], GivenKeys::HINT)
    }

    pub fn with_sops_program(self, sops_program: Option<Arc<dyn SopsProgram>>) -> Keys {
        Keys { sops_program, ..self }
    }

    /// These keys with `service` before them. The two share no data key, so neither opens what only the other can.
    pub fn with_first(&self, service: Arc<dyn KeyService>) -> Keys {
        let services = std::iter::once(service).chain(self.services.iter().cloned()).collect();
        Keys { sops_program: self.sops_program.clone(), files: self.files.clone(), ..Keys::new(services, self.hint) }
    }

    pub(in crate::sops) fn register(&self, file: Arc<FileKeys>) -> SecretOrigin {
        let mut files = self.files.lock();
        files.push(file);
        SecretOrigin::Sops(files.len() - 1)
    }

    /// The file that values of this origin were decrypted from.
    pub fn file_of(&self, origin: SecretOrigin) -> Option<Arc<FileKeys>> {
        match origin {
            SecretOrigin::Sops(number) => self.files.lock().get(number).cloned(),
            SecretOrigin::Store => None,
        }
    }

    /// [`KeyService::keep`] for a file's data key, whose number is 0, or for one of its shares.
    fn keep(&self, label: &str, recipients: &Recipients, number: usize, new: Secret) -> Secret {
        if IS_SMALL_MODULE || !recipients.iter().any(|recipient| recipient.kind.is_remote()) {
            return new;
        }
        let purpose = format!("{number} {label} {recipients:?}");
        self.services.iter().fold(new, |secret, service| service.keep(&purpose, secret))
    }

    /// `earlier` is how the same data key has been wrapped so far. Its entries for key services are kept where they fit.
    pub(in crate::sops) fn wrap(
        &self,
        run: &Run,
        label: &str,
        data_key: &Secret,
        recipients: &Recipients,
        earlier: Option<&Wrapping>,
    ) -> Result<Wrapping> {
        recipients.check_usable()?;
        let (shares, reusable) = match (recipients.groups().len(), earlier.map(|earlier| &earlier.groups[..])) {
            (1, Some([entries])) => (vec![data_key.clone()], &entries[..]),
            (1, _) => (vec![data_key.clone()], &[][..]),
            (count, _) => {
                let shares = shamir::split(data_key, count as u8, recipients.threshold())?.into_iter().zip(1..);
                (shares.map(|(share, number)| self.keep(label, recipients, number, share)).collect(), &[][..])
            }
        };
        let wrap_group = |(group, share): (&Vec<Recipient>, &Secret)| {
            let entry = |recipient: &Recipient| match reusable
                .iter()
                .find(|entry| recipient.kind.is_remote() && entry.recipient == *recipient)
            {
                Some(entry) => Ok(entry.clone()),
                None => entry_for(run, self, recipient, share),
            };
            group.iter().map(entry).collect::<Result<Vec<_>>>()
        };
        let groups = recipients.groups().iter().zip(&shares).map(wrap_group).collect::<Result<_>>()?;
        Ok(Wrapping { groups, threshold: recipients.threshold() })
    }

    fn unwrapped(&self) -> MutexGuard<'_, FxHashMap<String, Secret>> {
        self.unwrapped.lock()
    }

    fn ask(&self, entry: &WrappedKey, effort: Effort, findings: &mut Findings) -> Option<Secret> {
        self.services.iter().find_map(|service| service.unwrap_key(entry, effort, findings))
    }

    fn ask_once(&self, run: &Run, entry: &WrappedKey) -> Answer {
        let question = format!("{} {}", entry.recipient, entry.ciphertext());
        let answer = self.answers.lock().entry(question).or_default().clone();
        let ask = || {
            run.note_request();
            let mut findings = Findings::default();
            (self.ask(entry, Effort::Remote, &mut findings), findings)
        };
        answer.get_or_init(ask).clone()
    }

    pub(in crate::sops) fn data_key(&self, run: &Run, label: &str, wrapping: &Wrapping) -> Result<Secret> {
        let cached =
            |group: &Vec<WrappedKey>| group.iter().find_map(|key| self.unwrapped().get(key.ciphertext()).cloned());
        let mut search = Search {
            run,
            keys: self,
            wrapping,
            shares: wrapping.groups.iter().map(cached).collect(),
            findings: Findings::default(),
            damaged: None,
        };
        for effort in [Effort::Named, Effort::AtHand, Effort::Outside, Effort::Remote] {
            search.widen(effort);
        }
        if !search.is_done() {
            return Err(search.failure(label));
        }
        let mut shares: Vec<Secret> = search.shares.into_iter().flatten().collect();
        let data_key = if wrapping.groups.len() == 1 { shares.pop() } else { shamir::combine(&shares) };
        data_key.filter(|key| key.len() == DATA_KEY_BYTES).ok_or_else(|| {
            fault!(SopsDamaged, "`{label}` is damaged: its wrapped keys do not make up a data key")
                .note("a key group was removed, repeated or taken from another file")
        })
    }
}

/// The search for enough shares to open one file.
struct Search<'a> {
    run: &'a Run<'a>,
    keys: &'a Keys,
    wrapping: &'a Wrapping,
    /// By group.
    shares: Vec<Option<Secret>>,
    findings: Findings,
    damaged: Option<&'a WrappedKey>,
}

impl<'a> Search<'a> {
    fn opened(&self) -> usize {
        self.shares.iter().flatten().count()
    }

    fn is_done(&self) -> bool {
        self.opened() >= self.wrapping.threshold
    }

    fn widen(&mut self, effort: Effort) {
        for (index, group) in self.wrapping.groups.iter().enumerate() {
            if self.is_done() || self.shares[index].is_some() {
                continue;
            }
            if let Some((entry, share)) = group.iter().find_map(|entry| Some((entry, self.attempt(entry, effort)?))) {
                self.keys.unwrapped().insert(entry.ciphertext().to_owned(), share.clone());
                self.shares[index] = Some(share);
            }
        }
    }

    fn attempt(&mut self, entry: &'a WrappedKey, effort: Effort) -> Option<Secret> {
        if entry.recipient.kind.is_remote() != (effort == Effort::Remote) || self.findings.is_pending {
            return None;
        } else if effort == Effort::Remote && !IS_SMALL_MODULE {
            let (share, findings) = self.keys.ask_once(self.run, entry);
            self.findings.is_pending = findings.is_pending;
            findings.problems.into_iter().for_each(|problem| self.findings.add(problem));
            return share;
        }
        let share = self.keys.ask(entry, effort, &mut self.findings);
        if std::mem::take(&mut self.findings.damaged) {
            self.damaged.get_or_insert(entry);
        }
        share
    }

    fn failure(&self, label: &str) -> Fault {
        let (opened, needed, count) = (self.opened(), self.wrapping.threshold, self.wrapping.groups.len());
        let mut fault = match self.damaged {
            Some(entry) => {
                let recipient = &entry.recipient;
                fault!(at entry.pos(), SopsDamaged, "`{label}` is damaged: the entry for the {recipient} does not open")
            }
            None if count == 1 => fault!(SopsNoKey, "no key opens `{label}`"),
            None => {
                fault!(SopsNoKey, "`{label}` needs {needed} of its {count} key groups, and the keys open {opened}")
            }
        };
        for (index, group) in self.wrapping.groups.iter().enumerate() {
            let subject = match (count, &self.shares[index]) {
                (1, _) => "it is".to_owned(),
                (_, None) => format!("group {} is", index + 1),
                (_, Some(_)) => format!("group {}, which opened, is", index + 1),
            };
            for entry in group {
                fault = fault.note(format!("{subject} encrypted to the {}", entry.recipient));
            }
        }
        let places: Vec<String> = self.keys.services.iter().flat_map(|service| service.places_searched()).collect();
        if places.is_empty() {
            fault = fault.note("no key was given");
        }
        fault = places.iter().fold(fault, |fault, place| fault.note(format!("searched {place}")));
        fault = self.findings.problems.iter().fold(fault, Fault::note);
        let kinds = || self.wrapping.groups.iter().flatten().map(|entry| entry.recipient.kind);
        if kinds().any(|kind| !kind.is_remote()) {
            fault = fault.hint(self.keys.hint);
        }
        match kinds().find(|kind| kind.is_remote()) {
            Some(kind) => fault.hint(format!("for {}, `--sops-command PATH` hands the file to sops", kind.title())),
            None => fault,
        }
    }
}
