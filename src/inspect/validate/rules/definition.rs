//! CustomResourceDefinitions themselves.

use super::{Rules, admission};
use crate::inspect::validate::field::{Field, separately, unique};
use crate::inspect::validate::forms::Form;

const TYPES: [&str; 6] = ["array", "boolean", "integer", "number", "object", "string"];

pub const RULES: Rules = &[
    ("apiextensions.v1.CustomResourceDefinition", |definition| {
        for rule in [names, group, versions, conversion] {
            separately(definition, rule);
        }
    }),
    ("apiextensions.v1.CustomResourceColumnDefinition", |column| {
        column.get("name").required();
        column.get("type").required().one_of(&["integer", "number", "string", "boolean", "date"]);
        let path = column.get("jsonPath").required();
        path.refuse_if(path.is_given() && !path.text().starts_with('.'), "must start with `.`");
    }),
    ("apiextensions.v1.CustomResourceSubresourceScale", |scale| {
        scale.require(&["specReplicasPath", "statusReplicasPath"])
    }),
];

fn names(definition: Field) {
    let (spec, names) = (definition.get("spec"), definition.at("spec.names"));
    spec.get("scope").required().one_of(&["Cluster", "Namespaced"]);
    spec.get("preserveUnknownFields").forbid_given("here; use `x-kubernetes-preserve-unknown-fields` in the schema");
    names.get("plural").required().form(Form::ServiceName);
    names.get("singular").form(Form::ServiceName);
    names.get("shortNames").each_form(Form::ServiceName);
    names.get("categories").each_form(Form::ServiceName);
    let (kind, list) = (names.get("kind").required(), names.get("listKind"));
    for name in [kind, list].into_iter().filter(|name| name.is_given()) {
        name.refuse_if(
            !Form::ServiceName.fits(&name.text().to_lowercase()),
            "must be letters and digits, with a letter first",
        );
    }
    list.refuse_if(list.is_given() && list.text() == kind.text(), "must differ from `kind`");
    let (name, wanted) =
        (definition.at("metadata.name"), format!("{}.{}", names.get("plural").text(), spec.get("group").text()));
    name.refuse_if(!name.is(&wanted), "must be `spec.names.plural`, a dot and `spec.group`");
}

fn group(definition: Field) {
    let group = definition.at("spec.group").required().form(Form::Subdomain);
    group.refuse_if(group.is_given() && !group.text().contains('.'), "must have a dot");
    if ["k8s.io", "kubernetes.io"].iter().any(|domain| format!(".{}", group.text()).ends_with(&format!(".{domain}"))) {
        definition.at("metadata.annotations").get("api-approved.kubernetes.io").required();
    }
}

fn versions(definition: Field) {
    let versions = definition.at("spec.versions").required();
    unique(versions.items().map(|version| version.get("name").required().form(Form::ServiceName)));
    let stored = versions.items().filter(|version| version.get("storage").is_given()).count();
    versions.refuse_if(versions.is_given() && stored != 1, "must have exactly one version with `storage: true`");
    for version in versions.items() {
        let root = version.at("schema.openAPIV3Schema").present();
        if root.is_set() {
            root.get("type").one_of(&["object"]);
            schema(root);
        }
    }
}

/// What a structural schema asks of each level.
fn schema(level: Field) {
    separately(level, |level| {
        let kind = level.get("type").one_of(&TYPES);
        let is_open = |keyword| level.get(keyword).is_given();
        if !kind.is_given()
            && !is_open("x-kubernetes-int-or-string")
            && !is_open("x-kubernetes-preserve-unknown-fields")
        {
            kind.required();
        } else if kind.is("array") {
            level.get("items").present();
        }
        for keyword in ["$ref", "definitions", "patternProperties", "uniqueItems"] {
            level.get(keyword).forbid_given("in the schema of a custom resource");
        }
        level.get("x-kubernetes-preserve-unknown-fields").not_empty();
        for rule in level.get("x-kubernetes-validations").items() {
            rule.require(&["rule"]);
        }
        let others = level.get("additionalProperties");
        if others.is_set() && !others.is("true") && level.get("properties").is_given() {
            others.forbid("beside `properties`");
        }
        if level.get("x-kubernetes-list-type").one_of(&["atomic", "set", "map"]).is("map") {
            list_keys(level.get("x-kubernetes-list-map-keys").required(), level.get("items"));
        }
    });
    let fields = level.get("properties").entries().map(|(_, field)| field);
    for inner in fields.chain([level.get("items"), level.get("additionalProperties")]) {
        if inner.node().is_some_and(yaml::Node::is_map) {
            schema(inner);
        }
    }
}

fn list_keys(keys: Field, item: Field) {
    unique(keys.items());
    for key in keys.items() {
        let is_required = item.get("required").items().any(|name| name.is(key.text()));
        let field = item.get("properties").get(key.text());
        let is_certain = field.is_set() && (is_required || field.get("default").is_set());
        key.refuse_if(!is_certain, "must be a field of the items that is required or has a default");
    }
}

fn conversion(definition: Field) {
    let conversion = definition.at("spec.conversion");
    if !conversion.is_set() {
        return;
    }
    let webhook = conversion.get("webhook");
    if conversion.get("strategy").required().one_of(&["None", "Webhook"]).is("Webhook") {
        admission::client(webhook.get("clientConfig"));
        admission::review_versions(webhook.get("conversionReviewVersions"));
    } else {
        webhook.get("clientConfig").forbid("unless `strategy` is `Webhook`");
    }
}
