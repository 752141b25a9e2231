//! Stand-ins for the clouds on loopback.
//!
//! [`Cloud::command`] points every endpoint at them, the metadata services included. It also names a proxy that
//! forwards nothing, so a request for any other address ends there, and fails the test.

use std::ops::Deref;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

use crate::fixture::Fixture;
use crate::servers::http::{Certificates, HttpServer, Request, Response};
use crate::support::{Finished, OVERSEAL, run};

pub const AWS_KEY: &str = "arn:aws:kms:eu-west-1:123456789012:key/11111111-2222-3333-4444-555555555555";
pub const GCP_KEY: &str = "projects/shop/locations/global/keyRings/ring/cryptoKeys/sops";
pub const AZURE_VERSION: &str = "0123456789abcdef0123456789abcdef";

/// Variables and their values. An empty value removes the variable.
pub type Variables<'a> = &'a [(&'a str, &'a str)];

pub struct Cloud {
    fixture: Fixture,
    /// AWS, GCP and all metadata services.
    pub plain: HttpServer,
    /// Azure's vault and its login.
    pub secure: HttpServer,
    pub certificates: Certificates,
    proxy: HttpServer,
}

impl Deref for Cloud {
    type Target = Fixture;

    fn deref(&self) -> &Fixture {
        &self.fixture
    }
}

impl Cloud {
    pub fn start() -> Option<Cloud> {
        Cloud::with(|_| None)
    }

    /// `first` may answer a request in the place of the stubs.
    pub fn with(first: impl Fn(&Request) -> Option<Response> + Send + Sync + 'static) -> Option<Cloud> {
        let (certificates, first) = (Certificates::new()?, Arc::new(first));
        let handler = move |request: &Request| first(request).unwrap_or_else(|| answer(request));
        Some(Cloud {
            fixture: Fixture::new(),
            plain: HttpServer::start(handler.clone()),
            secure: HttpServer::start_with(Some(certificates.server_config(false)), handler),
            certificates,
            proxy: HttpServer::start(|_: &Request| Response::new(403, "")),
        })
    }

    pub fn azure_key(&self) -> String {
        format!("{}/keys/sops/{AZURE_VERSION}", self.secure.url)
    }

    /// With no credentials but those that the metadata services hand out.
    pub fn command(&self, program: impl AsRef<Path>, args: &[&str], variables: Variables) -> Command {
        let (mut command, url) = (self.tool(program, args), self.plain.url.as_str());
        command.envs([
            ("HTTP_PROXY", self.proxy.url.as_str()),
            ("HTTPS_PROXY", &self.proxy.url),
            ("AWS_ENDPOINT_URL", url),
            ("AWS_ENDPOINT_URL_STS", url),
            ("AWS_SSO_ENDPOINT", &format!("{url}/sso")),
            ("AWS_EC2_METADATA_SERVICE_ENDPOINT", url),
            ("SOPS_GCP_KMS_CLIENT_TYPE", "rest"),
            ("SOPS_GCP_KMS_ENDPOINT", url),
            ("CLOUDSDK_API_ENDPOINT_OVERRIDES_SECRETMANAGER", url),
            ("GCE_METADATA_HOST", url.trim_start_matches("http://")),
            ("OVERSEAL_AZURE_VAULTS", &self.secure.url),
            ("AZURE_AUTHORITY_HOST", &self.secure.url),
            ("IDENTITY_ENDPOINT", &format!("{url}/azure-identity")),
            ("IDENTITY_HEADER", "header-of-the-test"),
        ]);
        command.env("SSL_CERT_FILE", self.certificates.path("ca.crt"));
        command.env("AVP_K8S_TOKEN_PATH", self.certificates.path("token"));
        for (name, value) in variables {
            _ = if value.is_empty() { command.env_remove(name) } else { command.env(name, value) };
        }
        command
    }

    pub fn ours(&self, args: &[&str], variables: Variables) -> Finished {
        run(&mut self.command(OVERSEAL, args, variables))
    }

    pub fn sops(&self, args: &[&str], variables: Variables) -> Finished {
        run(&mut self.command("sops", args, variables))
    }

    pub fn requests(&self) -> Vec<Request> {
        [self.plain.requests(), self.secure.requests()].concat()
    }

    /// The requests that have `text` in their target, a header or their body.
    pub fn asked(&self, text: &str) -> Vec<Request> {
        self.requests().into_iter().filter(|request| mentions(request, text)).collect()
    }
}

impl Drop for Cloud {
    fn drop(&mut self) {
        let strays: Vec<_> = self.proxy.requests().into_iter().map(|request| request.target).collect();
        assert!(strays.is_empty() || std::thread::panicking(), "requests for other addresses: {strays:?}");
    }
}

pub fn mentions(request: &Request, text: &str) -> bool {
    let headers = request.headers.iter().map(|(_, value)| value.as_str());
    headers.chain([&request.target, &*String::from_utf8_lossy(&request.body)]).any(|part| part.contains(text))
}

pub fn reply(status: u16, body: Value) -> Response {
    Response::new(status, body.to_string()).with("Content-Type", "application/json")
}

pub fn form_field(request: &Request, name: &str) -> String {
    let query = request.target.split_once('?').map_or("", |(_, query)| query);
    let mut fields = form_urlencoded::parse(query.as_bytes()).chain(form_urlencoded::parse(&request.body));
    fields.find(|(given, _)| given == name).map(|(_, value)| value.into_owned()).unwrap_or_default()
}

/// Stands for encryption: only the key of the same name takes its name off again.
fn convert(key: &str, is_encryption: bool, text: &Value, encoding: &impl Engine) -> Option<String> {
    let bytes = encoding.decode(text.as_str()?).ok()?;
    Some(match is_encryption {
        // The bytes before it differ between base64 and base64url.
        true => encoding.encode([&[0xfb, 0xff], key.as_bytes(), &bytes].concat()),
        false => encoding.encode(bytes.get(2..)?.strip_prefix(key.as_bytes())?),
    })
}

fn answer(request: &Request) -> Response {
    let path = request.target.split('?').next().unwrap();
    let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    match request.header("x-amz-target") {
        Some(operation) => aws_kms(operation, &body),
        None if path.starts_with("/v1/") => gcp_kms(request, path, &body),
        None if path.starts_with("/keys/") => azure_keys(request, path, &body),
        None => login(request, path),
    }
}

fn aws_kms(operation: &str, body: &Value) -> Response {
    let key = format!("{} {}", body["KeyId"], body["EncryptionContext"]);
    let is_encryption = operation == "TrentService.Encrypt";
    let (from, to) = if is_encryption { ("Plaintext", "CiphertextBlob") } else { ("CiphertextBlob", "Plaintext") };
    match convert(&key, is_encryption, &body[from], &BASE64_STANDARD) {
        Some(text) => reply(200, json!({to: text})),
        None => reply(400, json!({"__type": "InvalidCiphertextException"})),
    }
}

fn gcp_kms(request: &Request, path: &str, body: &Value) -> Response {
    if !request.header("authorization").is_some_and(|value| value.starts_with("Bearer gcp-")) {
        return reply(401, json!({"error": {"code": 401, "status": "UNAUTHENTICATED", "message": "no valid token"}}));
    }
    let (key, operation) = path.rsplit_once(':').unwrap();
    let (from, to) = if operation == "encrypt" { ("plaintext", "ciphertext") } else { ("ciphertext", "plaintext") };
    match convert(key, operation == "encrypt", &body[from], &BASE64_STANDARD) {
        Some(text) => reply(200, json!({to: text})),
        None => reply(400, json!({"error": {"code": 400, "status": "INVALID_ARGUMENT", "message": "bad ciphertext"}})),
    }
}

fn azure_keys(request: &Request, path: &str, body: &Value) -> Response {
    let host = request.header("host").unwrap();
    if !request.header("authorization").is_some_and(|value| value.starts_with("Bearer azure-")) {
        // sops wants the vault's host to lie below the resource that the challenge names.
        let domain = host.split_once('.').unwrap().1;
        let challenge = format!(r#"Bearer authorization="https://{host}/tenant", resource="https://{domain}""#);
        return reply(401, json!({})).with("WWW-Authenticate", &challenge);
    }
    let (key, operation) = path.rsplit_once('/').unwrap();
    if request.method == "GET" {
        return reply(200, json!({"key": {"kid": format!("https://{host}/keys/sops/{AZURE_VERSION}")}}));
    }
    let converted = convert(key, operation == "encrypt", &body["value"], &BASE64_URL_SAFE_NO_PAD);
    match converted.filter(|_| body["alg"] == "RSA-OAEP-256") {
        Some(text) => reply(200, json!({"kid": format!("https://{host}{key}"), "value": text})),
        None => reply(400, json!({"error": {"code": "BadParameter", "message": "bad ciphertext"}})),
    }
}

/// Each token and key tells which source it came from.
fn login(request: &Request, path: &str) -> Response {
    let token = |token: &str| reply(200, json!({"access_token": token, "token_type": "Bearer", "expires_in": 3600}));
    let aws_keys = |id: &str| {
        let keys = json!({"AccessKeyId": id, "SecretAccessKey": "s", "Token": "t", "Expiration": "2999-01-01T00:00:00Z", "Code": "Success"});
        reply(200, keys)
    };
    match path {
        "/latest/api/token" if request.method == "PUT" => Response::new(200, "session"),
        "/latest/meta-data/iam/security-credentials/" => Response::new(200, "node"),
        "/latest/meta-data/iam/security-credentials/node" => aws_keys("FROMINSTANCE"),
        "/container" => aws_keys("FROMCONTAINER"),
        "/sso" => {
            let keys = json!({"accessKeyId": "FROMSSO", "secretAccessKey": "s", "sessionToken": "t", "expiration": 32e12 as u64});
            reply(200, json!({"roleCredentials": keys}))
        }
        "/" => {
            let (action, role) = (form_field(request, "Action"), form_field(request, "RoleArn"));
            let id = format!("FROMASSUMEDROLE{}", role.rsplit('/').next().unwrap().to_uppercase());
            let keys = format!(
                "<AccessKeyId>{id}</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>\
                 <Expiration>2999-01-01T00:00:00Z</Expiration>"
            );
            let result = format!("<{action}Result><Credentials>{keys}</Credentials></{action}Result>");
            Response::new(200, format!("<{action}Response>{result}</{action}Response>"))
        }
        "/computeMetadata/v1/instance/service-accounts/default/token" => token("gcp-from-metadata"),
        "/gcp-token" if mentions(request, "jwt-bearer") => token("gcp-from-service-account"),
        "/gcp-token" if mentions(request, "token-exchange") => token("gcp-from-federation"),
        "/gcp-token" => token("gcp-from-user"),
        "/tenant/oauth2/v2.0/token" if mentions(request, "client_assertion") => token("azure-from-assertion"),
        "/tenant/oauth2/v2.0/token" => token("azure-from-secret"),
        "/azure-identity" => {
            let (token, resource) = ("azure-from-managed-identity", form_field(request, "resource"));
            reply(
                200,
                json!({"access_token": token, "expires_on": "32000000000", "resource": resource, "token_type": "Bearer"}),
            )
        }
        _ => Response::new(404, ""),
    }
}
