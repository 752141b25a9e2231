//! Downloads an OCI artifact, as Flux does for an OCIRepository and Argo CD for an OCI source.

use base::Result;
use base::regex::Regex;

use super::registry::{Descriptor, Manifest, Registry};
use super::{Download, Downloader};
use crate::remote::origin::CONTENT_LAYER;
use crate::remote::version::{self, Range};
use crate::remote::{RemoteSource, archive};

const CHART_CONFIG: &str = "application/vnd.cncf.helm.config.v1+json";

/// `wanted` is a tag, a [`Range`], or a manifest's digest after an optional `TAG@`.
pub fn download(downloader: &Downloader, origin: &RemoteSource, wanted: &str) -> Result<Download> {
    let mut registry = Registry::new(downloader, origin, &origin.url)?;
    let reference = match Range::of(wanted) {
        Some(range) => newest_tag(&mut registry, origin, range)?,
        None => wanted.to_owned(),
    };
    let (tag, digest) = reference.split_at(reference.find("sha256:").unwrap_or(reference.len()));
    let manifest = registry.manifest(if digest.is_empty() { tag } else { digest })?;
    let packed = registry.blob(choose_layer(origin, &manifest)?)?;
    // Argo CD unpacks a chart so that `path: .` is the chart. Flux leaves the chart's own folder in place.
    let is_chart = origin.layer == CONTENT_LAYER && manifest.config.media_type == CHART_CONFIG;
    let files = if is_chart {
        archive::chart_files(&packed, &origin.to_string(), &mut archive::Budget::default())?
    } else {
        archive::artifact_files(&packed, &origin.to_string())?
    };
    Ok(Download {
        files,
        resolved: if digest.is_empty() { format!("{tag}@{}", manifest.digest) } else { reference.clone() },
        also_contacted: registry.also_contacted,
    })
}

fn newest_tag(registry: &mut Registry, origin: &RemoteSource, range: Range) -> Result<String> {
    let filter = Regex::new(&origin.tag_filter).map_err(|error| {
        fault!(RemoteUrl, "the filter for the tags of `{origin}` is not a valid regular expression: {error}")
    })?;
    let listed = registry.versions()?;
    let versions: Vec<&str> =
        listed.iter().map(String::as_str).filter(|version| filter.is_match(&version.replace('+', "_"))).collect();
    let Some(&newest) = range.newest(&versions)?.first() else {
        let matching = if origin.tag_filter.is_empty() { "" } else { &format!(" that matches `{filter}`") };
        return Err(fault!(RemoteRefNotFound, "`{origin}` has no tag in that range{matching}")
            .note(version::summary(&versions, range.tags)));
    };
    Ok(versions[newest].replace('+', "_"))
}

fn choose_layer<'m>(origin: &RemoteSource, manifest: &'m Manifest) -> Result<&'m Descriptor> {
    let mut layers = manifest.layers.iter();
    let (found, wanted) = match origin.layer.as_str() {
        "" => (layers.next(), "no layer".to_owned()),
        CONTENT_LAYER => {
            let mut archives =
                layers.filter(|layer| ["tar", "tar+gzip"].iter().any(|end| layer.media_type.ends_with(end)));
            (
                archives.next().filter(|_| archives.next().is_none()),
                "not exactly one layer that is a tar archive".into(),
            )
        }
        media_type => {
            (layers.find(|layer| layer.media_type == media_type), format!("no layer of the media type `{media_type}`"))
        }
    };
    found.ok_or_else(|| {
        let present =
            manifest.layers.iter().map(|layer| format!("it has a layer `{}`", layer.media_type.escape_debug()));
        present.take(10).fold(fault!(RemoteNotFound, "`{origin}` has {wanted}"), |fault, note| fault.note(note))
    })
}
