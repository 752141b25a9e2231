//! Charts from a repository with an index.

use crate::fixture::{DEMO, assert_holds, build, with_local_chart, with_remote_chart};
use crate::servers::charts::ChartRepository;
use crate::servers::http::{Certificates, HttpServer, basic, guarded};
use crate::support::{Tree, peer, run};

fn serve_demo() -> Option<(ChartRepository, HttpServer)> {
    let charts = ChartRepository::new()?;
    charts.publish("demo", "1.0.0", &DEMO);
    let server = HttpServer::start(charts.handler());
    Some((charts, server))
}

#[test]
fn a_range_follows_the_repository_until_it_is_locked() {
    let Some((charts, server)) = serve_demo() else { return };
    let tree = with_remote_chart(&server.url, "1.*");
    assert_holds(&build(&tree, &[]).success(), "chart: demo-1.0.0");
    assert_eq!(std::fs::read_dir(tree.root()).unwrap().count(), 1);
    build(&tree, &["--locked"]).refusal(&["overseal lock"]);

    charts.publish("demo", "1.1.0", &DEMO);
    tree.overseal(&["lock", "--enable-helm"]).success();
    assert_holds(&tree.read("overseal.lock"), "resolved: \"1.1.0\"\n  hash: \"sha256:");
    charts.publish("demo", "1.2.0", &DEMO);
    let asked = server.requests().len();
    assert_holds(&build(&tree, &["--locked"]).success(), "chart: demo-1.1.0");
    assert_eq!(server.requests().len(), asked);

    let empty_cache = || std::fs::remove_dir_all(tree.home().join(".cache")).unwrap();
    empty_cache();
    tree.overseal(&["vendor", "--enable-helm"]).success();
    assert_holds(&build(&tree, &["--no-remote"]).success(), "chart: demo-1.1.0");

    empty_cache();
    std::fs::remove_dir_all(tree.path("overseal.vendor")).unwrap();
    charts.publish("demo", "1.1.0", &DEMO[..2]);
    build(&tree, &[]).refusal(&["is not what overseal.lock pins"]);
}

#[test]
fn each_failure_names_its_own_cause() {
    let Some((charts, server)) = serve_demo() else { return };
    build(&with_remote_chart(&server.url, "2.0.0"), &[]).refusal(&["has no version `2.0.0`", "its newest are: 1.0.0"]);
    let tree = Tree::new(&[("kustomization.yaml", &format!("helmCharts: [{{name: demos, repo: '{}'}}]", server.url))]);
    build(&tree, &[]).refusal(&["has no chart `demos`", "did you mean `demo`?"]);

    let tree = with_remote_chart(&server.url, "1.0.0");
    build(&tree, &["--offline"]).refusal(&["is not in the cache"]);
    charts.0.write("demo-1.0.0.tgz", "other");
    build(&tree, &[]).refusal(&["does not have the digest"]);
    charts.0.write("index.yaml", "<html>");
    build(&tree, &[]).refusal(&["is not the index of a chart repository"]);
}

#[test]
fn the_login_of_helm_repo_add_goes_to_its_server_alone_and_the_policy_covers_the_archive() {
    let (Some((charts, elsewhere)), Some(certificates)) = (serve_demo(), Certificates::new()) else { return };
    let handler = guarded(&basic("ann", "open-sesame"), charts.handler());
    let private = HttpServer::start_with(Some(certificates.server_config(false)), handler);
    let tree = with_remote_chart(&private.url, "1.0.0");
    build(&tree, &[]).refusal(&["is not trusted"]);
    let mut add = tree.command("helm");
    add.args(["repo", "add", "ours", &private.url, "--username=ann", "--password=open-sesame", "--ca-file"]);
    run(add.arg(certificates.path("ca.crt"))).success();
    assert_holds(&build(&tree, &[]).success(), "chart: demo-1.0.0");

    let private = HttpServer::start(guarded(&basic("ann", "open-sesame"), charts.handler()));
    run(charts.0.command("helm").args(["repo", "index", ".", "--url", &elsewhere.url])).success();
    let tree = with_remote_chart(&private.url, "1.0.0");
    build(&tree, &[]).refusal(&["401", "helm repo add"]);
    run(tree.command("helm").args(["repo", "add", "ours", &private.url, "--username=ann", "--password=open-sesame"]))
        .success();
    build(&tree, &["--allow-remote", &private.url]).refusal(&["does not match any"]);
    assert!(elsewhere.requests().is_empty());
    assert_holds(&build(&tree, &[]).success(), "chart: demo-1.0.0");
    assert_eq!(elsewhere.requests()[0].header("authorization"), None);
}

#[test]
fn an_umbrella_gets_the_dependencies_that_it_lacks() {
    let Some((charts, server)) = serve_demo() else { return };
    let Some(tree) = with_local_chart("helmCharts: [{name: umbrella, releaseName: app, skipTests: true}]") else {
        return;
    };
    charts.publish("cache", "2.0.0", &DEMO);
    let (url, manifest) = (&server.url, "apiVersion: v2\nname: umbrella\nversion: 1.0.0\ndependencies:");
    let dependencies = format!(
        "- {{name: cache, version: ^2.0.0, repository: '{url}'}}
- {{name: cache, version: ^2.0.0, repository: '{url}', alias: sessions}}
- {{name: demo, version: 1.0.0, repository: 'file://../demo'}}"
    );
    tree.write("charts/umbrella/Chart.yaml", format!("{manifest}\n{dependencies}\n"));
    tree.write("charts/umbrella/values.yaml", "sessions: {size: 7}\n");
    let helms: Vec<_> = ["helm", "helm3"].into_iter().filter(|helm| peer(helm).is_some()).collect();
    let render = |helm: &&str| build(&tree, &["--helm-command", helm]).success();
    let fetched: Vec<String> = helms.iter().map(render).collect();
    assert_holds(&fetched[0], "name: app-sessions");
    assert!(!tree.path("charts/umbrella/charts").exists());
    build(&tree, &["--no-remote"]).refusal(&["forbids fetching", "Chart.yaml:5"]);

    run(tree.command("helm").args(["dependency", "update", "charts/umbrella"])).success();
    let asked = server.requests().len();
    assert_eq!(helms.iter().map(render).collect::<Vec<_>>(), fetched);
    assert_eq!(server.requests().len(), asked);

    // Chart.lock holds the version back.
    charts.publish("cache", "2.1.0", &DEMO);
    std::fs::remove_file(tree.path("charts/umbrella/charts/cache-2.0.0.tgz")).unwrap();
    assert_eq!(render(&helms[0]), fetched[0]);
}

#[test]
fn devel_admits_a_pre_release_as_it_does_in_kustomize() {
    let (Some((charts, server)), Some(kustomize)) = (serve_demo(), peer("kustomize")) else { return };
    charts.publish("demo", "2.0.0-rc.1", &DEMO);
    for (fields, expected) in [("", "1.0.0"), ("devel: true", "2.0.0-rc.1"), ("devel: true, version: 1.0.0", "1.0.0")] {
        let entry = format!("helmCharts: [{{name: demo, releaseName: app, repo: '{}', {fields}}}]", server.url);
        let tree = Tree::new(&[("kustomization.yaml", &entry)]);
        let built = build(&tree, &[]).success();
        assert_holds(&built, &format!("chart: demo-{expected}\n"));
        assert_eq!(built, run(tree.command(&kustomize).args(["build", "--enable-helm"])).success());
    }
}

/// The folder is named from the working folder, not from the kustomization's.
#[test]
fn config_home_holds_the_logins() {
    let Some(charts) = ChartRepository::new() else { return };
    charts.publish("demo", "1.0.0", &DEMO);
    let server = HttpServer::start(guarded(&basic("ann", "open-sesame"), charts.handler()));
    let entry = format!("helmCharts: [{{name: demo, releaseName: app, version: 1.0.0, repo: '{}'}}]", server.url);
    let tree = Tree::new(&[("app/kustomization.yaml", &entry)]);
    let mut add = tree.command("helm");
    add.args(["repo", "add", "ours", &server.url, "--username=ann", "--password=open-sesame"]);
    run(add.env("HELM_CONFIG_HOME", tree.path("settings"))).success();
    build(&tree, &["app"]).refusal(&["401"]);

    tree.write("app/kustomization.yaml", format!("{entry}\nhelmGlobals: {{configHome: settings}}"));
    assert_holds(&build(&tree, &["app"]).success(), "chart: demo-1.0.0");
}

#[test]
fn a_dependency_may_name_its_repository_as_helm_repo_add_did() {
    let Some((_charts, server)) = serve_demo() else { return };
    let entry = "helmCharts: [{name: umbrella, releaseName: app}]";
    let tree = Tree::new(&[("kustomization.yaml", entry), ("charts/umbrella/values.yaml", "")]);
    let depend_on = |repository: &str| {
        let dependency = format!("dependencies:\n- {{name: demo, version: 1.0.0, repository: '{repository}'}}");
        tree.write(
            "charts/umbrella/Chart.yaml",
            format!("apiVersion: v2\nname: umbrella\nversion: 1.0.0\n{dependency}"),
        );
        build(&tree, &[])
    };
    depend_on("@ours").refusal(&["knows no repository named `ours`", "Chart.yaml:5"]);
    run(tree.command("helm").args(["repo", "add", "ours", &server.url])).success();
    for repository in ["@ours", "alias:ours"] {
        assert_holds(&depend_on(repository).success(), "chart: demo-1.0.0");
    }
    build(&tree, &["--no-remote"]).refusal(&["forbids fetching"]);
}
