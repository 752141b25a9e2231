//! Requests to web servers.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use base::{Fault, MAX_FILE_BYTES, Result};
use ureq::tls::{Certificate, ClientCert, PemItem, PrivateKey, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Body};
use zeroize::Zeroizing;

use super::NativeRemotes;
use super::credentials::{Authorization, Secret};
use crate::host::file_too_large;
use crate::native::files;
use crate::remote::{Policy, Scheme, Url};

pub const MAX_REDIRECTS: usize = 10;

/// PEM files for TLS.
#[derive(Clone, Copy, Default)]
pub struct Trust<'a> {
    /// Trusted besides the system's authorities.
    pub authority: Option<&'a Path>,
    pub client_certificate_and_key: Option<(&'a Path, &'a Path)>,
}

/// A client for the server of `url`. It follows no redirect and takes no status for an error.
pub fn agent(url: &Url, trust: Trust, timeout: Duration) -> Result<Agent> {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but the alternative is a much heavier build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let mut tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
    let mut roots = Vec::new();
    if url.scheme == Scheme::Https {
        roots.extend_from_slice(system_roots());
        roots.extend(trust.authority.map(read_certificates).transpose()?.unwrap_or_default());
        if let Some((certificate, key_path)) = trust.client_certificate_and_key {
            let key = PrivateKey::from_pem(&Zeroizing::new(read(key_path)?))
                .map_err(|_| fault!(RemoteCredentials, "`{}` holds no PEM private key", key_path.display()))?;
            tls = tls.client_cert(Some(ClientCert::new_with_certs(&read_certificates(certificate)?, key)));
        }
    }
    let config = Agent::config_builder()
        .tls_config(tls.root_certs(RootCerts::Specific(Arc::new(roots))).build())
        .user_agent(concat!("overseal/", env!("CARGO_PKG_VERSION")))
        .timeout_global(Some(timeout))
        .max_redirects(0)
        .http_status_as_error(false);
    Ok(config.build().into())
}

fn system_roots() -> &'static [Certificate<'static>] {
    static ROOTS: OnceLock<Vec<Certificate>> = OnceLock::new();
    ROOTS.get_or_init(|| {
        rustls_native_certs::load_native_certs().certs.iter().map(|der| Certificate::from_der(der).to_owned()).collect()
    })
}

fn read(path: &Path) -> Result<Vec<u8>> {
    files::read(path, || path.display().to_string())
}

fn read_certificates(path: &Path) -> Result<Vec<Certificate<'static>>> {
    let as_certificate = |item| if let Ok(PemItem::Certificate(certificate)) = item { Some(certificate) } else { None };
    let certificates: Vec<_> = parse_pem(&read(path)?).filter_map(as_certificate).collect();
    if certificates.is_empty() {
        bail!(RemoteCredentials, "`{}` holds no PEM certificate", path.display());
    }
    Ok(certificates)
}

pub struct Response {
    pub body: Vec<u8>,
    pub is_web_page: bool,
    pub redirects: Vec<Url>,
}

/// A login from elsewhere than the URL and `--git-credentials`.
pub struct Access<'a> {
    pub trust: Trust<'a>,
    /// The value of the `Authorization` header.
    pub authorization: Option<Zeroizing<String>>,
}

/// Downloads `entry`. Each hop is held against the policy and gets only the credentials that are meant for it.
pub fn get(remotes: &NativeRemotes, entry: &Url, timeout: Duration) -> Result<Response> {
    get_with(remotes, entry, entry, timeout, &|_| None)
}

/// [`get`] for a URL that `entry` has led to. `other_access` is asked for each hop.
pub fn get_with<'a>(
    remotes: &NativeRemotes,
    first: &Url,
    entry: &Url,
    timeout: Duration,
    other_access: &dyn Fn(&Url) -> Option<Access<'a>>,
) -> Result<Response> {
    remotes.policy.check(first)?;
    let mut redirects = Vec::new();
    while redirects.len() <= MAX_REDIRECTS {
        let url = redirects.last().unwrap_or(first);
        let mut response = send(url, remotes.credentials.find(url, entry), other_access(url), timeout)?;
        let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
        match (response.status().as_u16(), header("location")) {
            (300..=399, Some(location)) => redirects.push(follow(&remotes.policy, url, location)?),
            (200..=299, _) => {
                let says_html = header("content-type").is_some_and(|kind| kind.starts_with("text/html"));
                let body = read_body(&mut response, url, timeout)?;
                let is_web_page = says_html && body.trim_ascii_start().starts_with(b"<");
                return Ok(Response { body, is_web_page, redirects });
            }
            (401 | 403, _) => {
                return Err(fault!(RemoteLoginRefused, "`{url}` answered {}", response.status())
                    .hint("give a username and password, or a bearerToken, with `--git-credentials`"));
            }
            (404 | 410, _) => bail!(RemoteNotFound, "`{url}` answered {}", response.status()),
            _ => bail!(RemoteFailed, "`{url}` answered {}", response.status()),
        }
    }
    Err(too_many_redirects(entry))
}

pub fn read_body(response: &mut ureq::http::Response<Body>, url: &Url, timeout: Duration) -> Result<Vec<u8>> {
    let body = response.body_mut().with_config().limit(MAX_FILE_BYTES as u64 + 1).read_to_vec();
    body.map_err(|error| failure(url, &error, timeout))
}

fn send(
    url: &Url,
    secret: Option<&Secret>,
    other: Option<Access>,
    timeout: Duration,
) -> Result<ureq::http::Response<Body>> {
    let Access { mut trust, authorization: other } =
        other.unwrap_or(Access { trust: Trust::default(), authorization: None });
    if let Some(given) = secret.map(Secret::trust) {
        trust.authority = given.authority.or(trust.authority);
        trust.client_certificate_and_key = given.client_certificate_and_key.or(trust.client_certificate_and_key);
    }
    let agent = agent(url, trust, timeout)?;
    let call = |authorization: Option<&Zeroizing<String>>| {
        let mut request = agent.get(url.expose().replace(' ', "%20"));
        if let Some(authorization) = authorization {
            request = request.header("authorization", authorization.as_str());
        }
        request.call().map_err(|error| failure(url, &error, timeout))
    };
    let authorization = Authorization::choose(url, secret).map(|chosen| chosen.header());
    // Credentials that were not given for this server by name wait until it asks for some.
    if authorization.is_some() && url.login.is_none() && secret.is_some_and(|secret| secret.prefix.is_none()) {
        let first = call(other.as_ref())?;
        if first.status() != 401 {
            return Ok(first);
        }
    }
    call(authorization.or(other).as_ref())
}

/// Where a `Location` header leads, if the policy lets a client go there. A login stays on its own server.
pub fn follow(policy: &Policy, from: &Url, location: &str) -> Result<Url> {
    let joined = url::Url::parse(&from.expose()).and_then(|base| base.join(location)).ok();
    let mut to = joined
        .and_then(|joined| Url::parse(joined.as_str()).ok())
        .filter(|to| to.scheme == Scheme::Https || (to.scheme, from.scheme) == (Scheme::Http, Scheme::Http))
        .ok_or_else(|| fault!(RemoteDenied, "`{from}` redirects to something other than an https URL"))?;
    policy.check(&to).map_err(|fault| fault.note(format!("`{from}` redirects there")))?;
    if to.login.is_none() && to.is_on_server_of(from) {
        to.login = from.login.clone();
    }
    Ok(to)
}

pub fn too_many_redirects(url: &Url) -> Fault {
    fault!(RemoteFailed, "`{url}` redirects more than {MAX_REDIRECTS} times")
}

/// Why a request to `url` got no answer.
pub fn failure(url: &Url, error: &ureq::Error, timeout: Duration) -> Fault {
    use ureq::Error::{BadUri, BodyExceedsLimit, Http, Timeout};
    match error {
        Timeout(_) => fault!(RemoteTimeout, "`{url}` did not answer within {timeout:?}"),
        BodyExceedsLimit(_) => file_too_large(&url.to_string()),
        // These would quote the URL with its query.
        BadUri(_) | Http(_) => fault!(RemoteUrl, "`{url}` is not a valid URL"),
        _ if error.to_string().contains("certificate") => untrusted(url).note(error.to_string()),
        _ => fault!(RemoteUnreachable, "cannot reach `{url}`: {error}"),
    }
}

pub fn untrusted(url: &Url) -> Fault {
    fault!(RemoteCertificate, "the TLS certificate of `{}` is not trusted", url.origin())
        .hint("put its authority's certificate in the file ca.crt of a `--git-credentials` folder")
}
