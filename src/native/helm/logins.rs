//! The logins that `helm repo add` and `helm registry login` have stored.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use base::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use zeroize::Zeroizing;

use crate::native::keys::places::setting;
use crate::native::{files, process};
use crate::remote::Login;

/// The name under which docker stores the login for its own registry.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";

/// An entry of repositories.yaml.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Repository {
    pub name: String,
    pub url: String,
    pub username: String,
    pub password: String,
    pub ca_file: String,
    pub cert_file: String,
    pub key_file: String,
    /// The login is also for the other servers that the index names.
    #[serde(rename = "pass_credentials_all")]
    pub passes_credentials: bool,
}

/// Where helm keeps the file `name`, unless `variable` says otherwise.
fn helm_file(config_home: Option<&str>, variable: &str, name: &str) -> Option<PathBuf> {
    let in_home = if cfg!(target_os = "macos") { "Library/Preferences/helm" } else { ".config/helm" };
    let home = || {
        (config_home.map(PathBuf::from))
            .or_else(|| setting("HELM_CONFIG_HOME").map(PathBuf::from))
            .or_else(|| Some(Path::new(&setting("XDG_CONFIG_HOME")?).join("helm")))
            .or_else(|| Some(Path::new(&setting("HOME")?).join(in_home)))
    };
    setting(variable).map(PathBuf::from).or_else(|| Some(home()?.join(name)))
}

/// A missing or empty file holds the default. The parser's message is left out, as it may quote a password.
fn read<T: Default + serde::de::DeserializeOwned>(path: Option<PathBuf>) -> Result<T> {
    let Some(path) = path.filter(|path| path.exists()) else { return Ok(T::default()) };
    let content = Zeroizing::new(files::read(&path, || path.display().to_string())?);
    let parsed = serde_json::from_slice(&content).or_else(|_| serde_yaml::from_slice::<Option<T>>(&content));
    parsed.map(Option::unwrap_or_default).map_err(|_| fault!(RemoteCredentials, "`{}` is malformed", path.display()))
}

pub fn repositories(config_home: Option<&str>) -> Result<Vec<Repository>> {
    #[derive(Default, Deserialize)]
    struct Listing {
        repositories: Option<Vec<Repository>>,
    }
    let listing: Listing = read(helm_file(config_home, "HELM_REPOSITORY_CONFIG", "repositories.yaml"))?;
    Ok(listing.repositories.unwrap_or_default())
}

pub enum RegistryLogin {
    Password(Login),
    /// To be exchanged for a token at the registry's issuer.
    RefreshToken(Zeroizing<String>),
}

/// docker's config.json, whose format helm shares.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RegistryConfig {
    auths: BTreeMap<String, StoredLogin>,
    cred_helpers: BTreeMap<String, String>,
    creds_store: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StoredLogin {
    /// The base64 of `USER:PASSWORD`.
    auth: String,
    #[serde(alias = "Username")]
    username: String,
    #[serde(alias = "Secret")]
    password: String,
    identitytoken: String,
}

/// The login for `host`, with its port, from helm's settings or else from docker's.
pub fn registry(config_home: Option<&str>, host: &str) -> Result<Option<RegistryLogin>> {
    let host = if matches!(host, "docker.io" | "registry-1.docker.io") { DOCKER_HUB } else { host };
    let docker_home =
        setting("DOCKER_CONFIG").map(PathBuf::from).or_else(|| Some(Path::new(&setting("HOME")?).join(".docker")));
    for path in [
        helm_file(config_home, "HELM_REGISTRY_CONFIG", "registry/config.json"),
        docker_home.map(|home| home.join("config.json")),
    ] {
        let RegistryConfig { auths, mut cred_helpers, creds_store } = read(path)?;
        let from_helper = cred_helpers.remove(host).or(creds_store).and_then(|helper| ask_helper(&helper, host));
        let is_for_host = |name: &str| {
            name == host || name.rsplit("://").next().and_then(|rest| rest.split('/').next()) == Some(host)
        };
        let mut stored = from_helper
            .into_iter()
            .chain(auths.into_iter().filter(|(name, _)| is_for_host(name)).map(|(_, login)| login));
        if let Some(login) = stored.find_map(StoredLogin::decode) {
            return Ok(Some(login));
        }
    }
    Ok(None)
}

/// A helper that has nothing for `host` fails. Its name may come from a repository, so it cannot be a path.
fn ask_helper(helper: &str, host: &str) -> Option<StoredLogin> {
    let mut command = Command::new(Some(format!("docker-credential-{helper}")).filter(|name| !name.contains('/'))?);
    serde_json::from_slice(&process::run(command.arg("get").stderr(Stdio::null()), host.as_bytes()).ok()?.output).ok()
}

impl StoredLogin {
    fn decode(self) -> Option<RegistryLogin> {
        let joined = Zeroizing::new(String::from_utf8(BASE64_STANDARD.decode(&self.auth).ok()?).ok()?);
        match joined.split_once(':').unwrap_or((&self.username, &self.password)) {
            _ if !self.identitytoken.is_empty() => Some(RegistryLogin::RefreshToken(self.identitytoken.into())),
            ("<token>", token) => Some(RegistryLogin::RefreshToken(token.to_owned().into())),
            (_, "") => None,
            (user, password) => {
                Some(RegistryLogin::Password(Login { user: user.to_owned(), password: password.to_owned() }))
            }
        }
    }
}
