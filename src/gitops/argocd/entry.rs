//! The folder that an Argo CD cluster starts from. It is rendered as a source without options.

use std::collections::BTreeSet;
use std::sync::Arc;

use base::{Code, Pos, Result, path};
use ecow::EcoString;
use yaml::Node;

use super::clusters::USUAL_NAMESPACE;
use super::{GROUP, Settings, discovery, units};
use crate::gitops::flux;
use crate::gitops::job::{Job, Made};
use crate::gitops::objects::{Object, Origin};
use crate::kustomize::config::KUSTOMIZATION_FILE_NAMES;

/// Renders an entry as Argo CD would if it is Argo CD's, and otherwise leaves it to `as_flux`.
pub fn render_entry(job: &Job, folder: &str, as_flux: fn(&Job, &str) -> Result<Made>) -> Result<Made> {
    let names = job.run.files.list(folder)?;
    let has = |name: &str| names.iter().any(|own| own == name);
    let declares_units = |name: &String| {
        let is_yaml = name.ends_with(".yaml") || name.ends_with(".yml");
        is_yaml && job.run.files.read(&path::join(folder, name)).is_ok_and(|bytes| discovery::holds_units(&bytes))
    };
    let is_ours = |made: &Made| namespace(&made.objects).is_some();
    let has_kustomization = KUSTOMIZATION_FILE_NAMES.into_iter().any(has);
    let mut made = if !has_kustomization && has("Chart.yaml") {
        render(job, folder, false)?
    } else if !has_kustomization && names.iter().any(declares_units) {
        Some(render(job, folder, false)?).filter(is_ours).map_or_else(|| as_flux(job, folder), Ok)?
    } else {
        // Only the output shows which tool the entry belongs to. A Flux build would label it, and refuse charts and
        // links.
        match as_flux(job, folder) {
            Ok(made) if !is_ours(&made) => made,
            Ok(_) => render(job, folder, true)?,
            Err(fault) => match render(job, folder, true) {
                Ok(made) if is_ours(&made) => made,
                Err(own) if fault.code == Code::HelmDisabled => return Err(own),
                _ => return Err(fault),
            },
        }
    };
    if let Some(namespace) = namespace(&made.objects) {
        let placed = made.objects.iter().map(|object| Object::new(object.root().clone(), &namespace, Origin::Rendered));
        made.objects = default_projects(&made.objects).chain(placed).map(Arc::new).collect();
    }
    Ok(made)
}

/// A plain folder that has no unit at its top is read with all below it.
fn render(job: &Job, folder: &str, recurse: bool) -> Result<Made> {
    let (top, settings) = (&job.shared.repository.top, Settings::of(job));
    units::join(job, vec![super::assemble_entry(job.repositories, top, folder, recurse, settings)?])
}

/// Argo CD's own namespace, if `objects` are those of an entry of Argo CD's and not of Flux's.
pub(super) fn namespace(objects: &[Arc<Object>]) -> Option<EcoString> {
    let mut own = declarations(objects).peekable();
    own.peek().filter(|_| objects.iter().all(|object| flux::declared_by(object).is_none()))?;
    Some(own.map(|object| &object.key.namespace).find(|it| !it.is_empty()).cloned().unwrap_or(USUAL_NAMESPACE.into()))
}

fn declarations(objects: &[Arc<Object>]) -> impl Iterator<Item = &Arc<Object>> {
    objects.iter().filter(|object| object.is(GROUP, "Application") || object.is(GROUP, "ApplicationSet"))
}

/// Argo CD makes the project `default` in its own namespace, and it is taken to run wherever the entry's units are.
/// Where one does not say, that may also be the namespace that it deploys to.
fn default_projects(objects: &[Arc<Object>]) -> impl Iterator<Item = Object> {
    let mut namespaces = BTreeSet::new();
    for object in declarations(objects) {
        match object.namespace() {
            "" => namespaces.extend([USUAL_NAMESPACE, object.root().text_at(&["spec", "destination", "namespace"])]),
            own => namespaces.extend([own]),
        }
    }
    let text = |text: &str| Node::string(text, Pos::NONE);
    let metadata = Node::map([("name", text("default"))], Pos::NONE);
    let fields = [("apiVersion", text("argoproj.io/v1alpha1")), ("kind", text("AppProject")), ("metadata", metadata)];
    let project = Node::map(fields, Pos::NONE);
    namespaces.into_iter().filter(|it| !it.is_empty()).map(move |it| Object::new(project.clone(), it, Origin::Rendered))
}
