//! A chart repository and a real OCI registry, filled by the real helm.

use std::path::{Path, PathBuf};

use super::daemon::{Daemon, free_port};
use super::http::{Handler, Request, Response};
use crate::support::{Tree, peer, run};

/// Packed charts with their index.yaml.
pub struct ChartRepository(pub Tree);

impl ChartRepository {
    pub fn new() -> Option<ChartRepository> {
        peer("helm").map(|_| ChartRepository(Tree::new(&[])))
    }

    /// Packs a chart of `files` and a Chart.yaml, lists it, and returns the archive's path.
    pub fn publish(&self, name: &str, version: &str, files: &[(&str, &str)]) -> PathBuf {
        let chart = Tree::new(files);
        chart.write("Chart.yaml", format!("apiVersion: v2\nname: {name}\nversion: {version}\n"));
        run(self.0.command("helm").arg("package").arg(chart.root())).success();
        run(self.0.command("helm").args(["repo", "index", "."])).success();
        self.0.path(&format!("{name}-{version}.tgz"))
    }

    /// For an `HttpServer`, whose URL is then the repository's.
    pub fn handler(&self) -> impl Handler + use<> {
        let root = self.0.root();
        move |request: &Request| match std::fs::read(root.join(request.target.trim_start_matches('/'))) {
            Ok(content) => Response::new(200, content),
            Err(_) => Response::new(404, ""),
        }
    }
}

/// It has neither TLS nor logins.
pub struct Registry {
    /// With the port.
    pub host: String,
    daemon: Daemon,
}

impl Registry {
    pub fn start() -> Option<Registry> {
        let port = free_port();
        let config = format!("version: 0.1\nstorage: {{inmemory: {{}}}}\nhttp: {{addr: '127.0.0.1:{port}'}}\n");
        let folder = Tree::new(&[("config.yaml", &config)]);
        let mut command = folder.command(peer("docker-registry")?);
        command.args(["serve", "config.yaml"]);
        let mut daemon = Daemon::start(command, folder);
        daemon.wait_for_port(port);
        Some(Registry { host: format!("127.0.0.1:{port}"), daemon })
    }

    /// The `repo` of the charts that are pushed.
    pub fn url(&self) -> String {
        format!("oci://{}/charts", self.host)
    }

    /// Returns the digest of the manifest, with its `sha256:`.
    pub fn push(&self, archive: &Path) -> String {
        let pushed =
            run(self.daemon.folder.command("helm").arg("push").arg(archive).args([&self.url(), "--plain-http"]));
        let report = pushed.stderr.clone() + &pushed.success();
        report.lines().find_map(|line| line.strip_prefix("Digest: ")).unwrap().to_owned()
    }
}
