//! Pulls a chart from an OCI registry.

use base::{Code, Fault, Result};
use serde_json::Value;
use ureq::http::Request;
use url::form_urlencoded::Serializer;
use zeroize::Zeroizing;

use super::logins::{self, RegistryLogin};
use super::repository::Package;
use super::version;
use crate::native::remote::NativeRemotes;
use crate::native::remote::credentials::{Authorization, Secret};
use crate::native::remote::http::{self, MAX_REDIRECTS};
use crate::native::remote::tree::sha256_hex;
use crate::remote::lock::is_hex;
use crate::remote::{Origin, Scheme, Url};

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
/// The second is that of helm before 3.7.
const CHART_LAYERS: [&str; 2] = ["application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"];
const MAX_TAG_PAGES: usize = 1000;

struct Registry<'a> {
    remotes: &'a NativeRemotes,
    origin: &'a Origin,
    /// The chart's `oci://` address, as https.
    chart: &'a Url,
    /// Where the API is.
    server: Url,
    authorization: Option<Zeroizing<String>>,
    also_contacted: Vec<Url>,
}

struct Answer {
    status: u16,
    headers: ureq::http::HeaderMap,
    body: Vec<u8>,
}

impl Answer {
    fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

/// `wanted` is a version, a range, or a manifest's digest after an optional `VERSION@`.
pub fn download(remotes: &NativeRemotes, origin: &Origin, chart: &Url, wanted: &str) -> Result<Package> {
    let server =
        if chart.host == "docker.io" { Url::parse("https://registry-1.docker.io")? } else { chart.with_path("")? };
    let mut registry = Registry { remotes, origin, chart, server, authorization: None, also_contacted: Vec::new() };
    let pinned = wanted.split_once("sha256:").map(|(_, digest)| digest);
    if pinned.is_some_and(|digest| !is_hex(digest, 64)) {
        bail!(HelmChart, "the digest in the version `{wanted}` must have 64 hexadecimal digits");
    }
    let version =
        if pinned.is_some() || version::is_exact(wanted) { wanted.to_owned() } else { registry.choose(wanted)? };
    // A tag cannot hold a `+`.
    let reference = pinned.map_or_else(|| version.replace('+', "_"), |digest| format!("sha256:{digest}"));
    let manifest = registry.get(&format!("manifests/{reference}"))?;
    if pinned.is_some_and(|digest| digest != sha256_hex(&manifest.body)) {
        bail!(HelmDigest, "the registry answers for `{origin}` with another manifest");
    }
    let manifest = manifest.json();
    let mut layers = manifest["layers"].as_array().into_iter().flatten();
    let digest = layers
        .find(|layer| CHART_LAYERS.iter().any(|kind| layer["mediaType"] == *kind))
        .and_then(|layer| layer["digest"].as_str());
    let Some(digest) = digest.and_then(|digest| digest.strip_prefix("sha256:")).filter(|digest| is_hex(digest, 64))
    else {
        bail!(HelmRepository, "`{origin}` is in the registry, but is no Helm chart");
    };
    let bytes = registry.get(&format!("blobs/sha256:{digest}"))?.body;
    Ok(Package { version, bytes, digest: digest.to_owned(), also_contacted: registry.also_contacted })
}

impl Registry<'_> {
    fn choose(&mut self, range: &str) -> Result<String> {
        let (mut versions, mut page) = (Vec::new(), "tags/list".to_owned());
        for _ in 0..MAX_TAG_PAGES {
            let answer = self.get(&page)?;
            let listing = answer.json();
            versions.extend(
                listing["tags"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(|tag| Some(tag.as_str()?.replace('_', "+"))),
            );
            let Some((query, _)) = answer.header("link").split_once('?').and_then(|(_, rest)| rest.split_once('>'))
            else {
                break;
            };
            page = format!("tags/list?{query}");
        }
        let versions: Vec<&str> = versions.iter().map(String::as_str).collect();
        Ok(versions[version::choose(&self.chart.file_name(), &versions, range)?].to_owned())
    }

    /// `path` lies below the chart's place in the API. The login goes along only once the registry asks for one.
    fn get(&mut self, path: &str) -> Result<Answer> {
        let path = format!("/v2{}/{path}", self.chart.path());
        let mut answer = match self.follow(&path) {
            // As with docker, a registry on this machine need not have TLS.
            Err(fault)
                if fault.code == Code::RemoteUnreachable
                    && is_loopback(&self.server)
                    && self.server.scheme == Scheme::Https =>
            {
                self.server = Url::parse(&self.server.origin().replacen("https", "http", 1))?;
                self.follow(&path)?
            }
            answer => answer?,
        };
        if answer.status == 401 {
            self.authorization = self.log_in(answer.header("www-authenticate"))?;
            answer = self.follow(&path)?;
        }
        match answer.status {
            200 => Ok(answer),
            401 | 403 => Err(self.refusal()),
            404 => bail!(HelmChartNotFound, "the registry has no chart `{}`", self.origin),
            status => bail!(RemoteFailed, "the registry answered {status} for `{}`", self.origin),
        }
    }

    fn follow(&mut self, path: &str) -> Result<Answer> {
        let mut url = self.server.with_path(path)?;
        for _ in 0..=MAX_REDIRECTS {
            let authorization = self.authorization.as_ref().filter(|_| url.is_on_server_of(&self.server));
            let answer = self.send(&url, authorization.map(|header| header.as_str()), None)?;
            if !(300..=399).contains(&answer.status) {
                return Ok(answer);
            }
            url = self.reach(&url, answer.header("location"))?;
        }
        Err(http::too_many_redirects(&url))
    }

    /// The policy has allowed the chart, and so its registry's API. Any other server needs a permission of its own.
    fn reach(&mut self, from: &Url, location: &str) -> Result<Url> {
        let url = http::follow(&<_>::default(), from, location)?;
        if !url.is_on_server_of(&self.server) {
            self.remotes
                .policy
                .check(&url)
                .map_err(|fault| fault.note(format!("the registry of `{}` refers there", self.origin)))?;
            self.also_contacted.push(url.clone());
        }
        Ok(url)
    }

    /// A POST if there is a `form`.
    fn send(&self, url: &Url, authorization: Option<&str>, form: Option<&str>) -> Result<Answer> {
        let timeout = self.origin.timeout;
        let secret =
            self.remotes.credentials.find(if url.is_on_server_of(&self.server) { self.chart } else { url }, self.chart);
        let agent = http::agent(url, secret.map(Secret::trust).unwrap_or_default(), timeout)?;
        let mut request = Request::builder().uri(url.expose()).header("accept", format!("{MANIFEST}, */*"));
        if let Some(authorization) = authorization {
            request = request.header("authorization", authorization);
        }
        let response = match form {
            Some(form) => {
                let request = request.method("POST").header("content-type", "application/x-www-form-urlencoded");
                request.body(form).map(|request| agent.run(request))
            }
            None => request.body(()).map(|request| agent.run(request)),
        };
        let mut response =
            response.unwrap_or_else(|error| Err(error.into())).map_err(|error| http::failure(url, &error, timeout))?;
        let body = http::read_body(&mut response, url, timeout)?;
        Ok(Answer { status: response.status().as_u16(), headers: response.headers().clone(), body })
    }

    /// The `Authorization` header that meets `challenge`.
    fn log_in(&mut self, challenge: &str) -> Result<Option<Zeroizing<String>>> {
        let login = match Authorization::choose(self.chart, self.remotes.credentials.find(self.chart, self.chart)) {
            Some(token @ Authorization::Bearer(_)) => return Ok(Some(token.header())),
            Some(Authorization::Basic(login)) => Some(RegistryLogin::Password(login)),
            None => {
                logins::registry(self.origin.helm_home.as_deref(), self.chart.origin().trim_start_matches("https://"))?
            }
        };
        let (basic, refresh_token) = match login {
            Some(RegistryLogin::Password(login)) => (Some(Authorization::Basic(login).header()), None),
            Some(RegistryLogin::RefreshToken(token)) => (None, Some(token)),
            None => (None, None),
        };
        let parameter = |name: &str| Some(challenge.split_once(&format!("{name}=\""))?.1.split_once('"')?.0);
        let Some(realm) = parameter("realm").filter(|_| challenge.to_ascii_lowercase().starts_with("bearer")) else {
            return Ok(basic);
        };
        let issuer = self.reach(&self.server.clone(), realm)?;
        let mut fields = Serializer::new(String::new());
        fields.append_pair("scope", &format!("repository:{}:pull", self.chart.segments().join("/")));
        fields.extend_pairs(parameter("service").map(|service| ("service", service)));
        let answer = match refresh_token {
            Some(token) => {
                fields.extend_pairs([
                    ("grant_type", "refresh_token"),
                    ("client_id", "overseal"),
                    ("refresh_token", &token),
                ]);
                self.send(&issuer, None, Some(&Zeroizing::new(fields.finish())))?
            }
            None => {
                let url = issuer.with_path(&format!("{}?{}", issuer.path(), fields.finish()))?;
                self.send(&url, basic.as_ref().map(|header| header.as_str()), None)?
            }
        };
        let issued = answer.json();
        let token = issued["token"].as_str().or(issued["access_token"].as_str()).ok_or_else(|| self.refusal())?;
        Ok(Some(Authorization::Bearer(token).header()))
    }

    fn refusal(&self) -> Fault {
        fault!(RemoteLoginRefused, "the registry refuses access to `{}`", self.origin)
            .hint("check the name, and log in with `helm registry login` or give `--git-credentials`")
    }
}

fn is_loopback(url: &Url) -> bool {
    url.host == "localhost"
        || url.host.trim_matches(['[', ']']).parse::<std::net::IpAddr>().is_ok_and(|ip| ip.is_loopback())
}
