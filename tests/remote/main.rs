//! Remote sources, fetched from servers on the loopback interface.

#[path = "../support/servers/mod.rs"]
mod servers;
#[path = "../support/mod.rs"]
mod support;

mod artifacts;
mod cache;
mod certificates;
mod charts;
mod credentials;
mod failures;
mod forms;
mod lock;
mod policy;
mod proxies;
mod ranges;
mod signatures;
mod vendor;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use servers::git::Repositories;
use servers::http::HttpServer;
use support::{Finished, OVERSEAL, Tree, run};

const BASE: &str = "org/base.git";
const PASSWORD: &str = "correct-horse";

fn config_map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n")
}

fn resources(entries: &[&str]) -> String {
    entries.iter().fold("resources:\n".to_owned(), |text, entry| format!("{text}- {entry}\n"))
}

/// Commits a folder `app` that renders the ConfigMap `content`.
fn publish(repositories: &Repositories, name: &str, content: &str) -> String {
    let files = [("app/kustomization.yaml", &*resources(&["map.yaml"])), ("app/map.yaml", &config_map(content))];
    repositories.commit(name, &files)
}

/// [`BASE`], which renders `one` at the annotated tag `v1` and `two` on `main`.
fn base() -> Repositories {
    let repositories = Repositories::new();
    publish(&repositories, BASE, "one");
    repositories.git(BASE, &["tag", "--message=First", "v1"]);
    publish(&repositories, BASE, "two");
    repositories
}

fn served_base() -> (Repositories, HttpServer) {
    let repositories = base();
    let server = HttpServer::start(repositories.handler());
    (repositories, server)
}

fn app(server: &HttpServer, reference: &str) -> String {
    format!("{}/{BASE}//app?ref={reference}", server.url)
}

fn overlay(entries: &[&str]) -> Tree {
    Tree::new(&[("kustomization.yaml", &resources(entries))])
}

fn build(tree: &Tree, flags: &[&str]) -> Finished {
    run(tree.command(OVERSEAL).arg("build").args(flags))
}

fn cache_of(tree: &Tree) -> PathBuf {
    tree.home().join(".cache/overseal")
}

fn clear_cache(tree: &Tree) {
    std::fs::remove_dir_all(cache_of(tree)).unwrap();
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

fn set_mode(path: &Path, mode: u32) {
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(mode)).unwrap();
}
