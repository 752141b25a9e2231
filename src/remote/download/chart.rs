//! Downloads a Helm chart as `helm pull` does, from a repository with an index or from an OCI registry.

use base::{Code, Result};

use super::index::{Index, Listed};
use super::registry::Registry;
use super::{Download, Downloader, Get};
use crate::remote::hash::sha256_hex;
use crate::remote::version::{self, Tags};
use crate::remote::{RemoteSource, Url, archive, redirect};

/// The second is that of helm before 3.7.
const CHART_LAYERS: [&str; 2] = ["application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"];

/// The chart's name is the last segment of `origin`'s URL. `wanted` is a version or a range.
pub fn from_repository(downloader: &Downloader, origin: &RemoteSource, wanted: &str) -> Result<Download> {
    let (home, name) = origin.url.path().rsplit_once('/').unwrap_or_default();
    let (address, query) = (origin.url.with_path(home)?, origin.url.query());
    let stored = downloader.stored_logins.map(|logins| logins.repository(origin.helm_home.as_deref(), &address));
    let stored = stored.transpose()?.flatten();
    let get = |url: &Url, accepts_gzip| {
        let get = Get { url, entry: &origin.url, timeout: origin.timeout, accepts_gzip, stored: stored.as_ref() };
        downloader.get(&get).map_err(|fault| match fault.code {
            Code::RemoteLoginRefused => fault.hint("or log in with `helm repo add --username`"),
            _ => fault,
        })
    };
    let index_url = origin.url.with_path(&format!("{home}/index.yaml{query}"))?;
    downloader.policy.check(&index_url)?;
    let index = downloader.indexes.get_or((index_url.clone(), origin.helm_home.clone()), || {
        let (response, redirects) = get(&index_url, true)?;
        Index::parse(&index_url, response.body, redirects)
    })?;
    let Some(listed) = index.charts.get(name) else {
        let fault = fault!(HelmChartNotFound, "the repository `{address}` has no chart `{name}`");
        return Err(fault.suggest(name, index.charts.keys().map(String::as_str)));
    };
    let versions: Vec<&str> = listed.iter().map(|listed| listed.version.as_str()).collect();
    let Listed { version, url: Some(location), digest } = &listed[choose(name, &versions, wanted, Tags::Loose)?] else {
        bail!(HelmChartNotFound, "the repository `{address}` lists `{origin}` without a URL to download it from");
    };
    let mut download = if let Some(reference) = location.strip_prefix("oci://") {
        let untagged =
            reference.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(reference, |(rest, _)| rest);
        let url = Url::parse(&format!("https://{untagged}"))?;
        downloader.policy.check(&url)?;
        let mut download = from_registry(downloader, origin, &url, version)?;
        download.also_contacted.push(url);
        download
    } else {
        let mut url = redirect::follow(downloader.policy, &index_url, location)?;
        // The repository's query, such as a storage service's signature, goes with each relative URL.
        if !query.is_empty() && !location.contains("//") {
            url = url.with_path(&format!("{}{query}", url.path()))?;
        }
        let (response, redirects) = get(&url, false)?;
        unpack(origin, version, &response.body, digest, [url].into_iter().chain(redirects).collect())?
    };
    download.also_contacted.extend(index.redirects.iter().cloned());
    Ok(download)
}

/// `wanted` is a version, a range, or a manifest's digest after an optional `VERSION@`.
pub fn from_registry(downloader: &Downloader, origin: &RemoteSource, chart: &Url, wanted: &str) -> Result<Download> {
    let mut registry = Registry::new(downloader, origin, chart)?;
    let digest = wanted.find("sha256:").map(|start| &wanted[start..]);
    // Whatever reads as one version is a tag, even `1.2`.
    let version = if digest.is_some() || version::is_version(wanted) {
        wanted.to_owned()
    } else {
        let tags = registry.versions()?;
        let versions: Vec<&str> = tags.iter().map(String::as_str).collect();
        versions[choose(&chart.file_name(), &versions, wanted, Tags::Strict)?].to_owned()
    };
    let manifest = registry.manifest(digest.unwrap_or(&version))?;
    let Some(layer) = manifest.layers.iter().find(|layer| CHART_LAYERS.contains(&layer.media_type.as_str())) else {
        bail!(HelmRepository, "`{origin}` is in the registry, but is not a Helm chart");
    };
    let packed = registry.blob(layer)?;
    unpack(origin, &version, &packed, "", registry.also_contacted)
}

/// The place in `versions` of `wanted` itself, or else of the newest version in that range.
fn choose(chart: &str, versions: &[&str], wanted: &str, tags: Tags) -> Result<usize> {
    let range = if wanted.is_empty() { "*" } else { wanted };
    let Some(newest) = version::newest(versions, range, tags) else {
        bail!(HelmChart, "`{wanted}` is neither a version nor a range of versions");
    };
    let exact = versions.iter().position(|version| *version == wanted);
    exact.or(newest.first().copied()).ok_or_else(|| {
        let wanted = if wanted.is_empty() { "that is released" } else { &format!("`{wanted}`") };
        fault!(HelmChartNotFound, "the chart `{chart}` has no version {wanted}").note(version::summary(versions, tags))
    })
}

/// `digest` is the sha256 that an index states for `packed`, or empty.
fn unpack(
    origin: &RemoteSource,
    version: &str,
    packed: &[u8],
    digest: &str,
    also_contacted: Vec<Url>,
) -> Result<Download> {
    let stated = digest.trim_start_matches("sha256:");
    if !stated.is_empty() && !stated.eq_ignore_ascii_case(&sha256_hex(packed)) {
        return Err(fault!(HelmDigest, "the chart `{origin}` does not have the digest that its server states")
            .note(format!("stated {stated}, found {}", sha256_hex(packed))));
    }
    let files = archive::chart_files(packed, &origin.to_string(), &mut archive::Budget::default())?;
    Ok(Download { files, resolved: version.to_owned(), also_contacted })
}
