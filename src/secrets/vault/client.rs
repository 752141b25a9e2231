//! Requests to the one Vault server that the settings name.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::time::Duration;

use base::{Code, Fault, Pos, Result, go};
use serde_json::Value;
use yaml::Node;
use zeroize::Zeroizing;

use super::Settings;
use crate::remote::Url;
use crate::remote::http::{ClientCertificate, Failure, Http, Request, Route};
use crate::secrets::placeholder::json;

/// Well below the minute that Argo CD gives a whole render.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const DEFAULT_RETRIES: u32 = 2;
const MAX_RETRIES: u32 = 10;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// Passing over one of these would trust or contact other servers than the user means.
const UNSUPPORTED: [&str; 3] = ["VAULT_CAPATH", "VAULT_CACERT_BYTES", "VAULT_TLS_SERVER_NAME"];
const UNSUPPORTED_SWITCHES: [&str; 2] = ["VAULT_SKIP_VERIFY", "VAULT_SRV_LOOKUP"];

pub struct Client<'a> {
    pub address: Url,
    http: &'a dyn Http,
    route: Route,
    /// Sent with every request.
    headers: Vec<(String, Zeroizing<String>)>,
    timeout: Duration,
    retries: u32,
    /// Once the server has failed as a whole, further requests fail at once.
    outage: OnceLock<Fault>,
}

pub struct Answer {
    pub status: u16,
    /// Null where it is no JSON.
    pub body: Node,
}

impl Answer {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// The string or number at `keys`, unless it is missing, null or empty.
    pub fn text(&self, keys: &[&str]) -> Option<&str> {
        self.body.at(keys).filter(|value| !value.is_null()).map(Node::text).filter(|text| !text.is_empty())
    }

    /// What Vault gives as the reason for a refusal, on one line.
    pub fn reason(&self) -> String {
        let errors = self.body.get("errors").map_or(&[][..], Node::items);
        let words: Vec<&str> = errors.iter().flat_map(|error| error.text().split_whitespace()).collect();
        format!("status {}{}{}", self.status, if words.is_empty() { "" } else { ", " }, words.join(" "))
    }
}

impl<'a> Client<'a> {
    pub fn new(settings: &Settings, http: &'a dyn Http) -> Result<Client<'a>> {
        let name = if settings.get("VAULT_AGENT_ADDR").is_some() { "VAULT_AGENT_ADDR" } else { "VAULT_ADDR" };
        let address = Url::parse(settings.require(name, "reading from Vault")?.trim().trim_end_matches('/')).ok();
        let Some(address) = address.filter(|address| address.scheme.is_web()) else {
            bail!(VaultSetting, "{name} must be an https:// or http:// URL");
        };
        refuse_unsupported(settings)?;
        let timeout = settings.get("VAULT_CLIENT_TIMEOUT").map_or(Some(DEFAULT_TIMEOUT), parse_timeout);
        let timeout =
            timeout.ok_or_else(|| fault!(VaultSetting, "VAULT_CLIENT_TIMEOUT must be a time such as `30s`"))?;
        let retries = settings.get("VAULT_MAX_RETRIES").map_or(Ok(DEFAULT_RETRIES), str::parse);
        let retries = retries.map_err(|_| fault!(VaultSetting, "VAULT_MAX_RETRIES must be a whole number"))?;
        let (route, headers) = (route(settings)?, headers(settings)?);
        Ok(Client {
            address,
            http,
            route,
            headers,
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
        let url = self.address.with_path(&format!("{}/v1/{path}", self.address.path()))?;
        let mut request = Request::get(&url, self.route.clone(), self.timeout).header("x-vault-token", token);
        request.headers.extend(self.headers.iter().cloned());
        if request.headers.iter().any(|(_, value)| value.contains(char::is_control)) {
            bail!(VaultSetting, "Vault's token or namespace holds a character that cannot be sent");
        }
        request.body = body.map(|body| body.to_string().into());
        let (mut request, mut tries) = (request.accept_gzip(), 1);
        loop {
            match self.call_once(&request) {
                Err(fault)
                    if matches!(fault.code, Code::VaultUnreachable | Code::VaultUnavailable)
                        && tries <= self.retries =>
                {
                    request.delay = (FIRST_PAUSE * (1 << (tries - 1))).min(LONGEST_PAUSE);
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

    fn call_once(&self, request: &Request) -> Result<Answer> {
        let address = &self.address;
        let response = request.send(self.http).map_err(|failure| self.no_answer(failure))?;
        let body = json::parse_keeping_digits(&Zeroizing::new(response.body));
        let answer = Answer { status: response.status, body: body.unwrap_or_else(|| Node::null(Pos::NONE)) };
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

    fn no_answer(&self, failure: Failure) -> Fault {
        let Client { address, timeout, .. } = self;
        match failure {
            Failure::Timeout => fault!(VaultTimeout, "Vault at `{address}` did not answer within {timeout:?}")
                .hint("check VAULT_ADDR, or allow more time with VAULT_CLIENT_TIMEOUT"),
            Failure::Untrusted(reason) => {
                fault!(VaultCertificate, "the TLS certificate of Vault at `{address}` is not trusted")
                    .note(reason)
                    .hint(TRUST_HINT)
            }
            Failure::Unreachable(reason) => fault!(VaultUnreachable, "cannot reach Vault at `{address}`: {reason}"),
            Failure::TooLarge => fault!(VaultFailed, "the answer of Vault at `{address}` is larger than 256 MiB"),
            Failure::Setting(fault) => fault,
        }
    }
}

fn refuse_unsupported(settings: &Settings) -> Result<()> {
    let is_on = |name: &&str| settings.get(name).is_some_and(|value| go::parse_bool(value) != Some(false));
    let given = UNSUPPORTED.into_iter().find(|name| settings.get(name).is_some());
    match UNSUPPORTED_SWITCHES.into_iter().find(is_on).or(given) {
        Some(name) => Err(fault!(VaultSetting, "{name} is not supported").hint(TRUST_HINT)),
        None => Ok(()),
    }
}

fn route(settings: &Settings) -> Result<Route> {
    let value = |name| settings.get(name).map(str::to_owned);
    let [certificate, key] = ["VAULT_CLIENT_CERT", "VAULT_CLIENT_KEY"].map(|name| (name, value(name)));
    Ok(Route {
        authority: value("VAULT_CACERT"),
        client_certificate: ClientCertificate::pair(certificate, key)
            .map_err(|problem| fault!(VaultSetting, "{problem}"))?,
        proxy: value("VAULT_PROXY_ADDR").or_else(|| value("VAULT_HTTP_PROXY")),
    })
}

fn headers(settings: &Settings) -> Result<Vec<(String, Zeroizing<String>)>> {
    let given = serde_json::from_str::<BTreeMap<String, String>>(settings.get("VAULT_HEADERS").unwrap_or("{}")).ok();
    let is_reserved = |name: &String| name.to_ascii_lowercase().starts_with("x-vault-");
    let Some(mut headers) = given.filter(|headers| !headers.keys().any(is_reserved)) else {
        bail!(VaultSetting, "VAULT_HEADERS must be a JSON object of strings, with no name that starts with `X-Vault-`");
    };
    headers.insert("x-vault-request".to_owned(), "true".to_owned());
    headers.extend(settings.get("VAULT_NAMESPACE").map(|name| ("x-vault-namespace".to_owned(), name.to_owned())));
    Ok(headers.into_iter().map(|(name, value)| (name, value.into())).collect())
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
        bail!(PlaceholderPath, "`{path}` is not a Vault path: one of its parts is empty, `.` or `..`");
    }
    let escape =
        |segment: &str| form_urlencoded::byte_serialize(segment.as_bytes()).collect::<String>().replace('+', "%20");
    Ok(segments.into_iter().map(escape).collect::<Vec<_>>().join("/"))
}
