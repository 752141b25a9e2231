//! Runs the CEL rules of a schema, `x-kubernetes-validations`, wherever the object has a value for them.

use yaml::Node;

use super::schema_of_field;
use crate::inspect::one_line;
use crate::inspect::validate::Coverage;
use crate::inspect::validate::cel::{Context, Stop};
use crate::inspect::validate::object::Object;
use crate::model::schema::json::{Known, is_set};

pub fn check(object: &Object, schema: &Node, value: &Node, coverage: &mut Coverage) {
    if value.is_null() {
        return;
    }
    for rule in schema.get("x-kubernetes-validations").map_or(&[][..], Node::items) {
        run(object, rule, schema, value, coverage);
    }
    if let Some(schema) = schema.get("items") {
        for item in value.items() {
            check(object, schema, item, coverage);
        }
    }
    for entry in value.entries() {
        if let Some(schema) = schema_of_field(schema, entry.key.text()) {
            check(object, schema, &entry.value, coverage);
        }
    }
}

fn run(object: &Object, rule: &Node, schema: &Node, value: &Node, coverage: &mut Coverage) {
    let (validator, text) = (object.validator, rule.text_at(&["rule"]));
    let context = Context { patterns: &validator.patterns, is_known: &|scalar| object.known(scalar) == Known::Value };
    let verdict = match validator.programs.get(text) {
        // Such a rule is about a change, and a new object has none.
        Some(program) if program.uses_old_self && !is_set(rule, "optionalOldSelf") => return,
        Some(program) => program.run(&context, value, schema),
        None => Err(Stop::Unsupported),
    };
    let written = || one_line(&text.split_whitespace().collect::<Vec<_>>().join(" "));
    let problem = match (verdict, rule.text_at(&["message"]).trim()) {
        (Ok(true) | Err(Stop::Pending), _) => return,
        (Err(Stop::Unsupported), _) => return coverage.skipped_rules.extend([text.to_owned()]),
        (Ok(false), "") => format!("breaks its definition's rule `{}`", written()),
        (Ok(false), message) => format!("breaks a rule of its definition: {}", one_line(message)),
        (Err(Stop::Error(reason)), _) => format!("makes its definition's rule `{}` fail: {reason}", written()),
    };
    let mut path = rule.text_at(&["fieldPath"]).split('.').skip(1).take_while(|step| !step.contains('[')).peekable();
    let mut node = value;
    while let Some(child) = path.peek().and_then(|step| node.get(step)) {
        node = child;
        path.next();
    }
    object.report(node, &path.collect::<Vec<_>>(), &problem, None);
}
