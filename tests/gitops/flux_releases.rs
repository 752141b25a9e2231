//! HelmReleases, and the sources of a cluster that are fetched from real servers.

use serde_json::{Value, json};

use crate::flux_cluster::{find, object, render, settings, unit};
use crate::servers::charts::{ChartRepository, Registry};
use crate::servers::git::Repositories;
use crate::servers::http::HttpServer;
use crate::support::{Tree, peer, run};
use crate::{PASSWORD, config_map, encrypted_secret, names};

const SOURCES: &str = "source.toolkit.fluxcd.io/v1";
const LOCAL_CHART: &str = "chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: flux-system}}}";
const SHOWS_VALUES: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\ndata:\n  \
    version: {{ .Chart.Version | quote }}\n  values: {{ toJson .Values | quote }}\n";

fn release(name: &str, spec: &str) -> String {
    object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, &format!("interval: 1m, {spec}"))
}

fn with_chart(files: &[(&str, &str)]) -> Tree {
    let tree = Tree::new(files);
    tree.write("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}");
    tree.write("chart/templates/values.yaml", SHOWS_VALUES);
    tree
}

fn values(rendered: &str, release: &str) -> Value {
    serde_json::from_str(find(rendered, "ConfigMap", release)["data"]["values"].as_str().unwrap()).unwrap()
}

#[test]
fn values_are_joined_as_helm_controller_joins_them() {
    let data = "values.yaml: '{b: {x: early}, kept: early}', one: '1', quoted: '\"1\"', pair: 'p,q=r', list: '{a,b}'";
    let tree = with_chart(&[("chart/values.yaml", "{default: 1}"), ("cluster/bits.yaml", &settings("bits", data))]);
    let at = |key, path| format!("{{kind: ConfigMap, name: bits, valuesKey: {key}, targetPath: '{path}'}}");
    let whole = "{kind: ConfigMap, name: bits}".to_owned();
    for (references, field, expected) in [
        (at("one", "a.x"), "/a/x", json!(1)),
        (at("one", "top"), "/top", json!("inline")),
        (format!("{whole}, {}", at("one", "b.x")), "/b/x", json!("inline")),
        (whole, "/kept", json!("early")),
        (at("quoted", "new"), "/new", json!("1")),
        (at("pair", "new"), "/q", json!("r")),
        (at("list", "new"), "/new", json!(["a", "b"])),
        (at("pair", "new").replace('}', ", literal: true}"), "/new", json!("p,q=r")),
        ("{kind: Secret, name: absent, optional: true}".to_owned(), "/default", json!(1)),
    ] {
        let inline = "values: {top: inline, a: {x: inline}, b: {x: inline}}";
        tree.write(
            "cluster/shop.yaml",
            release("shop", &format!("{LOCAL_CHART}, {inline}, valuesFrom: [{references}]")),
        );
        assert_eq!(values(&render(&tree, &[]).success(), "shop").pointer(field), Some(&expected), "{references}");
    }
}

#[test]
fn values_files_replace_the_defaults() {
    let chart = LOCAL_CHART.replace("chart: chart,", "chart: chart, valuesFiles: [prod.yaml],");
    let tree = with_chart(&[("chart/values.yaml", "a: 1"), ("cluster/shop.yaml", &release("shop", &chart))]);
    render(&tree, &[]).refusal(&["no values file `prod.yaml`"]);
    tree.write("prod.yaml", "b: 2");
    assert_eq!(values(&render(&tree, &[]).success(), "shop"), json!({"b": 2}));
}

#[test]
fn crds_pass_by_the_post_renderers_and_tests_are_left_out() {
    let after = "postRenderers: [{kustomize: {patches: [{target: {name: '.*'}, patch: '[{op: add, path: /patched, value: true}]'}]}}]";
    let hook = |name, event| format!("{}  annotations: {{helm.sh/hook: {event}}}\n", config_map(name));
    let tree = with_chart(&[
        ("cluster/shop.yaml", &release("shop", &format!("{LOCAL_CHART}, targetNamespace: web, {after}"))),
        (
            "chart/crds/a.yaml",
            "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: crd}}",
        ),
        ("chart/templates/hook.yaml", &hook("hook", "pre-install")),
        ("chart/templates/test.yaml", &hook("test", "test")),
    ]);
    let rendered = render(&tree, &["--name", "shop"]).success();
    assert_eq!(names(&rendered), ["crd", "web-shop", "hook"]);
    let is_patched =
        |it: &Value| (it["patched"] == true, it["metadata"]["labels"]["helm.toolkit.fluxcd.io/name"] == "shop");
    assert_eq!(
        crate::parse(&rendered).iter().map(is_patched).collect::<Vec<_>>(),
        [(false, true), (true, true), (true, true)]
    );
}

#[test]
fn a_chart_that_fails_on_a_marker_needs_a_key() {
    let from = "valuesFrom: [{kind: Secret, name: db, valuesKey: password, targetPath: password}]";
    let tree = with_chart(&[
        ("cluster/shop.yaml", &release("shop", &format!("{LOCAL_CHART}, {from}"))),
        ("cluster/db.yaml", &encrypted_secret("db", "password", PASSWORD)),
    ]);
    let redacted = || tree.overseal(&["render", "cluster", "--secrets", "redact"]);
    assert_eq!(values(&render(&tree, &[]).success(), "shop"), json!({"password": PASSWORD}));
    assert!(!render(&tree, &["--secrets", "seal"]).success().contains(PASSWORD));
    assert_eq!(values(&redacted().success(), "shop"), json!({"password": "REDACTED"}));

    tree.write("chart/values.schema.json", r#"{"properties": {"password": {"minLength": 10}}}"#);
    redacted().success();
    tree.write(
        "chart/templates/length.yaml",
        r#"{{ if eq (len (default "" .Values.password)) 8 }}{{ fail "short" }}{{ end }}"#,
    );
    render(&tree, &[]).success();
    redacted().refusal(&["error[needs-key]", "cluster/db.yaml:"]);
    tree.write("chart/values.schema.json", r#"{"required": ["other"]}"#);
    assert!(!redacted().refusal(&["other"]).contains("needs-key"));
}

#[test]
fn sources_are_fetched_pinned_and_vendored() {
    let (Some(flux), Some(charts), Some(registry)) = (peer("flux"), ChartRepository::new(), Registry::start()) else {
        return;
    };
    let git = Repositories::new();
    git.commit("team.git", &[("app/a.yaml", &config_map("from-git"))]);
    let digest = registry.push(&charts.publish("web", "1.2.0", &[("templates/values.yaml", SHOWS_VALUES)]));
    let (git_server, chart_server) = (HttpServer::start(git.handler()), HttpServer::start(charts.handler()));
    let tree = Tree::new(&[("manifests/b.yaml", &config_map("from-oci"))]);
    let manifests = format!("{}/manifests", registry.url());
    let push = [
        "push",
        "artifact",
        &format!("{manifests}:v1"),
        "--path=manifests",
        "--source=test",
        "--revision=v1",
        "--insecure-registry",
    ];
    run(tree.command(flux).args(push)).success();

    let from = |name: &str, kind: &str, path| {
        unit(name, path, "").replace("GitRepository, name: flux-system", &format!("{kind}, name: {name}"))
    };
    let objects = [
        object(SOURCES, "GitRepository", "team", &format!("url: '{}/team.git', ref: {{branch: main}}", git_server.url)),
        object(SOURCES, "OCIRepository", "manifests", &format!("url: '{manifests}', ref: {{tag: v1}}, insecure: true")),
        object(
            SOURCES,
            "OCIRepository",
            "web",
            &format!("url: '{}/web', ref: {{semver: 1.x}}, insecure: true", registry.url()),
        ),
        object(SOURCES, "HelmRepository", "charts", &format!("url: '{}'", chart_server.url)),
        from("team", "GitRepository", "app"),
        from("manifests", "OCIRepository", "."),
        release("by-ref", "chartRef: {kind: OCIRepository, name: web}"),
        release(
            "by-name",
            "chart: {spec: {chart: web, version: 1.x, sourceRef: {kind: HelmRepository, name: charts}}}",
        ),
    ];
    tree.write("cluster/all.yaml", objects.concat());
    render(&tree, &["--offline"]).refusal(&[
        "flux-system/team",
        "flux-system/manifests",
        "flux-system/by-ref",
        "flux-system/by-name",
    ]);

    let rendered = render(&tree, &[]).success();
    assert!(names(&rendered).contains(&"from-git".to_owned()) && names(&rendered).contains(&"from-oci".to_owned()));
    assert_eq!(find(&rendered, "ConfigMap", "by-ref")["data"]["version"], format!("1.2.0+{}", &digest[7..19]));
    assert_eq!(find(&rendered, "ConfigMap", "by-name")["data"]["version"], "1.2.0");

    render(&tree, &["--locked"]).refusal(&["overseal lock"]);
    tree.overseal(&["lock"]).success();
    git.commit("team.git", &[("app/a.yaml", &config_map("later"))]);
    drop((git_server, chart_server, registry));
    assert_eq!(render(&tree, &["--locked"]).success(), rendered);
    let pins = tree.read("overseal.lock");
    tree.overseal(&["lock"]).refusal(&["may not be pinned"]);
    tree.overseal(&["vendor"]).success();
    assert_eq!(tree.read("overseal.lock"), pins);
    assert_eq!(render(&tree, &["--no-remote"]).success(), rendered);
}

#[test]
fn a_source_with_the_url_of_a_remote_is_the_checkout() {
    let source = object(SOURCES, "GitRepository", "fleet", "url: 'https://git.invalid/org/fleet', ref: {branch: next}");
    let apps = unit("apps", "apps", "").replace("name: flux-system}, path", "name: fleet}, path");
    let tree = Tree::new(&[
        ("cluster/all.yaml", &(source + &apps)),
        ("apps/a.yaml", &config_map("own")),
        ("next/apps/a.yaml", &config_map("next")),
    ]);
    let rendered = |flags: &[&str]| render(&tree, &[&["--no-remote", "--name", "apps"], flags].concat());
    rendered(&[]).refusal(&["--no-remote"]);
    run(tree.command("git").args(["init", "--quiet"])).success();
    run(tree.command("git").args(["remote", "add", "origin", "git@git.invalid:org/fleet.git"])).success();
    assert_eq!(names(&rendered(&[]).success()), ["own"]);
    assert_eq!(names(&rendered(&["--source", "git@git.invalid:org/fleet@other=next"]).success()), ["own"]);
    assert_eq!(names(&rendered(&["--source", "git@git.invalid:org/fleet@next=next"]).success()), ["next"]);
}
