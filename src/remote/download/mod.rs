//! Downloads what comes over HTTP: plain files, charts and OCI artifacts. Only git repositories come another way.

mod artifact;
mod chart;
mod index;
mod registry;
mod token;

use std::time::Duration;

use base::Result;

use super::archive::Members;
use super::credentials::{Authorization, Credentials, RepositoryLogin, StoredLogins};
use super::http::{Http, Request, Response, Route};
use super::redirect::{self, MAX_REDIRECTS};
use super::{Kind, Pin, Policy, RemoteSource, Url};
pub use index::Indexes;

pub struct Downloader<'a> {
    pub http: &'a dyn Http,
    pub policy: &'a Policy,
    pub credentials: &'a Credentials,
    pub stored_logins: Option<&'a dyn StoredLogins>,
    pub indexes: &'a Indexes,
}

pub struct Download {
    pub files: Members,
    /// See [`Pin::resolved`].
    pub resolved: String,
    /// The targets of redirects, and the like. A later build checks them against its own policy.
    pub also_contacted: Vec<Url>,
}

/// A GET whose redirects are followed.
struct Get<'a> {
    url: &'a Url,
    /// The URL that the user wrote, which has led to `url`.
    entry: &'a Url,
    timeout: Duration,
    /// Not for an archive: an object store labels one as gzip, and means the file as it is.
    accepts_gzip: bool,
    /// What helm has stored for the server of `entry`.
    stored: Option<&'a RepositoryLogin>,
}

impl Downloader<'_> {
    /// The files of `origin`, at the version in `pin` if there is one. The caller compares their hash with the pin's.
    pub fn download(&self, origin: &RemoteSource, pin: Option<&Pin>) -> Result<Download> {
        self.policy.check(&origin.url)?;
        let wanted = pin.map_or(&origin.reference, |pin| &pin.resolved);
        match origin.kind {
            Kind::File => self.file(origin),
            Kind::Chart => chart::from_repository(self, origin, wanted),
            Kind::Oci => chart::from_registry(self, origin, &origin.url, wanted),
            Kind::Artifact => artifact::download(self, origin, wanted),
            Kind::Git => bail!(RemoteUnavailable, "`{origin}` can be fetched only with git"),
        }
    }

    fn file(&self, origin: &RemoteSource) -> Result<Download> {
        let url = &origin.url;
        let (response, redirects) =
            self.get(&Get { url, entry: url, timeout: origin.timeout, accepts_gzip: true, stored: None })?;
        let name = url.file_name();
        let is_web_page = response.header("content-type").starts_with("text/html")
            && response.body.trim_ascii_start().starts_with(b"<");
        if is_web_page && !name.ends_with(".html") && !name.ends_with(".htm") {
            return Err(fault!(RemoteNotFound, "`{origin}` is a web page, not a file")
                .hint("use the address of the raw file; a private one needs `--git-credentials`"));
        }
        Ok(Download { files: [(name, response.body)].into(), resolved: String::new(), also_contacted: redirects })
    }

    /// The answer, and the redirects that led to it. The policy is checked for each of them.
    fn get(&self, get: &Get) -> Result<(Response, Vec<Url>)> {
        let mut redirects = Vec::new();
        while redirects.len() <= MAX_REDIRECTS {
            let url = redirects.last().unwrap_or(get.url);
            let response = self.get_once(get, url)?;
            let answered = format!("`{url}` answered {}", response.status);
            match (response.status, response.location()) {
                (_, Some(location)) => redirects.push(redirect::follow(self.policy, url, location)?),
                (200..=299, _) => return Ok((response, redirects)),
                (401 | 403, _) => {
                    let reason = if response.status == 401 { "Unauthorized" } else { "Forbidden" };
                    return Err(fault!(RemoteLoginRefused, "{answered} {reason}")
                        .hint("give a username and password, or a bearerToken, with `--git-credentials`"));
                }
                (404 | 410, _) => bail!(RemoteNotFound, "{answered} Not Found"),
                (407, _) => bail!(RemoteFailed, "the proxy for `{url}` requires a login (status 407)"),
                _ => bail!(RemoteFailed, "{answered}"),
            }
        }
        Err(redirect::too_many(get.entry))
    }

    /// `url` gets only the credentials that are meant for it.
    fn get_once(&self, get: &Get, url: &Url) -> Result<Response> {
        let given = self.credentials.find(url, get.entry);
        let stored = get.stored.filter(|stored| stored.passes_credentials || url.is_on_server_of(get.entry));
        let route = given.map_or_else(Route::default, |given| given.route.clone());
        let route = route.or(stored.map_or_else(Route::default, |stored| stored.route.clone()));
        let send = |authorization: Option<&Authorization>| {
            let header = authorization.map(Authorization::header);
            let request = Request::get(url, route.clone(), get.timeout)
                .header("authorization", header.as_ref().map(|header| header.as_str()));
            if get.accepts_gzip { request.accept_gzip() } else { request }.fetch(self.http)
        };
        let chosen = Authorization::choose(url, given);
        let fallback = stored.and_then(|stored| stored.login.clone()).map(Authorization::Basic);
        // Credentials that were not given for this server by name wait until it asks for some.
        if chosen.is_some() && url.login.is_none() && given.is_some_and(|given| given.prefix.is_none()) {
            let first = send(fallback.as_ref())?;
            if first.status != 401 {
                return Ok(first);
            }
        }
        send(chosen.or(fallback).as_ref())
    }
}
