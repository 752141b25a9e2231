//! A source that is a folder of plain manifests.

use base::{Context, Result, holds};
use serde::Deserialize;
use yaml::printed::read_detached;
use yaml::{Node, Text};

use super::{Job, Site, without_repetitions};
use crate::gitops::checkout::walk;
use crate::gitops::{glob, unsupported};
use crate::host::{File, FileKind};
use crate::kustomize::load::Loader;
use crate::model::resource::{Resource, StepKind, resources_from_documents};
use crate::secrets::Finished;

const SKIP_MARK: &str = "+argocd:skip-file-rendering";
/// Starts the name that a resource with only `generateName` has during the build. No real name can.
const UNNAMED: &str = "(unnamed) ";

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct DirectorySource {
    recurse: bool,
    include: Text,
    exclude: Text,
    disable_extension_filter: bool,
    jsonnet: Option<Node>,
}

pub fn render(job: &Job, options: &DirectorySource, site: &Site) -> Result<Finished> {
    if let Some(jsonnet) = options.jsonnet.as_ref().filter(|jsonnet| !jsonnet.entries().is_empty()) {
        return Err(unsupported(jsonnet.pos, "Jsonnet"));
    }
    [&options.include, &options.exclude].into_iter().try_for_each(|pattern| glob::check(pattern).at(pattern.pos))?;
    let builder = job.builder();
    site.enter(&builder, |folder| {
        let paths = options.files(folder, site)?;
        let mut resources = Vec::new();
        for documents in folder.run.map_parallel(&paths, |path| manifests(folder, path)) {
            let mut documents = documents?;
            documents.iter_mut().for_each(name_if_unnamed);
            resources.extend(resources_from_documents(documents)?);
        }
        let mut assembled = builder.assemble_resources(folder, without_repetitions(folder.run, resources))?;
        remove_stand_in_names(&mut assembled.unfinished.resources)?;
        Ok(builder.finish(assembled)?.resources)
    })
}

impl DirectorySource {
    fn files(&self, loader: &Loader, site: &Site) -> Result<Vec<String>> {
        let world = loader.run.files;
        let mut paths = Vec::new();
        walk(world, &loader.path, &mut |child| {
            if child.kind != Some(FileKind::Folder) && self.selects(&child.relative) {
                if child.relative.ends_with(".jsonnet") {
                    let fault = fault!(Unsupported, "`{}` is Jsonnet, which is not supported", child.relative);
                    return Err(fault.hint("`exclude` leaves it out"));
                }
                let found = site.checkout.locate(world, &loader.path, &child.relative)?;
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

/// As in Argo CD, a file that neither is nor looks like a manifest is passed over.
fn manifests(loader: &Loader, path: &str) -> Result<Vec<Node>> {
    let bytes = loader.run.files.read(path)?;
    let has_kind = || {
        let documents = yaml::decode_text(bytes.clone()).and_then(read_detached);
        documents.is_ok_and(|documents| documents.iter().any(|document| document.get("kind").is_some()))
    };
    let is_manifest = ["apiVersion", "kind", "metadata"].into_iter().all(|key| holds(&bytes, key)) || has_kind();
    if holds(&bytes, SKIP_MARK) || !is_manifest {
        return Ok(Vec::new());
    }
    loader.secrets().documents(File { path: path.to_owned(), bytes })
}

/// A hook often leaves its name to the API server, but a build tells resources apart by name.
fn name_if_unnamed(document: &mut Node) {
    let is_unnamed = |metadata: &&mut Node| metadata.get("name").is_none() && metadata.get("generateName").is_some();
    if let Some(metadata) = document.get_mut("metadata").filter(is_unnamed) {
        metadata.set("name", Node::string(format!("{UNNAMED}{}", metadata.pos.to_bits()), metadata.pos));
    }
}

fn remove_stand_in_names(resources: &mut [Resource]) -> Result<()> {
    for resource in resources.iter_mut().filter(|resource| resource.id().name.starts_with(UNNAMED)) {
        resource.edit(StepKind::Output.at(resource.pos()), |root| {
            root.get_mut("metadata").and_then(|metadata| metadata.remove("name"));
            Ok(())
        })?;
    }
    Ok(())
}
