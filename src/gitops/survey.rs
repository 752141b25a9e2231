//! Finds the kustomizations below some folders, and which of them use which, without building any.

use std::collections::{BTreeMap, BTreeSet};

use base::{Fault, Result, path};
use yaml::{Node, Text};

use crate::host::{File, FileKind, Run};
use crate::kustomize::config::{KUSTOMIZATION_FILE_NAMES, Kustomization, split_file_entry};
use crate::remote::lock::VENDOR_FOLDER;

const SKIPPED_FOLDERS: [&str; 3] = [".git", "node_modules", VENDOR_FOLDER];

/// What a kustomization file says of itself.
#[derive(Default)]
pub struct Outline {
    pub file: String,
    pub is_component: bool,
    /// The local folders that it lists.
    pub(super) uses: Vec<String>,
    /// The local files under its `resources`.
    pub(super) resource_files: Vec<String>,
    /// The files that its `secretGenerator` reads.
    pub secret_sources: Vec<String>,
    /// Why the file cannot be read.
    pub fault: Option<Fault>,
}

#[derive(Default)]
pub struct Survey {
    pub files: BTreeSet<String>,
    /// The templates of charts. They are not among `files`, since they are not YAML until Helm has run.
    pub(super) templates: Vec<String>,
    /// The folders below the surveyed paths that hold a kustomization.
    pub found: BTreeSet<String>,
    /// By folder: those in `found`, and all that they use.
    pub outlines: BTreeMap<String, Outline>,
    /// What could not be listed.
    pub faults: Vec<Fault>,
}

impl Survey {
    /// `paths` are absolute, and name folders or files. Links below them are not followed.
    pub fn of(run: &Run, paths: &[String]) -> Result<Survey> {
        let mut survey = Survey::default();
        for path in paths {
            match run.files.resolve(path)? {
                Some(found) if found.kind == FileKind::Folder => survey.walk(run, found.path),
                Some(found) => _ = survey.files.insert(found.path),
                None => bail!(FileNotFound, "`{}` does not exist", run.files.label(path)),
            }
        }
        let is_kustomization = |file: &&String| KUSTOMIZATION_FILE_NAMES.contains(&path::file_name(file));
        let below: BTreeSet<String> =
            survey.files.iter().filter(is_kustomization).map(|file| path::parent(file).to_owned()).collect();
        let mut pending: Vec<String> = below.iter().cloned().collect();
        while !pending.is_empty() {
            let outlines = run.map_parallel(&pending, |folder| Some((folder.clone(), Outline::read(run, folder)?)));
            let outlines: Vec<_> = outlines.into_iter().flatten().collect();
            let used: BTreeSet<String> = outlines.iter().flat_map(|(_, outline)| outline.uses.clone()).collect();
            survey.outlines.extend(outlines);
            pending = used.into_iter().filter(|folder| !survey.outlines.contains_key(folder)).collect();
        }
        survey.found = below.into_iter().filter(|folder| survey.outlines.contains_key(folder)).collect();
        Ok(survey)
    }

    fn walk(&mut self, run: &Run, top: String) {
        let mut level = vec![(top, false)];
        while !level.is_empty() {
            let folders = std::mem::take(&mut level);
            let listings = run.map_long_jobs(&folders, |(folder, _)| run.files.list(folder));
            for ((folder, holds_templates), listing) in folders.iter().zip(listings) {
                let names = listing.map_err(|fault| self.faults.push(fault)).unwrap_or_default();
                level.extend(self.add_entries(run, folder, *holds_templates, &names));
            }
        }
    }

    /// Records the files among `names`. Returns the folders among them, each with whether it holds templates.
    fn add_entries(&mut self, run: &Run, folder: &str, holds_templates: bool, names: &[String]) -> Vec<(String, bool)> {
        let is_chart = names.iter().any(|name| name == "Chart.yaml");
        let mut folders = Vec::new();
        for name in names.iter().filter(|name| !SKIPPED_FOLDERS.contains(&name.as_str())) {
            let path = path::join(folder, name);
            match run.files.resolve(&path) {
                Ok(Some(found)) if found.kind == FileKind::Folder && found.path == path => {
                    folders.push((path, holds_templates || (is_chart && name == "templates")));
                }
                Ok(Some(_)) if holds_templates => self.templates.push(path),
                Ok(Some(found)) if found.kind == FileKind::File && found.path == path => _ = self.files.insert(path),
                Ok(Some(_)) if KUSTOMIZATION_FILE_NAMES.contains(&name.as_str()) => _ = self.files.insert(path),
                _ => {}
            }
        }
        folders
    }

    pub(super) fn files_below<'a>(&'a self, folder: &str) -> impl Iterator<Item = &'a String> + use<'a> {
        let prefix = format!("{}/", folder.trim_end_matches('/'));
        self.files.range(prefix.clone()..).take_while(move |file| file.starts_with(&prefix))
    }

    pub fn is_component(&self, folder: &str) -> bool {
        self.outlines.get(folder).is_some_and(|outline| outline.is_component)
    }

    /// The kustomizations that were found, without the components.
    pub fn buildable(&self) -> Vec<&str> {
        self.found.iter().filter(|folder| !self.is_component(folder)).map(String::as_str).collect()
    }

    /// Those of `folders` that no other of them uses; all of them if they form a cycle.
    pub fn outermost<'a>(&self, folders: &[&'a str]) -> Vec<&'a str> {
        let used = self.used_by(folders);
        let outermost: Vec<&str> = folders.iter().copied().filter(|folder| !used.contains(folder)).collect();
        if outermost.is_empty() { folders.to_vec() } else { outermost }
    }

    /// The folders that `folders` use, at any depth.
    pub fn used_by(&self, folders: &[&str]) -> BTreeSet<&str> {
        let uses = |folder: &str| self.outlines.get(folder).into_iter().flat_map(|outline| &outline.uses);
        let mut pending: Vec<&String> = folders.iter().flat_map(|folder| uses(folder)).collect();
        let mut used = BTreeSet::new();
        while let Some(folder) = pending.pop() {
            if used.insert(folder.as_str()) {
                pending.extend(uses(folder));
            }
        }
        used
    }
}

fn read_document(run: &Run, file: &str) -> Result<Node> {
    File { path: file.to_owned(), bytes: run.files.read(file)? }.first_document(run)
}

/// Leaves the file's warnings to the build.
pub fn read_kustomization(run: &Run, file: &str) -> Result<Kustomization> {
    Kustomization::from_node(&read_document(run, file)?, &|_| {})
}

impl Outline {
    /// `None` where the folder has no kustomization.
    fn read(run: &Run, folder: &str) -> Option<Outline> {
        let resolve = |entry: &str, kind| {
            let found = run.files.resolve(&path::join(folder, entry)).ok()??;
            (found.kind == kind).then_some(found.path)
        };
        let file = KUSTOMIZATION_FILE_NAMES.into_iter().find_map(|name| resolve(name, FileKind::File))?;
        let document = read_document(run, &file);
        let field = |key| document.as_ref().map_or("", |root| root.text_at(&[key]));
        // Flux has an object of the same kind, which people save under the same name.
        if field("apiVersion").starts_with("kustomize.toolkit.fluxcd.io/") {
            return None;
        }
        let is_component = field("kind") == "Component";
        let own = match document.and_then(|root| Kustomization::from_node(&root, &|_| {})) {
            Ok(own) => own,
            Err(fault) => return Some(Outline { file, is_component, fault: Some(fault), ..Outline::default() }),
        };
        let lists = [&own.resources, &own.components, &own.generators, &own.transformers, &own.validators];
        let uses = lists.into_iter().flatten().filter_map(|entry| resolve(entry, FileKind::Folder)).collect();
        let sources = own.secret_generator.iter().flat_map(|generator| {
            let files = generator.files.iter().filter_map(|entry| Some(split_file_entry(entry).ok()?.1));
            generator.envs.iter().cloned().chain(files)
        });
        let secret_sources = sources.filter_map(|entry: Text| resolve(&entry, FileKind::File)).collect();
        let resource_files = own.resources.iter().filter_map(|entry| resolve(entry, FileKind::File)).collect();
        Some(Outline { file, is_component, uses, resource_files, secret_sources, fault: None })
    }
}
