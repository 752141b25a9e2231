//! What a Flux Kustomization does to the files of its source.

use serde_json::json;

use super::*;

const DECRYPTION: &str = "decryption: {provider: sops, secretRef: {name: keys}}";

fn define(tree: &Tree, spec: &str, others: &str) {
    tree.write("object.yaml", kustomization(spec) + &git_repository("main", REPOSITORY, "") + others);
}

fn flux(files: &[(&str, &str)], spec: &str, others: &str) -> Tree {
    let tree = Tree::new(files);
    define(&tree, spec, others);
    tree
}

#[test]
fn a_folder_without_a_kustomization_gets_one() {
    let files = [
        ("repo/app/a.yaml", &*config_map("a")),
        ("repo/app/deep/b.yml", &config_map("b")),
        ("repo/app/c.json", r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}}"#),
        ("repo/app/.sops.yaml", "creation_rules: []"),
        ("repo/app/own/kustomization.yaml", "resources: [../../outside.yaml]"),
        ("repo/app/own/unlisted.yaml", &config_map("unlisted")),
        ("repo/outside.yaml", &config_map("outside")),
    ];
    let tree = flux(&files, "path: ./app", "");
    assert_eq!(names(&render(&tree, &[]).success()), ["a", "b", "outside"]);

    tree.write("repo/app/values.yaml", "replicas: 1\n");
    render(&tree, &[]).refusal(&["repo/app/values.yaml:1", "no `kind`"]);
}

#[test]
fn the_fields_edit_the_top_kustomization() {
    let own = "resources: [web.yaml]\nnamespace: old\nnamePrefix: old-\nimages: [{name: nginx, newName: mirror, newTag: '2'}]";
    let files = [
        ("repo/kustomization.yaml", own),
        ("repo/web.yaml", DEPLOYMENT),
        ("repo/part/kustomization.yaml", "kind: Component\ncommonAnnotations: {part: used}"),
    ];
    let spec = "targetNamespace: new, namePrefix: new-, images: [{name: nginx, digest: 'sha256:0a'}],
      components: [part, absent], ignoreMissingComponents: true, commonMetadata: {labels: {team: a}, annotations: {part: b}},
      patches: [{target: {kind: Deployment}, patch: '[{op: replace, path: /spec/replicas, value: 3}]'}]";

    let web = &parse(&render(&flux(&files, spec, ""), &["--strict"]).success())[0];

    let labels = json!({"team": "a", "kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": "flux"});
    assert_eq!(
        web["metadata"],
        json!({"name": "new-web", "namespace": "new", "labels": labels, "annotations": {"part": "b"}})
    );
    assert_eq!(web["spec"]["template"]["metadata"], json!({"labels": {"app": "web"}, "annotations": {"part": "used"}}));
    assert_eq!(web["spec"]["template"]["spec"]["containers"][0]["image"], "mirror@sha256:0a");
    assert_eq!(web["spec"]["replicas"], 3);
}

#[test]
fn variables_are_put_into_the_text() {
    let used = config_map("used")
        + "data: {a: '${a}', b: '${b}', c: '${c}', d: '${d:=four} $d $${d}', '${a}': key}\nsize: ${n}\n";
    let exempt =
        config_map("exempt") + "  labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}\ndata: {a: '${unset}'}\n";
    let spec = "postBuild: {substitute: {c: inline, 'n': '7'}, substituteFrom: [{kind: ConfigMap, name: first},
      {kind: Secret, name: second}, {kind: Secret, name: absent, optional: true}]}";
    let first = config_map("first") + "data: {a: one, b: lost, c: lost}\n";
    let second = "apiVersion: v1\nkind: Secret\nmetadata: {name: second}\ndata: {b: dHdvCg==}\n";
    let tree = flux(&[("repo/a.yaml", &used), ("repo/b.yaml", &exempt), ("second.yaml", second)], spec, &first);

    let rendered = parse(&render(&tree, &["--with", "second.yaml"]).success());

    assert_eq!(rendered[0]["data"], json!({"a": "${unset}"}));
    assert_eq!(rendered[1]["data"], json!({"a": "one", "b": "two", "c": "inline", "d": "four $d ${d}", "one": "key"}));
    assert_eq!(rendered[1]["size"], 7);
    render(&tree, &[]).refusal(&["Secret/second", "--with"]);
}

#[test]
fn an_unset_variable_is_an_error_once_there_are_any() {
    let tree = flux(&[("repo/a.yaml", &(config_map("a") + "data:\n  a: ${unset}\n"))], "postBuild: {}", "");
    assert!(render(&tree, &[]).success().contains("${unset}"));
    for spec in ["postBuild: {substitute: {other: x}}", "postBuild: {substituteStrategy: Always}"] {
        define(&tree, spec, "");
        render(&tree, &[]).refusal(&["`unset` is not set", "repo/a.yaml:6"]);
    }
}

#[test]
fn the_decryption_secret_supplies_keys() {
    let keys = secret("keys", "main.agekey", &demo_key());
    let tree = flux(&[("repo/db.yaml", &encrypted_secret("db", "password", PASSWORD))], DECRYPTION, &keys);
    let without_own_key = ["render", "object.yaml", "--no-remote", "--source", "GitRepository/main=repo"];
    assert_eq!(parse(&tree.overseal(&without_own_key).success())[0]["stringData"]["password"], PASSWORD);

    define(&tree, DECRYPTION, "");
    tree.overseal(&without_own_key).refusal(&["repo/db.yaml"]);
    assert!(render(&tree, &[]).success().contains(PASSWORD));

    define(&tree, "", "");
    render(&tree, &[]).refusal(&["Secret/db is encrypted", "spec.decryption"]);
    render(&tree, &["--secrets", "redact", "--strict"]).refusal(&["Flux would not decrypt `repo/db.yaml`"]);
}

#[test]
fn a_substituted_secret_stays_secret() {
    let settings = config_map("settings") + "data: {url: 'db://${password}@host', port: '${port:=x}'}\n";
    let rules = format!("creation_rules: [{{path_regex: '^app/', age: {}}}]", recipient());
    let spec = "path: app, postBuild: {substituteFrom: [{kind: Secret, name: vars}]}";
    for vars in [secret("vars", "password", PASSWORD), encrypted_secret("vars", "password", PASSWORD)] {
        let tree = flux(&[("repo/app/a.yaml", &settings), ("repo/.sops.yaml", &rules), ("vars.yaml", &vars)], spec, "");
        let in_mode = |mode| render(&tree, &["--with", "vars.yaml", "--secrets", mode]).success();

        let (sealed, redacted) = (in_mode("seal"), in_mode("redact"));

        assert!(!sealed.contains(PASSWORD) && !redacted.contains(PASSWORD), "{sealed}{redacted}");
        assert_eq!(parse(&redacted)[0]["data"]["port"], "x");
        tree.write("sealed.yaml", sealed);
        let opened = run(tree.command(OVERSEAL).args(["decrypt", "sealed.yaml"]).env("SOPS_AGE_KEY", demo_key()));
        assert_eq!(parse(&opened.success()), parse(&in_mode("decrypt")));
    }
}

#[test]
fn a_failed_substitution_shows_no_secret() {
    let spec = format!("{DECRYPTION}, postBuild: {{substituteFrom: [{{kind: Secret, name: vars}}]}}");
    for (manifest, message) in [
        (config_map("a") + "data:\n  a: ${v}\n", "not valid YAML"),
        (config_map("a") + "data:\n  ${v}: a\n", "into a key"),
        (encrypted_secret("a", "a", "${horse}"), "secret value"),
    ] {
        let tree = flux(&[("repo/a.yaml", &manifest)], &spec, &secret("vars", "v", "*horse"));
        assert!(!render(&tree, &[]).refusal(&[message]).contains("horse"));
    }
}

#[test]
fn what_is_not_understood_is_named() {
    let tree = Tree::new(&[("repo/a.yaml", &config_map("a"))]);
    for (spec, message) in [
        ("targetNamspace: a", "targetNamespace"),
        ("decryption: {provider: other}", "`other` is not supported"),
        ("path: absent", "no folder `absent`"),
        ("patches: [{path: a.yaml}]", "unknown field `path`"),
    ] {
        define(&tree, spec, "");
        render(&tree, &[]).refusal(&[message, "object.yaml:4"]);
    }
    render(&tree, &["--name", "app"]).refusal(&["did you mean `apps`"]);
    tree.write("object.yaml", config_map("a"));
    render(&tree, &[]).refusal(&["no Argo CD Application"]);
}
