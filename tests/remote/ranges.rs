//! Which git tag a range of versions stands for.

use crate::publish;
use crate::servers::git::Repositories;
use crate::servers::http::HttpServer;
use crate::support::{Tree, run};

const NAME: &str = "shop.git";

/// Each tag is on a commit of that year, which renders a ConfigMap with the tag's place in `tags`.
fn released(tags: &[(&str, u16)]) -> (Repositories, HttpServer) {
    let repositories = Repositories::new();
    for (index, (tag, year)) in tags.iter().enumerate() {
        publish(&repositories, NAME, &format!("release-{index}"));
        let date = format!("{year}-01-01T00:00:00Z");
        let amend = format!("-C {NAME} -c user.name=Test -c user.email=test@example.com commit --amend --no-edit");
        run(repositories.0.command("git").args(amend.split(' ')).env("GIT_COMMITTER_DATE", date)).success();
        let annotation = if index % 2 == 0 { &["--message=Release"][..] } else { &[] };
        repositories.git(NAME, &[&["tag", tag], annotation].concat());
    }
    let server = HttpServer::start(repositories.handler());
    (repositories, server)
}

fn render(objects: &str) -> String {
    Tree::new(&[("shop.yaml", objects)]).overseal(&["render", "shop.yaml"]).success()
}

fn by_flux(server: &HttpServer, range: &str) -> String {
    render(&format!(
        "apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {{name: shop, namespace: flux-system}}
spec: {{url: '{}/{NAME}', ref: {{semver: '{range}'}}}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: shop, namespace: flux-system}}
spec: {{sourceRef: {{kind: GitRepository, name: shop}}, path: app}}
",
        server.url
    ))
}

#[test]
fn flux_passes_over_short_tags_and_argo_cd_does_not() {
    let (_repositories, server) = released(&[("v1.2.0", 2020), ("v1", 2021), ("v1.5", 2022), ("20240101", 2023)]);
    assert!(by_flux(&server, ">=1.0.0").contains("release-0"));
    assert!(by_flux(&server, "v1").contains("release-0"));
    let source = format!("{{repoURL: '{}/{NAME}', path: app, targetRevision: '1.*'}}", server.url);
    let application = format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: shop}}\nspec: {{source: {source}}}"
    );
    assert!(render(&application).contains("release-2"));
}

#[test]
fn of_tags_that_differ_in_their_build_the_latest_commit_wins() {
    for (years, expected) in [([2020, 2022, 2021], "release-1"), ([2022, 2020, 2021], "release-0")] {
        let (_repositories, server) = released(&[("1.0.0+a", years[0]), ("1.0.0+b", years[1]), ("1.0.0+c", years[2])]);
        assert!(by_flux(&server, "1.x").contains(expected));
    }
}
