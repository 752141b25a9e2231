//! The logins that `helm repo add` and `helm registry login` have stored.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use zeroize::Zeroizing;

use crate::diag::Result;
use crate::native::files;
use crate::native::keys::places::setting;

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
    parsed.map(Option::unwrap_or_default).map_err(|_| fault!("remote-credentials", "`{}` is malformed", path.display()))
}

pub fn repositories(config_home: Option<&str>) -> Result<Vec<Repository>> {
    #[derive(Default, Deserialize)]
    struct Listing {
        repositories: Option<Vec<Repository>>,
    }
    let listing: Listing = read(helm_file(config_home, "HELM_REPOSITORY_CONFIG", "repositories.yaml"))?;
    Ok(listing.repositories.unwrap_or_default())
}
