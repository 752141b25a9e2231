//! Reads tags, manifests and blobs from one repository of an OCI registry.

use std::time::Duration;

use base::{Code, Fault, Result};
use serde::Deserialize;
use zeroize::Zeroizing;

use super::Downloader;
use super::token::Challenge;
use crate::remote::credentials::{Authorization, RegistryLogin};
use crate::remote::hash::sha256_hex;
use crate::remote::http::{Request, Response};
use crate::remote::lock::is_hex;
use crate::remote::redirect::{self, MAX_REDIRECTS};
use crate::remote::{Kind, Policy, RemoteSource, Scheme, Url};

const ACCEPTED: &str = "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json, application/vnd.docker.distribution.manifest.list.v2+json, */*";
const MAX_TAG_PAGES: usize = 1000;

/// These three are helm's.
const RETRIES: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

pub struct Registry<'a> {
    downloader: &'a Downloader<'a>,
    origin: &'a RemoteSource,
    /// The `oci://` address, with a web scheme.
    repository: &'a Url,
    /// Where the API is.
    server: Url,
    authorization: Option<Zeroizing<String>>,
    pub also_contacted: Vec<Url>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Manifest {
    /// Of the manifest or index that was asked for, with its `sha256:`.
    #[serde(skip)]
    pub digest: String,
    pub config: Descriptor,
    pub layers: Vec<Descriptor>,
    /// Only an index has these.
    manifests: Vec<Descriptor>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Descriptor {
    pub media_type: String,
    digest: String,
    platform: Option<Platform>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Platform {
    os: String,
    architecture: String,
}

impl<'a> Registry<'a> {
    pub fn new(downloader: &'a Downloader<'a>, origin: &'a RemoteSource, repository: &'a Url) -> Result<Registry<'a>> {
        let is_docker_hub = repository.host == "docker.io";
        let server =
            if is_docker_hub { Url::parse("https://registry-1.docker.io")? } else { repository.with_path("")? };
        Ok(Registry { downloader, origin, repository, server, authorization: None, also_contacted: Vec::new() })
    }

    /// The tags, as versions: a tag cannot hold a `+`, and has `_` in its place.
    pub fn versions(&mut self) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Page {
            tags: Option<Vec<String>>,
        }
        let (mut versions, mut path) = (Vec::new(), "tags/list".to_owned());
        for _ in 0..MAX_TAG_PAGES {
            let response = self.get(&path)?;
            let page: Page = serde_json::from_slice(&response.body).map_err(|_| self.malformed("list of tags"))?;
            versions.extend(page.tags.into_iter().flatten().map(|tag| tag.replace('_', "+")));
            match response.header("link").split_once('?').and_then(|(_, rest)| rest.split_once('>')) {
                Some((query, _)) => path = format!("tags/list?{query}"),
                None => return Ok(versions),
            }
        }
        bail!(Limit, "`{}` has more than the limit of {MAX_TAG_PAGES} pages of tags", self.origin)
    }

    /// `reference` is a tag, a version or a digest. Of an index, the manifest for linux/amd64 is taken, as in Flux.
    pub fn manifest(&mut self, reference: &str) -> Result<Manifest> {
        let outer = self.manifest_or_index(reference)?;
        let is_default = |platform: &Platform| platform.os == "linux" && platform.architecture == "amd64";
        match outer.manifests.iter().find(|inner| inner.platform.as_ref().is_none_or(is_default)) {
            Some(inner) => Ok(Manifest { digest: outer.digest.clone(), ..self.manifest_or_index(&inner.digest)? }),
            None => Ok(outer),
        }
    }

    fn manifest_or_index(&mut self, reference: &str) -> Result<Manifest> {
        let tag = reference.replace('+', "_");
        let is_tag = tag.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
        let content = match is_tag && !tag.starts_with('.') {
            true => self.get(&format!("manifests/{tag}"))?.body,
            false => self.get_by_digest("manifests", reference)?,
        };
        let manifest = serde_json::from_slice(&content).map_err(|_| self.malformed("manifest"))?;
        Ok(Manifest { digest: format!("sha256:{}", sha256_hex(&content)), ..manifest })
    }

    pub fn blob(&mut self, layer: &Descriptor) -> Result<Vec<u8>> {
        self.get_by_digest("blobs", &layer.digest)
    }

    fn get_by_digest(&mut self, section: &str, digest: &str) -> Result<Vec<u8>> {
        let origin = self.origin;
        let Some(stated) = digest.strip_prefix("sha256:").filter(|digits| is_hex(digits, 64)) else {
            let message =
                format!("`{}` is neither a tag nor `sha256:` with 64 hexadecimal digits", digest.escape_debug());
            return Err(self.fault(Code::HelmChart, Code::RemoteUrl, message));
        };
        let content = self.get(&format!("{section}/{digest}"))?.body;
        let found = sha256_hex(&content);
        if found != stated {
            let message = match section {
                "manifests" => format!("the registry answers for `{origin}` with another manifest"),
                _ => format!("`{origin}` does not have the digest that its server states"),
            };
            let fault = self.fault(Code::HelmDigest, Code::RemoteFailed, message);
            return Err(fault.note(format!("stated {stated}, found {found}")));
        }
        Ok(content)
    }

    /// `path` is below the repository's place in the API. The login goes along only once the registry asks for one.
    fn get(&mut self, path: &str) -> Result<Response> {
        let (origin, path) = (self.origin, format!("/v2{}/{path}", self.repository.path()));
        let (mut response, answered_by) = match self.get_from_api(&path) {
            // As with docker, a registry on this machine need not have TLS.
            Err(fault)
                if fault.code == Code::RemoteUnreachable
                    && self.server.is_loopback()
                    && self.server.scheme == Scheme::Https =>
            {
                self.server = Url::parse(&self.server.origin().replacen("https", "http", 1))?;
                self.get_from_api(&path)?
            }
            answer => answer?,
        };
        // A server that the registry redirects to does not get to say where the login goes.
        if response.status == 401 && answered_by.is_on_server_of(&self.server) {
            self.authorization = self.log_in(response.header("www-authenticate"))?;
            response = self.get_from_api(&path)?.0;
        }
        match (response.status, origin.kind) {
            (200, _) => Ok(response),
            (401 | 403, _) => Err(self.refusal()),
            (404, Kind::Artifact) => bail!(RemoteNotFound, "the registry has no artifact `{origin}`"),
            (404, _) => bail!(HelmChartNotFound, "the registry has no chart `{origin}`"),
            (status, _) => bail!(RemoteFailed, "the registry answered {status} for `{origin}`"),
        }
    }

    fn get_from_api(&mut self, path: &str) -> Result<(Response, Url)> {
        let authorization = self.authorization.clone();
        self.exchange(self.server.with_path(path)?, authorization.as_ref().map(|header| header.as_str()), None)
    }

    /// Follows redirects, and returns the last answer with its URL. The login and the form stay on the first server.
    fn exchange(&mut self, first: Url, authorization: Option<&str>, form: Option<&str>) -> Result<(Response, Url)> {
        let mut url = first.clone();
        for _ in 0..=MAX_REDIRECTS {
            let is_first_server = url.is_on_server_of(&first);
            let response =
                self.send(&url, authorization.filter(|_| is_first_server), form.filter(|_| is_first_server))?;
            match response.location() {
                Some(location) => url = self.reach(&url, location)?,
                None => return Ok((response, url)),
            }
        }
        Err(redirect::too_many(&url))
    }

    /// The policy has allowed the repository, and so its registry's API. Any other server needs a permission of its own.
    fn reach(&mut self, from: &Url, location: &str) -> Result<Url> {
        let url = redirect::follow(&Policy::default(), from, location)?;
        if !url.is_on_server_of(&self.server) {
            let checked = self.downloader.policy.check(&url);
            checked.map_err(|fault| fault.note(format!("the registry of `{}` refers there", self.origin)))?;
            self.also_contacted.push(url.clone());
        }
        Ok(url)
    }

    /// Tries again while the server says that it is busy.
    fn send(&self, url: &Url, authorization: Option<&str>, form: Option<&str>) -> Result<Response> {
        let judged = if url.is_on_server_of(&self.server) { self.repository } else { url };
        let route = self.downloader.credentials.find(judged, self.repository).map(|given| given.route.clone());
        let mut request = Request::get(url, route.unwrap_or_default(), self.origin.timeout)
            .header("accept", Some(ACCEPTED))
            .header("authorization", authorization)
            .header("content-type", form.map(|_| "application/x-www-form-urlencoded"));
        request.body = form.map(|form| form.to_owned().into());
        for retry in 0..RETRIES {
            let response = request.fetch(self.downloader.http)?;
            if !matches!(response.status, 408 | 429 | 500..) {
                return Ok(response);
            }
            let asked = response.header("retry-after").parse().ok().map(Duration::from_secs);
            request.delay = asked.unwrap_or(FIRST_PAUSE * (1 << retry)).min(LONGEST_PAUSE);
        }
        request.fetch(self.downloader.http)
    }

    /// The `Authorization` header that meets the challenge in a `WWW-Authenticate` header.
    fn log_in(&mut self, header: &str) -> Result<Option<Zeroizing<String>>> {
        let (basic, refresh_token) = match self.login()? {
            Some(RegistryLogin::Token(token)) => return Ok(Some(Authorization::Bearer(&token).header())),
            Some(RegistryLogin::Password(login)) => (Some(Authorization::Basic(login).header()), None),
            Some(RegistryLogin::RefreshToken(token)) => (None, Some(token)),
            None => (None, None),
        };
        let Some(challenge) = Challenge::bearer(header) else { return Ok(basic) };
        let issuer = self.reach(&self.server.clone(), &challenge.realm)?;
        let name = self.repository.segments().join("/");
        let (response, _) = match refresh_token {
            Some(token) => self.exchange(issuer, None, Some(&challenge.form(&name, &token)))?,
            None => self.exchange(challenge.url(&issuer, &name)?, basic.as_ref().map(|it| it.as_str()), None)?,
        };
        if response.status >= 500 {
            bail!(RemoteFailed, "the registry's token issuer answered {} for `{}`", response.status, self.origin);
        }
        let token = Challenge::issued_token(&Zeroizing::new(response.body)).ok_or_else(|| self.refusal())?;
        Ok(Some(Authorization::Bearer(&token).header()))
    }

    fn login(&self) -> Result<Option<RegistryLogin>> {
        let (Downloader { credentials, stored_logins, .. }, url) = (self.downloader, self.repository);
        match (Authorization::choose(url, credentials.find(url, url)), stored_logins) {
            (Some(Authorization::Bearer(token)), _) => Ok(Some(RegistryLogin::Token(token.to_owned().into()))),
            (Some(Authorization::Basic(login)), _) => Ok(Some(RegistryLogin::Password(login))),
            (None, Some(stored)) => stored.registry(self.origin.helm_home.as_deref(), url.authority()),
            (None, None) => Ok(None),
        }
    }

    fn refusal(&self) -> Fault {
        fault!(RemoteLoginRefused, "the registry refuses access to `{}`", self.origin)
            .hint("check the name, and log in with `helm registry login` or give `--git-credentials`")
    }

    fn malformed(&self, what: &str) -> Fault {
        self.fault(Code::HelmRepository, Code::RemoteFailed, format!("the {what} of `{}` is malformed", self.origin))
    }

    fn fault(&self, for_chart: Code, for_artifact: Code, message: String) -> Fault {
        Fault::new(if self.origin.kind == Kind::Artifact { for_artifact } else { for_chart }, message)
    }
}
