//! The field specs in force, and how `configurations` files and bases add to them.

use std::ops::Deref;
use std::sync::LazyLock;

use base::Result;
use ecow::{EcoString, EcoVec};
use serde::Deserialize;

use super::kind_order::{Place, compare};
use crate::model::field::{FieldSpec, Gvk};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Vec<FieldSpec>")]
pub struct SpecList {
    specs: EcoVec<FieldSpec>,
    /// Stands in for `specs` while the list is one of kustomize's own. Most builds never look into most of those.
    unchanged: Option<&'static DefaultList>,
    /// The defaults have been merged in, so merging them again changes nothing.
    has_defaults: bool,
}

pub(super) type DefaultList = LazyLock<SpecList>;

impl From<Vec<FieldSpec>> for SpecList {
    fn from(specs: Vec<FieldSpec>) -> SpecList {
        SpecList { has_defaults: specs.iter().any(|spec| spec.is_default), specs: specs.into(), unchanged: None }
    }
}

impl From<&'static DefaultList> for SpecList {
    fn from(list: &'static DefaultList) -> SpecList {
        SpecList { specs: EcoVec::new(), unchanged: Some(list), has_defaults: true }
    }
}

impl Deref for SpecList {
    type Target = [FieldSpec];

    fn deref(&self) -> &[FieldSpec] {
        self.unchanged.map_or(&self.specs, |list| &list.specs)
    }
}

impl SpecList {
    fn is_blank(&self) -> bool {
        self.unchanged.is_none() && self.specs.is_empty()
    }

    /// Adds `spec` unless one with its path is as specific or more so. kustomize drops it then, even though the
    /// new spec would have covered more kinds.
    pub fn add(&mut self, spec: &FieldSpec) -> Result<()> {
        let is_rival = |known: &&FieldSpec| {
            !(known.is_default && spec.is_default)
                && known.path == spec.path
                && spec.gvk.selects(&known.gvk.group, &known.gvk.version, &known.gvk.kind)
        };
        match self.iter().find(is_rival) {
            Some(known) if known.create != spec.create => {
                let fault = fault!(ConflictingFieldSpecs, "two field specs for `{}` disagree on `create`", spec.path);
                return Err(fault.hint("give both the same `create`, or limit yours to a kind"));
            }
            Some(_) => {}
            None => {
                if let Some(list) = self.unchanged.take() {
                    self.specs = list.specs.clone();
                }
                self.specs.push(spec.clone());
            }
        }
        Ok(())
    }

    pub fn add_all(&mut self, other: &SpecList) -> Result<()> {
        if self.is_blank() && (other.unchanged.is_some() || other.iter().all(|spec| spec.is_default)) {
            *self = other.clone();
        } else if !self.evidently_holds(other) {
            let had_defaults = self.has_defaults;
            other.iter().filter(|spec| !(had_defaults && spec.is_default)).try_for_each(|spec| self.add(spec))?;
            self.has_defaults |= other.has_defaults;
        }
        Ok(())
    }

    /// Answers without making a default list.
    fn evidently_holds(&self, other: &SpecList) -> bool {
        match other.unchanged {
            Some(_) => self.has_defaults,
            None => other.is_blank() || std::ptr::eq(self.specs.as_slice(), other.specs.as_slice()),
        }
    }

    pub(super) fn sort(&mut self) {
        // Specs come in runs for one kind, and ranking a kind is slow.
        let mut runs: Vec<_> =
            self.specs.chunk_by(|a, b| a.gvk == b.gvk).map(|run| (Place::of(&run[0].gvk), run)).collect();
        base::sort_by(&mut runs, |(a, _), (b, _)| a.compare(b));
        let mut sorted = EcoVec::with_capacity(self.specs.len());
        runs.iter().for_each(|(_, run)| sorted.extend_from_slice(run));
        self.specs = sorted;
    }

    fn merge(&mut self, other: &SpecList) -> Result<()> {
        let (was_blank, known) = (self.is_blank(), self.specs.len());
        self.add_all(other)?;
        // What comes from one list alone is in order already.
        if !was_blank && self.specs.len() > known {
            self.sort();
        }
        Ok(())
    }
}

/// The fields that may name a resource of one kind.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "WrittenReference")]
pub struct NameReference {
    pub target: Gvk,
    pub referrers: SpecList,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct WrittenReference {
    group: EcoString,
    version: EcoString,
    kind: EcoString,
    field_specs: SpecList,
}

impl From<WrittenReference> for NameReference {
    fn from(WrittenReference { group, version, kind, field_specs }: WrittenReference) -> NameReference {
        NameReference { target: Gvk { group, version, kind }, referrers: field_specs }
    }
}

/// One list of field specs for each transformer. This is also the form of a `configurations` file.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Specs {
    pub name_prefix: SpecList,
    pub name_suffix: SpecList,
    pub namespace: SpecList,
    pub common_labels: SpecList,
    pub labels: SpecList,
    pub template_labels: SpecList,
    pub common_annotations: SpecList,
    pub var_reference: SpecList,
    pub images: SpecList,
    pub replicas: SpecList,
    pub name_reference: EcoVec<NameReference>,
}

impl Specs {
    fn lists(&mut self) -> [&mut SpecList; 10] {
        [
            &mut self.name_prefix,
            &mut self.name_suffix,
            &mut self.namespace,
            &mut self.common_labels,
            &mut self.labels,
            &mut self.template_labels,
            &mut self.common_annotations,
            &mut self.var_reference,
            &mut self.images,
            &mut self.replicas,
        ]
    }

    /// Puts freshly read specs into the order that [`Specs::merge`] expects.
    pub fn sorted(mut self) -> Specs {
        self.lists().into_iter().for_each(SpecList::sort);
        base::sort_by(self.name_reference.make_mut(), |a, b| compare(&a.target, &b.target));
        self
    }

    pub fn merge(&mut self, mut other: Specs) -> Result<()> {
        self.lists().into_iter().zip(other.lists()).try_for_each(|(ours, theirs)| ours.merge(theirs))?;
        if self.name_reference.is_empty() && other.name_reference.is_sorted_by(|a, b| a.target != b.target) {
            self.name_reference = other.name_reference;
        } else if !std::ptr::eq(self.name_reference.as_slice(), other.name_reference.as_slice()) {
            other.name_reference.iter().try_for_each(|reference| self.add_reference(reference))?;
        }
        Ok(())
    }

    pub fn add_reference(&mut self, reference: &NameReference) -> Result<()> {
        match self.name_reference.iter().position(|known| known.target == reference.target) {
            Some(index) => self.name_reference.make_mut()[index].referrers.add_all(&reference.referrers)?,
            None => {
                let index =
                    self.name_reference.partition_point(|known| compare(&known.target, &reference.target).is_lt());
                self.name_reference.insert(index, reference.clone());
            }
        }
        Ok(())
    }
}
