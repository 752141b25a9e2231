//! Requests to the one Vault server that the settings name.

use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use base::{Code, Fault, Result};
use serde_json::Value;
use ureq::http::Request;
use zeroize::Zeroizing;

use super::Settings;
use crate::native::remote::http::{self, Trust};
use crate::remote::Url;

/// Well below the minute that Argo CD gives a whole render.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const DEFAULT_RETRIES: u32 = 2;
const MAX_RETRIES: u32 = 10;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const MAX_ANSWER_BYTES: u64 = 32 << 20;

/// Passing over one of these would trust other servers than the user means.
const UNSUPPORTED: [&str; 4] = ["VAULT_SKIP_VERIFY", "VAULT_CAPATH", "VAULT_CACERT_BYTES", "VAULT_TLS_SERVER_NAME"];

pub struct Client {
    pub address: Url,
    agent: ureq::Agent,
    namespace: Option<String>,
    timeout: Duration,
    retries: u32,
    /// Once the server has failed as a whole, further requests fail at once.
    outage: OnceLock<Fault>,
}

pub struct Answer {
    pub status: u16,
    /// Null where it is no JSON.
    pub body: Value,
}

impl Answer {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// What Vault gives as the reason for a refusal, on one line.
    pub fn reason(&self) -> String {
        let errors = self.body["errors"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let words: Vec<&str> = errors.flat_map(str::split_whitespace).collect();
        format!("status {}{}{}", self.status, if words.is_empty() { "" } else { ", " }, words.join(" "))
    }
}

impl Client {
    pub fn new(settings: &Settings) -> Result<Client> {
        let address = Url::parse(settings.require("VAULT_ADDR", "reading from Vault")?.trim_end_matches('/')).ok();
        let Some(address) = address.filter(|address| address.scheme.is_web()) else {
            bail!(VaultSetting, "VAULT_ADDR must be an https:// or http:// URL");
        };
        let is_set = |name: &&str| settings.get(name).is_some_and(|value| !matches!(value, "false" | "0"));
        if let Some(name) = UNSUPPORTED.into_iter().find(is_set) {
            return Err(fault!(VaultSetting, "{name} is not supported").hint(TRUST_HINT));
        }
        let timeout = settings.get("VAULT_CLIENT_TIMEOUT").map_or(Some(DEFAULT_TIMEOUT), parse_timeout);
        let timeout =
            timeout.ok_or_else(|| fault!(VaultSetting, "VAULT_CLIENT_TIMEOUT must be a time such as `30s`"))?;
        let retries = settings.get("VAULT_MAX_RETRIES").map_or(Ok(DEFAULT_RETRIES), str::parse);
        let retries = retries.map_err(|_| fault!(VaultSetting, "VAULT_MAX_RETRIES must be a whole number"))?;
        let file = |name| settings.get(name).map(Path::new);
        let trust = Trust {
            authority: file("VAULT_CACERT"),
            client_certificate_and_key: file("VAULT_CLIENT_CERT").zip(file("VAULT_CLIENT_KEY")),
        };
        Ok(Client {
            agent: http::agent(&address, trust, timeout)?,
            address,
            namespace: settings.get("VAULT_NAMESPACE").map(str::to_owned),
            timeout,
            retries: retries.min(MAX_RETRIES),
            outage: OnceLock::new(),
        })
    }

    /// A POST if there is a `body`, or else a GET. `path` lies below `/v1/` and is [`escaped`]. A refusal of this one
    /// request is an answer; only a failure of the server is a fault.
    pub fn call(&self, path: &str, token: Option<&str>, body: Option<&Value>) -> Result<Answer> {
        if let Some(fault) = self.outage.get() {
            return Err(fault.clone());
        }
        let mut tries = 1;
        loop {
            match self.call_once(path, token, body) {
                Err(fault)
                    if matches!(fault.code, Code::VaultUnreachable | Code::VaultUnavailable)
                        && tries <= self.retries =>
                {
                    std::thread::sleep((FIRST_PAUSE * (1 << (tries - 1))).min(LONGEST_PAUSE));
                    tries += 1;
                }
                Err(fault) if tries > 1 => {
                    return Err(self.outage.get_or_init(|| fault.note(format!("it was tried {tries} times"))).clone());
                }
                Err(fault) => return Err(self.outage.get_or_init(|| fault).clone()),
                answer => return answer,
            }
        }
    }

    fn call_once(&self, path: &str, token: Option<&str>, body: Option<&Value>) -> Result<Answer> {
        let address = &self.address;
        let mut request = Request::builder().uri(format!("{}/v1/{path}", address.expose()));
        let headers = [
            ("x-vault-request", Some("true")),
            ("x-vault-token", token),
            ("x-vault-namespace", self.namespace.as_deref()),
        ];
        for (name, value) in headers.into_iter().filter_map(|(name, value)| Some((name, value?))) {
            request = request.header(name, value);
        }
        let unsendable = |_| fault!(VaultSetting, "Vault's token or namespace holds a character that cannot be sent");
        let response = match body.map(|body| Zeroizing::new(body.to_string())) {
            Some(body) => self.agent.run(request.method("POST").body(body.as_bytes()).map_err(unsendable)?),
            None => self.agent.run(request.body(()).map_err(unsendable)?),
        };
        let mut response = response.map_err(|error| self.no_answer(&error))?;
        let content = response.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_vec();
        let content = Zeroizing::new(content.map_err(|error| self.no_answer(&error))?);
        let answer =
            Answer { status: response.status().as_u16(), body: serde_json::from_slice(&content).unwrap_or_default() };
        match answer.status {
            503 if answer.reason().contains("is sealed") => {
                Err(fault!(VaultSealed, "Vault at `{address}` is sealed")
                    .hint("unseal it with `vault operator unseal`"))
            }
            300..=399 => {
                Err(fault!(VaultFailed, "Vault at `{address}` redirects, and its token goes to no other address")
                    .hint("set VAULT_ADDR to the active node or to a load balancer"))
            }
            412 | 429 | 502..=504 => {
                bail!(VaultUnavailable, "Vault at `{address}` is unavailable ({})", answer.reason())
            }
            _ => Ok(answer),
        }
    }

    fn no_answer(&self, error: &ureq::Error) -> Fault {
        let Client { address, timeout, .. } = self;
        match http::failure(address, error, *timeout).code {
            Code::RemoteTimeout => fault!(VaultTimeout, "Vault at `{address}` did not answer within {timeout:?}")
                .hint("check VAULT_ADDR, or allow more time with VAULT_CLIENT_TIMEOUT"),
            Code::RemoteCertificate => {
                fault!(VaultCertificate, "the TLS certificate of Vault at `{address}` is not trusted")
                    .note(error.to_string())
                    .hint(TRUST_HINT)
            }
            _ => fault!(VaultUnreachable, "cannot reach Vault at `{address}`: {error}"),
        }
    }
}

const TRUST_HINT: &str = "name the certificate of the server's authority in VAULT_CACERT";

/// Whole seconds, or a time with units.
fn parse_timeout(text: &str) -> Option<Duration> {
    let with_units = || text.parse::<jiff::SignedDuration>().ok()?.try_into().ok();
    text.parse::<u32>()
        .ok()
        .map(|seconds| Duration::from_secs(seconds.into()))
        .or_else(with_units)
        .filter(|time| !time.is_zero())
}

/// `path` for a URL. No part of it can climb, or start a query.
pub fn escaped(path: &str) -> Result<String> {
    let segments: Vec<&str> = path.trim_matches('/').split('/').collect();
    if segments.iter().any(|segment| matches!(*segment, "" | "." | "..")) {
        bail!(PlaceholderPath, "`{path}` is no Vault path: one of its parts is empty, `.` or `..`");
    }
    let escape = |segment: &str| {
        url::form_urlencoded::byte_serialize(segment.as_bytes()).collect::<String>().replace('+', "%20")
    };
    Ok(segments.into_iter().map(escape).collect::<Vec<_>>().join("/"))
}
