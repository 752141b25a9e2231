//! Reading and writing the local disk.

mod stream;
mod target;
mod write;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use base::{Fault, MAX_FILE_BYTES, Result, path};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use rustix::buffer::spare_capacity;
use rustix::fs::FileType;

use crate::host::{FileKind, Resolved, file_too_large};
pub use stream::Blocking;
pub use write::{Earlier, Replacement, check_writable, replace_all, write_atomically};

#[derive(Default)]
pub struct Disk {
    /// The working folder with a final slash, if it is known.
    below_cwd: Option<String>,
    /// Paths that hold no link: the folders that were resolved, and what was listed in them. Another name inside such
    /// a folder resolves with a single system call.
    real_paths: Mutex<FxHashMap<String, FileKind>>,
    /// The sizes of the files that were resolved and not read since, which spares asking again.
    sizes: Mutex<FxHashMap<String, u64>>,
}

impl Disk {
    /// The system names the working folder without links, so no folder above it is one.
    pub fn with_cwd(cwd: &str) -> Disk {
        let upwards = path::ancestors(cwd).map(|folder| (folder.to_owned(), FileKind::Folder));
        Disk { below_cwd: Some([cwd, "/"].concat()), real_paths: Mutex::new(upwards.collect()), ..Disk::default() }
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

    /// [`read`] for a path that [`Disk::resolve`] gave.
    pub fn read(&self, path: &str, label: impl Fn() -> String) -> Result<Vec<u8>> {
        let size = self.sizes.lock().remove(path);
        read_expecting(self.shortened(path).as_ref(), size, &label)
    }

    /// The names in a folder, sorted. The system tells their kinds too, which spares asking for each.
    pub fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let (mut names, mut real) = (Vec::new(), Vec::new());
        for entry in fs::read_dir(self.shortened(folder))? {
            let entry = entry?;
            let Ok(name) = entry.file_name().into_string() else { continue };
            if let Some(file_type) = entry.file_type().ok().filter(|it| !it.is_symlink()) {
                real.push((
                    path::join(folder, &name),
                    if file_type.is_dir() { FileKind::Folder } else { FileKind::File },
                ));
            }
            names.push(name);
        }
        if self.kind_if_real(folder).is_some() {
            self.real_paths.lock().extend(real);
        }
        names.sort_unstable();
        Ok(names)
    }

    fn kind_if_real(&self, path: &str) -> Option<FileKind> {
        if path == "/" { Some(FileKind::Folder) } else { self.real_paths.lock().get(path).copied() }
    }

    fn resolve_existing(&self, path: &str) -> io::Result<Resolved> {
        if let Some(kind) = self.kind_if_real(path) {
            return Ok(Resolved { path: path.to_owned(), kind });
        }
        // The standard library asks for more about a file than this needs, and first probes whether it may.
        let mut status = rustix::fs::lstat(self.shortened(path))?;
        let path = if FileType::from_raw_mode(status.st_mode).is_symlink() {
            status = rustix::fs::stat(path)?;
            fs::canonicalize(path)?.into_os_string().into_string().map_err(|_| ErrorKind::InvalidFilename)?
        } else if self.kind_if_real(path::parent(path)).is_some() {
            path.to_owned()
        } else {
            path::join(&self.resolve_existing(path::parent(path))?.path, path::file_name(path))
        };
        if !FileType::from_raw_mode(status.st_mode).is_dir() {
            let key = path.clone();
            self.sizes.lock().insert(key, status.st_size.unsigned_abs());
            return Ok(Resolved { path, kind: FileKind::File });
        }
        self.real_paths.lock().insert(path.clone(), FileKind::Folder);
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
    read_expecting(path.as_ref(), None, &label)
}

/// `size` may be out of date, which costs only time.
fn read_expecting(path: &Path, size: Option<u64>, label: &dyn Fn() -> String) -> Result<Vec<u8>> {
    let unreadable = |error| failure("read", &label(), &error);
    let file = File::open(path).map_err(unreadable)?;
    let size = match size.filter(|&size| size <= MAX_FILE_BYTES as u64) {
        Some(size) => size,
        None => rustix::fs::fstat(&file).map_err(|error| unreadable(error.into()))?.st_size.unsigned_abs(),
    };
    if size > MAX_FILE_BYTES as u64 {
        return Err(file_too_large(&label()));
    }
    // One read that asks for a byte more than the size gets the whole of a regular file, and shows that it did.
    let mut content = Vec::with_capacity(size as usize + 1);
    let count = rustix::io::read(&file, spare_capacity(&mut content)).map_err(|error| unreadable(error.into()))?;
    if count > 0 && count as u64 == size { Ok(content) } else { read_rest(file, content, label) }
}

pub fn read_standard_input() -> Result<Vec<u8>> {
    read_rest(Blocking(io::stdin().lock()), Vec::new(), &|| "standard input".to_owned())
}

fn read_rest(reader: impl Read, mut content: Vec<u8>, label: &dyn Fn() -> String) -> Result<Vec<u8>> {
    reader.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut content).map_err(|e| failure("read", &label(), &e))?;
    if content.len() > MAX_FILE_BYTES { Err(file_too_large(&label())) } else { Ok(content) }
}

/// Who may read a written file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Mode 0600, for clear text and keys.
    Owner,
    /// The mode that the file has, or the default for a new one.
    Usual,
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_file_that_changes_after_it_was_resolved_is_read_whole() {
        let scratch = tempfile::tempdir().unwrap();
        let file = utf8(scratch.path().canonicalize().unwrap().join("file")).unwrap();
        let disk = Disk::default();
        for later in ["", "ab", "same", "sames", "much longer"] {
            fs::write(&file, "four").unwrap();
            disk.resolve(&file).unwrap();
            fs::write(&file, later).unwrap();
            assert_eq!(disk.read(&file, String::new).unwrap(), later.as_bytes());
        }
    }

    #[test]
    fn a_listing_changes_nothing_in_how_paths_resolve() {
        let scratch = tempfile::tempdir().unwrap();
        let top = utf8(scratch.path().canonicalize().unwrap()).unwrap();
        fs::create_dir(format!("{top}/folder")).unwrap();
        fs::write(format!("{top}/folder/file"), "").unwrap();
        symlink("folder", format!("{top}/link")).unwrap();
        symlink("nothing", format!("{top}/broken")).unwrap();

        let disk = Disk::default();
        disk.resolve(&top).unwrap();
        assert_eq!(disk.list(&top).unwrap(), ["broken", "folder", "link"]);
        assert_eq!(disk.list(&format!("{top}/link")).unwrap(), ["file"]);
        let resolve = |name| disk.resolve(&format!("{top}/{name}")).unwrap().map(|found| (found.path, found.kind));
        let (folder, file) =
            ((format!("{top}/folder"), FileKind::Folder), (format!("{top}/folder/file"), FileKind::File));
        assert_eq!(
            ["link/file", "link", "folder", "broken"].map(resolve),
            [Some(file), Some(folder.clone()), Some(folder), None]
        );
    }
}
