//! A file's bytes, and the text and documents that they hold.

use std::sync::Arc;

use base::{Provenance, Result, Source};
use yaml::{Node, Style, Text};

use crate::host::Run;

/// Enough text to be worth handing to another thread.
const PIECE_BYTES: usize = 64 << 10;

pub struct File {
    pub path: String,
    pub bytes: Vec<u8>,
}

impl File {
    /// Decodes the file and adds it to the run's sources.
    pub fn into_source(self, run: &Run) -> Result<Arc<Source>> {
        let add = |text| run.sources.add(Provenance::File(run.files.stored_at(&self.path)), text);
        let error = match String::from_utf8(self.bytes) {
            Ok(text) if !text.starts_with('\u{feff}') => return add(text),
            Ok(text) => return add(yaml::decode_text(text.into_bytes())?),
            Err(error) => error,
        };
        match yaml::decode_text(error.as_bytes().to_vec()) {
            Ok(text) => add(text),
            Err(fault) => {
                let readable = add(String::from_utf8_lossy(error.as_bytes()).into_owned())?;
                Err(fault.at(readable.pos(error.utf8_error().valid_up_to())))
            }
        }
    }

    /// The documents as they are written, without decryption.
    pub fn documents(self, run: &Run) -> Result<Vec<Node>> {
        read_documents(run, &*self.into_source(run)?)
    }

    /// The first document; null if there is none.
    pub fn first_document(self, run: &Run) -> Result<Node> {
        let source = self.into_source(run)?;
        Ok(read_documents(run, &source)?.into_iter().next().unwrap_or_else(|| Node::null(source.pos(0))))
    }
}

pub fn read_documents(run: &Run, source: &Source) -> Result<Vec<Node>> {
    let pieces = yaml::pieces(&source.text, PIECE_BYTES);
    if pieces.len() > 1 {
        let parts = run.map_parallel(&pieces, |piece| yaml::read_piece(source, piece.clone()));
        if parts.iter().all(Option::is_some) {
            return Ok(parts.into_iter().flatten().flatten().collect());
        }
    }
    yaml::read_with_warnings(source, &mut |warning| run.warn(warning))
        .map_err(|fault| yaml::merge_conflict(source).unwrap_or(fault))
}

/// The documents in a string of a kustomization, such as an inline patch. `text` is `entry`, perhaps trimmed.
pub fn inline_documents(run: &Run, entry: &Text, text: &str) -> Result<Vec<Node>> {
    let provenance = if entry.secrecy.is_secret() {
        Provenance::Generated { label: "a decrypted value".to_owned(), by: entry.pos }
    } else {
        Provenance::Embedded { host: entry.pos, by_line: entry.style == Style::Literal }
    };
    let mut documents = read_documents(run, &*run.sources.add(provenance, text.to_owned())?)?;
    if entry.secrecy.is_secret() {
        documents
            .iter_mut()
            .for_each(|document| document.for_each_scalar_mut(&mut |node| node.secrecy = entry.secrecy));
    }
    Ok(documents)
}
