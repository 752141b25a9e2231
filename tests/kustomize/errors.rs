//! A failure names file, line and cause, shows the way there, and suggests a next step.

use crate::pipeline::DEPLOYMENT;
use crate::support::Tree;

#[track_caller]
fn refuses(kustomization: &str, files: &[(&str, &str)], expected: &[&str]) -> String {
    let tree = Tree::new(&[&[("kustomization.yaml", kustomization), ("app.yaml", DEPLOYMENT)], files].concat());
    tree.overseal(&["build"]).refusal(expected)
}

#[test]
fn a_message_has_snippet_chain_and_hint() {
    let files = [
        ("mid/kustomization.yaml", "resources:\n- ../base\n"),
        ("base/kustomization.yaml", "resources: []\nnamePrefx: a-\n"),
    ];
    let expected = "\
error[unknown-field]: unknown field `namePrefx`
 --> base/kustomization.yaml:2:1
  |
2 | namePrefx: a-
  | ^^^^^^^^^
  = via mid/kustomization.yaml:2:3
  = via kustomization.yaml:1:13
  = help: did you mean `namePrefix`?

";
    assert_eq!(refuses("resources: [mid]", &files, &[]), expected);
}

#[test]
fn near_names_are_suggested() {
    refuses("resources: [ap.yaml]", &[], &["kustomization.yaml:1", "did you mean `app.yaml`?"]);
    refuses(
        "resources: [app.yaml]\nreplicas: [{name: wbe, count: 1}]",
        &[],
        &["kustomization.yaml:2", "did you mean `web`?"],
    );
    let patch = [("p.yaml", "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: wbe\n")];
    refuses("resources: [app.yaml]\npatches: [path: p.yaml]", &patch, &["p.yaml:4", "did you mean `web`?"]);
}

#[test]
fn a_target_that_nearly_matches_draws_a_warning() {
    let kustomization = "resources: [app.yaml]\npatches: [{target: {name: wbe}, patch: '[{op: remove, path: /spec}]'}]";
    let tree = Tree::new(&[("kustomization.yaml", kustomization), ("app.yaml", DEPLOYMENT)]);
    let finished = tree.overseal(&["build"]);
    assert!(finished.stderr.contains("warning[unused-patch]") && finished.stderr.contains("did you mean `web`?"));
    assert!(finished.success().contains("spec:"));
    tree.overseal(&["build", "--strict"]).refusal(&["unused-patch", "strict"]);
}

#[test]
fn a_patch_in_the_wrong_namespace_is_told_so() {
    let patch = [("p.yaml", "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web, namespace: prod}\n")];
    refuses("resources: [app.yaml]\npatches: [path: p.yaml]", &patch, &["its namespace is none", "app.yaml:1"]);
}

#[test]
fn a_conflict_shows_both_places_and_the_ways_out() {
    let copy = format!("# a copy\n{DEPLOYMENT}");
    refuses(
        "resources: [app.yaml, copy.yaml]",
        &[("copy.yaml", &copy)],
        &["copy.yaml:2", "app.yaml:1", "`namespace`", "behavior"],
    );
    let files = [("base/kustomization.yaml", "configMapGenerator: [name: c]")];
    refuses(
        "resources: [base]\nconfigMapGenerator: [name: c]",
        &files,
        &["--> kustomization.yaml:2", "base/kustomization.yaml:1"],
    );
}

#[test]
fn lines_count_from_the_top_of_the_file() {
    let inline = "resources: [app.yaml]\npatches:\n- target: {name: web}\n  patch: |\n    - {op: test, path: /kind, value: Deployment}\n    - {op: remove, path: /sepc}\n";
    refuses(inline, &[], &["kustomization.yaml:6", "did you mean `spec`?"]);
    let files = [
        ("base/kustomization.yaml", "resources: [a.yaml]"),
        ("base/a.yaml", "kind: A\nmetadata: {name: a}\n---\nkind: B\nmetadata: {name: b}\nx: 1\nx: 2\n"),
    ];
    refuses(
        "resources: [base]",
        &files,
        &["base/a.yaml:7", "via base/kustomization.yaml:1", "via kustomization.yaml:1"],
    );
}

#[test]
fn no_snippet_shows_a_secrets_value() {
    let secret = "kind: Secret\nmetadata: {name: s}\nstringData:\n  a: hunter2\n  a: hunter2: x\n";
    let messages = [
        refuses("resources: [s.yaml]", &[("s.yaml", secret)], &["s.yaml:5", "a: <hidden>"]),
        refuses("secretGenerator:\n- name: s\n  literals:\n  - hunter2\n", &[], &["kustomization.yaml:4"]),
        refuses("secretGenerator: [{name: s, envs: [s.env]}]", &[("s.env", "A=hunter2\nA=hunter2\n")], &["s.env:2"]),
    ];
    assert!(!messages.concat().contains("hunter2"), "{messages:?}");
}

#[test]
fn files_stay_inside_their_folder_and_the_root() {
    let tree = Tree::new(&[("app.yaml", DEPLOYMENT), ("dev/kustomization.yaml", "resources: [link.yaml]")]);
    std::os::unix::fs::symlink("../app.yaml", tree.path("dev/link.yaml")).unwrap();
    tree.overseal(&["build", "dev"]).refusal(&["load-restriction", "dev/kustomization.yaml:1"]);
    let anywhere = ["build", "dev", "--load-restrictor", "LoadRestrictionsNone"];
    assert!(tree.overseal(&anywhere).success().contains("name: web"));
    tree.overseal(&[&anywhere[..], &["--root", "dev"]].concat()).refusal(&["outside-root"]);
}

#[test]
fn diagnostics_come_as_json_lines() {
    let tree = Tree::new(&[("kustomization.yaml", "bases: [gone]")]);
    let stderr = tree.overseal(&["build", "--error-format", "json"]).refusal(&[]);
    let lines: Vec<serde_json::Value> = stderr.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let summary =
        |line: &serde_json::Value| format!("{} {} {}", line["severity"], line["code"], line["place"]["column"]);
    assert_eq!(
        lines.iter().map(summary).collect::<Vec<_>>(),
        [r#""warning" "deprecated-field" 1"#, r#""error" "file-not-found" 9"#]
    );
}
