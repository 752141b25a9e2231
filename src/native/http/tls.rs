//! The TLS settings for a route: whom to trust, and which certificate to show.

use std::sync::{Arc, LazyLock};

use base::Result;
use rustls::ClientConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use zeroize::Zeroizing;

use super::trust::Verifier;
use crate::native::files;
use crate::remote::http::{ClientCertificate, Route};

static SYSTEM_ROOTS: LazyLock<Vec<CertificateDer>> = LazyLock::new(|| rustls_native_certs::load_native_certs().certs);

pub fn config(route: &Route) -> Result<Arc<ClientConfig>> {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but the alternative is a much heavier build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let mut roots = route.authority.as_deref().map(read_certificates).transpose()?.unwrap_or_default();
    roots.extend_from_slice(&SYSTEM_ROOTS);
    let builder = ClientConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions();
    let builder = builder.map_err(|error| fault!(RemoteFailed, "cannot set up TLS: {error}"))?;
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(Verifier::new(roots, &provider)));
    Ok(Arc::new(match &route.client_certificate {
        Some(files) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity(files, &provider)?))),
        None => builder.with_no_client_auth(),
    }))
}

fn identity(files: &ClientCertificate, provider: &CryptoProvider) -> Result<CertifiedKey> {
    let ClientCertificate { certificate, key: key_path } = files;
    let chain = read_certificates(certificate)?;
    let key = PrivateKeyDer::from_pem_slice(&read(key_path)?)
        .map_err(|_| fault!(RemoteCredentials, "`{key_path}` holds no PEM private key, or only an encrypted one"))?;
    let key = provider.key_provider.load_private_key(key).map_err(|_| {
        fault!(RemoteCredentials, "the private key in `{key_path}` cannot be used")
            .note("it must be Ed25519, ECDSA on P-256 or P-384, or RSA of 2048 to 4096 bits")
    })?;
    // Read as a trust anchor, because the parser for other certificates refuses those of version 1.
    let certified = webpki::anchor_from_trusted_cert(&chain[0])
        .map_err(|_| fault!(RemoteCredentials, "the certificate in `{certificate}` is malformed"))?;
    if key.public_key().is_some_and(|public| !public.ends_with(&certified.subject_public_key_info)) {
        bail!(RemoteCredentials, "the private key in `{key_path}` does not belong to the certificate `{certificate}`");
    }
    Ok(CertifiedKey::new(chain, key))
}

fn read(path: &str) -> Result<Zeroizing<Vec<u8>>> {
    let text = yaml::decode_text(files::read(path, || path.to_owned())?).unwrap_or_default();
    Ok(text.into_bytes().into())
}

/// At least one.
fn read_certificates(path: &str) -> Result<Vec<CertificateDer<'static>>> {
    let certificates: Vec<_> = CertificateDer::pem_slice_iter(&read(path)?).flatten().collect();
    if certificates.is_empty() {
        bail!(RemoteCredentials, "`{path}` holds no PEM certificate");
    }
    Ok(certificates)
}
