//! Tells a file that the user has edited from one that `kpt pkg update` has left behind.
//!
//! An update brings new packed copies, but never touches a YAML or JSON file that `.krmignore` lists. The stamp is such
//! a file too, so it always has the digests that the originals on this disk had when they were packed.

use std::collections::BTreeMap;

use base::path;
use yaml::Node;
use yaml::printed::read_detached;

use super::item::KPTFILE;
use crate::host::Files;
use crate::remote::hash::sha256_hex;

pub const STAMP_FILE: &str = ".overseal-packed.yaml";

/// Digests by path, relative to the package.
#[derive(Default, PartialEq, Eq)]
pub struct Stamp(BTreeMap<String, String>);

fn read_document(files: &dyn Files, file: &str) -> Option<Node> {
    read_detached(yaml::decode_text(files.read(file).ok()?).ok()?).ok()?.into_iter().next()
}

/// Whether the package at `root`, or one around it, came from `kpt pkg get`.
pub fn is_fetched(files: &dyn Files, root: &str) -> bool {
    let mut folders = path::ancestors(root);
    let kptfile = |folder| read_document(files, &path::join(folder, KPTFILE));
    folders.any(|folder| kptfile(folder).is_some_and(|kptfile| kptfile.get("upstreamLock").is_some()))
}

impl Stamp {
    /// One that is missing or damaged knows no file.
    pub fn read(files: &dyn Files, root: &str) -> Stamp {
        let document = read_document(files, &path::join(root, STAMP_FILE));
        let entries = document.iter().flat_map(Node::entries);
        Stamp(entries.map(|entry| (entry.key.text().to_owned(), entry.value.text().to_owned())).collect())
    }

    pub fn add(&mut self, relative: &str, content: &[u8]) {
        self.0.insert(relative.to_owned(), sha256_hex(content));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the file is as it was when it was last packed. `None` stands for one that is missing.
    pub fn matches(&self, relative: &str, content: Option<&[u8]>) -> bool {
        self.0.get(relative) == content.map(sha256_hex).as_ref()
    }

    pub fn text(&self) -> String {
        let header = "# Written by `overseal pack`, to tell your edits from what `kpt pkg update` leaves behind.\n";
        let line = |(file, digest): (&String, &String)| format!("{}: \"{digest}\"\n", serde_json::json!(file));
        std::iter::once(header.to_owned()).chain(self.0.iter().map(line)).collect()
    }
}
