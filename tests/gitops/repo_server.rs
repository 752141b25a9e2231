//! The plugin under Argo CD's real repo-server and plugin server.

use super::servers::argocd::{Redis, RepoServer, Source};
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
