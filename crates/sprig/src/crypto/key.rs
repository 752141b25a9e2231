//! Private keys, in the PEM forms that Go writes.

use base::Result;
use chacha20::ChaCha20Rng;
use gotemplate::{Evaluator, Value, failure};
use p256::elliptic_curve::Generate;
use rsa::PrivateKey;
use rsa::pkcs1::{DecodeRsaPrivateKey, EncodeRsaPrivateKey};
use rsa::pkcs8::{DecodePrivateKey, EncodePrivateKey, EncodePublicKey};
use rsa::signature::{Keypair, SignatureEncoding, Signer};
use rsa::traits::PublicKeyParts;
use x509_cert::der::asn1::{Any, UintRef};
use x509_cert::der::oid::db::{rfc5912, rfc8410};
use x509_cert::der::{Document, Encode, pem};
use x509_cert::spki::{self, AlgorithmIdentifierOwned, DynSignatureAlgorithmIdentifier};

use super::SLOW_STEPS;
use crate::random;

const MAX_RSA_BITS: u32 = 8192;

#[derive(Clone)]
pub enum Key {
    Rsa(PrivateKey),
    P256(p256::SecretKey),
    P384(p384::SecretKey),
    Ed25519(ed25519_dalek::SigningKey),
}

/// The function `genPrivateKey`.
pub fn generate(evaluator: &mut Evaluator, args: &[Value]) -> Result<Value> {
    let mut generator = random::generator(evaluator)?;
    let kind = args[0].bytes();
    evaluator.spend(if matches!(kind, b"" | b"rsa" | b"dsa") { 10 * SLOW_STEPS } else { SLOW_STEPS / 100 })?;
    let pem = match kind {
        b"" | b"rsa" => Key::rsa(&mut generator, 4096).and_then(|key| key.to_pem()),
        b"ecdsa" => Key::P256(p256::SecretKey::generate_from_rng(&mut generator)).to_pem(),
        b"ed25519" => Key::Ed25519(random::bytes(evaluator)?.into()).to_pem(),
        b"dsa" => dsa_pem(&mut generator),
        _ => return Ok([b"Unknown type ", kind].concat().into()),
    };
    pem.map(Value::from).ok_or_else(|| failure("failed to generate private key"))
}

fn dsa_pem(generator: &mut ChaCha20Rng) -> Option<String> {
    let components =
        dsa::Components::try_generate_from_rng_with_key_size(generator, dsa::KeySize::DSA_2048_256).ok()?;
    let key = dsa::SigningKey::try_generate_from_rng_with_components(generator, components.clone()).ok()?;
    let (p, q, g) = (components.p().to_be_bytes(), components.q().to_be_bytes(), components.g().to_be_bytes());
    let numbers = [[0].into(), p, q, g, key.verifying_key().y().to_be_bytes(), key.x().to_be_bytes()];
    let numbers: Option<Vec<UintRef>> = numbers.iter().map(|bytes| UintRef::new(bytes).ok()).collect();
    encode_pem("DSA PRIVATE KEY", &numbers?.to_der().ok()?)
}

pub fn encode_pem(label: &str, der: &[u8]) -> Option<String> {
    pem::encode_string(label, pem::LineEnding::LF, der).ok()
}

/// The label and content of the first block. As in Go, other text may surround it and its lines may have any length.
pub fn decode_pem(text: &str) -> Option<(&str, Vec<u8>)> {
    let (label, rest) = text.split_once("-----BEGIN ")?.1.split_once("-----")?;
    let digits: String = rest.split_once("-----END ")?.0.split_ascii_whitespace().collect();
    Some((label, crate::encodings::decode_base64(digits.as_bytes()).ok()?))
}

impl Key {
    pub fn rsa(generator: &mut ChaCha20Rng, bits: usize) -> Option<Key> {
        PrivateKey::new(generator, bits).ok().map(Key::Rsa)
    }

    pub fn from_pem(text: &str) -> Result<Key> {
        let (label, der) = decode_pem(text).ok_or_else(|| failure("the private key is not in PEM form"))?;
        // A key of the largest size takes less than as many bytes as it has bits.
        let key = match if der.len() < MAX_RSA_BITS as usize { label } else { "" } {
            "RSA PRIVATE KEY" => PrivateKey::from_pkcs1_der(&der).ok().map(Key::Rsa),
            "EC PRIVATE KEY" => (p256::SecretKey::from_sec1_der(&der).ok().map(Key::P256))
                .or_else(|| p384::SecretKey::from_sec1_der(&der).ok().map(Key::P384)),
            "PRIVATE KEY" => (PrivateKey::from_pkcs8_der(&der).ok().map(Key::Rsa))
                .or_else(|| p256::SecretKey::from_pkcs8_der(&der).ok().map(Key::P256))
                .or_else(|| p384::SecretKey::from_pkcs8_der(&der).ok().map(Key::P384))
                .or_else(|| ed25519_dalek::SigningKey::from_pkcs8_der(&der).ok().map(Key::Ed25519)),
            _ => None,
        };
        let key = key.filter(|key| !matches!(key, Key::Rsa(key) if key.n().bit_width() > MAX_RSA_BITS));
        key.ok_or_else(|| {
            failure("the private key is damaged, or is not RSA of up to 8192 bits, P-256, P-384 or Ed25519")
        })
    }

    pub fn to_pem(&self) -> Option<String> {
        match self {
            Key::Rsa(key) => encode_pem("RSA PRIVATE KEY", key.to_pkcs1_der().ok()?.as_bytes()),
            Key::P256(key) => encode_pem("EC PRIVATE KEY", &key.to_sec1_der().ok()?),
            Key::P384(key) => encode_pem("EC PRIVATE KEY", &key.to_sec1_der().ok()?),
            Key::Ed25519(key) => {
                let seed = ed25519_dalek::pkcs8::KeypairBytes { secret_key: key.to_bytes(), public_key: None };
                encode_pem("PRIVATE KEY", seed.to_pkcs8_der().ok()?.as_bytes())
            }
        }
    }

    pub fn sign(&self, message: &[u8]) -> Option<Vec<u8>> {
        use {p256::ecdsa as ecdsa256, p384::ecdsa as ecdsa384};
        match self {
            Key::Rsa(key) => {
                rsa::pkcs1v15::SigningKey::<sha2::Sha256>::new(key.clone()).try_sign(message).map(|s| s.to_vec())
            }
            Key::P256(key) => {
                ecdsa256::SigningKey::from(key).try_sign(message).map(|s: ecdsa256::DerSignature| s.to_vec())
            }
            Key::P384(key) => {
                ecdsa384::SigningKey::from(key).try_sign(message).map(|s: ecdsa384::DerSignature| s.to_vec())
            }
            Key::Ed25519(key) => key.try_sign(message).map(|signature| signature.to_vec()),
        }
        .ok()
    }
}

// The certificate builder asks these three things of a signer.

impl Keypair for Key {
    type VerifyingKey = Key;

    fn verifying_key(&self) -> Key {
        self.clone()
    }
}

impl EncodePublicKey for Key {
    fn to_public_key_der(&self) -> spki::Result<Document> {
        match self {
            Key::Rsa(key) => key.to_public_key().to_public_key_der(),
            Key::P256(key) => key.public_key().to_public_key_der(),
            Key::P384(key) => key.public_key().to_public_key_der(),
            Key::Ed25519(key) => key.verifying_key().to_public_key_der(),
        }
    }
}

impl DynSignatureAlgorithmIdentifier for Key {
    fn signature_algorithm_identifier(&self) -> spki::Result<AlgorithmIdentifierOwned> {
        let (oid, parameters) = match self {
            Key::Rsa(_) => (rfc5912::SHA_256_WITH_RSA_ENCRYPTION, Some(Any::null())),
            Key::P256(_) => (rfc5912::ECDSA_WITH_SHA_256, None),
            Key::P384(_) => (rfc5912::ECDSA_WITH_SHA_384, None),
            Key::Ed25519(_) => (rfc8410::ID_ED_25519, None),
        };
        Ok(AlgorithmIdentifierOwned { oid, parameters })
    }
}
