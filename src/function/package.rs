//! The files that the function builds from: the items, the packed copies, and the disk where it can be reached.

use std::collections::{BTreeMap, BTreeSet};

use base::{Fault, Result, path};
use yaml::Node;
use yaml::printed::{canonical, read_detached};

use super::config::{self, Config, Files as PackedFiles};
use super::item;
use super::list::ResourceList;
use super::orchestrator::Orchestrator;
use super::stamp::{Stamp, is_fetched};
use crate::host::{DiskPath, FileKind, Files, MemoryFiles, Resolved};
use crate::remote::lock::VENDOR_FOLDER;

/// Stands for the package's folder where that is unknown or out of reach. It is not `/`, so that `..` leads out of it.
const UNKNOWN_ROOT: &str = "/package";

/// A file that the host sent.
#[derive(Default)]
pub struct Sent<'a> {
    /// In the file's order.
    pub items: Vec<&'a Node>,
    /// The folder of the package or subpackage that it belongs to.
    pub package: String,
}

pub struct Package<'a> {
    machine: &'a dyn Files,
    /// Whether the machine's files are the user's, with the package among them.
    has_disk: bool,
    pub root: String,
    /// The root as the host names it.
    host_root: String,
    pub sent: BTreeMap<String, Sent<'a>>,
    /// The files that come before those on disk.
    memory: MemoryFiles,
    /// Packed files that differ from those on disk.
    stale: BTreeSet<String>,
    /// Those of them whose copy is the newer one.
    left_behind: BTreeSet<String>,
    packed: BTreeSet<String>,
}

impl<'a> Package<'a> {
    pub fn new(
        machine: &'a dyn Files,
        list: &'a ResourceList,
        config: &Config,
        orchestrator: Orchestrator,
    ) -> Result<Package<'a>> {
        let folders = list.items.iter().chain(&list.config).filter_map(item::package_path);
        let host_root = folders.min_by_key(|folder| folder.len()).map(path::clean);
        let on_disk = match (orchestrator, &host_root) {
            (Orchestrator::Kustomize, _) => Some(machine.working_folder()),
            (_, Some(root)) if matches!(machine.resolve(&path::join(root, item::KPTFILE)), Ok(Some(_))) => {
                machine.resolve(root)?.map(|found| found.path)
            }
            _ => None,
        };
        let mut package = Package {
            machine,
            has_disk: on_disk.is_some(),
            root: on_disk.unwrap_or_else(|| UNKNOWN_ROOT.to_owned()),
            host_root: host_root.unwrap_or_default(),
            sent: BTreeMap::new(),
            memory: MemoryFiles::default(),
            stale: BTreeSet::new(),
            left_behind: BTreeSet::new(),
            packed: BTreeSet::new(),
        };
        if orchestrator != Orchestrator::Kustomize {
            package.add_items(list)?;
        }
        package.add_packed(&package.root.clone(), &config.files);
        Ok(package)
    }

    pub fn has_disk(&self) -> bool {
        self.has_disk
    }

    /// The absolute path of the item's file.
    pub fn file_of(&self, item: &Node) -> Option<String> {
        let subpackage = item::package_path(item).map(|folder| path::relative(&path::clean(folder), &self.host_root));
        Some(path::join(&path::join(&self.root, &subpackage.unwrap_or_default()), item::path(item)?))
    }

    /// Whether the file with this label is among the items or the packed copies.
    pub fn carries(&self, label: &str) -> bool {
        let file = path::join(&self.root, label);
        self.sent.contains_key(&file) || self.packed.contains(&file)
    }

    /// A warning for each packed file that differs from its original. The build read the newer one.
    pub fn stale_copies(&self) -> impl Iterator<Item = Fault> {
        self.stale.iter().map(|file| {
            let label = self.label(file);
            let warning = match self.left_behind.contains(file) {
                true => fault!(PackStale, "`{label}` is older than its packed copy, which is used in its place")
                    .note("`kpt pkg update` does not update the YAML files that .krmignore lists"),
                false => fault!(PackStale, "the packed copy of `{label}` is stale"),
            };
            warning.in_file(file).hint("run `overseal pack`")
        })
    }

    fn add_items(&mut self, list: &'a ResourceList) -> Result<()> {
        let mut sent = BTreeMap::<String, Sent>::new();
        for item in &list.items {
            self.file_of(item).into_iter().for_each(|file| sent.entry(file).or_default().items.push(item));
        }
        let kptfiles = sent.keys().filter(|file| path::file_name(file) == item::KPTFILE);
        let packages: Vec<String> = kptfiles.map(|file| path::parent(file).to_owned()).collect();
        for (file, Sent { items, package }) in &mut sent {
            items.sort_by_key(|item| item::index(item));
            let documents: Vec<Node> = items.iter().map(|item| item::as_in_file(item)).collect();
            if !self.disk_holds(file, &documents) {
                self.memory.insert(file, list.write_stream(&documents)?);
            }
            let around = packages.iter().filter(|folder| path::is_within(file, folder));
            package.clone_from(around.max_by_key(|folder| folder.len()).unwrap_or(&self.root));
        }
        // A configuration from outside the package has no packed files of its own. A faulty one fails in its own turn.
        for Sent { items, package } in sent.values() {
            let configs = items.iter().filter(|item| config::is_overseal(item));
            configs
                .flat_map(|object| Config::read(object, None))
                .for_each(|found| self.add_packed(package, &found.files));
        }
        self.sent = sent;
        Ok(())
    }

    /// The disk has the true line numbers, so it serves unless an earlier function has changed the documents.
    fn disk_holds(&self, file: &str, documents: &[Node]) -> bool {
        let printed = |document: &Node| canonical(&item::as_in_file(document)).ok();
        let on_disk = self.read_disk(file).and_then(|bytes| yaml::decode_text(bytes).and_then(read_detached).ok());
        on_disk.is_some_and(|found| {
            found.iter().filter(|document| !document.is_null()).map(printed).eq(documents.iter().map(printed))
        })
    }

    fn add_packed(&mut self, folder: &str, files: &PackedFiles) {
        let stamp = (self.has_disk && is_fetched(self.machine, folder)).then(|| Stamp::read(self.machine, folder));
        let is_unedited = |relative: &str, original: &[u8]| {
            stamp.as_ref().is_some_and(|stamp| stamp.matches(relative, Some(original)))
        };
        for (relative, content) in files {
            let file = path::join(folder, relative);
            self.packed.insert(file.clone());
            match self.read_disk(&file) {
                Some(original) if original != *content && is_unedited(relative, &original) => {
                    self.memory.insert(&file, content.clone());
                    self.left_behind.insert(file.clone());
                    self.stale.insert(file);
                }
                Some(original) if original != *content => drop(self.stale.insert(file)),
                Some(_) => {}
                None => self.memory.insert(&file, content.clone()),
            }
        }
    }

    /// Whether a packed copy below `folder` takes the place of a file on disk.
    fn has_packed_only(&self, folder: &str) -> bool {
        self.packed.iter().any(|file| path::is_within(file, folder) && matches!(self.memory.resolve(file), Ok(Some(_))))
    }

    fn read_disk(&self, file: &str) -> Option<Vec<u8>> {
        self.has_disk.then(|| self.machine.read(file).ok())?
    }

    /// Fetched sources and charts lie on the machine even where the package does not. `/` is the package's parent.
    fn is_on_machine(&self, path: &str) -> bool {
        self.has_disk || !(path::is_within(path, UNKNOWN_ROOT) || path::parent(path) == "/")
    }
}

impl Files for Package<'_> {
    fn resolve(&self, path: &str) -> Result<Option<Resolved>> {
        if path == self.root {
            return Ok(Some(Resolved { path: path.to_owned(), kind: FileKind::Folder }));
        }
        let in_memory = self.memory.resolve(path)?;
        if !self.is_on_machine(path) || in_memory.as_ref().is_some_and(|found| found.kind == FileKind::File) {
            return Ok(in_memory);
        }
        Ok(self.machine.resolve(path)?.or(in_memory))
    }

    fn read(&self, path: &str) -> Result<Vec<u8>> {
        match self.memory.resolve(path)? {
            None if self.is_on_machine(path) => self.machine.read(path),
            _ => self.memory.read(path),
        }
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        let mut names = BTreeSet::from_iter(self.memory.list(folder)?);
        if self.is_on_machine(folder) && self.machine.resolve(folder)?.is_some() {
            names.extend(self.machine.list(folder)?);
        }
        Ok(names.into_iter().collect())
    }

    fn label(&self, path: &str) -> String {
        let is_ours = path::is_within(path, &self.root) || !self.is_on_machine(path);
        if is_ours { path::relative(path, &self.root) } else { self.machine.label(path) }
    }

    fn working_folder(&self) -> String {
        self.root.clone()
    }

    fn on_disk(&self, folder: &str) -> Option<DiskPath> {
        // A packed remote source is only a part of its tree, so it cannot be verified against its hash.
        let is_partial =
            path::file_name(path::parent(path::parent(folder))) == VENDOR_FOLDER && self.has_packed_only(folder);
        self.machine.on_disk(folder).filter(|_| self.is_on_machine(folder) && !is_partial)
    }
}
