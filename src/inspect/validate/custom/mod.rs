//! Custom resources, in the server's order: unknown fields, nulls and defaults, the schema, and CEL rules.

mod defaults;
mod definitions;
mod expressions;
mod structure;

use yaml::Node;

pub use definitions::Definitions;

use super::field::{Field, listed};
use super::forms::Form;
use super::object::Object;
use super::{Findings, rules};
use crate::model::schema::json::{Checker, Draft, is_set};

/// A fault of one of these keywords leaves a value that CEL rules cannot be trusted with, so the server skips them.
const BLOCKING: [&str; 6] = ["type", "required", "enum", "maxLength", "maxItems", "maxProperties"];

/// `definition` is the `spec` of the CustomResourceDefinition.
pub fn validate(written: &Object, definition: &Node, findings: &mut Findings) {
    let (validator, root) = (written.validator, written.root());
    let Some(version) = served_version(root, definition) else { return };
    let (Some(schema), Some(node)) = (version.at(&["schema", "openAPIV3Schema"]), root.node()) else { return };
    structure::check(root, schema);
    if written.has_faults() {
        return;
    }
    rules::metadata::of_object(root, Form::Subdomain, definition.text_at(&["scope"]) != "Cluster");

    let mut stored = defaults::apply(schema, node);
    if version.at(&["subresources", "status"]).is_some_and(Node::is_map) {
        stored.remove("status");
    }
    let object = Object::new(validator, written.resource, &stored, written.lacks_files);
    let checker = Checker {
        draft: Draft::Kubernetes,
        patterns: &validator.patterns,
        known: &|scalar| object.known(scalar),
        load: &|_| Err(fault!(BadSchema, "the schema of a custom resource cannot refer to another")),
    };
    // A schema that cannot be followed is a fault of its definition, not of this object.
    let violations = checker.check(schema, "", &stored).unwrap_or_default();
    for violation in violations.iter().filter(|each| !written.lacks_files || each.keyword != "required") {
        object.report_field(violation.pos, &violation.field, &violation.problem, violation.hint.as_deref());
    }
    if !violations.iter().any(|violation| BLOCKING.contains(&violation.keyword)) {
        expressions::check(&object, schema, &stored, &mut findings.coverage);
    }
    findings.faults.extend(object.into_faults());
}

fn served_version<'a>(root: Field, definition: &'a Node) -> Option<&'a Node> {
    let field = root.get("apiVersion");
    let wanted = field.text().rsplit('/').next().unwrap_or_default();
    let served = definition.get("versions").map_or(&[][..], Node::items).iter().filter(|each| is_set(each, "served"));
    let found = served.clone().find(|each| each.text_at(&["name"]) == wanted);
    if found.is_none() {
        let names: Vec<_> = served.map(|each| each.text_at(&["name"])).collect();
        let hint = (!names.is_empty()).then(|| format!("it serves {}", listed(&names, "and")));
        let problem = format!("is {}, a version that its CustomResourceDefinition does not serve", field.shown());
        field.refuse_with_hint(&problem, hint.as_deref());
    }
    found
}

/// The schema of the field `name` of a map that has `schema`.
fn schema_of_field<'a>(schema: &'a Node, name: &str) -> Option<&'a Node> {
    schema.at(&["properties", name]).or_else(|| schema.get("additionalProperties").filter(|other| other.is_map()))
}
