//! What files say of the folders that Argo CD deploys, as far as that shows without rendering.

use std::collections::BTreeSet;

use base::path;
use yaml::Node;

use crate::gitops::glob;
use crate::gitops::survey::Survey;

/// Whether a file, which may be a chart's template, seems to have an Application or an ApplicationSet.
pub fn holds_units(bytes: &[u8]) -> bool {
    let text = yaml::decode_text_lossy(bytes);
    let kinds =
        text.match_indices("kind:").map(|(at, key)| text[at + key.len()..].trim_start_matches([' ', '"', '\'']));
    text.contains("argoproj.io/") && kinds.into_iter().any(|kind| kind.starts_with("Application"))
}

/// The folders that an Application or a set may deploy, from the repository's top. A patch for one names none.
pub fn declared_folders(survey: &Survey, top: &str, root: &Node) -> Option<Vec<String>> {
    let spec = root.get("spec")?;
    ["source", "sources", "sourceHydrator", "generators"].into_iter().find_map(|key| spec.get(key))?;
    let mut paths = Vec::new();
    collect_paths(spec, &mut paths);
    Some(paths.into_iter().flat_map(|written| matching(survey, top, written)).collect())
}

/// For a chart's template that makes units: the chart's Chart.yaml, and the folders that the template names.
pub fn declared_in_chart(survey: &Survey, top: &str, file: &str, bytes: &[u8]) -> Option<(String, Vec<String>)> {
    let chart = path::join(file.rsplit_once("/templates/")?.0, "Chart.yaml");
    if !survey.files.contains(&chart) || !holds_units(bytes) {
        return None;
    }
    let text = yaml::decode_text_lossy(bytes);
    let paths = text.lines().filter_map(|line| line.trim_start_matches([' ', '-']).strip_prefix("path:"));
    let folders = paths.flat_map(|written| matching(survey, top, written.trim().trim_matches(['"', '\'']))).collect();
    Some((chart, folders))
}

/// Sources, git generators and the elements of lists all call it `path`.
fn collect_paths<'a>(node: &'a Node, paths: &mut Vec<&'a str>) {
    paths.extend(node.get("path").map(Node::text).filter(|text| !text.is_empty()));
    let fields = node.entries().iter().filter(|field| !matches!(field.key.text(), "helm" | "kustomize" | "syncSource"));
    for child in fields.map(|field| &field.value).chain(node.items()) {
        collect_paths(child, paths);
    }
}

/// A template's action may stand for any name. One at the start may stand for anything, and so tells nothing.
fn matching(survey: &Survey, top: &str, written: &str) -> Vec<String> {
    let mut parts = written.split("{{");
    let start = parts.next().unwrap_or_default().to_owned();
    let pattern = parts.fold(start, |pattern, part| pattern + "*" + part.split_once("}}").map_or("", |(_, rest)| rest));
    if written.starts_with("{{") {
        return Vec::new();
    } else if !glob::is_pattern(&pattern) {
        return vec![pattern];
    }
    let pattern = path::clean(&pattern);
    let (depth, start) = (pattern.split('/').count(), path::join(top, glob::split_fixed(&pattern).0));
    let files = survey.files_below(&start).map(|file| file[top.len()..].trim_start_matches('/'));
    let folders: BTreeSet<&str> =
        files.filter_map(|file| Some(&file[..file.match_indices('/').nth(depth - 1)?.0])).collect();
    folders.into_iter().filter(|folder| glob::matches_path(&pattern, folder)).map(str::to_owned).collect()
}
