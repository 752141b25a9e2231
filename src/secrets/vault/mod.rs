//! HashiCorp Vault: secrets for placeholders, and the transit engine for the keys of SOPS files.

mod client;
mod kv;
mod login;
mod settings;

use std::sync::OnceLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use serde_json::{Value, json};
use zeroize::Zeroizing;

use crate::sops::keys::{Effort, Findings};
use crate::sops::{KeyKind, KeyService, Recipient};

#[cfg(feature = "native")]
pub use login::SERVICE_ACCOUNT_TOKEN;
pub use settings::Settings;

use base::{Fault, Result};

use crate::remote::Url;
use crate::remote::http::Http;
use crate::secrets::placeholder::{KvVersion, Lookup, SecretData, SecretStore};
use crate::sops::{Secret, WrappedKey};
use client::{Answer, Client, escaped};

/// Reads a file that holds a token. One that is missing gives the code `FileNotFound`.
pub type ReadFile<'a> = &'a (dyn Fn(&str) -> Result<Vec<u8>> + Send + Sync);

/// It checks its settings and logs in when it is first needed.
pub struct Vault<'a> {
    settings: Settings,
    http: &'a dyn Http,
    read_file: ReadFile<'a>,
    connection: OnceLock<Result<Connection<'a>>>,
}

struct Connection<'a> {
    client: Client<'a>,
    token: Zeroizing<String>,
    mounts: Mutex<Vec<Mount>>,
}

/// Where a secrets engine is enabled.
#[derive(Clone)]
struct Mount {
    /// With a final slash.
    path: String,
    engine: String,
    /// Any other engine answers as version 1 does.
    kv_version: KvVersion,
}

impl<'a> Vault<'a> {
    pub fn new(settings: Settings, http: &'a dyn Http, read_file: ReadFile<'a>) -> Vault<'a> {
        Vault { settings, http, read_file, connection: OnceLock::new() }
    }

    fn connection(&self) -> Result<&Connection<'a>> {
        let connect = || {
            let client = Client::new(&self.settings, self.http)?;
            Ok(Connection {
                token: login::token(&client, &self.settings, self.read_file)?,
                client,
                mounts: Mutex::default(),
            })
        };
        self.connection.get_or_init(connect).as_ref().map_err(Clone::clone)
    }

    /// Anyone who can write a SOPS file or a rule chooses the address in it, so the token never follows that address.
    fn call_transit(&self, key: &Recipient, operation: &str, body: &Value, field: &str) -> Result<Zeroizing<String>> {
        let [address, engine, name] = key.vault_parts()?;
        let (named, engine) = (Url::parse(address)?, engine.trim_matches('/'));
        let configured = self.settings.get("VAULT_ADDR").and_then(|address| Url::parse(address).ok());
        if !configured.is_some_and(|ours| ours.is_on_server_of(&named) && ours.segments() == named.segments()) {
            bail!(VaultAddress, "Vault at `{named}` was not asked, because VAULT_ADDR does not name it");
        }
        let (connection, path) = (self.connection()?, format!("{engine}/{operation}/{name}"));
        // To any other engine, this request could be a write.
        if connection.mount_of(&path)?.is_some_and(|mount| mount.engine != "transit") || name.contains('/') {
            bail!(VaultFailed, "`{engine}/keys/{name}` is not a key of a transit engine");
        }
        let answer = connection.call(&escaped(&path)?, Some(body))?;
        let text = answer.text(&["data", field]).ok_or_else(|| connection.refusal(&answer, &path))?;
        Ok(text.to_owned().into())
    }
}

impl KeyService for Vault<'_> {
    fn unwrap_key(&self, entry: &WrappedKey, _: Effort, findings: &mut Findings) -> Option<Secret> {
        if entry.recipient.kind != KeyKind::Vault {
            return None;
        }
        let body = json!({"ciphertext": entry.ciphertext()});
        let plaintext = self.call_transit(&entry.recipient, "decrypt", &body, "plaintext");
        let plaintext = plaintext.inspect_err(|fault| findings.add_fault(fault)).ok()?;
        BASE64_STANDARD.decode(&*plaintext).ok().map(Secret::from)
    }

    fn wrap_key(&self, recipient: &Recipient, secret: &[u8]) -> Option<Result<String>> {
        (recipient.kind == KeyKind::Vault).then(|| {
            let body = json!({"plaintext": BASE64_STANDARD.encode(secret)});
            Ok(self.call_transit(recipient, "encrypt", &body, "ciphertext")?.to_string())
        })
    }

    fn places_searched(&self) -> Vec<String> {
        Vec::new()
    }
}

impl SecretStore for Vault<'_> {
    fn read(&self, wanted: &[&Lookup]) -> Vec<Result<SecretData>> {
        let read = |lookup: &&Lookup| {
            let stated =
                self.settings.get("AVP_KV_VERSION").map(|text| KvVersion::parse(text, "AVP_KV_VERSION")).transpose()?;
            self.connection()?.read_secret(lookup, stated)
        };
        wanted.iter().map(read).collect()
    }
}

impl Connection<'_> {
    fn call(&self, path: &str, body: Option<&Value>) -> Result<Answer> {
        self.client.call(path, Some(&self.token), body)
    }

    /// Vault tells this to any token that may do something in the mount.
    fn mount_of(&self, path: &str) -> Result<Option<Mount>> {
        let mut mounts = self.mounts.lock();
        if let Some(known) = mounts.iter().find(|mount| path.starts_with(&mount.path)) {
            return Ok(Some(known.clone()));
        }
        let answer = self.call(&format!("sys/internal/ui/mounts/{}", escaped(path)?), None)?;
        let is_version_2 = answer.text(&["data", "options", "version"]) == Some("2");
        let mount = answer.text(&["data", "path"]).zip(answer.text(&["data", "type"])).map(|(path, engine)| Mount {
            path: path.to_owned(),
            engine: engine.to_owned(),
            kv_version: if is_version_2 { KvVersion::Two } else { KvVersion::One },
        });
        mounts.extend(mount.clone());
        Ok(mount)
    }

    fn refusal(&self, answer: &Answer, path: &str) -> Fault {
        let (address, reason) = (&self.client.address, answer.reason().replace(self.token.as_str(), "<secret>"));
        match answer.status {
            403 if reason.contains("invalid token") => {
                fault!(VaultLogin, "Vault at `{address}` does not accept the token: it is wrong or has expired")
            }
            403 => fault!(VaultDenied, "Vault denies access to `{path}`")
                .hint("check the path, and that a policy of this login allows it"),
            _ => fault!(VaultFailed, "Vault at `{address}` fails for `{path}` ({reason})"),
        }
    }
}
