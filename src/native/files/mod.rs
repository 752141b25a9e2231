//! Reading and writing the local disk.

mod stream;
mod target;
mod write;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use base::{Fault, MAX_FILE_BYTES, Result, path};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use rustix::buffer::spare_capacity;
use rustix::fs::FileType;

use crate::host::{FileKind, Resolved, file_too_large};
pub use stream::Blocking;
pub use write::{Earlier, Replacement, check_writable, replace_all, write_atomically};

#[derive(Default)]
pub struct Disk {
    /// The working folder with a final slash, if it is known.
    below_cwd: Option<String>,
    /// Folders whose path holds no link. A name inside one resolves with a single system call.
    real_folders: Mutex<FxHashSet<String>>,
}

impl Disk {
    /// The system names the working folder without links, so no folder above it is one.
    pub fn with_cwd(cwd: &str) -> Disk {
        let upwards = path::ancestors(cwd);
        Disk { below_cwd: Some([cwd, "/"].concat()), real_folders: Mutex::new(upwards.map(str::to_owned).collect()) }
    }

    /// A name for `path` that the system finds sooner, since it looks up one segment at a time.
    pub fn shortened<'a>(&self, path: &'a str) -> &'a str {
        let rest = self.below_cwd.as_ref().and_then(|start| path.strip_prefix(start));
        rest.filter(|rest| !rest.is_empty() && !path::is_absolute(rest)).unwrap_or(path)
    }

    pub fn resolve(&self, path: &str) -> io::Result<Option<Resolved>> {
        match self.resolve_existing(path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            found => found.map(Some),
        }
    }

    fn resolve_existing(&self, path: &str) -> io::Result<Resolved> {
        let real_folders = || self.real_folders.lock();
        if path == "/" || real_folders().contains(path) {
            return Ok(Resolved { path: path.to_owned(), kind: FileKind::Folder });
        }
        // The standard library asks for more about a file than this needs, and first probes whether it may.
        let mut file_type = FileType::from_raw_mode(rustix::fs::lstat(self.shortened(path))?.st_mode);
        let path = if file_type.is_symlink() {
            file_type = FileType::from_raw_mode(rustix::fs::stat(path)?.st_mode);
            fs::canonicalize(path)?.into_os_string().into_string().map_err(|_| ErrorKind::InvalidFilename)?
        } else if real_folders().contains(path::parent(path)) {
            path.to_owned()
        } else {
            path::join(&self.resolve_existing(path::parent(path))?.path, path::file_name(path))
        };
        if !file_type.is_dir() {
            return Ok(Resolved { path, kind: FileKind::File });
        }
        real_folders().insert(path.clone());
        Ok(Resolved { path, kind: FileKind::Folder })
    }
}

pub fn utf8(path: PathBuf) -> Result<String> {
    path.into_os_string().into_string().map_err(|path| fault!(Io, "the path `{}` is not UTF-8", path.display()))
}

pub fn failure(verb: &str, label: &str, error: &io::Error) -> Fault {
    match error.kind() {
        ErrorKind::NotFound => fault!(FileNotFound, "cannot {verb} `{label}`: no such file or folder"),
        _ => fault!(Io, "cannot {verb} `{label}`: {error}"),
    }
}

/// Reads a file, pipe or device up to the size limit. `label` names it in a message.
pub fn read(path: impl AsRef<Path>, label: impl Fn() -> String) -> Result<Vec<u8>> {
    let unreadable = |error| failure("read", &label(), &error);
    let file = File::open(path).map_err(unreadable)?;
    let size = rustix::fs::fstat(&file).map_err(|error| unreadable(error.into()))?.st_size.unsigned_abs();
    if size > MAX_FILE_BYTES as u64 {
        return Err(file_too_large(&label()));
    }
    // One read that asks for a byte more than the size gets the whole of a regular file, and shows that it did.
    let mut content = Vec::with_capacity(size as usize + 1);
    let count = rustix::io::read(&file, spare_capacity(&mut content)).map_err(|error| unreadable(error.into()))?;
    if count > 0 && count as u64 == size { Ok(content) } else { read_rest(file, content, &label) }
}

pub fn read_standard_input() -> Result<Vec<u8>> {
    read_rest(Blocking(io::stdin().lock()), Vec::new(), &|| "standard input".to_owned())
}

fn read_rest(reader: impl Read, mut content: Vec<u8>, label: &dyn Fn() -> String) -> Result<Vec<u8>> {
    reader.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut content).map_err(|e| failure("read", &label(), &e))?;
    if content.len() > MAX_FILE_BYTES { Err(file_too_large(&label())) } else { Ok(content) }
}

pub fn list(folder: &str) -> io::Result<Vec<String>> {
    let entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    let mut names: Vec<String> = entries.iter().filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort_unstable();
    Ok(names)
}

/// Who may read a written file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Mode 0600, for clear text and keys.
    Owner,
    /// The mode that the file has, or the default for a new one.
    Usual,
}
