//! Writes a revision's files to a scratch folder, without the folders that the working tree has unchanged.

use std::fs;
use std::path::Path;
use std::sync::OnceLock;

use base::{Result, path};
use rustc_hash::FxHashSet;

use super::Checkout;
use crate::native::files;
use crate::native::signals::{Hold, Temporary};

/// How git lists these.
const SUBMODULE_MODE: &str = "160000";
const LINK_MODE: &str = "120000";

/// The paths that it takes are those of the working tree.
pub struct Export {
    /// What precedes a path of the working tree to make its path in the export.
    pub prefix: String,
    /// Folders that are the same in the working tree, with all below them. They are empty in the export at first.
    unchanged: FxHashSet<String>,
    links: FxHashSet<String>,
    /// The files of those folders, for the repository and for each submodule.
    postponed: Vec<Batch>,
    completed: OnceLock<Result<()>>,
    scratch: Temporary,
}

struct Batch {
    checkout: Checkout,
    /// An index file that holds the revision.
    index: String,
    files: Vec<String>,
}

impl Export {
    pub fn new(checkout: &Checkout, tree: &str) -> Result<Export> {
        let scratch = Temporary::folder()?;
        let mut export = Export {
            prefix: files::utf8(scratch.path().join("files"))?,
            unchanged: FxHashSet::default(),
            links: FxHashSet::default(),
            postponed: Vec::new(),
            completed: OnceLock::new(),
            scratch,
        };
        // A git that is still running would fill the scratch folder again after a signal has removed it.
        let _hold = Hold::start();
        export.add(checkout, tree)?;
        Ok(export)
    }

    pub fn is_unchanged(&self, path: &str) -> bool {
        path::ancestors(path).any(|folder| self.unchanged.contains(folder))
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
    fn add(&mut self, checkout: &Checkout, tree: &str) -> Result<()> {
        let index = files::utf8(self.scratch.path().join(format!("index-{}", self.postponed.len())))?;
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
        let differing = differing_paths(checkout, tree)?;
        let indirect = with_mode(LINK_MODE).chain(with_mode(SUBMODULE_MODE)).map(|(.., file)| *file);
        let changed: FxHashSet<&str> = differing.iter().map(String::as_str).chain(indirect).flat_map(folders).collect();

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
            let empty = [&*self.prefix, &folder].concat();
            fs::create_dir_all(&empty).map_err(|error| files::failure("create", &empty, &error))?;
            self.unchanged.insert(folder);
        }
        self.links.extend(with_mode(LINK_MODE).map(|(.., file)| path::join(&checkout.top, file)));
        for (_, commit, folder) in with_mode(SUBMODULE_MODE) {
            let top = path::join(&checkout.top, folder);
            if Path::new(&top).join(".git").exists() {
                self.add(&Checkout { top }, commit)?;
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

/// Each path at which the working tree may differ from `tree`. An untracked folder ends in a slash.
fn differing_paths(checkout: &Checkout, tree: &str) -> Result<Vec<String>> {
    let flags = ["diff-index", "-z", "--name-only", "--no-renames", "--ignore-submodules=dirty", tree, "--"];
    let changed = checkout.ask(&flags)?;
    // Git does not look at a file that is assumed unchanged or outside a sparse checkout. Only the others get an `H`.
    let tagged = checkout.ask(&["ls-files", "-z", "-v", "--cached", "--others", "--directory"])?;
    let unchecked = tagged.split_terminator('\0').filter(|entry| !entry.starts_with('H')).filter_map(|it| it.get(2..));
    Ok(changed.split_terminator('\0').chain(unchecked).map(str::to_owned).collect())
}

/// The folders above a path, from the outermost down.
fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..slash])
}
