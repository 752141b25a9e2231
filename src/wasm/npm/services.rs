//! The services that JavaScript provides.

use std::sync::Arc;

use base::Result;
use serde::Deserialize;

use super::files::HostFiles;
use super::host;
use super::http::HostHttp;
use super::keys::{HostKeyService, HostKeys};
use super::remotes::HostRemotes;
use crate::host::{IS_SMALL_MODULE, SingleThread};
use crate::kustomize::Services;
use crate::remote::{Policy, Remotes};
use crate::secrets::placeholder::{Lookup, SecretData, SecretStore, Stores};
use crate::secrets::vault::{self, Vault};
use crate::sops::{KeyService, Keys};

/// Which hooks the caller gave.
#[derive(Deserialize)]
pub struct Hooks {
    pub remote: bool,
    pub http: bool,
    pub placeholders: bool,
    #[serde(rename = "keyService")]
    pub key_service: bool,
}

pub struct Setup {
    pub hooks: Hooks,
    pub policy: Policy,
    pub vault: Option<vault::Settings>,
    /// How the user supplies a key.
    pub key_hint: &'static str,
    pub is_command: bool,
}

impl Setup {
    pub fn start(self) -> (HostFiles, Services, Arc<HostKeys>) {
        let Setup { hooks, policy, vault, key_hint, is_command } = self;
        let count_as_disk = is_command || policy.locked;
        let files = HostFiles { cwd: host::working_folder(), downloads: Arc::default(), count_as_disk };
        let remotes = HostRemotes {
            files: files.clone(),
            policy,
            has_remote_hook: hooks.remote,
            has_http_hook: hooks.http,
            indexes: Default::default(),
            awaited: Default::default(),
        };
        let keys = Arc::new(HostKeys::default());
        let mut key_services: Vec<Arc<dyn KeyService>> = vec![keys.clone()];
        if hooks.key_service {
            key_services.push(Arc::new(HostKeyService(keys.clone())));
        }
        let mut store = hooks.placeholders.then(|| Arc::new(HostStore) as Arc<dyn SecretStore>);
        if !IS_SMALL_MODULE && let Some(settings) = vault {
            let vault = Arc::new(Vault::new(settings, &HostHttp, &read_setting));
            key_services.push(vault.clone());
            store.get_or_insert(vault);
        }
        let services = Services {
            remotes: Arc::new(Remotes::new(Some(Arc::new(remotes)))),
            stores: Arc::new(Stores::new(store)),
            ..Services::new(SingleThread { now: host::now() as i64 }, Keys::new(key_services, key_hint))
        };
        (files, services, keys)
    }
}

fn read_setting(path: &str) -> Result<Vec<u8>> {
    host::read_setting(path).map_err(host::failure)
}

/// The caller's `placeholders` hook.
struct HostStore;

impl SecretStore for HostStore {
    fn read(&self, wanted: &[&Lookup]) -> Vec<Result<SecretData>> {
        let read = |Lookup { path, version, .. }: &Lookup| match host::secret(path, version.as_deref()) {
            Ok(Some(json)) => Ok(json.into()),
            Ok(None) => bail!(SecretNotFound, "the `placeholders` hook has no secret `{path}`"),
            Err(error) => bail!(PlaceholderStore, "cannot read the secret `{path}`: {}", host::reason(error)),
        };
        wanted.iter().copied().map(read).collect()
    }
}
