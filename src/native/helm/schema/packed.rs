//! Searches a packed sub-chart for schemas.
//!
//! Readers of tar differ on names and on odd headers. So a file counts if any of its headers could name it as a schema,
//! and an archive in which helm might see other files than these is unclear.

use std::io::{self, Read};

use base::{MAX_FILE_BYTES, holds};
use tar::EntryType;

use super::SCHEMA_FILE;
use super::references::in_schema;
use crate::helm::{SchemaReference, Target};

const GZIP_MAGIC: [u8; 2] = [0x1F, 0x8B];
const MAX_NESTING: usize = 32;
const HEADER_BYTES: usize = 512;

/// There are none in a file that is not an archive.
pub fn references(label: &str, packed: &[u8]) -> Vec<SchemaReference> {
    let mut search = Search { found: Vec::new(), budget: MAX_FILE_BYTES };
    if search.archive(label, packed, 0).is_err() {
        search.found.push(SchemaReference { schema: label.to_owned(), target: Target::Unclear });
    }
    search.found
}

struct Search {
    found: Vec<SchemaReference>,
    /// How many more bytes may be unpacked.
    budget: usize,
}

impl Search {
    fn archive(&mut self, label: &str, packed: &[u8], depth: usize) -> io::Result<()> {
        if !packed.starts_with(&GZIP_MAGIC) {
            return Ok(());
        }
        let mut archive = tar::Archive::new(flate2::read::MultiGzDecoder::new(packed));
        // All that has been said of the next file.
        let mut headers = Vec::new();
        for entry in archive.entries()?.raw(true) {
            let mut entry = entry?;
            let size = usize::try_from(entry.size()).map_err(io::Error::other)?;
            self.budget =
                self.budget.checked_sub(size.saturating_add(HEADER_BYTES)).ok_or(io::ErrorKind::FileTooLarge)?;
            let mut content = Vec::new();
            entry.read_to_end(&mut content)?;
            headers.extend(entry.header().as_bytes());
            let name = String::from_utf8_lossy(&entry.header().path_bytes()).into_owned();
            match entry.header().entry_type() {
                EntryType::XHeader | EntryType::GNULongName if !changes_layout(&content) => headers.extend(content),
                EntryType::Directory if content.is_empty() => headers.clear(),
                EntryType::Regular if is_file(entry.header()) && depth < MAX_NESTING => {
                    let label = format!("{label}/{name}");
                    if holds(&headers, SCHEMA_FILE) {
                        self.found.extend(in_schema(&label, &content));
                    }
                    if holds(&headers, ".tgz") {
                        self.archive(&label, &content, depth + 1)?;
                    }
                    headers.clear();
                }
                _ => return Err(io::ErrorKind::InvalidData.into()),
            }
        }
        Ok(())
    }
}

fn changes_layout(extended_header: &[u8]) -> bool {
    holds(extended_header, " size=") || holds(extended_header, "GNU.sparse")
}

/// The older flag for a file, a NUL, makes a folder of some names, and its content is then read as headers.
fn is_file(header: &tar::Header) -> bool {
    header.as_old().linkflag == *b"0"
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    const SCHEMA: &[u8] = br#"{"$ref": "file:///outside.json"}"#;

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), <_>::default());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    fn tar(entries: &[(EntryType, &str, &[u8])]) -> Vec<u8> {
        let mut archive = tar::Builder::new(Vec::new());
        for (kind, name, content) in entries {
            let mut header = tar::Header::new_gnu();
            header.set_entry_type(*kind);
            header.set_size(content.len() as u64);
            archive.append_data(&mut header, name, *content).unwrap();
        }
        archive.into_inner().unwrap()
    }

    fn verdict(packed: &[u8]) -> &'static str {
        match references("a.tgz", packed).first().map(|reference| &reference.target) {
            None => "complete",
            Some(Target::Unclear) => "unclear",
            Some(_) => "refers",
        }
    }

    #[test]
    fn a_schema_is_found_under_any_name_that_helm_could_see() {
        use EntryType::{Directory, Regular, XHeader};
        let plain = tar(&[(Directory, "a", b""), (Regular, "a/values.schema.json", SCHEMA)]);
        let long_name = format!("{}/values.schema.json", "a".repeat(200));
        for (packed, expected) in [
            (gzip(&plain), "refers"),
            ([gzip(&plain[..512]), gzip(&plain[512..])].concat(), "refers"),
            (gzip(&tar(&[(Regular, &long_name, SCHEMA)])), "refers"),
            (gzip(&tar(&[(XHeader, "x", b"29 path=a/values.schema.json\n"), (Regular, "a/b", SCHEMA)])), "refers"),
            (gzip(&tar(&[(Regular, "a/charts/b.tgz", &gzip(&plain))])), "refers"),
            (gzip(&tar(&[(Regular, "a/values.schema.json", b"{}"), (Regular, "a/crd.json", SCHEMA)])), "complete"),
            (b"a provenance file".to_vec(), "complete"),
            (gzip(&tar(&[(XHeader, "x", b"10 size=0\n"), (Regular, "a/b", &plain)])), "unclear"),
            (gzip(&tar(&[(Directory, "a", &plain)])), "unclear"),
            (gzip(&plain)[..30].to_vec(), "unclear"),
        ] {
            assert_eq!(verdict(&packed), expected);
        }
    }
}
