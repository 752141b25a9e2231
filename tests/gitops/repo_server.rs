//! The plugin, and the link named `kustomize`, under Argo CD's real repo-server and plugin server.

use super::servers::argocd::{Redis, RepoServer, Source, field};
use super::servers::charts::ChartRepository;
use super::servers::git::{Repositories, fetches};
use super::servers::http::{Certificates, HttpServer, Response, basic, guarded};
use super::*;

const LOGIN: (&str, &str) = ("reader", "made-up-login");

#[test]
fn replicas_decrypt_a_secret_and_fetch_a_private_base() {
    let (Some(redis), Some(certificates), Some(charts)) = (Redis::start(), Certificates::new(), ChartRepository::new())
    else {
        return;
    };
    let (repositories, tls) = (Repositories::new(), || Some(certificates.server_config(false)));
    let git = HttpServer::start_with(tls(), guarded(&basic(LOGIN.0, LOGIN.1), repositories.handler()));
    let stranger = HttpServer::start_with(tls(), |_: &_| Response::new(401, "").with("WWW-Authenticate", "Basic"));
    charts.publish("db", "1.0.0", &[("templates/a.yaml", &config_map("from-chart"))]);
    let chart_server = HttpServer::start_with(tls(), charts.handler());
    let url = format!("{}/shop.git", git.url);
    repositories.commit(
        "shop.git",
        &[
            ("private/kustomization.yaml", "resources: [a.yaml]"),
            ("private/a.yaml", &config_map("private")),
            ("apps/base/kustomization.yaml", "resources: [db.yaml]"),
            ("apps/base/db.yaml", &encrypted_secret("db", "password", PASSWORD)),
            ("apps/prod/kustomization.yaml", &format!("resources: [../base, '{url}//private?ref=main']")),
            ("apps/stranger/kustomization.yaml", &format!("resources: ['{}/other.git']", stranger.url)),
            (
                "apps/chart/kustomization.yaml",
                &format!("helmCharts: [{{name: db, version: 1.0.0, releaseName: db, repo: '{}'}}]", chart_server.url),
            ),
        ],
    );
    let volumes = Tree::new(&[("tls/127.0.0.1", &certificates.read("ca.crt"))]);
    let (key, cache) = (demo_key(), volumes.path("cache"));
    let sidecar = [("SOPS_AGE_KEY", &*key), ("XDG_CACHE_HOME", cache.to_str().unwrap())];
    let start = || RepoServer::start(&redis, &volumes.path("tls"), &sidecar);
    let (Some(first), Some(second)) = (start(), start()) else { return };
    let source = |path| Source { url: &url, login: LOGIN, path, generate_paths: "" };

    let objects = first.generate(&source("apps/prod")).unwrap();

    assert_eq!(objects[0]["metadata"]["name"], "private");
    assert_eq!((objects.len(), &objects[1]["stringData"]["password"]), (2, &Value::from(PASSWORD)));
    assert_eq!(fetches(&git), 2, "the repo-server's clone, and the plugin's base");

    // This replica is sent only `apps`, and finds the base in the shared cache.
    assert_eq!(second.generate(&Source { generate_paths: ".;../base", ..source("apps/prod") }).unwrap(), objects);
    assert_eq!(fetches(&git), 3);

    assert_eq!(first.generate(&source("apps/chart")).unwrap()[0]["metadata"]["name"], "from-chart");

    assert!(first.generate(&source("apps/stranger")).unwrap_err().contains("other.git"));
    let requests = stranger.requests();
    assert!(!requests.is_empty() && requests.iter().all(|request| request.header("authorization").is_none()));
    assert!([PASSWORD, LOGIN.1].iter().all(|secret| !first.logs().contains(secret)));
}

#[test]
fn the_link_named_kustomize_applies_an_applications_overrides() {
    let Some(redis) = Redis::start() else { return };
    let repositories = Repositories::new();
    let git = HttpServer::start_with(None, repositories.handler());
    repositories.commit(
        "shop.git",
        &[
            ("app/kustomization.yaml", "resources: [web.yaml]\ngenerators: [ksops.yaml]"),
            ("app/web.yaml", DEPLOYMENT),
            ("app/ksops.yaml", "{apiVersion: viaduct.ai/v1, kind: ksops, metadata: {name: a}, files: [db.yaml]}"),
            ("app/db.yaml", &encrypted_secret("db", "password", PASSWORD)),
        ],
    );
    let tools = Tree::new(&[]);
    tools.overseal(&["link", "bin"]).success();
    let (path, key) = (format!("{}:/usr/bin:/bin", tools.path("bin").display()), demo_key());
    let variables = [("PATH", &*path), ("SOPS_AGE_KEY", &*key)];
    let Some(server) = RepoServer::start_with(&redis, &tools.home(), &[], &variables) else { return };
    let source = Source { url: &format!("{}/shop.git", git.url), login: LOGIN, path: "app", generate_paths: "" };
    let overrides = [
        field(1, "blue-"),
        field(2, "-b"),
        field(3, "nginx=example.com/web:2"),
        field(4, [field(1, "team"), field(2, "shop")].concat()),
        field(9, "other"),
    ];

    let objects = server.generate_with_kustomize(&source, &overrides).unwrap();

    assert_eq!(objects[0]["stringData"]["password"], PASSWORD);
    let (metadata, spec) = (&objects[1]["metadata"], &objects[1]["spec"]);
    assert_eq!((&metadata["name"], &metadata["namespace"]), (&"blue-web-b".into(), &"other".into()));
    assert_eq!(spec["template"]["spec"]["containers"][0]["image"], "example.com/web:2");
    assert_eq!(spec["selector"]["matchLabels"]["team"], "shop");
}
