//! Argo CD Applications and Flux Kustomizations, turned into builds.
//!
//! `objects` holds what the user's files define, `checkout` finds the repositories that those name, and `argocd` and
//! `flux` do to them what the controllers would.

pub mod argocd;
mod checkout;
mod edit;
mod flux;
mod glob;
mod objects;
mod workspace;

use std::sync::Arc;

use crate::secrets::Finished;

pub use checkout::SourceOverride;
pub use workspace::Workspace;

use base::{Context, Fault, Pos, Result, path};
use yaml::Node;

use crate::kustomize::build::{Builder, Output};
use checkout::Repositories;
use objects::{Object, Objects};

pub struct Request {
    /// Absolute paths. Each Application and Kustomization in them is rendered.
    pub files: Vec<String>,
    /// Files that only hold what those name.
    pub supporting_files: Vec<String>,
    /// If there are any, objects of other names are not rendered.
    pub names: Vec<String>,
    pub overrides: Vec<SourceOverride>,
}

/// The resources of each object in turn. `workspace` must be the world of the builder's run.
pub fn render(builder: &Builder, workspace: &Workspace, request: &Request) -> Result<Output> {
    let (wanted, supporting) = (&request.files, &request.supporting_files);
    let objects = Objects::read(builder.run, wanted.iter().chain(supporting))?;
    let chosen = choose(&objects, request)?;
    builder.in_folder(path::parent(&chosen[0].file), |home| {
        let repositories = Repositories { home, overrides: &request.overrides };
        let mut resources = Finished::default();
        for object in chosen {
            let rendered = match object.kind() {
                "Application" => argocd::render(&repositories, &object.open_spec(home)?),
                _ => flux::render(&flux::Cluster { repositories: &repositories, objects: &objects, workspace }, object),
            };
            resources.append(rendered.via(object.name_pos())?);
        }
        Ok(Output { resources, layer: Arc::default() })
    })
}

fn choose<'a>(objects: &'a Objects, request: &Request) -> Result<Vec<&'a Object>> {
    let listed = || objects.iter().filter(|object| request.files.contains(&object.file));
    if let Some(set) = listed().find(|object| object.is("argoproj.io", "ApplicationSet")) {
        return Err(
            unsupported(set.name_pos(), "an ApplicationSet").hint("`argocd appset generate` prints its Applications")
        );
    }
    let is_renderable = |object: &&Object| {
        object.is("argoproj.io", "Application") || object.is("kustomize.toolkit.fluxcd.io", "Kustomization")
    };
    let mut chosen: Vec<&Object> = listed().filter(is_renderable).collect();
    if chosen.is_empty() {
        let fault = fault!(NothingToRender, "the files hold no Argo CD Application and no Flux Kustomization");
        return Err(fault.hint("`overseal build` renders a folder with a kustomization.yaml"));
    }
    if let Some(name) = request.names.iter().find(|name| !chosen.iter().any(|object| object.name() == *name)) {
        let fault = fault!(NothingToRender, "no Application or Kustomization is named `{name}`");
        return Err(fault.suggest(name, chosen.iter().map(|object| object.name())));
    }
    chosen.retain(|object| request.names.is_empty() || request.names.iter().any(|name| name == object.name()));
    Ok(chosen)
}

fn unsupported(pos: Pos, what: &str) -> Fault {
    fault!(at pos, Unsupported, "{what} is not supported")
}

/// The `spec` of an object, less the fields that have no bearing on what is rendered.
fn spec_without(object: &Node, irrelevant: &[&str]) -> Result<Node> {
    let Some(mut spec) = object.get("spec").cloned() else {
        bail!(at object.pos, MissingField, "the field `spec` is missing");
    };
    irrelevant.iter().for_each(|key| drop(spec.remove(key)));
    Ok(spec)
}
