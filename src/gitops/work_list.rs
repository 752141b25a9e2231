//! Renders a cluster: every unit that is ready, again and again, until nothing changes.
//!
//! The units of one round all see the same index, so the result does not depend on threads. After each round their
//! objects enter the index. A unit is rendered again only if its declaration, or an object that it asked for, changed.

use std::collections::BTreeSet;
use std::sync::Arc;

use base::Result;
use ecow::EcoString;
use rustc_hash::{FxHashMap, FxHashSet};

use super::index::{Index, Owner};
use super::job::{Rendering, Shared};
use super::objects::{self, Object, ObjectKey, Origin};
use super::{
    Cluster, Earlier, Recipe, RenderedCluster, RenderedUnit, Repository, State, Unit, UnitId, argocd, flux, recipes,
};
use crate::kustomize::build::Builder;
use crate::secrets::{SecretMode, envelope_behind};

const MAX_UNITS: usize = 100_000;
/// Only units that keep undoing each other's output come near this.
const MAX_CHANGES: u32 = 100;
const ENTRY: usize = 0;

struct Slot {
    unit: Unit,
    /// Absent until the unit is rendered, and once nothing declares it.
    rendering: Option<Arc<Rendering>>,
    /// Its objects in the index.
    published: Vec<Arc<Object>>,
    changes: u32,
}

struct WorkList<'a> {
    shared: &'a Shared<'a>,
    earlier: Option<(Earlier<'a>, FxHashMap<&'a UnitId, &'a RenderedUnit>)>,
    index: Index,
    slots: Vec<Slot>,
    by_declaration: FxHashMap<ObjectKey, usize>,
    /// The units that have asked for a kind and a name. The name is empty for all of the kind.
    readers: FxHashMap<(EcoString, EcoString), FxHashSet<usize>>,
    ready: BTreeSet<usize>,
    waiting: BTreeSet<usize>,
    /// The entry, or the Kustomization whose build has taken its place.
    root: usize,
}

/// Renders all units of a cluster. Their faults are in the result; this fails only where nothing can be rendered.
pub fn render(
    builder: &Builder,
    repository: &Repository,
    cluster: &Cluster,
    earlier: Option<Earlier>,
) -> Result<RenderedCluster> {
    let shared = Shared::new(builder, repository, cluster)?;
    let earlier = earlier.filter(|earlier| earlier.cluster.has_settings_of(&shared));
    let mut list = WorkList {
        shared: &shared,
        earlier: earlier.map(|it| (it, it.cluster.units.iter().map(|unit| (&unit.unit.id, unit)).collect())),
        index: Index::default(),
        slots: vec![Slot::new(Unit::of_folder(Recipe::Entry(cluster.entry.clone()), &cluster.name))],
        by_declaration: FxHashMap::default(),
        readers: FxHashMap::default(),
        ready: BTreeSet::from([ENTRY]),
        waiting: BTreeSet::new(),
        root: ENTRY,
    };
    let mut given = Vec::new();
    for file in &cluster.with {
        given.extend(objects::read_file(builder.run, file)?.into_iter().map(Arc::new));
    }
    list.index.insert_files(&given, false);
    while !list.ready.is_empty() || !list.waiting.is_empty() {
        list.run_round();
        if list.slots.len() > MAX_UNITS {
            bail!(Limit, "the cluster `{}` has more than the limit of 100,000 units", cluster.name);
        }
    }
    let mut units = list.in_order();
    argocd::settle_destinations(&shared, &list.index, &mut units);
    let mut rendered = RenderedCluster::new(&shared, units);
    rendered.findings.extend(flux::findings(&rendered.units));
    rendered.keep_named(&repository.names);
    Ok(rendered)
}

/// Faults are left to the rendering, which asks for the same sources.
pub fn fetch_sources(shared: &Shared, index: &Index, units: &[&Unit]) {
    if let Some(host) = shared.services.remotes.host().filter(|host| !host.policy().offline && units.len() > 1) {
        let units: Vec<_> = units.iter().filter(|unit| !unit.is_suspended()).collect();
        host.for_each_concurrently(units.len(), &|at| {
            _ = shared.with_job(units[at], index, true, recipes::fetch_sources)
        });
    }
}

impl Slot {
    fn new(unit: Unit) -> Slot {
        Slot { unit, rendering: None, published: Vec::new(), changes: 0 }
    }
}

impl WorkList<'_> {
    fn run_round(&mut self) {
        let may_wait = !self.ready.is_empty();
        // What the entry's bare build declares may change under its own Kustomization, so that one goes first.
        let may_replace =
            |at: &usize| self.root == ENTRY && flux::may_replace_entry(self.shared, &self.slots[*at].unit);
        let candidates = if may_wait { &self.ready } else { &self.waiting };
        let batch: Vec<usize> = match candidates.iter().copied().find(may_replace) {
            Some(first) => vec![first],
            None => candidates.iter().copied().collect(),
        };
        for at in &batch {
            self.ready.remove(at);
            self.waiting.remove(at);
        }
        let units: Vec<&Unit> = batch.iter().map(|&at| &self.slots[at].unit).collect();
        let reused = self.shared.run.map_parallel(&units, |unit| self.reuse(unit));
        let fresh: Vec<&Unit> =
            units.iter().zip(&reused).filter(|(_, it)| it.is_none()).map(|(unit, _)| *unit).collect();
        fetch_sources(self.shared, &self.index, &fresh);
        let render = |unit: &&Unit| Arc::new(self.shared.render(unit, &self.index, may_wait, recipes::render));
        let mut fresh = self.shared.run.map_long_jobs(&fresh, render).into_iter();
        let renderings = reused.into_iter().filter_map(|reused| reused.or_else(|| fresh.next()));

        let mut changed = Vec::new();
        for (&at, rendering) in batch.iter().zip(renderings) {
            self.accept(at, rendering, &mut changed);
        }
        if let Some(&at) = batch.iter().find(|&&at| self.root == ENTRY && self.replaces_entry(at)) {
            self.replace_entry(at, &mut changed);
        }
        self.follow(changed);
    }

    /// What the unit gave in the earlier render, if nothing that it depends on has changed.
    fn reuse(&self, unit: &Unit) -> Option<Arc<Rendering>> {
        let (earlier, units) = self.earlier.as_ref()?;
        let RenderedUnit { unit: before, rendering, .. } = units.get(&unit.id)?;
        let is_unchanged = rendering.state == State::Rendered
            && self.are_same(&unit.declaration, &before.declaration)
            && self.index.confirms(&rendering.inputs.reads, &unit.declaration, |new, old| self.are_same(new, old))
            && rendering.inputs.are_unchanged(earlier.has_changed);
        is_unchanged.then(|| rendering.clone())
    }

    /// Redacted values all read alike, so between two renders it is their ciphertexts that tell.
    fn are_same(&self, new: &Object, old: &Object) -> bool {
        let envelopes = |object: &Object| {
            let mut all = Vec::new();
            object.root().for_each_scalar(&mut |scalar| all.extend(envelope_behind(self.shared.run, scalar)));
            all
        };
        let may_hide_change = self.shared.options.secrets == SecretMode::Redact && !std::ptr::eq(new, old);
        new.is_same_as(old) && !(may_hide_change && envelopes(new) != envelopes(old))
    }

    fn accept(&mut self, at: usize, mut rendering: Arc<Rendering>, changed: &mut Vec<ObjectKey>) {
        for read in &rendering.inputs.reads {
            let ObjectKey { kind, name, .. } = read.query.key();
            self.readers.entry((kind.clone(), name.clone())).or_default().insert(at);
        }
        let slot = &mut self.slots[at];
        if rendering.inputs.waits {
            self.waiting.insert(at);
        } else if slot.changes == MAX_CHANGES {
            // Its objects stay as they are, so that the units which read them stop being rendered again.
            let id = &slot.unit.id;
            let fault =
                fault!(at slot.unit.declared_at(), Cycle, "{id} keeps changing the objects that it is made from");
            rendering = Arc::new(Rendering::failed(fault));
        } else {
            slot.changes += u32::from(!slot.published.is_empty() || !rendering.made.objects.is_empty());
            self.publish(at, rendering.made.objects.clone(), changed);
        }
        self.slots[at].rendering = Some(rendering);
    }

    /// Puts `objects` in place of the unit's earlier ones.
    fn publish(&mut self, at: usize, objects: Vec<Arc<Object>>, changed: &mut Vec<ObjectKey>) {
        let slot = &mut self.slots[at];
        let owner = Owner::of(&slot.unit);
        for object in &slot.published {
            self.index.remove(&owner, &object.key);
        }
        for object in &objects {
            self.index.insert(&owner, object);
        }
        changed.extend(slot.published.iter().chain(&objects).map(|object| object.key.clone()));
        slot.published = objects;
    }

    fn replaces_entry(&self, at: usize) -> bool {
        let Slot { unit, rendering: Some(rendering), .. } = &self.slots[at] else { return false };
        unit.recipe == Recipe::FluxKustomization
            && rendering.state == State::Rendered
            && (rendering.builds_entry || flux::is_bootstrap(unit))
    }

    fn replace_entry(&mut self, at: usize, changed: &mut Vec<ObjectKey>) {
        let Slot { unit, rendering, .. } = &self.slots[at];
        let read = rendering.iter().flat_map(|rendering| &rendering.inputs.reads).flat_map(|read| &read.found);
        for object in read.chain([&unit.declaration]).filter(|object| !matches!(object.origin, Origin::File(_))) {
            self.index.insert(&Owner::Bootstrap, object);
        }
        self.root = at;
        self.retire(ENTRY, changed);
    }

    fn retire(&mut self, at: usize, changed: &mut Vec<ObjectKey>) {
        self.ready.remove(&at);
        self.waiting.remove(&at);
        self.slots[at].rendering = None;
        self.publish(at, Vec::new(), changed);
    }

    /// Queues the units that the changed objects declare or are read by, and removes those that are no longer declared.
    fn follow(&mut self, mut changed: Vec<ObjectKey>) {
        let (mut names, mut next) = (FxHashSet::default(), 0);
        while let Some(key) = changed.get(next).cloned() {
            next += 1;
            let declaration = self.index.get(&key).filter(|object| !matches!(object.origin, Origin::File(_)));
            match (declaration.and_then(recipes::declared_by), self.by_declaration.get(&key).copied()) {
                (Some(unit), Some(at)) => {
                    let slot = &mut self.slots[at];
                    if slot.rendering.is_none() || !unit.declaration.is_same_as(&slot.unit.declaration) {
                        self.ready.insert(at);
                    }
                    slot.unit = unit;
                }
                (Some(unit), None) => {
                    self.by_declaration.insert(key.clone(), self.slots.len());
                    self.ready.insert(self.slots.len());
                    self.slots.push(Slot::new(unit));
                }
                (None, Some(at)) => self.retire(at, &mut changed),
                (None, None) => {}
            }
            names.insert((key.kind.clone(), EcoString::new()));
            names.insert((key.kind, key.name));
        }
        let readers: FxHashSet<usize> =
            names.iter().filter_map(|name| self.readers.get(name)).flatten().copied().collect();
        for at in readers {
            let Slot { unit, rendering, .. } = &self.slots[at];
            let holds = |it: &Rendering| self.index.confirms(&it.inputs.reads, &unit.declaration, Object::is_same_as);
            if rendering.as_deref().is_some_and(|it| !holds(it)) {
                self.ready.insert(at);
            }
        }
    }

    /// Each unit after its owner. Units that only each other declare are not part of the cluster.
    fn in_order(&self) -> Vec<(Unit, Arc<Rendering>)> {
        let (mut units, mut seen) = (Vec::new(), FxHashSet::from_iter([self.root]));
        let mut pending = vec![(self.root, None)];
        while let Some((at, owner)) = pending.pop() {
            let Slot { unit, rendering: Some(rendering), published, .. } = &self.slots[at] else { continue };
            units.push((Unit { owner, ..unit.clone() }, rendering.clone()));
            let children = published.iter().rev().filter_map(|object| self.by_declaration.get(&object.key));
            pending.extend(children.filter(|child| seen.insert(**child)).map(|&child| (child, Some(unit.id.clone()))));
        }
        units
    }
}
