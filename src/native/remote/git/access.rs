//! Hands credentials to git and ssh through the environment, never through an argument or a file on disk.

use std::env;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use base::Result;

use crate::native::http::proxy::Choice;
use crate::native::remote::progress;
use crate::native::remote::tree::failure;
use crate::native::repo_server;
use crate::remote::credentials::{Authorization, Credential};
use crate::remote::{Scheme, Url};

const CREDENTIAL_HELPER: &str = r#"!f() { test "$1" = get && printf 'username=%s\npassword=%s\n' "$OVERSEAL_GIT_USER" "$OVERSEAL_GIT_PASSWORD"; }; f"#;
const PASSPHRASE_HELPER: &str = "#!/bin/sh\nprintf '%s\\n' \"$OVERSEAL_GIT_PASSWORD\"\n";

/// What one connection may use. It must outlive the command that it is applied to.
pub struct Access<'a> {
    /// Where git really connects, after the user's `insteadOf` rules.
    pub url: Url,
    pub secret: Option<&'a Credential>,
    pub authorization: Option<Authorization<'a>>,
    identity: Option<Identity>,
}

impl<'a> Access<'a> {
    pub fn new(url: Url, secret: Option<&'a Credential>) -> Result<Access<'a>> {
        let identity =
            secret.and_then(|secret| secret.identity.as_ref().map(Path::new)).filter(|_| url.scheme == Scheme::Ssh);
        let authorization = Authorization::choose(&url, secret).filter(|_| url.scheme.is_web());
        Ok(Access { url, secret, authorization, identity: identity.map(Identity::open).transpose()? })
    }

    pub fn apply(&self, git: &mut Command, scratch: &Path) -> Result<()> {
        let mut config = Config::inherited(git);
        for (key, value) in [("maintenance.auto", "false"), ("gc.auto", "0"), ("fetch.unpackLimit", "1")] {
            config.set(key, value);
        }
        // Redirects are followed by starting git again, after the policy is checked and the credentials are chosen.
        config.set("http.followRedirects", "false");
        if self.url.scheme.is_web() {
            self.apply_web(&mut config);
        }
        if !progress::is_watched() {
            git.env("GIT_TERMINAL_PROMPT", "0");
            if env::var_os("SSH_ASKPASS_REQUIRE").is_none() {
                git.env("SSH_ASKPASS_REQUIRE", "force").env("SSH_ASKPASS", "false");
            }
        }
        match self.secret {
            Some(secret) if self.url.scheme == Scheme::Ssh => self.apply_ssh(secret, git, scratch),
            _ => Ok(()),
        }
    }

    fn apply_web(&self, config: &mut Config) {
        let (url, server) = (self.url.expose(), self.url.origin());
        config.set(&format!("http.{url}.followRedirects"), "false");
        match &self.authorization {
            Some(bearer @ Authorization::Bearer(_)) => {
                let key = format!("http.{url}.extraHeader");
                config.set(&key, "");
                config.set(&key, &format!("Authorization: {}", *bearer.header()));
            }
            // The user's helpers know the password that goes with a bare name; failing that, the name is a token.
            Some(Authorization::Basic(login)) => {
                let key = format!("credential.{server}.helper");
                if login.password.is_empty() {
                    config.set(&format!("credential.{server}.username"), &login.user);
                } else {
                    // Drops the user's helpers, which would be asked to store the password.
                    config.set(&key, "");
                }
                config.set(&key, CREDENTIAL_HELPER);
                config.git.env("OVERSEAL_GIT_USER", &login.user).env("OVERSEAL_GIT_PASSWORD", &login.password);
            }
            None => {}
        }
        repo_server::confine_login(config.git, &self.url);
        let authority = self.secret.and_then(|secret| secret.route.authority.clone());
        if let Some(authority) = authority.or_else(|| repo_server::authority(&self.url)) {
            config.git.env("GIT_SSL_CAINFO", authority);
        }
        if let Some(client) = self.secret.and_then(|secret| secret.route.client_certificate.as_ref()) {
            config.git.env("GIT_SSL_CERT", &client.certificate).env("GIT_SSL_KEY", &client.key);
        }
        // curl reads these variables by rules of its own, so git is told the outcome. `http.proxy` still names the proxy.
        match Choice::for_url(&self.url) {
            Choice::Unset => {}
            Choice::Exempt => _ = config.git.env("no_proxy", "*").env("NO_PROXY", "*"),
            Choice::Through(variable, address) => {
                config.git.env(variable.to_ascii_lowercase(), address);
            }
        }
    }

    fn apply_ssh(&self, secret: &Credential, git: &mut Command, scratch: &Path) -> Result<()> {
        // A shared connection would have been made with another key and another list of hosts.
        let mut options =
            ["StrictHostKeyChecking=yes", "UpdateHostKeys=no", "ControlPath=none"].map(String::from).to_vec();
        if let Some(known_hosts) = &secret.known_hosts {
            options.extend([
                path_option("UserKnownHostsFile", known_hosts.as_ref()),
                "GlobalKnownHostsFile=/dev/null".into(),
            ]);
        }
        if let Some(identity) = &self.identity {
            options.push(path_option("IdentityFile", &identity.path));
            options.extend(
                ["IdentitiesOnly=yes", "IdentityAgent=none", "PreferredAuthentications=publickey"].map(String::from),
            );
        }
        if let (Some(_), Some(passphrase)) = (&self.identity, &secret.password) {
            let helper = scratch.join("passphrase-helper");
            fs::write(&helper, PASSPHRASE_HELPER)
                .and_then(|()| fs::set_permissions(&helper, Permissions::from_mode(0o700)))
                .map_err(failure("write", &helper))?;
            git.env("SSH_ASKPASS_REQUIRE", "force").env("SSH_ASKPASS", helper);
            git.env("OVERSEAL_GIT_PASSWORD", passphrase.as_str());
        }
        let arguments = shell_words::join(options.iter().flat_map(|option| ["-o", option]));
        git.env("GIT_SSH_COMMAND", format!("ssh {arguments}")).env("GIT_SSH_VARIANT", "ssh");
        Ok(())
    }
}

fn path_option(name: &str, path: &Path) -> String {
    format!("{name}=\"{}\"", path.to_string_lossy().replace('%', "%%"))
}

/// Settings for one run of git, added to those that the user gives in the environment.
struct Config<'c> {
    git: &'c mut Command,
    count: usize,
}

impl Config<'_> {
    fn inherited(git: &mut Command) -> Config<'_> {
        Config { git, count: env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0) }
    }

    fn set(&mut self, key: &str, value: &str) {
        self.git.env(format!("GIT_CONFIG_KEY_{}", self.count), key);
        self.git.env(format!("GIT_CONFIG_VALUE_{}", self.count), value);
        self.count += 1;
        self.git.env("GIT_CONFIG_COUNT", self.count.to_string());
    }
}

/// A private key as ssh wants it: readable by its owner alone, and ending in a line break. A mounted Secret is often
/// neither, so on Linux ssh reads a copy that exists only in memory.
struct Identity {
    path: PathBuf,
    _in_memory: Option<File>,
}

impl Identity {
    #[cfg(target_os = "linux")]
    fn open(path: &Path) -> Result<Identity> {
        use std::io::{self, Write};
        use std::os::fd::AsRawFd;

        let key = zeroize::Zeroizing::new(crate::native::files::read(path, || path.display().to_string())?);
        let in_memory = || -> io::Result<Identity> {
            let mut copy = File::from(rustix::fs::memfd_create("identity", rustix::fs::MemfdFlags::CLOEXEC)?);
            copy.set_permissions(Permissions::from_mode(0o600))?;
            copy.write_all(key.trim_ascii_end())?;
            copy.write_all(b"\n")?;
            // ssh closes the descriptors that it inherits, so it has to open ours.
            let path = fs::canonicalize("/proc/self")?.join(format!("fd/{}", copy.as_raw_fd()));
            Ok(Identity { path, _in_memory: Some(copy) })
        };
        Ok(in_memory().unwrap_or_else(|_| Identity { path: path.to_owned(), _in_memory: None }))
    }

    #[cfg(not(target_os = "linux"))]
    fn open(path: &Path) -> Result<Identity> {
        Ok(Identity { path: path.to_owned(), _in_memory: None })
    }
}
