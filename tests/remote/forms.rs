//! The ways to write a remote, each beside kustomize where kustomize takes it.

use crate::servers::http::{Request, Response};
use crate::servers::ssh::SshServer;
use crate::support::peer;
use crate::*;

/// What both programs print.
#[track_caller]
fn build_with_both(tree: &Tree, target: &str, variables: &[(&str, &str)]) -> String {
    let build = |program: &Path| run(tree.command(program).args(["build", target]).envs(variables.to_vec())).success();
    let ours = build(Path::new(OVERSEAL));
    if let Some(kustomize) = peer("kustomize") {
        assert_eq!(ours, build(&kustomize));
    }
    ours
}

#[test]
fn every_transport_and_kind_of_ref_matches_kustomize() {
    let Some(ssh) = SshServer::start() else { return };
    let (repositories, http) = served_base();
    let (path, first) = (repositories.path(BASE), repositories.git(BASE, &["rev-parse", "v1^{}"]));
    for (entry, expected) in [
        (format!("{}//app?ref=v1", ssh.url(&path)), "one"),
        (format!("{}@127.0.0.1:{path}/app?ref=main&timeout=1m", ssh.user), "two"),
        (format!("{}/{BASE}//app?ref={first}", http.url), "one"),
        (format!("git::{}/{BASE}/app?version=refs/tags/v1", http.url), "one"),
        (format!("file://{path}//app"), "two"),
    ] {
        let output = build_with_both(&overlay(&[&entry]), ".", &[("GIT_SSH_COMMAND", &ssh.command())]);
        assert_eq!(output, config_map(expected), "{entry}");
    }
}

#[test]
fn a_url_may_be_the_target_or_a_component() {
    let (repositories, server) = served_base();
    assert_eq!(build_with_both(&Tree::new(&[]), &app(&server, "v1"), &[]), config_map("one"));

    let component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nnamePrefix: x-\n";
    repositories.commit(BASE, &[("prefix/kustomization.yaml", component)]);
    let text = format!("{}components:\n- {}/{BASE}//prefix\n", resources(&[&app(&server, "v1")]), server.url);
    assert_eq!(build_with_both(&Tree::new(&[("kustomization.yaml", &text)]), ".", &[]), config_map("x-one"));
}

#[test]
fn origin_annotations_match_kustomize() {
    let (repositories, server) = served_base();
    repositories.commit(BASE, &[("kustomization.yaml", "resources: [app]\n")]);
    let web =
        HttpServer::start(|request: &Request| Response::new(200, config_map(&format!("n{}", request.target.len()))));
    let top = format!("{}/{BASE}", server.url);
    let entries = resources(&[&app(&server, "v1"), &top, &format!("{}/a/b/c.yaml", web.url)]);
    let tree = Tree::new(&[("kustomization.yaml", &format!("{entries}buildMetadata: [originAnnotations]\n"))]);
    assert!(build_with_both(&tree, ".", &[]).contains("ref: v1"));
}

#[test]
fn a_web_server_decides_between_file_and_repository() {
    let repositories = Repositories::new();
    publish(&repositories, "org/plain", "repository");
    let git = repositories.handler();
    let server = HttpServer::start(move |request: &Request| match request.target.as_str() {
        "/files/map.yaml" => Response::new(200, config_map("file")),
        "/api/files/raw?ref=main" => Response::new(200, config_map("api")),
        "/bucket//map.yaml" => Response::new(200, config_map("bucket")),
        target if target.starts_with("/bucket/") => Response::new(403, ""),
        "/moved.yaml" => Response::redirect("files/map.yaml"),
        "/org/plain/app" => Response::new(200, "<!DOCTYPE html>\n").with("Content-Type", "text/html"),
        _ => git(request),
    });
    for (path, expected) in [
        ("files/map.yaml", "file"),
        ("api/files/raw?ref=main", "api"),
        ("moved.yaml", "file"),
        ("bucket//map.yaml", "bucket"),
        ("org/plain/app", "repository"),
        ("org/plain/app?ref=main", "repository"),
    ] {
        assert_eq!(build_with_both(&overlay(&[&format!("{}/{path}", server.url)]), ".", &[]), config_map(expected));
    }
}

#[test]
fn a_single_file_and_a_short_commit_work_too() {
    let (repositories, server) = served_base();
    let short = repositories.git(BASE, &["rev-parse", "--short=8", "v1^{}"]);
    let tree = overlay(&[&format!("{}/{BASE}//app/map.yaml?ref={short}", server.url)]);
    assert_eq!(build(&tree, &[]).success(), config_map("one"));
}

#[test]
fn submodules_are_fetched_unless_the_query_says_not() {
    let (repositories, server) = served_base();
    repositories.commit("org/outer.git", &[("kustomization.yaml", "resources: [inner/app]\n")]);
    repositories.link("org/outer.git", "inner", "../base.git", &repositories.git(BASE, &["rev-parse", "v1^{}"]));
    let url = format!("{}/org/outer.git", server.url);

    assert_eq!(build_with_both(&overlay(&[&url]), ".", &[]), config_map("one"));
    build(&overlay(&[&format!("{url}?submodules=false")]), &[]).refusal(&["inner/app"]);
    let on_disk = overlay(&[&format!("file://{}", repositories.path("org/outer.git"))]);
    assert_eq!(build(&on_disk, &[]).success(), config_map("one"));
}

#[test]
fn the_users_rewrites_apply_and_the_written_host_is_not_contacted() {
    let (_repositories, mirror) = served_base();
    let written = HttpServer::start(|_: &Request| Response::new(500, ""));
    let tree = overlay(&[&app(&written, "v1")]);
    let config = format!("[url \"{}/\"]\ninsteadOf = {}/\n", mirror.url, written.url);
    std::fs::write(tree.home().join(".gitconfig"), config).unwrap();

    assert_eq!(build(&tree, &[]).success(), config_map("one"));
    assert_eq!(written.listener.connections(), 0);
}

#[test]
fn an_unknown_parameter_draws_a_warning() {
    let (_repositories, server) = served_base();
    let finished = build(&overlay(&[&format!("{}/{BASE}//app?rev=v1", server.url)]), &[]);
    for expected in ["warning", "`rev`", "did you mean `ref`", "kustomization.yaml:2"] {
        assert!(finished.stderr.contains(expected), "{}", finished.stderr);
    }
    assert_eq!(finished.success(), config_map("two"));
}

#[test]
fn a_terminal_sees_progress_and_a_pipe_does_not() {
    let Some(script) = peer("script") else { return };
    let (_repositories, server) = served_base();
    let tree = overlay(&[&app(&server, "v1")]);
    let shown = run(tree.command(script).args(["-qec", "overseal build >/dev/null", "/dev/null"])).success();
    assert!(shown.contains(&format!("Fetching {}/{BASE}?ref=v1", server.url)), "{shown}");

    clear_cache(&tree);
    assert_eq!(build(&tree, &[]).stderr, "");
}
