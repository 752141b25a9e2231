//! A decrypted file.

use std::sync::Arc;

use super::envelope::Secret;
use super::keys::FileKeys;
use super::nodes::{self, NodeMaker};
use super::store::{Indents, Store};
use super::tree::{self, Document};
use crate::diag::Result;
use crate::session::Session;
use crate::source::{Pos, Source};
use crate::yaml::{self, Node, Secrecy};

#[derive(Clone, Copy, Debug)]
pub struct OpenOptions {
    pub verify_mac: bool,
    /// Use no key, and put [`REDACTED`](super::REDACTED) in the place of each encrypted value.
    pub redact: bool,
    /// Overrides the store that the file's name or content gives.
    pub store: Option<Store>,
}

impl Default for OpenOptions {
    fn default() -> OpenOptions {
        OpenOptions { verify_mac: true, redact: false, store: None }
    }
}

pub struct Opened {
    pub(super) store: Store,
    pub(super) documents: Vec<Document>,
    pub(super) keys: Arc<FileKeys>,
    pub(super) secrecy: Secrecy,
}

impl Opened {
    /// The mark of this file's values.
    pub fn secrecy(&self) -> Secrecy {
        self.secrecy
    }

    /// What `sops decrypt` prints.
    pub fn bytes(&self) -> Result<Secret> {
        self.store.write(&self.documents, Indents::default())
    }

    /// What a YAML reader makes of [`Opened::bytes`], with positions in the encrypted file
    /// and with the secrecy mark on each scalar that was encrypted.
    pub fn documents(&self) -> Result<Vec<Node>> {
        if !matches!(self.store, Store::Yaml | Store::Json) {
            return self.documents_in_bytes();
        }
        let mut maker = NodeMaker { json: self.store == Store::Json, secrecy: self.secrecy, ..NodeMaker::default() };
        let merged = |document: &Document| {
            let mut root = maker.document(document);
            nodes::merge_keys(&mut root).map(|()| root)
        };
        self.documents.iter().map(merged).collect()
    }

    /// The encrypted file has no place for each of these nodes, so all get that of its first value.
    fn documents_in_bytes(&self) -> Result<Vec<Node>> {
        let first = self.documents.iter().flat_map(|document| tree::fields(document)).next();
        let pos = first.map_or(Pos::NONE, |field| field.pos);
        let mut documents = yaml::decode_text(self.bytes()?.to_vec())
            .and_then(|text| yaml::read(&Source::detached(text)))
            .map_err(|fault| fault.at(pos).note("this is about the decrypted text"))?;
        documents.iter_mut().for_each(|root| mark(root, pos, self.secrecy));
        Ok(documents)
    }

    /// Where a top-level key is, or else where the file's content starts.
    pub fn position_of_key(&self, key: &str) -> Pos {
        let fields = || self.documents.iter().flat_map(|document| tree::fields(document));
        fields()
            .find(|field| field.key.trim() == key)
            .or_else(|| fields().next())
            .map_or(Pos::NONE, |field| field.key_pos)
    }
}

fn mark(node: &mut Node, pos: Pos, secrecy: Secrecy) {
    node.pos = pos;
    if node.is_scalar() {
        node.secrecy = secrecy;
    }
    node.items_mut().into_iter().flat_map(|items| items.make_mut()).for_each(|item| mark(item, pos, secrecy));
    for entry in node.entries_mut().into_iter().flat_map(|entries| entries.make_mut()) {
        entry.key.pos = pos;
        mark(&mut entry.value, pos, secrecy);
    }
}
