//! A cluster's units, once they are rendered.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use base::{Fault, path};
use rustc_hash::{FxHashMap, FxHashSet};
use yaml::{Node, printed};

use super::index::Owner;
use super::job::{Rendering, Shared};
use super::objects::ObjectKey;
use super::{Cluster, Recipe, State, Unit, UnitId, UnsetVariables};
use crate::host::{Diagnostic, Run, Severity};
use crate::kustomize::load::Layer;
use crate::model::resource::Resource;
use crate::secrets::Finished;

#[derive(Clone)]
pub struct RenderedCluster {
    pub cluster: Cluster,
    /// Each stands after its owner.
    pub units: Vec<RenderedUnit>,
    /// Warnings about the whole cluster: two owners send different content to one place.
    pub warnings: Vec<Fault>,
    /// What only `check` reports: a missing or circular `dependsOn`, or two owners of identical objects.
    pub findings: Vec<Fault>,
    settings: Settings,
}

#[derive(Clone)]
pub struct RenderedUnit {
    pub unit: Unit,
    pub state: State,
    /// Empty unless the unit is rendered. An object that has two owners is only with the first.
    pub resources: Finished,
    pub(super) rendering: Arc<Rendering>,
}

/// What every unit depends on beside its inputs, with paths from the repository's top.
#[derive(Clone, PartialEq)]
struct Settings {
    kube_version: String,
    api_versions: Vec<String>,
    unset_variables: UnsetVariables,
    overrides: Vec<(String, String)>,
}

impl Settings {
    fn of(Shared { options, repository, cluster, .. }: &Shared) -> Settings {
        let folder = |folder: &String| match path::is_within(folder, &repository.top) {
            true => path::relative(folder, &repository.top),
            false => folder.clone(),
        };
        Settings {
            kube_version: options.helm.kube_version.clone(),
            api_versions: options.helm.api_versions.clone(),
            unset_variables: cluster.unset_variables,
            overrides: repository.overrides.iter().map(|it| (it.source.clone(), folder(&it.folder))).collect(),
        }
    }
}

impl RenderedUnit {
    /// Why the unit is not rendered, unless it is just suspended.
    pub fn fault(&self) -> Option<&Fault> {
        self.rendering.fault.as_ref()
    }

    pub fn warnings(&self) -> &[Fault] {
        &self.rendering.warnings
    }

    /// What each of its kustomize builds read.
    pub fn layers(&self) -> &[Arc<Layer>] {
        &self.rendering.made.layers
    }

    /// The absolute path of each file and folder that it read, listed or looked for, in no order.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.rendering.inputs.paths.iter().map(String::as_str)
    }

    /// The cluster's objects that it read. Their secret values are marked, but not hidden.
    pub fn objects_read(&self) -> impl Iterator<Item = &Node> {
        self.rendering.inputs.reads.iter().flat_map(|read| &read.found).map(|object| object.root())
    }

    /// Whether this result was reused from the earlier render, so that nothing in it can differ.
    pub fn is_reused_from(&self, earlier: &RenderedUnit) -> bool {
        Arc::ptr_eq(&self.rendering, &earlier.rendering) && self.resources.len() == earlier.resources.len()
    }

    /// Its warnings, and then its fault. That is a warning too in the states that are `tolerated`.
    pub fn diagnostics(&self, run: &Run, tolerated: &[State]) -> Vec<Diagnostic> {
        let mut all: Vec<_> = self.warnings().iter().map(|fault| run.diagnostic(fault, Severity::Warning)).collect();
        if let Some(mut fault) = self.fault().cloned() {
            if !matches!(self.unit.recipe, Recipe::Overlay(_) | Recipe::Entry(_)) {
                fault = fault.note(format!("{} is not rendered", self.unit.id));
            }
            let severity = if self.state == State::Skipped || tolerated.contains(&self.state) {
                Severity::Warning
            } else {
                Severity::Error
            };
            all.push(run.diagnostic(&fault, severity));
        }
        all
    }
}

impl RenderedCluster {
    pub(super) fn new(shared: &Shared, units: Vec<(Unit, Arc<Rendering>)>) -> RenderedCluster {
        let unit = |(unit, rendering): (Unit, Arc<Rendering>)| RenderedUnit {
            unit,
            state: rendering.state,
            resources: rendering.made.resources.clone(),
            rendering,
        };
        let mut rendered = RenderedCluster {
            cluster: shared.cluster.clone(),
            units: units.into_iter().map(unit).collect(),
            warnings: Vec::new(),
            findings: Vec::new(),
            settings: Settings::of(shared),
        };
        if !shared.is_one_level {
            rendered.keep_first_owners();
        }
        rendered
    }

    /// Fails with the first fault that a missing key caused, so that the caller can render again without keys.
    pub fn unless_a_key_is_missing(self) -> Result<RenderedCluster, Fault> {
        match self.units.iter().filter_map(RenderedUnit::fault).find(|fault| fault.code == base::Code::SopsNoKey) {
            Some(fault) => Err(fault.clone()),
            None => Ok(self),
        }
    }

    pub(super) fn has_settings_of(&self, shared: &Shared) -> bool {
        self.settings == Settings::of(shared)
    }

    /// Keeps the units of these names, with all that they make. Failed units are kept too if a name is not found.
    pub(super) fn keep_named(&mut self, names: &[String]) {
        if names.is_empty() {
            return;
        }
        let has_all = names.iter().all(|name| self.units.iter().any(|it| it.unit.id.name == *name));
        let mut kept: FxHashSet<UnitId> = FxHashSet::default();
        self.units.retain(|RenderedUnit { unit, state, .. }| {
            let is_named = names.iter().any(|name| unit.id.name == *name);
            let is_kept = is_named || unit.owner.as_ref().is_some_and(|owner| kept.contains(owner));
            if is_kept {
                kept.insert(unit.id.clone());
            }
            is_kept || (!has_all && matches!(state, State::Failed | State::NeedsKey))
        });
    }

    fn keep_first_owners(&mut self) {
        let all = self.units.iter().flat_map(|unit| unit.resources.iter());
        let without_namespace: FxHashSet<_> = all.filter_map(kind_without_namespace).collect();
        let mut order: Vec<usize> = (0..self.units.len()).collect();
        order.sort_by_cached_key(|&at| Owner::of(&self.units[at].unit));
        let (mut first, mut dropped) = (FxHashMap::default(), FxHashSet::default());
        for at in order {
            let RenderedUnit { unit, resources, .. } = &self.units[at];
            for (number, resource) in resources.iter().enumerate().filter(|(_, it)| !it.id().name.is_empty()) {
                let id = resource.id().borrow();
                let has_namespace = !id.is_cluster_scoped && !without_namespace.contains(&(id.group, id.kind));
                let key = ObjectKey::of(resource.root(), if has_namespace { &unit.destination.namespace } else { "" });
                match first.entry((&unit.destination.cluster, key)) {
                    Entry::Vacant(free) => _ = free.insert((&unit.id, resource)),
                    // A name that is redacted may stand for several.
                    Entry::Occupied(_) if resource.clear_name().is_none() && id.name.contains(yaml::REDACTED) => {}
                    Entry::Occupied(taken) if taken.get().0 == &unit.id => _ = dropped.insert((at, number)),
                    Entry::Occupied(taken) => {
                        dropped.insert((at, number));
                        let (differs, fault) = two_owners(*taken.get(), (&unit.id, resource));
                        // An entry only starts the cluster, and an Application may well go on to manage its objects.
                        // Releases of one chart share its CRDs, which helm installs once and never deletes.
                        let is_shared = unit.recipe == Recipe::HelmRelease && id.kind == "CustomResourceDefinition";
                        if differs || !(taken.get().0.kind == "Entry" || is_shared) {
                            if differs { &mut self.warnings } else { &mut self.findings }.push(fault);
                        }
                    }
                }
            }
        }
        for (at, unit) in self.units.iter_mut().enumerate().filter(|_| !dropped.is_empty()) {
            let mut numbers = 0..;
            unit.resources.retain(|_| numbers.next().is_some_and(|number| !dropped.contains(&(at, number))));
        }
    }
}

/// The group and kind that `resource` defines, if it is the CRD of a kind without namespaces.
fn kind_without_namespace(resource: &Resource) -> Option<(&str, &str)> {
    let spec = resource.root().get("spec").filter(|_| resource.id().kind == "CustomResourceDefinition")?;
    (spec.text_at(&["scope"]) == "Cluster").then(|| (spec.text_at(&["group"]), spec.text_at(&["names", "kind"])))
}

/// Whether the two differ in more than the labels that name their owners, and what to tell about them.
fn two_owners((first, kept): (&UnitId, &Resource), (second, dropped): (&UnitId, &Resource)) -> (bool, Fault) {
    let content = |resource: &Resource| {
        let mut root = resource.root().clone();
        if let Some(labels) = root.at_mut(&["metadata", "labels"]).and_then(Node::entries_mut) {
            labels.retain(|label| !super::flux::is_owner_label(label.key.text()));
        }
        printed::canonical(&root).ok()
    };
    let is_sealed = kept.root().get("sops").is_some();
    let differs = !is_sealed && content(kept) != content(dropped);
    let what = if differs { "send different content for" } else { "both own" };
    let fault = fault!(at dropped.pos(), TwoOwners, "{first} and {second} {what} {}", dropped.describe());
    let fault = fault.in_resource(dropped.describe()).note_at(kept.pos(), format!("the version from {first} is shown"));
    (differs, fault.hint("in a cluster they overwrite each other in turn; let one of them own it"))
}
