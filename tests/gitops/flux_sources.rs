//! Which files a Flux source holds.

use super::servers::git::Repositories;
use super::servers::http::HttpServer;
use super::*;

#[test]
fn a_git_repository_is_fetched_at_its_ref() {
    let repositories = Repositories::new();
    let publish = |name| repositories.commit("repo.git", &[("a.yaml", &config_map(name))]);
    let first = publish("first");
    repositories.git("repo.git", &["tag", "v1.2.0"]);
    publish("second");
    repositories.git("repo.git", &["branch", "master"]);
    repositories.git("repo.git", &["tag", "--message=Second", "v1.10.0"]);
    publish("third");
    repositories.git("repo.git", &["tag", "v2.0.0"]);
    let server = HttpServer::start(repositories.handler());
    let tree = Tree::new(&[]);
    let at = |spec: &str| {
        tree.write(
            "object.yaml",
            kustomization("") + &git_repository("main", &format!("{}/repo.git", server.url), spec),
        );
        tree.overseal(&["render", "object.yaml"])
    };

    for (spec, expected) in [
        ("", "second"),
        ("ref: {branch: main}", "third"),
        ("ref: {branch: main, tag: v1.2.0}", "first"),
        ("ref: {tag: v1.2.0, name: refs/heads/main}", "third"),
        (&format!("ref: {{branch: main, commit: '{first}'}}"), "first"),
        ("ref: {semver: 1.x, tag: v2.0.0}", "second"),
    ] {
        assert_eq!(names(&at(spec).success()), [expected], "{spec}");
    }
    at("ref: {semver: '>=3.0.0'}").refusal(&["no tag", ">=3.0.0"]);
    at("ref: {branch: 'a:b'}").refusal(&["not the name of a branch"]);
    at("verify: {secretRef: {name: keys}}").refusal(&["--verify-signatures"]);
    let source = format!("{{repoURL: '{}/repo.git', path: ., targetRevision: '1.*'}}", server.url);
    tree.write("application.yaml", application(&source));
    assert_eq!(names(&tree.overseal(&["render", "application.yaml"]).success()), ["second"]);
    at("");
    tree.overseal(&["render", "object.yaml", "--no-remote"]).refusal(&["`--no-remote` forbids"]);
}

#[test]
fn ignored_files_are_left_out_and_included_ones_added() {
    let spec = "ignore: 'b.yaml', include: [{repository: {name: shared}, fromPath: base, toPath: app/base}]";
    let objects = kustomization("path: app") + &git_repository("main", REPOSITORY, spec);
    let tree = Tree::new(&[
        ("object.yaml", &objects),
        ("repo/app/.sourceignore", "/c.yaml"),
        ("repo/app/a.yaml", &config_map("a")),
        ("repo/app/b.yaml", &config_map("b")),
        ("repo/app/c.yaml", &config_map("c")),
        ("shared/base/d.yaml", &config_map("d")),
        ("shared/e.yaml", &config_map("e")),
    ]);
    std::os::unix::fs::symlink("../../shared/e.yaml", tree.path("repo/app/link.yaml")).unwrap();
    let shared = ["--source", "GitRepository/shared=shared"];

    assert_eq!(names(&render(&tree, &shared).success()), ["a", "d"]);

    render(&tree, &[]).refusal(&["none of the files defines GitRepository/shared"]);
    for (entry, message) in [("b.yaml", "ignored files"), ("../../shared/e.yaml", "outside the repository")] {
        tree.write("repo/app/kustomization.yaml", format!("resources: [{entry}]"));
        render(&tree, &shared).refusal(&[message]);
    }
    let circle = git_repository("main", REPOSITORY, "include: [{repository: {name: main}}]");
    tree.write("object.yaml", kustomization("") + &circle);
    render(&tree, &[]).refusal(&["includes itself"]);
}

#[test]
fn an_artifact_generator_copies_files_together() {
    let generator = "apiVersion: source.extensions.fluxcd.io/v1beta1
kind: ArtifactGenerator
metadata: {name: parts}
spec:
  sources: [{alias: all, kind: GitRepository, name: main}]
  artifacts:
    - name: main
      copy:
        - {from: '@all/apps/base/**', to: '@artifact/base/', exclude: ['*.test.yaml']}
        - {from: '@all/apps/prod/', to: '@artifact/'}
        - {from: '@all/override.yaml', to: '@artifact/base/b.yaml'}
";
    let objects =
        kustomization("").replace("GitRepository", "ExternalArtifact") + &git_repository("main", REPOSITORY, "");
    let tree = Tree::new(&[
        ("object.yaml", &(objects.clone() + generator)),
        ("repo/apps/base/deep/a.yaml", &config_map("a")),
        ("repo/apps/base/deep/a.test.yaml", &config_map("test")),
        ("repo/apps/base/b.yaml", &config_map("replaced")),
        ("repo/apps/prod/kustomization.yaml", "resources: [../base/b.yaml]\nnamePrefix: prod-"),
        ("repo/override.yaml", &config_map("b")),
    ]);
    assert_eq!(names(&render(&tree, &[]).success()), ["a", "b", "prod-b"]);

    tree.write("object.yaml", objects + &generator.replace("b.yaml'}", "b.yaml', strategy: Merge}"));
    render(&tree, &[]).refusal(&["`Merge` is not supported"]);
}
