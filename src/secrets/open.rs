//! Decrypts or redacts SOPS files as a build reads them.

use base::{Code, Result};
use yaml::{Node, Secrecy};

use super::{IDENTITY, Secrets, flux, is_encrypted, is_secret, redact};
use crate::host::File;
use crate::model::resource::metadata::FAN_OUT_NAMESPACES;
use crate::secrets::SecretMode;
use crate::sops::{EncryptedFile, OpenOptions, Opened};

impl Secrets<'_> {
    /// Opens `file` as the mode says. `None` if it is not a SOPS file or stays encrypted.
    pub fn open(self, file: &File) -> Result<Option<Opened>> {
        if self.mode == SecretMode::Keep {
            return Ok(None);
        }
        let encrypted = EncryptedFile::read(self.run, &file.path, &file.bytes, None)?;
        encrypted.map(|encrypted| self.open_file(encrypted)).transpose()
    }

    /// The documents of a resource or patch file.
    pub fn documents(self, file: File) -> Result<Vec<Node>> {
        let run = self.run;
        if self.mode == SecretMode::Keep {
            return file.documents(run);
        }
        let path = file.path.clone();
        let encrypted = match EncryptedFile::read(run, &path, &file.bytes, None) {
            Ok(Some(encrypted)) => encrypted,
            Ok(None) => return file.documents(run),
            Err(fault) if self.ignore_mac => {
                return self.one_by_one(&path, file.documents(run).map_err(|_| fault)?);
            }
            Err(fault) => return Err(fault),
        };
        let written = if flux::may_exempt(&file.bytes) { file.documents(run)? } else { Vec::new() };
        self.unless_exempt(&path, encrypted, &written)
    }

    pub fn documents_of_nodes(self, path: &str, written: Vec<Node>) -> Result<Vec<Node>> {
        if self.mode == SecretMode::Keep {
            return Ok(written);
        }
        match EncryptedFile::from_nodes(self.run, path, &written) {
            Ok(Some(encrypted)) => self.unless_exempt(path, encrypted, &written),
            Ok(None) => Ok(written),
            Err(_) if self.ignore_mac && written.len() > 1 => self.one_by_one(path, written),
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
        let mut documents = self.open_file(encrypted)?.documents()?;
        if self.mode == SecretMode::Redact && documents.iter().any(redact::needs_key) {
            redact::leave_out(self.run, path);
            return Ok(Vec::new());
        } else if self.mode == SecretMode::Seal {
            documents.iter_mut().for_each(reveal_identity);
        }
        for (document, written) in documents.iter_mut().zip(written).filter(|(_, written)| flux::is_exempt(written)) {
            document.clone_from(written);
        }
        Ok(documents)
    }

    fn open_file(self, encrypted: EncryptedFile) -> Result<Opened> {
        let (verify_mac, redact) = (!self.ignore_mac, self.mode == SecretMode::Redact);
        encrypted.open(self.run, self.keys, OpenOptions { verify_mac, redact, store: None }).map_err(
            |fault| match fault.code {
                Code::SopsNoKey => fault.hint("`--secrets redact` and `--secrets keep` need no key"),
                _ => fault,
            },
        )
    }
}

/// Sealed output shows the identity that a document is written with. A mark that is on one of these fields later
/// therefore means that a secret value was copied there.
fn reveal_identity(root: &mut Node) {
    let namespaces = ["metadata", "annotations", FAN_OUT_NAMESPACES];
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
