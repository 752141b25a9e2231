//! One encrypted value: `ENC[AES256_GCM,data:…,iv:…,tag:…,type:…]`.

use aes_gcm::aead::array::ArraySize;
use aes_gcm::aead::consts::{U12, U16, U32};
use aes_gcm::aes::Aes256;
use aes_gcm::{AeadInOut, AesGcm, KeyInit, Nonce};
use base::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use zeroize::Zeroizing;

pub const ENVELOPE_START: &str = "ENC[AES256_GCM,";
pub const COMMENT_TYPE: &str = "comment";
pub const DATA_KEY_BYTES: usize = 32;

/// Key material or clear text, wiped when dropped.
pub type Secret = Zeroizing<Vec<u8>>;

pub struct Envelope<'a> {
    data: Vec<u8>,
    iv: Vec<u8>,
    tag: [u8; 16],
    pub type_name: &'a str,
}

impl Envelope<'_> {
    pub fn parse(text: &[u8]) -> Option<Envelope<'_>> {
        let rest = str::from_utf8(text).ok()?.strip_prefix(ENVELOPE_START)?.strip_prefix("data:")?;
        let (data, rest) = rest.split_once(',')?;
        let (iv, rest) = rest.strip_prefix("iv:")?.split_once(',')?;
        let (tag, rest) = rest.strip_prefix("tag:")?.split_once(',')?;
        let (type_name, _) = rest.strip_prefix("type:")?.split_once(']')?;
        let decode = |part| BASE64_STANDARD.decode(part).ok();
        Some(Envelope { data: decode(data)?, iv: decode(iv)?, tag: decode(tag)?.try_into().ok()?, type_name })
    }
}

/// AES-256-GCM under a file's data key.
pub struct Cipher(Aes256);

impl Cipher {
    pub fn new(data_key: &[u8]) -> Option<Cipher> {
        Aes256::new_from_slice(data_key).ok().map(Cipher)
    }

    /// `None` unless the value was sealed under this key with this `context`, and is unchanged.
    pub fn open(&self, envelope: &Envelope, context: &[u8]) -> Option<Secret> {
        // sops writes 32 bytes. The other two are the lengths that libraries default to.
        match envelope.iv.len() {
            12 => self.open_with::<U12>(envelope, context),
            16 => self.open_with::<U16>(envelope, context),
            _ => self.open_with::<U32>(envelope, context),
        }
    }

    fn open_with<IvBytes: ArraySize>(&self, envelope: &Envelope, context: &[u8]) -> Option<Secret> {
        let iv = Nonce::<IvBytes>::try_from(envelope.iv.as_slice()).ok()?;
        let mut clear = Zeroizing::new(envelope.data.clone());
        let gcm = AesGcm::<_, IvBytes>::from(&self.0);
        gcm.decrypt_inout_detached(&iv, context, clear.as_mut_slice().into(), &envelope.tag.into()).ok()?;
        Some(clear)
    }

    pub fn seal(&self, clear: &[u8], type_name: &str, context: &[u8]) -> Result<String> {
        let mut iv = [0; 32];
        fill_random(&mut iv)?;
        let mut data = clear.to_vec();
        let tag = AesGcm::<_, U32>::from(&self.0)
            .encrypt_inout_detached(&iv.into(), context, data.as_mut_slice().into())
            .map_err(|_| fault!(Limit, "a value is too long to encrypt"))?;
        let [data, iv, tag] = [&data[..], &iv, &tag].map(|part| BASE64_STANDARD.encode(part));
        Ok(format!("{ENVELOPE_START}data:{data},iv:{iv},tag:{tag},type:{type_name}]"))
    }
}

fn fill_random(bytes: &mut [u8]) -> Result<()> {
    getrandom::fill(bytes).map_err(|error| fault!(NoRandomness, "cannot get random bytes: {error}"))
}

pub fn random_secret(length: usize) -> Result<Secret> {
    let mut secret = Zeroizing::new(vec![0; length]);
    fill_random(&mut secret)?;
    Ok(secret)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_opens_only_under_its_key_and_path() {
        let cipher = Cipher::new(&[7; 32]).unwrap();
        let sealed = cipher.seal(b"clear", "str", b"a:b:").unwrap();
        let envelope = Envelope::parse(sealed.as_bytes()).unwrap();

        assert_eq!(cipher.open(&envelope, b"a:b:").unwrap().as_slice(), b"clear");
        assert!(cipher.open(&envelope, b"a:c:").is_none());
        assert!(Cipher::new(&[8; 32]).unwrap().open(&envelope, b"a:b:").is_none());
    }

    #[test]
    fn no_part_of_an_envelope_is_one() {
        let sealed = Cipher::new(&[7; 32]).unwrap().seal(b"clear", "str", b":").unwrap();
        assert!((0..sealed.len()).all(|end| Envelope::parse(&sealed.as_bytes()[..end]).is_none()));
    }
}
