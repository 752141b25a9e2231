//! The files of an OCIRepository.

use base::{Context, Result};

use super::read_spec;
use crate::gitops::checkout::Checkout;
use crate::gitops::job::Job;
use crate::gitops::objects::Object;
use crate::remote::origin::{OciReference, OciRepositorySpec};
use crate::remote::{self, Origin};

/// Its `commit` is `TAG@sha256:HEX`, or the digest alone.
pub fn checkout(job: &Job, object: &Object) -> Result<Checkout> {
    let spec: OciRepositorySpec = read_spec(job, object, &[])?;
    let OciReference { digest, semver, tag, .. } = &spec.reference;
    let written = [digest, semver, tag].into_iter().find(|it| !it.is_empty()).map_or("latest", String::as_str);
    if let Some(checkout) = job.repositories.stand_in_at(&spec.url, written)? {
        return Ok(checkout);
    }
    let pos = object.root().at(&["spec", "url"]).map_or(object.name_pos(), |url| url.pos);
    let origin = Origin::flux_artifact(&spec).at(pos)?;
    let tree = remote::obtain(job.home().fetcher(), &origin)
        .map_err(|fault| fault.at(pos).hint(format!("`--source {}=DIR` takes its files from a folder", spec.url)))?;
    Checkout::at(job.run.files, &tree.folder, Some(tree.pin.resolved))
}
