//! Verifies a server's certificate. It accepts what the web's rules accept, and three things more that Go does: a
//! certificate that is itself trusted, one that is marked as an authority, and ECDSA with any of its curves and hashes.

use std::sync::OnceLock;

use der::asn1::{AnyRef, BitStringRef};
use der::{Decode, Reader};
use p521::ecdsa::signature::hazmat::PrehashVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{
    AlgorithmIdentifier, CertificateDer, InvalidSignature, ServerName, SignatureVerificationAlgorithm, UnixTime, alg_id,
};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use sha2::{Digest, Sha256, Sha384, Sha512};
use webpki::EndEntityCert;

#[derive(Debug)]
pub struct Verifier {
    roots: Vec<CertificateDer<'static>>,
    anchors: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    pub fn new(roots: Vec<CertificateDer<'static>>, provider: &CryptoProvider) -> Verifier {
        static ALGORITHMS: OnceLock<WebPkiSupportedAlgorithms> = OnceLock::new();
        let algorithms = *ALGORITHMS.get_or_init(|| with_all_ecdsa(provider.signature_verification_algorithms));
        let mut anchors = RootCertStore::empty();
        anchors.add_parsable_certificates(roots.iter().cloned());
        Verifier { roots, anchors, algorithms }
    }

    /// Whether a root without name constraints has signed `certificate` itself.
    fn is_signed_by_root(&self, certificate: &CertificateDer) -> bool {
        let parts = AnyRef::from_der(certificate).and_then(|whole| {
            whole.sequence(|parts| Ok((parts.tlv_bytes()?, AnyRef::decode(parts)?, BitStringRef::decode(parts)?)))
        });
        let (Ok((signed, algorithm, signature)), Ok(parsed)) = (parts, EndEntityCert::try_from(certificate)) else {
            return false;
        };
        let has_signed = |root: &CertificateDer| {
            let (Ok(anchor), Ok(root)) = (webpki::anchor_from_trusted_cert(root), EndEntityCert::try_from(root)) else {
                return false;
            };
            let mut stated = self.algorithms.all.iter().filter(|each| *each.signature_alg_id() == *algorithm.value());
            anchor.name_constraints.is_none()
                && root.subject() == parsed.issuer()
                && stated.any(|each| root.verify_signature(*each, signed, signature.raw_bytes()).is_ok())
        };
        self.roots.iter().any(has_signed)
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let (parsed, algorithms) = (ParsedCertificate::try_from(certificate)?, self.algorithms.all);
        let is_root = || self.roots.iter().any(|root| root == certificate);
        // The library checks a certificate's dates before it gives either of these two reasons.
        match verify_server_cert_signed_by_trust_anchor(&parsed, &self.anchors, intermediates, now, algorithms) {
            Err(Error::InvalidCertificate(CertificateError::UnknownIssuer)) if is_root() => {}
            Err(Error::InvalidCertificate(CertificateError::Other(other)))
                if other.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity) =>
            {
                if !is_root() && !self.is_signed_by_root(certificate) {
                    return Err(CertificateError::UnknownIssuer.into());
                }
            }
            outcome => outcome?,
        }
        verify_server_name(&parsed, name).map(|()| ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

/// A curve and a hash that ring does not combine.
#[derive(Debug)]
struct Ecdsa {
    curve: AlgorithmIdentifier,
    hash: AlgorithmIdentifier,
}

const P521_SHA512: &dyn SignatureVerificationAlgorithm =
    &Ecdsa { curve: alg_id::ECDSA_P521, hash: alg_id::ECDSA_SHA512 };

const MORE_ECDSA: [&dyn SignatureVerificationAlgorithm; 5] = [
    P521_SHA512,
    &Ecdsa { curve: alg_id::ECDSA_P521, hash: alg_id::ECDSA_SHA384 },
    &Ecdsa { curve: alg_id::ECDSA_P521, hash: alg_id::ECDSA_SHA256 },
    &Ecdsa { curve: alg_id::ECDSA_P384, hash: alg_id::ECDSA_SHA512 },
    &Ecdsa { curve: alg_id::ECDSA_P256, hash: alg_id::ECDSA_SHA512 },
];

fn with_all_ecdsa(usual: WebPkiSupportedAlgorithms) -> WebPkiSupportedAlgorithms {
    let handshake: (_, &'static [_]) = (SignatureScheme::ECDSA_NISTP521_SHA512, &[P521_SHA512]);
    WebPkiSupportedAlgorithms {
        all: [usual.all, &MORE_ECDSA].concat().leak(),
        mapping: [usual.mapping, &[handshake]].concat().leak(),
    }
}

impl SignatureVerificationAlgorithm for Ecdsa {
    fn verify_signature(&self, key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
        let digest = match self.hash {
            hash if hash == alg_id::ECDSA_SHA256 => Sha256::digest(message).to_vec(),
            hash if hash == alg_id::ECDSA_SHA384 => Sha384::digest(message).to_vec(),
            _ => Sha512::digest(message).to_vec(),
        };
        let verify = || match self.curve {
            curve if curve == alg_id::ECDSA_P256 => p256::ecdsa::VerifyingKey::from_sec1_bytes(key)?
                .verify_prehash(&digest, &p256::ecdsa::Signature::from_der(signature)?),
            curve if curve == alg_id::ECDSA_P384 => p384::ecdsa::VerifyingKey::from_sec1_bytes(key)?
                .verify_prehash(&digest, &p384::ecdsa::Signature::from_der(signature)?),
            // The library wants more than 32 bytes. A digest is a number, which leading zeros do not change.
            _ => p521::ecdsa::VerifyingKey::from_sec1_bytes(key)?
                .verify_prehash(&[&[0], &digest[..]].concat(), &p521::ecdsa::Signature::from_der(signature)?),
        };
        verify().map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.curve
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.hash
    }
}
