//! The function's configuration: an `Overseal` object, a ConfigMap with the same keys, or a `ksops` object.

use std::collections::BTreeMap;

use base::{Fault, Result, path};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use yaml::printed::read_detached;
use yaml::{Entry, Node};

use super::item;
use super::list::ResourceList;
use crate::kustomize::Options;
use crate::kustomize::generate::ksops;
use crate::secrets::SecretMode;
use crate::sops::keys::holds_private_key;

pub const API_VERSION: &str = "overseal.dev/v1alpha1";
pub const KIND: &str = "Overseal";
pub const MODES: [(&str, SecretMode); 4] = [
    ("decrypt", SecretMode::Decrypt),
    ("seal", SecretMode::Seal),
    ("redact", SecretMode::Redact),
    ("keep", SecretMode::Keep),
];

pub const LOAD_ANYWHERE: &str = "LoadRestrictionsNone";

pub const VERIFY: &str = "verifySops";

const FIELDS: [&str; 12] = [
    "path",
    "resources",
    "output",
    "secrets",
    "macOnlyEncrypted",
    VERIFY,
    "loadRestrictor",
    "kubeVersion",
    "apiVersions",
    "files",
    "binaryFiles",
    "keys",
];
/// What kpt calls every ConfigMap that it makes of arguments or of a Kptfile's `configMap`.
const INLINE_NAME: &str = "function-input";

/// File contents by their paths.
pub type Files = BTreeMap<String, Vec<u8>>;

#[derive(Default)]
pub struct Config {
    /// Marks the output.
    pub name: String,
    pub path: Option<String>,
    /// The encrypted files to render, in a package that has no kustomization.
    pub resources: Option<Vec<String>>,
    output: Option<String>,
    pub secrets: Option<SecretMode>,
    pub mac_only_encrypted: bool,
    /// The step renders nothing, and verifies the output of those before it.
    pub verifies: bool,
    pub load_anywhere: bool,
    pub kube_version: String,
    pub api_versions: Vec<String>,
    pub files: Files,
    pub keys: Vec<String>,
    /// The whole object, if it configures ksops.
    pub ksops: Option<Node>,
    /// For messages: the object as `Kind/name`, its file, and the field that holds the settings.
    resource: Option<String>,
    file: Option<String>,
    section: &'static str,
}

pub fn is_overseal(object: &Node) -> bool {
    item::kind(object) == KIND && object.text_at(&["apiVersion"]) == API_VERSION
}

pub fn parse_mode(name: &str) -> Result<SecretMode> {
    let found = MODES.iter().find(|(known, _)| *known == name).map(|(_, mode)| *mode);
    found.ok_or_else(|| {
        fault!(InvalidValue, "the secret mode must be `decrypt`, `seal`, `redact` or `keep`")
            .suggest(name, MODES.map(|(known, _)| known))
    })
}

/// Whether the clean path `relative` stays inside the folder that it starts at.
pub fn stays_inside(relative: &str) -> bool {
    !path::is_absolute(relative) && !path::is_within(relative, "..")
}

impl Config {
    pub fn of_list(list: &ResourceList) -> Result<Config> {
        match list.config.as_ref().filter(|object| !object.is_map() || !object.entries().is_empty()) {
            Some(object) => Config::read(object, item::path(object)),
            None => Ok(Config { name: INLINE_NAME.to_owned(), section: "spec", ..Config::default() }),
        }
    }

    pub fn read(object: &Node, file: Option<&str>) -> Result<Config> {
        let (kind, name) = (item::kind(object), item::name(object));
        let mut config = Config {
            name: if name.is_empty() { INLINE_NAME } else { name }.to_owned(),
            resource: Some(format!("{kind}/{name}")),
            file: file.map(str::to_owned),
            ..Config::default()
        };
        match (object.text_at(&["apiVersion"]), kind) {
            (API_VERSION, KIND) => config.read_section(object, "spec", &[])?,
            ("v1", "ConfigMap") => config.read_section(object, "data", &["immutable"])?,
            _ if ksops::is_ksops(object) => config.ksops = Some(item::as_in_file(object)),
            (api_version, _) => {
                let fault = fault!(UnknownConfig, "`{api_version}` `{kind}` is not a configuration of this function")
                    .hint(format!("use `{API_VERSION}` `{KIND}`, a ConfigMap with the same keys, or a ksops object"));
                return Err(config.locate(fault.in_field("kind")));
            }
        }
        // Several of these in one pipeline must not take each other's output for their own.
        if let Some(path) = config.path.as_deref().filter(|path| config.name == INLINE_NAME && *path != ".") {
            config.name = path.replace('/', "-");
        }
        Ok(config)
    }

    pub fn renders(&self) -> bool {
        self.path.is_some() || self.resources.is_some()
    }

    /// `options` with the settings for builds that this configuration adds.
    pub fn apply(&self, mut options: Options) -> Options {
        options.load_anywhere |= self.load_anywhere;
        if options.helm.kube_version.is_empty() {
            options.helm.kube_version.clone_from(&self.kube_version);
        }
        if options.helm.api_versions.is_empty() {
            options.helm.api_versions.clone_from(&self.api_versions);
        }
        options
    }

    /// The folder that the result replaces.
    pub fn output(&self) -> String {
        path::clean(&self.output.clone().unwrap_or_else(|| format!("rendered/{}", self.name)))
    }

    /// Lays `fault` at one of the settings.
    pub fn blame(&self, fault: Fault, setting: &str) -> Fault {
        self.locate(fault.in_field(format!("{}.{setting}", self.section)))
    }

    /// Lays `fault` at the configuration, unless it has a place.
    pub fn locate(&self, fault: Fault) -> Fault {
        let fault = self.resource.iter().fold(fault, Fault::in_resource);
        self.file.iter().fold(fault, |fault, file| fault.in_file(file))
    }

    fn read_section(&mut self, object: &Node, section: &'static str, ignored: &[&str]) -> Result<()> {
        self.section = section;
        let top = [&["apiVersion", "kind", "metadata", section], ignored].concat();
        if let Some(Entry { key, .. }) = object.entries().iter().find(|entry| !top.contains(&entry.key.text())) {
            let fault = unknown_field(key, &top).note(format!("the settings belong under `{section}`"));
            return Err(self.locate(fault.in_field(shown(key))));
        }
        let Some(settings) = object.get(section).filter(|settings| !settings.is_null()) else { return Ok(()) };
        if !settings.is_map() {
            return Err(self.locate(wrong_type("a map", settings).in_field(section)));
        }
        for Entry { key, value } in settings.entries() {
            self.read_setting(key, value).map_err(|fault| self.blame(fault, shown(key)))?;
        }
        if self.output.is_some() && !self.renders() {
            let fault = fault!(InvalidValue, "`output` is set, but no `path` says what to render");
            return Err(self.blame(fault, "output"));
        } else if self.path.is_some() && self.resources.is_some() {
            return Err(self.blame(fault!(InvalidValue, "`path` and `resources` cannot both be set"), "resources"));
        } else if self.verifies && self.renders() {
            return Err(self.blame(fault!(InvalidValue, "a step either renders or verifies"), VERIFY));
        }
        Ok(())
    }

    fn read_setting(&mut self, key: &Node, value: &Node) -> Result<()> {
        match key.text() {
            known if value.is_null() && FIELDS.contains(&known) => {}
            "path" => self.path = Some(path::clean(string(value)?)),
            "output" => self.output = Some(string(value)?.to_owned()),
            "secrets" => self.secrets = Some(parse_mode(string(value)?)?),
            "loadRestrictor" => match string(value)? {
                rule @ (LOAD_ANYWHERE | "LoadRestrictionsRootOnly") => self.load_anywhere = rule == LOAD_ANYWHERE,
                _ => bail!(InvalidValue, "the rule must be `LoadRestrictionsRootOnly` or `{LOAD_ANYWHERE}`"),
            },
            "files" => self.read_files(value, |text| Some(text.into()))?,
            "binaryFiles" => self.read_files(value, |text| BASE64_STANDARD.decode(text).ok())?,
            "keys" => self.keys = strings(value)?,
            "resources" => self.resources = Some(strings(value)?.iter().map(|file| path::clean(file)).collect()),
            "macOnlyEncrypted" => self.mac_only_encrypted = boolean(value)?,
            VERIFY => self.verifies = boolean(value)?,
            "kubeVersion" => string(value)?.clone_into(&mut self.kube_version),
            "apiVersions" => self.api_versions = strings(value)?,
            _ => return Err(unknown_field(key, &FIELDS)),
        }
        Ok(())
    }

    fn read_files(&mut self, value: &Node, decode: fn(&str) -> Option<Vec<u8>>) -> Result<()> {
        // A ConfigMap's values are strings, so there the map comes as YAML text.
        let parsed = if value.is_scalar() { read_detached(value.text())?.into_iter().next() } else { None };
        let files = parsed.as_ref().unwrap_or(value);
        if !files.is_map() {
            return Err(wrong_type("a map from paths to contents", files));
        }
        for Entry { key, value } in files.entries() {
            let file = path::clean(string(key)?);
            if !stays_inside(&file) {
                bail!(OutsidePackage, "the file `{}` is outside the package", shown(key));
            }
            let content = decode(string(value)?);
            self.files.insert(file, content.ok_or_else(|| fault!(InvalidValue, "`{}` is not base64", shown(key)))?);
        }
        Ok(())
    }
}

fn string(value: &Node) -> Result<&str> {
    if value.is_scalar() { Ok(value.text()) } else { Err(wrong_type("a string", value)) }
}

/// A ConfigMap can hold no list, so one string stands for a list of one.
fn strings(value: &Node) -> Result<Vec<String>> {
    let items = if value.is_seq() { value.items() } else { std::slice::from_ref(value) };
    items.iter().map(|item| string(item).map(str::to_owned)).collect()
}

fn boolean(value: &Node) -> Result<bool> {
    string(value)?.parse().map_err(|_| fault!(InvalidValue, "the value must be `true` or `false`"))
}

fn wrong_type(expected: &str, found: &Node) -> Fault {
    fault!(WrongType, "expected {expected}, but found {}", found.shape())
}

fn unknown_field(key: &Node, known: &[&str]) -> Fault {
    fault!(UnknownField, "the function's configuration has no field `{}`", shown(key))
        .suggest(key.text(), known.iter().copied())
}

/// A slip in indentation makes a field's name of a key.
fn shown(key: &Node) -> &str {
    if holds_private_key(key.text()) { "<a private key>" } else { key.text() }
}
