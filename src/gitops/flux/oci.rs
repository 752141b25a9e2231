//! The files of an OCIRepository.

use base::{Context, Result};

use super::read_spec;
use crate::gitops::checkout::shown_url;
use crate::gitops::job::Job;
use crate::gitops::objects::Object;
use crate::remote::origin::{OciReference, OciRepositorySpec};
use crate::remote::{self, RemoteSource};

/// Their path, and the revision if they are fetched: `TAG@sha256:HEX`, or the digest alone.
pub fn files(job: &Job, object: &Object) -> Result<(String, Option<String>)> {
    let spec: OciRepositorySpec = read_spec(job, object, &["verify"])?;
    let OciReference { digest, semver, tag, .. } = &spec.reference;
    let written = [digest, semver, tag].into_iter().find(|it| !it.is_empty()).map_or("latest", String::as_str);
    if let Some(stand_in) = job.repositories.path_for(&spec.url, written) {
        return Ok((stand_in.to_owned(), None));
    }
    let pos = object.root().at(&["spec", "url"]).map_or(object.name_pos(), |url| url.pos);
    let origin = RemoteSource::flux_artifact(&spec).at(pos)?;
    let tree = remote::obtain(job.home().fetcher(), &origin).map_err(|fault| {
        let url = shown_url(&spec.url);
        fault.at(pos).hint(format!("`--source {url}=DIR` takes its files from a folder"))
    })?;
    Ok((tree.folder, Some(tree.pin.resolved)))
}
