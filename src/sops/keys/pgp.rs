//! OpenPGP messages that wrap a SOPS data key. Nothing here depends on the rest of the crate.

use std::fmt;
use std::io::Read;

use pgp::composed::{
    ArmorOptions, DecryptionOptions, Esk, Message, MessageBuilder, PublicOrSecret, SignedPublicKey, SignedPublicSubKey,
    SignedSecretKey, TheRing,
};
use pgp::crypto::sym::SymmetricKeyAlgorithm;
use pgp::packet::{Signature, SignatureType};
use pgp::types::{KeyDetails, Password};
use rand::rngs::OsRng;
use zeroize::Zeroizing;

/// More than any data key or share. It bounds what a compressed message may grow to.
const MAX_SECRET_BYTES: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    InvalidKey,
    NoPrivateKey,
    NoEncryptionKey,
    /// The key is the right one, and its passphrase is missing or wrong.
    Passphrase,
    InvalidMessage,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Error::InvalidKey => "it is not a valid PGP key",
            Error::NoPrivateKey => "it holds a public PGP key, not a private one",
            Error::NoEncryptionKey => "the PGP key is revoked or has no part that may encrypt",
            Error::Passphrase => "the PGP key's passphrase is missing or wrong",
            Error::InvalidMessage => "the file's PGP message is damaged",
        })
    }
}

/// Opens `armored_message` with one of the keys in `private_keys`, which may be armored or binary.
/// `None` means that the message is for another key. The passphrase is empty for a key that has none.
pub fn unwrap_data_key(
    private_keys: impl AsRef<[u8]>,
    passphrase: &str,
    armored_message: &str,
) -> Result<Option<Zeroizing<Vec<u8>>>, Error> {
    let keys = parse_private_keys(private_keys.as_ref())?;
    let (message, _) = Message::from_string(armored_message).map_err(|_| Error::InvalidMessage)?;
    let Message::Encrypted { esk: session_keys, .. } = &message else { return Err(Error::InvalidMessage) };
    let Some(locked) = keys.iter().filter_map(|key| addressed_part_is_locked(key, session_keys)).max() else {
        return Ok(None);
    };
    let password = Password::from(passphrase);
    let ring = TheRing {
        secret_keys: keys.iter().collect(),
        key_passwords: vec![&password],
        // GnuPG 2.3 and later write their own kind of authenticated encryption.
        decrypt_options: DecryptionOptions::new().enable_gnupg_aead(),
        ..TheRing::default()
    };
    let (opened, _) = message.decrypt_the_ring(ring, true).map_err(|error| match error {
        pgp::errors::Error::MissingKey if locked => Error::Passphrase,
        _ => Error::InvalidMessage,
    })?;
    let mut secret = Zeroizing::new(Vec::with_capacity(2 * MAX_SECRET_BYTES));
    let content = opened.decompress().map_err(|_| Error::InvalidMessage)?;
    match content.take(MAX_SECRET_BYTES as u64).read_to_end(&mut secret) {
        Ok(1..MAX_SECRET_BYTES) => Ok(Some(secret)),
        _ => Err(Error::InvalidMessage),
    }
}

/// Whether a key in `private_keys` can be used without a passphrase.
#[cfg(feature = "wasm")]
pub fn has_unlocked_key(private_keys: impl AsRef<[u8]>) -> Result<bool, Error> {
    let keys = parse_private_keys(private_keys.as_ref())?;
    // Where there are subkeys, they are what messages are addressed to.
    Ok(keys.iter().any(|key| match key.secret_subkeys.as_slice() {
        [] => !key.primary_key.secret_params().is_encrypted(),
        subkeys => subkeys.iter().any(|subkey| !subkey.secret_params().is_encrypted()),
    }))
}

fn parse_private_keys(content: &[u8]) -> Result<Vec<SignedSecretKey>, Error> {
    let keys: Vec<SignedSecretKey> = parse_keys(content)?.into_iter().filter_map(|key| key.try_into().ok()).collect();
    if keys.is_empty() { Err(Error::NoPrivateKey) } else { Ok(keys) }
}

/// Encrypts `data_key` to the key in `keys`, public or private, whose fingerprint ends with `fingerprint`.
/// `None` means that there is no such key.
pub fn wrap_data_key(keys: impl AsRef<[u8]>, fingerprint: &str, data_key: &[u8]) -> Result<Option<String>, Error> {
    let named =
        |key: &dyn KeyDetails| fingerprint.len() >= 16 && format!("{:X}", key.fingerprint()).ends_with(fingerprint);
    let mut public_keys = parse_keys(keys.as_ref())?.into_iter().map(|key| match key {
        PublicOrSecret::Public(key) => key,
        PublicOrSecret::Secret(key) => key.to_public_key(),
    });
    let found = public_keys.find(|key| named(key) || key.public_subkeys.iter().any(|subkey| named(subkey)));
    found.map(|key| encrypt_to(&key, data_key).ok_or(Error::NoEncryptionKey)).transpose()
}

fn encrypt_to(key: &SignedPublicKey, data_key: &[u8]) -> Option<String> {
    if !key.details.revocation_signatures.is_empty() {
        return None;
    }
    let may_encrypt =
        |binding: &Signature| binding.key_flags().encrypt_comms() || binding.key_flags().encrypt_storage();
    let usable = |subkey: &&SignedPublicSubKey| {
        subkey.signatures.iter().any(may_encrypt)
            && subkey.signatures.iter().all(|signature| signature.typ() != Some(SignatureType::SubkeyRevocation))
            && subkey.verify_bindings(&key.primary_key).is_ok()
    };
    let mut message = MessageBuilder::from_reader("", data_key).seipd_v1(OsRng, SymmetricKeyAlgorithm::AES256);
    match key.public_subkeys.iter().filter(usable).max_by_key(|subkey| subkey.created_at()) {
        Some(newest) => message.encrypt_to_key(OsRng, newest).ok()?,
        None => {
            key.details.users.iter().flat_map(|user| &user.signatures).find(|binding| may_encrypt(binding))?;
            message.encrypt_to_key(OsRng, key).ok()?
        }
    };
    Some(message.to_armored_string(OsRng, ArmorOptions::default()).ok()?.trim_end().to_owned())
}

/// Armored text may hold several blocks, and a block several keys.
fn parse_keys(content: &[u8]) -> Result<Vec<PublicOrSecret>, Error> {
    let starts: Vec<usize> = memchr::memmem::find_iter(content, b"-----BEGIN PGP ").collect();
    let blocks =
        if starts.is_empty() { vec![content] } else { starts.iter().map(|&start| &content[start..]).collect() };
    let keys: Vec<PublicOrSecret> = blocks
        .into_iter()
        .filter_map(|block| PublicOrSecret::from_reader_many(block).ok())
        .flat_map(|(keys, _)| keys.map_while(Result::ok))
        .collect();
    if keys.is_empty() { Err(Error::InvalidKey) } else { Ok(keys) }
}

/// Whether the part of `key` that a message is addressed to has a passphrase. `None` if it is addressed to no part.
fn addressed_part_is_locked(key: &SignedSecretKey, session_keys: &[Esk]) -> Option<bool> {
    session_keys.iter().find_map(|session_key| {
        let Esk::PublicKeyEncryptedSessionKey(session_key) = session_key else { return None };
        let subkey = key.secret_subkeys.iter().find(|subkey| session_key.match_identity(subkey.public_key()));
        let primary = session_key.match_identity(key.primary_key.public_key()).then(|| key.primary_key.secret_params());
        subkey.map(|subkey| subkey.secret_params()).or(primary).map(|secret| secret.is_encrypted())
    })
}
