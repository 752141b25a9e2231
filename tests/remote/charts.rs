//! Which chart is taken from an index or a registry, as `overseal lock` records it.

use std::collections::HashSet;
use std::sync::Mutex;

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::servers::http::{HttpServer, Request, Response};
use crate::support::{Finished, Tree, peer};

pub fn packed(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (name, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, name, text.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

pub fn digest(content: &[u8]) -> String {
    Sha256::digest(content).iter().fold("sha256:".to_owned(), |text, byte| format!("{text}{byte:02x}"))
}

/// Its names have the separator of Windows, which helm accepts.
fn chart() -> Vec<u8> {
    packed(&[("demo\\Chart.yaml", "{apiVersion: v2, name: demo, version: 1.0.0}"), ("demo\\values.yaml", "{}")])
}

fn lock(tree: &Tree, repository: &str, version: &str) -> Finished {
    tree.write(
        "kustomization.yaml",
        format!("helmCharts: [{{name: demo, repo: '{repository}', version: '{version}'}}]"),
    );
    tree.overseal(&["lock", "--enable-helm"])
}

#[track_caller]
fn resolved(repository: &str, version: &str) -> String {
    let tree = Tree::new(&[]);
    lock(&tree, repository, version).success();
    let lock = tree.read("overseal.lock");
    lock.lines().find_map(|line| line.trim().strip_prefix("resolved: ")).unwrap().trim_matches('"').to_owned()
}

fn repository(index: &str) -> HttpServer {
    let index = index.to_owned();
    HttpServer::start(move |request: &Request| match request.target.starts_with("/index.yaml") {
        true => Response::new(200, index.clone()),
        // An object store labels an archive so, and helm takes it as it is.
        false => Response::new(200, chart()).with("Content-Encoding", "gzip"),
    })
}

#[test]
fn an_index_is_read_as_helm_reads_it() {
    let Some(_) = peer("helm") else { return };
    let server = repository(
        "apiVersion: v1
entries:
  withdrawn: [{name: withdrawn, version: 0.1.0, urls: null}, null]
  demo:
  - {name: demo, version: 1.3.0, type: service, urls: [a.tgz]}
  - {version: 1.2.0, urls: [a.tgz]}
  - {name: demo, version: 1.1.0-rc.1, urls: [a.tgz]}
  - {name: demo, version: 1.0.0, urls: [a.tgz], digest: null}
  - {name: demo, version: 2024.09.1, urls: [a.tgz]}
",
    );
    for (range, expected) in [("1.x", "1.0.0"), ("1.x-0", "1.1.0-rc.1"), ("", "2024.09.1"), ("~2024.9", "2024.09.1")] {
        assert_eq!(resolved(&server.url, range), expected, "{range}");
    }
    let json =
        r#"{"entries": {"demo": [{"name": "demo", "version": "1.0.0", "icon": "\ud83d\ude80", "urls": ["a"]}]}}"#;
    assert_eq!(resolved(&repository(json).url, ""), "1.0.0");
}

#[test]
fn one_index_serves_all_charts_and_the_query_goes_along() {
    let Some(_) = peer("helm") else { return };
    let server = repository("entries: {demo: [{name: demo, version: 1.0.0, urls: [a.tgz]}]}");
    let entry = |version| format!("{{name: demo, repo: '{}/?sig=made-up', version: {version}}}", server.url);
    let tree = Tree::new(&[("kustomization.yaml", &format!("helmCharts: [{}, {}]", entry("1.0.0"), entry("1.x")))]);

    tree.overseal(&["lock", "--enable-helm"]).success();

    let targets: Vec<String> = server.requests().into_iter().map(|request| request.target).collect();
    assert_eq!(targets, ["/index.yaml?sig=made-up", "/a.tgz?sig=made-up", "/a.tgz?sig=made-up"]);
    assert!(!tree.read("overseal.lock").contains("made-up"));
}

/// `gate` may answer in the registry's place.
fn registry(gate: impl Fn(&Request) -> Option<Response> + Send + Sync + 'static) -> (HttpServer, String) {
    const TAGS: [&str; 6] = ["1.0.0", "1.2.5_build", "1.5", "v1.9.0", "20240101", "latest"];
    let layer = json!({"mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip", "digest": digest(&chart())});
    let server = HttpServer::start(move |request: &Request| {
        gate(request).unwrap_or_else(|| match request.target.rsplit('/').next().unwrap() {
            "list" => Response::new(200, json!({"tags": TAGS}).to_string()),
            tag if TAGS.contains(&tag) => Response::new(200, json!({"layers": [layer]}).to_string()),
            blob if blob.starts_with("sha256:") => Response::new(200, chart()),
            _ => Response::new(404, ""),
        })
    });
    let address = format!("{}/charts", server.url.replace("http", "oci"));
    (server, address)
}

#[test]
fn in_a_registry_a_range_sees_strict_versions_and_a_version_is_a_tag() {
    let Some(_) = peer("helm") else { return };
    let (_server, address) = registry(|_| None);
    for (version, expected) in [("", "1.2.5+build"), (">=1.0.0", "1.2.5+build"), ("1.5", "1.5"), ("v1.9.0", "v1.9.0")] {
        assert_eq!(resolved(&address, version), expected, "{version}");
    }
    lock(&Tree::new(&[]), &address, "1.2").refusal(&["helm-chart-not-found"]);
}

#[test]
fn a_busy_registry_is_tried_again_a_bounded_number_of_times() {
    let Some(_) = peer("helm") else { return };
    let (seen, busy) = (Mutex::new(HashSet::new()), |status| Response::new(status, "").with("Retry-After", "0"));
    let (_server, address) =
        registry(move |request| seen.lock().unwrap().insert(request.target.clone()).then(|| busy(429)));
    assert_eq!(resolved(&address, "1.0.0"), "1.0.0");

    let (server, address) = registry(move |_| Some(busy(503)));
    lock(&Tree::new(&[]), &address, "1.0.0").refusal(&["answered 503"]);
    assert_eq!(server.requests().iter().filter(|request| request.target.starts_with("/v2")).count(), 6);
}

fn challenge(request: &Request) -> Option<Response> {
    let realm = format!("http://{}/token?tenant=shop", request.header("host")?);
    let header = format!(r#"Bearer realm="{realm}",service=charts,scope="repository:upstream/demo:pull""#);
    (request.header("authorization") != Some("Bearer good"))
        .then(|| Response::new(401, "").with("WWW-Authenticate", &header))
}

#[test]
fn the_issuer_is_asked_as_the_challenge_says() {
    let Some(_) = peer("helm") else { return };
    let (server, address) = registry(|request| match request.target.split('?').next()? {
        "/token" => Some(Response::new(307, "").with("Location", &format!("/auth{}", request.target))),
        "/auth/token" => Some(Response::new(200, r#"{"token": "good"}"#)),
        _ => challenge(request),
    });

    assert_eq!(resolved(&address, "1.0.0"), "1.0.0");

    let asked = server.requests().into_iter().find(|request| request.target.starts_with("/auth")).unwrap().target;
    let scopes = "scope=repository%3Aupstream%2Fdemo%3Apull&scope=repository%3Acharts%2Fdemo%3Apull";
    assert_eq!(asked, format!("/auth/token?tenant=shop&{scopes}&service=charts"));
}

#[test]
fn a_token_in_dockers_settings_is_sent_as_it_is() {
    let Some(_) = peer("helm") else { return };
    let (server, address) = registry(challenge);
    let tree = Tree::new(&[]);
    let settings = json!({"auths": {server.url.trim_start_matches("http://"): {"registrytoken": "good"}}});
    tree.write("../home/.docker/config.json", settings.to_string());
    lock(&tree, &address, "1.0.0").success();
}
