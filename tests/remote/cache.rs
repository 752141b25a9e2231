//! How often a server is asked, and what the cache survives.

use std::process::Stdio;
use std::sync::{Condvar, Mutex, mpsc};
use std::time::{Duration, SystemTime};

use crate::servers::git::{fetches, is_fetch};
use crate::servers::http::{Request, Response};
use crate::servers::ssh::SshServer;
use crate::*;

/// Long enough for any machine. Only a failing test waits it out.
const PATIENCE: Duration = Duration::from_secs(20);

#[test]
fn five_overlays_cost_one_login_and_a_warm_locked_build_none() {
    let Some(ssh) = SshServer::start() else { return };
    let repositories = base();
    let entry = resources(&[&format!("{}//app?ref=v1", ssh.url(&repositories.path(BASE)))]);
    let names = ["a", "b", "c", "d", "e"];
    let tree = overlay(&names);
    for name in names {
        tree.write(&format!("{name}/kustomization.yaml"), format!("{entry}namePrefix: {name}-\n"));
    }
    let expected = names.map(|name| config_map(&format!("{name}-one"))).join("---\n");
    let keys = ssh.keys.root().display().to_string();

    assert_eq!(build(&tree, &["--git-credentials", &keys]).success(), expected);
    assert_eq!(ssh.listener.connections(), 1);

    tree.overseal(&["lock", "--git-credentials", &keys]).success();
    let before = ssh.listener.connections();
    // With no git on PATH, an attempt to start it would fail the build.
    assert_eq!(run(tree.command(OVERSEAL).args(["build", "--locked"]).env("PATH", tree.home())).success(), expected);
    assert_eq!(ssh.listener.connections(), before);
}

#[test]
fn a_ref_is_fetched_again_only_when_it_has_moved() {
    let (repositories, server) = served_base();
    let tree = overlay(&[&app(&server, "main"), &app(&server, "v1")]);
    assert_eq!(build(&tree, &[]).success(), build(&tree, &[]).success());
    assert_eq!(fetches(&server), 2);

    publish(&repositories, BASE, "three");
    assert!(build(&tree, &[]).success().contains("three"));
    assert_eq!(fetches(&server), 3);
}

#[test]
fn offline_uses_the_cache_alone() {
    let (repositories, server) = served_base();
    let tree = overlay(&[&app(&server, "main")]);
    build(&tree, &["--offline"]).refusal(&["is not in the cache", "kustomization.yaml:2"]);
    assert_eq!(server.listener.connections(), 0);

    build(&tree, &[]).success();
    publish(&repositories, BASE, "three");
    let before = server.listener.connections();
    assert_eq!(build(&tree, &["--offline"]).success(), config_map("two"));
    assert_eq!(server.listener.connections(), before);
}

#[test]
fn different_remotes_are_fetched_at_the_same_time() {
    let (arrived, changed) = (Mutex::new(0), Condvar::new());
    let server = HttpServer::start(move |request: &Request| {
        *arrived.lock().unwrap() += 1;
        changed.notify_all();
        let waited = changed.wait_timeout_while(arrived.lock().unwrap(), PATIENCE, |arrived| *arrived < 5).unwrap().1;
        Response::new(if waited.timed_out() { 500 } else { 200 }, config_map(&request.target[1..2]))
    });
    let entries = ["a", "b", "c", "d", "e"].map(|name| format!("{}/{name}.yaml", server.url));
    let output = build(&overlay(&entries.each_ref().map(String::as_str)), &[]).success();
    assert_eq!(output.matches("kind: ConfigMap").count(), 5);
}

#[test]
fn a_build_killed_during_a_fetch_leaves_the_cache_usable() {
    let repositories = base();
    let git = repositories.handler();
    let ((is_fetching, fetch_began), (is_killed, kill_came)) = (mpsc::channel(), mpsc::channel::<()>());
    let kill_came = Mutex::new(kill_came);
    let server = HttpServer::start(move |request: &Request| {
        if is_fetch(request) {
            is_fetching.send(()).ok();
            kill_came.lock().unwrap().recv_timeout(PATIENCE).ok();
        }
        git(request)
    });
    let tree = overlay(&[&app(&server, "v1")]);
    let mut doomed = tree.command(OVERSEAL).arg("build").stderr(Stdio::null()).spawn().unwrap();
    fetch_began.recv_timeout(PATIENCE).unwrap();
    doomed.kill().unwrap();
    doomed.wait().unwrap();
    drop(is_killed);

    let leftovers =
        || std::fs::read_dir(cache_of(&tree).join("v1/scratch")).unwrap().map(|entry| entry.unwrap().path());
    assert_ne!(leftovers().count(), 0);
    leftovers().for_each(|path| std::fs::File::open(path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap());
    build(&tree, &["--offline"]).refusal(&["is not in the cache"]);
    assert_eq!(build(&tree, &[]).success(), config_map("one"));
    assert_eq!(leftovers().count(), 0);
}

#[test]
fn eight_builds_at_once_share_one_cache() {
    let (_repositories, server) = served_base();
    let tree = overlay(&[&app(&server, "v1")]);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_eq!(build(&tree, &[]).success(), config_map("one")));
        }
    });
    assert_eq!(build(&tree, &["--offline"]).success(), config_map("one"));
    assert_eq!(std::fs::read_dir(cache_of(&tree).join("v1/trees")).unwrap().count(), 1);
}

#[test]
fn a_damaged_cache_is_mended() {
    let (_repositories, server) = served_base();
    let tree = overlay(&[&app(&server, "v1")]);
    tree.overseal(&["lock"]).success();
    for part in ["v1/trees", "v1/records"] {
        files_below(&cache_of(&tree).join(part)).iter().for_each(|path| std::fs::write(path, "damaged").unwrap());
        build(&tree, &["--offline"]).refusal(&["is not in the cache"]);
        assert_eq!(build(&tree, &["--locked"]).success(), config_map("one"));
    }
}

#[test]
fn a_build_without_remotes_makes_no_cache() {
    let tree = overlay(&["map.yaml"]);
    tree.write("map.yaml", config_map("local"));
    assert_eq!(build(&tree, &["--locked"]).success(), config_map("local"));
    assert!(!cache_of(&tree).exists());
}

#[test]
fn a_git_hook_does_not_redirect_the_fetch_into_its_own_repository() {
    let (repositories, server) = served_base();
    let (tree, own) = (overlay(&[&app(&server, "v1")]), repositories.path(&format!("{BASE}/.git")));
    let hook = [("GIT_DIR", own.clone()), ("GIT_INDEX_FILE", format!("{own}/index"))];
    assert_eq!(run(tree.command(OVERSEAL).arg("build").envs(hook)).success(), config_map("one"));
    assert_eq!(repositories.git(BASE, &["status", "--porcelain"]), "");
}
