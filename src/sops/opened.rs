//! A decrypted file.

use std::sync::{Arc, OnceLock};

use base::{Fault, Pos, Provenance, Result, Sources};
use ecow::EcoString;
use rustc_hash::FxHashMap;
use yaml::printed::read_detached;
use yaml::{Layout, Node, Secrecy};

use super::envelope::Secret;
use super::keys::FileKeys;
use super::nodes::NodeMaker;
use super::store::{Indents, Purpose, Store};
use super::tree::{self, Document, Field};

#[derive(Clone, Copy, Debug)]
pub struct OpenOptions {
    pub verify_mac: bool,
    /// Use no key, and put [`REDACTED`](yaml::REDACTED) in place of each encrypted value.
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
    pub(super) key_positions: OnceLock<FxHashMap<EcoString, Pos>>,
}

impl Opened {
    /// The mark of this file's values.
    pub fn secrecy(&self) -> Secrecy {
        self.secrecy
    }

    /// What `sops decrypt` prints.
    pub fn bytes(&self) -> Result<Secret> {
        self.bytes_as(self.store)
    }

    /// What it prints with `--output-type`.
    pub fn bytes_as(&self, store: Store) -> Result<Secret> {
        store.write(&self.documents, Indents::default(), Purpose::Output)
    }

    pub fn store(&self) -> Store {
        self.store
    }

    /// What a YAML reader makes of [`Opened::bytes`], with positions in the encrypted file
    /// and with the secrecy mark on each scalar that was encrypted.
    pub fn documents(&self) -> Result<Vec<Node>> {
        if !matches!(self.store, Store::Yaml | Store::Json) {
            return self.documents_in_bytes();
        }
        let mut maker = NodeMaker { json: self.store == Store::Json, secrecy: self.secrecy, ..NodeMaker::default() };
        let roots = self.documents.iter().map(|document| maker.document(document));
        roots
            .map(|root| if self.store == Store::Yaml { with_merge_keys_resolved(root, self.secrecy) } else { Ok(root) })
            .collect()
    }

    /// The encrypted file has no place for each of these nodes, so all get that of its first value.
    fn documents_in_bytes(&self) -> Result<Vec<Node>> {
        let pos = self.top_level_fields().next().map_or(Pos::NONE, |field| field.pos);
        let mut documents = yaml::decode_text(self.bytes()?.to_vec())
            .and_then(read_detached)
            .map_err(|fault| fault.at(pos).note("this is about the decrypted text"))?;
        for root in &mut documents {
            for_each_node(root, &mut |node| node.pos = pos);
            root.for_each_scalar_mut(&mut |scalar| scalar.secrecy = self.secrecy);
        }
        Ok(documents)
    }

    /// Where a top-level key is, or else where the file's content starts.
    pub fn position_of_key(&self, key: &str) -> Pos {
        let positions = self
            .key_positions
            .get_or_init(|| self.top_level_fields().map(|field| (field.key.trim().into(), field.key_pos)).collect());
        let start = || self.top_level_fields().next().map(|field| field.key_pos);
        positions.get(key).copied().or_else(start).unwrap_or_default()
    }

    fn top_level_fields(&self) -> impl Iterator<Item = &Field> {
        self.documents.iter().flat_map(|document| tree::fields(document))
    }
}

/// Visits keys too.
fn for_each_node(node: &mut Node, visit: &mut dyn FnMut(&mut Node)) {
    visit(node);
    node.items_mut().into_iter().flat_map(|items| items.make_mut()).for_each(|item| for_each_node(item, visit));
    for entry in node.entries_mut().into_iter().flat_map(|entries| entries.make_mut()) {
        for_each_node(&mut entry.key, visit);
        for_each_node(&mut entry.value, visit);
    }
}

fn has_merge_key(node: &Node) -> bool {
    node.items().iter().any(has_merge_key)
        || node.entries().iter().any(|entry| entry.key.text() == "<<" || has_merge_key(&entry.value))
}

/// sops keeps `<<` as an ordinary key. The YAML reader alone knows how kustomize merges, so such a document is printed
/// and read again, and each node then gets its position and mark back.
fn with_merge_keys_resolved(mut root: Node, secrecy: Secrecy) -> Result<Node> {
    if !has_merge_key(&root) {
        return Ok(root);
    }
    let mut text = String::new();
    yaml::write_styled(&root, None, Layout::SOPS, &mut text)?;
    let printed = Sources::default().add(Provenance::Generated { label: String::new(), by: Pos::NONE }, text)?;
    let in_root = |fault: Fault| Fault::new(fault.code, &fault.message).at(root.pos);
    let mut unmerged = yaml::read_as_written(&printed).map_err(in_root)?.0.remove(0);
    let mut merged = yaml::read(&printed).map_err(in_root)?.remove(0);

    // A block map starts where its first key does.
    let identity = |node: &Node| (node.pos, node.is_scalar());
    let (mut identities, mut marks) = (Vec::new(), Vec::new());
    for_each_node(&mut unmerged, &mut |node| identities.push(identity(node)));
    for_each_node(&mut root, &mut |node| marks.push((node.pos, node.secrecy)));
    let marks: FxHashMap<_, _> = identities.into_iter().zip(marks).collect();
    for_each_node(&mut merged, &mut |node| {
        (node.pos, node.secrecy) = marks.get(&identity(node)).copied().unwrap_or((root.pos, secrecy));
    });
    Ok(merged)
}
