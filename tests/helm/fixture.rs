//! A small chart, and ways to build trees that use it.

use crate::support::{Finished, OVERSEAL, Tree, peer, run};

pub const PASSWORD: &str = "slate-heron-4410";

/// All of the chart `demo` but its Chart.yaml. It prints its values, and a checksum of one.
pub const DEMO: [(&str, &str); 5] = [
    ("values.yaml", "password: none\nsize: 1\nextra: {keep: yes, drop: 1, list: [a]}\n"),
    (
        "templates/map.yaml",
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}-{{ .Chart.Name }}\ndata:\n  \
         chart: {{ .Chart.Name }}-{{ .Chart.Version }}\n  space: {{ .Release.Namespace }}\n  \
         kube: {{ .Capabilities.KubeVersion.Version }}\n  api: '{{ .Capabilities.APIVersions.Has \"a.dev/v1\" }}'\n  \
         values: {{ toJson .Values | quote }}\n  checksum: {{ .Values.password | toString | sha256sum }}\n",
    ),
    (
        "templates/secret.yaml",
        "apiVersion: v1\nkind: Secret\nmetadata:\n  name: {{ .Release.Name }}-{{ .Chart.Name }}\ntype: Opaque\ndata:\n  \
         password: {{ .Values.password | toString | b64enc }}\n",
    ),
    (
        "templates/hook.yaml",
        "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ .Chart.Name }}-test\n  annotations: {helm.sh/hook: test}\n",
    ),
    (
        "crds/thing.yaml",
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: things.a.dev}\n",
    ),
];

/// A tree with `kustomization`, and with the chart in `charts/demo`.
pub fn with_local_chart(kustomization: &str) -> Option<Tree> {
    peer("helm")?;
    let tree = Tree::new(&[("kustomization.yaml", kustomization)]);
    tree.write("charts/demo/Chart.yaml", "apiVersion: v2\nname: demo\nversion: 1.0.0\n");
    DEMO.iter().for_each(|(path, text)| tree.write(&format!("charts/demo/{path}"), text));
    Some(tree)
}

pub fn with_remote_chart(repository: &str, version: &str) -> Tree {
    let entry = format!("helmCharts: [{{name: demo, releaseName: app, repo: '{repository}', version: '{version}'}}]");
    Tree::new(&[("kustomization.yaml", &entry)])
}

pub fn build(tree: &Tree, flags: &[&str]) -> Finished {
    build_with(tree, &[], flags)
}

pub fn build_with(tree: &Tree, variables: &[(&str, &str)], flags: &[&str]) -> Finished {
    run(tree.command(OVERSEAL).args(["build", "--enable-helm"]).args(flags).envs(variables.iter().copied()))
}

/// Encrypts `file` in place for the key in `key.txt`, which is made first.
pub fn encrypt(tree: &Tree, file: &str) {
    let recipient = tree.overseal(&["keygen", "-o", "key.txt"]).success();
    tree.overseal(&["encrypt", "--age", recipient.trim(), "-i", file]).success();
}

pub fn write_program(tree: &Tree, path: &str, script: &str) {
    tree.write(path, format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(tree.path(path), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
}

/// A tree whose one resource, in `map.yaml`, has `value` on line 5.
pub fn with_placeholder(value: &str) -> Tree {
    let map = format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: map}}\ndata:\n  value: {value}\n");
    Tree::new(&[("kustomization.yaml", "resources: [map.yaml]"), ("map.yaml", &map)])
}

pub fn resolve(value: &str, variables: &[(&str, &str)]) -> Finished {
    build_with(&with_placeholder(value), variables, &["--placeholders"])
}

#[track_caller]
pub fn assert_holds(output: &str, expected: &str) {
    assert!(output.contains(expected), "no {expected:?} in:\n{output}");
}

/// A tree that renders the chart `charts/probe`, which has `files` beside its Chart.yaml and an empty values.yaml.
pub fn with_chart(entry: &str, files: &[(&str, &str)]) -> Tree {
    let kustomization =
        format!("sortOptions: {{order: fifo}}\nhelmCharts: [{{name: probe, releaseName: app, {entry}}}]\n");
    let tree = Tree::new(&[("kustomization.yaml", &kustomization)]);
    let start = [("Chart.yaml", "apiVersion: v2\nname: probe\nversion: 1.0.0\n"), ("values.yaml", "{}")];
    start.iter().chain(files).for_each(|(path, text)| tree.write(&format!("charts/probe/{path}"), text));
    tree
}

/// A template of the ConfigMap `name`, whose `data` starts on line 5.
pub fn config_map(name: &str, data: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata:\n{data}\n")
}
