//! A real kube-apiserver with its etcd.

use std::sync::Arc;

use serde_json::Value;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use super::daemon::{Daemon, free_port};
use super::http::Certificates;
use crate::support::{Tree, peer, run};

pub const ADMIN_TOKEN: &str = "admin-token-of-the-test";

pub struct ApiServer {
    pub url: String,
    /// `ca.crt` has signed the server's certificate.
    pub certificates: Certificates,
    agent: ureq::Agent,
    _daemons: [Daemon; 2],
}

impl ApiServer {
    pub fn start() -> Option<ApiServer> {
        let (program, certificates) = (peer("kube-apiserver")?, Certificates::new()?);
        let (etcd, etcd_url) = start_etcd()?;
        let (port, folder) =
            (free_port(), Tree::new(&[("tokens.csv", &format!("{ADMIN_TOKEN},admin,1,system:masters"))]));
        let url = format!("https://127.0.0.1:{port}");
        let mut command = folder.command(program);
        command.args(["--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none"]);
        command.args([
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-cluster-ip-range=10.0.0.0/24",
        ]);
        command.args([
            "--secure-port",
            &port.to_string(),
            "--etcd-servers",
            &etcd_url,
            "--service-account-issuer",
            &url,
        ]);
        command.arg("--tls-cert-file").arg(certificates.path("tls.crt"));
        command.arg("--tls-private-key-file").arg(certificates.path("tls.key"));
        command.args(["--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key"]);
        run(folder.command("openssl").args(["genrsa", "-out", "accounts.key", "2048"])).success();
        let mut daemon = Daemon::start(command, folder);
        let (agent, namespace) = (agent(&certificates), format!("{url}/api/v1/namespaces/default"));
        daemon.wait_until(|_| {
            agent.get(&namespace).header("authorization", format!("Bearer {ADMIN_TOKEN}")).call().is_ok()
        });
        Some(ApiServer { url, certificates, agent, _daemons: [daemon, etcd] })
    }

    /// Creates `object` at `path` as an administrator, and returns the server's copy.
    pub fn post(&self, path: &str, object: Value) -> Value {
        let request = self.agent.post(format!("{}{path}", self.url));
        let request = request.header("authorization", format!("Bearer {ADMIN_TOKEN}")).content_type("application/json");
        serde_json::from_reader(request.send(object.to_string()).unwrap().into_body().into_reader()).unwrap()
    }

    /// Why the server would not create `object`, in a dry run with strict field validation.
    pub fn refusal_of(&self, object: &Value) -> Option<String> {
        let (version, token) = (object["apiVersion"].as_str().unwrap(), format!("Bearer {ADMIN_TOKEN}"));
        let group = format!("{}/{}/{version}", self.url, if version == "v1" { "api" } else { "apis" });
        let read = |answer: ureq::http::Response<ureq::Body>| -> Value {
            serde_json::from_reader(answer.into_body().into_reader()).unwrap_or_default()
        };
        // A new definition takes a moment to be served.
        let served = (0..200).find_map(|attempt| {
            std::thread::sleep(std::time::Duration::from_millis(attempt));
            let listed = read(self.agent.get(&group).header("authorization", &token).call().ok()?);
            listed["resources"].as_array()?.iter().find(|each| each["kind"] == object["kind"]).cloned()
        });
        let served = served.unwrap_or_else(|| panic!("{version} has no {}", object["kind"]));
        let scope = if served["namespaced"] == true { "/namespaces/default" } else { "" };
        let url = format!("{group}{scope}/{}?dryRun=All&fieldValidation=Strict", served["name"].as_str().unwrap());
        let request = self.agent.post(url).config().http_status_as_error(false).build();
        let request = request.header("authorization", &token).content_type("application/json");
        let answer = request.send(object.to_string()).unwrap();
        // Only a valid object gets as far as a conflict.
        (!matches!(answer.status().as_u16(), 201 | 409)).then(|| read(answer)["message"].to_string())
    }
}

fn start_etcd() -> Option<(Daemon, String)> {
    let (folder, port) = (Tree::new(&[]), free_port());
    let (url, peers) = (format!("http://127.0.0.1:{port}"), format!("http://127.0.0.1:{}", free_port()));
    let mut command = folder.command(peer("etcd")?);
    command.args([
        "--data-dir=data",
        "--unsafe-no-fsync",
        "--listen-client-urls",
        &url,
        "--advertise-client-urls",
        &url,
    ]);
    command.args(["--listen-peer-urls", &peers, "--initial-advertise-peer-urls", &peers]);
    command.arg(format!("--initial-cluster=default={peers}"));
    let mut daemon = Daemon::start(command, folder);
    daemon.wait_for_port(port);
    Some((daemon, url))
}

fn agent(certificates: &Certificates) -> ureq::Agent {
    let authority = Certificate::from_pem(certificates.read("ca.crt").as_bytes()).unwrap();
    let tls = TlsConfig::builder().root_certs(RootCerts::Specific(Arc::new(vec![authority])));
    #[expect(deprecated, reason = "the product uses ring too")]
    let tls = tls.unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    ureq::Agent::config_builder().tls_config(tls.build()).proxy(None).build().into()
}
