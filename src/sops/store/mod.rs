//! The five formats that a SOPS file can have.

pub mod dotenv;
mod flat;
pub mod ini;
mod json;
mod yaml;

use base::{Pos, Result, Source};
use zeroize::Zeroizing;

use super::envelope::Secret;
use super::metadata::Metadata;
use super::nodes::{self, NodeMaker};
use super::tree::{self, Content, Document, Field, Leaf, Member};
use ::yaml::{Comments, Node};
pub(super) use json::read as read_json_value;
pub use json::read_node as read_json;
pub use yaml::split_nodes;

/// The key, the section or, with `_`, the prefix under which a file keeps its metadata.
const METADATA_KEY: &str = "sops";

/// The key under which the binary store keeps a file's bytes.
const BINARY_KEY: &str = "data";

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[cfg_attr(feature = "full", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Store {
    Yaml,
    Json,
    Dotenv,
    Ini,
    Binary,
}

/// The indents that `.sops.yaml` can set. JSON has tabs where it has no number.
#[derive(Clone, Copy, Debug, Default)]
pub struct Indents {
    pub yaml: Option<usize>,
    pub json: Option<usize>,
    pub binary: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// The bytes must be those that sops prints.
    Output,
    /// The text will be read again, so it must keep the comments that sops loses.
    Storage,
}

/// An encrypted file's documents, and its metadata as it was written.
pub type Split = (Vec<Document>, Node);

impl Store {
    /// The store that the ending of `path` names. sops takes any other file for binary.
    pub fn of_path(path: &str) -> Option<Store> {
        match path.rsplit_once('.')?.1 {
            "yaml" | "yml" => Some(Store::Yaml),
            "json" => Some(Store::Json),
            "env" => Some(Store::Dotenv),
            "ini" => Some(Store::Ini),
            _ => None,
        }
    }

    /// The store that an encrypted text looks like. Binary looks like JSON.
    pub(super) fn of_encrypted_text(text: &str) -> Option<Store> {
        if text.trim_start().starts_with('{') {
            return Some(Store::Json);
        }
        text.lines().find_map(|line| match line.trim_end() {
            "sops:" => Some(Store::Yaml),
            "[sops]" => Some(Store::Ini),
            other => other.starts_with("sops_mac=").then_some(Store::Dotenv),
        })
    }

    /// As sops's `--input-type` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Store::Yaml => "yaml",
            Store::Json => "json",
            Store::Dotenv => "dotenv",
            Store::Ini => "ini",
            Store::Binary => "binary",
        }
    }

    /// Reads a clear text. A clear binary file is not text: see [`binary_document`].
    pub(super) fn read(self, source: &Source) -> Result<Vec<Document>> {
        match self {
            Store::Yaml => yaml::read(source),
            Store::Dotenv => Ok(vec![dotenv::read(source, false)?]),
            Store::Ini => Ok(vec![ini::read(source)?]),
            Store::Json | Store::Binary => match json::read(source)? {
                Content::Map(document) => Ok(vec![document]),
                _ => bail!(at source.pos(0), SopsUnsupported, "SOPS accepts JSON only if it is an object"),
            },
        }
    }

    /// `None` unless the text has metadata with a `mac`.
    pub(super) fn read_encrypted(self, source: &Source) -> Result<Option<Split>> {
        let mut document = match self {
            Store::Yaml => return yaml::read_encrypted(source),
            Store::Dotenv => dotenv::read(source, dotenv::has_converted_line_ends(&source.text))?,
            Store::Ini => ini::read(source)?,
            Store::Json | Store::Binary => match json::read(source)? {
                Content::Map(document) => document,
                _ => return Ok(None),
            },
        };
        let taken = self.take_metadata(&mut document);
        let metadata = match (self, taken.first()) {
            (_, None) => return Ok(None),
            (Store::Dotenv, _) => flat::unflatten(taken.iter(), "sops_"),
            (Store::Ini, Some(Field { content: Content::Map(lines), .. })) => flat::unflatten(tree::fields(lines), ""),
            (_, Some(block)) => NodeMaker::default().value(block),
        };
        Ok(metadata.get("mac").is_some().then(|| (vec![document], metadata)))
    }

    /// Whether this store would take a top-level `key` for metadata.
    pub(super) fn reserves(self, key: &str) -> bool {
        key.strip_prefix(METADATA_KEY)
            .is_some_and(|rest| if self == Store::Dotenv { rest.starts_with('_') } else { rest.is_empty() })
    }

    fn take_metadata(self, document: &mut Document) -> Vec<Field> {
        let taken = document.extract_if(.., |member| member.as_field().is_some_and(|field| self.reserves(&field.key)));
        taken.filter_map(|member| if let Member::Field(field) = member { Some(field) } else { None }).collect()
    }

    pub(super) fn write(self, documents: &[Document], indents: Indents, purpose: Purpose) -> Result<Secret> {
        let only = || match documents {
            [document] => Ok(document),
            _ => Err(fault!(SopsUnsupported, "{} holds one document, not {}", self.name(), documents.len())),
        };
        Ok(Zeroizing::new(match self {
            Store::Yaml => yaml::write(documents, indents.yaml, purpose)?.into_bytes(),
            Store::Json => (json::write(&json::maker().document(only()?), indents.json)? + "\n").into_bytes(),
            Store::Dotenv => dotenv::write(only()?)?,
            Store::Ini => ini::write(only()?)?,
            Store::Binary => match tree::find(only()?, BINARY_KEY).and_then(|field| field.content.as_string()) {
                Some(bytes) => bytes.to_vec(),
                None => bail!(SopsUnsupported, "the file holds no binary data: it has no string `data`"),
            },
        }))
    }

    /// What `sops decrypt --extract` prints for one value.
    pub(super) fn write_value(self, field: &Field, indents: Indents) -> Result<Secret> {
        let text = match (&field.content, field.content.as_string(), self) {
            (_, Some(bytes), _) => return Ok(Zeroizing::new(bytes.to_vec())),
            (Content::Map(entries), _, _) => {
                return self.write(std::slice::from_ref(entries), indents, Purpose::Output);
            }
            (_, _, Store::Yaml) => yaml::write_value(field)?,
            _ => json::write(&json::maker().value(field), indents.json)?,
        };
        Ok(Zeroizing::new(text.into_bytes()))
    }

    pub(super) fn write_encrypted(
        self,
        mut documents: Vec<Document>,
        metadata: &Metadata,
        indents: Indents,
    ) -> Result<Vec<u8>> {
        let mut block = metadata.to_node();
        if self == Store::Binary && metadata.scope.rule.is_default() {
            block.remove(metadata.scope.rule.kind.name());
        }
        let section = |lines| vec![Member::field(METADATA_KEY, Pos::NONE, Content::Map(lines), Pos::NONE)];
        let members = match self {
            Store::Dotenv => flat::flatten(&block, "sops_"),
            Store::Ini => section(flat::flatten(&block, "")),
            _ => section(nodes::to_document(&block, &Comments::default())?),
        };
        documents.iter_mut().for_each(|document| document.extend_from_slice(&members));
        let written = match self {
            Store::Binary => {
                Store::Json.write(&documents, Indents { json: indents.binary, ..indents }, Purpose::Storage)
            }
            _ => self.write(&documents, indents, Purpose::Storage),
        };
        Ok(std::mem::take(&mut *written?))
    }
}

pub fn binary_document(content: &[u8]) -> Document {
    vec![Member::field(BINARY_KEY, Pos::NONE, Content::Leaf(Leaf::string(content)), Pos::NONE)]
}

pub fn is_binary_document(document: &[Member]) -> bool {
    matches!(document, [Member::Field(only)] if only.key == BINARY_KEY && only.content.as_string().is_some())
}

/// The lines of `source` with their offsets, each with its ending.
fn lines_with_offsets(source: &Source) -> impl Iterator<Item = (usize, &str)> {
    source.text.split_inclusive('\n').scan(0, |next, line| Some((std::mem::replace(next, *next + line.len()), line)))
}
