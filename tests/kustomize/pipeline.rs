//! The corners of kustomize's behaviour. Each test states what matters, and the whole output must equal kustomize's.

use crate::support::{Tree, peer, run};

pub const DEPLOYMENT: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: '1'
  template:
    spec:
      containers:
      - name: app
        image: nginx:1
        args: [$(NAME), $$HOME]
        ports: [{containerPort: 80, protocol: TCP}]
        envFrom: [configMapRef: {name: settings}]
      volumes:
";

/// Builds `kustomization` beside app.yaml and `files`, and checks that the output has each of `expected`.
#[track_caller]
fn renders(kustomization: &str, files: &[(&str, &str)], expected: &[&str]) {
    let tree = Tree::new(&[&[("kustomization.yaml", kustomization), ("app.yaml", DEPLOYMENT)], files].concat());
    let output = tree.overseal(&["build"]).success();
    for text in expected {
        assert!(output.contains(text), "no {text:?} in:\n{output}");
    }
    if let Some(kustomize) = peer("kustomize") {
        assert_eq!(output, run(tree.command(kustomize).arg("build")).success());
    }
}

#[test]
fn references_follow_prefix_and_hash() {
    let kustomization =
        "resources: [app.yaml]\nnamePrefix: p-\nconfigMapGenerator: [{name: settings, literals: [A=1]}]";
    renders(kustomization, &[], &["name: p-settings-", "configMapRef:\n            name: p-settings-"]);
}

#[test]
fn a_generator_merges_into_its_base() {
    let base = "configMapGenerator: [{name: c, literals: [A=1, B=2], options: {labels: {from: base}}}]";
    let overlay = "resources: [base]\nconfigMapGenerator: [{name: c, behavior: merge, envs: [b.env]}]";
    let files = [("base/kustomization.yaml", base), ("b.env", "B=3\r\n")];
    renders(overlay, &files, &["A: \"1\"\n  B: \"3\"", "from: base"]);
}

#[test]
fn long_secret_values_are_broken_at_seventy_characters() {
    let kustomization = format!("secretGenerator: [{{name: s, literals: [A={}]}}]", "a".repeat(60));
    renders(&kustomization, &[], &["A: |\n    YWFh", "\n    FhYWFhYWFh\n"]);
}

#[test]
fn a_merge_puts_the_patchs_items_first_and_keeps_quoting() {
    let patch = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n\
                 spec: {replicas: 5, template: {spec: {containers: [{name: side, image: envoy}]}}}";
    let expected = ["replicas: \"5\"", "- image: envoy\n        name: side\n      - args:"];
    renders("resources: [app.yaml]\npatches: [path: p.yaml]", &[("p.yaml", patch)], &expected);
}

#[test]
fn a_targeted_merge_takes_the_schema_of_its_own_kind() {
    let widget =
        "apiVersion: apps/v1\nkind: Widget\nmetadata: {name: w}\nspec: {template: {spec: {containers: [name: a]}}}";
    let patch = "kind: Deployment\nmetadata: {name: any}\nspec: {template: {spec: {containers: [name: b]}}}";
    let kustomization = "resources: [w.yaml]\npatches: [{path: p.yaml, target: {name: w}}]";
    renders(kustomization, &[("w.yaml", widget), ("p.yaml", patch)], &["- name: b\n      - name: a", "kind: Widget"]);
}

#[test]
fn a_targeted_merge_writes_even_a_missing_api_version() {
    let files =
        [("w.yaml", "kind: Widget\nmetadata:\n  name: w\n"), ("p.yaml", "kind: Widget\nmetadata:\n  name: w\n")];
    renders("resources: [w.yaml]\npatchesStrategicMerge: [p.yaml]", &files, &["apiVersion: null"]);
}

#[test]
fn a_comment_can_make_a_list_mergeable() {
    let head = "apiVersion: x/v1\nkind: Widget\nmetadata: {name: w}\n";
    let widget = format!("{head}tags: # {{\"type\": \"array\", \"x-kubernetes-patch-strategy\": \"merge\"}}\n- a\n");
    let files = [("w.yaml", widget.as_str()), ("p.yaml", &format!("{head}tags: [b]"))];
    renders("resources: [w.yaml]\npatches: [path: p.yaml]", &files, &["tags:\n- b\n- a"]);
}

#[test]
fn a_label_added_in_several_places_changes_in_all() {
    let files =
        [("base/kustomization.yaml", "resources: [app.yaml]\ncommonLabels: {app: old}"), ("base/app.yaml", DEPLOYMENT)];
    renders("resources: [base]\nlabels: [pairs: {app: new}]", &files, &["matchLabels:\n      app: new"]);
}

#[test]
fn json_patches_take_kustomizes_liberties() {
    let patch = "- {op: replace, path: /spec/paused, value: yes}\n\
                 - {op: add, path: /metadata/annotations/a~1b, value: 12345678}\n\
                 - {op: remove, path: /spec/template/spec/containers/0/args/-1}";
    let kustomization = "resources: [app.yaml]\npatches: [{path: p.yaml, target: {kind: Deploy.*}}]";
    renders(
        kustomization,
        &[("p.yaml", patch)],
        &["paused: true", "a/b: \"1.2345678e+07\"", "- $(NAME)\n        envFrom"],
    );
}

#[test]
fn an_image_rule_acts_twice_and_fills_a_null_list() {
    renders("resources: [app.yaml]\nimages: [{name: nginx, tagSuffix: -x}]", &[], &["nginx:1-x-x", "volumes: []"]);
}

#[test]
fn replacements_reach_list_items_and_embedded_documents() {
    let kustomization = r#"
resources: [app.yaml]
configMapGenerator: [{name: c, literals: ['json={"host": "old"}']}]
replacements:
- source: {kind: Deployment}
  targets:
  - {select: {name: c}, fieldPaths: [data.json.host]}
  - select: {kind: Deployment}
    fieldPaths: ['spec.template.spec.containers.[name=app].image']
    options: {delimiter: ':', index: 1}"#;
    renders(kustomization, &[], &[r#"{"host":"web"}"#, "nginx:web"]);
}

#[test]
fn vars_see_the_final_name() {
    let var = "vars: [{name: NAME, objref: {apiVersion: apps/v1, kind: Deployment, name: web}}]";
    renders(&format!("resources: [app.yaml]\nnameSuffix: -b\n{var}"), &[], &["- web-b\n        - $HOME"]);
}

#[test]
fn a_schema_from_a_base_holds_for_the_overlay() {
    let schema = r#"{"definitions": {"W": {"x-kubernetes-group-version-kind": [{"group": "x", "version": "v1", "kind": "W"}],
        "properties": {"items": {"type": "array", "x-kubernetes-patch-strategy": "merge", "x-kubernetes-patch-merge-key": "id"}}}}}"#;
    let widget = |id| format!("apiVersion: x/v1\nkind: W\nmetadata: {{name: w}}\nitems: [id: {id}]");
    let files = [
        ("base/kustomization.yaml", "resources: [w.yaml]\nopenapi: {path: s.json}"),
        ("base/s.json", schema),
        ("base/w.yaml", &widget("a")),
        ("p.yaml", &widget("b")),
    ];
    renders("resources: [base, app.yaml]\npatches: [path: p.yaml]", &files, &["- id: b\n- id: a"]);
}

#[test]
fn crds_name_further_references() {
    let types = r#"{"x.W": {"Schema": {"properties": {"apiVersion": {}, "kind": {}, "metadata": {},
        "secret": {"x-kubernetes-object-ref-api-version": "v1", "x-kubernetes-object-ref-kind": "Secret"}}}}}"#;
    let resources = "{apiVersion: v1, kind: Secret, metadata: {name: s}}\n---\n{apiVersion: x/v1, kind: W, metadata: {name: w}, secret: {name: s}}";
    let files = [("t.json", types), ("r.yaml", resources)];
    renders("resources: [r.yaml]\ncrds: [t.json]\nnamePrefix: p-", &files, &["secret:\n  name: p-s"]);
}

#[test]
fn builtin_plugin_configs_run_and_leave_their_record() {
    let config = "apiVersion: builtin\nkind: LabelTransformer\nmetadata: {name: l}\nlabels: {version: 1}\n\
                  fieldSpecs: [{path: metadata/labels, create: true}]";
    let kustomization =
        "resources: [app.yaml]\ntransformers: [l.yaml]\nbuildMetadata: [originAnnotations, transformerAnnotations]";
    renders(kustomization, &[("l.yaml", config)], &["version: \"1\"", "path: app.yaml", "- configuredIn: l.yaml"]);
}

#[test]
fn lists_are_unpacked_and_local_config_is_dropped() {
    let list = "kind: List\nitems:\n- {apiVersion: v1, kind: Namespace, metadata: {name: n}}\n\
                - {kind: Note, metadata: {name: x, annotations: {config.kubernetes.io/local-config: 'true'}}}";
    renders("resources: [app.yaml, l.yaml]", &[("l.yaml", list)], &["name: \"n\"\n---\napiVersion: apps/v1"]);
}

#[test]
fn files_load_as_people_save_them() {
    let tree = Tree::new(&[(
        "kustomization.yaml",
        "\u{feff}resources:\r\n- a.yaml\r\nconfigMapGenerator: [{name: e, envs: [a.env]}]\r\n",
    )]);
    let utf16 = |text: &str| {
        "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect::<Vec<u8>>()
    };
    tree.write(
        "real/a.yaml",
        utf16("---\r\n---\r\nkind: A\r\nmetadata: {name: a}\r\n---\r\nkind: B\r\nmetadata: {name: b}\r\n"),
    );
    std::os::unix::fs::symlink("real/a.yaml", tree.path("a.yaml")).unwrap();
    tree.write("a.env", utf16("export A=é\r\n"));
    let output = tree.overseal(&["build"]).success();
    assert!(["kind: A\n", "kind: B\n", "  A: é\n"].iter().all(|text| output.contains(text)), "{output}");
}
