//! `overseal lock`, and builds that obey it.

use std::sync::{Arc, Mutex};

use crate::servers::http::{Request, Response};
use crate::*;

#[test]
fn the_lock_file_pins_nested_remotes_too() {
    let (repositories, server) = served_base();
    let inner = repositories.git(BASE, &["rev-parse", "main"]);
    let outer = repositories.commit("org/outer.git", &[("kustomization.yaml", &resources(&[&app(&server, "main")]))]);
    let tree = overlay(&[&format!("{}/org/outer.git", server.url)]);
    assert_eq!(tree.overseal(&["lock"]).success(), "");

    let lock: serde_yaml::Value = serde_yaml::from_str(&tree.read("overseal.lock")).unwrap();
    assert_eq!(lock["version"], 1);
    assert_eq!(lock["remotes"][0]["url"], format!("{}/{BASE}", server.url));
    assert_eq!((&lock["remotes"][0]["resolved"], &lock["remotes"][1]["resolved"]), (&inner.into(), &outer.into()));
    // Worked out with sha256sum from the definition in docs/remotes.md.
    assert_eq!(lock["remotes"][0]["hash"], "sha256:343551a8d3ac07767ebb431c64c99dad49b6616140728921a352b4bc30df7dd6");

    publish(&repositories, BASE, "three");
    clear_cache(&tree);
    assert_eq!(build(&tree, &[]).success(), config_map("two"));
    tree.overseal(&["lock"]).success();
    assert_eq!(build(&tree, &["--locked"]).success(), config_map("three"));
}

#[test]
fn locking_needs_no_key() {
    let (repositories, server) = served_base();
    let secret = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\nstringData:\n  a: ENC[AES256_GCM,data:AA==,\
        iv:AA==,tag:AA==,type:str]\nsops:\n  mac: ENC[AES256_GCM,data:AA==,iv:AA==,tag:AA==,type:str]\n  version: 3.13.1\n";
    repositories.commit(BASE, &[("app/map.yaml", secret)]);
    let tree = overlay(&[&app(&server, "main")]);
    build(&tree, &[]).refusal(&["app/map.yaml"]);
    tree.overseal(&["lock"]).success();
    assert!(build(&tree, &["--locked", "--secrets", "keep"]).success().contains("ENC["));
}

#[test]
fn tags_that_look_like_other_types_are_read_back() {
    let (repositories, server) = served_base();
    for tag in ["1_0", "on", "2024-01-01"] {
        repositories.git(BASE, &["tag", tag]);
        let tree = overlay(&[&app(&server, tag)]);
        tree.overseal(&["lock"]).success();
        assert_eq!(build(&tree, &["--locked"]).success(), config_map("two"));
    }
}

#[test]
fn the_users_git_settings_do_not_change_the_hash() {
    let (_repositories, server) = served_base();
    let tree = overlay(&[&app(&server, "v1")]);
    tree.overseal(&["lock"]).success();
    clear_cache(&tree);
    std::fs::write(tree.home().join(".gitconfig"), "[core]\nautocrlf = true\n[protocol]\nversion = 0\n").unwrap();
    assert_eq!(build(&tree, &["--locked"]).success(), config_map("one"));
}

#[test]
fn locked_fails_where_the_lock_file_is_missing_or_stale() {
    let (_repositories, server) = served_base();
    let tree = overlay(&[&app(&server, "v1")]);
    build(&tree, &["--locked"]).refusal(&["lock-missing", "overseal lock", "kustomization.yaml:2"]);
    assert_eq!(server.listener.connections(), 0);

    tree.overseal(&["lock"]).success();
    let lock = tree.read("overseal.lock");
    tree.write("kustomization.yaml", resources(&[&app(&server, "main")]));
    build(&tree, &["--locked"]).refusal(&["is stale", "?ref=main", "kustomization.yaml:2"]);
    tree.overseal(&["lock", "--locked"]).refusal(&["is stale"]);
    assert_eq!(build(&tree, &[]).success(), config_map("two"));
    assert_eq!(tree.read("overseal.lock"), lock);
}

#[test]
fn changed_content_is_refused() {
    let content = Arc::new(Mutex::new(config_map("first")));
    let served = content.clone();
    let server = HttpServer::start(move |_: &Request| Response::new(200, served.lock().unwrap().clone()));
    let tree = overlay(&[&format!("{}/map.yaml", server.url)]);
    tree.overseal(&["lock"]).success();

    *content.lock().unwrap() = config_map("second");
    assert_eq!(build(&tree, &[]).success(), config_map("first"));
    clear_cache(&tree);
    build(&tree, &[]).refusal(&["is not what overseal.lock pins", "kustomization.yaml:2"]);
}

#[test]
fn a_pinned_commit_that_is_gone_is_named() {
    let (repositories, server) = served_base();
    let tree = overlay(&[&app(&server, "main")]);
    tree.overseal(&["lock"]).success();
    let gone = "1".repeat(40);
    tree.write(
        "overseal.lock",
        tree.read("overseal.lock").replace(&repositories.git(BASE, &["rev-parse", "main"]), &gone),
    );
    build(&tree, &[]).refusal(&["no longer has the commit", &gone]);
}

#[test]
fn one_lock_file_serves_the_overlays_below_it() {
    let (repositories, server) = served_base();
    let (dev, prod) = (resources(&[&app(&server, "main")]), resources(&[&app(&server, "v1")]));
    let tree = Tree::new(&[("dev/kustomization.yaml", &dev), ("prod/kustomization.yaml", &prod)]);
    tree.overseal(&["lock", "--path", "dev", "--path", "prod"]).success();
    publish(&repositories, BASE, "three");
    assert_eq!(build(&tree, &["dev", "--locked"]).success(), config_map("two"));
    assert_eq!(build(&tree, &["prod", "--locked"]).success(), config_map("one"));

    tree.write("dev/.git", "");
    build(&tree, &["dev", "--locked"]).refusal(&["lock-missing"]);
}

#[test]
fn a_newer_or_broken_lock_file_is_refused() {
    let (_repositories, server) = served_base();
    let tree = overlay(&[&app(&server, "v1")]);
    tree.write("overseal.lock", "version: 2\nsources: {}\n");
    build(&tree, &[]).refusal(&["version 2", "upgrade"]);
    tree.overseal(&["lock"]).refusal(&["version 2", "upgrade"]);

    let pin = format!("{{kind: git, url: '{}/{BASE}', ref: v1, resolved: --all, hash: 'sha256:../..'}}", server.url);
    for broken in ["", "<<<<<<< HEAD\nversion: 1\n", &format!("version: 1\nremotes: [{pin}]\n")] {
        tree.write("overseal.lock", broken);
        build(&tree, &[]).refusal(&["overseal.lock"]);
    }
    assert_eq!(server.listener.connections(), 0);
    tree.overseal(&["lock"]).success();
    assert_eq!(build(&tree, &["--locked"]).success(), config_map("one"));
}
