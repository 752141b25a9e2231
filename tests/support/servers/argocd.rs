//! Argo CD's real repo-server and plugin server, with the plugin that the project ships.

use std::path::Path;

use serde_json::Value;

use super::daemon::{Daemon, free_port};
use crate::support::{Tree, peer, project_path, run};

/// The cache that all replicas share in Argo CD.
pub struct Redis {
    port: u16,
    _daemon: Daemon,
}

impl Redis {
    pub fn start() -> Option<Redis> {
        let (folder, port) = (Tree::new(&[]), free_port());
        let mut command = folder.command(peer("redis-server")?);
        command.args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", ""]);
        let mut daemon = Daemon::start(command, folder);
        daemon.wait_for_port(port);
        Some(Redis { port, _daemon: daemon })
    }
}

/// One pod of the repo-server, with its sidecar.
pub struct RepoServer {
    port: u16,
    daemons: [Daemon; 2],
}

/// What the application controller tells the repo-server of an Application that names the plugin.
pub struct Source<'a> {
    pub url: &'a str,
    pub login: (&'a str, &'a str),
    pub path: &'a str,
    /// The annotation `manifest-generate-paths`.
    pub generate_paths: &'a str,
}

impl RepoServer {
    /// `certificates` is laid out like `argocd-tls-certs-cm`. `sidecar` is the sidecar's own environment.
    pub fn start(redis: &Redis, certificates: &Path, sidecar: &[(&str, &str)]) -> Option<RepoServer> {
        RepoServer::start_with(redis, certificates, sidecar, &[])
    }

    /// `variables` are for the repo-server itself.
    pub fn start_with(
        redis: &Redis,
        certificates: &Path,
        sidecar: &[(&str, &str)],
        variables: &[(&str, &str)],
    ) -> Option<RepoServer> {
        let (program, _) = (peer("argocd")?, peer("curl")?);
        let (own, beside, port) = (Tree::new(&[]), Tree::new(&[]), free_port());
        let sockets = beside.home();
        let component = |folder: &Tree, name: &str| {
            let mut command = folder.command(&program);
            command.env("ARGOCD_BINARY_NAME", name).env("ARGOCD_GPG_ENABLED", "false").env("TMPDIR", folder.root());
            command.env("ARGOCD_PLUGINSOCKFILEPATH", &sockets).env("ARGOCD_ASK_PASS_SOCK", own.home().join("ask"));
            command.env("ARGOCD_TLS_DATA_PATH", certificates);
            command
        };
        let mut plugin = component(&beside, "argocd-cmp-server");
        plugin.arg("--config-dir-path").arg(project_path("functions/argocd")).envs(sidecar.iter().copied());
        let mut server = component(&own, "argocd-repo-server");
        server
            .args(["--address=127.0.0.1", "--metrics-address=127.0.0.1", "--disable-tls"])
            .envs(variables.iter().copied());
        server.args([format!("--port={port}"), format!("--metrics-port={}", free_port())]);
        server.args([&format!("--redis=127.0.0.1:{}", redis.port), "--plugin-use-manifest-generate-paths"]);

        let mut daemons = [Daemon::start(plugin, beside), Daemon::start(server, own)];
        daemons[0].wait_until(|_| sockets.join("overseal.sock").exists());
        daemons[1].wait_for_port(port);
        Some(RepoServer { port, daemons })
    }

    pub fn generate(&self, source: &Source) -> Result<Vec<Value>, String> {
        self.generate_with(source, field(11, field(1, "overseal")))
    }

    /// For a source that names no plugin, and has these fields of `ApplicationSourceKustomize`.
    pub fn generate_with_kustomize(&self, source: &Source, options: &[Vec<u8>]) -> Result<Vec<Value>, String> {
        self.generate_with(source, field(8, options.concat()))
    }

    /// The gRPC call `GenerateManifest`, past Argo CD's own cache. An error is the call's headers.
    fn generate_with(&self, source: &Source, tool: Vec<u8>) -> Result<Vec<Value>, String> {
        let Source { url, login: (user, password), path, generate_paths } = *source;
        let repository = [field(1, url), field(2, user), field(3, password)].concat();
        let application = [field(1, url), field(2, path), field(4, "main"), tool].concat();
        let no_cache = vec![3 << 3, 1];
        let named =
            [field(2, "main"), field(5, "shop"), field(8, "prod"), field(14, "1.34.3"), field(26, generate_paths)];
        let request = [field(1, repository), field(10, application), no_cache, named.concat()].concat();

        let folder = Tree::new(&[]);
        folder.write("request", [&[0][..], &(request.len() as u32).to_be_bytes(), &request].concat());
        folder.write("response", "");
        let mut curl = folder.command("curl");
        curl.args(["-sS", "--http2-prior-knowledge", "-D-", "-oresponse", "--data-binary", "@request"]);
        curl.args(["-Hcontent-type: application/grpc", "-Hte: trailers"]);
        let address = format!("http://127.0.0.1:{}/repository.RepoServerService/GenerateManifest", self.port);
        let headers = run(curl.arg(address)).success();
        if !headers.contains("grpc-status: 0") {
            return Err(headers);
        }
        Ok(manifests(&std::fs::read(folder.path("response")).unwrap()[5..]))
    }

    /// What the repo-server and the sidecar have logged.
    pub fn logs(&self) -> String {
        self.daemons.iter().map(Daemon::log).collect()
    }
}

/// A string or a message, in protobuf's encoding.
pub fn field(number: usize, content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoded = Vec::new();
    for mut rest in [number << 3 | 2, content.as_ref().len()] {
        while rest >= 0x80 {
            encoded.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        encoded.push(rest as u8);
    }
    [&encoded, content.as_ref()].concat()
}

/// The response starts with its repeated field 1, which holds each manifest as JSON.
fn manifests(mut response: &[u8]) -> Vec<Value> {
    let mut manifests = Vec::new();
    while let Some(rest) = response.strip_prefix(&[1 << 3 | 2]) {
        let (digits, rest) = rest.split_at(rest.iter().position(|byte| *byte < 0x80).unwrap() + 1);
        let length = digits.iter().rev().fold(0, |length, digit| length << 7 | usize::from(digit & 0x7F));
        manifests.push(serde_json::from_slice(&rest[..length]).unwrap());
        response = &rest[length..];
    }
    manifests
}
