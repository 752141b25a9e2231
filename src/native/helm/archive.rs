//! Unpacks a chart.

use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use base::{MAX_FILE_BYTES, Result};

use super::repository::Package;
use crate::native::remote::tree::sha256_hex;
use crate::remote::Origin;

/// Writes the chart's files into `folder`, without the archive's own top folder.
pub fn unpack(package: &Package, origin: &Origin, folder: &Path) -> Result<()> {
    let (stated, found) = (package.digest.trim_start_matches("sha256:"), sha256_hex(&package.bytes));
    if !stated.is_empty() && !stated.eq_ignore_ascii_case(&found) {
        return Err(fault!(HelmDigest, "the chart `{origin}` does not have the digest that its server states")
            .note(format!("stated {stated}, found {found}")));
    }
    write_files(&package.bytes, folder)
        .map_err(|error| fault!(HelmRepository, "cannot unpack the chart `{origin}`: {error}"))
}

/// Only plain files are made, so no link can lead a later one elsewhere.
fn write_files(packed: &[u8], folder: &Path) -> io::Result<()> {
    let too_large = || io::Error::other("it is larger than the limit of 256 MiB");
    let mut room = MAX_FILE_BYTES as u64;
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(packed).take(2 * room));
    for entry in archive.entries()? {
        let mut entry = entry?;
        if !entry.header().entry_type().is_file() {
            continue;
        }
        let inner: PathBuf = entry.path()?.components().skip_while(|part| *part == Component::CurDir).skip(1).collect();
        if inner.file_name().is_none() || !inner.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(io::Error::other("one of its files lies outside the chart's folder"));
        }
        room = room.checked_sub(entry.size()).ok_or_else(too_large)?;
        let target = folder.join(inner);
        fs::create_dir_all(target.parent().unwrap_or(folder))?;
        io::copy(&mut entry, &mut fs::File::create(target)?)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_a_path_that_climbs() {
        let mut header = tar::Header::new_old();
        header.as_old_mut().name[..11].copy_from_slice(b"demo/../out");
        header.set_size(0);
        header.set_cksum();
        let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), <_>::default()));
        archive.append(&header, io::empty()).unwrap();
        let scratch = tempfile::tempdir().unwrap();

        let error =
            write_files(&archive.into_inner().unwrap().finish().unwrap(), &scratch.path().join("chart")).unwrap_err();
        assert!(error.to_string().contains("outside"));
        assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);
    }
}
