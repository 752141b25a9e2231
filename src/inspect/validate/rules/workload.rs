//! Deployments and the other controllers that keep pods running, and disruption budgets.

use super::{Rules, metadata};
use crate::inspect::validate::field::{Field, separately};
use crate::inspect::validate::forms::Form;

const DEFAULT_PROGRESS_DEADLINE: i64 = 600;

pub const RULES: Rules = &[
    ("apps.v1.Deployment", |object| deployment(controller(object))),
    ("apps.v1.ReplicaSet", |object| _ = controller(object)),
    ("apps.v1.DaemonSet", |object| daemon_set(controller(object))),
    ("apps.v1.StatefulSet", |object| stateful_set(controller(object))),
    ("ReplicationController", |object| {
        let spec = object.get("spec");
        let (selector, labels) = (spec.get("selector"), spec.at("template.metadata.labels"));
        running_pods(spec);
        // Without a selector, the template's labels are taken for one.
        selector.refuse_if(!selector.is_given() && !labels.is_given(), "is required");
        metadata::require_labels(labels, selector);
    }),
    ("policy.v1.PodDisruptionBudgetSpec", |spec| {
        spec.at_most_one(&["minAvailable", "maxUnavailable"]);
        spec.get("unhealthyPodEvictionPolicy").not_empty();
        share(spec.get("minAvailable"));
        share(spec.get("maxUnavailable"));
    }),
];

/// Checks what the controllers have in common, and returns the `spec`.
fn controller(object: Field) -> Field {
    let spec = object.get("spec");
    running_pods(spec);
    separately(spec.get("selector"), |selector| {
        let is_empty = !selector.get("matchLabels").is_given() && !selector.get("matchExpressions").is_given();
        selector.present().refuse_if(selector.is_set() && is_empty, "must select at least one label");
        metadata::require_selected(spec.at("template.metadata.labels"), selector);
    });
    spec
}

fn running_pods(spec: Field) {
    spec.get("replicas").at_least(0);
    spec.get("minReadySeconds").at_least(0);
    let pod = spec.get("template").present().get("spec");
    pod.get("restartPolicy").one_of(&["Always"]);
    pod.get("activeDeadlineSeconds").forbid("in a long-running pod");
}

/// Checks a count or a percentage, and returns its number.
fn count_or_percentage(field: Field) -> Option<i64> {
    if field.int().is_some() {
        return field.at_least(0).int();
    }
    field.not_empty().form(Form::Percentage).text().strip_suffix('%')?.parse().ok()
}

/// Likewise, but of a whole that cannot be exceeded.
fn share(field: Field) -> Option<i64> {
    let number = count_or_percentage(field);
    field.refuse_if(field.int().is_none() && number > Some(100), "must not be more than 100%");
    number
}

fn deployment(spec: Field) {
    spec.get("revisionHistoryLimit").at_least(0);
    separately(spec.get("progressDeadlineSeconds"), |deadline| {
        let (limit, ready) = (deadline.int().unwrap_or(DEFAULT_PROGRESS_DEADLINE), spec.get("minReadySeconds"));
        if limit <= ready.int().unwrap_or(0) && deadline.is_set() {
            deadline.refuse("must be more than `minReadySeconds`");
        } else if limit <= ready.int().unwrap_or(0) {
            ready.refuse("must be less than `progressDeadlineSeconds`, which is 600 by default");
        }
    });
    let rolling = spec.at("strategy.rollingUpdate");
    if spec.at("strategy.type").is("Recreate") {
        if rolling.is_set() {
            let hint = "remove it; in a patch, write `rollingUpdate: null`";
            rolling.refuse_with_hint("must not be set with the type `Recreate`", Some(hint));
        }
        return;
    }
    let unavailable = rolling.get("maxUnavailable");
    let limits = (share(unavailable), count_or_percentage(rolling.get("maxSurge")));
    unavailable.refuse_if(limits == (Some(0), Some(0)), "must not be 0 when `maxSurge` is 0");
}

fn daemon_set(spec: Field) {
    spec.get("revisionHistoryLimit").at_least(0);
    if spec.at("updateStrategy.type").is("OnDelete") {
        return;
    }
    let (unavailable, surge) =
        (spec.at("updateStrategy.rollingUpdate.maxUnavailable"), spec.at("updateStrategy.rollingUpdate.maxSurge"));
    match (share(unavailable).unwrap_or(1), share(surge).unwrap_or(0)) {
        (0, 0) => unavailable.refuse("must not be 0 when `maxSurge` is 0"),
        (1.., 1..) => surge.refuse("must be 0 unless `maxUnavailable`, which is 1 by default, is 0"),
        _ => {}
    }
}

fn stateful_set(spec: Field) {
    if spec.is_since(33) {
        spec.get("serviceName").form(Form::DnsLabel);
    }
    spec.at("ordinals.start").at_least(0);
    for name in ["whenDeleted", "whenScaled"] {
        spec.get("persistentVolumeClaimRetentionPolicy").get(name).one_of(&["Retain", "Delete"]);
    }
    for claim in spec.get("volumeClaimTemplates").items() {
        claim.at("metadata.name").required().form(Form::DnsLabel);
    }
    let rolling = spec.at("updateStrategy.rollingUpdate");
    rolling.get("partition").at_least(0);
    if spec.at("updateStrategy.type").is("OnDelete") {
        rolling.forbid("with the type `OnDelete`");
    }
}
