//! An encrypted file: recognised, parsed, and not yet opened.

use std::sync::Arc;

use base::{Code, Fault, Pos, Provenance, Result, Source, Sources, holds};
use yaml::{Comments, Node};

use super::decrypt::Decryption;
use super::encrypt::KnownEnvelopes;
use super::envelope::{Cipher, ENVELOPE_START, Secret};
use super::keys::{FileKeys, Keys};
use super::metadata::Metadata;
use super::opened::{OpenOptions, Opened};
use super::recipients::Recipients;
use super::scope::Scope;
use super::store::{self, Indents, Split, Store};
use super::tree::{Document, Member};
use super::{external, text};
use crate::host::Run;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Text that does not parse is a damaged SOPS file if it holds one of these, and otherwise none at all.
const MAC_MARKERS: [&str; 5] = ["mac: ENC[", "\"mac\": \"ENC[", "\"mac\":\"ENC[", "sops_mac=ENC[", "[sops]"];

pub struct EncryptedFile {
    pub(super) path: String,
    /// The file, as messages name it.
    pub(super) label: String,
    pub(super) store: Store,
    pub(super) documents: Vec<Document>,
    pub(super) metadata: Metadata,
    had_byte_order_mark: bool,
}

/// Decrypts `content`, the file at `path`. `None` means that it is not a SOPS file.
pub fn open(run: &Run, keys: &Keys, path: &str, content: &[u8], options: OpenOptions) -> Result<Option<Opened>> {
    EncryptedFile::read(run, path, content, options.store)?.map(|file| file.open(run, keys, options)).transpose()
}

/// Whether `content` is a SOPS file, even a damaged one.
pub fn is_encrypted(path: &str, content: &[u8]) -> bool {
    may_be_encrypted(content) && !matches!(EncryptedFile::parse(&Sources::default(), path, "", content, None), Ok(None))
}

/// Every SOPS file has an envelope, if only its MAC. In UTF-16 that cannot be seen without decoding.
fn may_be_encrypted(content: &[u8]) -> bool {
    holds(content, ENVELOPE_START) || matches!(content, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..])
}

impl EncryptedFile {
    /// Needs no key. Without a `store`, the ending of `path` gives it, or else the content does.
    pub fn read(run: &Run, path: &str, content: &[u8], store: Option<Store>) -> Result<Option<EncryptedFile>> {
        if !may_be_encrypted(content) {
            return Ok(None);
        }
        EncryptedFile::parse(&run.sources, &run.files.stored_at(path), &run.files.label(path), content, store)
    }

    /// The documents of one file that exist only as nodes, in their order and with their keys in theirs.
    pub fn from_nodes(run: &Run, path: &str, documents: &[Node]) -> Result<Option<EncryptedFile>> {
        let label = run.files.label(path);
        let split =
            store::split_nodes(documents, &Comments::default()).map_err(|cause| damaged(path, &label, &cause))?;
        split.map(|split| EncryptedFile::new(path, &label, Store::Yaml, split)).transpose()
    }

    pub(super) fn parse(
        sources: &Sources,
        path: &str,
        label: &str,
        content: &[u8],
        store: Option<Store>,
    ) -> Result<Option<EncryptedFile>> {
        let named = store.or_else(|| Store::of_path(path));
        let has_marker = |text: &[u8]| MAC_MARKERS.iter().any(|marker| holds(text, marker));
        let text = match yaml::decode_text(content.to_vec()) {
            Ok(text) if text.contains(ENVELOPE_START) => text,
            Err(cause) if named.is_some() && has_marker(content) => return Err(damaged(path, label, &cause)),
            _ => return Ok(None),
        };
        let Some(mut store) = named.or_else(|| Store::of_encrypted_text(&text)) else { return Ok(None) };
        let source = sources.add(Provenance::File(path.to_owned()), text)?;
        // Prose that quotes a SOPS file looks like YAML or INI.
        let is_certain = named.is_some() || matches!(store, Store::Json | Store::Dotenv);
        let split = match store.read_encrypted(&source) {
            Ok(Some(split)) => split,
            _ if !is_certain || !has_marker(source.text.as_bytes()) => return Ok(None),
            outcome => {
                let cause = yaml::merge_conflict(&source).or_else(|| other_format(&source, store)).or(outcome.err());
                return cause.map_or(Ok(None), |cause| Err(damaged(path, label, &cause)));
            }
        };
        if (named, store) == (None, Store::Json) && store::is_binary_document(&split.0[0]) {
            store = Store::Binary;
        }
        let had_byte_order_mark = content.starts_with(BYTE_ORDER_MARK.as_bytes());
        Ok(Some(EncryptedFile { had_byte_order_mark, ..EncryptedFile::new(path, label, store, split)? }))
    }

    fn new(path: &str, label: &str, store: Store, (documents, block): Split) -> Result<EncryptedFile> {
        let metadata = Metadata::read(&block).map_err(|cause| damaged(path, label, &cause))?;
        let (path, label) = (path.to_owned(), label.to_owned());
        Ok(EncryptedFile { path, label, store, documents, metadata, had_byte_order_mark: false })
    }

    /// As the file lists them. The list is outside the MAC.
    pub fn recipients(&self) -> Recipients {
        self.metadata.wrapping.recipients()
    }

    pub fn scope(&self) -> &Scope {
        &self.metadata.scope
    }

    pub fn open(self, run: &Run, keys: &Keys, options: OpenOptions) -> Result<Opened> {
        self.open_remembering(run, keys, options, None)
    }

    /// `known` receives the envelopes that were opened.
    pub(super) fn open_remembering(
        mut self,
        run: &Run,
        keys: &Keys,
        options: OpenOptions,
        known: Option<&mut KnownEnvelopes>,
    ) -> Result<Opened> {
        let data_key = self.unlock(run, keys, options, known).map_err(|fault| fault.in_file(&self.path))?;
        let file =
            Arc::new(FileKeys { label: self.label, path: Some(self.path), wrapping: self.metadata.wrapping, data_key });
        let secrecy = run.ledger.register(keys.register(file.clone()));
        Ok(Opened {
            store: self.store,
            documents: self.documents,
            keys: file,
            secrecy,
            key_positions: Default::default(),
        })
    }

    /// Makes the documents clear, and returns the data key if that took one.
    fn unlock(
        &mut self,
        run: &Run,
        keys: &Keys,
        options: OpenOptions,
        known: Option<&mut KnownEnvelopes>,
    ) -> Result<Option<Secret>> {
        if options.redact {
            return Decryption::new(&self.label, &self.metadata, None).run(&mut self.documents).map(|()| None);
        }
        let data_key = match keys.data_key(run, &self.label, &self.metadata.wrapping) {
            Ok(data_key) => data_key,
            Err(no_key) => {
                return self.unlock_with_sops(run, keys, options.verify_mac).unwrap_or(Err(no_key)).map(|()| None);
            }
        };
        let cipher = Cipher::new(&data_key);
        self.restore_byte_order_mark(cipher.as_ref());
        let mut decryption = Decryption::new(&self.label, &self.metadata, cipher.as_ref());
        decryption.known = known;
        decryption.run(&mut self.documents)?;
        if decryption.kept_a_comment {
            let warning = fault!(SopsClearComment, "`{}` has a comment that is not encrypted", self.label);
            run.warn(warning.in_file(&self.path).hint("`overseal edit` encrypts it when you next change the file"));
        }
        if options.verify_mac {
            decryption.verify_mac()?;
        }
        Ok(Some(data_key))
    }

    /// In dotenv, a mark that was there when sops encrypted the file became part of the first key.
    fn restore_byte_order_mark(&mut self, cipher: Option<&Cipher>) {
        let first = self.documents.first_mut().and_then(|document| document.first_mut()?.as_field_mut());
        let Some(first) = first.filter(|_| self.had_byte_order_mark && self.store == Store::Dotenv) else { return };
        let mut marked = first.clone();
        marked.key = [BYTE_ORDER_MARK, &first.key].concat().into();
        let key = marked.key.clone();
        if Decryption::new("", &self.metadata, cipher).run(&mut [vec![Member::Field(marked)]]).is_ok() {
            first.key = key;
        }
    }

    /// `None` where the host has no sops to ask.
    fn unlock_with_sops(&mut self, run: &Run, keys: &Keys, verify_mac: bool) -> Option<Result<()>> {
        let program = keys.sops_program.as_ref()?;
        let file = self.store.write_encrypted(self.documents.clone(), &self.metadata, Indents::default()).ok()?;
        let printed = program.decrypt(&file, self.store, verify_mac);
        // sops quotes a clear value in its own message, so that fault is found here.
        let checked = Decryption::new(&self.label, &self.metadata, None).run(&mut self.documents.clone());
        Some(checked.and(printed).and_then(|printed| {
            let label = format!("the output of sops for {}", self.label);
            let (mut clear, _) = text::read_clear(run, &label, &printed, self.store)?;
            external::adopt_positions(&mut clear, &self.documents);
            self.documents = clear;
            Ok(())
        }))
    }

    /// Fails unless the file decrypts, and its MAC matches, under a data key that the caller holds.
    pub(super) fn check(mut self, cipher: &Cipher) -> Result<()> {
        let mut decryption = Decryption::new(&self.label, &self.metadata, Some(cipher));
        decryption.run(&mut self.documents)?;
        decryption.verify_mac()
    }
}

/// The fault of a sound file that was read as `expected`, but has another format.
fn other_format(source: &Source, expected: Store) -> Option<Fault> {
    let is_sound = |store: &Store| matches!(store.read_encrypted(source), Ok(Some(_)));
    let actual = Store::of_encrypted_text(&source.text).filter(is_sound)?.name();
    let fault = fault!(SopsDamaged, "it is read as {}, but its format is {actual}", expected.name());
    Some(fault.hint(format!("rename the file, or decrypt it with `--input-type {actual}`")))
}

fn damaged(path: &str, label: &str, cause: &Fault) -> Fault {
    let fault = match cause.code {
        Code::Limit => return cause.clone(),
        Code::SopsHalfEncrypted => fault!(SopsHalfEncrypted, "`{label}` is only half encrypted: {}", cause.message),
        _ => fault!(SopsDamaged, "`{label}` is damaged: {}", cause.message),
    };
    let fault = cause.hints.iter().fold(fault, Fault::hint);
    if cause.pos == Pos::NONE { fault.in_file(path) } else { fault.at(cause.pos) }
}
