//! Private keys, read from the text of an age identity file, an SSH key or a PGP key.
#![allow(deprecated, reason = "nearly every SOPS file in use has X25519 or SSH recipients")]

use age::DecryptError;
use zeroize::Zeroizing;

use super::age_file;
use super::service::{Effort, Findings};
use crate::sops::{KeyKind, Secret, WrappedKey};

/// An age or SSH key that is ready for use.
pub struct AgeKey {
    pub recipient: String,
    identity: Box<dyn age::Identity + Send + Sync>,
}

pub enum PrivateKey {
    Age(AgeKey),
    /// An identity that an age plugin stands behind.
    Plugin(Zeroizing<String>),
    /// An SSH key under a passphrase.
    LockedSsh {
        recipient: String,
        key: Box<age::ssh::Identity>,
    },
    /// An identity file that is itself encrypted with age.
    LockedFile(Vec<u8>),
    /// One or more PGP keys, not yet parsed.
    Pgp(Secret),
}

impl AgeKey {
    pub fn new(recipient: String, identity: impl age::Identity + Send + Sync + 'static) -> AgeKey {
        AgeKey { recipient, identity: Box::new(identity) }
    }

    pub fn unwrap_key(&self, entry: &WrappedKey, effort: Effort, findings: &mut Findings) -> Option<Secret> {
        let named = entry.recipient.id == self.recipient;
        if entry.recipient.kind != KeyKind::Age || (effort != Effort::Outside && named != (effort == Effort::Named)) {
            return None;
        }
        age_file::open(entry.ciphertext().trim().as_bytes(), &*self.identity)
            .inspect_err(|error| findings.damaged |= named || !matches!(error, DecryptError::NoMatchingKeys))
            .ok()
    }
}

impl PrivateKey {
    /// The keys in `content`, or what is wrong with it, in words that quote none of it.
    pub fn parse(content: &[u8]) -> Result<Vec<PrivateKey>, String> {
        if content.starts_with(b"age-encryption.org/") {
            return Ok(vec![PrivateKey::LockedFile(content.to_vec())]);
        }
        let text = Zeroizing::new(yaml::decode_text_lossy(content).into_owned());
        let start = text.trim_start().as_bytes();
        if start.starts_with(b"-----BEGIN AGE ENCRYPTED FILE-----") {
            return Ok(vec![PrivateKey::LockedFile(start.trim_ascii_end().to_vec())]);
        } else if start.starts_with(b"-----BEGIN PGP ") {
            return Ok(vec![PrivateKey::Pgp(Zeroizing::new(start.to_vec()))]);
        } else if start.starts_with(b"-----BEGIN ") {
            // With `map_err` and `?`, the compiler would keep RSA in the small module.
            return match crate::host::require_full() {
                Ok(()) => Ok(vec![parse_ssh(start)?]),
                Err(fault) => Err(fault.message.clone()),
            };
        } else if start.first().is_some_and(|byte| !byte.is_ascii()) {
            // A binary PGP packet has its first bit set.
            return Ok(vec![PrivateKey::Pgp(Zeroizing::new(content.to_vec()))]);
        }
        let lines = text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.starts_with('#'));
        let words = lines.flat_map(|(line, number)| line.split_whitespace().map(move |word| (word, number)));
        words.map(|(word, number)| parse_age(word).ok_or_else(|| not_an_identity(word, number))).collect()
    }
}

/// Whether a private key stands where a name or a public key belongs, so that no message may quote `text`.
pub fn holds_private_key(text: &str) -> bool {
    ["AGE-SECRET-KEY-", "AGE-PLUGIN-", "PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"]
        .iter()
        .any(|sign| text.contains(sign))
}

fn parse_age(word: &str) -> Option<PrivateKey> {
    if word.starts_with("AGE-PLUGIN-") {
        return Some(PrivateKey::Plugin(Zeroizing::new(word.to_owned())));
    }
    let key = match word.parse::<age::x25519::Identity>() {
        Ok(key) => AgeKey::new(key.to_public().to_string(), key),
        Err(_) => word.parse().map(|key: age::pq::Identity| AgeKey::new(key.to_public().to_string(), key)).ok()?,
    };
    Some(PrivateKey::Age(key))
}

fn not_an_identity(word: &str, line: usize) -> String {
    if word.starts_with("age1") || word.starts_with("ssh-") {
        format!("line {line} is a public key, not a private one")
    } else {
        format!("line {line} is not an age identity")
    }
}

fn parse_ssh(content: &[u8]) -> Result<PrivateKey, String> {
    let content = Zeroizing::new([content.trim_ascii_end(), b"\n"].concat());
    let key =
        age::ssh::Identity::from_buffer(content.as_slice(), None).map_err(|_| "it is not a valid SSH private key")?;
    let recipient = age::ssh::Recipient::try_from(key.clone())
        .map_err(|_| "age takes only ed25519 and RSA keys, with any passphrase in OpenSSH's own format")?
        .to_string();
    Ok(match key {
        age::ssh::Identity::Encrypted(_) => PrivateKey::LockedSsh { recipient, key: Box::new(key) },
        _ => PrivateKey::Age(AgeKey::new(recipient, key)),
    })
}

/// The keys from one place, or why it has none.
pub struct KeySource {
    pub label: String,
    pub keys: Result<Vec<PrivateKey>, String>,
}

impl KeySource {
    pub fn parse(label: &str, content: &[u8]) -> KeySource {
        KeySource { label: label.to_owned(), keys: PrivateKey::parse(content) }
    }

    pub fn keys(&self) -> &[PrivateKey] {
        self.keys.as_deref().unwrap_or_default()
    }

    /// For keys that the user has named. Unlike those that are merely found, they must be valid.
    pub fn require_valid(&self) -> base::Result<()> {
        let Err(problem) = &self.keys else { return Ok(()) };
        Err(fault!(BadKey, "cannot use {}: {problem}", self.label)
            .hint("a key is an age identity file, an SSH private key or an armored PGP key"))
    }

    /// The place and what it holds, for a message.
    pub fn summary(&self) -> String {
        match self.keys.as_deref() {
            Ok([]) => format!("{} (no keys)", self.label),
            Ok([_]) => format!("{} (1 key)", self.label),
            Ok(keys) => format!("{} ({} keys)", self.label, keys.len()),
            Err(problem) => format!("{} ({problem})", self.label),
        }
    }
}
