//! A real Kubernetes API server on loopback, which stops when it is dropped.

use std::net::TcpListener;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::fixture::have;
use crate::support::{Tree, run, run_with_input};

pub struct ApiServer {
    tree: Tree,
    url: String,
    programs: Vec<Child>,
}

impl ApiServer {
    /// `None` without the programs.
    pub fn start() -> Option<ApiServer> {
        if !have(&["etcd", "kube-apiserver", "openssl", "curl"]) {
            return None;
        }
        let sockets = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [client, peer, port] = sockets.map(|socket| socket.local_addr().unwrap().port());
        let tree = Tree::new(&[("tokens.csv", "test-token,admin,1,system:masters\n")]);
        run(tree.command("openssl").args(["genrsa", "-out", "accounts.key", "2048"])).success();

        let mut server = ApiServer { tree, url: format!("https://127.0.0.1:{port}"), programs: Vec::new() };
        let (client, peer) = (format!("http://127.0.0.1:{client}"), format!("http://127.0.0.1:{peer}"));
        server.spawn(&format!(
            "etcd --data-dir=data --listen-client-urls={client} --advertise-client-urls={client}
             --listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"
        ));
        server.spawn(&format!(
            "kube-apiserver --etcd-servers={client} --cert-dir=certs --secure-port={port} --bind-address=127.0.0.1
             --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --token-auth-file=tokens.csv
             --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key
             --service-account-issuer=https://127.0.0.1:{port} --service-cluster-ip-range=10.0.0.0/24"
        ));
        let deadline = Instant::now() + Duration::from_secs(180);
        while !server.accepts("{apiVersion: v1, kind: Secret, metadata: {name: probe}}") {
            assert!(Instant::now() < deadline, "the API server did not start");
            std::thread::sleep(Duration::from_millis(500));
        }
        Some(server)
    }

    fn spawn(&mut self, line: &str) {
        let words: Vec<&str> = line.split_whitespace().collect();
        let mut command = self.tree.command(words[0]);
        self.programs.push(command.args(&words[1..]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    }

    /// Whether it would create this Secret.
    pub fn accepts(&self, manifest: &str) -> bool {
        let mut curl = self.tree.command("curl");
        curl.args(["--silent", "--cacert", "certs/apiserver.crt", "--data-binary", "@-", "--output", "answer.json"])
            .args(["--header", "Authorization: Bearer test-token", "--header", "Content-Type: application/yaml"])
            .args(["--write-out", "%{http_code}"])
            .arg(format!("{}/api/v1/namespaces/default/secrets?dryRun=All&fieldValidation=Strict", self.url));
        run_with_input(&mut curl, manifest.as_bytes()).stdout == "201"
    }
}

impl Drop for ApiServer {
    fn drop(&mut self) {
        for program in self.programs.iter_mut().rev() {
            program.kill().and_then(|()| program.wait()).ok();
        }
    }
}
