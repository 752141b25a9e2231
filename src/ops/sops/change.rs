//! Reading and changing single values of a SOPS file, and merging two versions of one.

use base::{Fault, Result};
use serde::Deserialize;

use super::{Product, SopsFile};
use crate::host::{Files, Outcome, Run};
use crate::kustomize::Services;
use crate::sops::{self, Decrypted, Keys, Route, Secret};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SetValue {
    pub file: SopsFile,
    /// The value's place, such as `["hosts"][0]`.
    pub path: String,
    /// The new value as JSON. Without one, the value is removed.
    pub json: Option<String>,
    /// It is not a fault if there is nothing to remove.
    pub idempotent: bool,
}

/// Three versions of the file `file.path`, of which `file.content` is ours.
pub struct Merge {
    pub file: SopsFile,
    /// Empty if both sides have added the file.
    pub base: Vec<u8>,
    pub theirs: Vec<u8>,
}

pub struct Merged {
    pub product: Product,
    /// Names the places that need a decision. The product has our side's values there.
    pub conflict: Option<Fault>,
}

impl SopsFile {
    pub(super) fn open(&self, run: &Run, keys: &Keys, content: &[u8]) -> Result<Decrypted> {
        let options = self.options(self.config(run)?.as_ref());
        let mut file = Decrypted::open(run, keys, &run.files.absolute(&self.path), content, options)?;
        if let Some(store) = self.output_type {
            file.write_as(store);
        }
        Ok(file)
    }
}

/// The other values keep their ciphertext. Where nothing changes, no file is written.
pub fn set_value(services: &Services, files: &dyn Files, request: &SetValue) -> Outcome<Product> {
    let (run, file) = (services.start_run(files), &request.file);
    let change = || {
        let (route, content) = (Route::parse(&request.path)?, file.content(&run)?);
        let mut opened = file.open(&run, &services.keys, &content)?;
        let has_changed = match &request.json {
            Some(json) => opened.set(&route, json)?,
            None if request.idempotent => opened.unset(&route).is_ok(),
            None => opened.unset(&route).map(|()| true)?,
        };
        Ok(match (has_changed || file.ignore_mac, &file.output) {
            (true, _) => file.deliver(opened.encrypt(&run)?.into(), false),
            (false, Some(_)) => Product::default(),
            (false, None) => file.deliver(content, false),
        })
    };
    run.conclude(change(), false)
}

/// The file's top-level keys and values, as environment variables.
pub fn variables(services: &Services, files: &dyn Files, file: &SopsFile) -> Outcome<Vec<(String, Secret)>> {
    let run = services.start_run(files);
    let read =
        || sops::variables(&run, &services.keys, &files.absolute(&file.path), &file.content(&run)?, file.options(None));
    run.conclude(read(), false)
}

/// Needs no key. A damaged SOPS file is a fault.
pub fn is_encrypted(services: &Services, files: &dyn Files, file: &SopsFile) -> Outcome<bool> {
    let run = services.start_run(files);
    let read = || sops::EncryptedFile::read(&run, &files.absolute(&file.path), &file.content(&run)?, file.input_type);
    run.conclude(read().map(|found| found.is_some()), false)
}

pub fn merge(services: &Services, files: &dyn Files, Merge { file, base, theirs }: &Merge) -> Outcome<Merged> {
    let (run, keys) = (services.start_run(files), &*services.keys);
    let merge = || {
        let has_base = sops::is_encrypted(&file.path, base);
        let base = has_base.then(|| file.open(&run, keys, base)).transpose()?;
        let (ours, theirs) = (file.open(&run, keys, &file.content(&run)?)?, file.open(&run, keys, theirs)?);
        let merged = sops::merge(&run, keys, base.as_ref(), ours, theirs)?;
        let conflict = (!merged.conflicts.is_empty()).then(|| conflict(&file.path, &merged.conflicts));
        Ok(Merged { product: file.deliver(merged.file.encrypt(&run)?.into(), false), conflict })
    };
    run.conclude(merge(), false)
}

fn conflict(path: &str, places: &[String]) -> Fault {
    let fault = fault!(SopsConflict, "`{path}` is merged, except where both sides have changed the same thing");
    let path = shell_words::quote(path);
    (places.iter().fold(fault, |fault, place| fault.note(format!("our version is kept for {place}"))))
        .hint(format!("`git show :3:{path} | overseal decrypt --filename-override {path}` prints their version"))
        .hint(format!("decide with `overseal edit {path}`, and then run `git add {path}`"))
}
