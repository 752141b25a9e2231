//! Whole Argo CD repositories.

use super::application_set::{cluster_secret, render_root};
use super::servers::git::Repositories;
use super::servers::http::HttpServer;
use super::*;

/// `destination` and `source` are further fields in flow style.
fn app(name: &str, destination: &str, source: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}}}\n\
         spec: {{destination: {{{destination}}}, source: {{repoURL: '{REPOSITORY}', {source}}}}}\n---\n"
    )
}

const OWN: &str = "name: in-cluster, namespace: argocd";

fn count(text: &str, name: &str) -> usize {
    names(text).iter().filter(|found| *found == name).count()
}

#[test]
fn applications_bring_applications_and_may_form_a_cycle() {
    let tree = Tree::new(&[
        (
            "root/root.yaml",
            &(app("root", OWN, "path: root, directory: {include: '*.yaml'}") + &app("parent", OWN, "path: chart")),
        ),
        ("root/renovate.json", "{}"),
        ("chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n"),
        ("chart/templates/a.yaml", &app("'{{ .Release.Name }}-child'", OWN, "path: web")),
        ("chart/templates/b.yaml", &app("parent", OWN, "path: chart")),
        ("web/a.yaml", &config_map("web")),
    ]);
    assert_eq!(names(&render_root(&tree, &["--strict"]).success()), ["root", "parent", "parent-child", "web"]);
}

#[test]
fn an_entry_may_be_a_kustomization_a_chart_or_a_tree() {
    let declared = app("shop", OWN, "path: web");
    let chart = "apiVersion: v2\nname: root\nversion: 1.0.0\n";
    let with_chart = "helmCharts: [{name: root, releaseName: root}]";
    for files in [
        &[("root/kustomization.yaml", "resources: [a.yaml]"), ("root/a.yaml", &*declared)][..],
        &[("root/Chart.yaml", chart), ("root/templates/a.yaml", &declared)],
        &[("root/deep/a.yaml", &declared)],
        &[
            ("root/kustomization.yaml", with_chart),
            ("root/charts/root/Chart.yaml", chart),
            ("root/charts/root/values.yaml", ""),
            ("root/charts/root/templates/a.yaml", &declared),
        ],
    ] {
        let tree = Tree::new(&[files, &[("web/a.yaml", &config_map("web"))]].concat());
        let rendered = render_root(&tree, &["--strict"]).success();
        assert_eq!(parse(&rendered), parse(&(declared.clone() + &config_map("web"))), "{files:?}");
    }
}

#[test]
fn an_object_is_printed_once_for_each_place() {
    let destinations = [
        "name: eu, namespace: a",
        "server: 'https://eu.invalid', namespace: a",
        "name: eu, namespace: b",
        "name: in-cluster, namespace: a",
        "name: hub, namespace: a",
    ];
    let apps = destinations.iter().enumerate().map(|(index, to)| app(&format!("app-{index}"), to, "path: web"));
    let clusters = [("eu", "https://eu.invalid"), ("hub", "https://kubernetes.default.svc")];
    let tree = Tree::new(&[
        ("root/apps.yaml", &(apps.collect::<String>() + &app("clusters", OWN, "path: clusters"))),
        ("clusters/all.yaml", &clusters.map(|(name, server)| cluster_secret(name, server, "")).join("---\n")),
        ("web/a.yaml", &config_map("web")),
    ]);
    assert_eq!(count(&render_root(&tree, &[]).success(), "web"), 3);
}

#[test]
fn only_what_reaches_argo_cd_is_followed() {
    let tree = Tree::new(&[("children/a.yaml", &app("child", OWN, "path: web")), ("web/a.yaml", &config_map("web"))]);
    tree.write("hub.yaml", cluster_secret("hub", "https://kubernetes.default.svc", ""));
    tree.write("more.yaml", config_map("argocd-cmd-params-cm") + "data: {application.namespaces: 'x, team-*'}");
    for (destination, flags, is_followed) in [
        ("name: elsewhere, namespace: argocd", &[][..], false),
        ("name: hub, namespace: argocd", &["--with=hub.yaml"], true),
        ("name: in-cluster, namespace: team-a", &[], false),
        ("name: in-cluster, namespace: team-a", &["--with=more.yaml"], true),
    ] {
        let parent =
            app("parent", destination, "path: children").replace("{name: parent}", "{name: parent, namespace: argocd}");
        tree.write("root/a.yaml", parent);
        let finished = render_root(&tree, flags);
        let is_named = finished.stderr.contains("Application team-a/child is not rendered");
        assert_eq!(is_named, destination.contains("team-a") && !is_followed, "{}", finished.stderr);
        assert_eq!(count(&finished.success(), "web"), usize::from(is_followed), "{destination} {flags:?}");
    }
}

#[test]
fn build_options_count_but_widen_nothing() {
    let tree = Tree::new(&[
        ("repo/root/a.yaml", &(app("web", OWN, "path: web") + &app("settings", OWN, "path: settings"))),
        ("repo/shared.yaml", &config_map("shared")),
        ("repo/web/charts/db/Chart.yaml", "apiVersion: v2\nname: db\nversion: 1.0.0\n"),
        ("repo/web/charts/db/templates/a.yaml", &config_map("shared")),
        ("repo/web/charts/db/values.yaml", ""),
        ("outside.yaml", &config_map("outside")),
    ]);
    let (anywhere, chart) = ("--load-restrictor LoadRestrictionsNone", "helmCharts: [{name: db, releaseName: db}]");
    for (options, kustomization, refusal) in [
        (anywhere, "resources: [../shared.yaml]", None),
        ("--enable-helm", "resources: [../shared.yaml]", Some("outside the kustomization's folder")),
        (anywhere, "resources: [../../outside.yaml]", Some("outside the repository")),
        ("--enable-helm", chart, None),
        (anywhere, chart, Some("`--enable-helm`")),
    ] {
        tree.write(
            "repo/settings/a.yaml",
            config_map("argocd-cm") + &format!("data: {{kustomize.buildOptions: '{options}'}}"),
        );
        tree.write("repo/web/kustomization.yaml", kustomization);
        let finished = tree.overseal(&["render", "repo/root", "--offline", &format!("--source={REPOSITORY}=repo")]);
        match refusal {
            Some(message) => drop(finished.refusal(&[message])),
            None => assert_eq!(count(&finished.success(), "shared"), 1),
        }
    }
}

#[test]
fn this_repository_is_the_working_tree_unless_another_revision_is_pinned() {
    let repositories = Repositories::new();
    let server = HttpServer::start(repositories.handler());
    let url = format!("{}/fleet.git", server.url);
    let at = |revision: &str| {
        app(revision, &format!("namespace: {revision}"), &format!("path: web, targetRevision: {revision}"))
    };
    let apps = ["main", "work", "v1"].map(at).concat().replace(REPOSITORY, &url);
    repositories.commit("fleet.git", &[("root/apps.yaml", &apps), ("web/a.yaml", &config_map("committed"))]);
    repositories.git("fleet.git", &["tag", "v1"]);
    let tree = Tree::new(&[]);
    run(tree.command("git").args(["clone", "-q", &url, "."])).success();
    run(tree.command("git").args(["switch", "-qc", "work"])).success();
    tree.write("web/a.yaml", config_map("edited"));

    let rendered = tree.overseal(&["render", "root"]).success();

    assert_eq!(names(&rendered)[3..], ["edited", "edited", "committed"]);
}

#[test]
fn what_cannot_be_rendered_can_be_allowed_to_be_missing() {
    let other = app("other", OWN, "path: web, plugin: {name: other}");
    let tree = Tree::new(&[
        ("root/a.yaml", &(other + &app("web", OWN, "path: web, colour: red"))),
        ("web/a.yaml", &config_map("a")),
    ]);
    render_root(&tree, &[]).refusal(&["the plugin `other` is not supported"]);
    let finished = render_root(&tree, &["--allow-missing"]);
    assert!(["other is not rendered", "unknown field `colour`"].iter().all(|text| finished.stderr.contains(text)));
    assert_eq!(count(&finished.success(), "a"), 1);
}

#[test]
fn the_example_renders() {
    let mut command = Tree::new(&[]).command(OVERSEAL);
    command.current_dir(project_path("examples/argocd")).args(["render", "root", "--strict", "--offline"]);
    let rendered = run(command.env("SOPS_AGE_KEY", demo_key())).success();
    assert_eq!(["web", "cache", "database"].map(|name| count(&rendered, name)), [4, 3, 1]);
}
