//! Compares two renders of a cluster, unit by unit.

use std::collections::BTreeSet;

use base::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fields::Comparer;
use super::review::{self, Warning, WarningKind};
use super::{Base, Change, Comparison, Diff, EncryptedFileChange, NotCompared, resources};
use crate::gitops::{RenderedCluster, RenderedUnit, State, UnitId};
use crate::host::{Run, Severity};
use crate::inspect::pairing::Pairing;
use crate::inspect::{ClusterUnit, ResourceName};
use crate::model::resource::Resource;
use crate::sops;

/// A cluster on each side that has it.
pub struct Clusters<'a> {
    pub name: &'a str,
    pub before: Option<&'a RenderedCluster>,
    pub after: Option<&'a RenderedCluster>,
    pub base: Base<'a>,
}

/// A unit on each side that has it.
type Sides<'a> = [Option<&'a RenderedUnit>; 2];

/// Where an object lives: its cluster, group, kind, namespace and name.
type Address<'a> = [&'a str; 5];

fn address<'a>(unit: &'a RenderedUnit, resource: &'a Resource) -> Address<'a> {
    let (id, destination) = (resource.id().borrow(), &unit.unit.destination);
    let is_defaulted = id.namespace.is_empty() && !id.is_cluster_scoped;
    [&destination.cluster, id.group, id.kind, if is_defaulted { &destination.namespace } else { id.namespace }, id.name]
}

fn units_of(cluster: Option<&RenderedCluster>) -> &[RenderedUnit] {
    cluster.map_or(&[], |cluster| &cluster.units)
}

impl<'a> Clusters<'a> {
    pub fn compare(&self, comparer: Comparer, allows_missing: bool, diff: &mut Diff) -> Result<()> {
        let (run, before, after) = (comparer.run, units_of(self.before), units_of(self.after));
        let pairing = Pairing::new(before, after).by_equal(|each| Some(&each.unit.id));
        let kept = after.iter().zip(&pairing.sources).map(|(unit, source)| [source.map(|at| &before[at]), Some(unit)]);
        let all: Vec<Sides> = kept.chain(pairing.removed().map(|at| [Some(&before[at]), None])).collect();

        let suspended = inherited(after, |each| each.unit.is_suspended());
        let tolerated = if allows_missing { &[State::NeedsKey, State::Missing][..] } else { &[State::NeedsKey] };
        for each in after {
            let is_idle = each.state != State::Rendered && suspended.contains_key(&each.unit.id);
            // The result names what was not rendered, so only a failure needs a message of its own.
            let all = each.diagnostics(run, tolerated).into_iter().filter(|_| !is_idle);
            diff.diagnostics.extend(all.filter(|it| each.state == State::Rendered || it.severity == Severity::Error));
        }
        let warnings = self.after.iter().flat_map(|cluster| &cluster.warnings);
        diff.diagnostics.extend(warnings.map(|fault| run.diagnostic(fault, Severity::Warning)));

        // What a unit would declare is unknown while it is not rendered.
        let unrendered: FxHashSet<&UnitId> =
            before.iter().chain(after).filter(|each| each.state != State::Rendered).map(|each| &each.unit.id).collect();
        let unknown = [before, after].map(|units| inherited(units, |each| unrendered.contains(&each.unit.id)));
        let mut comparable = Vec::new();
        for sides @ [old, new] in all {
            let Some(either) = new.or(old) else { continue };
            let id = &either.unit.id;
            let owner = unknown.iter().find_map(|side| side.get(id)).filter(|_| old.is_none() || new.is_none());
            match ([new, old].into_iter().flatten().find(|each| each.state != State::Rendered), owner) {
                (Some(side), _) => diff.not_compared.push(NotCompared {
                    unit: self.label(id),
                    state: side.state,
                    is_in_base: new.is_none_or(|new| new.state == State::Rendered),
                    reason: side.fault().map(|fault| fault.message.clone()).unwrap_or_default(),
                }),
                (None, Some(owner)) => diff.not_compared.push(NotCompared {
                    unit: self.label(id),
                    state: State::Missing,
                    is_in_base: old.is_none(),
                    reason: format!("{owner}, which creates it, is not rendered"),
                }),
                (None, None) if old.zip(new).is_some_and(|(old, new)| old.is_reused_from(new)) => {}
                (None, None) => comparable.push(sides),
            }
        }

        let remaining: FxHashSet<Address> =
            after.iter().flat_map(|unit| unit.resources.iter().map(|each| address(unit, each))).collect();
        for compared in run.map_parallel(&comparable, |sides| self.compare_unit(comparer, *sides, &remaining)) {
            let mut comparison = compared?;
            let owner = comparison.unit.as_ref().and_then(|unit| suspended.get(&unit.id));
            if let Some(owner) = owner.filter(|_| comparison.has_changes()) {
                let message = format!("{owner} is suspended, so these changes wait until it is resumed");
                comparison.warnings.push(Warning {
                    kind: WarningKind::Suspended,
                    resource: None,
                    field: None,
                    message,
                });
            }
            diff.comparisons.extend(Some(comparison).filter(Comparison::has_changes));
        }
        Ok(())
    }

    fn label(&self, id: &UnitId) -> ClusterUnit {
        ClusterUnit { cluster: Some(self.name.to_owned()), id: id.clone() }
    }

    fn compare_unit(&self, comparer: Comparer, sides: Sides<'a>, remaining: &FxHashSet<Address>) -> Result<Comparison> {
        let [old, new] = sides.map(|side| side.map_or(&[][..], |unit| &unit.resources));
        let [before, after] = sides;
        // Under another name or in another place, an object is a new one. Only a hash suffix is followed.
        let place = |resource: &'a Resource| {
            let unit = if old.as_ptr_range().contains(&std::ptr::from_ref(resource)) { before } else { after };
            unit.map(|unit| address(unit, resource))
        };
        let pairing = Pairing::new(old, new).by_equal(place).by_unique(|resource| {
            let [cluster, group, kind, namespace, _] = place(resource)?;
            Some([cluster, group, kind, namespace, resources::name_without_hash(resource)])
        });
        let mut comparison = resources::compare(comparer, old, new, &pairing, true)?;
        comparison.resources.iter_mut().for_each(review::fold_repetitions);
        if let Some(unit) = before.filter(|before| after.unwrap_or(before).unit.prunes()) {
            let removed = pairing.removed().map(|at| &old[at]).filter(|it| !remaining.contains(&address(unit, it)));
            let warn = |resource| review::pruned(resource, ResourceName::of(resource, comparer.mask));
            comparison.warnings.extend(removed.filter_map(warn));
        }
        [comparison.before, comparison.after] = sides.map(|side| side.map(|unit| unit.unit.id.to_string()));
        comparison.unit = after.or(before).map(|unit| self.label(&unit.unit.id));
        comparison.destination = after.or(before).map(|unit| unit.unit.destination.clone());
        if comparer.is_redacted {
            comparison.encrypted_files = self.encrypted_files(comparer.run, sides);
        }
        Ok(comparison)
    }

    /// The SOPS files that the unit reads on either side, and that differ.
    fn encrypted_files(&self, run: &Run, sides: Sides) -> Vec<EncryptedFileChange> {
        let read = sides.into_iter().flatten().flat_map(RenderedUnit::paths);
        let paths: BTreeSet<&str> = read.map(|path| self.base.working_path(path)).collect();
        let ciphertext = |path: &str| run.files.read(path).ok().filter(|content| sops::is_encrypted(path, content));
        let compare = |working: &str| {
            let change = match (ciphertext(&self.base.path_of(working)), ciphertext(working)) {
                (None, Some(_)) => Change::Added,
                (Some(_), None) => Change::Removed,
                (old, new) => (old != new).then_some(Change::Changed)?,
            };
            Some(EncryptedFileChange { change, file: run.files.label(working) })
        };
        paths.into_iter().filter_map(compare).collect()
    }
}

/// For each unit that `has_property`, or whose owner does at any depth, the outermost such unit.
fn inherited(units: &[RenderedUnit], has_property: impl Fn(&RenderedUnit) -> bool) -> FxHashMap<&UnitId, &UnitId> {
    let mut found = FxHashMap::default();
    for each in units {
        let from_owner = each.unit.owner.as_ref().and_then(|owner| found.get(owner).copied());
        found.extend(from_owner.or_else(|| has_property(each).then_some(&each.unit.id)).map(|it| (&each.unit.id, it)));
    }
    found
}
