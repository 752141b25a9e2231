//! Applications and ApplicationSets as the units of a cluster.

use std::sync::Arc;

use base::{Code, Fault, Result};
use ecow::EcoString;
use yaml::Node;

use super::clusters::{Clusters, OWN_NAME, OWN_SERVER, is_cluster_secret};
use super::settings::CONFIG_MAP;
use super::{GROUP, Settings, set};
use crate::gitops::index::{Index, Query};
use crate::gitops::job::{Job, Made, Rendering, Shared};
use crate::gitops::objects::{Object, ObjectKey};
use crate::gitops::unit::Destination;
use crate::gitops::{Recipe, Unit, glob};
use crate::kustomize::build::Assembled;
use crate::model::resource::Resource;
use crate::secrets::SecretMode;

/// The unit that `object` declares, if it is one of Argo CD's.
pub fn declared_by(object: &Arc<Object>) -> Option<Unit> {
    if object.is(GROUP, "ApplicationSet") {
        let destination = Destination { cluster: EcoString::new(), namespace: object.shown_names().0 };
        return Some(Unit::new(Recipe::ApplicationSet, object, destination));
    } else if !object.is(GROUP, "Application") {
        return None;
    }
    let field =
        |key| object.root().at(&["spec", "destination", key]).filter(|it| !it.is_null()).map_or("", Node::shown);
    let cluster = match if field("server").is_empty() { field("name") } else { field("server").trim_end_matches('/') } {
        OWN_NAME | OWN_SERVER => "",
        other => other,
    };
    let destination = Destination { cluster: cluster.into(), namespace: field("namespace").into() };
    Some(Unit::new(Recipe::Application, object, destination))
}

pub fn render_application(job: &Job) -> Result<Made> {
    check_is_watched(job)?;
    let parts = super::assemble(job.repositories, &job.unit.declaration.open_spec(job.home())?, Settings::of(job))?;
    let mut made = join(job, parts)?;
    let cluster = &job.unit.destination.cluster;
    // Argo CD acts only on what is in its own cluster, which a Secret may give another name.
    let is_for_argo_cd =
        |object: &Arc<Object>| object.key.group == GROUP || object.name() == CONFIG_MAP || is_cluster_secret(object);
    let is_own =
        cluster.is_empty() || (made.objects.iter().any(is_for_argo_cd) && clusters(job)?.name_of(cluster).is_empty());
    if !is_own {
        made.objects.clear();
    }
    Ok(made)
}

pub fn render_set(job: &Job) -> Result<Made> {
    check_is_watched(job)?;
    let set = job.unit.declaration.open_spec(job.home())?;
    let clusters = match set.get("spec").is_some_and(set::reads_clusters) {
        true => job.wait_for_others().and_then(|()| clusters(job))?,
        false => Clusters::default(),
    };
    let namespace = job.unit.declaration.namespace();
    let mut generated = set::generate(job.repositories, &clusters, Settings::of(job), &set, namespace)?;
    let cause = generated.applications.is_empty().then(|| generated.left_out.pop()).flatten();
    for fault in generated.left_out {
        job.run.warn(fault.note(format!("{} is only partly rendered", job.unit.id)));
    }
    if let Some(cause) = cause {
        return Err(cause);
    }
    let resources = generated.applications.into_iter().map(Resource::new).collect::<Result<_>>()?;
    join(job, vec![Assembled { unfinished: job.home().unfinished(resources), layer: Arc::default() }])
}

/// Fetches an Application's sources ahead of its turn.
pub fn fetch_sources(job: &Job) -> Result<()> {
    if job.unit.recipe != Recipe::Application {
        return Ok(());
    }
    check_is_watched(job)?;
    super::obtain_sources(job.repositories, &job.unit.declaration.open_spec(job.home())?, Settings::of(job))
}

pub(super) fn join(job: &Job, parts: Vec<Assembled>) -> Result<Made> {
    let mut all = Made::default();
    for part in parts {
        // A chart that another unit has loaded is not read again.
        job.note_layer(&part.layer, &str::to_owned);
        let made = job.made(part, |unfinished| unfinished.finish(job.home().secrets()))?;
        all.objects.extend(made.objects);
        all.resources.append(made.resources);
        all.layers.extend(made.layers.into_iter().filter(|layer| !layer.folder.is_empty()));
    }
    Ok(all)
}

fn clusters(job: &Job) -> Result<Clusters> {
    let (mut clusters, mode) = (Clusters::default(), job.shared.options.secrets);
    for secret in job.find_all("", "Secret", is_cluster_secret) {
        let opened = match mode {
            SecretMode::Decrypt => secret.open(job.home()),
            _ => Ok(secret.root().clone()),
        };
        // Often only the login is encrypted, and that is not needed.
        let unless_locked =
            |fault: Fault| if fault.code == Code::SopsNoKey { Ok(secret.root().clone()) } else { Err(fault) };
        clusters.add(job.run, mode, &opened.or_else(unless_locked)?);
    }
    Ok(clusters)
}

/// Argo CD reads Applications and sets in its own namespace, which has the project `default`, and in those that its
/// settings add.
fn check_is_watched(job: &Job) -> Result<()> {
    let namespace = job.unit.declaration.namespace();
    let has_project = |namespace| job.find(GROUP, "AppProject", namespace, "default").is_some();
    let is_added = |settings: Arc<Object>| {
        let mut patterns = settings.root().text_at(&["data", "application.namespaces"]).split(',').map(str::trim);
        // A pattern between slashes is a regular expression, and is assumed to match.
        patterns.any(|pattern| pattern.starts_with('/') || glob::matches_text(pattern, namespace))
    };
    if job.shared.is_one_level
        || has_project(namespace)
        || !has_project("")
        || job.find("", "ConfigMap", namespace, CONFIG_MAP).is_some()
        || job.find("", "ConfigMap", "", "argocd-cmd-params-cm").is_some_and(is_added)
        || !job.find_all(GROUP, "ArgoCD", |_| true).is_empty()
    {
        return Ok(());
    }
    let fault =
        fault!(NotWatched, "Argo CD does not look for Applications in the namespace `{}`", job.unit.id.namespace);
    Err(fault.hint("if `application.namespaces` lists it, give the ConfigMap `argocd-cmd-params-cm` with `--with`"))
}

/// Gives each cluster one name, whether an Application says `name` or `server`, and the entry Argo CD's namespace.
pub fn settle_destinations(shared: &Shared, index: &Index, units: &mut [(Unit, Arc<Rendering>)]) {
    let mut clusters = Clusters::default();
    for secret in index.answer(&Query::All(ObjectKey::new("", "Secret", "", ""), is_cluster_secret), &Object::empty()) {
        clusters.add(shared.run, shared.options.secrets, secret.root());
    }
    for (unit, rendering) in units {
        match unit.recipe {
            Recipe::Application => unit.destination.cluster = clusters.name_of(&unit.destination.cluster).into(),
            Recipe::Entry(_) => {
                unit.destination.namespace = super::entry::namespace(&rendering.made.objects).unwrap_or_default()
            }
            _ => {}
        }
    }
}
