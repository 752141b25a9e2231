//! `list`, `explain --cluster` and `check` over whole clusters.

use crate::fleet::{fleet, items, json, printed, release, replace};
use crate::flux_cluster::{settings, unit};
use crate::support::Tree;
use crate::{PASSWORD, config_map, demo_key};

#[test]
fn list_gives_each_unit_and_image() {
    let tree = fleet();
    tree.write("tools/kustomization.yaml", "configMapGenerator: [{name: tools}]");
    let listing = json(&tree, &["list", "units"]);
    let line = |unit: &serde_json::Value| {
        [&unit["kind"], &unit["name"], &unit["owner"]["name"], &unit["state"]]
            .map(|it| it.as_str().unwrap_or("-"))
            .join(" ")
    };
    let lines: Vec<String> = items(&listing["units"]).map(line).collect();
    for expected in
        ["Kustomization web flux-system rendered", "HelmRelease db data rendered", "Overlay tools - rendered"]
    {
        assert!(lines.iter().any(|line| line == expected), "no {expected:?} in {lines:#?}");
    }
    let images = tree.overseal(&["list", "images"]).success();
    let rows: Vec<Vec<&str>> = images.lines().skip(1).map(|row| row.split_whitespace().collect()).collect();
    assert_eq!(
        rows,
        [
            ["nginx:1", "clusters/prod", "Kustomization", "flux-system/web"],
            ["postgres:v16", "clusters/prod", "HelmRelease", "flux-system/db"]
        ]
    );
}

#[test]
fn explain_follows_a_field_to_each_file() {
    let tree = fleet();
    let explain = |resource, field| tree.overseal(&["explain", "--cluster", "clusters/prod", resource, field]);
    let image = "spec.template.spec.containers[name=db].image";
    let places = ["chart/templates/db.yaml:13", "data/release.yaml:5", "clusters/prod/settings.yaml:5"];
    printed(explain("StatefulSet/db", image), 0, &places);

    tree.write("clusters/prod/overrides.yaml", settings("overrides", "values.yaml: 'replicas: 2'"));
    let patch = "{target: {kind: StatefulSet}, patch: '[{op: replace, path: /spec/replicas, value: 3}]'}";
    let more = format!(
        "valuesFrom: [{{kind: ConfigMap, name: overrides}}],\n  postRenderers: [{{kustomize: {{patches: [{patch}]}}}}], values:"
    );
    tree.write("data/release.yaml", release("tag: v1").replace("values:", &more));
    let places = ["chart/templates/db.yaml:8", "clusters/prod/overrides.yaml:5", "data/release.yaml:6"];
    printed(explain("StatefulSet/db", "spec.replicas"), 0, &places);

    let patch = "patches: [{target: {kind: Deployment}, patch: '[{op: replace, path: /spec/replicas, value: 4}]'}]";
    tree.write("clusters/prod/web.yaml", unit("web", "web", &format!("decryption: {{provider: sops}}, {patch}")));
    printed(explain("Deployment/web", "spec.replicas"), 0, &["web/deployment.yaml:5", "clusters/prod/web.yaml:5"]);

    tree.write("key.txt", demo_key());
    let secret = tree.overseal(&["explain", "--cluster", "clusters/prod", "Secret/login", "--key", "key.txt"]);
    assert!(!printed(secret, 0, &["web/login.yaml"]).contains(PASSWORD));
}

/// The severity, code and place of each finding.
fn findings(tree: &Tree) -> Vec<String> {
    let report = json(tree, &["check", "--offline"]);
    let line = |it: &serde_json::Value| {
        format!("{} {} {}:{}", it["severity"], it["code"], it["place"]["file"], it["place"]["line"]).replace('"', "")
    };
    items(&report["diagnostics"]).map(line).collect()
}

#[test]
fn check_reports_what_only_the_whole_cluster_shows() {
    assert_eq!(findings(&fleet()), [""; 0]);
    let elsewhere = unit("more", "more", "").replace("name: flux-system}, path", "name: absent}, path");
    let cycle = unit("a", "a", "dependsOn: [{name: b}]") + &unit("b", "b", "dependsOn: [{name: a}]");
    for (units, expected) in [
        (unit("more", "more", "dependsOn: [{name: absent}]"), "error missing-dependency clusters/prod/more.yaml:5"),
        (cycle, "error circular-dependency clusters/prod/more.yaml"),
        (elsewhere, "source-not-found clusters/prod/more.yaml:5"),
        (unit("one", "more", "") + &unit("two", "more", ""), "warning two-owners"),
    ] {
        let tree = fleet();
        for folder in ["more", "a", "b"] {
            tree.write(&format!("{folder}/map.yaml"), config_map(folder));
        }
        tree.write("clusters/prod/more.yaml", units);
        let found = findings(&tree);
        assert!(matches!(&found[..], [only] if only.contains(expected)), "{expected}: {found:?}");
    }
}

#[test]
fn check_points_at_the_value_that_the_server_would_refuse() {
    let tree = fleet();
    replace(&tree, "chart/values.yaml", "replicas: 1", "replicas: -1");
    let finished = tree.overseal(&["check"]);
    let text = finished.stdout + &finished.stderr;
    assert!(finished.code == Some(1) && text.contains("chart/values.yaml:2"), "{text}");

    tree.write("overseal.yaml", "version: 1\ncheck: {ignore: [{code: invalid-resource, path: 'chart/**'}]}");
    assert_eq!(json(&tree, &["check"])["waived"], 1);
}

#[test]
fn a_folder_that_holds_clusters_is_not_taken_for_one() {
    fleet().overseal(&["render", "."]).refusal(&["these were found: `clusters/prod`"]);
}

#[test]
fn a_repository_within_another_is_named() {
    let tree = fleet();
    tree.write("sample/overseal.yaml", "version: 1");
    tree.write("sample/cluster/sync.yaml", unit("flux-system", "cluster", ""));
    for command in [&["list", "units"][..], &["diff", "--base", "HEAD"], &["check"]] {
        let finished = tree.overseal(command);
        assert!((finished.stdout + &finished.stderr).contains("`sample` has its own overseal.yaml"), "{command:?}");
    }
}

#[test]
fn a_chart_of_applications_is_found_as_a_cluster() {
    let application = crate::application("{repoURL: REPO, path: '{{ .Values.path }}'}");
    let tree = Tree::new(&[
        ("apps/Chart.yaml", "{apiVersion: v2, name: apps, version: 1.0.0}"),
        ("apps/values.yaml", "path: web"),
        ("apps/templates/shop.yaml", &application),
        ("web/map.yaml", &config_map("web")),
    ]);
    let listing = json(&tree, &["list", "units", &format!("--source={}=.", crate::REPOSITORY)]);
    assert_eq!((&listing["clusters"][0], &listing["units"][1]["objects"]), (&"apps".into(), &1.into()));
}

#[test]
fn check_gives_a_chart_the_apis_of_a_real_cluster() {
    let tree = fleet();
    let template = "apiVersion: policy/v1{{ if not (.Capabilities.APIVersions.Has \"policy/v1/PodDisruptionBudget\") }}beta1{{ end }}
kind: PodDisruptionBudget
metadata: {name: db}
";
    tree.write("chart/templates/budget.yaml", template);
    assert!(tree.overseal(&["render", "clusters/prod", "--secrets=redact"]).success().contains("policy/v1beta1"));
    assert_eq!(findings(&tree), [""; 0]);
}

#[test]
fn a_missing_folder_is_an_error_only_where_the_source_is_surely_this_repository() {
    let tree = Tree::new(&[("cluster/apps.yaml", &unit("apps", "elsewhere/apps", ""))]);
    assert_eq!(findings(&tree), ["warning source-not-found cluster/apps.yaml:5"]);
    tree.overseal(&["render", "cluster", "--allow-missing"]).refusal(&["file-not-found", "elsewhere/apps"]);
    tree.write("cluster/sync.yaml", unit("flux-system", "cluster", ""));
    assert_eq!(findings(&tree), ["error file-not-found cluster/apps.yaml:5"]);
}
