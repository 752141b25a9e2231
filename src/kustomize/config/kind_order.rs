//! kustomize's order of kinds, for resources and for field specs.

use std::cmp::Ordering;

use crate::model::field::Gvk;

const FIRST_KINDS: [&str; 22] = [
    "Namespace",
    "ResourceQuota",
    "StorageClass",
    "CustomResourceDefinition",
    "ServiceAccount",
    "PodSecurityPolicy",
    "Role",
    "ClusterRole",
    "RoleBinding",
    "ClusterRoleBinding",
    "ConfigMap",
    "Secret",
    "Endpoints",
    "Service",
    "LimitRange",
    "PriorityClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Deployment",
    "StatefulSet",
    "CronJob",
    "PodDisruptionBudget",
];
const LAST_KINDS: [&str; 2] = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

/// A kind's place in kustomize's usual order: below zero for those that others depend on, above for webhooks.
pub fn kind_rank(kind: &str) -> isize {
    let place = |kinds: &[&str]| kinds.iter().position(|known| *known == kind).map(|index| index as isize);
    let first = place(&FIRST_KINDS).map(|index| index - FIRST_KINDS.len() as isize);
    first.or_else(|| place(&LAST_KINDS).map(|index| index + 1)).unwrap_or(0)
}

/// A type with its rank, for comparing it many times.
pub(super) struct Place<'a> {
    rank: isize,
    gvk: &'a Gvk,
}

impl Place<'_> {
    pub fn of(gvk: &Gvk) -> Place<'_> {
        Place { rank: kind_rank(&gvk.kind), gvk }
    }

    pub fn compare(&self, other: &Place) -> Ordering {
        self.rank.cmp(&other.rank).then_with(|| compare_names(self.gvk, other.gvk))
    }
}

pub(super) fn compare(a: &Gvk, b: &Gvk) -> Ordering {
    Place::of(a).compare(&Place::of(b))
}

/// Specific filters sort before general ones.
fn compare_names(a: &Gvk, b: &Gvk) -> Ordering {
    fn text(gvk: &Gvk) -> impl Iterator<Item = u8> {
        let parts = [&gvk.group, &gvk.version, &gvk.kind].into_iter();
        parts.flat_map(|part| if part.is_empty() { "~" } else { part }.bytes().chain([b'_']))
    }
    if a == b { Ordering::Equal } else { text(a).cmp(text(b)) }
}
