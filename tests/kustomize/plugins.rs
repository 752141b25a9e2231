//! Programs as generators and transformers.

use std::os::unix::fs::PermissionsExt;

use crate::pipeline::DEPLOYMENT;
use crate::support::{OVERSEAL, Tree, peer, project_path, run};

const EXEC: [&str; 3] = ["build", "--enable-alpha-plugins", "--enable-exec"];

fn write_script(tree: &Tree, path: &str, body: &str) {
    tree.write(path, format!("#!/bin/sh\n{body}\n"));
    std::fs::set_permissions(tree.path(path), PermissionsExt::from_mode(0o755)).unwrap();
}

fn with_function(kustomization: &str, spec: &str, script: &str) -> Tree {
    let config = format!(
        "apiVersion: x/v1\nkind: Fn\nmetadata:\n  name: f\n  annotations:\n    config.kubernetes.io/function: '{spec}'\n"
    );
    let tree = Tree::new(&[("kustomization.yaml", kustomization), ("app.yaml", DEPLOYMENT), ("fn.yaml", &config)]);
    write_script(&tree, "fn.sh", script);
    tree
}

fn build_like_kustomize(tree: &Tree, args: &[&str]) -> String {
    let output = tree.overseal(args).success();
    if let Some(kustomize) = peer("kustomize") {
        assert_eq!(output, run(tree.command(kustomize).args(args)).success());
    }
    output
}

#[test]
fn a_transformer_keeps_hashes_and_references_working() {
    let kustomization =
        "resources: [app.yaml]\nconfigMapGenerator: [name: settings]\nnamePrefix: p-\ntransformers: [fn.yaml]";
    let tree = with_function(
        kustomization,
        "exec: {path: ./fn.sh, args: [httpd], envs: [TAG=9]}",
        "sed \"s/nginx:1/$1:$TAG/\"",
    );
    let output = build_like_kustomize(&tree, &EXEC);
    assert!(output.contains("image: httpd:9") && output.matches("name: p-settings-").count() == 2, "{output}");
}

#[test]
fn a_generator_can_ask_for_a_hash() {
    let made = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, annotations: {kustomize.config.k8s.io/needs-hash: \"true\"}}}";
    let tree = with_function(
        "resources: [app.yaml]\ngenerators: [fn.yaml]",
        "exec: {path: ./fn.sh}",
        &format!("echo '{made}'"),
    );
    assert_eq!(build_like_kustomize(&tree, &EXEC).matches("name: settings-").count(), 2);
}

#[test]
fn functions_need_their_flags() {
    let tree = with_function(
        "resources: [app.yaml]\ntransformers: [fn.yaml]",
        "exec: {path: ./fn.sh}",
        "echo broken >&2; exit 3",
    );
    tree.overseal(&["build"]).refusal(&["fn.yaml:1", "--enable-alpha-plugins"]);
    let skipped = tree.overseal(&EXEC[..2]);
    assert!(skipped.stderr.contains("warning[function-skipped]") && skipped.success().contains("name: web"));
    tree.overseal(&EXEC).refusal(&["Fn/f failed with exit status: 3", "broken"]);
}

#[test]
fn a_validator_may_not_change_anything() {
    let kustomization = "resources: [app.yaml]\nvalidators: [fn.yaml]";
    assert!(with_function(kustomization, "exec: {path: ./fn.sh}", "cat").overseal(&EXEC).success().contains("nginx"));
    with_function(kustomization, "exec: {path: ./fn.sh}", "sed s/nginx/x/")
        .overseal(&EXEC)
        .refusal(&["changed the resources"]);
}

#[test]
fn a_container_runs_confined() {
    let spec = "container: {image: fn:v1, envs: [A=b], mounts: [{type: bind, src: data, dst: /d}]}";
    let tree = with_function("resources: [app.yaml]\ntransformers: [fn.yaml]", spec, "");
    write_script(&tree, "bin/docker", "echo \"$@\" > arguments; cat");
    let path = format!("{}:/usr/bin:/bin", tree.path("bin").display());
    assert!(run(tree.command(OVERSEAL).args(&EXEC[..2]).env("PATH", path)).success().contains("name: web"));
    let arguments = tree.read("arguments");
    for expected in ["--user nobody", "--network none", "/data,target=/d,readonly", "-e A=b -- fn:v1"] {
        assert!(arguments.contains(expected), "{arguments}");
    }
    let escaping = with_function("transformers: [fn.yaml]", "container: {image: i, mounts: [src: ../x]}", "");
    escaping.overseal(&EXEC).refusal(&["bad-mount"]);
}

#[test]
fn a_legacy_plugin_gets_its_config_and_arguments() {
    let config = "{apiVersion: x/v1, kind: Rename, metadata: {name: r}, argsOneLiner: \"'a b'\"}";
    let tree = Tree::new(&[
        ("kustomization.yaml", "resources: [app.yaml]\ntransformers: [c.yaml]"),
        ("app.yaml", DEPLOYMENT),
        ("c.yaml", config),
    ]);
    write_script(
        &tree,
        "../home/.config/kustomize/plugin/x/v1/rename/Rename",
        "grep -q Rename \"$1\" && sed \"s/nginx:1/$2/\"",
    );
    assert!(build_like_kustomize(&tree, &EXEC[..2]).contains("image: a b"));
}

#[test]
fn what_a_plugin_makes_of_a_secret_stays_out_of_messages() {
    let (Some(sops), Some(age_keygen)) = (peer("sops"), peer("age-keygen")) else { return };
    let key = project_path("examples/demo-key.txt");
    let tree =
        with_function("resources: [s.yaml]\ntransformers: [fn.yaml]", "exec: {path: ./fn.sh}", "cat >&2; exit 1");
    tree.write("s.yaml", "kind: Secret\nmetadata: {name: s}\nstringData: {a: hunter2}\n");
    let recipient = run(tree.command(age_keygen).arg("-y").arg(&key)).success();
    run(tree.command(sops).args([
        "encrypt",
        "-i",
        "--encrypted-regex",
        "stringData",
        "--age",
        recipient.trim(),
        "s.yaml",
    ]))
    .success();
    let message = run(tree.command(OVERSEAL).args(EXEC).arg("--key").arg(key)).refusal(&["withheld"]);
    assert!(!message.contains("hunter2"), "{message}");
}
