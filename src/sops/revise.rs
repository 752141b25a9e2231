//! Changes to an encrypted file that need no editor: one value, its data key, or its recipients.

use std::sync::Arc;

use base::{Result, Source};

use super::Recipients;
use super::encrypt::KnownEnvelopes;
use super::envelope::Secret;
use super::file::EncryptedFile;
use super::keys::{FileKeys, Keys};
use super::route::Route;
use super::store::{self, Indents, Store};
use super::text::{DecryptOptions, Draft};
use super::tree::{self, Content, Document, Leaf, Member};
use crate::host::Run;

/// The clear values of a file, with what it takes to encrypt them again.
pub struct Decrypted {
    pub(super) draft: Draft,
    pub(super) documents: Vec<Document>,
}

impl Decrypted {
    pub fn open(run: &Run, keys: &Keys, path: &str, content: &[u8], options: DecryptOptions) -> Result<Decrypted> {
        let (draft, documents) = Draft::open_documents(run, keys, path, content, options)?;
        Ok(Decrypted { draft, documents })
    }

    /// Puts the value of the JSON text `json` at `route`, and returns whether that has changed anything.
    pub fn set(&mut self, route: &Route, json: &str) -> Result<bool> {
        let mut value = store::read_json_value(&Source::detached(json)).map_err(|cause| {
            fault!(JsonSyntax, "the value is not valid: {}", cause.message).hint(r#"a string needs quotes: '"text"'"#)
        })?;
        if self.draft.input != Store::Json {
            keep_integers(&mut value);
        }
        if route.find(&self.documents).is_ok_and(|old| old.content.is_same_as(&value)) {
            return Ok(false);
        }
        self.documents.iter_mut().take(1).try_for_each(|first| route.set(first, value.clone())).map(|()| true)
    }

    pub fn unset(&mut self, route: &Route) -> Result<()> {
        route.find(&self.documents)?;
        route.remove(&mut self.documents[0]);
        Ok(())
    }

    pub fn recipients(&self) -> Recipients {
        self.draft.keys.recipients()
    }

    /// Takes a new data key, so that every value gets a new ciphertext.
    pub fn rotate(&mut self, run: &Run, keys: &Keys, recipients: &Recipients) -> Result<()> {
        self.draft.keys = Arc::new(FileKeys::generate(run, keys, &self.draft.keys.label, recipients)?);
        self.draft.known = KnownEnvelopes::default();
        Ok(())
    }

    pub fn write_as(&mut self, store: Store) {
        self.draft.output = store;
    }

    pub fn encrypt(self, run: &Run) -> Result<Vec<u8>> {
        self.draft.encrypt_tree(run, self.documents).map_err(|fault| fault.in_file(&self.draft.path))
    }
}

/// sops reads every JSON number as a float, and then writes 100000000 to YAML as `1e+08`.
fn keep_integers(value: &mut Content) {
    match value {
        Content::Leaf(leaf @ Leaf::Float(_)) => {
            if let Some(whole) = str::from_utf8(&leaf.clear_bytes()).ok().and_then(|digits| digits.parse().ok()) {
                *leaf = Leaf::Int(whole);
            }
        }
        Content::List(members) | Content::Map(members) => {
            members.iter_mut().filter_map(Member::as_field_mut).for_each(|field| keep_integers(&mut field.content));
        }
        _ => {}
    }
}

/// The top-level keys and values of the first document, as environment variables.
pub fn variables(documents: &[Document]) -> Result<Vec<(String, Secret)>> {
    let fields = documents.first().into_iter().flat_map(|document| tree::fields(document));
    let variable = |field: &tree::Field| {
        let value = match &field.content {
            Content::Null => Vec::new(),
            Content::Leaf(Leaf::Bool(value)) => value.to_string().into_bytes(),
            Content::Leaf(leaf) => leaf.clear_bytes().into_owned(),
            _ => {
                bail!(at field.key_pos, SopsUnsupported, "`{}` holds a map or list, which an environment variable cannot hold", field.key)
            }
        };
        if field.key.is_empty() || field.key.contains(['=', '\0']) || value.contains(&0) {
            bail!(at field.key_pos, SopsUnsupported, "the name or value of `{}` cannot be in a variable", field.key);
        }
        Ok((field.key.to_string(), value.into()))
    };
    fields.map(variable).collect()
}

impl EncryptedFile {
    /// This file for other recipients. The data key, the values and the MAC stay as they are.
    pub fn with_recipients(mut self, run: &Run, keys: &Keys, to: &Recipients, indents: Indents) -> Result<Vec<u8>> {
        let old = &self.metadata.wrapping;
        let wrap = || {
            let data_key = keys.data_key(run, &self.label, old)?;
            keys.wrap(run, &self.label, &data_key, to, Some(old))
        };
        self.metadata.wrapping = wrap().map_err(|fault| fault.in_file(&self.path))?;
        self.store.write_encrypted(self.documents, &self.metadata, indents)
    }
}
