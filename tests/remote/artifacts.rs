//! OCI artifacts, pushed by the real flux and helm to a real registry.

use std::net::{Shutdown, TcpStream};

use crate::config_map;
use crate::servers::Listener;
use crate::servers::charts::{ChartRepository, Registry};
use crate::support::{Tree, peer, run};

/// A registry, reached through a relay that counts connections.
struct Artifacts {
    registry: Registry,
    relay: Listener,
}

impl Artifacts {
    fn start() -> Option<Artifacts> {
        let registry = peer("flux").and_then(|_| Registry::start())?;
        let host = registry.host.clone();
        let relay = Listener::start(move |client| {
            let server = TcpStream::connect(&host).unwrap();
            std::thread::scope(|scope| {
                scope.spawn(|| (std::io::copy(&mut &*client, &mut &server), server.shutdown(Shutdown::Both)));
                std::io::copy(&mut &server, &mut &*client).ok();
                client.shutdown(Shutdown::Both).ok();
            });
        });
        Some(Artifacts { registry, relay })
    }

    fn url(&self, name: &str) -> String {
        format!("oci://127.0.0.1:{}/{name}", self.relay.port)
    }

    /// Pushes `shop:TAG`, whose folder `app` renders the ConfigMap `content`, and returns its digest.
    fn push(&self, tag: &str, content: &str) -> String {
        let files = Tree::new(&[("app/map.yaml", &config_map(content))]);
        let flags = "--path=. --source=test --revision=test --insecure-registry --output=json";
        let mut push = files.command("flux");
        push.args(["push", "artifact", &format!("oci://{}/shop:{tag}", self.registry.host)]).args(flags.split(' '));
        let pushed: serde_json::Value = serde_json::from_str(&run(&mut push).success()).unwrap();
        pushed["digest"].as_str().unwrap().to_owned()
    }
}

/// A cluster whose one Kustomization reads `path` of an OCIRepository with these fields.
fn cluster(url: &str, fields: &str, path: &str) -> Tree {
    let objects = format!(
        "apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {{name: shop, namespace: flux-system}}
spec: {{url: '{url}', {fields}}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: shop, namespace: flux-system}}
spec: {{sourceRef: {{kind: OCIRepository, name: shop}}, path: {path}}}
"
    );
    Tree::new(&[("cluster/shop.yaml", &objects)])
}

#[track_caller]
fn assert_renders(tree: &Tree, flags: &[&str], name: &str) {
    let rendered = tree.overseal(&[&["render", "cluster"], flags].concat()).success();
    assert!(rendered.contains(&format!("name: {name}\n")), "{rendered}");
}

#[test]
fn flux_takes_a_digest_then_a_range_then_a_tag() {
    let Some(artifacts) = Artifacts::start() else { return };
    let digest = artifacts.push("v1.0.0", "first");
    for (tag, content) in [("1.1.0", "second"), ("1.2.0-rc.1", "candidate"), ("1.9", "short"), ("latest", "newest")] {
        artifacts.push(tag, content);
    }
    let url = artifacts.url("shop");
    for (reference, expected) in [
        ("{}", "newest"),
        ("{tag: '1.9'}", "short"),
        ("{semver: 1.x, tag: latest}", "second"),
        ("{semver: '>=1.0.0-0'}", "candidate"),
        ("{semver: '>=1.0.0-0', semverFilter: '^v'}", "first"),
        (&format!("{{digest: '{digest}', semver: 1.x}}"), "first"),
    ] {
        assert_renders(&cluster(&url, &format!("insecure: true, ref: {reference}"), "app"), &[], expected);
    }
    for (fields, expected) in [
        ("ref: {tag: other}", "has no artifact"),
        ("ref: {semver: 2.x}", "its newest are: 1.2.0-rc.1, 1.1.0, v1.0.0"),
        ("ref: {digest: 'sha256:12'}", "64 hexadecimal digits"),
        ("layerSelector: {mediaType: text/plain}", "it has a layer `application/vnd.cncf.flux.content.v1.tar+gzip`"),
    ] {
        cluster(&url, fields, "app").overseal(&["render", "cluster"]).refusal(&[expected, "shop.yaml:4"]);
    }
    let denied = ["render", "cluster", "--allow-remote", &artifacts.url("other")];
    cluster(&url, "", "app").overseal(&denied).refusal(&["remote-denied"]);
}

#[test]
fn a_chart_layer_keeps_its_top_folder_for_flux() {
    let (Some(artifacts), Some(charts)) = (Artifacts::start(), ChartRepository::new()) else { return };
    artifacts.registry.push(&charts.publish("demo", "1.0.0", &[("crds/map.yaml", &config_map("from-chart"))]));
    let fields = "ref: {tag: 1.0.0}, layerSelector: {mediaType: application/vnd.cncf.helm.chart.content.v1.tar+gzip}";
    assert_renders(&cluster(&artifacts.url("charts/demo"), fields, "demo/crds"), &[], "from-chart");
}

#[test]
fn argo_cd_takes_a_tag_a_digest_or_a_range() {
    let Some(artifacts) = Artifacts::start() else { return };
    let digest = artifacts.push("1.0.0", "first");
    artifacts.push("1.9", "short");
    for (revision, expected) in [("1.0.0", "first"), (&digest, "first"), ("1.9", "short"), ("1.*", "short")] {
        let source = format!("{{repoURL: '{}', targetRevision: '{revision}', path: app}}", artifacts.url("shop"));
        let head = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: shop}";
        let tree = Tree::new(&[("shop.yaml", &format!("{head}\nspec: {{source: {source}}}\n"))]);
        assert!(tree.overseal(&["render", "shop.yaml"]).success().contains(&format!("name: {expected}\n")));
    }
}

#[test]
fn a_warm_run_opens_no_connection_for_a_digest() {
    let Some(artifacts) = Artifacts::start() else { return };
    let digest = artifacts.push("latest", "first");
    let tree = cluster(&artifacts.url("shop"), &format!("ref: {{digest: '{digest}'}}"), "app");
    assert_renders(&tree, &[], "first");
    let connections = artifacts.relay.connections();

    assert_renders(&tree, &[], "first");

    assert_eq!(artifacts.relay.connections(), connections);
}
