//! Opens SOPS files as a build reads them.

use base::{Code, Result};
use yaml::{Node, Secrecy};

use super::{IDENTITY, fan_out, flux, is_encrypted, is_secret, redact};
use crate::host::File;
use crate::kustomize::SecretMode;
use crate::kustomize::load::Folder;
use crate::sops::{EncryptedFile, OpenOptions, Opened};

/// Opens `file` as the mode says. `None` if it is no SOPS file or stays encrypted.
pub fn open(folder: &Folder, file: &File) -> Result<Option<Opened>> {
    Opener::new(folder).open(file)
}

/// The documents of a resource or patch file.
pub fn documents(folder: &Folder, file: File) -> Result<Vec<Node>> {
    Opener::new(folder).documents(file)
}

#[derive(Clone, Copy)]
pub struct Opener<'a> {
    pub folder: &'a Folder<'a>,
    /// The build's, unless a ksops generator overrides it.
    pub mode: SecretMode,
}

impl<'a> Opener<'a> {
    pub fn new(folder: &'a Folder<'a>) -> Opener<'a> {
        Opener { folder, mode: folder.options.secrets }
    }

    pub fn open(self, file: &File) -> Result<Option<Opened>> {
        if self.mode == SecretMode::Keep {
            return Ok(None);
        }
        let encrypted = EncryptedFile::read(self.folder.session, &file.path, &file.bytes, None)?;
        encrypted.map(|encrypted| self.open_file(&file.path, encrypted)).transpose()
    }

    pub fn documents(self, file: File) -> Result<Vec<Node>> {
        let session = self.folder.session;
        if self.mode == SecretMode::Keep {
            return file.documents(session);
        }
        let path = file.path.clone();
        let encrypted = match EncryptedFile::read(session, &path, &file.bytes, None) {
            Ok(Some(encrypted)) => encrypted,
            Ok(None) => return file.documents(session),
            Err(fault) if self.folder.options.ignore_mac => {
                return self.one_by_one(&path, file.documents(session).map_err(|_| fault)?);
            }
            Err(fault) => return Err(fault),
        };
        let written = if flux::may_exempt(&file.bytes) { file.documents(session)? } else { Vec::new() };
        self.unless_exempt(&path, encrypted, &written)
    }

    pub fn documents_of_nodes(self, path: &str, written: Vec<Node>) -> Result<Vec<Node>> {
        if self.mode == SecretMode::Keep {
            return Ok(written);
        }
        match EncryptedFile::from_nodes(self.folder.session, path, &written) {
            Ok(Some(encrypted)) => self.unless_exempt(path, encrypted, &written),
            Ok(None) => Ok(written),
            Err(_) if self.folder.options.ignore_mac && written.len() > 1 => self.one_by_one(path, written),
            Err(fault) => Err(fault),
        }
    }

    /// Flux decrypts each resource by itself, so it takes a file that joins clear and separately encrypted ones.
    fn one_by_one(self, path: &str, written: Vec<Node>) -> Result<Vec<Node>> {
        let each = written.into_iter().map(|document| self.documents_of_nodes(path, vec![document]));
        Ok(each.collect::<Result<Vec<_>>>()?.concat())
    }

    /// `written` may be empty if no document is exempt.
    fn unless_exempt(self, path: &str, encrypted: EncryptedFile, written: &[Node]) -> Result<Vec<Node>> {
        if written.iter().any(flux::is_exempt) && written.iter().filter(|root| is_encrypted(root)).all(flux::is_exempt)
        {
            return Ok(written.to_vec());
        }
        let mut documents = self.open_file(path, encrypted)?.documents()?;
        if self.mode == SecretMode::Redact && documents.iter().any(redact::needs_key) {
            redact::leave_out(self.folder, path);
            return Ok(Vec::new());
        } else if self.mode == SecretMode::Seal {
            documents.iter_mut().for_each(reveal_identity);
        }
        for (document, written) in documents.iter_mut().zip(written).filter(|(_, written)| flux::is_exempt(written)) {
            document.clone_from(written);
        }
        Ok(documents)
    }

    fn open_file(self, path: &str, encrypted: EncryptedFile) -> Result<Opened> {
        let session = self.folder.session;
        let label = session.world.label(path);
        session.secrets.records().encrypted.insert(label, path.to_owned());
        let (verify_mac, redact) = (!self.folder.options.ignore_mac, self.mode == SecretMode::Redact);
        encrypted.open(session, OpenOptions { verify_mac, redact, store: None }).map_err(|fault| match fault.code {
            Code::SopsNoKey => fault.hint("`--secrets redact` and `--secrets keep` need no key"),
            _ => fault,
        })
    }
}

/// Sealed output shows the identity that a document is written with. A mark that is on one of these fields later
/// therefore means that a secret value was copied there.
fn reveal_identity(root: &mut Node) {
    let namespaces = ["metadata", "annotations", fan_out::NAMESPACES];
    let secret_type = is_secret(root).then_some(&["type"][..]);
    for path in IDENTITY.into_iter().chain([&namespaces[..]]).chain(secret_type) {
        if let Some(field) = root.at_mut(path) {
            field.secrecy = Secrecy::CLEAR;
        }
    }
    if root.text_at(&["kind"]).ends_with("List")
        && let Some(items) = root.get_mut("items").and_then(Node::items_mut)
    {
        items.make_mut().iter_mut().for_each(reveal_identity);
    }
}
