//! The mark of a secret value.

/// Marks a value that was decrypted or made from one. The run's ledger records which files it came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Secrecy(u32);

impl Secrecy {
    pub const CLEAR: Secrecy = Secrecy(0);
    /// A Secret's value that was never encrypted, and so has no entry in the ledger.
    pub const UNENCRYPTED: Secrecy = Secrecy(u32::MAX);

    pub fn from_index(index: usize) -> Secrecy {
        Secrecy(index as u32 + 1)
    }

    pub fn index(self) -> Option<usize> {
        (self.0 as usize).checked_sub(1).filter(|_| self != Secrecy::UNENCRYPTED)
    }

    pub fn is_secret(self) -> bool {
        self != Secrecy::CLEAR
    }
}
