//! A source that is a folder of plain manifests.

use base::{Context, Result, holds};
use serde::Deserialize;
use yaml::printed::read_detached;
use yaml::{Node, Text};

use super::source::is_zero;
use super::{Site, SourceJob, manifests};
use crate::gitops::checkout::walk;
use crate::gitops::{glob, unsupported};
use crate::host::{Boundary, File, FileKind};
use crate::kustomize::build::Assembled;
use crate::kustomize::load::Loader;

const SKIP_MARK: &str = "+argocd:skip-file-rendering";

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct DirectorySource {
    recurse: bool,
    include: Text,
    exclude: Text,
    disable_extension_filter: bool,
    jsonnet: Option<Node>,
    #[serde(skip)]
    passes_over_json: bool,
}

pub fn render(job: &SourceJob, options: &DirectorySource, site: &Site) -> Result<Assembled> {
    if let Some(jsonnet) = options.jsonnet.as_ref().filter(|jsonnet| !is_zero(jsonnet)) {
        return Err(unsupported(jsonnet.pos, "Jsonnet"));
    }
    [&options.include, &options.exclude].into_iter().try_for_each(|pattern| glob::check(pattern).at(pattern.pos))?;
    let builder = job.builder();
    site.enter(&builder, |folder| {
        let paths = options.files(folder, site)?;
        let documents = folder.run.map_parallel(&paths, |path| documents(folder, path, options.passes_over_json));
        manifests::assemble(&builder, folder, &documents.into_iter().collect::<Result<Vec<_>>>()?.concat())
    })
}

impl DirectorySource {
    /// An entry is applied by hand, and may be the top of the repository, where other tools keep their JSON files.
    pub fn of_entry(recurse: bool) -> DirectorySource {
        DirectorySource { recurse, passes_over_json: true, ..DirectorySource::default() }
    }

    fn files(&self, loader: &Loader, site: &Site) -> Result<Vec<String>> {
        let files = loader.run.files;
        let mut paths = Vec::new();
        walk(files, &loader.path, &mut |child| {
            if child.kind != Some(FileKind::Folder) && self.selects(&child.relative) {
                if child.relative.ends_with(".jsonnet") {
                    let fault = fault!(Unsupported, "`{}` is Jsonnet, which is not supported", child.relative);
                    return Err(fault.hint("`exclude` leaves it out"));
                }
                let found = site.checkout.locate(files, &loader.path, &child.relative)?;
                paths.extend(found.filter(|found| found.kind == FileKind::File).map(|found| found.path));
            }
            Ok(self.recurse)
        })?;
        Ok(paths)
    }

    fn selects(&self, name: &str) -> bool {
        let is_manifest = [".yaml", ".yml", ".json", ".jsonnet"].iter().any(|ending| name.ends_with(ending));
        (is_manifest || self.disable_extension_filter)
            && (self.include.is_empty() || glob::matches_text(&self.include, name))
            && !glob::matches_text(&self.exclude, name)
    }
}

/// As in Argo CD, a YAML file that neither starts with a manifest nor looks like one is skipped.
fn documents(loader: &Loader, path: &str, passes_over_json: bool) -> Result<Vec<Node>> {
    let bytes = loader.run.files.read(path)?;
    // A file that is not text is left for the reader to complain of.
    let text = yaml::decode_text(bytes.clone());
    let content = text.as_ref().map_or(&bytes[..], |text| text.as_bytes());
    let starts_with_manifest = || {
        let documents = text.clone().and_then(read_detached).unwrap_or_default();
        documents.iter().find(|it| !it.is_null()).is_some_and(|first| !first.text_at(&["kind"]).is_empty())
    };
    let is_manifest = (path.ends_with(".json") && !passes_over_json)
        || ["apiVersion:", "kind:", "metadata:"].into_iter().all(|key| holds(content, key))
        || starts_with_manifest();
    if holds(content, SKIP_MARK) || !is_manifest {
        return Ok(Vec::new());
    }
    loader.record_file(path.to_owned());
    loader.secrets().documents(File { path: path.to_owned(), bytes })
}
