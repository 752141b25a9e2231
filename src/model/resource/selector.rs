//! Picks the resources that a patch or replacement acts on.

use base::{Context, Result};
use serde::Deserialize;
use yaml::Text;

use super::{Handle, IdRef, LabelSelector, Resource, ResourceSet, metadata};
use crate::model::field::Pattern;

/// Picks resources. The first five fields are patterns.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Target {
    pub group: Text,
    pub version: Text,
    pub kind: Text,
    pub name: Text,
    pub namespace: Text,
    pub annotation_selector: Text,
    pub label_selector: Text,
}

pub struct Selector {
    group: Option<Pattern>,
    version: Option<Pattern>,
    kind: Option<Pattern>,
    name: Option<Pattern>,
    namespace: Option<Pattern>,
    labels: LabelSelector,
    annotations: LabelSelector,
}

fn allows(pattern: &Option<Pattern>, text: &str) -> bool {
    pattern.as_ref().is_none_or(|pattern| pattern.matches(text))
}

impl Selector {
    pub fn new(target: &Target) -> Result<Selector> {
        let pattern = |text: &Text| (!text.is_empty()).then(|| Pattern::whole(text).at(text.pos)).transpose();
        let labels = |text: &Text| LabelSelector::parse(text).at(text.pos);
        Ok(Selector {
            group: pattern(&target.group)?,
            version: pattern(&target.version)?,
            kind: pattern(&target.kind)?,
            name: pattern(&target.name)?,
            namespace: pattern(&target.namespace)?,
            labels: labels(&target.label_selector)?,
            annotations: labels(&target.annotation_selector)?,
        })
    }

    pub fn tests_identity(&self) -> bool {
        [&self.group, &self.version, &self.kind, &self.name, &self.namespace].into_iter().any(Option::is_some)
    }

    pub fn tests_metadata(&self) -> bool {
        !(self.labels.is_empty() && self.annotations.is_empty())
    }

    fn matches_type(&self, id: &IdRef) -> bool {
        allows(&self.kind, id.kind) && allows(&self.group, id.group) && allows(&self.version, id.version)
    }

    pub fn matches_metadata(&self, resource: &Resource) -> bool {
        !self.tests_metadata()
            || (self.labels.matches(resource.root().at(&["metadata", "labels"]))
                && self.annotations.matches(metadata::annotations(resource.root())))
    }

    /// A replacement's rule: one identity, present or former, must fit whole.
    pub fn matches_any_identity(&self, resource: &Resource) -> bool {
        let fits =
            |id: IdRef| self.matches_type(&id) && allows(&self.name, id.name) && allows(&self.namespace, id.namespace);
        resource.all_ids().any(fits)
    }

    /// A patch's rule: name and namespace may each be the first or the present one.
    fn matches_for_patch(&self, resource: &Resource) -> bool {
        let ids = [resource.id().borrow(), resource.original_id()];
        self.matches_type(&ids[0])
            && ids.iter().any(|id| allows(&self.name, id.name))
            && ids.iter().any(|id| allows(&self.namespace, id.effective_namespace()))
            && self.matches_metadata(resource)
    }

    pub fn select_for_patch(&self, set: &mut ResourceSet) -> Vec<Handle> {
        self.select(set, |resource| self.matches_for_patch(resource))
    }

    /// The resources that `is_wanted`, of those that this selector's name leaves possible.
    pub fn select(&self, set: &mut ResourceSet, is_wanted: impl Fn(&Resource) -> bool) -> Vec<Handle> {
        set.find(self.name.as_ref().and_then(Pattern::only_match), is_wanted)
    }
}
