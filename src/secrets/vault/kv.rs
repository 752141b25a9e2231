//! Reads from the key/value engines.

use base::{Fault, Result};
use yaml::Node;

use super::client::{Answer, escaped};
use super::{Connection, Mount};
use crate::secrets::placeholder::{KvVersion, Lookup, SecretData, json};

impl Connection<'_> {
    /// `stated` counts only where Vault does not tell the engine's version, and the answer's shape only after that.
    pub fn read_secret(&self, lookup: &Lookup, stated: Option<KvVersion>) -> Result<SecretData> {
        let written = lookup.path.trim_matches('/');
        if format!("/{}/", written.to_ascii_lowercase()).contains("/auth/token/") {
            bail!(PlaceholderPath, "`{written}` would reveal Vault's token");
        }
        let mount = self.mount_of(written)?;
        let kv_version = mount.as_ref().map(|mount| mount.kv_version).or(lookup.kv_version).or(stated);
        let mut path = escaped(&mount.map_or_else(|| written.to_owned(), |mount| mount.data_path(written)))?;
        match lookup.version.as_deref().map(|version| version.parse::<u64>().map_err(|_| version)) {
            Some(_) if kv_version == Some(KvVersion::One) => {
                bail!(PlaceholderVersion, "`{written}` is in a KV version 1 engine, which has no versions");
            }
            Some(Ok(version)) => path += &format!("?version={version}"),
            Some(Err("latest")) | None => {}
            Some(Err(version)) => {
                bail!(PlaceholderVersion, "the version of `{written}` must be a number, not `{version}`")
            }
        }
        let answer = self.call(&path, None)?;
        if !answer.is_success() {
            return Err(self.absence(&answer, lookup));
        }
        let is_versioned = kv_version.map_or(stated_version(&answer).is_some(), |known| known == KvVersion::Two);
        match answer.body.at(if is_versioned { &["data", "data"] } else { &["data"] }) {
            Some(data) if data.is_map() => Ok(json::print(data)?.into()),
            _ => bail!(
                VaultFailed,
                "the answer of `{}` for `{written}` is not that of a KV engine of its version",
                self.client.address
            ),
        }
    }

    fn absence(&self, answer: &Answer, lookup: &Lookup) -> Fault {
        let (path, stated) = (&lookup.path, stated_version(answer));
        let version = stated.unwrap_or_default();
        match (answer.status, &lookup.version) {
            (404, _) if answer.text(&["data", "metadata", "destroyed"]) == Some("true") => {
                fault!(VaultDeleted, "version {version} of the secret `{path}` has been destroyed")
            }
            (404, _) if stated.is_some() => {
                fault!(VaultDeleted, "version {version} of the secret `{path}` has been deleted")
                    .hint("`vault kv undelete` brings it back")
            }
            (404, Some(wanted)) => fault!(VaultNotFound, "Vault has no version {wanted} of a secret `{path}`"),
            (404, None) => fault!(VaultNotFound, "Vault has no secret `{path}`"),
            _ => self.refusal(answer, path),
        }
    }
}

fn stated_version(answer: &Answer) -> Option<u64> {
    answer.body.at(&["data", "metadata", "version"]).map(Node::text)?.parse().ok()
}

impl Mount {
    /// Version 2 keeps its secrets below `data/`, which the `vault kv` commands leave out and a placeholder may.
    fn data_path(&self, written: &str) -> String {
        match written.strip_prefix(&self.path) {
            Some(name) if self.kv_version == KvVersion::Two && !name.starts_with("data/") => {
                format!("{}data/{name}", self.path)
            }
            _ => written.to_owned(),
        }
    }
}
