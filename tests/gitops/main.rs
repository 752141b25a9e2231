//! `overseal render` and `overseal argocd`.

#[path = "../support/servers/mod.rs"]
mod servers;
#[path = "../support/mod.rs"]
mod support;

mod app_of_apps;
mod application;
mod application_set;
mod charts;
mod cluster_diff;
mod cluster_inspect;
mod fleet;
mod flux;
mod flux_cluster;
mod flux_releases;
mod flux_sources;
mod plugin;
mod repo_server;

use serde::Deserialize;
use serde_json::Value;

use support::{Finished, OVERSEAL, Tree, project_path, run, run_with_input};

/// Never contacted: [`render`] stands a folder in for it and forbids fetching.
const REPOSITORY: &str = "https://git.invalid/org/repo.git";
const PASSWORD: &str = "correct-horse";

const DEPLOYMENT: &str = "apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: 'nginx:1'}]
";

fn config_map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n")
}

fn secret(name: &str, key: &str, value: &str) -> String {
    format!("apiVersion: v1\nkind: Secret\nmetadata:\n  name: {name}\nstringData:\n  {key}: {value:?}\n")
}

fn demo_key() -> String {
    std::fs::read_to_string(project_path("examples/demo-key.txt")).unwrap()
}

fn recipient() -> String {
    demo_key().split_whitespace().find(|word| word.starts_with("age1")).unwrap().to_owned()
}

/// `text` as a SOPS file for the demo key, with the fields that `regex` matches encrypted.
fn encrypted(text: &str, regex: &str) -> String {
    let flags = ["encrypt", "--input-type", "yaml", "--age", &recipient(), "--encrypted-regex", regex];
    run_with_input(Tree::new(&[]).command(OVERSEAL).args(flags), text.as_bytes()).success()
}

fn encrypted_secret(name: &str, key: &str, value: &str) -> String {
    encrypted(&secret(name, key, value), "^stringData$")
}

/// Renders `object.yaml`, with the folder `repo` for [`REPOSITORY`] and the demo key at hand.
fn render(tree: &Tree, flags: &[&str]) -> Finished {
    let source = format!("--source={REPOSITORY}=repo");
    run(tree
        .command(OVERSEAL)
        .args(["render", "object.yaml", "--no-remote", &source])
        .args(flags)
        .env("SOPS_AGE_KEY", demo_key()))
}

fn parse(text: &str) -> Vec<Value> {
    let documents = serde_yaml::Deserializer::from_str(text).map(|document| Value::deserialize(document).unwrap());
    documents.filter(|document| !document.is_null()).collect()
}

fn names(text: &str) -> Vec<String> {
    parse(text).iter().map(|resource| resource["metadata"]["name"].as_str().unwrap_or("none").to_owned()).collect()
}

/// An Application named `shop`. `sources` is YAML in flow style, in which `REPO` stands for [`REPOSITORY`].
fn application(sources: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: shop}}\nspec:\n  project: default\n  \
         destination: {{namespace: prod}}\n  syncPolicy: {{automated: {{}}}}\n  sources: [{}]\n",
        sources.replace("REPO,", &format!("'{REPOSITORY}',"))
    )
}

/// A Kustomization named `apps` for the GitRepository `main`. `spec` is further fields in flow style.
fn kustomization(spec: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: apps, namespace: flux}}\n\
         spec: {{interval: 1m, prune: true, sourceRef: {{kind: GitRepository, name: main}}, {spec}}}\n---\n"
    )
}

fn git_repository(name: &str, url: &str, spec: &str) -> String {
    format!(
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {{name: {name}, namespace: flux}}\n\
         spec: {{interval: 1m, url: '{url}', {spec}}}\n---\n"
    )
}
