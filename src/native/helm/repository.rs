//! Fetches a chart from a repository with an index.yaml, or from an OCI registry, into the cache.

use std::collections::BTreeMap;
use std::path::Path;

use base::{Code, Result};
use serde::Deserialize;

use super::logins::{self, Repository};
use super::{archive, registry, version};
use crate::native::remote::credentials::Authorization;
use crate::native::remote::http::{self, Access, Trust};
use crate::native::remote::{Download, NativeRemotes};
use crate::remote::{Kind, Login, Origin, Pin, Tree, Url};

/// A packed chart.
pub struct Package {
    pub version: String,
    pub bytes: Vec<u8>,
    /// The sha256 that its server states for it; empty if it states none.
    pub digest: String,
    pub also_contacted: Vec<Url>,
}

#[derive(Deserialize)]
struct Index {
    entries: BTreeMap<String, Option<Vec<Option<Listed>>>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Listed {
    version: String,
    urls: Vec<String>,
    digest: String,
}

/// The chart's name is the last segment of `origin`'s URL, and its version or range the reference.
pub fn fetch(remotes: &NativeRemotes, origin: &Origin, pin: Option<&Pin>) -> Result<Tree> {
    remotes.cached_or(origin, pin, |folder| {
        let wanted = pin.map_or(&origin.reference, |pin| &pin.resolved);
        let package = match origin.kind {
            Kind::Oci => registry::download(remotes, origin, &origin.url, wanted)?,
            _ => download(remotes, origin, wanted)?,
        };
        archive::unpack(&package, origin, folder)?;
        Ok(Download { resolved: package.version, also_contacted: package.also_contacted })
    })
}

fn download(remotes: &NativeRemotes, origin: &Origin, wanted: &str) -> Result<Package> {
    let (home, name) = origin.url.path().rsplit_once('/').unwrap_or_default();
    let address = origin.url.with_path(home)?;
    let is_ours = |known: &Repository| {
        Url::parse(&known.url).is_ok_and(|url| url.is_on_server_of(&address) && url.segments() == address.segments())
    };
    let known = logins::repositories(origin.helm_home.as_deref())?.into_iter().find(is_ours);
    let get = |url: &Url| {
        let access = |url: &Url| known.as_ref().and_then(|known| known.access(url, &address));
        http::get_with(remotes, url, &origin.url, origin.timeout, &access).map_err(|fault| match fault.code {
            Code::RemoteLoginRefused => fault.hint("or log in with `helm repo add --username`"),
            _ => fault,
        })
    };
    let index_url = origin.url.with_path(&format!("{home}/index.yaml"))?;
    let response = get(&index_url)?;
    let Ok(Index { mut entries }) = serde_yaml::from_slice(&response.body) else {
        bail!(HelmRepository, "`{index_url}` is not the index of a chart repository");
    };
    let Some(listed) = entries.remove(name).flatten() else {
        let fault = fault!(HelmChartNotFound, "the repository `{address}` has no chart `{name}`");
        return Err(fault.suggest(name, entries.keys().map(String::as_str)));
    };
    let listed: Vec<Listed> = listed.into_iter().flatten().filter(|listed| !listed.urls.is_empty()).collect();
    let versions: Vec<&str> = listed.iter().map(|listed| listed.version.as_str()).collect();
    let Listed { version, urls, digest } = &listed[version::choose(name, &versions, wanted)?];
    let mut package = match urls[0].strip_prefix("oci://") {
        Some(reference) => {
            let untagged =
                reference.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(reference, |(rest, _)| rest);
            let url = Url::parse(&format!("https://{untagged}"))?;
            remotes.policy.check(&url)?;
            let mut package = registry::download(remotes, origin, &url, version)?;
            package.also_contacted.push(url);
            package
        }
        None => {
            let url = http::follow(&remotes.policy, &index_url, &urls[0])?;
            let http::Response { body, redirects, .. } = get(&url)?;
            let also_contacted = [url].into_iter().chain(redirects).collect();
            Package { version: version.clone(), bytes: body, digest: digest.clone(), also_contacted }
        }
    };
    package.also_contacted.extend(response.redirects);
    Ok(package)
}

impl Repository {
    /// What goes along to `url`, which is reached from this repository at `address`.
    fn access<'a>(&'a self, url: &Url, address: &Url) -> Option<Access<'a>> {
        let file = |path: &'a String| Some(Path::new(path.as_str())).filter(|_| !path.is_empty());
        let trust = Trust {
            authority: file(&self.ca_file),
            client_certificate_and_key: file(&self.cert_file).zip(file(&self.key_file)),
        };
        let login = Login { user: self.username.clone(), password: self.password.clone() };
        let authorization = (!login.user.is_empty()).then(|| Authorization::Basic(login).header());
        let has_any =
            authorization.is_some() || trust.authority.is_some() || trust.client_certificate_and_key.is_some();
        (has_any && (self.passes_credentials || url.is_on_server_of(address)))
            .then_some(Access { trust, authorization })
    }
}
