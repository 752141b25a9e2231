//! Finds and reads the files that one kustomization names.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use base::{Context, Fault, Pos, Result, path};
use parking_lot::Mutex;
use yaml::Text;

use super::{Input, Layer, Role};
use crate::host::{File, FileKind, Run};
use crate::kustomize::config::KUSTOMIZATION_FILE_NAMES;
use crate::kustomize::{Options, Services};
use crate::remote::{self, Fetched, LockFile};

const MAX_DEPTH: usize = 1000;

/// What an entry names.
pub struct Found {
    pub path: String,
    pub kind: FileKind,
    /// Set where the entry is a URL.
    pub fetched: Option<Fetched>,
}

pub struct Loader<'a> {
    pub run: &'a Run<'a>,
    pub services: &'a Services,
    pub options: &'a Options,
    pub lock_file: &'a LockFile,
    pub path: String,
    /// The top of the remote source that this folder is in. Nothing outside it can be named.
    clone: Option<String>,
    /// The same limit for local files, where the build is that of one repository.
    repository: Option<&'a str>,
    parent: Option<&'a Loader<'a>>,
    /// A component works on what its parent has gathered.
    pub is_component: bool,
    depth: usize,
    inputs: Mutex<Vec<Input>>,
    has_charts: AtomicBool,
}

impl<'a> Loader<'a> {
    /// The folder that a build starts in. `target` is a URL or an absolute path.
    pub fn open(
        run: &'a Run<'a>,
        services: &'a Services,
        options: &'a Options,
        lock_file: &'a LockFile,
        target: &str,
    ) -> Result<Loader<'a>> {
        let mut loader = Loader {
            run,
            services,
            options,
            lock_file,
            path: "/".to_owned(),
            clone: None,
            repository: None,
            parent: None,
            is_component: false,
            depth: 0,
            inputs: Mutex::default(),
            has_charts: AtomicBool::default(),
        };
        let found = loader.find(&Text { text: target.into(), ..Text::default() })?;
        if found.kind == FileKind::File {
            let fault = fault!(NotAFolder, "`{}` is a file, and a build needs a folder", loader.label(&found.path));
            return Err(fault.hint(format!("build `{}`", loader.label(path::parent(&found.path)))));
        }
        (loader.path, loader.clone) = (found.path, found.fetched.map(|fetched| fetched.root));
        Ok(loader)
    }

    pub fn confined_to(self, repository: &'a str) -> Loader<'a> {
        Loader { repository: Some(repository), ..self }
    }

    pub fn label(&self, path: &str) -> String {
        self.run.files.label(path)
    }

    /// Resolves an entry, and fetches it if it is a URL.
    pub fn find(&self, entry: &Text) -> Result<Found> {
        if entry.is_empty() {
            bail!(at entry.pos, FileNotFound, "this entry is empty, and must name a file or folder");
        } else if entry.secrecy.is_secret() {
            let found = self.find_written(entry);
            return found
                .map_err(|fault| Fault::new(fault.code, "this path is encrypted, and cannot be read").at(entry.pos));
        }
        self.find_written(entry).at(entry.pos)
    }

    fn find_written(&self, entry: &Text) -> Result<Found> {
        let files = self.run.files;
        let local = path::join(&self.path, entry);
        let is_remote = remote::is_remote(entry);
        if let Some(found) = if is_remote && entry.contains("://") { None } else { files.resolve(&local)? } {
            if let Some(clone) = self.clone.as_ref().filter(|clone| !path::is_within(&found.path, clone)) {
                bail!(OutsideClone, "`{}` is outside the remote source `{}`", &**entry, self.label(clone));
            } else if let Some(top) =
                self.repository.filter(|top| self.clone.is_none() && !path::is_within(&found.path, top))
            {
                bail!(OutsideClone, "`{}` is outside the repository `{}`", &**entry, self.label(top));
            }
            return Ok(Found { path: found.path, kind: found.kind, fetched: None });
        } else if !is_remote {
            return Err(self.not_found(entry, &local));
        }
        let fetched = remote::fetch(self.fetcher(), entry, entry.pos)?;
        match files.resolve(&fetched.path)?.filter(|found| path::is_within(&found.path, &fetched.root)) {
            Some(found) => Ok(Found { path: found.path, kind: found.kind, fetched: Some(fetched) }),
            None => bail!(OutsideClone, "`{}` is not inside its remote source", self.label(&fetched.path)),
        }
    }

    fn not_found(&self, entry: &str, local: &str) -> Fault {
        let shown = if path::is_absolute(entry) { self.label(local) } else { entry.to_owned() };
        let fault = fault!(FileNotFound, "`{shown}` does not exist");
        if entry.contains(" - ") {
            return fault.hint("a `- ` that is indented too far continues the entry above it; line up the dashes");
        }
        let names = self.run.files.list(path::parent(local)).unwrap_or_default();
        let fault = fault.suggest(path::file_name(local), names.iter().map(String::as_str));
        if fault.hints.is_empty() && self.path != "/" && !path::is_absolute(entry) {
            return fault
                .hint(format!("paths are relative to the kustomization's folder, so this is `{}`", self.label(local)));
        }
        fault
    }

    /// Reads the file that `entry` names, which must be in or below this folder.
    pub fn read(&self, entry: &Text, role: Role) -> Result<File> {
        self.read_found(entry, self.find(entry)?, role)
    }

    pub fn read_found(&self, entry: &Text, found: Found, role: Role) -> Result<File> {
        let is_restricted = found.fetched.is_none() && (!self.options.load_anywhere || self.clone.is_some());
        if is_restricted && found.kind == FileKind::File && !path::is_within(&found.path, &self.path) {
            let fault = fault!(LoadRestriction, "`{}` is outside the kustomization's folder", self.label(&found.path));
            let fault = fault.at(entry.pos).hint("list a folder that has a kustomization of its own, or move the file");
            return Err(fault.hint("`--load-restrictor LoadRestrictionsNone` lifts this rule for local files"));
        }
        self.read_unrestricted(entry, found, role)
    }

    /// Reads a file wherever it is, as a plugin could.
    pub fn read_unrestricted(&self, entry: &Text, found: Found, role: Role) -> Result<File> {
        if found.kind == FileKind::Folder {
            bail!(at entry.pos, NotAFile, "`{}` is a folder, and a file is needed here", self.label(&found.path));
        }
        let bytes = self.run.files.read(&found.path).at(entry.pos)?;
        self.record(Input { role, path: found.path.clone(), entry: entry.pos, layer: None });
        Ok(File { path: found.path, bytes })
    }

    /// The kustomization file, if the folder has one.
    pub fn kustomization_file(&self) -> Result<Option<File>> {
        let files = self.run.files;
        let mut present = Vec::new();
        for name in KUSTOMIZATION_FILE_NAMES {
            let found = files.resolve(&path::join(&self.path, name))?;
            let is_allowed = |path: &str| match &self.clone {
                None if self.options.load_anywhere => self.repository.is_none_or(|top| path::is_within(path, top)),
                _ => path::is_within(path, &self.path),
            };
            present.extend(found.filter(|found| found.kind == FileKind::File && is_allowed(&found.path)).map(|_| name));
        }
        match present[..] {
            [] => Ok(None),
            [name] => {
                let path = path::join(&self.path, name);
                Ok(Some(File { bytes: files.read(&path)?, path }))
            }
            _ => {
                let fault =
                    fault!(TwoKustomizations, "`{}` has both {}", self.label(&self.path), present.join(" and "));
                Err(fault.hint("keep one of them"))
            }
        }
    }

    /// Steps into the base or component that `entry` names.
    pub fn enter<'b>(&'b self, entry: &Text, found: Found) -> Result<Loader<'b>> {
        if found.kind == FileKind::File {
            bail!(NotAFolder, "`{}` is a file, and a folder is needed here", self.label(&found.path));
        } else if path::is_absolute(entry) {
            bail!(AbsoluteBase, "a base or component must be named by a relative path");
        } else if self.depth >= MAX_DEPTH {
            bail!(Limit, "bases nest deeper than the limit of 1,000 levels");
        }
        self.check_cycle(&found.path)?;
        let clone = found.fetched.map(|fetched| fetched.root).or_else(|| self.clone.clone());
        let depth = self.depth + 1;
        Ok(Loader {
            path: found.path,
            clone,
            parent: Some(self),
            is_component: false,
            depth,
            inputs: Mutex::default(),
            has_charts: AtomicBool::default(),
            ..*self
        })
    }

    /// kustomize also reports a cycle for a folder above one that is being built, not only for that folder itself.
    pub fn check_cycle(&self, folder: &str) -> Result<()> {
        let chain = || std::iter::successors(Some(self), |loader| loader.parent);
        let Some(steps) = chain().position(|outer| path::is_within(&outer.path, folder)) else { return Ok(()) };
        let mut names: Vec<String> = chain().take(steps + 1).map(|outer| self.label(&outer.path)).collect();
        names.reverse();
        let again = self.label(folder);
        if names[0] == again {
            bail!(Cycle, "the bases form a cycle: {} -> {again}", names.join(" -> "));
        }
        let fault = fault!(Cycle, "`{again}` cannot be a base of `{}`, which is inside it", names[0]);
        Err(fault.hint("move the base into a folder beside the overlay"))
    }

    /// Notes that this kustomization renders charts, and so do those above it.
    pub fn note_charts(&self) {
        for loader in std::iter::successors(Some(self), |loader| loader.parent) {
            loader.has_charts.store(true, Ordering::Relaxed);
        }
    }

    pub fn has_charts(&self) -> bool {
        self.has_charts.load(Ordering::Relaxed)
    }

    pub fn record(&self, input: Input) {
        self.inputs.lock().push(input);
    }

    /// Whether an input that `is_wanted` went into the resources that this kustomization works on.
    pub fn has_read(&self, is_wanted: &dyn Fn(&Input) -> bool) -> bool {
        let leads_to_one = |input: &Input| {
            is_wanted(input) || input.layer.as_ref().is_some_and(|layer| layer.trace_to(is_wanted).is_some())
        };
        let is_here = self.inputs.lock().iter().any(leads_to_one);
        is_here || self.parent.is_some_and(|parent| self.is_component && parent.has_read(is_wanted))
    }

    /// What has been read here, with `file` as the kustomization.
    pub fn take_layer(&self, file: String) -> Arc<Layer> {
        let mut inputs = std::mem::take(&mut *self.inputs.lock());
        base::sort_by(&mut inputs, |a, b| a.entry.cmp(&b.entry));
        inputs.dedup_by(|a, b| a.entry == b.entry && a.entry != Pos::NONE && a.path == b.path);
        Arc::new(Layer { folder: self.path.clone(), file, inputs })
    }
}
