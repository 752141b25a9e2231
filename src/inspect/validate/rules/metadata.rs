//! Names, labels, annotations and label selectors.

use super::Rules;
use crate::inspect::validate::field::{Field, separately};
use crate::inspect::validate::forms::Form;

const MAX_ANNOTATION_BYTES: usize = 256 << 10;

pub(super) const RULES: Rules = &[("LabelSelector", selector)];

/// The form of the names of a built-in kind.
pub fn name_form(kind: &str) -> Form {
    match kind {
        "Service" => Form::ServiceName,
        "Namespace" | "StatefulSet" => Form::DnsLabel,
        "Role"
        | "ClusterRole"
        | "RoleBinding"
        | "ClusterRoleBinding"
        | "PodDisruptionBudget"
        | "APIService"
        | "Event"
        | "CertificateSigningRequest"
        | "ClusterTrustBundle"
        | "IPAddress"
        | "LeaseCandidate" => Form::PathSegment,
        _ => Form::Subdomain,
    }
}

pub fn of_object(root: Field, name_form: Form, is_namespaced: bool) {
    separately(root.get("metadata"), |metadata| {
        metadata.get("name").form(name_form);
        if name_form != Form::PathSegment {
            metadata.get("generateName").form(Form::NamePrefix);
        }
        // The server drops the namespace of an object that can have none.
        if is_namespaced {
            metadata.get("namespace").form(Form::DnsLabel);
        }
        labels_and_annotations(metadata);
        metadata.get("finalizers").each_form(Form::QualifiedName);
        let owners = metadata.get("ownerReferences");
        for owner in owners.items() {
            owner.require(&["apiVersion", "kind", "name", "uid"]);
        }
        let mut controllers =
            owners.items().filter(|it| it.get("controller").is_given()).map(|it| it.get("uid").text());
        let first = controllers.next();
        owners.refuse_if(controllers.any(|other| Some(other) != first), "must have only one controller");
    });
}

/// The older kinds take a finalizer without a domain only if it is one of Kubernetes' own.
pub fn finalizers(list: Field) {
    for finalizer in list.items().filter(|it| !it.text().contains('/') && Form::QualifiedName.fits(it.text())) {
        finalizer.one_of(&["kubernetes", "orphan", "foregroundDeletion"]);
    }
}

pub(super) fn labels_and_annotations(metadata: Field) {
    labels(metadata.get("labels"));
    separately(metadata.get("annotations"), |annotations| {
        for (key, _) in annotations.entries() {
            key.required().form(Form::AnnotationKey);
        }
        let size: usize = annotations.entries().map(|(key, value)| key.text().len() + value.text().len()).sum();
        annotations.refuse_if(size > MAX_ANNOTATION_BYTES, "must not hold more than 256 KiB");
    });
}

pub(super) fn labels(labels: Field) {
    separately(labels, |labels| {
        for (key, value) in labels.entries() {
            key.required().form(Form::QualifiedName);
            value.form(Form::LabelValue);
        }
    });
}

fn selector(selector: Field) {
    // The selectors of metrics go to their provider unchecked.
    if selector.object.resource.id().kind == "HorizontalPodAutoscaler" {
        return;
    }
    labels(selector.get("matchLabels"));
    for expression in selector.get("matchExpressions").items() {
        expression.get("key").required().form(Form::QualifiedName);
        expression.get("operator").required().one_of(&["In", "NotIn", "Exists", "DoesNotExist"]);
        values_fit_operator(expression);
        for value in expression.get("values").items() {
            value.form(Form::LabelValue);
        }
    }
}

pub(super) fn values_fit_operator(expression: Field) {
    let values = expression.get("values");
    match expression.get("operator").text() {
        "In" | "NotIn" => _ = values.required(),
        "Exists" | "DoesNotExist" => values.forbid_given("with the operators `Exists` and `DoesNotExist`"),
        "Gt" | "Lt" => values.refuse_if(values.count() != 1, "must have one value with the operators `Gt` and `Lt`"),
        _ => {}
    }
}

/// Refuses the labels of a pod template that `wanted`, a map of labels, does not select.
pub(super) fn require_labels(labels: Field, wanted: Field) {
    let has_unknown_key = labels.entries().any(|(key, _)| key.is_pending());
    for (key, value) in wanted.entries().filter(|_| !has_unknown_key) {
        separately(labels, |labels| {
            let own = labels.get(key.text());
            if own.text() != value.text() || (!own.is_set() && labels.entries().all(|(own, _)| !own.is(key.text()))) {
                let found = if own.is_set() { own.shown() } else { "missing".to_owned() };
                own.refuse(format!("must be {} to match the selector, but is {found}", value.shown()));
            }
        });
    }
}

pub(super) fn require_selected(labels: Field, selector: Field) {
    require_labels(labels, selector.get("matchLabels"));
    for expression in selector.get("matchExpressions").items() {
        let key = expression.get("key").text();
        let own = labels.entries().find(|(own, _)| own.is(key)).map(|(_, value)| value.text());
        let is_listed = expression.get("values").items().any(|value| Some(value.text()) == own);
        let is_selected = match expression.get("operator").text() {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => own.is_some(),
            "DoesNotExist" => own.is_none(),
            _ => true,
        };
        if !is_selected {
            labels.refuse(format!("must match the selector's expression for {}", expression.get("key").shown()));
        }
    }
}
