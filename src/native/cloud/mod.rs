//! The key services and secret stores of AWS, GCP and Azure, and the Secrets of the cluster that this runs in.
//!
//! Nothing here looks for credentials until a file or a placeholder needs them. Libraries fetch the credentials, through
//! the one HTTP client, and the few calls to each service are made here.

mod aws;
mod azure;
mod client;
mod context;
mod gcp;
mod kubernetes;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use base::Result;
use parking_lot::Mutex;
use zeroize::Zeroizing;

use super::{files, threads};
use crate::secrets::placeholder::{CloudStore, CloudStores, Lookup, SecretData};
use crate::sops::keys::{Effort, Findings};
use crate::sops::{KeyKind, KeyService, Recipient, Secret, WrappedKey};

#[derive(Default)]
pub struct Clouds {
    aws: aws::Aws,
    gcp: gcp::Gcp,
    azure: azure::Azure,
}

impl KeyService for Clouds {
    fn unwrap_key(&self, entry: &WrappedKey, _: Effort, findings: &mut Findings) -> Option<Secret> {
        let (key, wrapped) = (&entry.recipient, entry.ciphertext().trim());
        let unwrapped = match key.kind {
            KeyKind::AwsKms => self.aws.decrypt(key, wrapped),
            KeyKind::GcpKms => self.gcp.decrypt(key, wrapped),
            KeyKind::AzureKeyVault => self.azure.decrypt(key, wrapped),
            _ => return None,
        };
        unwrapped.inspect_err(|fault| findings.add_fault(fault)).ok()
    }

    fn complete_name(&self, key: &Recipient) -> Option<Result<Recipient>> {
        (key.kind == KeyKind::AzureKeyVault).then(|| self.azure.with_version(key))
    }

    fn wrap_key(&self, key: &Recipient, secret: &[u8]) -> Option<Result<String>> {
        match key.kind {
            KeyKind::AwsKms => Some(self.aws.encrypt(key, secret)),
            KeyKind::GcpKms => Some(self.gcp.encrypt(key, secret)),
            KeyKind::AzureKeyVault => Some(self.azure.encrypt(key, secret)),
            _ => None,
        }
    }

    fn places_searched(&self) -> Vec<String> {
        Vec::new()
    }
}

impl CloudStores for Clouds {
    fn read(&self, store: CloudStore, wanted: &[&Lookup]) -> Vec<Result<SecretData>> {
        let answers: Vec<OnceLock<_>> = wanted.iter().map(|_| OnceLock::new()).collect();
        threads::for_each_waiting(wanted.len(), &|index| {
            answers[index].get_or_init(|| match store {
                CloudStore::Aws => self.aws.read_secret(wanted[index]),
                CloudStore::Gcp => self.gcp.read_secret(wanted[index]),
                CloudStore::Azure => self.azure.read_secret(wanted[index]),
                CloudStore::Kubernetes => kubernetes::read_secret(wanted[index]),
            });
        });
        answers.into_iter().filter_map(OnceLock::into_inner).collect()
    }
}

/// Credentials by name, or the failure to get them. One thread fetches each, and the others wait for it.
struct Logins<T>(Mutex<BTreeMap<String, Arc<Mutex<Login<T>>>>>);

type Login<T> = Option<(Instant, Result<T>)>;

/// Each cloud's sources hand out credentials that last longer than this.
const REUSE: Duration = Duration::from_secs(180);

impl<T> Default for Logins<T> {
    fn default() -> Logins<T> {
        Logins(Mutex::default())
    }
}

impl<T: Clone> Logins<T> {
    fn get(&self, name: &str, fetch: impl FnOnce() -> Result<T>) -> Result<T> {
        let slot = self.0.lock().entry(name.to_owned()).or_default().clone();
        let mut login = slot.lock();
        login.take_if(|(since, _)| since.elapsed() > REUSE);
        let fetch = || {
            let outcome = fetch();
            (Instant::now(), outcome)
        };
        login.get_or_insert_with(fetch).1.clone()
    }
}

/// An environment variable. An empty one counts as unset.
fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn read_text(path: &str) -> Result<Zeroizing<String>> {
    let text = yaml::decode_text(files::read(path, || path.to_owned())?);
    text.map(Zeroizing::new).map_err(|_| fault!(CloudCredentials, "`{path}` does not hold text"))
}

/// Whether `text` can stand in a URL's path as one segment: letters, digits and `others`.
fn is_segment(text: &str, others: &str) -> bool {
    !matches!(text, "" | "." | "..") && text.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c))
}

fn binary_secret(values: Vec<(String, Secret)>) -> SecretData {
    SecretData { binary: values, ..SecretData::from("{}".to_owned()) }
}
