//! Writes a revision's files to a scratch folder, without the folders that the working tree has unchanged.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use base::{Result, path};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Checkout;
use crate::native::files;
use crate::native::signals::Hold;

/// How git lists these.
const SUBMODULE_MODE: &str = "160000";
const LINK_MODE: &str = "120000";

/// The paths that it takes are those of the working tree.
pub struct Export {
    /// What precedes a path of the working tree to make its path in the export.
    prefix: String,
    /// Folders that are the same in the working tree, with all below them. The export lacks them at first.
    unchanged: FxHashSet<String>,
    /// Their names, by the folder that holds them.
    unchanged_names: FxHashMap<String, Vec<String>>,
    links: FxHashSet<String>,
    /// The files of those folders, for the repository and for each submodule.
    postponed: Vec<Batch>,
    completed: OnceLock<Result<()>>,
    /// The ignored files and folders of the working tree.
    ignored: FxHashSet<String>,
    scratch: PathBuf,
}

struct Batch {
    checkout: Checkout,
    /// An index file that holds the revision.
    index: String,
    files: Vec<String>,
}

impl Export {
    /// `prefix` is inside `scratch`.
    pub fn new(checkout: &Checkout, tree: &str, scratch: PathBuf, prefix: String) -> Result<Export> {
        let mut export = Export {
            prefix,
            ignored: FxHashSet::default(),
            unchanged_names: FxHashMap::default(),
            unchanged: FxHashSet::default(),
            links: FxHashSet::default(),
            postponed: Vec::new(),
            completed: OnceLock::new(),
            scratch,
        };
        let working = WorkingPaths::of(checkout)?;
        if working.has_untracked() {
            let flags = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
            export.ignored =
                checkout.ask(&flags)?.split_terminator('\0').map(|it| path::join(&checkout.top, it)).collect();
        }
        export.add(checkout, tree, &working)?;
        Ok(export)
    }

    pub fn is_unchanged(&self, path: &str) -> bool {
        path::ancestors(path).any(|folder| self.unchanged.contains(folder))
    }

    /// The names of the unchanged folders in a changed one.
    pub fn unchanged_in(&self, folder: &str) -> &[String] {
        self.unchanged_names.get(folder).map_or(&[], Vec::as_slice)
    }

    pub fn is_ignored(&self, path: &str) -> bool {
        !self.ignored.is_empty() && path::ancestors(path).any(|part| self.ignored.contains(part))
    }

    /// Whether `path`, or a folder above it, is a link in the revision.
    pub fn has_link_in(&self, path: &str) -> bool {
        path::ancestors(path).any(|part| self.links.contains(part))
    }

    /// Writes the unchanged folders too, for a link or a program that leads into them.
    pub fn complete(&self) -> Result<()> {
        let write = || {
            let _hold = Hold::start();
            self.postponed.iter().try_for_each(|batch| batch.write(&self.prefix))
        };
        self.completed.get_or_init(write).clone()
    }

    /// Adds the files of `tree`, and those of each submodule that is checked out.
    fn add(&mut self, checkout: &Checkout, tree: &str, working: &WorkingPaths) -> Result<()> {
        let index = files::utf8(self.scratch.join(format!("index-{}", self.postponed.len())))?;
        checkout.ask_with_index(&index, &["read-tree", "--no-sparse-checkout", tree], "")?;
        let listing = checkout.ask_with_index(&index, &["ls-files", "-z", "--stage"], "")?;
        let entries: Vec<(&str, &str, &str)> = listing
            .split_terminator('\0')
            // A name that is not UTF-8 cannot be given back to git, and no build can name it.
            .filter(|entry| !entry.contains(char::REPLACEMENT_CHARACTER))
            .filter_map(|entry| {
                let (mode, rest) = entry.split_once(' ')?;
                rest.split_once(" 0\t").map(|(object, file)| (mode, object, file))
            })
            .collect();
        let with_mode = |wanted| entries.iter().filter(move |(mode, ..)| *mode == wanted);

        // What a link or a submodule shows can change while git finds it unchanged.
        let flags = ["diff-index", "-z", "--name-only", "--no-renames", "--ignore-submodules=dirty", tree, "--"];
        let differing = checkout.ask(&flags)?;
        let differing = differing.split_terminator('\0').chain(working.unchecked());
        let indirect = with_mode(LINK_MODE).chain(with_mode(SUBMODULE_MODE)).map(|(.., file)| *file);
        let changed: FxHashSet<&str> = differing.chain(indirect).flat_map(folders).collect();

        let batch = || Batch { checkout: checkout.clone(), index: index.clone(), files: Vec::new() };
        let (mut now, mut later, mut unchanged) = (batch(), batch(), FxHashSet::default());
        for &(.., file) in &entries {
            let folder = folders(file).find(|folder| !changed.contains(folder));
            if folder.is_some() { &mut later } else { &mut now }.files.push(file.to_owned());
            unchanged.extend(folder);
        }
        now.write(&self.prefix)?;
        self.postponed.push(later);
        for folder in unchanged.into_iter().map(|folder| path::join(&checkout.top, folder)) {
            let names = self.unchanged_names.entry(path::parent(&folder).to_owned()).or_default();
            if names.is_empty() {
                let parent = [&*self.prefix, path::parent(&folder)].concat();
                fs::create_dir_all(&parent).map_err(|error| files::failure("create", &parent, &error))?;
            }
            names.push(path::file_name(&folder).to_owned());
            self.unchanged.insert(folder);
        }
        self.links.extend(with_mode(LINK_MODE).map(|(.., file)| path::join(&checkout.top, file)));
        for (_, commit, folder) in with_mode(SUBMODULE_MODE) {
            let top = path::join(&checkout.top, folder);
            if Path::new(&top).join(".git").exists() {
                let submodule = Checkout { top };
                self.add(&submodule, commit, &WorkingPaths::of(&submodule)?)?;
            }
        }
        Ok(())
    }
}

impl Batch {
    fn write(&self, prefix: &str) -> Result<()> {
        let arguments =
            ["checkout-index", "--force", &format!("--prefix={prefix}{}/", self.checkout.top), "-z", "--stdin"];
        self.checkout.ask_with_index(&self.index, &arguments, &self.files.join("\0")).map(drop)
    }
}

/// The paths of a working tree, each with the letter by which git tells its state. An untracked folder ends in a slash.
struct WorkingPaths(String);

impl WorkingPaths {
    fn of(checkout: &Checkout) -> Result<WorkingPaths> {
        checkout.ask(&["ls-files", "-z", "-v", "--cached", "--others", "--directory"]).map(WorkingPaths)
    }

    /// The paths that git does not compare: untracked, assumed unchanged, or outside a sparse checkout.
    fn unchecked(&self) -> impl Iterator<Item = &str> {
        self.0.split_terminator('\0').filter(|entry| !entry.starts_with('H')).filter_map(|entry| entry.get(2..))
    }

    /// Ignored files count too.
    fn has_untracked(&self) -> bool {
        self.0.split_terminator('\0').any(|entry| entry.starts_with('?'))
    }
}

/// The folders above a path, from the outermost down.
fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..slash])
}
