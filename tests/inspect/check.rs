use std::os::unix::fs::PermissionsExt;

use crate::fixture::{DEPLOYMENT, ended, items, json, keygen, place, secret, with_key, word, write_encrypted};
use crate::support::{Tree, peer, project_path, run_with_input};

const COMPONENT: &str = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n";

/// The code and place of each diagnostic, then the paths that were not checked. The objects are only sketches.
#[track_caller]
fn findings(tree: &Tree, args: &[&str], code: i32) -> Vec<String> {
    let report = json(tree, &[&["check", "--no-validate"], args].concat(), code);
    let diagnostics =
        items(&report["diagnostics"]).map(|each| format!("{} {}", word(&each["code"]), place(&each["place"])));
    diagnostics.chain(items(&report["notChecked"]).map(|each| format!("not-checked {}", word(&each["path"])))).collect()
}

fn pod_with(spec: &str) -> String {
    format!("apiVersion: v1\nkind: Pod\nmetadata:\n  name: p\nspec:\n{spec}")
}

#[test]
fn reports_each_fault_once_in_one_run() {
    let tree = Tree::new(&[
        ("base/kustomization.yaml", "resources:\n- missing.yaml\n"),
        ("other/kustomization.yaml", "resource: []\n"),
        ("a/kustomization.yaml", "resources:\n- ../base\n- ../other\n"),
        ("b/kustomization.yaml", "resources:\n- ../base\n"),
        ("loop/kustomization.yaml", "resources:\n- ../loop\n"),
        ("spare/kustomization.yaml", &format!("{COMPONENT}patchs: []\n")),
    ]);
    assert_eq!(
        findings(&tree, &[], 1),
        [
            "file-not-found base/kustomization.yaml:2",
            "cycle loop/kustomization.yaml:2",
            "unknown-field other/kustomization.yaml:1",
            "unknown-field spare/kustomization.yaml:3",
        ]
    );
    assert_eq!(findings(&tree, &["other/kustomization.yaml"], 1), ["unknown-field other/kustomization.yaml:1"]);
    tree.overseal(&["check", "nowhere"]).refusal(&["`nowhere` does not exist"]);
}

#[test]
fn passes_over_what_is_no_kustomization_to_build() {
    let tree = Tree::new(&[
        ("flux/kustomization.yaml", "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nspec: {}\n"),
        ("chart/Chart.yaml", "name: chart\n"),
        ("chart/templates/kustomization.yaml", "{{ if .Values.a }}\n"),
        ("node_modules/x/kustomization.yaml", "broken"),
        ("spare/kustomization.yaml", &format!("{COMPONENT}replicas:\n- {{name: web, count: 2}}\n")),
    ]);
    std::os::unix::fs::symlink("..", tree.path("flux/up")).unwrap();
    assert_eq!(findings(&tree, &[], 0), ["not-checked spare"]);
}

#[test]
fn a_shared_rule_is_unused_only_if_it_matches_nowhere() {
    let rules = "images:
- {name: app, newTag: '2'}
- {name: gone, newTag: '2'}
patches:
- {target: {kind: Deployment}, patch: '[{op: add, path: /a, value: 1}]'}
- {target: {kind: Job}, patch: '[{op: add, path: /a, value: 1}]'}
";
    let tree = Tree::new(&[
        ("shared/kustomization.yaml", &format!("{COMPONENT}{rules}")),
        ("web/kustomization.yaml", "resources: [web.yaml]\ncomponents: [../shared]\n"),
        ("web/web.yaml", DEPLOYMENT),
        ("empty/kustomization.yaml", "components: [../shared]\n"),
    ]);
    let unused = ["unused-image shared/kustomization.yaml:5", "unused-patch shared/kustomization.yaml:8"];
    assert_eq!(findings(&tree, &[], 0), unused);
    assert_eq!(findings(&tree, &["--strict"], 1), unused);
    assert_eq!(findings(&tree, &["empty", "--strict"], 0), [""; 0]);
}

#[test]
fn finds_references_to_missing_keys_in_the_final_builds() {
    let pod = pod_with(
        "  containers:
  - name: c
    env:
    - {name: A, valueFrom: {secretKeyRef: {name: db, key: pasword}}}
    - {name: B, valueFrom: {secretKeyRef: {name: db, key: spare, optional: true}}}
    - {name: C, valueFrom: {secretKeyRef: {name: elsewhere, key: any}}}
    - {name: D, valueFrom: {configMapKeyRef: {name: settings, key: LATER}}}
  volumes:
  - {name: v, configMap: {name: settings, items: [{key: NEVER, path: p}]}}
",
    );
    let tree = with_key(Tree::new(&[
        (
            "base/kustomization.yaml",
            "resources: [pod.yaml, db.enc.yaml]\nconfigMapGenerator:\n- {name: settings, literals: [A=1]}\n",
        ),
        ("base/pod.yaml", &pod),
        (
            "prod/kustomization.yaml",
            "resources: [../base]\nconfigMapGenerator:\n- {name: settings, behavior: merge, literals: [LATER=1]}\n",
        ),
    ]));
    write_encrypted(&tree, "base/db.enc.yaml", &secret("db", "copper-finch"));
    assert_eq!(findings(&tree, &[], 1), ["missing-key base/pod.yaml:9", "missing-key base/pod.yaml:14"]);
    assert!(ended(tree.overseal(&["check"]), 1).contains("did you mean `password`?"));
}

#[test]
fn holds_files_to_their_creation_rule() {
    let tree = with_key(Tree::new(&[
        ("kustomization.yaml", "secretGenerator:\n- {name: s, envs: [app.enc.env, local.env]}\n"),
        ("app.enc.env", "A=copper-finch\n"),
        ("local.env", "B=copper-finch\n"),
        ("clear.enc.yaml", &secret("db", "copper-finch")),
        ("no-rule.yaml", &secret("db", "copper-finch")),
        ("flux.enc.yaml", &secret("db", "${PASSWORD}").replace("shop", "''")),
    ]));
    write_encrypted(&tree, "good.enc.yaml", &secret("db", "copper-finch"));
    let stranger = keygen(&tree, "stranger.txt");
    tree.write("stale.enc.yaml", tree.overseal(&["encrypt", "--age", &stranger, "no-rule.yaml"]).success());
    tree.write("overseal.yaml", "version: 1\ncheck: {ignore: [{code: unlisted-file}]}");
    assert_eq!(
        findings(&tree, &[], 1),
        [
            "secret-not-encrypted app.enc.env",
            "secret-not-encrypted clear.enc.yaml:6",
            "recipients-differ stale.enc.yaml"
        ]
    );
    for format in ["--format=text", "--format=json", "--format=sarif"] {
        let printed = ended(tree.overseal(&["check", format]), 1);
        assert!(printed.contains(&format!("{stranger} can decrypt the file, but is not in the rule")), "{printed}");
        assert!(!printed.contains("copper-finch") && !printed.contains("user: shop"), "{printed}");
    }
}

#[test]
fn finds_leftovers_and_invalid_secrets() {
    let tree = with_key(Tree::new(&[
        (
            "kustomization.yaml",
            "resources: [map.yaml, bad.yaml]\nconfigMapGenerator:\n- {name: whole, files: [db.enc.yaml]}\n",
        ),
        ("bad.yaml", &secret("bad", "not*base64").replace("stringData", "data")),
    ]));
    write_encrypted(&tree, "db.enc.yaml", &secret("db", "copper-finch"));
    let pasted = tree.read("db.enc.yaml").lines().find(|line| line.contains("password")).unwrap().trim().to_owned();
    tree.write(
        "map.yaml",
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c\ndata:\n  {pasted}\n  b: <path:kv/data/a#b>\n"),
    );
    assert_eq!(
        findings(&tree, &[], 1),
        ["invalid-secret bad.yaml:7", "leftover-ciphertext map.yaml:6", "placeholder-left map.yaml:7"]
    );
}

#[test]
fn a_file_with_an_encrypted_name_raises_no_false_fault() {
    let kustomization = "resources: [whole.yaml]
images: [{name: app, newTag: '2'}]
patches:
- patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2}}'
- {target: {kind: Deployment}, patch: '[{op: add, path: /a, value: 1}]'}
";
    let tree = Tree::new(&[("kustomization.yaml", kustomization), ("whole.yaml", DEPLOYMENT)]);
    tree.overseal(&["encrypt", "--in-place", "--age", &keygen(&tree, "key.txt"), "whole.yaml"]).success();
    assert_eq!(findings(&tree, &["--strict"], 0), ["not-checked whole.yaml"]);
}

#[test]
fn compares_each_output_with_another_program() {
    let Some(kustomize) = peer("kustomize") else { return };
    let tree = with_key(Tree::new(&[
        ("a/kustomization.yaml", "resources: [web.yaml]\n"),
        ("a/web.yaml", DEPLOYMENT),
        ("b/kustomization.yaml", "resources: [db.enc.yaml, clear.yaml]\n"),
        ("b/clear.yaml", &secret("clear", "copper-finch")),
    ]));
    write_encrypted(&tree, "b/db.enc.yaml", &secret("db", "x"));
    assert_eq!(findings(&tree, &["--strict", "--against", kustomize.to_str().unwrap()], 0), [""; 0]);

    tree.write("other", "#!/bin/sh\nkustomize \"$@\" | sed 's/app:1/app:2/; s/finch/heron/'\n");
    std::fs::set_permissions(tree.path("other"), std::fs::Permissions::from_mode(0o755)).unwrap();
    let printed = ended(tree.overseal(&["check", "--no-validate", "--against=./other"]), 1);
    for expected in ["the other: image: app:2", "`stringData.password` of Secret/clear", "2 errors"] {
        assert!(printed.contains(expected) && !printed.contains("copper"), "{printed}");
    }
    assert!(
        ended(tree.overseal(&["check", "--no-validate", "--against=./other", "--show-secrets"]), 1)
            .contains("copper-heron")
    );
    assert_eq!(findings(&tree, &["a", "--against=false"], 0), ["not-compared a/kustomization.yaml"]);
    tree.overseal(&["check", "--no-validate", "--against=./none"]).refusal(&["cannot run `./none`"]);
}

/// Prints what is wrong with the SARIF log on standard input, by Microsoft's copy of the schema.
const VALIDATE_SARIF: &str = "
const from = require('module').createRequire(process.argv[1] + '/');
const ajv = new (from('ajv'))({ schemaId: 'auto', format: 'full', logger: false });
ajv.addMetaSchema(from('ajv/lib/refs/json-schema-draft-04.json'));
const log = JSON.parse(require('fs').readFileSync(0, 'utf8'));
process.stdout.write(ajv.validate(from('./lib/schemas/sarif-2.1.0-rtm.5.json'), log) ? '' : ajv.errorsText());
";

#[test]
fn the_sarif_log_fits_its_schema() {
    let Some(node) = peer("node") else { return };
    let tree = with_key(Tree::new(&[
        ("my base/kustomization.yaml", "resources:\n- web.yml\n"),
        ("my base/web.yaml", DEPLOYMENT),
        ("prod/kustomization.yaml", "bases:\n- ../my base\n"),
        ("spare/kustomization.yaml", &format!("{COMPONENT}namespace: a\n")),
        ("clear.enc.yaml", &secret("db", "copper-finch")),
    ]));
    let log = ended(tree.overseal(&["check", "--format=sarif"]), 1);
    let parsed: serde_json::Value = serde_json::from_str(&log).unwrap();
    let results: Vec<_> = items(&parsed["runs"][0]["results"])
        .map(|result| {
            (word(&result["level"]), word(&result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]))
        })
        .collect();
    assert_eq!(
        results,
        [
            ("error", "clear.enc.yaml"),
            ("error", "my%20base/kustomization.yaml"),
            ("warning", "prod/kustomization.yaml")
        ]
    );

    let package = project_path("node_modules/@microsoft/jest-sarif");
    assert!(package.exists(), "run `scripts/setup npm`");
    let validate = |log: &str| {
        run_with_input(tree.command(&node).args(["-e", VALIDATE_SARIF]).arg(&package), log.as_bytes()).success()
    };
    assert_eq!(validate(&log), "");
    assert!(validate(&log.replace("\"warning\"", "\"grave\"")).contains("level"));
}
