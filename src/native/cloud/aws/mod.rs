//! AWS KMS and Secrets Manager.

mod credentials;

use base::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use reqsign_aws_v4::{Credential, RequestSigner};
use reqsign_core::{SignRequest, hash};
use serde_json::{Value, json};
use ureq::http;

use super::client::{self, Answer};
use super::context::{Ring, block_on};
use super::{Logins, binary_secret, setting};
use crate::remote::http::Request;
use crate::secrets::placeholder::{Lookup, SecretData};
use crate::sops::{Recipient, Secret, misnamed};
use credentials::Chain;

/// argocd-vault-plugin's.
const DEFAULT_REGION: &str = "us-east-2";

struct Service {
    title: &'static str,
    /// In host names and signatures.
    name: &'static str,
    /// What stands before the name of an operation.
    target: &'static str,
    endpoint_variable: &'static str,
}

const KMS: Service =
    Service { title: "AWS KMS", name: "kms", target: "TrentService", endpoint_variable: "AWS_ENDPOINT_URL_KMS" };

const SECRETS_MANAGER: Service = Service {
    title: "AWS Secrets Manager",
    name: "secretsmanager",
    target: "secretsmanager",
    endpoint_variable: "AWS_ENDPOINT_URL_SECRETS_MANAGER",
};

#[derive(Default)]
pub struct Aws {
    sessions: Logins<Session>,
}

#[derive(Clone)]
struct Session {
    credential: Credential,
    /// What the user's settings name for all services.
    endpoint: Option<String>,
    region: String,
}

impl Aws {
    pub fn decrypt(&self, key: &Recipient, wrapped: &str) -> Result<Secret> {
        self.call_kms(key, "Decrypt", json!({"CiphertextBlob": wrapped}))?.bytes("/Plaintext", &BASE64_STANDARD)
    }

    pub fn encrypt(&self, key: &Recipient, secret: &[u8]) -> Result<String> {
        let answer = self.call_kms(key, "Encrypt", json!({"Plaintext": BASE64_STANDARD.encode(secret)}))?;
        answer.text("/CiphertextBlob").map(str::to_owned)
    }

    fn call_kms(&self, key: &Recipient, operation: &str, mut body: Value) -> Result<Answer> {
        let (arn, role) = key.aws_parts();
        let region = region_of(arn, &KMS).ok_or_else(|| misnamed("arn:aws:kms:REGION:ACCOUNT:key/ID"))?;
        body["KeyId"] = arn.into();
        if !key.aws.context.is_empty() {
            body["EncryptionContext"] = key.aws.context.iter().cloned().collect();
        }
        self.session(&key.aws.profile, role, region)?.call(&KMS, operation, arn, &body)
    }

    pub fn read_secret(&self, Lookup { path, version, .. }: &Lookup) -> Result<SecretData> {
        let region = match path.starts_with("arn:") {
            true => region_of(path, &SECRETS_MANAGER)
                .ok_or_else(|| fault!(PlaceholderPath, "`{path}` is not the ARN of a secret"))?
                .to_owned(),
            false => setting("AWS_REGION").unwrap_or_else(|| DEFAULT_REGION.to_owned()),
        };
        if !is_region(&region) {
            bail!(PlaceholderSetting, "AWS_REGION is not the name of a region");
        }
        let mut body = json!({"SecretId": path});
        if let Some(version) = version {
            let is_stage = matches!(version.as_str(), "AWSCURRENT" | "AWSPREVIOUS" | "AWSPENDING");
            body[if is_stage { "VersionStage" } else { "VersionId" }] = version.as_str().into();
        }
        let answer = self.session("", "", &region)?.call(&SECRETS_MANAGER, "GetSecretValue", path, &body)?;
        if answer.body["SecretBinary"].is_string() {
            return Ok(binary_secret(vec![(
                "SecretBinary".to_owned(),
                answer.bytes("/SecretBinary", &BASE64_STANDARD)?,
            )]));
        }
        Ok(answer.text("/SecretString")?.to_owned().into())
    }

    fn session(&self, profile: &str, role: &str, region: &str) -> Result<Session> {
        self.sessions.get(&format!("{region}\n{profile}\n{role}"), || {
            let chain = Chain::new(profile, region)?;
            let credential = match role {
                "" => chain.credentials()?,
                _ => chain.assume(self.session(profile, "", region)?.credential, role, &session_name(), None)?,
            };
            Ok(Session { credential, endpoint: chain.profile.endpoint_url().map(str::to_owned), region: region.into() })
        })
    }
}

impl Session {
    fn call(&self, service: &Service, operation: &str, subject: &str, body: &Value) -> Result<Answer> {
        let endpoint = setting(service.endpoint_variable).or_else(|| self.endpoint.clone());
        let endpoint = endpoint.unwrap_or_else(|| default_endpoint(service, &self.region));
        let request = client::request(&endpoint, Some(body))?
            .header("content-type", Some("application/x-amz-json-1.1"))
            .header("x-amz-target", Some(&format!("{}.{operation}", service.target)));
        let signed = block_on(self.sign(service, request))?;
        let signed = signed.map_err(|error| fault!(CloudCredentials, "cannot sign a request to AWS: {error}"))?;
        client::call(service.title, subject, signed)
    }

    async fn sign(&self, service: &Service, mut request: Request) -> reqsign_core::Result<Request> {
        let body = request.body.as_ref().map_or(&[][..], |body| body.as_bytes());
        let head = http::Request::post(request.url.encoded());
        let head = request.headers.iter().fold(head, |head, (name, value)| head.header(name, value.as_str()));
        let (mut head, ()) = head.header("x-amz-content-sha256", hash::hex_sha256(&Ring, body)?).body(())?.into_parts();
        let context = reqsign_core::Context::new().with_crypto(Ring);
        let signer = RequestSigner::new(service.name, &self.region);
        signer.sign_request(&context, &mut head, Some(&self.credential), None).await?;
        request.headers.clear();
        head.headers
            .iter()
            .try_fold(request, |request, (name, value)| Ok(request.header(name.as_str(), Some(value.to_str()?))))
    }
}

/// As sops names it, since a role's trust policy may ask for that.
fn session_name() -> String {
    let system = rustix::system::uname();
    let host = system.nodename().to_string_lossy();
    let host = host.chars().filter(|c| c.is_ascii_alphanumeric() || "=,.@-".contains(*c));
    "sops@".chars().chain(host).take(64).collect()
}

fn region_of<'a>(arn: &'a str, service: &Service) -> Option<&'a str> {
    match arn.splitn(6, ':').collect::<Vec<_>>()[..] {
        ["arn", _, name, region, _, _] if name == service.name && is_region(region) => Some(region),
        _ => None,
    }
}

/// A region becomes part of a host name, and with `s3` in its place that would be the name of anyone's bucket.
fn is_region(text: &str) -> bool {
    let Some((words, number)) = text.rsplit_once('-') else { return false };
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase());
    words.contains('-')
        && words.split('-').all(is_word)
        && !number.is_empty()
        && number.bytes().all(|byte| byte.is_ascii_digit())
}

fn default_endpoint(service: &Service, region: &str) -> String {
    let domain = match region.split('-').next() {
        Some("cn") => "amazonaws.com.cn",
        Some("eusc") => "amazonaws.eu",
        _ => "amazonaws.com",
    };
    let is_fips = setting("AWS_USE_FIPS_ENDPOINT").is_some_and(|value| value.eq_ignore_ascii_case("true"));
    format!("https://{}{}.{region}.{domain}", service.name, if is_fips { "-fips" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_region_becomes_part_of_a_host_name() {
        let endpoint = |region: &str| {
            region_of(&format!("arn:aws:kms:{region}:1:alias/a:b"), &KMS).map(|region| default_endpoint(&KMS, region))
        };
        assert_eq!(endpoint("us-gov-west-1").unwrap(), "https://kms.us-gov-west-1.amazonaws.com");
        assert_eq!(endpoint("cn-north-1").unwrap(), "https://kms.cn-north-1.amazonaws.com.cn");
        for region in ["", "s3", "s3-us-west-2", "compute-1", "a.test/us-east-1", "us-east-1.a.test#"] {
            assert_eq!(endpoint(region), None, "{region}");
        }
    }
}
