//! Reads each secret that placeholders name, once a run.

use std::sync::Arc;

use base::{Result, path};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use yaml::{Dialect, Node, Secrecy};
use zeroize::Zeroizing;

use super::json::parse_keeping_digits;
use super::syntax::Placeholder;
use super::{Backend, Resolver};
use crate::host::{FileKind, SecretOrigin};
use crate::secrets::{SecretMode, Secrets};
use crate::sops::{self, OpenOptions, Secret};

/// A secret, as placeholders name it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lookup {
    pub path: String,
    pub version: Option<String>,
    /// What the resource's annotation says, for a store that cannot tell by itself.
    pub kv_version: Option<KvVersion>,
    /// The one key that is wanted, for a store that keeps each apart.
    pub key: Option<String>,
}

/// The version of a Vault key/value engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum KvVersion {
    One,
    Two,
}

impl KvVersion {
    pub fn parse(text: &str, setting: &str) -> Result<KvVersion> {
        match text {
            "1" => Ok(KvVersion::One),
            "2" => Ok(KvVersion::Two),
            _ => bail!(PlaceholderSetting, "`{setting}` must be 1 or 2"),
        }
    }
}

/// A secret's keys and values.
#[derive(Clone)]
pub struct SecretData {
    /// The text of an object.
    pub json: Zeroizing<String>,
    /// Values that are bytes, which JSON cannot hold.
    pub binary: Vec<(String, Secret)>,
}

impl From<String> for SecretData {
    fn from(json: String) -> SecretData {
        SecretData { json: json.into(), binary: Vec::new() }
    }
}

/// A secret store that takes its credentials from the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CloudStore {
    Aws,
    Gcp,
    Azure,
    Kubernetes,
}

impl CloudStore {
    pub const ALL: [CloudStore; 4] = [CloudStore::Aws, CloudStore::Gcp, CloudStore::Azure, CloudStore::Kubernetes];

    /// As AVP_TYPE gives it.
    pub fn name(self) -> &'static str {
        match self {
            CloudStore::Aws => "awssecretsmanager",
            CloudStore::Gcp => "gcpsecretmanager",
            CloudStore::Azure => "azurekeyvault",
            CloudStore::Kubernetes => "kubernetessecret",
        }
    }
}

pub trait CloudStores: Send + Sync {
    /// As [`SecretStore::read`].
    fn read(&self, store: CloudStore, wanted: &[&Lookup]) -> Vec<Result<SecretData>>;
}

/// Where placeholders find their values.
pub trait SecretStore: Send + Sync {
    /// One answer for each of `wanted`, in order. A run asks for no secret twice, and for as many at once as it
    /// can: those in one of a chart's values documents, or all those in a build's resources.
    fn read(&self, wanted: &[&Lookup]) -> Vec<Result<SecretData>>;
}

pub struct Held {
    /// A map, as it comes back from JSON.
    pub data: Node,
    pub binary: Vec<(String, Secret)>,
    pub secrecy: Secrecy,
}

/// A secret store, and the answers that it has given to one command.
#[derive(Default)]
pub struct Stores {
    store: Option<Arc<dyn SecretStore>>,
    clouds: Option<Arc<dyn CloudStores>>,
    answers: Mutex<FxHashMap<Lookup, Result<SecretData>>>,
}

impl Stores {
    pub fn new(store: Option<Arc<dyn SecretStore>>) -> Stores {
        Stores { store, clouds: None, answers: Mutex::default() }
    }

    #[cfg(feature = "native")]
    pub fn with_clouds(self, clouds: Arc<dyn CloudStores>) -> Stores {
        Stores { clouds: Some(clouds), ..self }
    }

    /// One answer for each of `wanted`, or none if there is no store.
    fn read(&self, backend: &Backend, wanted: &[&Lookup]) -> Vec<Result<SecretData>> {
        // Held throughout, so that a second build waits for these answers and does not ask again.
        let mut answers = self.answers.lock();
        let new: Vec<&Lookup> = wanted.iter().copied().filter(|lookup| !answers.contains_key(lookup)).collect();
        if !new.is_empty() {
            let given = match backend {
                Backend::Cloud(store) => self.clouds.as_ref().map(|clouds| clouds.read(*store, &new)),
                _ => self.store.as_ref().map(|store| store.read(&new)),
            };
            answers.extend(new.iter().copied().cloned().zip(given.unwrap_or_default()));
        }
        wanted.iter().map_while(|lookup| answers.get(lookup).cloned()).collect()
    }
}

/// The secrets that some placeholders name. A failure is kept for [`get`] to report.
pub type Found = FxHashMap<Lookup, Result<Held>>;

pub fn read_all<'a>(resolver: Resolver, placeholders: impl Iterator<Item = &'a Placeholder>) -> Found {
    if resolver.secrets.mode == SecretMode::Redact {
        return Found::default();
    }
    let mut seen = FxHashSet::default();
    let lookups = placeholders.filter_map(|placeholder| lookup_for(resolver, placeholder).ok());
    let lookups: Vec<Lookup> = lookups.filter(|lookup| seen.insert(lookup.clone())).collect();
    let wanted: Vec<&Lookup> = lookups.iter().collect();
    let answers: Vec<Result<Held>> = match &resolver.options.backend {
        Backend::SopsFiles => wanted.iter().map(|lookup| read_sops_file(resolver, lookup)).collect(),
        backend @ (Backend::Store | Backend::Cloud(_)) => {
            let secrecy = resolver.secrets.run.ledger.register(SecretOrigin::Store);
            let hold = |answer: Result<SecretData>| {
                let SecretData { json, binary } = answer?;
                match parse_keeping_digits(json.as_bytes()).filter(Node::is_map) {
                    Some(data) => Ok(Held { data, binary, secrecy }),
                    None => bail!(PlaceholderType, "a secret must be a map of keys to values"),
                }
            };
            resolver.stores.read(backend, &wanted).into_iter().map(hold).collect()
        }
        Backend::Unsupported(_) => Vec::new(),
    };
    lookups.into_iter().zip(answers).collect()
}

pub fn get<'a>(resolver: Resolver, found: &'a Found, placeholder: &Placeholder) -> Result<&'a Held> {
    let lookup = lookup_for(resolver, placeholder)?;
    match (found.get(&lookup), &resolver.options.backend) {
        (Some(answer), _) => answer.as_ref().map_err(Clone::clone),
        (None, Backend::Unsupported(name)) => {
            let clouds = CloudStore::ALL.map(CloudStore::name).join(", ");
            Err(fault!(PlaceholderSetting, "the back end `{name}` is not supported")
                .hint(format!("AVP_TYPE can be one of vault, sops, {clouds}")))
        }
        (None, Backend::Cloud(store)) => {
            Err(fault!(PlaceholderSetting, "the back end `{}` needs the native command", store.name())
                .hint("in the npm package, the hook `placeholders` can read any store"))
        }
        (None, _) => Err(fault!(PlaceholderSetting, "there is no secret store to read `{}` from", lookup.path)
            .hint("set VAULT_ADDR, or AVP_TYPE=sops for SOPS files")),
    }
}

fn lookup_for(resolver: Resolver, placeholder: &Placeholder) -> Result<Lookup> {
    permit(resolver, &placeholder.secret)?;
    let keeps_keys_apart = matches!(resolver.options.backend, Backend::Cloud(CloudStore::Azure));
    if keeps_keys_apart && placeholder.hides_key {
        return Err(fault!(PlaceholderPath, "a `<KEY>` in a secret value is not looked up in Azure Key Vault")
            .note("it may be part of a password, and would be sent in a URL")
            .hint("write it as `<path:VAULT#NAME>`"));
    }
    Ok(Lookup { key: keeps_keys_apart.then(|| placeholder.key.clone()), ..placeholder.secret.clone() })
}

fn permit(resolver: Resolver, lookup: &Lookup) -> Result<()> {
    let climbs = || lookup.path.split('/').any(|segment| segment == "..");
    match &resolver.options.path_rule {
        Some(rule) if !rule.is_match(&lookup.path) || climbs() => {
            Err(fault!(PlaceholderPath, "AVP_PATH_VALIDATION does not allow the path `{}`", lookup.path)
                .note(format!("a path must match `{rule}` and hold no `..`")))
        }
        _ => Ok(()),
    }
}

fn read_sops_file(resolver: Resolver, lookup: &Lookup) -> Result<Held> {
    if lookup.version.is_some() {
        bail!(PlaceholderVersion, "`{}` is a SOPS file, which has no versions", lookup.path);
    }
    let Secrets { run, keys, ignore_mac, .. } = resolver.secrets;
    let file = resolver.boundary.admit(&path::join(&run.files.working_folder(), &lookup.path))?;
    if file.kind == FileKind::Folder {
        bail!(NotAFile, "`{}` is a folder, and a file is needed here", run.files.label(&file.path));
    }
    resolver.boundary.record_file(file.path.clone());
    let options = OpenOptions { verify_mac: !ignore_mac, ..OpenOptions::default() };
    let Some(opened) = sops::open(run, keys, &file.path, &run.files.read(&file.path)?, options)? else {
        bail!(PlaceholderPath, "`{}` is not a SOPS file", lookup.path);
    };
    match opened.documents()?.first() {
        Some(data) if data.is_map() => Ok(Held {
            data: yaml::through_json(data, Dialect::Resource)?,
            binary: Vec::new(),
            secrecy: opened.secrecy(),
        }),
        _ => bail!(PlaceholderPath, "`{}` holds no YAML or JSON map", lookup.path),
    }
}
