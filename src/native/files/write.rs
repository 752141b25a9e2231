//! The one way in which a command writes files.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use base::{Fault, Result};
use zeroize::Zeroizing;

use super::target::{self, Staged, Target, folder_of};
use super::{Access, failure};
use crate::native::signals::Hold;

pub type Earlier<'a> = crate::ops::Earlier<&'a [u8]>;

#[derive(Clone, Copy)]
pub struct Replacement<'a> {
    pub path: &'a str,
    pub content: &'a [u8],
    pub access: Access,
    pub earlier: Earlier<'a>,
}

/// [`replace_all`] for one file, whatever it holds now.
pub fn write_atomically(path: &str, content: &[u8], access: Access) -> Result<()> {
    replace_all(&[Replacement { path, content, access, earlier: Earlier::Anything }])
}

/// Fails where [`replace_all`] would not be allowed to write `path`.
pub fn check_writable(path: &str) -> Result<()> {
    Target::find(path).and_then(|target| target.check_writable()).map_err(|error| failure("write", path, &error))
}

/// Writes all of the files or none. Each keeps its owner and mode, links are followed, and the content is on the disk
/// before it takes an old file's name. A device or pipe is written to last, since that cannot be undone.
pub fn replace_all(replacements: &[Replacement]) -> Result<()> {
    let (mut files, mut streams) = (Vec::new(), Vec::new());
    for replacement in replacements {
        match Target::find(replacement.path).map_err(|error| replacement.failure(&error))? {
            Target::Stream(place) => streams.push((replacement, place)),
            Target::File(place, old) => {
                // A power cut can lose nothing with a folder of new output, whose many syncs would take seconds.
                let syncs = old.is_some() || replacements.len() == 1 || replacement.earlier != Earlier::Anything;
                let staged = Staged::new(&place, old.as_ref(), replacement.content, replacement.access, syncs);
                let staged = staged.map_err(|error| replacement.failure(&error))?;
                files.push((Pending { replacement, place, old: old.map(|old| old.permissions()), syncs }, staged));
            }
        }
    }
    commit_all(files)?;
    streams.into_iter().try_for_each(|(replacement, place)| {
        target::write_to_stream(&place, replacement.content).map_err(|error| replacement.failure(&error))
    })
}

struct Pending<'a> {
    replacement: &'a Replacement<'a>,
    place: PathBuf,
    /// The mode of the file that is there, if there is one.
    old: Option<fs::Permissions>,
    syncs: bool,
}

fn commit_all(files: Vec<(Pending, Staged)>) -> Result<()> {
    // A hold starts a thread, which a command that only prints has no use for.
    let _hold = (!files.is_empty()).then(Hold::start);
    files.iter().try_for_each(|(file, _)| file.check_unchanged())?;
    let (count, mut done) = (files.len(), Vec::new());
    for (file, staged) in files {
        let is_last = done.len() + 1 == count;
        let before = (!is_last && file.old.is_some()).then(|| fs::read(&file.place).map(Zeroizing::new));
        if let Err(fault) = file.commit(staged) {
            return Err(done.into_iter().rev().fold(fault, |fault, (file, before)| undo(fault, &file, before)));
        }
        done.push((file, before));
    }
    let folders: BTreeSet<&Path> =
        done.iter().filter(|(file, _)| file.syncs).map(|(file, _)| folder_of(&file.place)).collect();
    for folder in folders {
        // The files are in place by now, and a folder need not be readable.
        File::open(folder).and_then(|folder| target::sync(&folder)).ok();
    }
    Ok(())
}

/// Puts back what `file` held, and says in `fault` if that fails too.
fn undo(fault: Fault, file: &Pending, before: Option<io::Result<Zeroizing<Vec<u8>>>>) -> Fault {
    let restore = || match before.zip(file.old.clone()) {
        None => fs::remove_file(&file.place),
        Some((content, mode)) => {
            let (content, now) = (content?, fs::metadata(&file.place)?);
            Staged::new(&file.place, Some(&now), &content, Access::Usual, true)?.commit(
                &file.place,
                &content,
                Access::Usual,
            )?;
            fs::set_permissions(&file.place, mode).ok();
            Ok(())
        }
    };
    match restore() {
        Ok(()) => fault,
        Err(error) => fault.note(format!("`{}` was written, and cannot be put back: {error}", file.replacement.path)),
    }
}

impl Pending<'_> {
    fn commit(&self, staged: Staged) -> Result<()> {
        let Replacement { content, access, earlier, .. } = *self.replacement;
        let committed = match earlier {
            Earlier::Anything => staged.commit(&self.place, content, access),
            Earlier::Nothing => staged.commit_new(&self.place),
            Earlier::Content(_) => {
                let _lock = lock_briefly(folder_of(&self.place));
                self.check_unchanged()?;
                staged.commit(&self.place, content, access)
            }
        };
        committed.map_err(|error| self.replacement.failure(&error))
    }

    fn check_unchanged(&self) -> Result<()> {
        let Replacement { path, earlier, .. } = *self.replacement;
        match earlier {
            Earlier::Nothing if self.old.is_some() => Err(self.replacement.failure(&ErrorKind::AlreadyExists.into())),
            Earlier::Content(content) if !fs::read(&self.place).is_ok_and(|now| *Zeroizing::new(now) == content) => {
                bail!(FileChanged, "another program has changed `{path}` since it was read, so it is not overwritten")
            }
            _ => Ok(()),
        }
    }
}

impl Replacement<'_> {
    fn failure(&self, error: &io::Error) -> Fault {
        match error.kind() {
            ErrorKind::AlreadyExists => {
                fault!(FileExists, "`{}` was created in the meantime, and is not overwritten", self.path)
            }
            _ => failure("write", self.path, error),
        }
    }
}

/// Keeps another Overseal from writing between a comparison and a rename. A lock that lasts is someone else's, such as
/// that of a `flock` around this command, and some file systems have none.
fn lock_briefly(folder: &Path) -> Option<File> {
    let folder = File::open(folder).ok()?;
    for _ in 0..500 {
        match folder.try_lock() {
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
            locked => return locked.ok().map(|()| folder),
        }
    }
    None
}
