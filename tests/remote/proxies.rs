//! Which requests go through a proxy, and how. Only the test's own proxies can reach `site.test`.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex};

use crate::certificates::{CA, LEAF, Pki};
use crate::servers::Listener;
use crate::servers::http::{HttpServer, Request, Response, basic};
use crate::support::{Finished, OVERSEAL, Tree, run};
use crate::{BASE, PASSWORD, app, config_map, overlay, served_base};

fn site() -> HttpServer {
    HttpServer::start(|_: &Request| Response::new(200, config_map("served")))
}

fn build_with(entry: &str, variables: &[(&str, &str)]) -> Finished {
    let tree = overlay(&[entry]);
    run(tree.command(OVERSEAL).arg("build").envs(variables.iter().copied()))
}

/// Joins `client` to the server on a loopback port.
fn relay(mut client: &TcpStream, port: u16) {
    let server = TcpStream::connect(("127.0.0.1", port)).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| (io::copy(&mut &*client, &mut &server), server.shutdown(Shutdown::Both)));
        io::copy(&mut &server, &mut &*client).ok();
    });
    client.flush().ok();
}

#[test]
fn a_plain_request_goes_to_the_proxy_whole() {
    let proxy = site();
    let address = proxy.url.replace("//", &format!("//me:{PASSWORD}%21@"));

    let built = build_with("http://site.test:81/map.yaml?a=b", &[("HTTP_PROXY", &address)]).success();

    assert_eq!(built, config_map("served"));
    let request = &proxy.requests()[0];
    assert_eq!((&*request.method, &*request.target), ("GET", "http://site.test:81/map.yaml?a=b"));
    assert_eq!(request.header("host"), Some("site.test:81"));
    assert_eq!(request.header("proxy-authorization"), Some(&*basic("me", &format!("{PASSWORD}!"))));
}

#[test]
fn an_https_request_goes_through_a_tunnel() {
    let Some(pki) = Pki::new() else { return };
    pki.certify("ca", "P-256", CA);
    pki.certify("server", "P-256", &LEAF.replace("IP:127.0.0.1", "DNS:site.test"));
    let (server, asked) = (pki.serve("server"), Arc::new(Mutex::new(Vec::new())));
    let (port, log) = (server.listener.port, asked.clone());
    let proxy = Listener::start(move |mut client| {
        log.lock()
            .unwrap()
            .extend(BufReader::new(client).lines().map_while(Result::ok).take_while(|it| !it.is_empty()));
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        relay(client, port);
    });
    let (address, authority) = (format!("127.0.0.1:{}", proxy.port), pki.0.path("ca.crt"));

    let variables = [("https_proxy", &*address), ("SSL_CERT_FILE", authority.to_str().unwrap())];

    assert_eq!(build_with("https://site.test/map.yaml", &variables).success(), config_map("served"));
    assert_eq!(asked.lock().unwrap()[0], "CONNECT site.test:443 HTTP/1.1");
}

#[test]
fn a_socks_proxy_is_given_the_name() {
    let server = site();
    let port = server.listener.port;
    let proxy = Listener::start(move |mut client| {
        let read = |count: usize| {
            let mut bytes = vec![0; count];
            (&*client).read_exact(&mut bytes).unwrap();
            bytes
        };
        read(read(2)[1].into());
        client.write_all(&[5, 0]).unwrap();
        assert_eq!(read(16), b"\x05\x01\x00\x03\x09site.test\x00\x50");
        client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
        relay(client, port);
    });
    let address = format!("socks5://127.0.0.1:{}", proxy.port);
    assert_eq!(build_with("http://site.test/map.yaml", &[("HTTP_PROXY", &address)]).success(), config_map("served"));
}

#[test]
fn loopback_and_other_schemes_pass_the_proxy_by() {
    let (server, proxy, (_repositories, git)) = (site(), site(), served_base());
    let everything = ["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "ALL_PROXY"].map(|name| (name, &*proxy.url));

    build_with(&format!("{}/map.yaml", server.url), &everything).success();
    build_with(&app(&git, "v1"), &everything).success();

    assert_eq!(proxy.listener.connections(), 0);
}

#[test]
fn git_obeys_the_variable_in_capitals_too() {
    let proxy = HttpServer::start(|_: &Request| Response::new(404, ""));
    build_with(&format!("http://site.test/{BASE}//app"), &[("HTTP_PROXY", &proxy.url)]).refusal(&["remote-not-found"]);
    assert!(proxy.requests()[0].target.starts_with(&format!("http://site.test/{BASE}/info/refs")));
}

#[test]
fn a_proxy_that_cannot_be_used_is_named_without_its_password() {
    let address = format!("ftp://me:{PASSWORD}@127.0.0.1");
    let message = build_with("http://site.test/map.yaml", &[("http_proxy", &address)]).refusal(&["http_proxy is not"]);
    assert!(!message.contains(PASSWORD), "{message}");
}

fn resolve(placeholder: &str, variables: &[(&str, &str)]) -> Finished {
    let map = format!("{}data:\n  value: '{placeholder}'\n", config_map("map"));
    let tree = Tree::new(&[("kustomization.yaml", "resources: [map.yaml]"), ("map.yaml", &map)]);
    run(tree
        .command(OVERSEAL)
        .args(["build", "--placeholders"])
        .env("VAULT_TOKEN", "t")
        .envs(variables.iter().copied()))
}

fn vault() -> HttpServer {
    let secret = r#"{"data": {"id": 40817810099910004312, "release": 1.10, "more": {"a": [2.50, "\"1.0"]}}}"#;
    HttpServer::start(move |_: &Request| Response::new(200, secret))
}

#[test]
fn vaults_own_settings_choose_its_server_and_proxy() {
    for (variable, is_proxy) in [("VAULT_AGENT_ADDR", false), ("VAULT_PROXY_ADDR", true), ("VAULT_HTTP_PROXY", true)] {
        let (server, other) = (vault(), vault());
        let extra = [("VAULT_SKIP_VERIFY", "False"), ("VAULT_HEADERS", r#"{"X-Team": "shop"}"#)];
        resolve("<path:kv/db#id>", &[("VAULT_ADDR", &server.url), (variable, &other.url), extra[0], extra[1]])
            .success();
        let request = other.requests().pop().unwrap();
        assert_eq!(request.target, format!("{}/v1/kv/db", if is_proxy { &server.url } else { "" }));
        assert_eq!((request.header("x-team"), server.listener.connections()), (Some("shop"), 0));
    }
}

#[test]
fn a_number_from_vault_keeps_its_digits() {
    let text = "<path:kv/db#id> <path:kv/db#release> <path:kv/db#more> <path:kv/db#more | jsonPath {.a[0]}>";
    let built = resolve(text, &[("VAULT_ADDR", &vault().url)]).success();
    assert!(built.contains(r#"40817810099910004312 1.10 {"a":[2.50,"\"1.0"]} 2.50"#), "{built}");
}

#[test]
fn a_file_that_is_stored_compressed_is_unpacked() {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(config_map("packed").as_bytes()).unwrap();
    let packed = packed.finish().unwrap();
    let server =
        HttpServer::start(move |_: &Request| Response::new(200, packed.clone()).with("Content-Encoding", "gzip"));
    assert_eq!(build_with(&format!("{}/map.yaml", server.url), &[]).success(), config_map("packed"));
}
