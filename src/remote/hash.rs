//! The hash that a lock file pins a source's files with.

use sha2::{Digest, Sha256};

/// Takes a tree's files and links in the byte order of their paths.
#[derive(Default)]
pub struct TreeHash(Sha256);

impl TreeHash {
    /// `content` has been fed the file's bytes.
    pub fn add_file(&mut self, path: &[u8], content: Sha256) {
        self.add("file", &hex(content), path);
    }

    pub fn add_link(&mut self, path: &[u8], target: &[u8]) {
        self.add("link", &sha256_hex(target), path);
    }

    fn add(&mut self, kind: &str, digest: &str, path: &[u8]) {
        self.0.update([kind.as_bytes(), b" ", digest.as_bytes(), b" ", path, b"\0"].concat());
    }

    pub fn finish(self) -> String {
        format!("sha256:{}", hex(self.0))
    }
}

pub fn sha256_hex(bytes: &[u8]) -> String {
    hex(Sha256::new_with_prefix(bytes))
}

fn hex(hasher: Sha256) -> String {
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}
