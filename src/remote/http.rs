//! One HTTP request and its answer. Redirects, logins, retries and content encodings are the core's business.

use std::io::Read;
use std::time::Duration;

use base::{Fault, MAX_FILE_BYTES, Result};
use flate2::read::MultiGzDecoder;
use zeroize::Zeroizing;

use super::Url;
use crate::host::file_too_large;

/// Makes HTTP requests for the core.
pub trait Http: Sync {
    /// Sends `request` once and returns the answer, whatever its status. It must follow no redirect, and must return
    /// the body as the server sent it, without undoing a `Content-Encoding`.
    fn send(&self, request: &Request) -> std::result::Result<Response, Failure>;
}

#[derive(Clone)]
pub struct Request {
    /// Send [`Url::encoded`]. The login in it is not to be sent.
    pub url: Url,
    pub headers: Vec<(String, Zeroizing<String>)>,
    /// A request with a body is a POST, and any other a GET.
    pub body: Option<Zeroizing<String>>,
    pub route: Route,
    /// The limit for the whole exchange.
    pub timeout: Duration,
    /// How long to wait before sending, when this is a retry.
    pub delay: Duration,
}

/// How a server is reached, where that differs from the host's defaults. Paths name PEM files.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Route {
    /// Trusted besides the system's authorities.
    pub authority: Option<String>,
    pub client_certificate: Option<ClientCertificate>,
    /// The URL of a proxy to use whatever the environment says.
    pub proxy: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ClientCertificate {
    pub certificate: String,
    pub key: String,
}

pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

/// Why a request got no answer. No text in it may quote the URL's query or a header.
pub enum Failure {
    Timeout,
    /// The server's certificate was refused, for this reason.
    Untrusted(String),
    Unreachable(String),
    /// The body is larger than [`MAX_FILE_BYTES`].
    TooLarge,
    /// Nothing was sent, because a setting or a file that it names cannot be used.
    Setting(Fault),
}

const ACCEPT_ENCODING: &str = "accept-encoding";

impl Request {
    pub fn get(url: &Url, route: Route, timeout: Duration) -> Request {
        Request { url: url.clone(), headers: Vec::new(), body: None, route, timeout, delay: Duration::ZERO }
    }

    pub fn header(mut self, name: &str, value: Option<&str>) -> Request {
        self.headers.extend(value.map(|value| (name.to_owned(), value.to_owned().into())));
        self
    }

    /// Lets the server compress its answer, which [`Request::send`] then unpacks.
    pub fn accept_gzip(self) -> Request {
        self.header(ACCEPT_ENCODING, Some("gzip"))
    }

    pub fn send(&self, http: &dyn Http) -> std::result::Result<Response, Failure> {
        let mut response = http.send(self)?;
        let is_packed = response.header("content-encoding").eq_ignore_ascii_case("gzip") && !response.body.is_empty();
        if is_packed && self.headers.iter().any(|(name, _)| name == ACCEPT_ENCODING) {
            let packed = std::mem::take(&mut response.body);
            let mut unpacked = MultiGzDecoder::new(&packed[..]).take(MAX_FILE_BYTES as u64 + 1);
            unpacked.read_to_end(&mut response.body).map_err(|error| {
                Failure::Setting(fault!(RemoteFailed, "the compressed answer of `{}` is damaged: {error}", self.url))
            })?;
        }
        if response.body.len() > MAX_FILE_BYTES { Err(Failure::TooLarge) } else { Ok(response) }
    }

    /// [`Request::send`], with a failure worded for a remote source.
    pub fn fetch(&self, http: &dyn Http) -> Result<Response> {
        let Request { url, timeout, .. } = self;
        self.send(http).map_err(|failure| match failure {
            Failure::Timeout => fault!(RemoteTimeout, "`{url}` did not answer within {timeout:?}"),
            Failure::Untrusted(reason) => untrusted(url).note(reason),
            Failure::Unreachable(reason) => fault!(RemoteUnreachable, "cannot reach `{url}`: {reason}"),
            Failure::TooLarge => file_too_large(&url.to_string()),
            Failure::Setting(fault) => fault,
        })
    }
}

impl Route {
    /// These settings, and those of `other` where these have none.
    pub fn or(self, other: Route) -> Route {
        Route {
            authority: self.authority.or(other.authority),
            client_certificate: self.client_certificate.or(other.client_certificate),
            proxy: self.proxy.or(other.proxy),
        }
    }
}

impl ClientCertificate {
    /// Takes the name and the value of each of two settings. One without the other is a mistake, whose message this
    /// returns.
    pub fn pair(
        (certificate_name, certificate): (&str, Option<String>),
        (key_name, key): (&str, Option<String>),
    ) -> std::result::Result<Option<ClientCertificate>, String> {
        match (certificate, key) {
            (Some(certificate), Some(key)) => Ok(Some(ClientCertificate { certificate, key })),
            (None, None) => Ok(None),
            (Some(_), None) => Err(format!("{certificate_name} needs {key_name}, which is missing")),
            (None, Some(_)) => Err(format!("{key_name} needs {certificate_name}, which is missing")),
        }
    }
}

impl Response {
    /// Empty if there is none.
    pub fn header(&self, name: &str) -> &str {
        self.headers.iter().find(|(given, _)| given.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value)
    }

    /// Where a redirect leads.
    pub fn location(&self) -> Option<&str> {
        Some(self.header("location")).filter(|location| (300..400).contains(&self.status) && !location.is_empty())
    }
}

pub fn untrusted(url: &Url) -> Fault {
    fault!(RemoteCertificate, "the TLS certificate of `{}` is not trusted", url.origin())
        .hint("put its authority's certificate in the file ca.crt of a `--git-credentials` folder")
}
