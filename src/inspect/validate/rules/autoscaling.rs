//! Horizontal pod autoscalers.

use super::Rules;
use crate::inspect::validate::field::{Field, separately};
use crate::inspect::validate::forms::Form;
use crate::inspect::validate::quantity::Quantity;

/// Each type of metric, and the field that describes it.
const METRICS: [(&str, &str); 5] = [
    ("ContainerResource", "containerResource"),
    ("External", "external"),
    ("Object", "object"),
    ("Pods", "pods"),
    ("Resource", "resource"),
];

pub const RULES: Rules = &[
    ("autoscaling.v1.HorizontalPodAutoscaler", autoscaler),
    ("autoscaling.v2.HorizontalPodAutoscaler", autoscaler),
    ("autoscaling.v2.MetricSpec", |metric| {
        let kind = metric.get("type").required().one_of(&METRICS.map(|(kind, _)| kind));
        metric.at_most_one(&METRICS.map(|(_, field)| field));
        if let Some((_, field)) = METRICS.into_iter().find(|(name, _)| kind.is(name)) {
            metric.get(field).present();
        }
    }),
    ("autoscaling.v2.ResourceMetricSource", of_resource),
    ("autoscaling.v2.ContainerResourceMetricSource", |source| {
        of_resource(source);
        source.get("container").required().form(Form::DnsLabel);
        if !source.get("name").text().contains(['/', '-']) {
            source.get("name").one_of(&["cpu", "memory"]);
        }
    }),
    ("autoscaling.v2.PodsMetricSource", |source| _ = named_metric(source).get("averageValue").present()),
    ("autoscaling.v2.ExternalMetricSource", |source| named_metric(source).exactly_one(&["value", "averageValue"])),
    ("autoscaling.v2.ObjectMetricSource", |source| {
        reference(source.get("describedObject"));
        let target = named_metric(source);
        target.refuse_if(
            !target.get("value").is_set() && !target.get("averageValue").is_set(),
            "needs `value` or `averageValue`",
        );
    }),
    ("autoscaling.v2.MetricTarget", |target| {
        target.get("type").required().one_of(&["Utilization", "Value", "AverageValue"]);
        target.get("averageUtilization").at_least(1);
        for amount in [target.get("value"), target.get("averageValue")] {
            amount.refuse_if(amount.quantity().is_some_and(|it| it <= Quantity::ZERO), "must be more than zero");
        }
    }),
    ("autoscaling.v2.HPAScalingRules", |rules| {
        rules.get("stabilizationWindowSeconds").within(0, 3600);
        rules.get("selectPolicy").not_empty().one_of(&["Max", "Min", "Disabled"]);
        rules.get("policies").not_empty();
    }),
    ("autoscaling.v2.HPAScalingPolicy", |policy| {
        policy.get("type").required().one_of(&["Pods", "Percent"]);
        policy.get("value").present().at_least(1);
        policy.get("periodSeconds").present().within(1, 1800);
    }),
];

fn autoscaler(object: Field) {
    let spec = object.get("spec");
    reference(spec.get("scaleTargetRef"));
    separately(spec.get("scaleTargetRef"), |target| {
        let (version, is_core) = (target.get("apiVersion"), target.get("kind").is("ReplicationController"));
        version.refuse_if(
            target.is_since(34) && !is_core && !version.text().contains('/'),
            "must name a group, as `apps/v1` does",
        );
    });
    spec.get("targetCPUUtilizationPercentage").at_least(1);
    let (least, most) = (spec.get("minReplicas"), spec.get("maxReplicas").present().at_least(1));
    // A feature gate allows 0, but only with a metric that exists while no pod does.
    let has_outside_metric =
        spec.get("metrics").items().any(|it| matches!(it.get("type").text(), "Object" | "External"));
    least.at_least(if has_outside_metric { 0 } else { 1 });
    most.refuse_if(most.int() > Some(0) && most.int() < least.int(), "must not be less than `minReplicas`");
}

fn reference(reference: Field) {
    reference.get("kind").required().form(Form::PathSegment);
    reference.get("name").required().form(Form::PathSegment);
}

fn of_resource(source: Field) {
    source.get("name").required();
    source.get("target").exactly_one(&["averageUtilization", "averageValue"]);
}

/// Returns the metric's target.
fn named_metric(source: Field) -> Field {
    source.at("metric.name").required().form(Form::PathSegment);
    source.get("target")
}
