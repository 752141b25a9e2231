//! Reads each secret that placeholders name, once a session.

use std::sync::Arc;

use base::{Result, path};
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::{FxHashMap, FxHashSet};
use yaml::{Dialect, Node, Secrecy, Text};
use zeroize::Zeroizing;

use super::Backend;
use super::modifier::parse_json;
use super::syntax::Placeholder;
use crate::host::SecretOrigin;
use crate::kustomize::SecretMode;
use crate::kustomize::load::{Folder, Role};
use crate::sops::{self, OpenOptions};

/// A secret, as placeholders name it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lookup {
    pub path: String,
    pub version: Option<String>,
    /// What the resource's annotation says, for a store that cannot tell by itself.
    pub kv_version: Option<KvVersion>,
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

/// A secret's keys and values, as the text of a JSON object.
pub type SecretData = Zeroizing<String>;

/// Where placeholders find their values.
pub trait SecretStore: Sync {
    /// One answer for each of `wanted`, in order. A session asks for no secret twice, and for as many at once as it
    /// can: those in one of a chart's values documents, or all those in a build's resources.
    fn read(&self, wanted: &[&Lookup]) -> Vec<Result<SecretData>>;
}

pub struct Held {
    /// A map, as it comes back from JSON.
    pub data: Node,
    pub secrecy: Secrecy,
}

/// The secrets that one session has read.
#[derive(Default)]
pub struct State(Mutex<FxHashMap<Lookup, Result<Arc<Held>>>>);

impl State {
    fn known(&self) -> MutexGuard<'_, FxHashMap<Lookup, Result<Arc<Held>>>> {
        self.0.lock()
    }
}

/// Reads the secrets of `placeholders`. A failure is kept for [`get`] to report.
pub fn read_ahead<'a>(folder: &Folder, placeholders: impl Iterator<Item = &'a Placeholder>) {
    if folder.options.secrets == SecretMode::Redact {
        return;
    }
    let session = folder.session;
    // Held throughout, so that a second build waits for these answers and does not ask again.
    let mut known = session.placeholders.known();
    let mut seen = FxHashSet::default();
    let is_new =
        |lookup: &&'a Lookup| !known.contains_key(lookup) && seen.insert(*lookup) && permit(folder, lookup).is_ok();
    let wanted: Vec<&Lookup> = placeholders.map(|placeholder| &placeholder.secret).filter(is_new).collect();
    let answers: Vec<Result<Held>> = match (&folder.options.placeholders.backend, session.world.secret_store()) {
        (Backend::SopsFiles, _) => wanted.iter().map(|lookup| read_sops_file(folder, lookup)).collect(),
        (Backend::Store, Some(store)) if !wanted.is_empty() => {
            let secrecy = session.ledger.register(SecretOrigin::Store);
            let hold = |answer: Result<SecretData>| match parse_json(answer?.as_bytes()).filter(Node::is_map) {
                Some(data) => Ok(Held { data, secrecy }),
                None => bail!(PlaceholderType, "a secret must be a map of keys to values"),
            };
            store.read(&wanted).into_iter().map(hold).collect()
        }
        _ => Vec::new(),
    };
    known.extend(wanted.into_iter().cloned().zip(answers.into_iter().map(|answer| answer.map(Arc::new))));
}

/// What [`read_ahead`] got.
pub fn get(folder: &Folder, lookup: &Lookup) -> Result<Arc<Held>> {
    permit(folder, lookup)?;
    let answer = folder.session.placeholders.known().get(lookup).cloned();
    answer.unwrap_or_else(|| match &folder.options.placeholders.backend {
        Backend::Unsupported(name) => Err(fault!(PlaceholderSetting, "the back end `{name}` is not supported")
            .hint("AVP_TYPE can be `vault` or `sops`")),
        _ => Err(fault!(PlaceholderSetting, "there is no secret store to read `{}` from", lookup.path)
            .hint("set VAULT_ADDR, or AVP_TYPE=sops for SOPS files")),
    })
}

fn permit(folder: &Folder, lookup: &Lookup) -> Result<()> {
    let climbs = || lookup.path.split('/').any(|segment| segment == "..");
    match &folder.options.placeholders.path_rule {
        Some(rule) if !rule.is_match(&lookup.path) || climbs() => {
            Err(fault!(PlaceholderPath, "AVP_PATH_VALIDATION does not allow the path `{}`", lookup.path)
                .note(format!("a path must match `{rule}` and hold no `..`")))
        }
        _ => Ok(()),
    }
}

fn read_sops_file(folder: &Folder, lookup: &Lookup) -> Result<Held> {
    if lookup.version.is_some() {
        bail!(PlaceholderVersion, "`{}` is a SOPS file, which has no versions", lookup.path);
    }
    let entry =
        Text { text: path::join(&folder.session.world.working_folder(), &lookup.path).into(), ..Text::default() };
    let file = folder.read_unrestricted(&entry, folder.find(&entry)?, Role::Configuration)?;
    let options = OpenOptions { verify_mac: !folder.options.ignore_mac, ..OpenOptions::default() };
    let Some(opened) = sops::open(folder.session, &file.path, &file.bytes, options)? else {
        bail!(PlaceholderPath, "`{}` is no SOPS file", lookup.path);
    };
    match opened.documents()?.first() {
        Some(data) if data.is_map() => {
            Ok(Held { data: yaml::through_json(data, Dialect::Resource)?, secrecy: opened.secrecy() })
        }
        _ => bail!(PlaceholderPath, "`{}` holds no YAML or JSON map", lookup.path),
    }
}
