//! `overseal vendor`, and builds from what it wrote.

use crate::servers::http::{Request, Response};
use crate::*;

fn vendored_names(tree: &Tree) -> Vec<PathBuf> {
    std::fs::read_dir(tree.path("overseal.vendor/v1")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_vendored_tree_builds_with_no_server_cache_or_git() {
    let (repositories, server) = served_base();
    repositories.commit("org/outer.git", &[("kustomization.yaml", &resources(&[&app(&server, "v1")]))]);
    let web = HttpServer::start(|_: &Request| Response::new(200, config_map("file")));
    let tree = overlay(&[&format!("{}/org/outer.git", server.url), &format!("{}/a/b/map.yaml", web.url)]);
    let (kustomization, expected) = (tree.read("kustomization.yaml"), build(&tree, &[]).success());
    tree.overseal(&["vendor"]).success();
    clear_cache(&tree);

    let before = (server.listener.connections(), web.listener.connections());
    let mut command = tree.command(OVERSEAL);
    command.args(["build", "--no-remote", "--locked", "--root", "."]).env("PATH", tree.home());
    assert_eq!(run(&mut command).success(), expected);
    assert_eq!((server.listener.connections(), web.listener.connections()), before);
    assert_eq!(tree.read("kustomization.yaml"), kustomization);
    assert!(!cache_of(&tree).exists());
}

#[test]
fn vendoring_keeps_pins_and_drops_what_is_unused() {
    let (repositories, server) = served_base();
    let tree = overlay(&[&app(&server, "main"), &app(&server, "v1")]);
    tree.overseal(&["vendor"]).success();
    assert_eq!(vendored_names(&tree).len(), 2);

    publish(&repositories, BASE, "three");
    tree.write("kustomization.yaml", resources(&[&app(&server, "main")]));
    tree.overseal(&["vendor"]).success();
    assert_eq!(vendored_names(&tree).len(), 1);
    assert_eq!(build(&tree, &["--no-remote"]).success(), config_map("two"));

    tree.overseal(&["lock"]).success();
    assert_eq!(build(&tree, &["--no-remote"]).success(), config_map("three"));
}

#[test]
fn edited_files_are_refused_and_restored() {
    let (_repositories, server) = served_base();
    let tree = overlay(&[&app(&server, "v1")]);
    tree.overseal(&["vendor"]).success();
    std::fs::write(vendored_names(&tree)[0].join("app/map.yaml"), config_map("edited")).unwrap();
    build(&tree, &[]).refusal(&["are not those that overseal.lock pins", "overseal vendor"]);
    tree.overseal(&["vendor"]).success();
    assert_eq!(build(&tree, &[]).success(), config_map("one"));
}

#[test]
fn a_newer_layout_is_neither_read_nor_replaced() {
    let (_repositories, server) = served_base();
    let tree = overlay(&[&app(&server, "v1")]);
    tree.overseal(&["vendor"]).success();
    std::fs::rename(tree.path("overseal.vendor/v1"), tree.path("overseal.vendor/v2")).unwrap();
    for command in ["build", "vendor"] {
        tree.overseal(&[command]).refusal(&["layout v2", "upgrade"]);
    }
}

#[test]
fn a_failed_run_writes_nothing() {
    let (_repositories, server) = served_base();
    let tree = overlay(&[&app(&server, "v1"), &app(&server, "absent")]);
    tree.overseal(&["vendor"]).refusal(&["`absent`"]);
    tree.write("kustomization.yaml", resources(&[&format!("{}&depth=1", app(&server, "v1"))]));
    tree.overseal(&["vendor", "--strict"]).refusal(&["`depth`"]);
    assert_eq!(files_below(&tree.root()), [tree.path("kustomization.yaml")]);
}

#[test]
fn a_clone_that_converts_line_ends_leaves_the_copies_alone() {
    let (repositories, server) = served_base();
    repositories.commit(BASE, &[(".gitattributes", "*.yaml text=auto\n"), ("notes.txt", "a\nb\n")]);
    let tree = overlay(&[&app(&server, "main")]);
    tree.overseal(&["vendor"]).success();
    let git = |line: &str| run(tree.command("git").args(line.split(' '))).success();
    git("init --quiet");
    git("add .");
    git("-c user.name=t -c user.email=t@example.com commit --quiet --message=Vendor");
    git("clone --quiet --config core.autocrlf=true . ../clone");

    assert!(tree.read("../clone/kustomization.yaml").contains('\r'));
    assert_eq!(build(&tree, &["../clone", "--no-remote"]).success(), config_map("two"));
}

#[test]
fn runs_at_the_same_time_leave_a_whole_copy() {
    let (_repositories, server) = served_base();
    let tree = overlay(&[&app(&server, "v1")]);
    tree.overseal(&["lock"]).success();
    std::thread::scope(|scope| (0..6).for_each(|_| drop(scope.spawn(|| tree.overseal(&["vendor"]).success()))));
    assert_eq!(build(&tree, &["--no-remote"]).success(), config_map("one"));
}
