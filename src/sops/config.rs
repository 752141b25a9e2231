//! `.sops.yaml`: who new files are encrypted to, and how they are laid out.

use base::regex::Regex;
use base::{Code, Context, Pos, Provenance, Result, path};
use serde::Deserialize;
use yaml::Node;

use super::recipients::{AwsOptions, KeyKind, Recipient, Recipients};
use super::scope::{self, Scope};
use super::store::Indents;
use super::wrapping::{aws_key_name, azure_key_name, read_threshold};
use crate::host::{FileKind, Run};

const FILE_NAME: &str = ".sops.yaml";

pub struct Config {
    pub path: String,
    pub indents: Indents,
    rules: Vec<Candidate>,
}

/// As for sops, a fault in a rule counts only for the files that reach it.
struct Candidate {
    path_regex: Option<Result<Regex>>,
    rule: Result<CreationRule>,
}

#[derive(Clone)]
pub struct CreationRule {
    pub recipients: Recipients,
    pub scope: Scope,
    pub pos: Pos,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WrittenConfig {
    creation_rules: Vec<Node>,
    stores: WrittenStores,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WrittenStores {
    yaml: WrittenStore,
    json: WrittenStore,
    json_binary: WrittenStore,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WrittenStore {
    indent: Option<i64>,
}

impl Config {
    /// The nearest `.sops.yaml` in `folder` or above it.
    pub fn find(run: &Run, mut folder: &str) -> Result<Option<Config>> {
        loop {
            let candidate = path::join(folder, FILE_NAME);
            match run.files.resolve(&candidate) {
                Ok(Some(found)) if found.kind == FileKind::File => return Config::read(run, &candidate).map(Some),
                Err(fault) if fault.code == Code::OutsideRoot => return Ok(None),
                Err(fault) => return Err(fault),
                Ok(_) => warn_of_other_ending(run, folder),
            }
            if folder == "/" {
                return Ok(None);
            }
            folder = path::parent(folder);
        }
    }

    pub fn read(run: &Run, path: &str) -> Result<Config> {
        Config::parse(run, path, run.files.read(path)?)
    }

    pub fn parse(run: &Run, path: &str, content: Vec<u8>) -> Result<Config> {
        let text = yaml::decode_text(content).map_err(|fault| fault.in_file(path))?;
        let documents = yaml::read(&*run.sources.add(Provenance::File(path.to_owned()), text)?)?;
        let root = documents.first().filter(|root| !root.is_null());
        let WrittenConfig { creation_rules, stores } =
            root.map(yaml::from_node_lenient).transpose()?.unwrap_or_default();
        let indent = |store: WrittenStore| store.indent.and_then(|spaces| usize::try_from(spaces.min(64)).ok());
        Ok(Config {
            path: path.to_owned(),
            indents: Indents {
                yaml: indent(stores.yaml),
                json: indent(stores.json),
                binary: indent(stores.json_binary),
            },
            rules: creation_rules.iter().map(Candidate::read).collect(),
        })
    }

    /// The first rule that matches `file`, an absolute path.
    pub fn rule_for(&self, file: &str) -> Result<Option<&CreationRule>> {
        let folder = path::parent(&self.path);
        let name = if path::is_within(file, folder) { path::relative(file, folder) } else { file.to_owned() };
        for candidate in &self.rules {
            match &candidate.path_regex {
                Some(Err(fault)) => return Err(fault.clone()),
                Some(Ok(regex)) if !regex.is_match(&name) => {}
                _ => return candidate.rule.as_ref().map(Some).map_err(Clone::clone),
            }
        }
        Ok(None)
    }
}

fn warn_of_other_ending(run: &Run, folder: &str) {
    let misnamed = path::join(folder, ".sops.yml");
    if matches!(run.files.resolve(&misnamed), Ok(Some(_))) {
        run.warn(fault!(SopsConfig, "only `{FILE_NAME}` is read, not `.sops.yml`").in_file(&misnamed));
    }
}

impl Candidate {
    fn read(rule: &Node) -> Candidate {
        let pattern = rule.get("path_regex").filter(|pattern| !pattern.is_null());
        let path_regex = pattern.map(|pattern| scope::compile("path_regex", pattern.text()).at(pattern.pos));
        Candidate { path_regex, rule: CreationRule::read(rule) }
    }
}

impl CreationRule {
    fn read(rule: &Node) -> Result<CreationRule> {
        expect_map(rule, "a creation rule")?;
        let groups = match rule.get("key_groups").map_or(&[][..], Node::items) {
            [] => vec![read_keys(rule, "hc_vault_transit_uri")?],
            groups => groups.iter().map(read_group).collect::<Result<_>>()?,
        };
        Ok(CreationRule {
            recipients: Recipients::new(groups, read_threshold(rule)?),
            scope: Scope::read(rule)?,
            pos: rule.pos,
        })
    }
}

fn expect_map(node: &Node, what: &str) -> Result<()> {
    if node.is_map() { Ok(()) } else { bail!(at node.pos, WrongType, "{what} must be a map, not {}", node.shape()) }
}

fn read_group(group: &Node) -> Result<Vec<Recipient>> {
    expect_map(group, "a key group")?;
    let merged = group.get("merge").map_or(&[][..], Node::items).iter().map(read_group);
    Ok(merged.chain([read_keys(group, "hc_vault")]).collect::<Result<Vec<_>>>()?.concat())
}

/// The keys of a rule or a key group, which differ in their name for Vault's. Each field is a list or one text.
fn read_keys(holder: &Node, vault_field: &str) -> Result<Vec<Recipient>> {
    let mut recipients = Vec::new();
    for kind in KeyKind::ALL {
        let field = match kind {
            KeyKind::Vault => vault_field,
            KeyKind::AzureKeyVault => "azure_keyvault",
            _ => kind.field(),
        };
        let Some(keys) = holder.get(field).filter(|keys| !keys.is_null()) else { continue };
        for key in if keys.is_seq() { keys.items() } else { std::slice::from_ref(keys) } {
            let part = |name| key.text_at(&[name]);
            let names = match kind {
                _ if key.is_scalar() => key.text().to_owned(),
                KeyKind::AwsKms => aws_key_name(part("arn"), part("role")),
                KeyKind::GcpKms => part("resource_id").to_owned(),
                KeyKind::AzureKeyVault => azure_key_name(part("vaultUrl"), part("key"), part("version")),
                KeyKind::HuaweiKms => part("key_id").to_owned(),
                _ => bail!(at key.pos, WrongType, "a key under `{field}` must be a string, not {}", key.shape()),
            };
            let aws = AwsOptions::read(if key.is_scalar() { holder } else { key });
            recipients.extend(Recipient::list(kind, &names).map(|recipient| recipient.with_aws(&aws)));
        }
    }
    Ok(recipients)
}
