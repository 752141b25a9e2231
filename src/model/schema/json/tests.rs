use base::{Code, Source};
use yaml::Secrecy;

use super::*;

fn parse(text: &str) -> Node {
    yaml::read(&Source::detached(text)).unwrap().remove(0)
}

fn run(draft: Draft, schema: &str, value: &Node) -> Result<Vec<String>> {
    let known = |node: &Node| if node.text() == "LATER" { Known::Nothing } else { Known::Value };
    let load = |url: &str| {
        assert_eq!(url, "https://example.com/common/port.json");
        Ok(parse("{$defs: {port: {$ref: '#/$defs/small'}, small: {maximum: 9}}}"))
    };
    let checker = Checker { draft, patterns: &Patterns::default(), known: &known, load: &load };
    let violations = checker.check(&parse(schema), "https://example.com/chart/values.json", value)?;
    Ok(violations.iter().map(|each| format!("{} {}", each.field, each.problem).trim().to_owned()).collect())
}

#[test]
fn each_keyword_takes_one_value_and_refuses_another() {
    let draft7 = "$schema: 'http://json-schema.org/draft-07/schema#'";
    let cases = [
        ("{type: integer}", "1.0", "1.5"),
        ("{type: [string, 'null']}", "null", "1"),
        ("{enum: [1, {a: [b]}]}", "{a: [b]}", "'1'"),
        ("{const: [[1], 2]}", "[[1.0], 2]", "[[1, 2]]"),
        ("{minLength: 2, maxLength: 2}", "éé", "é"),
        ("{pattern: b+}", "abc", "ac"),
        ("{exclusiveMinimum: 1, multipleOf: 0.1}", "1.3", "1"),
        ("{multipleOf: 0.1}", "0.3", "0.35"),
        ("{patternProperties: {^x: {type: string}}, additionalProperties: false}", "{x1: a}", "{y: a}"),
        ("{propertyNames: {maxLength: 1}}", "{a: 1}", "{ab: 1}"),
        ("{dependentRequired: {a: [b]}}", "{b: 1}", "{a: 1}"),
        ("{prefixItems: [{type: string}], items: false}", "[a]", "[a, b]"),
        ("{contains: {const: 1}, maxContains: 1}", "[1, 2]", "[1, 1]"),
        ("{uniqueItems: true}", "[1, '1']", "[{a: 1, b: 2}, {b: 2, a: 1}]"),
        ("{oneOf: [{required: [a]}, {required: [b]}]}", "{a: 1}", "{a: 1, b: 1}"),
        ("{if: {required: [a]}, then: {required: [b]}, else: {not: {required: [b]}}}", "{a: 1, b: 1}", "{b: 1}"),
        ("{anyOf: [{properties: {a: {const: 1}}}, true], unevaluatedProperties: false}", "{a: 1}", "{a: 2}"),
        ("{$defs: {a/b: {type: string}}, items: {$ref: '#/$defs/a~1b'}}", "[a]", "[1]"),
        ("{$defs: {a: {$anchor: text, type: string}}, $ref: '#text'}", "a", "1"),
        ("{$id: 'https://x.test/a', $defs: {a: {$id: b, type: string}}, $ref: b}", "a", "1"),
        ("{$ref: '../common/port.json#/$defs/port'}", "9", "10"),
        ("{format: ipv4, type: string}", "no address", "1"),
        (&format!("{{{draft7}, format: ipv4}}"), "10.0.0.1", "10.0.0"),
        (&format!("{{{draft7}, items: [{{type: string}}], additionalItems: false}}"), "[a]", "[a, b]"),
        (&format!("{{{draft7}, definitions: {{a: {{minimum: 1}}}}, $ref: '#/definitions/a', maximum: 1}}"), "2", "0"),
    ];
    for (schema, good, bad) in cases {
        assert_eq!(run(Draft::V2020, schema, &parse(good)).unwrap(), [""; 0], "{schema}");
        assert_eq!(run(Draft::V2020, schema, &parse(bad)).unwrap().len(), 1, "{schema}");
    }
}

#[test]
fn a_value_that_is_not_known_decides_nothing() {
    for schema in
        ["{type: integer}", "{not: {const: a}}", "{oneOf: [{const: a}, {const: b}]}", "{if: {const: a}, then: false}"]
    {
        assert_eq!(run(Draft::V2020, schema, &parse("LATER")).unwrap(), [""; 0], "{schema}");
    }
}

#[test]
fn a_violation_names_the_field_and_hides_a_secret() {
    let mut value = parse("{a.b: [hunter2]}");
    value.for_each_scalar_mut(&mut |scalar| scalar.secrecy = Secrecy::UNENCRYPTED);
    let found = run(Draft::V2020, "{additionalProperties: {items: {enum: [x]}}}", &value).unwrap();
    assert_eq!(found, ["[a.b][0] must be `x`, but is a secret value"]);
}

#[test]
fn a_custom_resource_has_nullable_fields_and_keyed_lists() {
    let schema = "{x-kubernetes-list-map-keys: [name], items: {properties: {x: {type: string, nullable: true}}}}";
    let found = run(Draft::Kubernetes, schema, &parse("[{name: a, x: null}, {name: a}]")).unwrap();
    assert_eq!(found, ["[1] has the same `name` as item 0"]);
}

#[test]
fn a_broken_schema_is_a_fault_of_the_schema() {
    let code = |schema| run(Draft::V2020, schema, &parse("a")).unwrap_err().code;
    assert_eq!(code("{$ref: '#'}"), Code::Limit);
    assert_eq!(code("{$ref: '#/nowhere'}"), Code::BadSchema);
    assert_eq!(code("{pattern: '('}"), Code::BadPattern);
}
