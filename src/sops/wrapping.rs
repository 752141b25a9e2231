//! A file's data key as it is stored: encrypted once for each recipient.

use base::{Pos, Result};
use yaml::{Node, Tag};

use super::recipients::{AwsOptions, KeyKind, Recipient, Recipients};

/// The data key, or its group's share of it, encrypted for one recipient.
#[derive(Clone)]
pub struct WrappedKey {
    pub recipient: Recipient,
    /// The entry in the metadata, kept whole so that it can be written back.
    entry: Node,
}

impl WrappedKey {
    pub fn new(recipient: &Recipient, ciphertext: &str, date: &str) -> Result<WrappedKey> {
        let entry = match recipient.kind {
            KeyKind::Age => texts(&[("enc", ciphertext), ("recipient", &recipient.written)]),
            KeyKind::Pgp => texts(&[("created_at", date), ("enc", ciphertext), ("fp", &recipient.id)]),
            _ => service_entry(recipient, &[("created_at", date), ("enc", ciphertext)])?,
        };
        Ok(WrappedKey { recipient: recipient.clone(), entry })
    }

    fn read(kind: KeyKind, entry: &Node) -> WrappedKey {
        let field = |name| entry.text_at(&[name]);
        let name = match kind {
            KeyKind::Age => field("recipient").to_owned(),
            KeyKind::Pgp => field("fp").to_owned(),
            KeyKind::Vault => {
                format!("{}/v1/{}/keys/{}", field("vault_address"), field("engine_path"), field("key_name"))
            }
            KeyKind::AwsKms => aws_key_name(field("arn"), field("role")),
            KeyKind::GcpKms => field("resource_id").to_owned(),
            KeyKind::AzureKeyVault => azure_key_name(field("vault_url"), field("name"), field("version")),
            KeyKind::HuaweiKms => field("key_id").to_owned(),
        };
        WrappedKey { recipient: Recipient::new(kind, &name).with_aws(&AwsOptions::read(entry)), entry: entry.clone() }
    }

    /// One of the entry's fields, such as `vault_address`. Anyone who can write the file chooses them.
    pub fn field(&self, name: &str) -> &str {
        self.entry.text_at(&[name])
    }

    pub fn ciphertext(&self) -> &str {
        self.field("enc")
    }

    pub fn pos(&self) -> Pos {
        self.entry.pos
    }
}

fn texts(fields: &[(&str, &str)]) -> Node {
    Node::map(fields.iter().map(|&(name, text)| (name, Node::string(text, Pos::NONE))), Pos::NONE)
}

/// The fields by which a file names a key service's key, and `more`.
pub fn service_entry(recipient: &Recipient, more: &[(&str, &str)]) -> Result<Node> {
    crate::host::require_full()?;
    let named = |names: [&'static str; 3], parts| names.into_iter().zip::<[&str; 3]>(parts).collect();
    let names: Vec<(&str, &str)> = match recipient.kind {
        KeyKind::AwsKms => {
            let (arn, role) = recipient.aws_parts();
            let role = Some(("role", role)).filter(|_| !role.is_empty());
            [("arn", arn), ("aws_profile", &recipient.aws.profile)].into_iter().chain(role).collect()
        }
        KeyKind::GcpKms => vec![("resource_id", &recipient.id)],
        KeyKind::AzureKeyVault => named(["vault_url", "name", "version"], recipient.azure_parts()?),
        KeyKind::Vault => named(["vault_address", "engine_path", "key_name"], recipient.vault_parts()?),
        _ => vec![("key_id", &recipient.id)],
    };
    let mut fields: Vec<_> =
        names.iter().chain(more).map(|&(name, text)| (name, Node::string(text, Pos::NONE))).collect();
    let context: Vec<(&str, &str)> = recipient.aws.context.iter().map(|(name, value)| (&**name, &**value)).collect();
    if !context.is_empty() {
        fields.push(("context", texts(&context)));
    }
    base::sort_by(&mut fields, |(a, _), (b, _)| a.cmp(b));
    Ok(Node::map(fields, Pos::NONE))
}

pub fn aws_key_name(arn: &str, role: &str) -> String {
    if role.is_empty() { arn.to_owned() } else { format!("{arn}+{role}") }
}

pub fn azure_key_name(vault_url: &str, name: &str, version: &str) -> String {
    format!("{vault_url}/keys/{name}/{version}")
}

#[derive(Clone)]
pub struct Wrapping {
    pub groups: Vec<Vec<WrappedKey>>,
    /// How many groups are needed to decrypt the file.
    pub threshold: usize,
}

impl Wrapping {
    pub fn read(metadata: &Node) -> Result<Wrapping> {
        let top_level = read_group(metadata);
        let groups: Vec<_> = if top_level.is_empty() {
            metadata.get("key_groups").map_or(&[][..], Node::items).iter().map(read_group).collect()
        } else {
            vec![top_level]
        };
        if groups.iter().all(Vec::is_empty) {
            bail!(at metadata.pos, SopsDamaged, "its metadata lists no keys");
        }
        let threshold = match (groups.len(), read_threshold(metadata)?) {
            (count @ 1, _) | (count, 0) => count,
            (count, threshold) if (2..=count).contains(&threshold) => threshold,
            (count, _) => bail!(at metadata.pos, SopsDamaged, "`shamir_threshold` must be from 2 to {count}"),
        };
        Ok(Wrapping { groups, threshold })
    }

    pub fn recipients(&self) -> Recipients {
        let groups = self.groups.iter().map(|group| group.iter().map(|key| key.recipient.clone()).collect());
        Recipients::new(groups.collect(), self.threshold)
    }

    /// Its part of a file's metadata.
    pub fn to_fields(&self) -> Vec<(&'static str, Node)> {
        if let [only] = self.groups.as_slice() {
            return group_fields(only, &[]);
        }
        // sops writes these two lists even when they are empty.
        let groups = self.groups.iter().map(|group| group_fields(group, &[KeyKind::Age, KeyKind::Vault]));
        vec![
            ("key_groups", Node::seq(groups.map(|fields| Node::map(fields, Pos::NONE)), Pos::NONE)),
            ("shamir_threshold", Node::tagged(self.threshold.to_string(), Tag::Int, Pos::NONE)),
        ]
    }
}

/// The `shamir_threshold` of a file's metadata or a creation rule; 0 where it is not set.
pub fn read_threshold(settings: &Node) -> Result<usize> {
    settings.get("shamir_threshold").filter(|node| !node.is_null()).map_or(Ok(0), |node| {
        node.text().parse().map_err(|_| fault!(at node.pos, SopsRecipients, "`shamir_threshold` is not a whole number"))
    })
}

fn read_group(group: &Node) -> Vec<WrappedKey> {
    let entries = |kind: KeyKind| group.get(kind.field()).map_or(&[][..], Node::items);
    KeyKind::ALL.iter().flat_map(|&kind| entries(kind).iter().map(move |entry| WrappedKey::read(kind, entry))).collect()
}

fn group_fields(group: &[WrappedKey], always: &[KeyKind]) -> Vec<(&'static str, Node)> {
    let list = |kind| group.iter().filter(move |key| key.recipient.kind == kind).map(|key| key.entry.clone());
    let mut fields: Vec<_> = KeyKind::ALL
        .into_iter()
        .filter(|kind| always.contains(kind) || list(*kind).next().is_some())
        .map(|kind| (kind.field(), Node::seq(list(kind), Pos::NONE)))
        .collect();
    base::sort_by(&mut fields, |(a, _), (b, _)| a.cmp(b));
    fields
}
