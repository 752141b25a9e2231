//! Charts from an OCI registry.

use serde_json::json;

use crate::fixture::{DEMO, assert_holds, build, build_with, with_remote_chart, write_program};
use crate::servers::charts::{ChartRepository, Registry};
use crate::servers::http::{Certificates, HttpServer, Request, Response, basic, guarded};
use crate::support::search_path;

fn serve_demo(versions: &[&str]) -> Option<Registry> {
    let (charts, registry) = (ChartRepository::new()?, Registry::start()?);
    versions.iter().for_each(|version| _ = registry.push(&charts.publish("demo", version, &DEMO)));
    Some(registry)
}

#[test]
fn versions_and_ranges_are_pulled_and_pinned() {
    let Some(registry) = serve_demo(&["1.0.0", "1.1.0+b"]) else { return };
    assert_holds(&build(&with_remote_chart(&registry.url(), "1.0.0"), &[]).success(), "chart: demo-1.0.0");
    build(&with_remote_chart(&registry.url(), "3.0.0"), &[])
        .refusal(&[&format!("no chart `{}/demo@3.0.0`", registry.url())]);

    let tree = with_remote_chart(&registry.url(), "^1");
    build(&tree, &["--allow-remote", &format!("oci://{}/other", registry.host)]).refusal(&["does not match any"]);
    tree.overseal(&["lock", "--enable-helm", "--allow-remote", &registry.url()]).success();
    assert_holds(&tree.read("overseal.lock"), "resolved: \"1.1.0+b\"");
    drop(registry);
    assert_holds(&build(&tree, &["--locked"]).success(), "chart: demo-1.1.0+b");
}

/// A server that asks for a token as the large registries do, and leaves the content to the real one.
fn behind_tokens(registry: &Registry, issuer: &HttpServer) -> HttpServer {
    let (challenge, content) =
        (format!("Bearer realm=\"{}/token\",service=\"ours\"", issuer.url), registry.host.clone());
    HttpServer::start(move |request: &Request| match request.header("authorization") {
        Some("Bearer t") => Response::redirect(&format!("http://{content}{}", request.target)),
        _ => Response::new(401, "").with("WWW-Authenticate", &challenge),
    })
}

#[test]
fn a_stored_login_is_exchanged_for_a_token() {
    let Some(registry) = serve_demo(&["1.0.0"]) else { return };
    let issuer =
        HttpServer::start(guarded(&basic("ann", "open-sesame"), |_: &Request| Response::new(200, r#"{"token": "t"}"#)));
    let front = behind_tokens(&registry, &issuer);
    let host = front.url.trim_start_matches("http://");
    let tree = with_remote_chart(&format!("oci://{host}/charts"), "1.0.0");
    build(&tree, &[]).refusal(&["refuses access", "helm registry login"]);

    let auth = basic("ann", "open-sesame").replace("Basic ", "");
    tree.write("../home/.config/helm/registry/config.json", json!({"auths": {host: {"auth": auth}}}).to_string());
    assert_holds(&build(&tree, &[]).success(), "chart: demo-1.0.0");
    assert_eq!(issuer.requests()[1].target, "/token?scope=repository%3Acharts%2Fdemo%3Apull&service=ours");
    build(&tree, &["--allow-remote", &format!("oci://{host}")]).refusal(&["does not match any", "refers there"]);
    assert_eq!(issuer.requests().len(), 2);

    tree.write("../home/.config/helm/registry/config.json", "");
    tree.write("../home/.docker/config.json", r#"{"credsStore": "ours"}"#);
    write_program(&tree, "bin/docker-credential-ours", r#"echo '{"Username": "ann", "Secret": "open-sesame"}'"#);
    let path = format!("{}:{}", tree.path("bin").display(), search_path().display());
    assert_holds(&build_with(&tree, &[("PATH", &path)], &[]).success(), "chart: demo-1.0.0");
}

#[test]
fn a_credentials_folder_gives_the_login_and_the_authority() {
    let Some(certificates) = Certificates::new() else { return };
    let no_chart = guarded(&basic("ann", "open-sesame"), |_: &Request| Response::new(200, r#"{"layers": []}"#));
    let server = HttpServer::start_with(Some(certificates.server_config(false)), no_chart);
    let tree = with_remote_chart(&server.url.replace("https", "oci"), "1.0.0");
    build(&tree, &[]).refusal(&["is not trusted"]);
    for (name, text) in [("username", "ann"), ("password", "open-sesame"), ("ca.crt", &certificates.read("ca.crt"))] {
        tree.write(&format!("login/{name}"), text);
    }
    build(&tree, &["--git-credentials", "login"]).refusal(&["is not a Helm chart"]);
}

#[test]
fn a_digest_names_the_chart_wherever_its_tag_has_moved() {
    let (Some(charts), Some(registry)) = (ChartRepository::new(), Registry::start()) else { return };
    let digest = registry.push(&charts.publish("demo", "1.0.0", &DEMO));
    registry.push(&charts.publish("demo", "1.0.0", &DEMO[..2]));
    assert!(!build(&with_remote_chart(&registry.url(), "1.0.0"), &[]).success().contains("kind: Secret"));

    let tree = with_remote_chart(&registry.url(), &format!("1.0.0@{digest}"));
    let built = build(&tree, &[]).success();
    assert_holds(&built, "kind: Secret");
    tree.overseal(&["vendor", "--enable-helm"]).success();
    assert_eq!(build(&tree, &["--no-remote", "--locked"]).success(), built);

    let unknown = format!("1.0.0@sha256:{}", "0".repeat(64));
    build(&with_remote_chart(&registry.url(), &unknown), &[]).refusal(&["has no chart"]);
    build(&with_remote_chart(&registry.url(), "1.0.0@sha256:12ab"), &[]).refusal(&["64 hexadecimal digits"]);
    let other = HttpServer::start(|_: &Request| Response::new(200, "{}"));
    build(&with_remote_chart(&other.url.replace("http", "oci"), &unknown), &[]).refusal(&["another manifest"]);
}

#[test]
fn a_refresh_token_is_posted_to_the_issuer() {
    let Some(registry) = serve_demo(&["1.0.0"]) else { return };
    let issuer = HttpServer::start(|request: &Request| {
        let form = String::from_utf8_lossy(&request.body);
        let has = |field| form.split('&').any(|given| given == field);
        match request.method == "POST" && has("grant_type=refresh_token") && has("refresh_token=fresh%2Bone") {
            true => Response::new(200, r#"{"access_token": "t"}"#),
            false => Response::new(401, ""),
        }
    });
    let front = behind_tokens(&registry, &issuer);
    let host = front.url.trim_start_matches("http://");
    let tree = with_remote_chart(&format!("oci://{host}/charts"), "1.0.0");
    let build_as = |login: serde_json::Value| {
        tree.write("../home/.docker/config.json", json!({"auths": {host: login}}).to_string());
        build(&tree, &[])
    };
    assert_holds(&build_as(json!({"identitytoken": "fresh+one"})).success(), "chart: demo-1.0.0");
    assert_holds(&build_as(json!({"username": "<token>", "password": "fresh+one"})).success(), "chart: demo-1.0.0");
    assert!(!build_as(json!({"identitytoken": "stale-one"})).refusal(&["refuses access"]).contains("stale-one"));
    assert!(issuer.requests().iter().all(|request| request.target == "/token"));
}
