//! What may be fetched. Each forbidden URL is on a server of the test's own, which must see no connection.

use crate::servers::http::{Request, Response};
use crate::*;

#[test]
fn no_remote_refuses_even_what_is_cached() {
    let (_repositories, server) = served_base();
    for entry in [app(&server, "v1"), format!("{}/map.yaml", server.url)] {
        build(&overlay(&[&entry]), &["--no-remote"]).refusal(&["--no-remote", "kustomization.yaml:2"]);
        build(&Tree::new(&[]), &[&entry, "--no-remote"]).refusal(&["--no-remote"]);
    }
    assert_eq!(server.listener.connections(), 0);

    let tree = overlay(&[&app(&server, "v1")]);
    tree.overseal(&["lock"]).success();
    build(&tree, &["--no-remote"]).refusal(&["--no-remote"]);
}

#[test]
fn a_prefix_matches_whole_segments() {
    let (_repositories, server) = served_base();
    let tree = overlay(&[&app(&server, "v1")]);
    for prefix in
        [format!("{}/or", server.url), format!("{}/org/base/app", server.url), server.url.replace("http", "https")]
    {
        build(&tree, &["--allow-remote", &prefix]).refusal(&["--allow-remote", "kustomization.yaml:2"]);
    }
    let climbing = overlay(&[&format!("{}/team/../{BASE}//app", server.url)]);
    build(&climbing, &["--allow-remote", &format!("{}/team", server.url)]).refusal(&["--allow-remote"]);
    assert_eq!(server.listener.connections(), 0);

    assert_eq!(build(&tree, &["--allow-remote", &format!("{}/org/base", server.url)]).success(), config_map("one"));
}

#[test]
fn nested_bases_submodules_and_redirects_meet_the_policy() {
    let (repositories, outside) = served_base();
    repositories.commit("org/nested.git", &[("kustomization.yaml", &resources(&[&app(&outside, "v1")]))]);
    repositories.commit("org/outer.git", &[("kustomization.yaml", "resources: [inner/app]\n")]);
    let commit = repositories.git(BASE, &["rev-parse", "v1^{}"]);
    repositories.link("org/outer.git", "inner", &format!("{}/{BASE}", outside.url), &commit);
    let web = HttpServer::start(|_: &Request| Response::new(200, config_map("one")));
    let (git, moved_to, file) = (repositories.handler(), outside.url.clone(), format!("{}/map.yaml", web.url));
    let inside = HttpServer::start(move |request: &Request| match request.target.strip_prefix("/moved") {
        Some(".yaml") => Response::redirect(&file),
        Some(rest) => Response::redirect(&format!("{moved_to}{rest}")),
        None => git(request),
    });
    let paths = ["org/nested.git", "org/outer.git", "moved/org/base.git//app?ref=v1", "moved.yaml"];
    let trees = paths.map(|path| overlay(&[&format!("{}/{path}", inside.url)]));

    for tree in &trees {
        build(tree, &["--allow-remote", &inside.url]).refusal(&["does not match any"]);
    }
    assert_eq!((outside.listener.connections(), web.listener.connections()), (0, 0));

    for tree in &trees {
        let all = ["--allow-remote", &inside.url, "--allow-remote", &outside.url, "--allow-remote", &web.url];
        assert_eq!(build(tree, &all).success(), config_map("one"));
        build(tree, &["--offline", "--allow-remote", &inside.url]).refusal(&["does not match any"]);
    }
}

#[test]
fn the_root_confines_local_repositories_but_not_the_cache() {
    let (repositories, server) = served_base();
    assert_eq!(build(&overlay(&[&app(&server, "v1")]), &["--root", "."]).success(), config_map("one"));
    let local = overlay(&[&format!("file://{}//app", repositories.path(BASE))]);
    build(&local, &["--root", "."]).refusal(&["outside the root", "kustomization.yaml:2"]);
}
