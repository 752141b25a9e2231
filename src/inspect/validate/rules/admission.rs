//! Webhooks, admission policies and aggregated APIs.

use super::Rules;
use crate::inspect::validate::field::{Field, separately, unique};
use crate::inspect::validate::forms::Form;

pub const RULES: Rules = &[
    ("admissionregistration.v1.MutatingWebhookConfiguration", webhooks),
    ("admissionregistration.v1.ValidatingWebhookConfiguration", webhooks),
    ("admissionregistration.v1.RuleWithOperations", rule),
    ("admissionregistration.v1.NamedRuleWithOperations", rule),
    ("admissionregistration.v1.MatchCondition", |condition| {
        condition.get("name").required().form(Form::QualifiedName);
        condition.get("expression").required();
    }),
    ("admissionregistration.v1.ValidatingAdmissionPolicy", |policy| {
        let spec = policy.get("spec");
        spec.at("matchConstraints.resourceRules").required();
        spec.get("failurePolicy").not_empty().one_of(&["Fail", "Ignore"]);
        unique(spec.get("matchConditions").items().map(|condition| condition.get("name")));
        let has_effect = spec.get("validations").is_given() || spec.get("auditAnnotations").is_given();
        spec.refuse_if(!has_effect, "needs `validations` or `auditAnnotations`");
    }),
    ("admissionregistration.v1.Validation", |validation| {
        validation.get("expression").required();
        validation.get("reason").not_empty().one_of(&["Unauthorized", "Forbidden", "Invalid", "RequestEntityTooLarge"]);
    }),
    ("admissionregistration.v1.Variable", |variable| variable.require(&["name", "expression"])),
    ("admissionregistration.v1.AuditAnnotation", |annotation| annotation.require(&["key", "valueExpression"])),
    ("admissionregistration.v1.ParamKind", |kind| kind.require(&["apiVersion", "kind"])),
    ("admissionregistration.v1.ParamRef", |reference| {
        reference.get("parameterNotFoundAction").required().one_of(&["Allow", "Deny"]);
        reference.refuse_if(
            reference.get("name").is_given() == reference.get("selector").is_set(),
            "needs either `name` or `selector`",
        );
    }),
    ("admissionregistration.v1.ValidatingAdmissionPolicyBinding", |binding| {
        binding.at("spec.policyName").required().form(Form::Subdomain);
        let actions = binding.at("spec.validationActions").required();
        unique(actions.items().map(Field::required));
        let has_both = ["Deny", "Warn"].iter().all(|name| actions.items().any(|action| action.is(name)));
        actions.refuse_if(has_both, "must not have both `Deny` and `Warn`");
    }),
    ("apiregistration.v1.APIService", api_service),
];

fn webhooks(configuration: Field) {
    let hooks = configuration.get("webhooks").items();
    unique(hooks.clone().map(|hook| hook.get("name")));
    for hook in hooks {
        separately(hook, webhook);
    }
}

fn webhook(hook: Field) {
    hook.get("sideEffects").required().one_of(&["None", "NoneOnDryRun"]);
    hook.get("reinvocationPolicy").one_of(&["Never", "IfNeeded"]);
    hook.get("timeoutSeconds").within(1, 30);
    for name in ["failurePolicy", "matchPolicy", "reinvocationPolicy"] {
        hook.get(name).not_empty();
    }
    unique(hook.get("matchConditions").items().map(|condition| condition.get("name")));
    review_versions(hook.get("admissionReviewVersions"));
    client(hook.get("clientConfig"));
    let name = hook.get("name").required().form(Form::Subdomain);
    name.refuse_if(name.is_given() && name.text().split('.').count() < 3, "must be a domain of three or more parts");
}

pub fn review_versions(versions: Field) {
    separately(versions.required(), |versions| {
        versions.each_form(Form::ServiceName);
        unique(versions.items());
        let is_understood = versions.items().any(|version| matches!(version.text(), "v1" | "v1beta1"));
        versions.refuse_if(versions.is_given() && !is_understood, "must have `v1` or `v1beta1`");
    });
}

pub fn client(config: Field) {
    separately(config, |config| {
        config.exactly_one(&["url", "service"]);
        let (url, service) = (config.get("url"), config.get("service"));
        if service.is_set() {
            service.require(&["name", "namespace"]);
            service.get("port").within(1, 65535);
            let path = service.get("path");
            let steps = path.text().strip_prefix('/').map(|steps| steps.strip_suffix('/').unwrap_or(steps));
            let is_valid =
                steps.is_some_and(|steps| steps.is_empty() || steps.split('/').all(|it| Form::Subdomain.fits(it)));
            path.refuse_if(
                path.is_given() && !is_valid,
                "must start with `/`, and have lower-case names between its slashes",
            );
        }
        let rest = url
            .text()
            .split_once("://")
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("https"))
            .map(|(_, rest)| rest);
        let is_valid =
            rest.is_some_and(|rest| !rest.is_empty() && !rest.trim_end_matches(['?', '#']).contains(['?', '#']));
        url.refuse_if(url.is_set() && !is_valid, "must be an `https://` URL with no query or fragment");
    });
}

fn rule(rule: Field) {
    rule.require(&["operations", "apiGroups", "apiVersions", "resources"]);
    rule.get("scope").not_empty().one_of(&["*", "Cluster", "Namespaced"]);
    for item in ["operations", "apiVersions", "resources"].into_iter().flat_map(|name| rule.get(name).items()) {
        item.required();
    }
    for list in ["operations", "apiGroups", "apiVersions"].map(|name| rule.get(name)) {
        list.refuse_if(
            list.count() > 1 && list.items().any(|item| item.is("*")),
            "must have no other item besides `*`",
        );
    }
    let resources = rule.get("resources");
    resources.refuse_if(
        resources.count() > 1 && resources.items().any(|it| it.is("*/*")),
        "must have no other item besides `*/*`",
    );
}

fn api_service(object: Field) {
    let spec = object.get("spec");
    spec.get("group").form(Form::Subdomain);
    spec.get("version").required().form(Form::ServiceName);
    spec.get("groupPriorityMinimum").present().within(1, 20000);
    spec.get("versionPriority").present().within(1, 1000);
    if spec.get("service").is_set() {
        spec.get("service").require(&["name", "namespace"]);
        spec.at("service.port").within(1, 65535);
    }
    if spec.get("caBundle").is_given() {
        spec.get("insecureSkipTLSVerify").forbid_given("beside a `caBundle`");
    }
    let name = object.at("metadata.name");
    let wanted = format!("{}.{}", spec.get("version").text(), spec.get("group").text());
    name.refuse_if(!name.is(&wanted), "must be `spec.version`, a dot and `spec.group`");
}
