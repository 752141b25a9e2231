//! The operations on single SOPS files and on keys.

mod change;
mod keys;
mod rekey;
mod rule;

use base::{Result, path};
use serde::Deserialize;

use super::{Earlier, FileChange};
use crate::host::{Files, Outcome, Run};
use crate::kustomize::Services;
use crate::sops::{self, Config, DecryptOptions, Draft, Format, Keys, Secret, Store};
pub use change::{Merge, SetValue, is_encrypted, merge, set_value, variables};
#[cfg(feature = "wasm")]
pub use keys::recipients_of;
pub use keys::{GenerateKey, generate_key};
pub use rekey::{KeyUpdate, Rotation, SopsFiles, find_files, rotate, rotate_all, update_keys};
pub use rule::RuleOverrides;

/// Which `.sops.yaml` applies.
#[derive(Clone, Default)]
pub enum ConfigSearch {
    /// The nearest at or above the file's folder. A caller of a library means this one.
    #[default]
    FromFile,
    /// The nearest at or above the working folder, as for sops.
    FromWorkingFolder,
    Named(String),
}

/// A file to decrypt or encrypt.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SopsFile {
    /// Its name gives the format and picks the creation rule.
    pub path: String,
    /// In place of what the file at `path` holds.
    #[serde(skip)]
    pub content: Option<Secret>,
    pub input_type: Option<Store>,
    pub output_type: Option<Store>,
    pub ignore_mac: bool,
    #[serde(skip)]
    pub config: ConfigSearch,
    /// The file that gets the result.
    #[serde(skip)]
    pub output: Option<String>,
    /// `output` is the file that `content` was read from.
    #[serde(skip)]
    pub in_place: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Decrypt {
    pub file: SopsFile,
    /// The one value to give, such as `["hosts"][0]`.
    pub extract: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Encrypt {
    pub file: SopsFile,
    pub rule: RuleOverrides,
    /// The file's last encrypted text. Its data key, recipients, rule and unchanged values carry over.
    pub previous: Option<String>,
}

/// What an operation has made: text for the caller, or files to write.
#[derive(Default)]
pub struct Product {
    pub text: Secret,
    pub changes: Vec<FileChange>,
}

pub fn decrypt(services: &Services, files: &dyn Files, request: &Decrypt) -> Outcome<Product> {
    let (run, file) = (services.start_run(files), &request.file);
    let clear = file.config(&run).and_then(|config| {
        let options = DecryptOptions { extract: request.extract.as_deref(), ..file.options(config.as_ref()) };
        sops::decrypt(&run, &services.keys, &files.absolute(&file.path), &file.content(&run)?, options)
    });
    run.conclude(clear.map(|clear| file.deliver(clear, true)), false)
}

pub fn encrypt(services: &Services, files: &dyn Files, request: &Encrypt) -> Outcome<Product> {
    let run = services.start_run(files);
    let encrypted = encrypted_text(&run, &services.keys, request);
    run.conclude(encrypted.map(|text| request.file.deliver(text.into(), false)), false)
}

fn encrypted_text(run: &Run, keys: &Keys, Encrypt { file, rule, previous }: &Encrypt) -> Result<Vec<u8>> {
    let (path, config) = (run.files.absolute(&file.path), file.config(run)?);
    let options = file.options(config.as_ref());
    if let Some(previous) = previous {
        let (draft, _) = Draft::open(run, keys, &path, previous.as_bytes(), options)?;
        return draft.encrypt(run, &file.content(run)?);
    }
    let (recipients, scope) = rule.apply(run, file, config.as_ref())?;
    sops::encrypt(run, keys, &path, &file.content(run)?, &recipients, &scope, options.format)
}

/// The clear text of a file that is to be edited, and the means to encrypt its next version. A new file starts empty.
pub fn start_editing(run: &Run, keys: &Keys, file: &SopsFile, rule: &RuleOverrides) -> Result<(Draft, Secret)> {
    let (path, config) = (run.files.absolute(&file.path), file.config(run)?);
    let options = file.options(config.as_ref());
    if run.files.resolve(&path)?.is_some() {
        return Draft::open(run, keys, &path, &file.content(run)?, options);
    }
    // Fail before the editor opens if the file cannot be written.
    if run.files.resolve(path::parent(&path))?.is_none() {
        bail!(FileNotFound, "the folder of `{}` does not exist", file.path);
    }
    let (recipients, scope) = rule.apply(run, file, config.as_ref())?;
    Ok((Draft::new(run, keys, &path, &recipients, &scope, options.format)?, Secret::default()))
}

impl SopsFile {
    fn content(&self, run: &Run) -> Result<Secret> {
        match &self.content {
            Some(content) => Ok(content.clone()),
            None => run.files.read(&run.files.absolute(&self.path)).map(Secret::new),
        }
    }

    fn config(&self, run: &Run) -> Result<Option<Config>> {
        match &self.config {
            ConfigSearch::FromFile => Config::find(run, path::parent(&run.files.absolute(&self.path))),
            ConfigSearch::FromWorkingFolder => Config::find(run, &run.files.working_folder()),
            ConfigSearch::Named(file) => Config::read(run, &run.files.absolute(file)).map(Some),
        }
    }

    fn options(&self, config: Option<&Config>) -> DecryptOptions<'static> {
        let indents = config.map(|config| config.indents).unwrap_or_default();
        let format = Format { input: self.input_type, output: self.output_type, indents };
        DecryptOptions { format, ignore_mac: self.ignore_mac, extract: None }
    }

    fn deliver(&self, content: Secret, is_private: bool) -> Product {
        match self.output.clone() {
            Some(path) => {
                let earlier =
                    self.content.clone().filter(|_| self.in_place).map_or(Earlier::Anything, Earlier::Content);
                Product { changes: vec![FileChange::File { path, content, is_private, earlier }], ..Product::default() }
            }
            None => Product { text: content, ..Product::default() },
        }
    }
}
