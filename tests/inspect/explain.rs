use std::os::unix::fs::PermissionsExt;

use crate::fixture::{DEPLOYMENT, KEY, items, json, place, secret, with_key, word, write_encrypted};
use crate::support::{OVERSEAL, Tree, run};

const BASE: &str = "resources:
- web.yaml
configMapGenerator:
- name: settings
  literals:
  - LEVEL=info
";

fn overlay(fields: &str) -> Tree {
    Tree::new(&[
        ("base/kustomization.yaml", BASE),
        ("base/web.yaml", DEPLOYMENT),
        ("prod/kustomization.yaml", &format!("resources:\n- ../base\n{fields}")),
    ])
}

/// One line for each write: its step, its place, the entry behind it, and the value before and after.
#[track_caller]
fn history(tree: &Tree, args: &[&str]) -> Vec<String> {
    let explained = json(tree, &[&["explain", "prod"], args].concat(), 0);
    let writes = items(&explained["fields"]).flat_map(|field| items(&field["writes"]));
    let line = |write: &serde_json::Value| {
        let via = write.get("entry").map(|entry| format!(" via {}", place(entry))).unwrap_or_default();
        let [step, before, value] = ["step", "before", "value"].map(|key| word(&write[key]));
        format!("{step} {}{via}: {before} > {value}", place(&write["place"]))
    };
    writes.map(line).collect()
}

#[test]
fn follows_a_container_through_patches_that_reorder_its_list() {
    let tree = overlay(
        "patches:
- path: proxy.yaml
- target: {kind: Deployment}
  patch: |
    - op: add
      path: /spec/template/spec/containers/0
      value: {name: first, image: first:1}
    - op: replace
      path: /spec/template/spec/containers/1/image
      value: proxy:3
images:
- name: proxy
  newTag: '4'
",
    );
    let containers = "spec:\n  template:\n    spec:\n      containers:\n      - name: proxy\n        image: proxy:2\n";
    tree.write(
        "prod/proxy.yaml",
        format!("apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\n{containers}"),
    );
    assert_eq!(
        history(&tree, &["Deployment/web", "spec.template.spec.containers[name=proxy].image"]),
        [
            "resource base/web.yaml:17: - > proxy:1",
            "patch prod/proxy.yaml:10 via prod/kustomization.yaml:4: proxy:1 > proxy:2",
            "json-patch prod/kustomization.yaml:12 via prod/kustomization.yaml:6: proxy:2 > proxy:3",
            "images prod/kustomization.yaml:15 via prod/kustomization.yaml:14: proxy:3 > proxy:4",
        ]
    );
    assert_eq!(
        history(&tree, &["Deployment/web", "spec.template.spec.containers[2].image"]),
        ["resource base/web.yaml:11: - > app:1"]
    );
}

#[test]
fn lists_the_writes_of_each_field_of_a_kustomization() {
    let tree = overlay(
        "namespace: shop
namePrefix: p-
nameSuffix: -s
labels:
- pairs: {team: web}
commonAnnotations: {example.com/owner: ops}
replicas:
- {name: web, count: 3}
buildMetadata: [managedByLabel]
",
    );
    let of = |field| history(&tree, &["deployment/web", field]);
    assert_eq!(of("metadata.namespace"), ["namespace prod/kustomization.yaml:3: - > shop"]);
    assert_eq!(
        of("metadata.name"),
        [
            "resource base/web.yaml:4: - > web",
            "name-prefix prod/kustomization.yaml:4: web > p-web",
            "name-suffix prod/kustomization.yaml:5: p-web > p-web-s",
        ]
    );
    assert_eq!(of("metadata.labels.team"), ["labels prod/kustomization.yaml:7: - > web"]);
    assert_eq!(of("metadata.annotations.example.com/owner"), ["annotations prod/kustomization.yaml:8: - > ops"]);
    assert_eq!(of("spec.replicas"), ["resource base/web.yaml:6: - > 1", "replicas prod/kustomization.yaml:10: 1 > 3"]);
    assert_eq!(
        of("metadata.labels[app.kubernetes.io/managed-by]"),
        ["build-metadata prod/kustomization.yaml:11: - > kustomize-v5.8.1"]
    );
}

#[test]
fn traces_generators_hash_suffixes_and_name_references() {
    let tree = overlay("configMapGenerator:\n- name: settings\n  behavior: merge\n  literals:\n  - LEVEL=warn\n");
    let built = tree.overseal(&["build", "prod"]).success();
    let name = built.lines().find_map(|line| line.strip_prefix("  name: ")).unwrap();
    assert_eq!(
        history(&tree, &["ConfigMap/settings", "data.LEVEL"]),
        [
            "generator base/kustomization.yaml:6: - > info",
            "generator prod/kustomization.yaml:7 via prod/kustomization.yaml:4: info > warn"
        ]
    );
    assert_eq!(
        history(&tree, &[&format!("ConfigMap/{name}"), "metadata.name"]),
        [
            "generator base/kustomization.yaml:4: - > settings".to_owned(),
            format!("hash-suffix base/kustomization.yaml:4: settings > {name}")
        ]
    );
    assert_eq!(
        history(&tree, &["Deployment/web", "spec.template.spec.containers[name=app].envFrom[0].configMapRef.name"]),
        [
            "resource base/web.yaml:15: - > settings".to_owned(),
            format!("name-reference base/kustomization.yaml:4: settings > {name}")
        ]
    );
}

#[test]
fn traces_replacements_vars_and_added_values() {
    let tree = overlay(
        "replacements:
- sourceValue: $(LEVEL)
  targets:
  - select: {kind: Deployment}
    fieldPaths: [spec.template.spec.containers.0.args.1]
vars:
- name: LEVEL
  objref: {apiVersion: v1, kind: ConfigMap, name: settings}
  fieldref: {fieldPath: data.LEVEL}
transformers:
- |
  apiVersion: builtin
  kind: ValueAddTransformer
  metadata: {name: add}
  value: east
  targets: [{selector: {kind: Deployment}, fieldPath: spec/zone}]
",
    );
    assert_eq!(
        history(&tree, &["Deployment/web", "spec.template.spec.containers[name=app].args[1]"]),
        [
            "resource base/web.yaml:12: - > b",
            "replacement prod/kustomization.yaml:4 via prod/kustomization.yaml:7: b > $(LEVEL)",
            "var base/kustomization.yaml:6: $(LEVEL) > info",
        ]
    );
    assert_eq!(
        history(&tree, &["Deployment/web", "spec.zone"]),
        ["value-add prod/kustomization.yaml:17 via prod/kustomization.yaml:18: - > east"]
    );
}

#[test]
fn traces_what_a_plugin_changes_and_nothing_else() {
    let tree = overlay("transformers:\n- scale.yaml\n");
    let function = "config.kubernetes.io/function: 'exec: {path: ./scale}'";
    tree.write(
        "prod/scale.yaml",
        format!("apiVersion: a/v1\nkind: Scale\nmetadata:\n  name: s\n  annotations:\n    {function}\n"),
    );
    tree.write("prod/scale", "#!/bin/sh\nexec sed 's/replicas: 1/replicas: 9/'\n");
    std::fs::set_permissions(tree.path("prod/scale"), std::fs::Permissions::from_mode(0o755)).unwrap();
    let of = |field| history(&tree, &["Deployment/web", field, "--enable-alpha-plugins", "--enable-exec"]);
    assert_eq!(of("spec.replicas"), ["resource base/web.yaml:6: - > 1", "plugin prod/scale.yaml:1: 1 > 9"]);
    assert_eq!(of("spec.template.spec.containers[name=app].image"), ["resource base/web.yaml:11: - > app:1"]);
}

#[test]
fn tells_which_step_removed_a_field() {
    let tree = overlay("patches:\n- target: {name: web}\n  patch: '[{op: remove, path: /spec/replicas}]'\n");
    assert_eq!(
        history(&tree, &["Deployment/web", "spec.replicas"]),
        ["resource base/web.yaml:6: - > 1", "json-patch prod/kustomization.yaml:5: 1 > -"]
    );
}

#[test]
fn traces_decryption_and_fan_out() {
    let tree = with_key(overlay("- db.enc.yaml\n"));
    let shared = secret("db", "copper-finch")
        .replace("metadata:", "metadata:\n  annotations:\n    overseal.dev/namespaces: a, b");
    write_encrypted(&tree, "prod/db.enc.yaml", &shared);
    let of = |args: &[&str]| history(&tree, args);
    let masked = ["decryption prod/db.enc.yaml:9: ENC[...] > <secret>"];
    assert_eq!(of(&["a/Secret/db", "stringData.password", KEY]), masked);
    assert_eq!(of(&["a/Secret/db", "stringData.password"]), masked);
    assert_eq!(
        of(&["a/Secret/db", "stringData.password", KEY, "--show-secrets"]),
        ["decryption prod/db.enc.yaml:9: ENC[...] > copper-finch"]
    );
    assert_eq!(
        of(&["Secret/db", "metadata.namespace", KEY]),
        ["fan-out prod/db.enc.yaml:5: - > a", "fan-out prod/db.enc.yaml:5: - > b"]
    );
    tree.overseal(&["explain", "prod", "Secret/db", "--show-secrets"]).refusal(&["sops-no-key"]);
}

#[test]
fn traces_a_placeholder_to_its_store() {
    let tree = with_key(overlay("commonAnnotations:\n  token: <path:store.enc.yaml#TOKEN>\n"));
    write_encrypted(&tree, "store.enc.yaml", "TOKEN: copper-finch\n");
    let args = ["explain", "prod", "Deployment/web", "metadata.annotations.token", KEY];
    let printed = run(tree.command(OVERSEAL).args(args).env("AVP_TYPE", "sops")).success();
    let expected = "Deployment/web metadata.annotations.token
value:  <secret>

1. annotations at prod/kustomization.yaml:4
   after:  <path:store.enc.yaml#TOKEN>

2. placeholder at prod/kustomization.yaml:4
   before: <path:store.enc.yaml#TOKEN>
   after:  <secret>
   from:   store.enc.yaml (encrypted)
";
    assert_eq!(printed, expected);
}

#[test]
fn masks_a_clear_secret_in_every_state_and_copy() {
    let tree = overlay(
        "- db.yaml
patches:
- patch: '{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: second-heron}}'
replacements:
- source: {kind: Secret, name: db, fieldPath: stringData.password}
  targets:
  - select: {kind: Deployment}
    fieldPaths: [spec.template.spec.containers.0.image]
    options: {delimiter: ':', index: 1}
- sourceValue: other
  targets:
  - select: {kind: Deployment}
    fieldPaths: [spec.template.spec.containers.0.image]
    options: {delimiter: ':', index: 0}
",
    );
    let exempt = "metadata:\n  annotations:\n    kustomize.toolkit.fluxcd.io/decrypt: disabled";
    tree.write("prod/db.yaml", secret("db", "first-heron").replace("metadata:", exempt));
    let image = "spec.template.spec.containers[0].image";
    for query in [&["*/*"][..], &["Secret/db", "stringData.password"], &["Secret/db", "."], &["Deployment/web", image]]
    {
        for format in ["--format=text", "--format=json"] {
            let args = [&["explain", "prod", format], query].concat();
            let masked = tree.overseal(&args).success();
            assert!(masked.contains("<secret>") && !masked.contains("heron"), "{masked}");
            assert!(tree.overseal(&[&args[..], &["--show-secrets"]].concat()).success().contains("second-heron"));
        }
    }
}

#[test]
fn the_lines_of_all_resources_are_those_of_the_build() {
    let tree = overlay("namespace: shop\n");
    let explained = json(&tree, &["explain", "prod", "*/*"], 0);
    let document =
        |blame: &serde_json::Value| items(&blame["lines"]).map(|line| format!("{}\n", word(&line["text"]))).collect();
    let documents: Vec<String> = items(&explained["resources"]).map(document).collect();
    assert_eq!(documents.join("---\n"), tree.overseal(&["build", "prod"]).success());

    let line = items(&explained["resources"][1]["lines"]).find(|line| line["field"] == "metadata.namespace").unwrap();
    assert_eq!((place(&line["origin"]).as_str(), word(&line["step"])), ("prod/kustomization.yaml:3", "namespace"));
}

#[test]
fn a_shared_base_is_unfolded_once() {
    let side = |prefix: &str| format!("namePrefix: {prefix}\nresources:\n- ../base\n");
    let tree = overlay("");
    tree.write("a/kustomization.yaml", side("a-"));
    tree.write(
        "b/kustomization.yaml",
        side("b-") + "patches:\n- target: {name: web}\n  patch: '[{op: add, path: /x, value: 1}]'\n",
    );
    tree.write("prod/kustomization.yaml", "resources:\n- ../a\n- ../b\n");
    let expected = "prod
├── a (base)
│   └── base (base)
│       └── web.yaml (resource)
└── b (base)
    ├── base (base, shown above)
    └── kustomization.yaml:6 (inline patch)
";
    assert_eq!(tree.overseal(&["explain", "prod"]).success(), expected);
}

#[test]
fn an_unknown_resource_or_field_gets_the_nearest() {
    let tree = overlay("namePrefix: prod-\n");
    let explain = |query: &[&str]| tree.overseal(&[&["explain", "prod"], query].concat());
    explain(&["Deploymnt/wbe"]).refusal(&["resource-not-found", "nearest: `Deployment/prod-web`"]);
    explain(&["Deployment/web", "spec.replica"]).refusal(&["field-not-found", "nearest: `spec.replicas`"]);
    explain(&["Deployment/web", "spec.template.spec.containers[name=proxi].image"])
        .refusal(&["nearest: `spec.template.spec.containers[name=proxy]`"]);
}

#[test]
fn a_key_that_may_be_a_secret_is_shown_only_on_request() {
    let tree = Tree::new(&[
        ("kustomization.yaml", "resources: [db.yaml]"),
        ("db.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {copper/finch: x}}"),
    ]);
    assert!(!tree.overseal(&["explain", ".", "Secret/db"]).success().contains("copper/finch"));
    assert!(tree.overseal(&["explain", ".", "Secret/db", "--show-secrets"]).success().contains("copper/finch"));
}
