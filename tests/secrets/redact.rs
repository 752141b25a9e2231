//! `--secrets redact`, always without a key.

use serde_yaml::Value;

use crate::fixture::{MANIFEST, PASSWORD};
use crate::project::{Project, VALUES_ONLY, assert_hidden, parse, secret};
use crate::seal::{assert_spread_values_hidden, spreading_project};

const REDACT: [&str; 2] = ["--secrets", "redact"];

fn without_values(value: &Value) -> Value {
    match value {
        Value::Mapping(map) => {
            map.iter().map(|(key, value)| (key.clone(), without_values(value))).collect::<serde_yaml::Mapping>().into()
        }
        Value::Sequence(items) => items.iter().map(without_values).collect(),
        _ => Value::Null,
    }
}

#[test]
fn the_same_resources_and_keys_come_out_with_markers() {
    let Some(project) = spreading_project() else { return };
    let redacted = project.build_without_key(&REDACT);
    assert!(redacted.stderr.contains("hash suffixes may differ"), "{}", redacted.stderr);
    let redacted = redacted.success();

    assert_spread_values_hidden(&redacted);
    assert!(redacted.contains("password: REDACTED") && redacted.contains("--password=REDACTED"), "{redacted}");
    let shape = |stream: &str| without_values(&parse(stream).into());
    assert_eq!(shape(&redacted), shape(&project.build(&[]).success()));
}

#[test]
fn a_secret_from_a_clear_file_is_redacted_too() {
    let Some(project) = Project::new("secretGenerator: [{name: db, envs: [local.env]}]") else { return };
    project.write("local.env", format!("PASSWORD={PASSWORD}\n"));
    let redacted = project.build_without_key(&REDACT).success();
    assert!(redacted.contains("PASSWORD: REDACTED"));
    assert_hidden(&redacted, PASSWORD);
}

const USES_THE_SECRET: &str = "patches:
- patch: '{apiVersion: v1, kind: Secret, metadata: {name: db, labels: {a: b}}}'
- target: {name: db}
  patch: '[{op: add, path: /type, value: Opaque}]'
secretGenerator: [{name: db, behavior: merge, literals: [a=b]}]
replacements:
- source: {kind: Secret, fieldPath: stringData.user}
  targets: [{select: {kind: Deployment}, fieldPaths: [spec.template.spec.containers.0.name]}]
";

#[test]
fn a_file_with_an_encrypted_name_is_left_out_and_nothing_misses_it() {
    let Some(project) = Project::new("resources: [base, web.yaml]\ncomponents: [part]") else { return };
    project.write("base/kustomization.yaml", "resources: [db.yaml]");
    project.add("base/db.yaml", MANIFEST, &[]);
    let without_generator: Vec<_> = USES_THE_SECRET.lines().filter(|line| !line.starts_with("secretGen")).collect();
    for text in [USES_THE_SECRET, &without_generator.join("\n")] {
        project.write("part/kustomization.yaml", format!("kind: Component\n{text}"));
        let built = project.build_without_key(&REDACT);
        assert!(built.stderr.contains("`base/db.yaml` is left out: it needs a key"), "{}", built.stderr);
        assert_eq!(built.stderr.matches("warning[").count(), 1, "{}", built.stderr);
        assert!(built.success().contains("kind: Deployment"));
    }
}

#[test]
fn a_fault_in_a_base_that_lacks_nothing_is_still_found() {
    let Some(project) = Project::new("resources: [db.yaml, base]") else { return };
    project.add("db.yaml", MANIFEST, &[]);
    project.write("base/kustomization.yaml", "replicas: [{name: absent, count: 1}]");
    project.build_without_key(&REDACT).refusal(&["no workload is named `absent`"]);
}

#[test]
fn an_env_file_that_is_encrypted_whole_is_left_out() {
    let Some(project) = Project::new("secretGenerator: [{name: db, envs: [vars.txt], literals: [a=b]}]") else {
        return;
    };
    project.add("vars.txt", "A=1\n", &[]);
    let built = project.build_without_key(&REDACT);
    assert!(built.stderr.contains("`vars.txt` is left out"), "{}", built.stderr);
    assert!(built.success().contains("data:\n  a: REDACTED\nkind"));
}

#[test]
fn a_marker_passes_for_whatever_a_step_expects_of_the_value() {
    let kustomization = "resources: [db.yaml, web.yaml]
patches:
- target: {name: db}
  patch: '[{op: test, path: /stringData/count, value: \"3\"}]'
replacements:
- source: {kind: Secret, fieldPath: stringData.count}
  targets:
  - {select: {kind: Deployment}, fieldPaths: [spec.replicas]}
  - {select: {kind: Secret}, fieldPaths: [stringData.json.n]}
- source: {kind: Secret, fieldPath: stringData.pair, options: {delimiter: ':', index: 1}}
  targets: [{select: {kind: Deployment}, fieldPaths: [spec.template.spec.containers.0.image]}]
";
    let Some(project) = Project::new(kustomization) else { return };
    let values =
        "type: kubernetes.io/dockercfg\nstringData: {count: '3', pair: 'a:b', json: '{\"n\": 0}', .dockercfg: '{}'}";
    project.add("db.yaml", secret("db", "", values), &VALUES_ONLY);
    assert!(project.build(&["--strict"]).success().contains("replicas: 3"));
    let redacted = project.build_without_key(&["--strict", "--secrets", "redact"]).success();
    assert!(redacted.contains("replicas: REDACTED") && redacted.contains("image: REDACTED"), "{redacted}");
}

#[test]
fn a_missing_key_names_the_modes_that_need_none() {
    let Some(project) = Project::new("resources: [db.yaml]") else { return };
    project.add("db.yaml", MANIFEST, &VALUES_ONLY);
    project.build_without_key(&[]).refusal(&["db.yaml", "--secrets redact", "--secrets keep"]);
}

#[test]
fn a_sops_file_in_another_format_is_no_env_file() {
    let Some(project) = Project::new("secretGenerator: [{name: db, envs: [db.yaml]}]") else { return };
    project.add("db.yaml", format!("password: {PASSWORD}\n"), &[]);
    assert_hidden(&project.build(&[]).refusal(&["db.yaml", "not an env file"]), PASSWORD);
}

#[test]
fn a_plugin_that_has_seen_a_clear_secret_cannot_show_it() {
    let kustomization = format!(
        "secretGenerator: [{{name: db, literals: [password={PASSWORD}]}}]
transformers: ['{{kind: Echo, metadata: {{name: a, annotations: {{config.kubernetes.io/function: \"exec: {{path: ./echo}}\"}}}}}}']"
    );
    let Some(project) = Project::new(&kustomization) else { return };
    project.script("echo", "cat >&2; exit 1");
    let said = project.build(&["--enable-alpha-plugins", "--enable-exec"]).refusal(&["plugin-failed", "withheld"]);
    assert_hidden(&said, PASSWORD);
}
