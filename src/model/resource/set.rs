//! An ordered set of resources, indexed so that adding and finding one take constant time.

use std::hash::BuildHasher;
use std::ops::Index;

use base::{Fault, Result};
use rustc_hash::{FxBuildHasher, FxHashMap};
use yaml::Node;

use super::{IdRef, Resource};

/// Bases that each list the next one twice double their resources at every level.
const MAX_RESOURCES: usize = 1_000_000;

/// Names a resource for as long as it stays in its set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Handle(u32);

/// Handles by hash. Entries are only added, so a reader must check that each still applies.
#[derive(Default)]
struct Buckets {
    newest: FxHashMap<u64, u32>,
    /// Each handle with the index of the entry before it in its bucket.
    entries: Vec<(Handle, Option<u32>)>,
}

impl Buckets {
    fn insert(&mut self, hash: u64, handle: Handle) {
        if self.get(hash).next() != Some(handle) {
            let older = self.newest.insert(hash, self.entries.len() as u32);
            self.entries.push((handle, older));
        }
    }

    fn get(&self, hash: u64) -> impl Iterator<Item = Handle> {
        let entry = |index: Option<u32>| index.map(|index| self.entries[index as usize]);
        std::iter::successors(entry(self.newest.get(&hash).copied()), move |(_, older)| entry(*older))
            .map(|(handle, _)| handle)
    }

    fn insert_names(&mut self, resource: &Resource, handle: Handle) {
        resource.all_names().for_each(|name| self.insert(FxBuildHasher.hash_one(name.as_str()), handle));
    }
}

fn id_hash(resource: &Resource) -> u64 {
    let id = resource.id().borrow();
    FxBuildHasher.hash_one((id.name, id.effective_namespace(), id.kind))
}

/// Both indexes are built on first use, since most sets are only passed on.
#[derive(Default)]
pub struct ResourceSet {
    slots: Vec<Option<Resource>>,
    by_id: Option<Buckets>,
    /// By present and former names.
    by_name: Option<Buckets>,
    unchecked: Unchecked,
}

/// The resources whose identity may have changed since it was last seen to be unique.
#[derive(Clone)]
enum Unchecked {
    These(Vec<Handle>),
    All,
}

impl Default for Unchecked {
    fn default() -> Unchecked {
        Unchecked::These(Vec::new())
    }
}

impl Clone for ResourceSet {
    fn clone(&self) -> ResourceSet {
        ResourceSet { slots: self.slots.clone(), by_id: None, by_name: None, unchecked: self.unchecked.clone() }
    }
}

impl ResourceSet {
    /// Refuses two resources with one identity.
    pub fn new(resources: Vec<Resource>) -> Result<ResourceSet> {
        let mut set = ResourceSet::unchecked(resources);
        set.check_unique()?;
        Ok(set)
    }

    /// For a set that is checked later, as it is appended to another.
    pub fn unchecked(resources: Vec<Resource>) -> ResourceSet {
        ResourceSet {
            slots: resources.into_iter().map(Some).collect(),
            unchecked: Unchecked::All,
            ..ResourceSet::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Resource> {
        self.slots.iter().flatten()
    }

    pub fn into_vec(self) -> Vec<Resource> {
        self.slots.into_iter().flatten().collect()
    }

    fn entries(&self) -> impl Iterator<Item = (Handle, &Resource)> {
        self.slots.iter().enumerate().filter_map(|(index, slot)| Some((Handle(index as u32), slot.as_ref()?)))
    }

    fn get(&self, handle: Handle) -> Option<&Resource> {
        self.slots[handle.0 as usize].as_ref()
    }

    /// Refuses a second resource with one identity.
    pub fn push(&mut self, resource: Resource) -> Result<()> {
        if self.slots.len() >= MAX_RESOURCES {
            bail!(Limit, "the build makes more than the limit of 1,000,000 resources");
        }
        let handle = Handle(self.slots.len() as u32);
        self.build_id_index();
        self.slots.push(Some(resource));
        self.index(handle);
        self.check(handle)
    }

    pub fn append(&mut self, other: ResourceSet) -> Result<()> {
        if self.slots.is_empty() {
            *self = other;
            return self.check_unique();
        }
        self.slots.reserve(other.slots.len());
        other.slots.into_iter().flatten().try_for_each(|resource| self.push(resource))
    }

    pub fn remove(&mut self, handle: Handle) {
        self.slots[handle.0 as usize] = None;
    }

    pub fn retain(&mut self, keep: impl Fn(&Resource) -> bool) {
        self.slots.iter_mut().for_each(|slot| drop(slot.take_if(|resource| !keep(resource))));
    }

    pub fn update<R>(&mut self, handle: Handle, change: impl FnOnce(&mut Resource) -> Result<R>) -> Result<R> {
        let resource = self.slots[handle.0 as usize].as_mut().expect("a handle outlived its resource");
        let before = (id_hash(resource), resource.id().api_version.clone(), resource.all_names().count());
        let result = change(resource);
        if before != (id_hash(resource), resource.id().api_version.clone(), resource.all_names().count()) {
            self.index(handle);
            if let Unchecked::These(handles) = &mut self.unchecked {
                handles.push(handle);
            }
        }
        result
    }

    pub fn update_all(&mut self, change: impl FnMut(&mut Resource) -> Result<()>) -> Result<()> {
        self.slots_mut().iter_mut().flatten().try_for_each(change)
    }

    /// Each resource in order, with gaps where one was removed. The set forgets what it knew of their identities.
    pub fn slots_mut(&mut self) -> &mut [Option<Resource>] {
        (self.by_id, self.by_name, self.unchecked) = (None, None, Unchecked::All);
        &mut self.slots
    }

    /// The resources that `is_wanted`, in order. With a `name`, only those that have or had it are asked.
    pub fn find(&mut self, name: Option<&str>, is_wanted: impl Fn(&Resource) -> bool) -> Vec<Handle> {
        let Some(name) = name else {
            return self.entries().filter(|(_, resource)| is_wanted(resource)).map(|(handle, _)| handle).collect();
        };
        let by_name = self.by_name.take().unwrap_or_else(|| {
            let mut by_name = Buckets::default();
            self.entries().for_each(|(handle, resource)| by_name.insert_names(resource, handle));
            by_name
        });
        let candidates = by_name.get(FxBuildHasher.hash_one(name));
        let mut found: Vec<Handle> = candidates.filter(|&handle| self.get(handle).is_some_and(&is_wanted)).collect();
        self.by_name = Some(by_name);
        base::sort_by(&mut found, Ord::cmp);
        found.dedup();
        found
    }

    /// The resources that have or had the identity `id`.
    pub fn find_by_any_id(&mut self, id: IdRef) -> Vec<Handle> {
        self.find(Some(id.name), |resource| resource.all_ids().any(|known| known == id))
    }

    /// Adds to `fault` the likeliest reason why no resource has the identity `wanted`.
    pub fn explain_absence(&self, fault: Fault, wanted: IdRef) -> Fault {
        let is_clear = |resource: &&Resource| resource.clear_name().is_some();
        let of_kind = || self.iter().filter(|resource| resource.all_ids().any(|id| id.kind == wanted.kind));
        let Some(namesake) = of_kind().find(|resource| resource.all_ids().any(|id| id.name == wanted.name)) else {
            let names = of_kind().filter(is_clear).flat_map(Resource::all_names);
            return fault.suggest(wanted.name, names.map(|name| name.as_str()));
        };
        let found = namesake.id().borrow();
        let field =
            if (found.group, found.version) == (wanted.group, wanted.version) { "namespace" } else { "apiVersion" };
        let value = namesake.root().get(field).or(namesake.root().at(&["metadata", field])).map_or("none", Node::shown);
        fault
            .note_at(namesake.pos(), format!("this one has the same kind and name, but its {field} is {value}"))
            .hint(format!("give both the same {field}"))
    }

    /// The fault for a `subject` that needs one resource and has found several.
    pub fn ambiguity(&self, found: &[Handle], subject: &str) -> Fault {
        let fault = fault!(AmbiguousTarget, "{subject} matches {} resources, and must match one", found.len());
        let note = |fault: Fault, &each: &Handle| {
            fault.note_at(self[each].pos(), format!("one is now {}", self[each].describe()))
        };
        found.iter().take(5).fold(fault, note).hint("use the current name, or add the namespace")
    }

    /// Fails if changes have left two resources with one identity.
    pub fn check_unique(&mut self) -> Result<()> {
        let handles = match std::mem::take(&mut self.unchecked) {
            Unchecked::These(handles) if handles.is_empty() => return Ok(()),
            Unchecked::These(handles) => handles,
            Unchecked::All => self.entries().map(|(handle, _)| handle).collect(),
        };
        self.build_id_index();
        handles.into_iter().try_for_each(|handle| self.check(handle))
    }

    fn build_id_index(&mut self) {
        if self.by_id.is_none() {
            let mut by_id = Buckets::default();
            self.entries().for_each(|(handle, resource)| by_id.insert(id_hash(resource), handle));
            self.by_id = Some(by_id);
        }
    }

    fn index(&mut self, handle: Handle) {
        if let Some(resource) = &self.slots[handle.0 as usize] {
            self.by_id.iter_mut().for_each(|by_id| by_id.insert(id_hash(resource), handle));
            self.by_name.iter_mut().for_each(|by_name| by_name.insert_names(resource, handle));
        }
    }

    fn check(&self, handle: Handle) -> Result<()> {
        let (Some(resource), Some(by_id)) = (self.get(handle), &self.by_id) else { return Ok(()) };
        let is_twin = |other: &Resource| other.id().borrow() == resource.id().borrow();
        match by_id.get(id_hash(resource)).find(|&other| other != handle && self.get(other).is_some_and(is_twin)) {
            Some(twin) => Err(conflict(&self[handle.min(twin)], &self[handle.max(twin)])),
            None => Ok(()),
        }
    }
}

impl Index<Handle> for ResourceSet {
    type Output = Resource;

    fn index(&self, handle: Handle) -> &Resource {
        self.get(handle).expect("a handle outlived its resource")
    }
}

pub fn conflict(first: &Resource, second: &Resource) -> Fault {
    // A file that is encrypted whole has its identity encrypted too, and the output would show that.
    let whole = second.root().get("kind").map(|kind| kind.secrecy);
    let shown = |keys: &[&str]| match (first.root().at(keys), second.root().at(keys)) {
        (_, Some(own)) if Some(own.secrecy) == whole => own.text(),
        (Some(twin), Some(own)) if twin.text() == own.text() && !twin.secrecy.is_secret() => own.text(),
        (_, own) => own.map_or("", |own| own.shown()),
    };
    let place = match shown(&["metadata", "namespace"]) {
        namespace if namespace.is_empty() || second.id().namespace.is_empty() => String::new(),
        namespace => format!(" in the namespace `{namespace}`"),
    };
    let subject = format!("{}/{}", shown(&["kind"]), shown(&["metadata", "name"]));
    let fault = fault!(at second.pos(), IdConflict, "{subject} is defined twice{place}");
    let fault = if first.pos() == second.pos() {
        fault.note("this one definition is reached twice, for instance through two overlays of one base")
    } else {
        fault.note_at(first.pos(), "it is first defined here")
    };
    fault
        .in_resource(subject)
        .hint("to keep both, give each its own name or `namespace`")
        .hint("to change the first, use a patch, or a generator with `behavior: merge` or `behavior: replace`")
}
