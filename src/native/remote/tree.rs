//! Hashes, writes and copies the files of a fetched source.

use std::io::{BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use base::{Fault, Result};
use sha2::{Digest, Sha256};

use crate::native::files;
use crate::remote::archive::Members;
use crate::remote::hash::TreeHash;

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

/// The hash in the lock file.
pub fn hash(top: &Path) -> Result<String> {
    let add_members = || -> io::Result<TreeHash> {
        let mut hash = TreeHash::default();
        for Member { path, is_link } in members(top)? {
            let (name, place) = (path.as_os_str().as_bytes(), top.join(&path));
            if is_link {
                hash.add_link(name, fs::read_link(place)?.as_os_str().as_bytes());
            } else {
                hash.add_file(name, digest(&place)?);
            }
        }
        Ok(hash)
    };
    add_members().map(TreeHash::finish).map_err(failure("read", top))
}

/// In pieces, because a repository may hold a file that is larger than the memory.
fn digest(file: &Path) -> io::Result<Sha256> {
    let (mut reader, mut digest) = (BufReader::with_capacity(1 << 16, fs::File::open(file)?), Sha256::new());
    loop {
        let piece = reader.fill_buf()?;
        if piece.is_empty() {
            return Ok(digest);
        }
        digest.update(piece);
        let length = piece.len();
        reader.consume(length);
    }
}

pub fn write(files: &Members, top: &Path) -> Result<()> {
    files.iter().try_for_each(|(name, content)| {
        let target = top.join(name);
        let written = fs::create_dir_all(target.parent().unwrap_or(top)).and_then(|()| fs::write(target, content));
        written.map_err(|error| files::failure("cache", name, &error))
    })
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
