//! Remembers what [`Files`] have answered, to tell later which of them have changed.

use base::Result;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{DiskPath, FileKind, Files, Resolved};

/// Each answer by its path. A failure is `None`.
type Table<Answer> = Mutex<FxHashMap<String, Option<Answer>>>;

#[derive(Default)]
pub struct Observations {
    places: Table<Option<(String, FileKind)>>,
    contents: Table<Vec<u8>>,
    names: Table<Vec<String>>,
}

pub struct ObservedFiles<'a> {
    pub files: &'a dyn Files,
    pub observations: &'a Observations,
}

fn place(found: &Option<Resolved>) -> Option<(String, FileKind)> {
    found.as_ref().map(|found| (found.path.clone(), found.kind))
}

impl Observations {
    /// The paths about which `files` now say something else. Those observations are forgotten.
    pub fn take_changed(&self, files: &dyn Files) -> FxHashSet<String> {
        let mut changed = FxHashSet::default();
        take_outdated(&self.places, &mut changed, |path| files.resolve(path).map(|found| place(&found)));
        take_outdated(&self.contents, &mut changed, |path| files.read(path));
        take_outdated(&self.names, &mut changed, |path| files.list(path));
        changed
    }
}

fn take_outdated<A: PartialEq>(table: &Table<A>, changed: &mut FxHashSet<String>, ask: impl Fn(&str) -> Result<A>) {
    changed.extend(table.lock().extract_if(|path, answer| *answer != ask(path).ok()).map(|(path, _)| path));
}

fn note<T, A>(table: &Table<A>, path: &str, result: Result<T>, answer: impl FnOnce(&T) -> A) -> Result<T> {
    let mut table = table.lock();
    if !table.contains_key(path) {
        table.insert(path.to_owned(), result.as_ref().ok().map(answer));
    }
    result
}

impl Files for ObservedFiles<'_> {
    fn resolve(&self, path: &str) -> Result<Option<Resolved>> {
        note(&self.observations.places, path, self.files.resolve(path), place)
    }

    fn read(&self, path: &str) -> Result<Vec<u8>> {
        note(&self.observations.contents, path, self.files.read(path), Vec::clone)
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        note(&self.observations.names, folder, self.files.list(folder), Vec::clone)
    }

    fn label(&self, path: &str) -> String {
        self.files.label(path)
    }

    fn working_folder(&self) -> String {
        self.files.working_folder()
    }

    fn on_disk(&self, folder: &str) -> Option<DiskPath> {
        self.files.on_disk(folder)
    }
}
