//! Gives SOPS files other recipients or new data keys: one file, or all below some folders.

use std::collections::BTreeMap;

use base::{Code, Context, Result, path};
use serde::Deserialize;

use super::{ConfigSearch, Product, SopsFile};
use crate::host::{FileKind, Files, Outcome, Run, walk};
use crate::kustomize::Services;
use crate::ops::FileChange;
use crate::remote::lock::VENDOR_FOLDER;
use crate::sops::{self, Config, Keys, Recipient, Recipients, Store};

/// Files and folders. A folder stands for the SOPS files below it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SopsFiles {
    pub paths: Vec<String>,
    pub input_type: Option<Store>,
    /// For the files that are named. A file that is found in a folder follows the `.sops.yaml` nearest to it, unless
    /// this names one.
    #[serde(skip)]
    pub config: ConfigSearch,
}

/// One file's new recipients.
pub struct KeyUpdate {
    pub label: String,
    pub added: Vec<Recipient>,
    pub removed: Vec<Recipient>,
    pub changes: Vec<FileChange>,
}

/// The recipients to add to a file's first key group, and to remove from all.
#[derive(Default)]
pub struct Rotation {
    pub add: Vec<Recipient>,
    pub remove: Vec<Recipient>,
}

impl SopsFiles {
    /// Each file once, read and set to be replaced, with whether it was named itself.
    fn read(&self, run: &Run) -> Result<Vec<(SopsFile, bool)>> {
        let mut found = BTreeMap::new();
        let mut add = |path: String, content: Vec<u8>, is_named: bool| {
            let is_found_config = !is_named && !matches!(self.config, ConfigSearch::Named(_));
            let file = SopsFile {
                path: path.clone(),
                content: Some(content.into()),
                input_type: self.input_type,
                config: if is_found_config { ConfigSearch::FromFile } else { self.config.clone() },
                output: Some(path.clone()),
                in_place: true,
                ..SopsFile::default()
            };
            found.entry(path).or_insert((file, is_named));
        };
        for written in &self.paths {
            let Some(top) = run.files.resolve(&run.files.absolute(written))? else {
                bail!(FileNotFound, "there is no file or folder `{written}`");
            };
            if top.kind == FileKind::File {
                add(top.path.clone(), run.files.read(&top.path)?, true);
                continue;
            }
            let mut count = 0;
            walk(run.files, &top.path, &mut |child| {
                let path = path::join(&top.path, &child.relative);
                match (child.kind == Some(FileKind::File)).then(|| run.files.read(&path)) {
                    Some(Ok(content)) if sops::is_encrypted(&path, &content) => {
                        add(path, content, false);
                        count += 1;
                    }
                    // No SOPS file can be that large.
                    Some(Err(fault)) if fault.code != Code::Limit => return Err(fault),
                    _ => {}
                }
                Ok(path::file_name(&child.relative) != VENDOR_FOLDER)
            })?;
            if count == 0 {
                run.warn(fault!(SopsNotEncrypted, "there is not a SOPS file below `{written}`"));
            }
        }
        Ok(found.into_values().collect())
    }
}

/// The absolute paths of the files.
pub fn find_files(services: &Services, files: &dyn Files, request: &SopsFiles) -> Outcome<Vec<String>> {
    let run = services.start_run(files);
    run.conclude(request.read(&run).map(|found| found.into_iter().map(|(file, _)| file.path).collect()), false)
}

/// Gives each file the recipients of its creation rule. A file that has them already is left out, and needs no key.
pub fn update_keys(services: &Services, files: &dyn Files, request: &SopsFiles) -> Outcome<Vec<KeyUpdate>> {
    let run = services.start_run(files);
    let update_all = || {
        let mut updates = Vec::new();
        let found = request.read(&run)?;
        let outcomes = run.map_parallel(&found, |(file, _)| {
            file.config(&run).map(|config| update(&run, &services.keys, file, config.as_ref()))
        });
        for ((_, is_named), outcome) in found.iter().zip(outcomes) {
            match outcome? {
                Err(fault) if fault.code == Code::SopsConfig && !is_named => {
                    run.warn(fault.note("it is left as it is"))
                }
                outcome => updates.extend(outcome?),
            }
        }
        Ok(updates)
    };
    run.conclude(update_all(), false)
}

fn update(run: &Run, keys: &Keys, file: &SopsFile, config: Option<&Config>) -> Result<Option<KeyUpdate>> {
    let label = run.files.label(&file.path);
    let encrypted = sops::read_encrypted(run, &file.path, &file.content(run)?, file.input_type)?;
    let Some(rule) = config.map(|config| config.rule_for(&file.path)).transpose()?.flatten() else {
        bail!(SopsConfig, "no creation rule in a .sops.yaml matches `{label}`");
    };
    rule.recipients.check_usable().at(rule.pos)?;
    let (old, new) = (encrypted.recipients(), &rule.recipients);
    if old == *new {
        return Ok(None);
    }
    let only_in =
        |a: &Recipients, b: &Recipients| a.iter().filter(|key| b.iter().all(|other| other != *key)).cloned().collect();
    let content = encrypted.with_recipients(run, keys, new, file.options(config).format.indents)?;
    let changes = file.deliver(content.into(), false).changes;
    Ok(Some(KeyUpdate { label, added: only_in(new, &old), removed: only_in(&old, new), changes }))
}

/// Encrypts one file again, under a new data key.
pub fn rotate(services: &Services, files: &dyn Files, file: &SopsFile, rotation: &Rotation) -> Outcome<Product> {
    let run = services.start_run(files);
    run.conclude(rotation.apply(&run, &services.keys, std::slice::from_ref(file)), false)
}

/// [`rotate`] for each file, in place.
pub fn rotate_all(
    services: &Services,
    files: &dyn Files,
    request: &SopsFiles,
    rotation: &Rotation,
) -> Outcome<Product> {
    let run = services.start_run(files);
    let found = request.read(&run).map(|found| found.into_iter().map(|(file, _)| file).collect::<Vec<_>>());
    run.conclude(found.and_then(|found| rotation.apply(&run, &services.keys, &found)), false)
}

impl Rotation {
    fn apply(&self, run: &Run, keys: &Keys, files: &[SopsFile]) -> Result<Product> {
        let (mut product, mut unseen) = (Product::default(), self.remove.clone());
        let rotate = |file: &SopsFile| -> Result<_> {
            let mut opened = file.open(run, keys, &file.content(run)?)?;
            let old = opened.recipients();
            opened
                .rotate(run, keys, &self.recipients(&old))
                .map_err(|fault| fault.in_file(&run.files.absolute(&file.path)))?;
            Ok((old, file.deliver(opened.encrypt(run)?.into(), false)))
        };
        for rotated in run.map_parallel(files, rotate) {
            let (old, Product { text, changes }) = rotated?;
            unseen.retain(|removed| old.iter().all(|recipient| recipient != removed));
            product.text = text;
            product.changes.extend(changes);
        }
        // A mistyped key would otherwise keep its access silently.
        for recipient in unseen {
            run.warn(fault!(SopsRecipients, "the {recipient} is not a recipient, so it was not removed"));
        }
        Ok(product)
    }

    fn recipients(&self, old: &Recipients) -> Recipients {
        let mut groups = old.groups().to_vec();
        groups.iter_mut().take(1).for_each(|first| first.extend_from_slice(&self.add));
        groups.iter_mut().for_each(|group| group.retain(|recipient| !self.remove.contains(recipient)));
        Recipients::new(groups, old.threshold())
    }
}
