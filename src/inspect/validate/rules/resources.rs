//! Requests, limits and quotas.

use super::Rules;
use crate::inspect::validate::field::{Field, separately, unique};
use crate::inspect::validate::forms::Form;
use crate::inspect::validate::quantity::Quantity;

const OF_CONTAINERS: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];
/// A quota counts these, so they are whole numbers.
const COUNTED: [&str; 9] = [
    "pods",
    "services",
    "services.nodeports",
    "services.loadbalancers",
    "replicationcontrollers",
    "resourcequotas",
    "secrets",
    "configmaps",
    "persistentvolumeclaims",
];
const OTHERS: [&str; 8] = [
    "storage",
    "requests.cpu",
    "requests.memory",
    "requests.storage",
    "requests.ephemeral-storage",
    "limits.cpu",
    "limits.memory",
    "limits.ephemeral-storage",
];

pub const RULES: Rules = &[
    ("ResourceRequirements", requirements),
    ("ResourceQuotaSpec", quota),
    ("ScopedResourceSelectorRequirement", |expression| {
        expression.require(&["scopeName", "operator"]);
        super::metadata::values_fit_operator(expression);
    }),
    ("LimitRangeSpec", |spec| unique(spec.get("limits").items().map(|limit| limit.get("type")))),
    ("LimitRangeItem", limit_range),
    ("node.v1.Overhead", |overhead| of_container(overhead.get("podFixed"))),
];

/// A device, say, which comes in whole units and cannot be overcommitted.
fn is_extended(name: &str) -> bool {
    name.contains('/') && !name.contains("kubernetes.io/") && !name.starts_with("requests.")
}

fn resource_name(name: Field, standard: &[&str]) {
    separately(name, |name| match name.text() {
        text if text.contains('/') || text.starts_with("hugepages-") || text.starts_with("requests.hugepages-") => {
            name.form(Form::QualifiedName);
        }
        _ => _ = name.required().one_of(standard),
    });
}

fn amount(name: Field, amount: Field) {
    separately(amount, |amount| {
        let Some(value) = amount.quantity() else { return };
        amount.refuse_if(value < Quantity::ZERO, "must not be negative");
        let is_counted = is_extended(name.text()) || COUNTED.contains(&name.text());
        amount.refuse_if(is_counted && value.millis() % 1000 != 0, "must be a whole number");
    });
}

pub fn of_container(list: Field) {
    for (name, value) in list.entries() {
        resource_name(name, &OF_CONTAINERS);
        amount(name, value);
    }
}

fn requirements(requirements: Field) {
    let (limits, requests) = (requirements.get("limits"), requirements.get("requests"));
    of_container(limits);
    of_container(requests);
    for (name, request) in requests.entries() {
        separately(request, |request| {
            let limit = limits.get(name.text());
            let must_equal = is_extended(name.text()) || name.text().starts_with("hugepages-");
            let is_listed = limits.entries().any(|(own, _)| own.is(name.text()));
            // A null is zero.
            let [wanted, most] = [request, limit].map(|amount| amount.quantity().unwrap_or_default().millis());
            if must_equal && !is_listed {
                limit.refuse("is required, because this resource cannot be overcommitted");
            } else if must_equal && wanted != most {
                request.refuse(format!("must equal the limit of {}, but is {}", limit.shown(), request.shown()));
            } else if is_listed && wanted > most {
                request.refuse(format!("must not exceed the limit of {}, but is {}", limit.shown(), request.shown()));
            }
        });
    }
    let names = || limits.entries().chain(requests.entries()).map(|(name, _)| name.text());
    let lacks_basics =
        names().any(|name| name.starts_with("hugepages-")) && !names().any(|it| it == "cpu" || it == "memory");
    requirements.refuse_if(lacks_basics, "needs `cpu` or `memory` in addition to huge pages");
}

fn quota(spec: Field) {
    for (name, value) in spec.get("hard").entries() {
        resource_name(name, &[&OF_CONTAINERS[..], &COUNTED, &OTHERS[1..]].concat());
        amount(name, value);
    }
    let scopes = spec.get("scopes");
    for pair in [["BestEffort", "NotBestEffort"], ["Terminating", "NotTerminating"]] {
        let has_both = pair.iter().all(|name| scopes.items().any(|scope| scope.is(name)));
        scopes.refuse_if(has_both, "has two scopes that exclude each other");
    }
    for scope in scopes.items().filter(|scope| !scope.is("VolumeAttributesClass")) {
        scope.required();
        let is_tracked = |name: &str| {
            let is_compute =
                ["cpu", "memory"].contains(&name.trim_start_matches("limits.").trim_start_matches("requests."));
            name == "pods" || name.contains('/') || (is_compute && !scope.is("BestEffort"))
        };
        if let Some((name, _)) = spec.get("hard").entries().find(|(name, _)| !is_tracked(name.text())) {
            scope.refuse(format!("is a scope that cannot limit {}", name.shown()));
        }
    }
}

fn limit_range(limit: Field) {
    let kind = limit.get("type").required();
    if !kind.text().contains('/') {
        kind.one_of(&["Pod", "Container", "PersistentVolumeClaim"]);
    }
    let ascending = ["min", "defaultRequest", "default", "max"];
    let is_of_pods = matches!(kind.text(), "Pod" | "Container");
    let all = [&OF_CONTAINERS[..], &COUNTED, &OTHERS].concat();
    for (name, _) in ascending.into_iter().chain(["maxLimitRequestRatio"]).flat_map(|list| limit.get(list).entries()) {
        resource_name(name, if is_of_pods { &OF_CONTAINERS } else { &all });
    }
    if kind.is("Pod") {
        limit.get("default").forbid_given("for the type `Pod`");
        limit.get("defaultRequest").forbid_given("for the type `Pod`");
    } else if kind.is("PersistentVolumeClaim") {
        let is_bounded = limit.at("min.storage").is_set() || limit.at("max.storage").is_set();
        limit.refuse_if(!is_bounded, "needs `min.storage` or `max.storage`");
    }
    for (place, lower) in ascending.into_iter().enumerate() {
        for (name, value) in limit.get(lower).entries() {
            let is_below = |upper: &&str| {
                limit.get(upper).get(name.text()).quantity().is_some_and(|it| Some(it) < value.quantity())
            };
            if let Some(upper) = ascending[place + 1..].iter().copied().find(is_below) {
                value.refuse(format!("must not exceed its `{upper}`"));
            }
        }
    }
    for (_, ratio) in limit.get("maxLimitRequestRatio").entries() {
        ratio.refuse_if(ratio.quantity() < Some(Quantity::ONE), "must be 1 or more");
    }
}
