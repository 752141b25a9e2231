//! Mistakes that kustomize builds without a word, and `check` warns of.

use crate::fixture::{ended, items, json, word};
use crate::support::Tree;

const OBJECTS: &str = "apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}, annotations: {team: red, tier: back}}
    spec:
      initContainers: [{name: migrate, image: 'tools:1'}, {name: warm, image: 'tools:1'}]
      containers:
      - {name: api, image: 'org/api:1', env: [{name: DB, value: a}, {name: DB_USER, value: b}]}
---
apiVersion: example.com/v1
kind: Backup
metadata: {name: nightly}
spec:
  secretName: bucket
  image: org/api:1
  steps: [{name: dump, timeout: 5, retries: 1}, {name: upload}]
";

fn tree(fields: &str) -> Tree {
    let tree = Tree::new(&[("objects.yaml", OBJECTS), ("quoted.env", "A=\"1\"\n"), ("plain.env", "A=1\n")]);
    tree.write("kustomization.yaml", format!("resources: [objects.yaml]\n{fields}\n"));
    tree
}

fn codes(tree: &Tree) -> Vec<String> {
    items(&json(tree, &["check", "--no-validate"], 0)["diagnostics"]).map(|it| word(&it["code"]).to_owned()).collect()
}

fn merge_patch(kind: &str, spec: &str) -> String {
    let head = match kind {
        "Backup" => "apiVersion: example.com/v1, kind: Backup, metadata: {name: nightly}",
        _ => "apiVersion: apps/v1, kind: Deployment, metadata: {name: api}",
    };
    format!("patches: [{{patch: '{{{head}, spec: {spec}}}'}}]")
}

fn json_add(path: &str, value: &str) -> String {
    let path = format!("/spec/template/metadata/annotations{path}");
    format!("patches: [{{target: {{kind: Deployment}}, patch: '[{{op: add, path: {path}, value: {value}}}]'}}]")
}

fn replacement(select: &str, name: &str) -> String {
    let path = format!("spec.template.spec.containers.0.env.[name={name}].value");
    format!(
        "replacements: [{{source: {{kind: Backup}}, targets: [{{select: {{name: {select}}}, fieldPaths: ['{path}']}}]}}]"
    )
}

#[test]
fn each_mistake_is_warned_of_and_its_cure_is_not() {
    let generator = |more: &str| format!("secretGenerator: [{{name: bucket, literals: [a=b], {more}}}]");
    let env = |file: &str| format!("configMapGenerator: [{{name: settings, envs: [{file}]}}]");
    let label = |flag: &str| format!("labels: [{{pairs: {{version: 1.2.0}}, {flag}: true}}]");
    let init = |list: &str| merge_patch("Deployment", &format!("{{template: {{spec: {{initContainers: {list}}}}}}}"));
    let steps = |list: &str| merge_patch("Backup", &format!("{{steps: {list}}}"));
    let cases: [(&str, String, String); 13] = [
        ("stale-reference", generator(""), generator("options: {disableNameSuffixHash: true}")),
        (
            "stale-reference",
            "images: [{name: org/api, newTag: '2'}]".into(),
            "images: [{name: tools, newTag: '2'}]".into(),
        ),
        (
            "dropped-content",
            steps("[{name: dump, timeout: 9}]"),
            steps("[{name: dump, timeout: 9, retries: 1}, {name: upload}]"),
        ),
        ("dropped-content", json_add("", "{owner: me}"), json_add("/owner", "me")),
        ("stray-key", json_add("/-", "me"), json_add("/owner", "me")),
        ("stray-key", steps("[{name: dump, timeout: 5, retries: 1}, {name: upload, $patch: delete}]"), String::new()),
        ("changed-order", init("[{name: warm, args: [x]}]"), init("[{name: migrate}, {name: warm, args: [x]}]")),
        ("broad-match", replacement("api", "DB"), replacement("api", "^DB$")),
        ("unused-replacement", replacement("absent", "DB_USER"), replacement("api", "DB_USER")),
        ("suspect-value", env("quoted.env"), env("plain.env")),
        (
            "suspect-value",
            "images: [{name: tools, tagSuffix: -arm}]".into(),
            "images: [{name: tools, newTag: 1-arm}]".into(),
        ),
        ("version-in-selector", label("includeSelectors"), label("includeTemplates")),
        ("repeated-field", "namespace: a\nnamespace: b".into(), "namespace: b".into()),
    ];
    for (code, mistake, cure) in cases {
        let mistaken = tree(&mistake);
        assert_eq!(codes(&mistaken), [code], "{mistake}");
        assert_eq!(mistaken.overseal(&["build", "--strict"]).stderr, "", "{mistake}");
        assert_eq!(codes(&tree(&cure)), [""; 0], "{cure}");
    }
}

#[test]
fn a_file_that_nothing_lists_is_named() {
    let tree = tree("");
    tree.write("service.yaml", "{apiVersion: v1, kind: Service, metadata: {name: api}}");
    assert_eq!(codes(&tree), ["unlisted-file"]);
}

#[test]
fn a_finding_is_waived_by_a_comment_or_by_its_path() {
    let tree = tree("namespace: a\nnamespace: b # overseal: ignore repeated-field");
    assert_eq!(json(&tree, &["check"], 0)["waived"], 1);
    tree.write("kustomization.yaml", "resources: [objects.yaml]\nnamespace: a\nnamespace: b");
    for (path, expected) in [("*.yaml", &[][..]), ("other/**", &["repeated-field"])] {
        tree.write(
            "overseal.yaml",
            format!("version: 1\ncheck: {{ignore: [{{code: repeated-field, path: '{path}'}}]}}"),
        );
        assert_eq!(codes(&tree), expected);
    }
    tree.write("overseal.yaml", "version: 1\ncheck: {ignore: [{code: repeated-feld}]}");
    tree.overseal(&["check"]).refusal(&["overseal.yaml:2", "`repeated-field`"]);
}

#[test]
fn a_code_is_explained() {
    let text = ended(tree("").overseal(&["check", "--explain", "stray-key"]), 0);
    assert!(text.contains("Why it matters") && text.contains("What to write"), "{text}");
}

#[test]
fn an_indentation_slip_gets_a_hint_about_indentation() {
    tree("replicas:\n- name: api\ncount: 2").overseal(&["build"]).refusal(&["`count` belongs under `replicas`"]);
    let tree = tree("");
    tree.write("kustomization.yaml", "resources:\n- objects.yaml\n  - more.yaml\n");
    tree.overseal(&["build"]).refusal(&["indent"]);
}
