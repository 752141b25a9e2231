//! Finds the entry folders of clusters, without building anything.
//!
//! An entry is a folder that a bootstrap object names, or that declares units and is part of no other unit's folder.

use std::collections::{BTreeMap, BTreeSet};

use base::{Result, holds, path};
use yaml::Node;

use super::argocd::discovery as argocd;
use super::config::{CONFIG_FILE, Config};
use super::objects::unpack_lists;
use super::survey::Survey;
use crate::host::{File, Run};

/// A file without any of these declares no unit.
const SIGNS: [&str; 4] = ["kustomize.toolkit.fluxcd.io/", "fluxcd.controlplane.io/", "flux-instance", "argoproj.io/"];

/// What a document says of the folders that are deployed, with paths as it writes them.
#[derive(Default)]
pub struct Declaration {
    pub folders: Vec<String>,
    /// The folders are the entries of clusters.
    pub is_bootstrap: bool,
    /// The source is an OCI artifact, which may pack any folder above the document.
    pub is_packed: bool,
}

/// The folders below `top` that have an overseal.yaml of their own, which makes each another repository.
pub fn nested_repositories<'a>(survey: &'a Survey, top: &str) -> BTreeSet<&'a str> {
    let configs = survey.files.iter().filter(|file| path::file_name(file) == CONFIG_FILE);
    configs.map(|file| path::parent(file)).filter(|folder| *folder != top).collect()
}

/// The entries at or below `paths`, of which `survey` is: those of overseal.yaml, and those that are found.
pub fn entries(run: &Run, top: &str, config: &Config, paths: &[String], survey: &Survey) -> Result<Vec<String>> {
    let mut declarations = read_declarations(run, top, survey);
    let resolved: Vec<String> = paths.iter().filter_map(|path| Some(run.files.resolve(path).ok()??.path)).collect();
    let mut entries: BTreeSet<String> = config.clusters.iter().map(|cluster| cluster.path.to_string()).collect();
    if !declarations.is_empty() {
        // Whether a folder is part of another unit shows only in the whole repository.
        let whole =
            (!resolved.iter().any(|path| path::is_within(top, path))).then(|| Survey::of(run, &[top.to_owned()]));
        let whole = whole.transpose()?;
        if let Some(whole) = &whole {
            declarations = read_declarations(run, top, whole);
        }
        add_found(whole.as_ref().unwrap_or(survey), top, &declarations, &mut entries);
    }
    let is_wanted =
        |entry: &String| resolved.iter().any(|path| path::is_within(entry, path)) && path::is_within(entry, top);
    Ok(entries.into_iter().filter(is_wanted).collect())
}

/// A file that cannot be read is left to the build that names it.
fn read_declarations(run: &Run, top: &str, survey: &Survey) -> Vec<(String, Declaration)> {
    let mut files: Vec<&String> = survey
        .files
        .iter()
        .chain(&survey.templates)
        .filter(|it| it.ends_with(".yaml") || it.ends_with(".yml"))
        .collect();
    let tops = nested_repositories(survey, top);
    files.retain(|file| !above(file).take_while(|folder| *folder != top).any(|folder| tops.contains(folder)));
    let run = run.for_unit(run.files);
    let read = |file: &&String| -> Option<Vec<(String, Declaration)>> {
        let bytes = yaml::decode_text(run.files.read(file).ok()?).ok()?.into_bytes();
        SIGNS.iter().find(|sign| holds(&bytes, sign))?;
        if let Some((chart, folders)) = argocd::declared_in_chart(survey, top, file, &bytes) {
            return Some(vec![(chart, Declaration { folders, ..Declaration::default() })]);
        }
        survey.files.get(*file)?;
        let documents = File { path: (*file).clone(), bytes }.documents(&run).ok()?;
        Some(
            unpack_lists(documents)
                .filter_map(|root| declaration(survey, top, &root))
                .map(|it| ((*file).clone(), it))
                .collect(),
        )
    };
    run.map_parallel(&files, read).into_iter().flatten().flatten().collect()
}

fn declaration(survey: &Survey, top: &str, root: &Node) -> Option<Declaration> {
    let group = root.text_at(&["apiVersion"]).split('/').next();
    let at = |keys: &[&str]| root.at(keys).map(|_| root.text_at(keys).to_owned());
    let (folder, is_bootstrap) = match (group?, root.text_at(&["kind"])) {
        ("kustomize.toolkit.fluxcd.io", "Kustomization") => {
            // A patch for a Kustomization has no source.
            root.at(&["spec", "sourceRef"])?;
            (at(&["spec", "path"]).unwrap_or_default(), root.text_at(&["metadata", "name"]) == "flux-system")
        }
        ("fluxcd.controlplane.io", "FluxInstance") => (at(&["spec", "sync", "path"])?, true),
        ("helm.toolkit.fluxcd.io", "HelmRelease") => (at(&["spec", "values", "instance", "sync", "path"])?, true),
        ("fluxcd.controlplane.io", "ResourceSet") => return Some(Declaration::default()),
        ("argoproj.io", "Application" | "ApplicationSet") => {
            return Some(Declaration {
                folders: argocd::declared_folders(survey, top, root)?,
                ..Declaration::default()
            });
        }
        _ => return None,
    };
    let sources = [&["spec", "sourceRef"][..], &["spec", "sync"], &["spec", "values", "instance", "sync"]];
    let is_packed = sources.iter().filter_map(|keys| root.at(keys)).any(|it| it.text_at(&["kind"]) == "OCIRepository");
    Some(Declaration { folders: vec![folder], is_bootstrap, is_packed })
}

fn add_found(survey: &Survey, top: &str, declarations: &[(String, Declaration)], entries: &mut BTreeSet<String>) {
    let (mut targets, mut own_targets) = (BTreeSet::new(), Vec::new());
    let configured = entries.clone();
    for (file, declaration) in declarations {
        for written in &declaration.folders {
            let Some(folder) = locate(survey, top, declaration.is_packed.then_some(&**file), written) else { continue };
            if declaration.is_bootstrap {
                entries.insert(folder);
            } else if !path::is_within(file, &folder) {
                targets.insert(folder);
            } else if folder != top {
                // With the top for a path, the source is most likely another repository.
                own_targets.push((file, folder));
            }
        }
    }
    let mut reached = Reached::default();
    for folder in targets.iter().chain(entries.iter()) {
        reached.add(survey, folder);
    }
    own_targets.retain(|(file, _)| !reached.files.contains(file.as_str()));
    for (_, folder) in &own_targets {
        reached.add(survey, folder);
        entries.insert(folder.clone());
    }

    // A file that is left out of a deployed folder is switched off, and starts no cluster.
    let is_deployed = |folder: &str| folder != top && (targets.contains(folder) || entries.contains(folder));
    let is_free = |file: &&String| !reached.files.contains(file.as_str()) && !above(file).any(is_deployed);
    let free: BTreeSet<&str> = declarations.iter().map(|(file, _)| file).filter(is_free).map(String::as_str).collect();
    let mut found = outermost_users(survey, free);
    // Beside clusters that are known for sure, only their neighbours count. Anything else is an archive or a sample.
    let parents: BTreeSet<&str> = entries.iter().map(|entry| path::parent(entry)).collect();
    found.retain(|folder| parents.is_empty() || parents.contains(path::parent(folder)));
    entries.extend(found.into_iter().map(str::to_owned));
    if entries.is_empty() {
        // The first unit is applied by hand, and may be in a folder that it goes on to deploy without it.
        let declaring: BTreeSet<&str> = declarations.iter().flat_map(|(file, _)| above(file)).collect();
        let unused = declarations.iter().filter(|(file, _)| !reached.files.contains(file.as_str()));
        let folders = unused.flat_map(|(_, it)| &it.folders).map(|folder| path::join(top, folder));
        entries.extend(folders.filter(|folder| targets.contains(folder) && declaring.contains(folder.as_str())));
    }
    let all = entries.clone();
    let is_inner = |entry: &str| above(entry).any(|folder| folder != top && all.contains(folder));
    entries.retain(|entry| configured.contains(entry) || !is_inner(entry));
}

/// The path starts at the top, or else at a folder above `file`.
fn locate(survey: &Survey, top: &str, file: Option<&str>, written: &str) -> Option<String> {
    let starts = [top].into_iter().chain(file.into_iter().flat_map(above).take_while(|folder| *folder != top));
    let mut folders = starts.map(|start| path::join(start, written.trim_start_matches('/')));
    folders.find(|folder| path::is_within(folder, top) && survey.files_below(folder).next().is_some())
}

/// The folders above `path`.
fn above(path: &str) -> impl Iterator<Item = &str> {
    path::ancestors(path).skip(1)
}

/// For each file the outermost kustomizations that use it, or else its folder.
fn outermost_users<'a>(survey: &'a Survey, files: BTreeSet<&'a str>) -> BTreeSet<&'a str> {
    let mut users: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (folder, outline) in &survey.outlines {
        for used in outline.uses.iter().chain(&outline.resource_files) {
            users.entry(used).or_default().push(folder);
        }
    }
    let (mut found, mut seen) = (BTreeSet::new(), BTreeSet::new());
    let mut pending: Vec<&str> = files.iter().copied().collect();
    while let Some(current) = pending.pop() {
        match users.get(current) {
            Some(folders) => pending.extend(folders.iter().filter(|folder| seen.insert(**folder))),
            None if files.contains(current) && survey.outlines.contains_key(path::parent(current)) => {}
            None if files.contains(current) => _ = found.insert(path::parent(current)),
            None if survey.is_component(current) => {}
            None => _ = found.insert(current),
        }
    }
    found
}

/// What the builds of some folders read.
#[derive(Default)]
struct Reached<'a> {
    folders: BTreeSet<String>,
    files: BTreeSet<&'a str>,
}

impl<'a> Reached<'a> {
    fn add(&mut self, survey: &'a Survey, folder: &str) {
        let mut pending = vec![folder];
        while let Some(folder) = pending.pop() {
            if !self.folders.insert(folder.to_owned()) {
                continue;
            } else if let Some(outline) = survey.outlines.get(folder) {
                self.files.extend(outline.resource_files.iter().map(String::as_str));
                pending.extend(outline.uses.iter().map(String::as_str));
                continue;
            }
            for file in survey.files_below(folder) {
                self.files.insert(file);
                pending.extend(Some(path::parent(file)).filter(|parent| survey.outlines.contains_key(*parent)));
            }
        }
    }
}
