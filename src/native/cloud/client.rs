//! One call to a cloud service, tried again while the service is busy.

use std::collections::BTreeMap;
use std::time::Duration;

use base::{Fault, Result};
use base64::Engine;
use parking_lot::Mutex;
use serde_json::Value;
use zeroize::Zeroizing;

use crate::native::http::NativeHttp;
use crate::remote::Url;
use crate::remote::http::{Failure, Request, Response, Route};
use crate::sops::Secret;

/// Well below the minute that Argo CD gives a whole render.
const TIMEOUT: Duration = Duration::from_secs(15);
/// Off a cloud's machines, nothing answers at the address of its metadata service.
const METADATA_TIMEOUT: Duration = Duration::from_secs(2);
const MOST_TRIES: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// The servers that gave no answer. Further calls to them fail at once.
static OUTAGES: Mutex<BTreeMap<String, Fault>> = Mutex::new(BTreeMap::new());

pub fn request(url: &str, body: Option<&Value>) -> Result<Request> {
    let url = Url::parse(url).ok().filter(|url| url.scheme.is_web());
    let url =
        url.ok_or_else(|| fault!(CloudFailed, "the address of a cloud service is not an https:// or http:// URL"))?;
    let timeout = if is_metadata_service(&url) { METADATA_TIMEOUT } else { TIMEOUT };
    Ok(Request { body: body.map(|body| body.to_string().into()), ..Request::get(&url, Route::default(), timeout) })
}

pub fn is_metadata_service(url: &Url) -> bool {
    matches!(url.host.as_str(), "169.254.169.254" | "[fd00:ec2::254]" | "metadata.google.internal")
}

/// A call in JSON with a bearer token.
pub fn bearer_request(url: &str, body: Option<&Value>, token: &str) -> Result<Request> {
    let request = request(url, body)?.header("content-type", body.map(|_| "application/json"));
    Ok(request.header("authorization", Some(&Zeroizing::new(format!("Bearer {token}")))))
}

/// The last answer, whatever its status.
pub fn send(method: &str, mut request: Request) -> Result<Response> {
    let origin = request.url.origin().to_owned();
    if let Some(outage) = OUTAGES.lock().get(&origin) {
        return Err(outage.clone());
    }
    let mut tries = 1;
    let failure = loop {
        let asked_seconds = match NativeHttp.send_as(method, &request) {
            Ok(response) if is_busy(&response) && tries < MOST_TRIES => response.header("retry-after").parse().ok(),
            Ok(response) => return Ok(response),
            // The server may have closed a connection that was kept open.
            Err(Failure::Unreachable(_)) if tries == 1 && !is_metadata_service(&request.url) => None,
            Err(failure) => break failure,
        };
        request.delay = asked_seconds.map_or_else(|| pause(tries), Duration::from_secs).min(LONGEST_PAUSE);
        tries += 1;
    };
    let fault = match failure {
        Failure::Timeout => fault!(CloudUnavailable, "`{origin}` did not answer within {:?}", request.timeout),
        Failure::Unreachable(reason) => fault!(CloudUnavailable, "cannot reach `{origin}`: {reason}"),
        Failure::Untrusted(reason) => fault!(CloudUnavailable, "the TLS certificate of `{origin}` is not trusted")
            .note(reason)
            .hint("SSL_CERT_FILE names the authorities to trust"),
        Failure::TooLarge => bail!(CloudFailed, "the answer of `{origin}` is larger than 256 MiB"),
        Failure::Setting(fault) => return Err(fault),
    };
    OUTAGES.lock().insert(origin, fault.clone());
    Err(fault)
}

/// AWS throttles with the status 400.
fn is_busy(response: &Response) -> bool {
    let says = |word: &str| memchr::memmem::find(&response.body, word.as_bytes()).is_some();
    matches!(response.status, 429 | 500 | 502..=504) || (response.status == 400 && says("Throttling"))
}

/// It doubles with each try, and is partly random so that calls that were throttled together come back apart.
fn pause(tries: u32) -> Duration {
    let share = f64::from(getrandom::u32().unwrap_or_default()) / f64::from(u32::MAX);
    (FIRST_PAUSE * (1 << (tries - 1))).mul_f64(0.5 + share)
}

/// A service's answer in JSON.
pub struct Answer {
    /// The service and what it was asked for, as messages name them.
    service: &'static str,
    subject: String,
    pub status: u16,
    is_busy: bool,
    pub body: Value,
}

pub fn call(service: &'static str, subject: &str, request: Request) -> Result<Answer> {
    let response = send(if request.body.is_some() { "POST" } else { "GET" }, request)?;
    let (status, is_busy) = (response.status, is_busy(&response));
    let body = serde_json::from_slice(&Zeroizing::new(response.body)).unwrap_or_default();
    Ok(Answer { service, subject: subject.to_owned(), status, is_busy, body })
}

impl Answer {
    pub fn require_success(&self) -> Result<()> {
        let Answer { service, subject, status, .. } = self;
        match status {
            200..300 => Ok(()),
            _ if self.is_busy => {
                bail!(CloudUnavailable, "{service} is still busy after {MOST_TRIES} tries ({})", self.reason())
            }
            _ if *status == 404 || self.body["__type"] == "ResourceNotFoundException" => {
                bail!(SecretNotFound, "{service} has no `{subject}` ({})", self.reason())
            }
            _ => bail!(CloudFailed, "{service} refuses the request for `{subject}` ({})", self.reason()),
        }
    }

    /// The string at a JSON pointer, in an answer that is not a refusal.
    pub fn text(&self, pointer: &str) -> Result<&str> {
        self.require_success()?;
        self.body.pointer(pointer).and_then(Value::as_str).ok_or_else(|| self.malformed())
    }

    pub fn bytes(&self, pointer: &str, encoding: &impl Engine) -> Result<Secret> {
        encoding.decode(self.text(pointer)?).map(Secret::from).map_err(|_| self.malformed())
    }

    pub fn malformed(&self) -> Fault {
        fault!(CloudFailed, "the answer of {} for `{}` does not have the usual form", self.service, self.subject)
    }

    /// The status, and the kind and message of an error in the places where these services put them, on one line.
    fn reason(&self) -> String {
        let places = ["/__type", "/error/status", "/error/code", "/message", "/Message", "/error/message"];
        let texts = places.iter().filter_map(|place| self.body.pointer(place)?.as_str());
        let parts = texts.map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
        let parts = parts.filter(|part| !part.is_empty());
        std::iter::once(format!("status {}", self.status)).chain(parts).collect::<Vec<_>>().join(", ")
    }
}
