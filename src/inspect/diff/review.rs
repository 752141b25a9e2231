//! What a reviewer must not miss in a change, and what only repeats another change.

use serde::Serialize;
use yaml::Node;

use super::ResourceChange;
use crate::inspect::ResourceName;
use crate::model::resource::{Resource, metadata};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum WarningKind {
    ImmutableField,
    Pruned,
    Suspended,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "DiffWarning"))]
pub struct Warning {
    pub kind: WarningKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub resource: Option<ResourceName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub field: Option<String>,
    pub message: String,
}

/// The fields that the API server refuses to update, by group and kind.
const IMMUTABLE: [(&str, &[&str], &[&str]); 13] = [
    (
        "",
        &["PersistentVolume"],
        &["spec.csi", "spec.hostPath", "spec.iscsi", "spec.local", "spec.nfs", "spec.volumeMode"],
    ),
    (
        "",
        &["PersistentVolumeClaim"],
        &[
            "spec.accessModes",
            "spec.dataSource",
            "spec.dataSourceRef",
            "spec.selector",
            "spec.storageClassName",
            "spec.volumeMode",
            "spec.volumeName",
        ],
    ),
    ("", &["Secret"], &["type"]),
    ("", &["Service"], &["spec.clusterIP", "spec.loadBalancerClass"]),
    ("apiextensions.k8s.io", &["CustomResourceDefinition"], &["spec.names.kind", "spec.scope"]),
    ("apps", &["DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"], &["spec.selector"]),
    ("apps", &["StatefulSet"], &["spec.podManagementPolicy", "spec.serviceName", "spec.volumeClaimTemplates"]),
    ("batch", &["Job"], &["spec.completionMode", "spec.completions", "spec.selector", "spec.template"]),
    ("networking.k8s.io", &["IngressClass"], &["spec.controller"]),
    ("node.k8s.io", &["RuntimeClass"], &["handler"]),
    ("rbac.authorization.k8s.io", &["ClusterRoleBinding", "RoleBinding"], &["roleRef"]),
    ("scheduling.k8s.io", &["PriorityClass"], &["preemptionPolicy", "value"]),
    ("storage.k8s.io", &["StorageClass"], &["parameters", "provisioner", "reclaimPolicy", "volumeBindingMode"]),
];

/// Those of a ConfigMap or Secret with `immutable: true`.
const FROZEN_DATA: [&str; 4] = ["binaryData", "data", "immutable", "stringData"];

/// Writing out one of these changes nothing.
const DEFAULTS: [&str; 7] =
    ["Delete", "Filesystem", "Immediate", "NonIndexed", "Opaque", "OrderedReady", "PreemptLowerPriority"];

/// A hook is deleted and made again, and so is an object that asks its controller for that.
const RECREATING: [&str; 3] = ["argocd.argoproj.io/hook", "helm.sh/hook", "kustomize.toolkit.fluxcd.io/force"];

const KEEPING: [(&str, &str); 4] = [
    ("argocd.argoproj.io/sync-options", "Prune=false"),
    ("fluxcd.controlplane.io/prune", "disabled"),
    ("helm.sh/resource-policy", "keep"),
    ("kustomize.toolkit.fluxcd.io/prune", "disabled"),
];

fn is_within(field: &str, outer: &str) -> bool {
    field.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// A warning for each immutable field that `change` touches. `before` and `after` are the two states of the object.
pub fn immutable_fields(before: &Resource, after: &Resource, change: &ResourceChange) -> Vec<Warning> {
    let id = after.id().borrow();
    let is_recreated = RECREATING.iter().any(|key| metadata::annotation(after.root(), key).is_some());
    if is_recreated || (before.id().name != id.name || before.id().namespace != id.namespace) {
        return Vec::new();
    }
    let rows = IMMUTABLE.iter().filter(|(group, kinds, _)| *group == id.group && kinds.contains(&id.kind));
    let is_frozen = id.group.is_empty() && before.root().text_at(&["immutable"]) == "true";
    let fields = rows.flat_map(|(_, _, fields)| *fields).chain(FROZEN_DATA.iter().filter(|_| is_frozen));
    let is_touched = |immutable: &&&str| {
        change.fields.iter().filter(|each| is_within(&each.field, immutable)).any(|each| {
            match (&each.before, &each.after) {
                (None, Some(only)) | (Some(only), None) => !DEFAULTS.contains(&only.as_str()),
                _ => true,
            }
        })
    };
    let warning = |field: &&str| Warning {
        kind: WarningKind::ImmutableField,
        resource: Some(change.resource.clone()),
        field: Some((*field).to_owned()),
        message: format!(
            "{field} of {} is immutable, so the update fails unless the object is recreated",
            change.resource
        ),
    };
    fields.filter(is_touched).map(warning).collect()
}

/// A warning if deleting `resource`, which has left a unit that prunes, would take data with it.
pub fn pruned(resource: &Resource, name: ResourceName) -> Option<Warning> {
    let id = resource.id().borrow();
    let loss = match (id.group, id.kind) {
        ("", "Namespace") => "everything in it",
        ("", "PersistentVolumeClaim" | "PersistentVolume") => "its data, unless the volume is retained",
        ("apiextensions.k8s.io", "CustomResourceDefinition") => "every object of its kind",
        _ => return None,
    };
    let says = |(key, value): &(&str, &str)| {
        let mut sections =
            ["annotations", "labels"].into_iter().filter_map(|it| resource.root().at(&["metadata", it, key]));
        sections.any(|given: &Node| given.text().split(',').any(|option| option.trim() == *value))
    };
    (!KEEPING.iter().any(says)).then(|| Warning {
        kind: WarningKind::Pruned,
        message: format!("{name} would be pruned, which deletes {loss}"),
        resource: Some(name),
        field: None,
    })
}

/// Marks the labels and annotations that only repeat a chart's version, or a checksum of another object.
pub fn fold_repetitions(change: &mut ResourceChange) {
    for each in change.fields.iter_mut().filter(|each| each.before.is_some() && each.after.is_some()) {
        let key_in = |section| Some(each.field.rsplit_once(section)?.1.trim_matches(['.', '[', ']']));
        let is_version = key_in("metadata.labels")
            .is_some_and(|key| ["app.kubernetes.io/version", "chart", "helm.sh/chart"].contains(&key));
        let is_checksum = key_in("metadata.annotations").is_some_and(|key| key.to_lowercase().contains("checksum"));
        // A checksum of a secret value may be the only sign that it changed.
        each.folded = (is_version || is_checksum) && !each.secret;
    }
}
