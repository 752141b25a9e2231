//! The [`World`] that JavaScript provides.

use base::Result;
use serde::Serialize;

use super::host;
use super::keys::HostKeys;
use super::request::Request;
use crate::host::{FileKind, Resolved, World};
use crate::remote::{Kind, Origin, Pin, Policy, RemoteHost, Tree};
use crate::secrets::placeholder::{Lookup, SecretData, SecretStore};
use crate::sops::KeyHost;

pub struct HostWorld {
    cwd: String,
    keys: HostKeys,
    remotes: Option<HostRemotes>,
    store: Option<HostStore>,
}

impl HostWorld {
    pub fn new(request: &Request) -> HostWorld {
        HostWorld {
            cwd: request.cwd.clone(),
            keys: HostKeys::new(request.from_command_line),
            remotes: request.has_remote.then(HostRemotes::default),
            store: request.has_placeholders.then_some(HostStore),
        }
    }
}

impl World for HostWorld {
    fn wrapped(&self) -> Option<&dyn World> {
        None
    }

    fn resolve(&self, path: &str) -> Result<Option<Resolved>> {
        Ok(host::resolve(path).map_err(host::failure)?.map(|found| match found.strip_suffix('/') {
            Some(folder) => Resolved { path: folder.to_owned(), kind: FileKind::Folder },
            None => Resolved { path: found, kind: FileKind::File },
        }))
    }

    fn read(&self, path: &str) -> Result<Vec<u8>> {
        host::read(path).map_err(host::failure)
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        let mut names = host::list(folder).map_err(host::failure)?;
        names.sort_unstable();
        Ok(names)
    }

    fn label(&self, path: &str) -> String {
        host::label(path)
    }

    fn working_folder(&self) -> String {
        self.cwd.clone()
    }

    fn keys(&self) -> &dyn KeyHost {
        &self.keys
    }

    fn remotes(&self) -> Option<&dyn RemoteHost> {
        self.remotes.as_ref().map(|remotes| remotes as _)
    }

    fn secret_store(&self) -> Option<&dyn SecretStore> {
        self.store.as_ref().map(|store| store as _)
    }

    fn now(&self) -> i64 {
        host::now() as i64
    }
}

/// The caller's `remote` hook, which also decides what may be fetched.
#[derive(Default)]
struct HostRemotes {
    policy: Policy,
}

#[derive(Serialize)]
struct RemoteRequest<'a> {
    kind: Kind,
    url: &'a str,
    #[serde(rename = "ref", skip_serializing_if = "str::is_empty")]
    reference: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    commit: &'a str,
}

impl RemoteHost for HostRemotes {
    fn policy(&self) -> &Policy {
        &self.policy
    }

    fn fetch(&self, origin: &Origin, pin: Option<&Pin>) -> Result<Tree> {
        let pin = pin.cloned().unwrap_or_else(|| Pin::new(origin, String::new(), String::new()));
        let request = RemoteRequest { kind: pin.kind, url: &pin.url, reference: &pin.reference, commit: &pin.resolved };
        let file_name = origin.url.file_name();
        // A file's own name follows the label.
        let label = if pin.kind == Kind::File { base::path::parent(&pin.url) } else { &pin.url };
        match host::fetch(&super::to_json(&request), label, &file_name) {
            Ok(Some(folder)) => Ok(Tree { folder, pin }),
            Ok(None) => bail!(RemoteNotFound, "the `remote` hook has nothing for `{origin}`"),
            Err(error) => bail!(RemoteFailed, "cannot fetch `{origin}`: {}", host::reason_of(&error)),
        }
    }
}

/// The caller's `placeholders` hook.
struct HostStore;

impl SecretStore for HostStore {
    fn read(&self, wanted: &[&Lookup]) -> Vec<Result<SecretData>> {
        let read = |Lookup { path, version, .. }: &Lookup| match host::secret(path, version.as_deref()) {
            Ok(Some(json)) => Ok(SecretData::new(json)),
            Ok(None) => bail!(SecretNotFound, "the `placeholders` hook has no secret `{path}`"),
            Err(error) => bail!(PlaceholderStore, "cannot read the secret `{path}`: {}", host::reason_of(&error)),
        };
        wanted.iter().copied().map(read).collect()
    }
}
