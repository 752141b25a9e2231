//! The settings of argocd-vault-plugin and of Vault's own client.

use std::collections::BTreeMap;

use base::Result;
use base::regex::Regex;
use zeroize::Zeroizing;

use crate::secrets::placeholder::{Backend, CloudStore, PlaceholderOptions};

/// By the names of their environment variables. An empty value counts as none.
#[derive(Clone, Default)]
pub struct Settings(BTreeMap<String, Zeroizing<String>>);

impl Settings {
    /// The `AVP_*`, `VAULT_*` and `HOME` among `variables`. `ARGOCD_ENV_*` never counts, for an Application chooses those.
    pub fn new(variables: impl IntoIterator<Item = (String, String)>) -> Settings {
        let is_ours = |(name, value): &(String, String)| {
            (name.starts_with("AVP_") || name.starts_with("VAULT_") || name == "HOME") && !value.is_empty()
        };
        Settings(variables.into_iter().filter(is_ours).map(|(name, value)| (name, value.into())).collect())
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| value.as_str())
    }

    pub(super) fn require(&self, name: &str, purpose: &str) -> Result<&str> {
        self.get(name).ok_or_else(|| fault!(VaultSetting, "{purpose} needs {name}, which is not set"))
    }

    /// Placeholders are on if `is_requested`, or if a back end is named.
    pub fn placeholders(&self, is_requested: bool) -> Result<PlaceholderOptions> {
        let backend = match self.get("AVP_TYPE") {
            None if !is_requested => return Ok(PlaceholderOptions::default()),
            None | Some("vault") => Backend::Store,
            Some("sops") => Backend::SopsFiles,
            Some(other) => match CloudStore::ALL.into_iter().find(|store| store.name() == other) {
                Some(store) => Backend::Cloud(store),
                None => Backend::Unsupported(other.to_owned()),
            },
        };
        let path_rule = self.get("AVP_PATH_VALIDATION").map(Regex::new).transpose();
        let path_rule = path_rule
            .map_err(|error| fault!(PlaceholderSetting, "AVP_PATH_VALIDATION is not a regular expression: {error}"))?;
        Ok(PlaceholderOptions { enabled: true, backend, path_rule })
    }
}
