//! Passwords, encryption, keys and certificates.

mod certificate;
mod issue;
mod key;
mod password;

use base::Result;
use base64::Engine;
use cbc::cipher::block_padding::{NoPadding, Pkcs7};
use cbc::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyIvInit};
use gotemplate::{Evaluator, Function, Param, Value, failure};

use self::certificate::{Issuer, TYPE_NAME, generate};
use crate::encodings::decode_base64;
use crate::{INT, STRING, random};

const LIST: Param = Param::LIST;
const CERTIFICATE: Param = Param::named(TYPE_NAME);

/// What a slow hash or a 2048-bit key counts against the limit of steps.
const SLOW_STEPS: usize = 100_000;

pub static FUNCTIONS: &[Function] = &[
    Function::new("bcrypt", &[STRING], |evaluator, args| password::bcrypt(evaluator, args[0].bytes()).map(Value::from)),
    Function::new("htpasswd", &[STRING, STRING], password::htpasswd),
    Function::new("derivePassword", &[Param::integer("uint32"), STRING, STRING, STRING, STRING], password::derive),
    Function::new("encryptAES", &[STRING, STRING], encrypt),
    Function::new("decryptAES", &[STRING, STRING], decrypt),
    Function::new("genPrivateKey", &[STRING], key::generate),
    Function::new("buildCustomCert", &[STRING, STRING], certificate::custom),
    Function::new("genCA", &[STRING, INT], |evaluator, args| generate(evaluator, args, Issuer::Authority)),
    Function::new("genCAWithKey", &[STRING, INT, STRING], |evaluator, args| {
        generate(evaluator, args, Issuer::Authority)
    }),
    Function::new("genSelfSignedCert", &[STRING, LIST, LIST, INT], |evaluator, args| {
        generate(evaluator, args, Issuer::Itself)
    }),
    Function::new("genSelfSignedCertWithKey", &[STRING, LIST, LIST, INT, STRING], |evaluator, args| {
        generate(evaluator, args, Issuer::Itself)
    }),
    Function::new("genSignedCert", &[STRING, LIST, LIST, INT, CERTIFICATE], |evaluator, args| {
        generate(evaluator, args, Issuer::Other)
    }),
    Function::new("genSignedCertWithKey", &[STRING, LIST, LIST, INT, CERTIFICATE, STRING], |evaluator, args| {
        generate(evaluator, args, Issuer::Other)
    }),
];

const BLOCK: usize = 16;

/// Sprig takes the password itself as the key, cut or filled with zeros.
fn aes_key(password: &Value) -> [u8; 32] {
    std::array::from_fn(|index| password.bytes().get(index).copied().unwrap_or(0))
}

fn encrypt(evaluator: &mut Evaluator, args: &[Value]) -> Result<Value> {
    let plain = args[1].bytes();
    if plain.is_empty() {
        return Ok("".into());
    }
    let iv: [u8; BLOCK] = random::bytes(evaluator)?;
    let mut out = [&iv, plain, &[0; BLOCK][plain.len() % BLOCK..]].concat();
    let cipher = cbc::Encryptor::<aes::Aes256>::new(&aes_key(&args[0]).into(), &iv.into());
    cipher.encrypt_padded::<Pkcs7>(&mut out[BLOCK..], plain.len()).map_err(|_| failure("the text cannot be padded"))?;
    Ok(base64::engine::general_purpose::STANDARD.encode(out).into())
}

fn decrypt(_: &mut Evaluator, args: &[Value]) -> Result<Value> {
    if args[1].bytes().is_empty() {
        return Ok("".into());
    }
    let mut bytes = decode_base64(args[1].bytes()).map_err(failure)?;
    let plain = bytes.split_first_chunk_mut::<BLOCK>().and_then(|(iv, blocks)| {
        let cipher = cbc::Decryptor::<aes::Aes256>::new(&aes_key(&args[0]).into(), &(*iv).into());
        // Sprig reads the last byte of the padding, and checks no other.
        let padded = cipher.decrypt_padded::<NoPadding>(blocks).ok()?;
        padded.get(..padded.len().checked_sub((*padded.last()?).into())?)
    });
    plain.map(Value::from).ok_or_else(|| failure("the text was not encrypted with this password"))
}
