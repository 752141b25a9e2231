//! The [`RemoteSource`] of a chart or an OCI artifact, from the fields that name one.

use std::time::Duration;

use base::Result;
use serde::Deserialize;

use super::version::{self, LOOSE_RANGE_PREFIX, RANGE_PREFIX};
use super::{Kind, RemoteSource, Url};

/// As in helm: the index of a large repository has tens of megabytes.
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(120);

/// A [`RemoteSource::layer`] for the only layer that is a tar archive, as Argo CD takes it. A media type has a slash.
pub const CONTENT_LAYER: &str = "content";

/// The part of a Flux OCIRepository's `spec` that says what to download.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OciRepositorySpec {
    pub url: String,
    #[serde(rename = "ref")]
    pub reference: OciReference,
    pub layer_selector: LayerSelector,
    /// The registry speaks plain HTTP.
    pub insecure: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OciReference {
    pub digest: String,
    pub semver: String,
    pub semver_filter: String,
    pub tag: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LayerSelector {
    pub media_type: String,
}

impl RemoteSource {
    /// `repository` is an `https://`, `http://` or `oci://` URL. `version` is a version, a range, or empty for the
    /// newest release.
    pub fn chart(repository: &str, name: &str, version: &str) -> Result<RemoteSource> {
        let (kind, url) = match repository.starts_with("oci://") {
            true => (Kind::Oci, registry_url(repository, "https").ok()),
            false => (Kind::Chart, Url::parse(repository).ok().filter(|url| url.scheme.is_web())),
        };
        let Some(url) = url else {
            return Err(fault!(HelmChart, "the repository of the chart `{name}` is not supported")
                .hint("it must be an https://, http:// or oci:// URL"));
        };
        let is_name = |part: &str| part.starts_with(char::is_alphanumeric) && !part.contains(['?', '#', '%', '\\']);
        let is_version = version.chars().all(|c| c.is_ascii_alphanumeric() || " .,:@_+-*^~<>=!|".contains(c));
        if !name.split('/').all(is_name) || !is_version {
            bail!(HelmChart, "no repository can hold a chart `{name}` of the version `{version}`");
        }
        let url = url.with_path(&format!("{}/{name}{}", url.path().trim_end_matches('/'), url.query()))?;
        Ok(RemoteSource { reference: version.to_owned(), timeout: DOWNLOAD_TIMEOUT, ..RemoteSource::new(kind, url) })
    }

    /// As in Flux, a digest wins over a range, and a range over a tag.
    pub fn flux_artifact(spec: &OciRepositorySpec) -> Result<RemoteSource> {
        let OciReference { digest, semver, semver_filter, tag } = &spec.reference;
        let (reference, tag_filter) = match (digest.as_str(), semver.as_str()) {
            ("", "") => (tag.clone(), String::new()),
            ("", range) => (format!("{RANGE_PREFIX}{range}"), semver_filter.clone()),
            _ => (digest.clone(), String::new()),
        };
        let url = registry_url(&spec.url, if spec.insecure { "http" } else { "https" })?;
        Ok(RemoteSource { tag_filter, ..artifact(url, reference, &spec.layer_selector.media_type) })
    }

    /// `revision` is an Argo CD source's `targetRevision`: a tag, a digest or a range.
    pub fn argocd_artifact(url: &str, revision: &str) -> Result<RemoteSource> {
        let is_range = !version::is_version(revision) && version::is_range(revision);
        let reference = if is_range { format!("{LOOSE_RANGE_PREFIX}{revision}") } else { revision.to_owned() };
        Ok(artifact(registry_url(url, "https")?, reference, CONTENT_LAYER))
    }

    /// Whether the reference holds a manifest's digest, and so names the same content for good.
    pub fn has_digest(&self) -> bool {
        matches!(self.kind, Kind::Oci | Kind::Artifact) && self.reference.contains("sha256:")
    }
}

fn artifact(url: Url, reference: String, layer: &str) -> RemoteSource {
    let reference = if reference.is_empty() { "latest".to_owned() } else { reference };
    RemoteSource {
        reference,
        layer: layer.to_owned(),
        timeout: DOWNLOAD_TIMEOUT,
        ..RemoteSource::new(Kind::Artifact, url)
    }
}

fn registry_url(address: &str, scheme: &str) -> Result<Url> {
    let Some(rest) = address.strip_prefix("oci://") else {
        bail!(RemoteUrl, "the address of an OCI repository must start with oci://");
    };
    let url = Url::parse(&format!("{scheme}://{}", rest.trim_end_matches('/')))?;
    if !url.query().is_empty() || url.path().contains([':', '@']) {
        bail!(RemoteUrl, "the address of an OCI repository can hold no tag, digest or query");
    }
    Ok(url)
}
