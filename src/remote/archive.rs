//! Unpacks tar archives in memory. Only plain files are taken, so no link can lead a later file elsewhere.

use std::collections::BTreeMap;
use std::io::{self, Read};

use base::{Code, Fault, MAX_FILE_BYTES, Result, path};
use flate2::read::MultiGzDecoder;

/// Contents by relative path.
pub type Members = BTreeMap<String, Vec<u8>>;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// What archives may still unpack to. Those inside a chart share one, so that nesting multiplies nothing.
pub struct Budget {
    bytes: u64,
    files: usize,
    /// The limits that it started with, in words.
    limits: String,
}

impl Budget {
    pub fn new(bytes: usize, files: usize) -> Budget {
        Budget { bytes: bytes as u64, files, limits: format!("{} MiB or {files} files", bytes >> 20) }
    }
}

impl Default for Budget {
    fn default() -> Budget {
        Budget::new(MAX_FILE_BYTES, 200_000)
    }
}

/// The files of a packed chart, without the archive's own top folder. `label` names the chart in a message.
pub fn chart_files(packed: &[u8], label: &str, budget: &mut Budget) -> Result<Members> {
    // helm takes a backslash for the separator, as in an archive that was made on Windows.
    let below_top = |name: &str| {
        let name = name.replace('\\', "/");
        name.trim_start_matches("./").split_once('/').map_or("", |(_, rest)| rest).to_owned()
    };
    unpack(packed, budget, &below_top, Code::HelmRepository, &format!("the chart `{label}`"))
}

/// The files of an OCI artifact's layer.
pub fn artifact_files(packed: &[u8], label: &str) -> Result<Members> {
    unpack(packed, &mut Budget::default(), &str::to_owned, Code::RemoteFailed, &format!("the artifact `{label}`"))
}

/// Gives the path that a name in the archive stands for.
type PathOf<'a> = &'a dyn Fn(&str) -> String;

fn unpack(packed: &[u8], budget: &mut Budget, path_of: PathOf, code: Code, what: &str) -> Result<Members> {
    let stream: Box<dyn Read> =
        if packed.starts_with(&GZIP_MAGIC) { Box::new(MultiGzDecoder::new(packed)) } else { Box::new(packed) };
    let mut archive = tar::Archive::new(stream.take(budget.bytes));
    let members = read_members(&mut archive, &mut budget.files, path_of);
    budget.bytes = archive.into_inner().limit();
    if budget.bytes == 0 || members.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::FileTooLarge) {
        bail!(Limit, "{what} unpacks to more than the limit of {}", budget.limits);
    }
    members.map_err(|error| Fault::new(code, format!("cannot unpack {what}: {error}")))
}

fn read_members(archive: &mut tar::Archive<impl Read>, budget: &mut usize, path_of: PathOf) -> io::Result<Members> {
    let mut members = Members::new();
    // The library's messages quote the bytes of a damaged header.
    let damaged = |_| io::Error::other("it is not a tar archive, or is damaged");
    for entry in archive.entries()? {
        let mut entry = entry.map_err(damaged)?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        if !entry.header().entry_type().is_file() || name.ends_with(['/', '\\']) {
            continue;
        }
        let inner = path::clean(&path_of(&name));
        if path::is_absolute(&inner) || matches!(inner.split('/').next(), Some("" | "." | "..")) {
            return Err(io::Error::other(format!("`{}` is outside its top folder", name.escape_debug())));
        }
        *budget = budget.checked_sub(1).ok_or(io::ErrorKind::FileTooLarge)?;
        let mut content = Vec::new();
        if entry.read_to_end(&mut content).map_err(damaged)? as u64 != entry.size() {
            return Err(io::Error::other("it is truncated"));
        }
        members.insert(inner, content);
    }
    Ok(members)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn archive_of(name: &str) -> Vec<u8> {
        let mut header = tar::Header::new_old();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(4);
        header.set_cksum();
        let mut archive = tar::Builder::new(Vec::new());
        archive.append(&header, &b"text"[..]).unwrap();
        archive.into_inner().unwrap()
    }

    #[test]
    fn a_chart_loses_its_top_folder() {
        for name in ["demo/templates/a.yaml", "./demo/templates/a.yaml", "demo\\templates\\a.yaml"] {
            assert_eq!(
                chart_files(&archive_of(name), "", &mut Budget::default()).unwrap()["templates/a.yaml"],
                b"text"
            );
        }
    }

    #[test]
    fn refuses_a_path_that_leaves_the_top_folder() {
        for name in ["demo/../out", "demo\\..\\out", "demo//out", "Chart.yaml"] {
            assert!(
                chart_files(&archive_of(name), "", &mut Budget::default()).unwrap_err().message.contains("outside"),
                "{name}"
            );
        }
        for name in ["../out", "/out", "a/../../out"] {
            assert!(artifact_files(&archive_of(name), "").unwrap_err().message.contains("outside"), "{name}");
        }
    }

    #[test]
    fn refuses_an_archive_that_is_cut_short() {
        assert!(artifact_files(&archive_of("a.yaml")[..514], "").is_err());
    }
}
