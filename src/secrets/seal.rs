//! Encrypts finished resources again, each as a SOPS document of its own.

use crate::model::resource::secret::secret_key;
use std::collections::BTreeSet;
use std::sync::Arc;
use yaml::KeyIndex;

use base::{Context, Result};
use ecow::EcoString;
use rustc_hash::FxHashMap;
use yaml::printed::{as_printed, canonical};
use yaml::{Dialect, Node, Value};

use super::sealing_keys::KeyChooser;
use super::{IDENTITY, LAST_APPLIED, SECTIONS, Secrets, holds_secret, is_blank, is_encrypted, is_secret};
use crate::host::Run;
use crate::model::resource::{Resource, StepKind, metadata};
use crate::sops::{self, EncryptedFile, FileKeys, OpenOptions, Rule, RuleKind, Scope};

/// A SOPS rule goes by keys at any depth, so it cannot name these and leave a resource's identity clear.
const CLEAR_KEYS: [&str; 6] = ["apiVersion", "kind", "metadata", "name", "namespace", "type"];

/// All that a sealed document is made of.
#[derive(Clone)]
pub struct Sealing {
    clear: Node,
    keys: Arc<FileKeys>,
    scope: Scope,
}

/// What each sealed resource was made of, by the MAC of its document.
pub type Sealings = FxHashMap<EcoString, Sealing>;

/// Seals the resources that `is_wanted`, by the `.sops.yaml` in or above `folder`.
pub fn apply(
    secrets: Secrets,
    folder: &str,
    resources: &mut [Resource],
    is_wanted: impl Fn(&Node) -> bool,
) -> Result<Sealings> {
    let mut wanted: Vec<&mut Resource> = resources.iter_mut().filter(|resource| is_wanted(resource.root())).collect();
    let chooser = KeyChooser::new(secrets, folder);
    let sealed = secrets.run.map_parallel(&wanted, |resource| {
        let scope = scope_of(resource)?;
        let sealing = Sealing { clear: resource.root().clone(), keys: chooser.keys_for(resource)?, scope };
        Ok((sealing.encrypt(secrets.run)?, sealing))
    });
    let mut sealings = Sealings::default();
    for (resource, sealed) in wanted.iter_mut().zip(sealed) {
        replace(resource, sealed.map(|(document, sealing)| remember(&mut sealings, document, sealing)))?;
    }
    Ok(sealings)
}

fn remember(sealings: &mut Sealings, document: Node, sealing: Sealing) -> Node {
    sealings.insert(mac(&document).into(), sealing);
    document
}

fn mac(document: &Node) -> &str {
    document.text_at(&["sops", "mac"])
}

fn replace(resource: &mut Resource, document: Result<Node>) -> Result<()> {
    let pos = resource.pos();
    resource.edit(StepKind::Output.at(pos), |root| {
        *root = document?.with_pos(pos);
        Ok(())
    })
}

impl Sealing {
    fn encrypt(&self, run: &Run) -> Result<Node> {
        // The MAC must cover the values as they will be printed, and in that order.
        let mut clear = as_printed(&self.clear)?;
        copy_marks(&yaml::through_json(&self.clear, Dialect::Resource)?, &mut clear)?;
        sops::encrypt_node(run, &clear, &self.keys, &self.scope)
    }

    /// Whether `earlier` is a sound SOPS document that this sealing could have made.
    fn is_met_by(&self, Secrets { run, keys, .. }: Secrets, earlier: &Node) -> Result<bool> {
        let Some(file) = EncryptedFile::from_nodes(run, "/", std::slice::from_ref(earlier))? else {
            return Ok(false);
        };
        let settings = |scope: &Scope| (scope.rule.kind, scope.rule.pattern.clone(), scope.mac_only_encrypted);
        if file.recipients() != self.keys.recipients() || settings(file.scope()) != settings(&self.scope) {
            return Ok(false);
        }
        match &file.open(run, keys, OpenOptions::default())?.documents()?[..] {
            [clear] => Ok(canonical(clear)? == canonical(&self.clear)?),
            _ => Ok(false),
        }
    }
}

/// With the marks in place, encryption refuses to leave a secret value clear.
fn copy_marks(from: &Node, to: &mut Node) -> Result<()> {
    (to.pos, to.secrecy) = (from.pos, from.secrecy);
    match to.value_mut() {
        Value::Scalar { .. } => Ok(()),
        Value::Seq { items, .. } => from.items().iter().zip(items.make_mut()).try_for_each(|(a, b)| copy_marks(a, b)),
        Value::Map { entries, .. } => {
            let keys = KeyIndex::new(from);
            entries.make_mut().iter_mut().try_for_each(|entry| {
                let changed = || fault!(at from.pos, CannotSeal, "a key of this map changes when it is printed");
                copy_marks(keys.get(entry.key.text()).ok_or_else(changed)?, &mut entry.value)
            })
        }
    }
}

/// The rule that encrypts a Secret's values and every secret value, and little else.
fn scope_of(resource: &Resource) -> Result<Scope> {
    let root = yaml::through_json(resource.root(), Dialect::Resource)?;
    if is_encrypted(&root) {
        let fault = fault!(CannotSeal, "a secret value was copied into {}, which stays encrypted", resource.describe());
        return Err(fault.hint("put the value into its file with `overseal edit`"));
    }
    for path in IDENTITY.into_iter().chain([&["type"][..]]) {
        if let Some(field) = root.at(path).filter(|field| holds_secret(field)) {
            let (subject, path) = (resource.describe(), path.join("."));
            let fault = fault!(at field.pos, CannotSeal, "`{path}` of {subject} holds a secret value");
            return Err(fault.in_field(path).note("that field stays clear in sealed output"));
        }
    }
    if let Some(key) = secret_key(resource.root()) {
        let fault = fault!(at key.pos, CannotSeal, "this key may hold a secret value, and SOPS leaves keys clear");
        return Err(fault.hint("a line of an env file, or a literal, must have the form `KEY=value`"));
    }
    let mut keys = BTreeSet::new();
    if is_secret(&root) {
        keys.extend(SECTIONS.map(EcoString::from));
        keys.extend(metadata::annotation(&root, LAST_APPLIED).map(|_| LAST_APPLIED.into()));
    }
    choose_keys(&root, None, &mut keys)?;
    let keys: Vec<String> = keys.iter().map(|key| base::regex::escape(key)).collect();
    let rule = Rule::new(RuleKind::EncryptedRegex, &format!("^({})$", keys.join("|"))).at(root.pos)?;
    Ok(Scope { rule, mac_only_encrypted: false })
}

/// Adds, for each secret value that `keys` do not cover yet, the nearest key above it that a rule may name.
fn choose_keys(node: &Node, nearest: Option<&Node>, keys: &mut BTreeSet<EcoString>) -> Result<()> {
    if node.secrecy.is_secret() && !is_blank(node) {
        let Some(key) = nearest else {
            bail!(at node.pos, CannotSeal, "this secret value is in a field that stays clear in sealed output");
        };
        keys.insert(key.shared_text());
    }
    node.items().iter().try_for_each(|item| choose_keys(item, nearest, keys))?;
    for entry in node.entries() {
        if !keys.contains(entry.key.text()) {
            let own = Some(&entry.key).filter(|key| !CLEAR_KEYS.contains(&key.text()));
            choose_keys(&entry.value, own.or(nearest), keys)?;
        }
    }
    Ok(())
}

/// Edits a finished resource. A sealed one is sealed again, since its MAC covers clear values unless `mac_only_encrypted`.
pub fn amend(
    run: &Run,
    sealings: &mut Sealings,
    resource: &mut Resource,
    mac_only_encrypted: bool,
    edit: &dyn Fn(&mut Node),
) -> Result<()> {
    let amended = match sealings.get(mac(resource.root())).cloned() {
        Some(mut sealing) => {
            edit(&mut sealing.clear);
            sealing.scope.mac_only_encrypted = mac_only_encrypted;
            sealing.encrypt(run).map(|document| remember(sealings, document, sealing))
        }
        None if is_encrypted(resource.root()) => return Ok(()),
        None => {
            let mut root = resource.root().clone();
            edit(&mut root);
            Ok(root)
        }
    };
    replace(resource, amended)
}

/// Gives each encrypted value of `fresh` the ciphertext that `earlier` has in the same place.
fn copy_ciphertext(earlier: &Node, fresh: &mut Node) {
    if fresh.text().starts_with(sops::ENVELOPE_START) {
        *fresh = earlier.clone();
    } else if let Some(items) = fresh.items_mut() {
        earlier.items().iter().zip(items.make_mut()).for_each(|(old, new)| copy_ciphertext(old, new));
    } else if let Some(entries) = fresh.entries_mut() {
        let keys = KeyIndex::new(earlier);
        for entry in entries.make_mut() {
            if let Some(old) = keys.get(entry.key.text()) {
                copy_ciphertext(old, &mut entry.value);
            }
        }
    }
}

/// Puts `earlier` in place of a sealed resource if it has the same clear text and recipients, so that version
/// control shows no change. One that is damaged, or that no key opens, counts as changed.
pub fn keep_if_unchanged(
    secrets: Secrets,
    sealings: &mut Sealings,
    resource: &mut Resource,
    earlier: &Node,
) -> Result<()> {
    let Some(sealing) = sealings.get(mac(resource.root())).cloned() else { return Ok(()) };
    // A host adds annotations of its own. If one that was sealed goes with them, the MAC fails.
    let mut earlier = earlier.clone();
    if let Some(block) = earlier.get("sops").filter(|_| sealing.scope.mac_only_encrypted) {
        // Another tool may have changed the clear fields since, which this MAC allows.
        let mut fresh = resource.root().clone();
        copy_ciphertext(&earlier, &mut fresh);
        fresh.set("sops", block.clone());
        earlier = fresh;
    }
    if let Some(annotations) = earlier.at_mut(&["metadata", "annotations"]).and_then(Node::entries_mut) {
        annotations.retain(|entry| metadata::annotation(&sealing.clear, entry.key.text()).is_some());
        if annotations.is_empty() {
            earlier.get_mut("metadata").and_then(|metadata| metadata.remove("annotations"));
        }
    }
    match as_printed(&earlier) {
        Ok(earlier) if sealing.is_met_by(secrets, &earlier).unwrap_or(false) => {
            replace(resource, Ok(remember(sealings, earlier, sealing)))
        }
        _ => Ok(()),
    }
}
