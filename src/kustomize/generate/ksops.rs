//! The ksops generator, built in.

use std::collections::BTreeMap;

use base::{Context, Pos, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ecow::EcoString;
use serde::Deserialize;
use yaml::{Dialect, Located, Node, Secrecy, Text};
use zeroize::Zeroizing;

use super::godotenv::parse_godotenv;
use crate::host::File;
use crate::kustomize::config::{Pairs, split_file_entry};
use crate::kustomize::load::{Loader, Role};
use crate::model::field::quote_if_ambiguous;
use crate::model::resource::metadata::{self, NEEDS_HASH};
use crate::model::resource::{Resource, resources_from_documents};
use crate::secrets::{SecretMode, Secrets, leave_out_nameless};
use crate::sops::{self, ENVELOPE_START, Opened, Secret};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Config {
    files: Option<Vec<Text>>,
    secret_from: Option<Vec<Located<SecretFrom>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SecretFrom {
    metadata: Metadata,
    r#type: Text,
    files: Vec<Text>,
    binary_files: Vec<Text>,
    envs: Vec<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    name: Text,
    namespace: Text,
    labels: Pairs,
    annotations: Pairs,
}

pub fn is_ksops(config: &Node) -> bool {
    config.text_at(&["apiVersion"]) == "viaduct.ai/v1" && matches!(config.text_at(&["kind"]), "ksops" | "ksops-exec")
}

/// What ksops prints for `config` when it runs in `folder`.
pub fn run_ksops(loader: &Loader, config: &Node) -> Result<Vec<Resource>> {
    // ksops gets the configuration as kustomize prints it, where a plain `yes` has become a string.
    let Config { files, secret_from } = yaml::from_node_lenient(&yaml::through_json(config, Dialect::Resource)?)?;
    if files.is_none() && secret_from.is_none() {
        bail!(at config.pos, BadPluginConfig, "a ksops generator needs `files` or `secretFrom`");
    }
    let mut secrets = loader.secrets();
    if secrets.mode == SecretMode::Keep && loader.options.ksops_always_decrypts {
        secrets.mode = SecretMode::Decrypt;
    }
    let (run, files, secret_from) = (loader.run, files.unwrap_or_default(), secret_from.unwrap_or_default());
    let listed = run.map_parallel(&files, |entry| resources_in(loader, secrets, entry).via(entry.pos));
    let made = run.map_parallel(&secret_from, |entry| Ok(vec![make_secret(loader, secrets, entry)?]));
    Ok(listed.into_iter().chain(made).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

fn read(loader: &Loader, entry: &Text, role: Role) -> Result<File> {
    let file = loader.read_unrestricted(entry, loader.find(entry)?, role)?;
    if !sops::is_encrypted(&file.path, &file.bytes) {
        let fault = fault!(at entry.pos, SopsNotEncrypted, "`{}` is not a SOPS file", loader.label(&file.path));
        return Err(fault.note("ksops reads only encrypted files").hint("encrypt it with `overseal encrypt -i`"));
    }
    Ok(file)
}

fn resources_in(loader: &Loader, secrets: Secrets, entry: &Text) -> Result<Vec<Resource>> {
    let mut documents = secrets.documents(read(loader, entry, Role::Resource)?)?;
    for root in &mut documents {
        // In a file that stays encrypted, this could be read as neither true nor false.
        if metadata::annotation(root, NEEDS_HASH).is_some_and(|value| value.text().starts_with(ENVELOPE_START)) {
            metadata::remove_annotation(root, NEEDS_HASH);
        }
    }
    resources_from_documents(documents)
}

/// A file of `secretFrom`: decrypted, or as it is where the mode keeps it.
struct Content {
    path: String,
    bytes: Secret,
    opened: Option<Opened>,
}

impl Content {
    fn read(loader: &Loader, secrets: Secrets, entry: &Text) -> Result<Content> {
        let file = read(loader, entry, Role::GeneratorData)?;
        let opened = secrets.open(&file).via(entry.pos)?;
        let bytes = opened.as_ref().map_or(Ok(Zeroizing::new(file.bytes)), Opened::bytes).via(entry.pos)?;
        Ok(Content { path: file.path, bytes, opened })
    }

    fn value(&self, text: &str, pos: Pos) -> Node {
        let secrecy = self.opened.as_ref().map_or(Secrecy::CLEAR, Opened::secrecy);
        quote_if_ambiguous(Node::string(text, pos).with_secrecy(secrecy))
    }
}

type Values = BTreeMap<EcoString, Node>;

fn make_secret(loader: &Loader, secrets: Secrets, entry: &Located<SecretFrom>) -> Result<Resource> {
    let (mut string_data, mut data) = (Values::new(), Values::new());
    for source in &entry.files {
        let (key, path) = split_file_entry(source)?;
        let content = Content::read(loader, secrets, &path)?;
        if str::from_utf8(&content.bytes).is_err() {
            let warning = fault!(at source.pos, InvalidSecret, "`{key}` is not UTF-8 text, so `stringData` garbles it");
            loader.run.warn(warning.hint("list the file under `binaryFiles`"));
        }
        string_data.insert(key.into(), content.value(&yaml::replace_invalid_bytes(&content.bytes), source.pos));
    }
    for source in &entry.binary_files {
        let (key, path) = split_file_entry(source)?;
        let content = Content::read(loader, secrets, &path)?;
        data.insert(key.into(), content.value(&Zeroizing::new(STANDARD.encode(&*content.bytes)), source.pos));
    }
    entry.envs.iter().try_for_each(|env| add_variables(loader, secrets, env, &mut string_data).via(env.pos))?;

    let (pos, about) = (entry.pos, &entry.metadata);
    let text = |text: &Text| (!text.is_empty()).then(|| quote_if_ambiguous(text.node()));
    let map = |values: Values| (!values.is_empty()).then(|| Node::map(values, pos));
    let pairs = |pairs: &Pairs| {
        let fields = pairs.iter().map(|(key, text)| (key.clone(), metadata::as_text(&text.node())));
        (!pairs.is_empty()).then(|| Node::map(fields, pos))
    };
    let present = |fields: &[(&str, Option<Node>)]| {
        Node::map(fields.iter().filter_map(|(key, value)| Some((*key, value.clone()?))), pos)
    };
    let metadata = present(&[
        ("name", text(&about.name)),
        ("namespace", text(&about.namespace)),
        ("labels", pairs(&about.labels)),
        ("annotations", pairs(&about.annotations)),
    ]);
    Resource::new(present(&[
        ("apiVersion", Some(Node::string("v1", pos))),
        ("kind", Some(Node::string("Secret", pos))),
        ("metadata", Some(metadata)),
        ("type", text(&entry.r#type)),
        ("data", map(data)),
        ("stringData", map(string_data)),
    ]))
}

fn add_variables(loader: &Loader, secrets: Secrets, env: &Text, values: &mut Values) -> Result<()> {
    let content = Content::read(loader, secrets, env)?;
    let text = Zeroizing::new(yaml::replace_invalid_bytes(&content.bytes));
    if leave_out_nameless(secrets, &content.path, &text) {
        return Ok(());
    }
    let variables = parse_godotenv(&text).map_err(|fault| fault.in_file(&content.path))?;
    for (name, value) in &variables {
        let pos = content.opened.as_ref().map_or(Pos::NONE, |opened| opened.position_of_key(name));
        values.insert(name.into(), content.value(value, pos.or(env.pos)));
    }
    Ok(())
}
