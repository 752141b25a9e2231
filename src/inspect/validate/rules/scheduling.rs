//! Where a pod may run: tolerations, affinity, spreading, priorities and runtime classes.

use rustc_hash::FxHashSet;

use super::{Rules, metadata};
use crate::inspect::validate::field::Field;
use crate::inspect::validate::forms::Form;

const MAX_USER_PRIORITY: i64 = 1_000_000_000;

pub const RULES: Rules = &[
    ("Toleration", toleration),
    ("Taint", |taint| {
        taint.get("key").required().form(Form::QualifiedName);
        taint.get("value").form(Form::LabelValue);
        taint.get("effect").required();
    }),
    ("NodeSelector", |selector| {
        let expressions =
            selector.get("nodeSelectorTerms").required().items().flat_map(|it| it.get("matchExpressions").items());
        for value in expressions.flat_map(|expression| expression.get("values").items()).filter(|it| it.is_since(33)) {
            value.form(Form::LabelValue);
        }
    }),
    ("NodeSelectorTerm", node_term),
    ("PreferredSchedulingTerm", |term| _ = term.get("weight").present().within(1, 100)),
    ("WeightedPodAffinityTerm", |term| {
        term.get("weight").present().within(1, 100);
        term.get("podAffinityTerm").present();
    }),
    ("PodAffinityTerm", |term| {
        term.get("topologyKey").required().form(Form::QualifiedName);
        term.get("namespaces").each_form(Form::DnsLabel);
        label_keys(term, "matchLabelKeys");
        label_keys(term, "mismatchLabelKeys");
    }),
    ("TopologySpreadConstraint", |constraint| {
        constraint.get("maxSkew").present().at_least(1);
        constraint.require(&["topologyKey", "whenUnsatisfiable"]);
        constraint.get("nodeAffinityPolicy").not_empty();
        constraint.get("nodeTaintsPolicy").not_empty();
        label_keys(constraint, "matchLabelKeys");
        let domains = constraint.get("minDomains").at_least(1);
        if constraint.get("whenUnsatisfiable").is("ScheduleAnyway") {
            domains.forbid("unless `whenUnsatisfiable` is `DoNotSchedule`");
        }
    }),
    ("scheduling.v1.PriorityClass", |class| {
        let name = class.at("metadata.name");
        class.get("preemptionPolicy").not_empty();
        if !name.text().starts_with("system-") {
            class.get("value").within(i32::MIN.into(), MAX_USER_PRIORITY);
        } else if !matches!(name.text(), "system-node-critical" | "system-cluster-critical") {
            name.refuse("must not start with `system-`");
        }
    }),
    ("node.v1.RuntimeClass", |class| {
        class.get("handler").required().form(Form::DnsLabel);
        metadata::labels(class.at("scheduling.nodeSelector"));
    }),
];

fn toleration(toleration: Field) {
    let (key, operator) = (toleration.get("key").form(Form::QualifiedName), toleration.get("operator"));
    if operator.is("Exists") {
        toleration.get("value").forbid_given("with the operator `Exists`");
    } else {
        toleration.get("value").form(Form::LabelValue);
        operator.refuse_if(!key.is_given(), "must be `Exists` where there is no `key`");
    }
    if toleration.get("tolerationSeconds").is_set() {
        let effect = toleration.get("effect");
        effect.refuse_if(!effect.is("NoExecute"), "must be `NoExecute` if `tolerationSeconds` is set");
    }
}

fn node_term(term: Field) {
    for expression in term.get("matchExpressions").items() {
        expression.get("key").required().form(Form::QualifiedName);
        expression.get("operator").required();
        metadata::values_fit_operator(expression);
    }
    for expression in term.get("matchFields").items() {
        expression.get("key").required().one_of(&["metadata.name"]);
        expression.get("operator").required().one_of(&["In", "NotIn"]);
        expression.get("values").required().at_most_items(1).each_form(Form::Subdomain);
    }
}

fn label_keys<'a>(term: Field<'a>, name: &'a str) {
    let keys = term.get(name);
    keys.each_form(Form::QualifiedName);
    if !term.get("labelSelector").is_set() {
        keys.forbid_given("without a `labelSelector`");
    }
}

pub fn spread_constraints(spec: Field) {
    let mut seen = FxHashSet::default();
    for constraint in spec.get("topologySpreadConstraints").items() {
        let is_new = seen.insert(["topologyKey", "whenUnsatisfiable"].map(|name| constraint.get(name).text()));
        constraint.refuse_if(!is_new, "repeats the `topologyKey` and `whenUnsatisfiable` of an earlier item");
    }
}
