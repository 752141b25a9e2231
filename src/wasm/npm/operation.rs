//! The operations that both modules have, and how a result is handed to JavaScript.

use base::{Result, path};
use serde::{Deserialize, Serialize};

use super::{host, to_json};
use crate::host::{FileKind, Files, Outcome};
use crate::kustomize::{Options, Services};
use crate::ops::sops::{Product, SopsFile};
use crate::ops::{self, FileChange, OutputPath, OutputPlace};
use crate::sops::Secret;

/// `SMALL_OPERATIONS` in js/engine.ts lists these.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Operation {
    Build(ops::Build<'static>),
    BuildFiles(ops::Build<'static>),
    Decrypt(ops::sops::Decrypt),
    Encrypt(ops::sops::Encrypt),
    GenerateKey(ops::sops::GenerateKey<'static>),
    RecipientsOf {},
}

pub struct Call<'a> {
    pub services: &'a Services,
    pub files: &'a dyn Files,
    pub options: Options,
    pub input: Secret,
    /// The input stands for the SOPS file that the operation names.
    pub has_content: bool,
    /// With the option `incremental`, the settings that must stay the same from call to call.
    pub session: Option<String>,
}

/// The data that an operation yields, as JSON. Long texts and files go through [`host::deliver`] and its like.
pub type Value = Option<String>;

/// The folder that `buildFiles` is taken to write into. It holds the caller's `previous`.
pub const OUTPUT_FOLDER: OutputPath = OutputPath { path: "/", place: &PreviousOutput };

impl Operation {
    pub fn perform(self, Call { services, files, options, input, has_content, .. }: Call) -> Outcome<Value> {
        let with_input = |file| SopsFile { content: has_content.then(|| input.clone()), ..file };
        let conclude = |result: Result<Value>| services.start_run(files).conclude(result, false);
        match self {
            Operation::Build(request) => {
                ops::build(services, files, options, &ops::Build { with_json: true, ..request }).map(|built| {
                    host::deliver_build(built.yaml().as_bytes(), built.json.unwrap_or_default().as_bytes());
                    None
                })
            }
            Operation::BuildFiles(request) => {
                let request = ops::Build { output: Some(OUTPUT_FOLDER), ..request };
                ops::build(services, files, options, &request).map(|built| deliver_files(&built.changes, "/"))
            }
            Operation::Decrypt(request) => {
                let request = ops::sops::Decrypt { file: with_input(request.file), ..request };
                ops::sops::decrypt(services, files, &request).map(deliver_text)
            }
            Operation::Encrypt(request) => {
                let request = ops::sops::Encrypt { file: with_input(request.file), ..request };
                ops::sops::encrypt(services, files, &request).map(deliver_text)
            }
            Operation::GenerateKey(request) => {
                conclude(ops::sops::generate_key(&*services.host, &request).map(|key| {
                    host::deliver(&key.identity);
                    data(key.recipient)
                }))
            }
            Operation::RecipientsOf {} => conclude(ops::sops::recipients_of(&input).map(data)),
        }
    }
}

pub fn data(value: impl Serialize) -> Value {
    Some(to_json(&value))
}

fn deliver_text(product: Product) -> Value {
    host::deliver(&product.text);
    None
}

/// Each file is named by its path from `folder`.
pub fn deliver_files(changes: &[FileChange], folder: &str) -> Value {
    for change in changes {
        if let FileChange::File { path, content, .. } = change {
            host::deliver_file(&path::relative(&path::clean(path), folder), content);
        }
    }
    None
}

struct PreviousOutput;

impl OutputPlace for PreviousOutput {
    fn kind(&self, _: &str) -> Option<FileKind> {
        None
    }

    fn content(&self, file: &str) -> Option<Vec<u8>> {
        host::previous_output(&path::clean(file))
    }
}
