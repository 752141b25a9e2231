//! Hashes and copies the files of a fetched source.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use base::{Fault, Result};
use sha2::{Digest, Sha256};

use crate::native::files;

/// A file or link, by its path from the top of the tree. Folders count only through what they hold, as in git.
struct Member {
    path: PathBuf,
    is_link: bool,
}

fn members(top: &Path) -> io::Result<Vec<Member>> {
    let (mut members, mut folders) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(top.join(&folder))? {
            let entry = entry?;
            let (path, kind) = (folder.join(entry.file_name()), entry.file_type()?);
            if kind.is_dir() { folders.push(path) } else { members.push(Member { path, is_link: kind.is_symlink() }) }
        }
    }
    members.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    Ok(members)
}

pub fn failure(verb: &str, path: &Path) -> impl Fn(io::Error) -> Fault {
    move |error| files::failure(verb, &path.to_string_lossy(), &error)
}

pub fn sha256_hex(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The hash in the lock file: of `KIND DIGEST PATH` and a NUL for each member, in the byte order of the paths.
pub fn hash(top: &Path) -> Result<String> {
    let listing = || -> io::Result<Vec<u8>> {
        let mut listing = Vec::new();
        for Member { path, is_link } in members(top)? {
            let line = match is_link {
                true => format!("link {} ", sha256_hex(fs::read_link(top.join(&path))?.as_os_str().as_bytes())),
                false => format!("file {} ", sha256_hex(&fs::read(top.join(&path))?)),
            };
            listing.extend([line.as_bytes(), path.as_os_str().as_bytes(), b"\0"].concat());
        }
        Ok(listing)
    };
    Ok(format!("sha256:{}", sha256_hex(&listing().map_err(failure("read", top))?)))
}

/// Removes each link that does not lead to something inside the tree, so that no flag lets a remote read outside it.
/// `top` has no link in its own path and a random name, so a link cannot leave the tree and come back.
pub fn prune_and_hash(top: &Path) -> Result<String> {
    let links = members(top).map_err(failure("read", top))?.into_iter().filter(|member| member.is_link);
    let stays_inside = |link: &PathBuf| link.canonicalize().is_ok_and(|target| target.starts_with(top));
    let strays: Vec<PathBuf> = links.map(|link| top.join(link.path)).filter(|link| !stays_inside(link)).collect();
    strays.iter().try_for_each(|link| fs::remove_file(link).map_err(failure("remove", link)))?;
    hash(top)
}

pub fn copy(from: &Path, to: &Path) -> Result<()> {
    let copy_members = || -> io::Result<()> {
        fs::create_dir_all(to)?;
        for Member { path, is_link } in members(from)? {
            let (source, target) = (from.join(&path), to.join(&path));
            fs::create_dir_all(target.parent().unwrap_or(to))?;
            match is_link {
                true => std::os::unix::fs::symlink(fs::read_link(source)?, target)?,
                false => drop(fs::copy(source, target)?),
            }
        }
        Ok(())
    };
    copy_members().map_err(failure("write", to))
}
