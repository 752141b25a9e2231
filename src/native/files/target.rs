//! What a path to be written leads to, and how new content takes the place of the old.

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, XattrFlags};
use zeroize::Zeroizing;

use super::{Access, Blocking};
use crate::native::signals::Temporary;

const MAX_LINKS: usize = 40;
/// Linux's limit for an extended attribute, and for the list of their names.
const MAX_ATTRIBUTE_BYTES: usize = 64 << 10;

pub enum Target {
    /// A device, a pipe, or an open descriptor such as /dev/stdout. It is written to, never replaced.
    Stream(PathBuf),
    /// A plain file, with links followed. It has no metadata if it is new.
    File(PathBuf, Option<Metadata>),
}

/// New content that is ready to take a file's place.
pub enum Staged {
    /// Complete, beside the file.
    Beside(Temporary),
    /// The file itself, for a rename would lose its owner or its other names, or its folder takes no new file.
    InPlace(File),
}

impl Target {
    pub fn find(path: &str) -> io::Result<Target> {
        let mut place = std::path::absolute(path)?;
        for _ in 0..MAX_LINKS {
            let folder = folder_of(&place).canonicalize()?;
            place = folder.join(place.file_name().filter(|_| !path.ends_with('/')).ok_or(ErrorKind::IsADirectory)?);
            if folder == Path::new("/dev/fd") || (folder.starts_with("/proc") && folder.ends_with("fd")) {
                return Ok(Target::Stream(place));
            }
            match fs::symlink_metadata(&place) {
                Ok(metadata) if metadata.is_symlink() => place = folder.join(fs::read_link(&place)?),
                Ok(metadata) if metadata.is_dir() => return Err(ErrorKind::IsADirectory.into()),
                Ok(metadata) if !metadata.is_file() => return Ok(Target::Stream(place)),
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                found => return Ok(Target::File(place, found.ok())),
            }
        }
        Err(rustix::io::Errno::LOOP.into())
    }

    pub fn check_writable(&self) -> io::Result<()> {
        let check = |path| rustix::fs::accessat(rustix::fs::CWD, path, rustix::fs::Access::WRITE_OK, AtFlags::EACCESS);
        Ok(match self {
            Target::Stream(place) => check(place.as_path()),
            Target::File(place, _) => check(folder_of(place)).or_else(|denied| check(place).map_err(|_| denied)),
        }?)
    }
}

pub fn folder_of(place: &Path) -> &Path {
    place.parent().unwrap_or(place)
}

pub fn write_to_stream(place: &Path, content: &[u8]) -> io::Result<()> {
    // Opening a descriptor again would give it a position of its own, and fails for a socket.
    let own = Path::new("/dev/fd").canonicalize().ok();
    let mut stream: Box<dyn Write> = match own.and_then(|own| place.strip_prefix(own).ok()?.to_str()) {
        Some("1") => Box::new(Blocking(io::stdout().lock())),
        Some("2") => Box::new(Blocking(io::stderr().lock())),
        _ => Box::new(OpenOptions::new().append(true).open(place)?),
    };
    stream.write_all(content).and_then(|()| stream.flush())
}

impl Staged {
    pub fn new(
        place: &Path,
        old: Option<&Metadata>,
        content: &[u8],
        access: Access,
        syncs: bool,
    ) -> io::Result<Staged> {
        let in_place = |_| open_in_place(place, access).map(Staged::InPlace);
        let create = || {
            let mode = if access == Access::Usual && old.is_none() { 0o666 } else { 0o600 };
            let mut builder = tempfile::Builder::new();
            builder.prefix(".overseal-").permissions(Permissions::from_mode(mode));
            builder.tempfile_in(folder_of(place))?.keep().map_err(|error| error.error)
        };
        let (mut file, temporary) = match Temporary::new(create) {
            Err(error) if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) => {
                // The library's error would name the temporary file.
                return in_place(()).map_err(|_| error.kind().into());
            }
            created => created?,
        };
        if let Some(old) = old {
            let keeps_owner = fchown(&file, Some(old.uid()), Some(old.gid())).is_ok();
            if !keeps_owner {
                fchown(&file, None, Some(old.gid())).ok();
            }
            // Clear text goes to no other name than the one that was asked for.
            let has_other_names = old.nlink() > 1 && access == Access::Usual;
            if (!keeps_owner || has_other_names)
                && let Ok(staged) = in_place(())
            {
                return Ok(staged);
            }
            if access == Access::Usual {
                copy_attributes(place, &file);
                // Some mounts, such as those of Windows shares, have no modes to set.
                file.set_permissions(old.permissions()).ok();
            }
        }
        file.write_all(content)?;
        if syncs {
            sync(&file)?;
        }
        Ok(Staged::Beside(temporary))
    }

    pub fn commit(self, place: &Path, content: &[u8], access: Access) -> io::Result<()> {
        match self {
            Staged::InPlace(file) => overwrite(&file, place, content, access),
            Staged::Beside(temporary) => match fs::rename(temporary.path(), place) {
                // The file is a mount of its own, as in a container.
                Err(error) if matches!(error.kind(), ErrorKind::ResourceBusy | ErrorKind::CrossesDevices) => {
                    overwrite(&open_in_place(place, access)?, place, content, access)
                }
                renamed => renamed,
            },
        }
    }

    /// Fails if anything has that name by now.
    pub fn commit_new(self, place: &Path) -> io::Result<()> {
        let Staged::Beside(temporary) = self else { return Err(ErrorKind::AlreadyExists.into()) };
        tempfile::TempPath::try_from_path(temporary.path())?.persist_noclobber(place).map_err(|error| error.error)
    }
}

fn open_in_place(place: &Path, access: Access) -> io::Result<File> {
    let file = OpenOptions::new().write(true).open(place)?;
    if access == Access::Owner {
        // Only tries whether the mode may be changed.
        file.set_permissions(file.metadata()?.permissions())?;
    }
    Ok(file)
}

/// The file is cut only after the write, and gets its old content back if that fails, as on a full disk.
fn overwrite(file: &File, place: &Path, content: &[u8], access: Access) -> io::Result<()> {
    let old = fs::read(place).map(Zeroizing::new);
    if access == Access::Owner {
        file.set_permissions(Permissions::from_mode(0o600))?;
    }
    let put = |content: &[u8]| {
        file.write_all_at(content, 0)?;
        file.set_len(content.len() as u64)?;
        sync(file)
    };
    put(content).inspect_err(|_| drop(old.and_then(|old| put(&old))))
}

/// Access control lists and SELinux labels are among them. Not every file system or user can set each.
fn copy_attributes(from: &Path, to: &File) {
    let mut names = vec![0; MAX_ATTRIBUTE_BYTES];
    let length = rustix::fs::listxattr(from, &mut names[..]).unwrap_or(0);
    for name in names[..length].split(|&byte| byte == 0).filter(|name| !name.is_empty()) {
        let mut value = vec![0; MAX_ATTRIBUTE_BYTES];
        if let Ok(length) = rustix::fs::getxattr(from, name, &mut value[..]) {
            rustix::fs::fsetxattr(to, name, &value[..length], XattrFlags::empty()).ok();
        }
    }
}

/// A file system that cannot sync is not a reason to fail.
pub fn sync(file: &File) -> io::Result<()> {
    match file.sync_all() {
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => Ok(()),
        synced => synced,
    }
}
