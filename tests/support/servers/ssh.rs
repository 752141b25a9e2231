//! OpenSSH's server, started once for each connection, which lets one key in as the current user.

use std::os::fd::OwnedFd;
use std::path::Path;
use std::process::{Command, Stdio};

use super::Listener;
use crate::support::{Tree, peer, run};

pub struct SshServer {
    pub listener: Listener,
    pub user: String,
    /// Holds `identity` and `known_hosts`, as a Flux Secret does.
    pub keys: Tree,
}

/// Writes a new private key to `path`, and its public key beside it.
pub fn generate_key(path: &Path) {
    run(Command::new("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-C", "", "-f"]).arg(path)).success();
}

impl SshServer {
    pub fn start() -> Option<SshServer> {
        let sshd = peer("sshd")?;
        // Only a server that runs as root needs this folder, and only root can make it.
        std::fs::create_dir_all("/run/sshd").ok();
        let keys = Tree::new(&[]);
        generate_key(&keys.path("host"));
        generate_key(&keys.path("identity"));
        let (root, home) = (keys.root().display().to_string(), keys.home().display().to_string());
        let config = format!(
            "HostKey {root}/host\nAuthorizedKeysFile {root}/identity.pub\nSetEnv HOME={home}\nAcceptEnv GIT_PROTOCOL\n\
             StrictModes no\nAuthenticationMethods publickey\nKexAlgorithms curve25519-sha256\nPermitUserRC no\n"
        );
        keys.write("sshd_config", config);
        let listener = Listener::start(move |stream| {
            let socket = || OwnedFd::from(stream.try_clone().unwrap());
            let mut server = Command::new(&sshd);
            server.args(["-i", "-e", "-f", &format!("{root}/sshd_config")]);
            server.stdin(socket()).stdout(socket()).stderr(Stdio::null()).status().unwrap();
        });
        keys.write("known_hosts", format!("[127.0.0.1]:{} {}", listener.port, keys.read("host.pub")));
        let user = run(Command::new("id").arg("-un")).success().trim().to_owned();
        Some(SshServer { listener, user, keys })
    }

    /// The URL of the repository at the absolute `path`.
    pub fn url(&self, path: &str) -> String {
        format!("ssh://{}@127.0.0.1:{}{path}", self.user, self.listener.port)
    }

    /// A value for `GIT_SSH_COMMAND` that reaches this server, also from a URL that has no port.
    pub fn command(&self) -> String {
        let (keys, port) = (self.keys.root().display().to_string(), self.listener.port);
        format!("ssh -F /dev/null -o Port={port} -i {keys}/identity -o UserKnownHostsFile={keys}/known_hosts")
    }
}
