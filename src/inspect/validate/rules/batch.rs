//! Jobs and CronJobs.

use super::{Rules, cron, metadata};
use crate::inspect::validate::field::{Field, separately, unique};
use crate::inspect::validate::forms::Form;

/// A CronJob's Jobs get 11 more characters, and a Job's name becomes the value of a label.
const MAX_CRON_JOB_NAME: usize = 52;
const MAX_JOB_NAME: usize = 63;

pub const RULES: Rules = &[
    ("batch.v1.Job", job),
    ("batch.v1.JobSpec", |spec| {
        for rule in [limits, restarts, indexes] {
            separately(spec, rule);
        }
    }),
    ("batch.v1.CronJob", cron_job),
    ("batch.v1.SuccessPolicy", |policy| policy.require(&["rules"])),
    ("batch.v1.SuccessPolicyRule", |rule| {
        let has_goal = rule.get("succeededCount").at_least(0).is_set() || rule.get("succeededIndexes").is_set();
        rule.refuse_if(!has_goal, "needs `succeededCount` or `succeededIndexes`");
    }),
    ("batch.v1.PodFailurePolicyRule", |rule| {
        rule.get("action").required();
        let (codes, conditions) = (rule.get("onExitCodes").is_set(), rule.get("onPodConditions").is_given());
        rule.refuse_if(codes == conditions, "needs either `onExitCodes` or `onPodConditions`");
    }),
    ("batch.v1.PodFailurePolicyOnExitCodesRequirement", |requirement| {
        requirement.require(&["operator", "values"]);
        let codes = requirement.get("values");
        unique(codes.items());
        codes.refuse_if(!codes.items().map(Field::int).is_sorted(), "must be in ascending order");
        let has_success = requirement.get("operator").is("In") && codes.items().any(|code| !code.is_given());
        codes.refuse_if(has_success, "must not have 0 with the operator `In`");
    }),
    ("batch.v1.PodFailurePolicyOnPodConditionsPattern", |pattern| {
        pattern.get("type").required().form(Form::QualifiedName);
        pattern.get("status").one_of(&["True", "False", "Unknown"]);
    }),
];

fn name_length(object: Field, most: usize) {
    separately(object.at("metadata.name"), |name| {
        if name.text().len() > most {
            name.refuse(format!("must have at most {most} characters"));
        }
    });
}

fn job(job: Field) {
    let spec = job.get("spec").present();
    if spec.get("completionMode").is("Indexed") && spec.get("completions").is_given() {
        // Its pods get their host names from it.
        job.at("metadata.name").form(Form::DnsLabel);
    }
    if spec.get("manualSelector").is_given() {
        metadata::require_selected(spec.at("template.metadata.labels"), spec.get("selector").present());
        return;
    }
    name_length(job, MAX_JOB_NAME);
    // The server adds labels of its own, and a selector must match those alone.
    let is_generated =
        |key: Field| ["controller-uid", "job-name"].contains(&key.text().trim_start_matches("batch.kubernetes.io/"));
    let is_manual = spec.at("selector.matchLabels").entries().any(|(key, _)| !is_generated(key));
    spec.get("selector").refuse_if(is_manual, "must not be set without `manualSelector: true`");
}

fn limits(spec: Field) {
    let counts = ["parallelism", "completions", "backoffLimit", "backoffLimitPerIndex", "maxFailedIndexes"];
    for name in counts.into_iter().chain(["activeDeadlineSeconds", "ttlSecondsAfterFinished"]) {
        spec.get(name).at_least(0);
    }
    spec.get("managedBy").not_empty().form(Form::DomainPath);
    spec.get("completionMode").not_empty();
    spec.get("podReplacementPolicy").not_empty();
}

fn restarts(spec: Field) {
    let pod = spec.get("template").present().get("spec");
    let policy = pod.get("restartPolicy");
    if pod.is_set() && matches!(policy.text(), "" | "Always") {
        policy.refuse("must be `OnFailure` or `Never` in a Job");
    }
    if spec.get("podFailurePolicy").is_set() {
        policy.refuse_if(policy.is("OnFailure"), "must be `Never` if there is a `podFailurePolicy`");
        spec.get("podReplacementPolicy").one_of(&["Failed"]);
    }
    for rule in spec.at("podFailurePolicy.rules").at_most_items(20).items() {
        let (name, mut containers) = (
            rule.at("onExitCodes.containerName"),
            pod.get("containers").items().chain(pod.get("initContainers").items()),
        );
        name.refuse_if(
            name.is_set() && !containers.any(|it| it.get("name").is(name.text())),
            "must name a container of the pod",
        );
        let lacks_limit = rule.get("action").is("FailIndex") && !spec.get("backoffLimitPerIndex").is_set();
        rule.get("action").refuse_if(lacks_limit, "can be `FailIndex` only together with `backoffLimitPerIndex`");
    }
}

fn indexes(spec: Field) {
    if !spec.get("completionMode").is("Indexed") {
        for name in ["backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"] {
            spec.get(name).forbid("unless `completionMode` is `Indexed`");
        }
        return;
    }
    // A Job that has neither gets 1 for both, but the template of one does not.
    if spec.get("parallelism").is_set() || spec.object.resource.id().kind == "CronJob" {
        spec.get("completions").present();
    }
    if spec.get("maxFailedIndexes").within(0, spec.get("completions").int().unwrap_or(1)).is_set() {
        spec.get("backoffLimitPerIndex").present();
    }
}

fn cron_job(object: Field) {
    name_length(object, MAX_CRON_JOB_NAME);
    let spec = object.get("spec");
    for name in ["startingDeadlineSeconds", "successfulJobsHistoryLimit", "failedJobsHistoryLimit"] {
        spec.get(name).at_least(0);
    }
    let job = spec.at("jobTemplate.spec").present();
    job.get("selector").forbid("in the template of a Job");
    job.get("manualSelector").forbid_given("in the template of a Job");
    separately(spec.get("schedule").required(), |schedule| {
        if let Some(problem) = cron::problem(schedule.text()).filter(|_| schedule.is_given()) {
            schedule.refuse(format!("is {}, which {problem}", schedule.shown()));
        }
    });
    let zone = spec.get("timeZone").not_empty();
    if zone.is_given() && !cron::may_be_time_zone(zone.text()) {
        zone.refuse(format!("must be a time zone such as `Europe/Paris` or `Etc/UTC`, but is {}", zone.shown()));
    }
}
