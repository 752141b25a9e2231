//! Inputs whose output, or whose cause of failure, is easy to get wrong.

use crate::support::{Tree, peer, run};

const SETTINGS: &str = "apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  annotations: {example.com/owner: shop}
data:
  host: db
  app.yaml: |
    writer: &host localhost
    reader: *host
";

fn tree(more: &str, files: &[(&str, &str)]) -> Tree {
    let kustomization = format!("resources: [settings.yaml]\n{more}");
    Tree::new(&[&[("kustomization.yaml", &*kustomization), ("settings.yaml", SETTINGS)], files].concat())
}

#[track_caller]
fn builds(tree: &Tree, expected: &str) {
    let output = tree.overseal(&["build"]).success();
    assert!(output.contains(expected), "{output}");
    let Some(kustomize) = peer("kustomize") else { return };
    assert_eq!(output, run(tree.command(kustomize).arg("build")).success());
}

fn replacement(from: &str, to: &str) -> String {
    format!(
        "replacements: [{{source: {{name: settings, fieldPath: {from}}}, \
         targets: [{{select: {{name: settings}}, fieldPaths: ['{to}']}}]}}]"
    )
}

#[test]
fn an_alias_in_embedded_yaml_follows_its_anchor() {
    builds(&tree(&replacement("data.host", r"data.app\.yaml.writer"), &[]), "writer: &host db\n    reader: *host\n");
}

#[test]
fn a_map_cannot_replace_a_whole_embedded_document() {
    tree(&replacement("metadata", r"data.app\.yaml."), &[]).overseal(&["build"]).refusal(&["kustomization.yaml:2"]);
}

#[test]
fn yes_and_no_are_text_in_a_plugins_configuration() {
    let labels = "apiVersion: builtin\nkind: LabelTransformer\nmetadata:\n  name: a\nlabels:\n  country: no\n  y: on\n\
                  fieldSpecs: [{path: metadata/labels, create: true}]";
    builds(&tree("transformers: [labels.yaml]", &[("labels.yaml", labels)]), "country: \"no\"\n    \"y\": \"on\"\n");
}

#[test]
fn a_slash_in_a_key_gets_its_escape_named() {
    let patch = [("patch.yaml", "- {op: replace, path: /metadata/annotations/example.com/owner, value: a}")];
    let tree = tree("patches: [{path: patch.yaml, target: {kind: ConfigMap}}]", &patch);
    tree.overseal(&["build"]).refusal(&["patch.yaml:1", "~1"]);
}

#[test]
fn a_merge_into_what_a_component_makes_names_the_component() {
    let component =
        [("tracing/kustomization.yaml", "kind: Component\nconfigMapGenerator: [{name: a, literals: [b=1]}]")];
    let more = "components:\n- tracing\nconfigMapGenerator:\n- {name: a, behavior: merge, literals: [b=9]}";
    tree(more, &component).overseal(&["build"]).refusal(&["kustomization.yaml:5", "tracing"]);
}

#[test]
fn a_kustomization_that_links_out_of_its_folder_is_not_called_missing() {
    let tree = Tree::new(&[("store/kustomization.yaml", "configMapGenerator: [{name: a}]"), ("app/.keep", "")]);
    std::os::unix::fs::symlink("../store/kustomization.yaml", tree.path("app/kustomization.yaml")).unwrap();
    tree.overseal(&["build", "app"]).refusal(&["link", "--load-restrictor"]);
    tree.overseal(&["build", "app", "--load-restrictor=LoadRestrictionsNone"]).success();
}

fn with_chart(values: &str, template: &str) -> Tree {
    Tree::new(&[
        ("kustomization.yaml", &format!("helmCharts: [{{name: a, releaseName: a, valuesInline: {values}}}]")),
        ("charts/a/Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}"),
        ("charts/a/values.yaml", "{}"),
        ("charts/a/templates/own.yaml", &format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: a}}\n{template}")),
    ])
}

#[test]
fn a_key_that_a_chart_repeats_is_traced_to_its_template() {
    let tree = with_chart("{}", "stringData:\n  tier: a\n  tier: a\n");
    for engine in ["builtin"].into_iter().chain(peer("helm").map(|_| "program")) {
        tree.overseal(&["build", "--helm-engine", engine]).refusal(&["tier", "templates/own.yaml"]);
    }
}

#[test]
fn a_chart_value_that_looks_like_a_placeholder_is_resolved_once() {
    let tree = with_chart("{text: '<path:store.yaml#sample>'}", "stringData:\n  text: {{ quote .Values.text }}\n");
    tree.write("store.yaml", "sample: see <path:store.yaml#other>\nother: made-up\n");
    let recipient = tree.overseal(&["keygen", "-o", "key.txt"]).success();
    tree.overseal(&["encrypt", "-i", "store.yaml", "--age", recipient.trim()]).success();
    let mut build = tree.command(crate::support::OVERSEAL);
    let output = run(build.args(["build", "--key", "key.txt"]).env("AVP_TYPE", "sops")).success();
    assert!(output.contains("text: see <path:store.yaml#other>"), "{output}");
}
