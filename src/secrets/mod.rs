//! SOPS files in a build: what each secret mode does as files load and before resources are printed.

use crate::diag::Result;
use crate::load::{File, Folder};
use crate::options::SecretMode;
use crate::resource::{Resource, ResourceSet};
use crate::sops::{self, OpenOptions, Opened};
use crate::yaml::Node;

/// Opens `file` as the mode says. `None` if it is no SOPS file or stays encrypted.
pub fn open(folder: &Folder, file: &File) -> Result<Option<Opened>> {
    if folder.options.secrets == SecretMode::Keep {
        return Ok(None);
    }
    let redact = folder.options.secrets == SecretMode::Redact;
    sops::open(
        folder.session,
        &file.path,
        &file.bytes,
        OpenOptions { verify_mac: !folder.options.ignore_mac, redact, store: None },
    )
}

/// The documents of a resource or patch file.
pub fn documents(folder: &Folder, file: File) -> Result<Vec<Node>> {
    match open(folder, &file)? {
        Some(opened) => opened.documents(),
        None => file.documents(folder.session),
    }
}

/// What a generator with this configuration yields, if it is ksops.
pub fn ksops(_folder: &Folder, _config: &Resource) -> Result<Option<Vec<Resource>>> {
    Ok(None)
}

/// Runs once at the top of a build, before hash suffixes and name references are settled.
pub fn before_references(_folder: &Folder, _set: &mut ResourceSet) -> Result<()> {
    Ok(())
}

/// Runs last, on the resources in their final order.
pub fn finish(_folder: &Folder, _resources: &mut Vec<Resource>) -> Result<()> {
    Ok(())
}
