//! Manifests that are beside a kustomization, but that nothing lists.

use std::collections::BTreeSet;

use base::{Fault, holds, path};

use crate::gitops::survey::Survey;
use crate::host::{File, Run};

/// `used` has each file and folder that some build read.
pub fn warnings(run: &Run, survey: &Survey, used: &BTreeSet<String>) -> Vec<Fault> {
    let is_candidate = |file: &&String| {
        let own = survey.outlines.get(path::parent(file));
        own.is_some_and(|own| own.file != **file && own.fault.is_none() && used.contains(path::parent(file)))
            && (file.ends_with(".yaml") || file.ends_with(".yml"))
            && !used.contains(*file)
    };
    let files: Vec<&String> = survey.files.iter().filter(is_candidate).collect();
    run.map_parallel(&files, |file| warning(run, survey, file)).into_iter().flatten().collect()
}

fn warning(run: &Run, survey: &Survey, file: &str) -> Option<Fault> {
    // An entry that is commented out was left out on purpose, and one above may be in a build that failed.
    let folders = path::ancestors(path::parent(file));
    let mut kustomizations = folders.filter_map(|folder| run.files.read(&survey.outlines.get(folder)?.file).ok());
    if kustomizations.any(|text| holds(&text, path::file_name(file))) {
        return None;
    }
    let documents = File { path: file.to_owned(), bytes: run.files.read(file).ok()? }.documents(run).ok()?;
    let first = documents.iter().find(|document| !document.is_null())?;
    let (kind, name) = (first.get("kind")?, first.at(&["metadata", "name"])?);
    // These configure tools, or apply the folder that they are in.
    let tools = ["kustomize.", "kpt.dev/", "skaffold/", "builtin", "backstage.io/", "argoproj.io/v1alpha1"];
    if tools.iter().any(|start| first.text_at(&["apiVersion"]).starts_with(start)) || first.get("apiVersion").is_none()
    {
        return None;
    }
    let (label, resource) = (path::file_name(file), format!("{}/{}", kind.shown(), name.shown()));
    let warning = fault!(at first.pos, UnlistedFile, "no kustomization lists `{label}`, so {resource} is not deployed");
    Some(warning.in_resource(resource).hint("add it to `resources` or `patches`, or delete it"))
}
