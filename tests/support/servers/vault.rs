//! A real Vault in development mode. `secret/` is a KV engine of version 2.

use std::process::Command;

use serde_json::Value;

use super::daemon::{Daemon, free_port};
use crate::support::{Tree, peer, run, run_with_input};

pub const ROOT_TOKEN: &str = "root-token-of-the-test";

pub struct VaultServer {
    pub address: String,
    daemon: Daemon,
}

impl VaultServer {
    pub fn start() -> Option<VaultServer> {
        let (folder, listen) = (Tree::new(&[]), format!("127.0.0.1:{}", free_port()));
        let mut command = folder.command(peer("vault")?);
        command.args([
            "server",
            "-dev",
            "-dev-no-store-token",
            "-dev-root-token-id",
            ROOT_TOKEN,
            "-dev-listen-address",
            &listen,
        ]);
        let mut server = VaultServer { address: format!("http://{listen}"), daemon: Daemon::start(command, folder) };
        server.daemon.wait_until(|daemon| daemon.log().contains("Root Token:"));
        Some(server)
    }

    /// The variables that give a client full access.
    pub fn environment(&self) -> [(&str, &str); 2] {
        [("VAULT_ADDR", &self.address), ("VAULT_TOKEN", ROOT_TOKEN)]
    }

    fn client(&self) -> Command {
        let mut command = self.daemon.folder.command("vault");
        command.envs(self.environment()).env("VAULT_FORMAT", "json");
        command
    }

    /// Runs the `vault` command as root with the words of `line`, and returns any JSON that it prints.
    pub fn run(&self, line: &str) -> Value {
        serde_json::from_str(&run(self.client().args(line.split(' '))).success()).unwrap_or_default()
    }

    /// Posts `body` to a path of the API.
    pub fn write(&self, path: &str, body: Value) -> Value {
        let printed = run_with_input(self.client().args(["write", path, "-"]), body.to_string().as_bytes()).success();
        serde_json::from_str(&printed).unwrap_or_default()
    }

    /// Stores a new version of `secret/NAME`.
    pub fn put(&self, name: &str, data: Value) {
        // A new engine refuses writes for a moment, which `kv put` does not wait out.
        let body = serde_json::json!({"data": data}).to_string();
        let write =
            || run_with_input(self.client().args(["write", &format!("secret/data/{name}"), "-"]), body.as_bytes());
        let is_upgrading =
            |finished: &crate::support::Finished| finished.stderr.contains("Upgrading from non-versioned");
        std::iter::repeat_with(write).take(100).find(|finished| !is_upgrading(finished)).unwrap().success();
    }

    /// Adds a policy that may only read `path`.
    pub fn allow(&self, policy: &str, path: &str) {
        let text = format!("path \"{path}\" {{ capabilities = [\"read\"] }}");
        self.write(&format!("sys/policies/acl/{policy}"), serde_json::json!({"policy": text}));
    }
}
