//! The files and services that JavaScript provides.

use std::sync::Arc;

use base::Result;
use serde::Serialize;

use super::host;
use super::keys::HostKeys;
use super::request::Request;
use crate::host::{DiskPath, FileKind, Files, Resolved, SingleThread};
use crate::kustomize::Services;
use crate::remote::{Kind, Origin, Pin, Policy, RemoteHost, Remotes, Tree};
use crate::secrets::placeholder::{Lookup, SecretData, SecretStore, Stores};
use crate::sops::{GivenKeys, Keys};

pub fn services(request: &Request) -> Services {
    let hint = match request.from_command_line {
        true => "pass the private key of one of the recipients with `--key FILE`, or set SOPS_AGE_KEY_FILE",
        false => GivenKeys::HINT,
    };
    let keys = Keys::new(vec![Arc::new(HostKeys::default())], hint);
    Services {
        remotes: Arc::new(Remotes::new(request.has_remote.then(|| Arc::new(HostRemotes::default()) as _))),
        stores: Arc::new(Stores::new(request.has_placeholders.then(|| Arc::new(HostStore) as _))),
        ..Services::new(SingleThread { now: host::now() as i64 }, keys)
    }
}

pub struct HostFiles {
    pub cwd: String,
}

impl Files for HostFiles {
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

    fn on_disk(&self, _: &str) -> Option<DiskPath> {
        None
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
