//! Which values are secret, and which encrypted files they came from.

use std::collections::BTreeSet;

use parking_lot::{Mutex, MutexGuard};
use yaml::Secrecy;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SecretOrigin {
    /// Decrypted from the SOPS file that has this number among the command's keys.
    Sops(usize),
    /// Read from a secret store or a Secret in clear text, which have no recipients.
    Store,
}

enum Record {
    Origin(SecretOrigin),
    Both(Secrecy, Secrecy),
}

/// Gives meaning to the [`Secrecy`] marks of one run.
#[derive(Default)]
pub struct Ledger {
    records: Mutex<Vec<Record>>,
    left_out: Mutex<BTreeSet<String>>,
}

impl Ledger {
    fn records(&self) -> MutexGuard<'_, Vec<Record>> {
        self.records.lock()
    }

    fn push(&self, record: Record) -> Secrecy {
        let mut records = self.records();
        records.push(record);
        Secrecy::from_index(records.len() - 1)
    }

    pub fn register(&self, origin: SecretOrigin) -> Secrecy {
        self.push(Record::Origin(origin))
    }

    /// Notes a file that a redacted build had to leave out.
    pub fn leave_out(&self, path: &str) {
        self.left_out.lock().insert(path.to_owned());
    }

    pub fn left_out(&self) -> Vec<String> {
        self.left_out.lock().iter().cloned().collect()
    }

    /// The mark for a value that is made of two others.
    pub fn join(&self, a: Secrecy, b: Secrecy) -> Secrecy {
        match (a.is_secret(), b.is_secret()) {
            (true, true) if a != b => self.push(Record::Both(a, b)),
            (true, _) => a,
            (false, _) => b,
        }
    }

    /// Everything that went into values with these marks, each once.
    pub fn origins(&self, marks: impl IntoIterator<Item = Secrecy>) -> Vec<SecretOrigin> {
        let records = self.records();
        let mut pending: Vec<Secrecy> = marks.into_iter().collect();
        let mut seen = rustc_hash::FxHashSet::default();
        let (mut origins, mut has_unencrypted) = (Vec::new(), false);
        while let Some(mark) = pending.pop() {
            has_unencrypted |= mark == Secrecy::UNENCRYPTED;
            match mark.index().filter(|index| seen.insert(*index)).map(|index| &records[index]) {
                Some(Record::Origin(origin)) => origins.push(*origin),
                Some(Record::Both(a, b)) => pending.extend([*a, *b]),
                None => {}
            }
        }
        origins.extend(has_unencrypted.then_some(SecretOrigin::Store));
        origins
    }
}
