//! A small Flux repository in git, for the commands that find clusters by themselves.

use serde_json::Value;

use crate::flux_cluster::{object, settings, unit};
use crate::support::{Finished, Tree, run};
use crate::{DEPLOYMENT, PASSWORD, encrypted_secret};

pub const TEMPLATE: &str = "apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}
  labels: {helm.sh/chart: 'db-{{ .Chart.Version }}'}
spec:
  serviceName: {{ .Values.service }}
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: db, image: 'postgres:{{ .Values.tag }}'}]
";

pub const FROM_SETTINGS: &str = "postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}";

pub fn release(values: &str) -> String {
    let chart = "chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: flux-system}}}";
    object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "db", &format!("interval: 1m, {chart}, values: {{{values}}}"))
}

/// `clusters/prod` deploys the folders `web` and `data`, and `data` has a HelmRelease of `chart`.
pub fn fleet() -> Tree {
    let tree = Tree::new(&[
        ("clusters/prod/sync.yaml", &unit("flux-system", "clusters/prod", "")),
        ("clusters/prod/web.yaml", &unit("web", "web", "decryption: {provider: sops}")),
        ("clusters/prod/data.yaml", &unit("data", "data", FROM_SETTINGS)),
        ("clusters/prod/settings.yaml", &settings("settings", "version: v16")),
        ("web/deployment.yaml", DEPLOYMENT),
        ("web/namespace.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"),
        ("web/login.yaml", &encrypted_secret("login", "password", PASSWORD)),
        ("data/release.yaml", &release("tag: '${version}'")),
        ("chart/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}"),
        ("chart/values.yaml", "service: db\nreplicas: 1\n"),
        ("chart/templates/db.yaml", TEMPLATE),
    ]);
    commit(&tree);
    tree
}

pub fn commit(tree: &Tree) {
    for arguments in [&["init", "--quiet"][..], &["add", "--all"], &["commit", "--quiet", "--allow-empty", "-m", "-"]] {
        run(tree.command("git").args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]).args(arguments))
            .success();
    }
}

pub fn replace(tree: &Tree, path: &str, old: &str, new: &str) {
    let text = tree.read(path);
    assert!(text.contains(old), "no {old:?} in {path}");
    tree.write(path, text.replace(old, new));
}

/// Standard output of a run that must have ended with `code`, and named each of `expected` there.
#[track_caller]
pub fn printed(finished: Finished, code: i32, expected: &[&str]) -> String {
    assert_eq!(finished.code, Some(code), "{}{}", finished.stdout, finished.stderr);
    for text in expected {
        assert!(finished.stdout.contains(text), "no {text:?} in:\n{}", finished.stdout);
    }
    finished.stdout
}

#[track_caller]
pub fn json(tree: &Tree, arguments: &[&str]) -> Value {
    let finished = tree.overseal(&[arguments, &["--format=json"]].concat());
    serde_json::from_str(&finished.stdout).unwrap_or_else(|_| panic!("{}", finished.stderr))
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}
