//! The files that Flux's source-controller serves for a source, as a view of the files that they are made from.
//!
//! Nothing is listed or copied beforehand, so a unit pays only for the files that it reads.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::{Arc, OnceLock};

use base::{Result, path};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::inputs::{Inputs, Recorder};
use super::objects::ObjectKey;
use crate::host::{DiskPath, FileKind, Files, IgnoreRules, Resolved, walk};
use crate::kustomize::build::Bases;
use crate::remote::lock::{LOCK_FILE, VENDOR_FOLDER};

const IGNORE_FILE: &str = ".sourceignore";
const ALWAYS_IGNORED: &str = ".git/\n.gitignore\n.gitmodules\n.gitattributes";
/// They hold only where the user has no rules.
const IGNORED_BY_DEFAULT: &str = "*.flv\n*.gif\n*.jpeg\n*.jpg\n*.png\n*.tar.gz\n*.wmv\n*.zip\n.circleci/\n.github/\n\
    .drone.yml\n.flux.yaml\n.gitlab-ci.yml\n.goreleaser.yml\n.sops.yaml\n.travis.yml\nappveyor.yml\ncloudbuild.yaml\n\
    codeship-services.yml\ncodeship-steps.yml";

/// The artifact of each source of a cluster, with what it was made from.
pub type Artifacts = Mutex<FxHashMap<ObjectKey, (Arc<Artifact>, Arc<Inputs>)>>;

#[derive(Default)]
pub struct Artifact {
    /// `KIND/NAME` of the source.
    pub label: String,
    /// The folder in which the files appear.
    pub root: String,
    /// The commit or digest, if it was fetched.
    pub revision: Option<String>,
    /// Absent where the artifact has only copies, and no disk has `root`.
    pub filter: Option<Filter>,
    /// Files from other artifacts: each one's path from `root`, and where it is stored.
    pub copies: BTreeMap<String, String>,
    /// The bases that have been built from it, by whether they stay encrypted and by the Secret with their keys.
    pub bases: Mutex<FxHashMap<(bool, Option<ObjectKey>), Bases>>,
}

/// Which files of a checkout are left out.
pub struct Filter {
    /// If there are any, only these folders are checked out.
    sparse: Vec<String>,
    always: IgnoreRules,
    by_default: IgnoreRules,
    of_source: IgnoreRules,
    of_folder: Mutex<FxHashMap<String, Arc<IgnoreRules>>>,
    has_ignore_file: OnceLock<bool>,
}

impl Filter {
    pub fn new(sparse: Vec<String>, ignore: &str) -> Filter {
        Filter {
            sparse: if sparse.iter().any(|folder| folder == ".") { Vec::new() } else { sparse },
            always: IgnoreRules::parse(ALWAYS_IGNORED),
            by_default: IgnoreRules::parse(IGNORED_BY_DEFAULT),
            of_source: IgnoreRules::parse(ignore),
            of_folder: Mutex::default(),
            has_ignore_file: OnceLock::new(),
        }
    }
}

/// An artifact as [`Files`]. Paths outside it, such as those of fetched bases, are passed on.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub artifact: &'a Artifact,
    pub recorder: &'a Recorder<'a>,
}

/// A path in an artifact, which cannot lead above the top.
pub fn inner_path(written: &str) -> String {
    path::relative(&path::clean(&format!("/{written}")), "/")
}

impl Artifact {
    /// The copies below `folder`, by their paths from there.
    fn copies_below<'a>(&'a self, folder: &str) -> impl Iterator<Item = (&'a str, &'a String)> + use<'a> {
        let prefix = if folder == "." { String::new() } else { format!("{folder}/") };
        let rest = self.copies.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
        rest.map_while(move |(name, stored)| Some((name.strip_prefix(&prefix)?, stored)))
    }

    /// The way from the top to `path`, if the artifact answers for that.
    fn inner<'p>(&self, path: &'p str) -> Option<&'p str> {
        let rest = path.strip_prefix(self.root.trim_end_matches('/'))?;
        let inner = if rest.len() <= 1 && path == self.root { "." } else { rest.strip_prefix('/')? };
        let is_overseals = path::file_name(inner) == LOCK_FILE || inner.split('/').any(|name| name == VENDOR_FOLDER);
        (!is_overseals || self.filter.is_none()).then_some(inner)
    }
}

impl View<'_> {
    /// The files at or below `inner`: each one's path from there, and where it is stored.
    pub fn files_at(&self, inner: &str) -> Result<Vec<(String, String)>> {
        let (top, mut files) = (path::join(&self.artifact.root, inner), Vec::new());
        match self.resolve(&top)?.map(|found| found.kind) {
            Some(FileKind::File) => files.push((".".to_owned(), self.stored_at(&top))),
            Some(FileKind::Folder) => walk(self, &top, &mut |child| {
                if child.kind == Some(FileKind::File) {
                    files.push((child.relative.clone(), self.stored_at(&path::join(&top, &child.relative))));
                }
                Ok(true)
            })?,
            None => {}
        }
        Ok(files)
    }

    /// Records the ignore files that bear on the recorded paths. Each is read only once, by whichever unit came first.
    pub fn note_ignore_files(&self) {
        let mut inputs = self.recorder.inputs.lock();
        let mut folders = FxHashSet::default();
        for mut path in
            inputs.paths.iter().map(String::as_str).filter(|path| path::is_within(path, &self.artifact.root))
        {
            while path != self.artifact.root && folders.insert(path::parent(path)) {
                path = path::parent(path);
            }
        }
        let files: Vec<String> = folders.into_iter().map(|folder| path::join(folder, IGNORE_FILE)).collect();
        inputs.paths.extend(files);
    }

    /// What is at `inner` before any rule is applied. Flux leaves symbolic links out.
    fn unfiltered_kind(&self, inner: &str) -> Result<Option<FileKind>> {
        let artifact = self.artifact;
        if let Some(stored) = artifact.copies.get(inner) {
            self.recorder.note(stored);
            return Ok(Some(FileKind::File));
        } else if inner == "." || (!artifact.copies.is_empty() && artifact.copies_below(inner).next().is_some()) {
            return Ok(Some(FileKind::Folder));
        }
        let Some(Filter { sparse, .. }) = &artifact.filter else { return Ok(None) };
        if !sparse.is_empty() && !sparse.iter().any(|it| path::is_within(inner, it) || path::is_within(it, inner)) {
            return Ok(None);
        }
        let path = path::join(&artifact.root, inner);
        // A link that leads nowhere, or out of bounds, fails to resolve.
        Ok(self.recorder.resolve(&path).ok().flatten().filter(|found| found.path == path).map(|found| found.kind))
    }

    fn kind(&self, inner: &str) -> Result<Option<FileKind>> {
        let Some(kind) = self.unfiltered_kind(inner)? else { return Ok(None) };
        let Some(filter) = self.artifact.filter.as_ref().filter(|_| inner != ".") else { return Ok(Some(kind)) };
        if !self.is_ignored(filter, inner, kind)? {
            return Ok(Some(kind));
        } else if kind == FileKind::Folder && path::file_name(inner) != ".git" {
            // A later rule can take a file back.
            for name in self.unfiltered_names(inner)? {
                if self.kind(&path::join(inner, &name))?.is_some() {
                    return Ok(Some(kind));
                }
            }
        }
        Ok(None)
    }

    fn unfiltered_names(&self, inner: &str) -> Result<BTreeSet<String>> {
        let copied = self.artifact.copies_below(inner).filter_map(|(name, _)| name.split('/').next());
        let mut names: BTreeSet<String> = copied.map(str::to_owned).collect();
        if self.artifact.filter.is_some() {
            match self.recorder.list(&path::join(&self.artifact.root, inner)) {
                Ok(listed) => names.extend(listed),
                Err(fault) if names.is_empty() => return Err(fault),
                Err(_) => {}
            }
        }
        Ok(names)
    }

    /// The source's own rules come last, and before them each folder's, from the innermost.
    fn is_ignored(&self, filter: &Filter, inner: &str, kind: FileKind) -> Result<bool> {
        if let Some(verdict) = filter.of_source.excludes(inner, kind) {
            return Ok(verdict);
        }
        let mut has_rules = !filter.of_source.is_empty();
        let splits = inner.rmatch_indices('/').map(|(slash, _)| (&inner[..slash], &inner[slash + 1..]));
        for (folder, rest) in splits.chain([(".", inner)]) {
            let rules = self.rules_in(filter, folder)?;
            has_rules |= !rules.is_empty();
            if let Some(verdict) = rules.excludes(rest, kind) {
                return Ok(verdict);
            }
        }
        let is_default = || !has_rules && filter.by_default.excludes(inner, kind).is_some() && !self.has_rules(filter);
        Ok(filter.always.excludes(inner, kind).is_some() || is_default())
    }

    fn rules_in(&self, filter: &Filter, folder: &str) -> Result<Arc<IgnoreRules>> {
        if let Some(known) = filter.of_folder.lock().get(folder) {
            return Ok(known.clone());
        }
        let (file, mut rules) = (path::join(folder, IGNORE_FILE), IgnoreRules::default());
        if self.unfiltered_kind(&file)? == Some(FileKind::File) {
            let stored = self.stored_at(&path::join(&self.artifact.root, &file));
            rules =
                IgnoreRules::parse(&yaml::decode_text(self.recorder.read(&stored)?).map_err(|it| it.in_file(&stored))?);
        }
        Ok(filter.of_folder.lock().entry(folder.to_owned()).or_insert(Arc::new(rules)).clone())
    }

    /// Whether an ignore file anywhere in the checkout has a rule.
    fn has_rules(&self, filter: &Filter) -> bool {
        self.recorder.inputs.lock().is_incomplete = true;
        *filter.has_ignore_file.get_or_init(|| {
            let mut found = false;
            // A folder that cannot be listed ends the search.
            let _ = walk(self.recorder.files, &self.artifact.root, &mut |child| {
                if path::file_name(&child.relative) == IGNORE_FILE {
                    found |= !self.rules_in(filter, path::parent(&child.relative))?.is_empty();
                }
                Ok(!found)
            });
            found
        })
    }
}

impl Files for View<'_> {
    fn resolve(&self, path: &str) -> Result<Option<Resolved>> {
        let Some(inner) = self.artifact.inner(path) else { return self.recorder.resolve(path) };
        Ok(self.kind(inner)?.map(|kind| Resolved { path: path.to_owned(), kind }))
    }

    /// Callers resolve a path before they read it.
    fn read(&self, path: &str) -> Result<Vec<u8>> {
        self.recorder.read(&self.stored_at(path))
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        let Some(inner) = self.artifact.inner(folder) else { return self.recorder.list(folder) };
        let mut names = Vec::new();
        for name in self.unfiltered_names(inner)? {
            if self.kind(&path::join(inner, &name))?.is_some() {
                names.push(name);
            }
        }
        Ok(names)
    }

    fn label(&self, path: &str) -> String {
        match self.artifact.inner(path) {
            Some(inner) if self.artifact.filter.is_none() && !self.artifact.copies.contains_key(inner) => {
                path::join(&self.artifact.label, inner)
            }
            _ => self.recorder.label(&self.stored_at(path)),
        }
    }

    fn working_folder(&self) -> String {
        self.recorder.working_folder()
    }

    fn on_disk(&self, folder: &str) -> Option<DiskPath> {
        self.recorder.on_disk(&self.stored_at(folder))
    }

    fn stored_at(&self, path: &str) -> String {
        let artifact = self.artifact;
        let Some(inner) = artifact.inner(path).filter(|_| !artifact.copies.is_empty()) else { return path.to_owned() };
        let of_folder = || {
            let mut below = artifact.copies_below(inner).filter(|_| artifact.filter.is_none());
            below.find_map(|(name, stored)| stored.strip_suffix(name)?.strip_suffix('/'))
        };
        artifact.copies.get(inner).map(String::as_str).or_else(of_folder).unwrap_or(path).to_owned()
    }
}
