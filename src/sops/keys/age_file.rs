//! The small armored age files that wrap a data key, and new age keys.
#![allow(deprecated, reason = "nearly every SOPS file in use has X25519 or SSH recipients")]

use std::io::{Read, Write};

use age::armor::{ArmoredReader, ArmoredWriter, Format};
use age::secrecy::ExposeSecret;
use age::{DecryptError, Decryptor, Encryptor};
use base::Result;
use zeroize::Zeroizing;

use crate::sops::envelope::Secret;
use crate::sops::metadata;

/// Opens an age file, armored or not.
pub fn open(file: &[u8], identity: &dyn age::Identity) -> std::result::Result<Secret, DecryptError> {
    let mut reader = Decryptor::new_buffered(ArmoredReader::new(file))?.decrypt(std::iter::once(identity))?;
    // Room for all of it, so that growing leaves no copy behind.
    let mut clear = Zeroizing::new(Vec::with_capacity(file.len()));
    reader.read_to_end(&mut clear)?;
    Ok(clear)
}

pub fn seal(secret: &[u8], recipient: &dyn age::Recipient) -> std::result::Result<String, age::EncryptError> {
    let armor = ArmoredWriter::wrap_output(Vec::new(), Format::AsciiArmor)?;
    let mut writer = Encryptor::with_recipients(std::iter::once(recipient))?.wrap_output(armor)?;
    writer.write_all(secret)?;
    Ok(String::from_utf8_lossy(&writer.finish()?.finish()?).replace('\r', ""))
}

/// An X25519, post-quantum or SSH recipient. `None` for anything else, which may be a plugin's.
pub fn parse_recipient(text: &str) -> Option<Box<dyn age::Recipient>> {
    if let Ok(recipient) = text.parse::<age::x25519::Recipient>() {
        return (!is_low_order(text)).then(|| Box::new(recipient) as _);
    }
    let hybrid = text.parse::<age::pq::Recipient>().ok().map(|recipient| Box::new(recipient) as _);
    if crate::host::IS_SMALL_MODULE {
        return hybrid;
    }
    hybrid.or_else(|| text.parse::<age::ssh::Recipient>().ok().map(|recipient| Box::new(recipient) as _))
}

/// Such a point hides nothing, and the age crate panics on it.
fn is_low_order(x25519_recipient: &str) -> bool {
    let point = bech32::decode(x25519_recipient).ok().and_then(|(_, bytes)| bytes.try_into().ok());
    point.is_none_or(|point| x25519_dalek::x25519([1; 32], point) == [0; 32])
}

pub struct GeneratedKey {
    /// The public key.
    pub recipient: String,
    /// An identity file, laid out as age-keygen's.
    pub identity_file: Zeroizing<String>,
}

/// A new X25519 key, or a hybrid of that and ML-KEM-768. `now` is in seconds since 1970.
pub fn generate_key(post_quantum: bool, now: i64) -> Result<GeneratedKey> {
    // The age crate panics on a host without random bytes.
    crate::sops::envelope::random_secret(1)?;
    let (recipient, identity) = if post_quantum {
        let key = age::pq::Identity::generate();
        (key.to_public().to_string(), key.to_string())
    } else {
        let key = age::x25519::Identity::generate();
        (key.to_public().to_string(), key.to_string())
    };
    let header = format!("# created: {}\n# public key: {recipient}\n", metadata::date(now));
    Ok(GeneratedKey { recipient, identity_file: Zeroizing::new([&header, identity.expose_secret(), "\n"].concat()) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_zero_point_is_no_recipient() {
        let zero = bech32::encode::<bech32::Bech32>(bech32::Hrp::parse("age").unwrap(), &[0; 32]).unwrap();
        assert!(parse_recipient(&zero).is_none());
        assert!(parse_recipient(&generate_key(false, 0).unwrap().recipient).is_some());
    }
}
