//! Warns of a Secret that the API server would reject. No warning shows a value.

use crate::model::resource::secret::is_valid_key;
use std::collections::BTreeMap;

use base::go::decode_base64;
use base::{Code, Fault};
use serde::de::IgnoredAny;
use yaml::{Entry, Node, Tag, is_redacted};
use zeroize::Zeroizing;

use super::{SECTIONS, Secrets, holds_decrypted, is_encrypted};
use crate::model::resource::{Resource, is_dns_subdomain, metadata};
use crate::secrets::SecretMode;
use crate::sops::{ENVELOPE_START, Secret};

const MAX_SECRET_BYTES: usize = 1 << 20;
const ACCOUNT_NAME: &str = "kubernetes.io/service-account.name";

pub fn check(secrets: Secrets, lacks_files: bool, resource: &Resource) {
    if !resource.id().is_core("Secret") {
        return;
    }
    let mut checker = Checker { secrets, lacks_files, resource, values: BTreeMap::new() };
    checker.metadata();
    SECTIONS.iter().for_each(|section| checker.section(section));
    checker.size();
    checker.keys_of_type();
}

struct Checker<'a> {
    secrets: Secrets<'a>,
    /// A file that was left out may hold the keys that seem to be missing.
    lacks_files: bool,
    resource: &'a Resource,
    /// As the server would store them.
    values: BTreeMap<&'a str, Stored<'a>>,
}

struct Stored<'a> {
    section: &'static str,
    node: &'a Node,
    /// `None` where they are unknown.
    bytes: Option<Secret>,
}

fn is_string_or_null(node: &Node) -> bool {
    node.is_scalar() && !matches!(node.resolved_tag(), Tag::Bool | Tag::Int | Tag::Float)
}

impl<'a> Checker<'a> {
    fn warn(&self, node: &Node, field: &str, problem: &str, hint: &str) {
        let subject = self.resource.describe();
        let warning = Fault::new(Code::InvalidSecret, format!("`{field}` of {subject} {problem}"));
        let warning = warning.at(node.pos.or(self.resource.pos())).in_resource(subject).in_field(field);
        self.secrets.run.warn(warning.hint(hint));
    }

    /// Whether the text is not yet what the server will see: a marker, an envelope, or a variable for Flux.
    fn is_unknown(&self, node: &Node) -> bool {
        (self.secrets.mode == SecretMode::Redact && self.is_marker(node))
            || (is_encrypted(self.resource.root()) && node.text().starts_with(ENVELOPE_START))
            || node.text().contains("${")
    }

    /// A generator may have encoded the marker, or the file that holds it.
    fn is_marker(&self, node: &Node) -> bool {
        is_redacted(node) || (node.is_scalar() && holds_decrypted(self.secrets.run, node))
    }

    fn metadata(&self) {
        let root = self.resource.root();
        if let Some(name) = root.at(&["metadata", "name"]).filter(|name| !self.is_unknown(name))
            && !is_dns_subdomain(name.text())
        {
            let hint = "use at most 253 lower-case letters, digits, `-` and `.`, with a letter or digit at each end";
            self.warn(name, "metadata.name", "is not a valid name", hint);
        }
        let labels = root.at(&["metadata", "labels"]).map_or(&[][..], Node::entries);
        for Entry { key, value } in labels.iter().filter(|label| !is_string_or_null(&label.value)) {
            self.warn(value, &format!("metadata.labels.{}", key.shown()), "is not a string", "put it in quotes");
        }
    }

    fn section(&mut self, section: &'static str) {
        let Some(map) = self.resource.root().get(section).filter(|map| !map.is_null()) else { return };
        if !map.is_map() && !self.is_unknown(map) {
            self.warn(map, section, &format!("is {}, not a map", map.shape()), "write it as `key: value` lines");
        }
        for Entry { key, value } in map.entries() {
            let field = || format!("{section}.{}", key.shown());
            if !is_valid_key(key.text()) && !self.is_unknown(key) {
                let hint = "use at most 253 letters, digits, `-`, `_` and `.`, and no `..` at the start";
                self.warn(key, &field(), "is not a valid key", hint);
            }
            let bytes = if self.is_unknown(value) {
                None
            } else if !is_string_or_null(value) {
                self.warn(value, &field(), "is not a string", "put it in quotes");
                None
            } else if value.is_null() {
                Some(Secret::default())
            } else if section == "stringData" {
                Some(Zeroizing::new(value.text().into()))
            } else {
                decode_base64(value.text()).or_else(|| {
                    let hint = "encode it with padding and no spaces, or move it to `stringData`";
                    self.warn(value, &field(), "is not valid base64", hint);
                    None
                })
            };
            self.values.insert(key.text(), Stored { section, node: value, bytes });
        }
    }

    fn size(&self) {
        let size = |stored: &Stored| stored.bytes.as_ref().map_or(0, |bytes| bytes.len());
        if self.values.values().map(size).sum::<usize>() > MAX_SECRET_BYTES
            && let Some((key, largest)) = self.values.iter().max_by_key(|(_, stored)| size(stored))
        {
            let field = format!("{}.{key}", largest.section);
            self.warn(largest.node, &field, "takes the Secret past the limit of 1 MiB", "split the Secret");
        }
    }

    fn keys_of_type(&self) {
        let root = self.resource.root();
        let Some(kind) = root.get("type") else { return };
        let require = |is_met: bool, what: &str| {
            if !is_met && !self.lacks_files {
                self.warn(kind, "type", &format!("requires {what}"), "add it, or use the type `Opaque`");
            }
        };
        let has = |key: &str| self.values.contains_key(key);
        match kind.text().strip_prefix("kubernetes.io/").unwrap_or_default() {
            "tls" => ["tls.crt", "tls.key"].iter().for_each(|key| require(has(key), &format!("the key `{key}`"))),
            "basic-auth" => require(has("username") || has("password"), "the key `username` or `password`"),
            "ssh-auth" => {
                let is_filled = |stored: &Stored| stored.bytes.as_ref().is_none_or(|bytes| !bytes.is_empty());
                require(self.values.get("ssh-privatekey").is_some_and(is_filled), "a value for `ssh-privatekey`");
            }
            "service-account-token" => {
                let name = metadata::annotation(root, ACCOUNT_NAME).map_or("", Node::text);
                require(!name.is_empty(), &format!("the annotation `{ACCOUNT_NAME}`"));
            }
            docker @ ("dockerconfigjson" | "dockercfg") => {
                let key = format!(".{docker}");
                require(has(&key), &format!("the key `{key}`"));
                self.json_object(&key);
            }
            _ => {}
        }
    }

    fn json_object(&self, key: &str) {
        let Some(Stored { section, node, bytes: Some(bytes) }) = self.values.get(key) else { return };
        let is_object = matches!(bytes.trim_ascii(), [b'{', ..] | b"null");
        if !is_object || serde_json::from_slice::<IgnoredAny>(bytes).is_err() {
            self.warn(node, &format!("{section}.{key}"), "is not a JSON object", "give it a Docker configuration file");
        }
    }
}
