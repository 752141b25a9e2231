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
use crate::remote::credentials::{RegistryLogin, RepositoryLogin, StoredLogins};
use crate::remote::http::{ClientCertificate, Route};
use crate::remote::{Login, Url};

/// The name under which docker stores the login for its own registry.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";

/// An entry of repositories.yaml.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Repository {
    pub name: String,
    pub url: String,
    username: String,
    password: String,
    ca_file: String,
    cert_file: String,
    key_file: String,
    #[serde(rename = "pass_credentials_all")]
    passes_credentials: bool,
}

/// The files of helm and docker on this machine.
pub struct LoginFiles;

impl StoredLogins for LoginFiles {
    fn repository(&self, helm_home: Option<&str>, address: &Url) -> Result<Option<RepositoryLogin>> {
        let is_ours = |known: &Repository| {
            Url::parse(&known.url).is_ok_and(|url| url.is_on_server_of(address) && url.segments() == address.segments())
        };
        repositories(helm_home)?.into_iter().find(is_ours).map(Repository::into_login).transpose()
    }

    fn registry(&self, helm_home: Option<&str>, host: &str) -> Result<Option<RegistryLogin>> {
        registry(helm_home, host)
    }
}

impl Repository {
    fn into_login(self) -> Result<RepositoryLogin> {
        let given = |text: String| Some(text).filter(|text| !text.is_empty());
        let client_certificate =
            ClientCertificate::pair(("certFile", given(self.cert_file)), ("keyFile", given(self.key_file)))
                .map_err(|problem| fault!(RemoteCredentials, "in helm's repository `{}`, {problem}", self.name))?;
        Ok(RepositoryLogin {
            login: given(self.username).map(|user| Login { user, password: self.password }),
            route: Route { authority: given(self.ca_file), client_certificate, proxy: None },
            passes_credentials: self.passes_credentials,
        })
    }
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
    registrytoken: String,
}

/// The login for `host`, with its port, from helm's settings or else from docker's.
fn registry(config_home: Option<&str>, host: &str) -> Result<Option<RegistryLogin>> {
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
            _ if !self.registrytoken.is_empty() => Some(RegistryLogin::Token(self.registrytoken.into())),
            _ if !self.identitytoken.is_empty() => Some(RegistryLogin::RefreshToken(self.identitytoken.into())),
            ("<token>", token) => Some(RegistryLogin::RefreshToken(token.to_owned().into())),
            (_, "") => None,
            (user, password) => {
                Some(RegistryLogin::Password(Login { user: user.to_owned(), password: password.to_owned() }))
            }
        }
    }
}
