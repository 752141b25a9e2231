//! The digest over a file's clear values, which is stored encrypted as its `mac`.

use sha2::{Digest, Sha256, Sha512};

use super::scope::Scope;
use super::tree::Leaf;

pub struct Mac {
    hash: Sha512,
    only_encrypted: bool,
}

impl Mac {
    pub fn new(scope: &Scope) -> Mac {
        let mut hash = Sha512::new();
        if scope.mac_only_encrypted {
            // The prefix keeps the setting from being switched unnoticed.
            hash.update(Sha256::digest("sops"));
        }
        Mac { hash, only_encrypted: scope.mac_only_encrypted }
    }

    pub fn add(&mut self, leaf: &Leaf, encrypted: bool) {
        if encrypted || !self.only_encrypted {
            self.hash.update(leaf.clear_bytes());
        }
    }

    /// The digest in upper-case hex.
    pub fn finish(self) -> Vec<u8> {
        let digit = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)];
        self.hash.finalize().iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]).collect()
    }
}
