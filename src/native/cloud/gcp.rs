//! Google Cloud KMS and Secret Manager.

use base::{Code, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use reqsign_google::{
    AuthorizedUserCredentialProvider, Credential, ServiceAccountTokenCredentialProvider, StaticCredentialProvider,
    VmMetadataCredentialProvider,
};
use serde::Deserialize;
use serde_json::{Value, json};
use zeroize::Zeroizing;

use super::client::{self, Answer};
use super::context::Context;
use super::{Logins, binary_secret, is_segment, read_text, setting};
use crate::secrets::placeholder::{Lookup, SecretData};
use crate::sops::{Recipient, Secret, misnamed};

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
const TOKEN_URL: &str = "https://oauth2.googleapis.com/token";

#[derive(Default)]
pub struct Gcp {
    logins: Logins<Login>,
}

#[derive(Clone)]
struct Login {
    token: Zeroizing<String>,
    /// The project that a user's calls are counted against.
    quota_project: Option<String>,
}

impl Gcp {
    pub fn decrypt(&self, key: &Recipient, wrapped: &str) -> Result<Secret> {
        self.call_kms(key, "decrypt", &json!({"ciphertext": wrapped}))?.bytes("/plaintext", &BASE64_STANDARD)
    }

    pub fn encrypt(&self, key: &Recipient, secret: &[u8]) -> Result<String> {
        let answer = self.call_kms(key, "encrypt", &json!({"plaintext": BASE64_STANDARD.encode(secret)}))?;
        answer.text("/ciphertext").map(str::to_owned)
    }

    fn call_kms(&self, key: &Recipient, operation: &str, body: &Value) -> Result<Answer> {
        if !is_name(&key.id, &["projects", "locations", "keyRings", "cryptoKeys"]) {
            return Err(misnamed("projects/P/locations/L/keyRings/R/cryptoKeys/K"));
        }
        let domain = setting("SOPS_GCP_KMS_UNIVERSE_DOMAIN").unwrap_or_else(|| "googleapis.com".to_owned());
        let endpoint = endpoint("SOPS_GCP_KMS_ENDPOINT", &format!("cloudkms.{domain}"));
        self.call("GCP KMS", &key.id, &format!("{endpoint}/v1/{}:{operation}", key.id), Some(body))
    }

    /// The one key of a secret is its own name.
    pub fn read_secret(&self, Lookup { path, version, .. }: &Lookup) -> Result<SecretData> {
        let version = version.as_deref().unwrap_or("latest");
        if !is_name(path, &["projects", "secrets"]) {
            bail!(PlaceholderPath, "`{path}` does not have the form `projects/PROJECT/secrets/NAME`");
        } else if !is_segment(version, "-_") {
            bail!(PlaceholderVersion, "the version of `{path}` must be a number or an alias, not `{version}`");
        }
        let endpoint = endpoint("CLOUDSDK_API_ENDPOINT_OVERRIDES_SECRETMANAGER", "secretmanager.googleapis.com");
        let name = format!("{path}/versions/{version}");
        let answer = self.call("GCP Secret Manager", &name, &format!("{endpoint}/v1/{name}:access"), None)?;
        let value = answer.bytes("/payload/data", &BASE64_STANDARD)?;
        Ok(binary_secret(vec![(base::path::file_name(path).to_owned(), value)]))
    }

    fn call(&self, service: &'static str, subject: &str, url: &str, body: Option<&Value>) -> Result<Answer> {
        let Login { token, quota_project } = self.logins.get("", log_in)?;
        let project = setting("GOOGLE_CLOUD_QUOTA_PROJECT").or(quota_project);
        let request = client::bearer_request(url, body, &token)?.header("x-goog-user-project", project.as_deref());
        client::call(service, subject, request)
    }
}

fn endpoint(variable: &str, default: &str) -> String {
    let given = setting(variable).unwrap_or_else(|| default.to_owned());
    format!("{}{}", if given.contains("://") { "" } else { "https://" }, given.trim_end_matches('/'))
}

/// Whether `name` is each of `collections` with one ID after it. An old project's ID holds a domain and a colon.
fn is_name(name: &str, collections: &[&str]) -> bool {
    let segments: Vec<&str> = name.split('/').collect();
    let fits = |(pair, collection): (&[&str], &&str)| {
        pair[0] == *collection && is_segment(pair[1], if *collection == "projects" { "-_.:" } else { "-_" })
    };
    segments.len() == 2 * collections.len() && segments.chunks(2).zip(collections).all(fits)
}

/// sops's two variables, and then Google's Application Default Credentials.
fn log_in() -> Result<Login> {
    let from_file = |path: &str| log_in_with(&format!("`{path}`"), &read_text(path)?);
    if let Some(given) = setting("GOOGLE_CREDENTIALS").map(Zeroizing::new) {
        // What is not the path of a file may be a mistyped key, which no message may quote.
        let is_path = std::path::Path::new(given.as_str()).is_file();
        return if is_path { from_file(&given) } else { log_in_with("GOOGLE_CREDENTIALS", &given) };
    } else if let Some(token) = setting("GOOGLE_OAUTH_ACCESS_TOKEN") {
        return Ok(Login { token: token.into(), quota_project: None });
    } else if let Some(path) = setting("GOOGLE_APPLICATION_CREDENTIALS") {
        if !std::path::Path::new(&path).exists() {
            bail!(CloudCredentials, "GOOGLE_APPLICATION_CREDENTIALS is not the path of a file");
        }
        return from_file(&path);
    }
    let folder = setting("CLOUDSDK_CONFIG").or_else(|| Some(format!("{}/.config/gcloud", setting("HOME")?)));
    match folder.map(|folder| from_file(&format!("{folder}/application_default_credentials.json"))) {
        Some(stored) if !stored.as_ref().is_err_and(|fault| fault.code == Code::FileNotFound) => stored,
        _ => {
            let provider = VmMetadataCredentialProvider::new().with_scope(SCOPE);
            let credential = Context::new(&[]).fetch("the GCP metadata service", provider).map_err(|fault| {
                fault!(CloudCredentials, "there are no GCP credentials")
                    .note(&fault.message)
                    .hint("run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS")
            })?;
            Ok(Login { token: token_of(credential), quota_project: None })
        }
    }
}

/// `text` is a file of credentials, which `subject` names.
fn log_in_with(subject: &str, text: &str) -> Result<Login> {
    let malformed = || fault!(CloudCredentials, "{subject} does not hold GCP credentials in JSON");
    let file: Value = serde_json::from_str(text).map_err(|_| malformed())?;
    let (context, token_url) = (Context::new(&[]), file["token_uri"].as_str().unwrap_or(TOKEN_URL));
    let credential = match file["type"].as_str() {
        Some("service_account") => {
            let provider =
                ServiceAccountTokenCredentialProvider::new(Deserialize::deserialize(&file).map_err(|_| malformed())?);
            context.fetch(subject, provider.with_scope(SCOPE).with_token_uri(token_url).map_err(|_| malformed())?)
        }
        Some("authorized_user") => {
            let provider =
                AuthorizedUserCredentialProvider::new(Deserialize::deserialize(&file).map_err(|_| malformed())?);
            context.fetch(subject, provider.with_token_uri(token_url).map_err(|_| malformed())?)
        }
        _ => context.fetch(subject, StaticCredentialProvider::new(text).with_scope(SCOPE)),
    };
    Ok(Login { token: token_of(credential?), quota_project: file["quota_project_id"].as_str().map(str::to_owned) })
}

fn token_of(credential: Credential) -> Zeroizing<String> {
    credential.token.map(|token| token.access_token).unwrap_or_default().into()
}
