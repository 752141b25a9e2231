//! Gets an Azure token from the sources of `DefaultAzureCredential`, in its order. The library has only the sources.

use std::sync::Arc;

use async_trait::async_trait;
use azure_core::credentials::TokenCredential;
use azure_core::error::ErrorKind;
use azure_core::http::headers::Headers;
use azure_core::http::{
    AsyncRawResponse, ClientMethodOptions, ClientOptions, HttpClient, Request, RetryOptions, Transport,
};
use azure_identity::{
    AzureCliCredential, AzureCliCredentialOptions, AzureDeveloperCliCredential, ClientAssertion,
    ClientAssertionCredential, ClientAssertionCredentialOptions, ClientSecretCredential, ClientSecretCredentialOptions,
    ManagedIdentityCredential, ManagedIdentityCredentialOptions, UserAssignedId,
};
use base::{Fault, Result};
use base64::Engine;
use reqsign_core::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::json;
use zeroize::Zeroizing;

use super::super::context::{Ring, block_on, forward, without_input};
use super::super::{client, read_text, setting};
use super::BASE64_URL;

type Credential = azure_core::Result<Arc<dyn TokenCredential>>;

struct Source {
    /// The values of AZURE_TOKEN_CREDENTIALS that choose it.
    names: [&'static str; 2],
    /// `None` if its variables are not set.
    make: fn() -> Result<Option<Credential>>,
    /// Variables have chosen it, so its failure must not lead to another identity.
    is_final: fn() -> bool,
}

const SOURCES: [Source; 5] = [
    Source { names: ["EnvironmentCredential", "prod"], make: environment, is_final: || true },
    Source { names: ["WorkloadIdentityCredential", "prod"], make: workload_identity, is_final: || true },
    Source {
        names: ["ManagedIdentityCredential", "prod"],
        make: managed_identity,
        is_final: || setting("IDENTITY_ENDPOINT").is_some(),
    },
    Source { names: ["AzureCLICredential", "dev"], make: azure_cli, is_final: || false },
    Source { names: ["AzureDeveloperCLICredential", "dev"], make: developer_cli, is_final: || false },
];

pub fn token(scope: &str) -> Result<Zeroizing<String>> {
    let choice = setting("AZURE_TOKEN_CREDENTIALS");
    let is_chosen = |source: &&Source| {
        choice.as_ref().is_none_or(|choice| source.names.iter().any(|name| name.eq_ignore_ascii_case(choice)))
    };
    if !SOURCES.iter().any(|source| is_chosen(&source)) {
        let names = SOURCES.map(|source| source.names[0]).join(", ");
        bail!(CloudCredentials, "AZURE_TOKEN_CREDENTIALS must be one of prod, dev, {names}");
    }
    let mut problems = Vec::new();
    for source in SOURCES.iter().filter(is_chosen) {
        let Some(credential) = (source.make)()? else { continue };
        let error = match block_on(async { credential?.get_token(&[scope], None).await })? {
            Ok(token) => return Ok(token.token.secret().to_owned().into()),
            Err(error) => error.to_string(),
        };
        let problem = without_input(error.lines().next().unwrap_or_default());
        if (source.is_final)() {
            bail!(CloudCredentials, "the Azure login fails: {problem}");
        }
        problems.push(problem);
    }
    let fault = problems.into_iter().fold(fault!(CloudCredentials, "there are no Azure credentials"), Fault::note);
    Err(fault.hint("run `az login`, or set AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET"))
}

fn erased(credential: azure_core::Result<Arc<impl TokenCredential + 'static>>) -> Result<Option<Credential>> {
    Ok(Some(credential.map(|credential| credential as _)))
}

fn tenant_and_client() -> Option<(String, String)> {
    setting("AZURE_TENANT_ID").zip(setting("AZURE_CLIENT_ID"))
}

fn environment() -> Result<Option<Credential>> {
    let Some((tenant, client)) = tenant_and_client() else { return Ok(None) };
    if let Some(secret) = setting("AZURE_CLIENT_SECRET") {
        let options = ClientSecretCredentialOptions { client_options: client_options() };
        return erased(ClientSecretCredential::new(&tenant, client, secret.into(), Some(options)));
    }
    let Some(path) = setting("AZURE_CLIENT_CERTIFICATE_PATH") else { return Ok(None) };
    let assertion = sign_assertion(&tenant, &client, &path)?;
    with_assertion(tenant, client, assertion)
}

/// The library's own credential for a certificate needs OpenSSL.
fn sign_assertion(tenant: &str, client: &str, path: &str) -> Result<String> {
    let unusable = || fault!(CloudCredentials, "`{path}` must hold a certificate and its unencrypted RSA key in PEM");
    let pem = read_text(path).map_err(|fault| unusable().note(&fault.message))?;
    let certificate = CertificateDer::from_pem_slice(pem.as_bytes()).map_err(|_| unusable())?;
    let thumbprint = BASE64_URL.encode(Ring.sha1(&certificate).map_err(|_| unusable())?);
    let authority = setting("AZURE_AUTHORITY_HOST").unwrap_or_else(|| "https://login.microsoftonline.com".to_owned());
    let now = reqsign_core::time::Timestamp::now().as_second();
    let id = getrandom::u64().map_err(|error| fault!(NoRandomness, "this host gives no random bytes: {error}"))?;
    let header = json!({"alg": "RS256", "typ": "JWT", "x5t": thumbprint});
    let claims = json!({
        "aud": format!("{}/{tenant}/oauth2/v2.0/token", authority.trim_end_matches('/')),
        "iss": client, "sub": client, "jti": format!("{now:x}-{id:x}"), "nbf": now, "exp": now + 600,
    });
    let signed = [header, claims].map(|part| BASE64_URL.encode(part.to_string())).join(".");
    let signature = Ring.rsa_pkcs1v15_sha256_sign(pem.as_bytes(), signed.as_bytes()).map_err(|_| unusable())?;
    Ok(format!("{signed}.{}", BASE64_URL.encode(signature)))
}

fn workload_identity() -> Result<Option<Credential>> {
    let Some(((tenant, client), path)) = tenant_and_client().zip(setting("AZURE_FEDERATED_TOKEN_FILE")) else {
        return Ok(None);
    };
    with_assertion(tenant, client, read_text(&path)?.trim().to_owned())
}

fn with_assertion(tenant: String, client: String, assertion: String) -> Result<Option<Credential>> {
    let options = ClientAssertionCredentialOptions { client_options: client_options() };
    erased(ClientAssertionCredential::new(tenant, client, Assertion(assertion.into()), Some(options)))
}

#[derive(Debug)]
struct Assertion(azure_core::credentials::Secret);

#[async_trait]
impl ClientAssertion for Assertion {
    async fn secret(&self, _: Option<ClientMethodOptions<'_>>) -> azure_core::Result<String> {
        Ok(self.0.secret().to_owned())
    }
}

fn managed_identity() -> Result<Option<Credential>> {
    let user_assigned_id = setting("AZURE_CLIENT_ID").map(UserAssignedId::ClientId);
    let options = ManagedIdentityCredentialOptions { user_assigned_id, client_options: client_options() };
    erased(ManagedIdentityCredential::new(Some(options)))
}

fn azure_cli() -> Result<Option<Credential>> {
    let options = AzureCliCredentialOptions { tenant_id: setting("AZURE_TENANT_ID"), ..Default::default() };
    erased(AzureCliCredential::new(Some(options)))
}

fn developer_cli() -> Result<Option<Credential>> {
    erased(AzureDeveloperCliCredential::new(None))
}

fn client_options() -> ClientOptions {
    ClientOptions {
        transport: Some(Transport::new(Arc::new(Network))),
        retry: RetryOptions::none(),
        ..Default::default()
    }
}

#[derive(Debug)]
struct Network;

#[async_trait]
impl HttpClient for Network {
    /// The library would ask a metadata service again for over a minute, even that of another cloud. It gives up on
    /// an error of the kind `Credential`.
    async fn execute_request(&self, request: &Request) -> azure_core::Result<AsyncRawResponse> {
        let failure = |message: String| azure_core::Error::with_message(ErrorKind::Credential, message);
        let headers = request.headers().iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let (url, body) = (request.url().as_str(), bytes::Bytes::from(request.body()));
        let response =
            forward(request.method().as_str(), url, headers, &body).map_err(|fault| failure(fault.message.clone()))?;
        if response.status > 400 && crate::remote::Url::parse(url).is_ok_and(|url| client::is_metadata_service(&url)) {
            return Err(failure(format!("the metadata service answers with status {}", response.status)));
        }
        Ok(AsyncRawResponse::from_bytes(response.status.into(), Headers::new(), response.body))
    }
}
