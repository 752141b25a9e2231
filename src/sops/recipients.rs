//! Who can decrypt a file: its public keys, in groups.

use std::fmt;

use base::{Fault, Result};
use yaml::Node;

/// In the order in which they are tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum KeyKind {
    Age,
    Pgp,
    Vault,
    AwsKms,
    GcpKms,
    AzureKeyVault,
    HuaweiKms,
}

impl KeyKind {
    pub const ALL: [KeyKind; 7] = [
        KeyKind::Age,
        KeyKind::Pgp,
        KeyKind::Vault,
        KeyKind::AwsKms,
        KeyKind::GcpKms,
        KeyKind::AzureKeyVault,
        KeyKind::HuaweiKms,
    ];

    /// Its list in a file's metadata.
    pub fn field(self) -> &'static str {
        match self {
            KeyKind::Age => "age",
            KeyKind::Pgp => "pgp",
            KeyKind::Vault => "hc_vault",
            KeyKind::AwsKms => "kms",
            KeyKind::GcpKms => "gcp_kms",
            KeyKind::AzureKeyVault => "azure_kv",
            KeyKind::HuaweiKms => "hckms",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            KeyKind::Age => "age",
            KeyKind::Pgp => "PGP",
            KeyKind::Vault => "Vault transit",
            KeyKind::AwsKms => "AWS KMS",
            KeyKind::GcpKms => "GCP KMS",
            KeyKind::AzureKeyVault => "Azure Key Vault",
            KeyKind::HuaweiKms => "Huawei Cloud KMS",
        }
    }

    /// The private key stays in a service.
    pub fn is_remote(self) -> bool {
        !matches!(self, KeyKind::Age | KeyKind::Pgp)
    }
}

/// A public key. Two spellings of one key are equal, and an Azure key without a version equals each of its versions.
#[derive(Clone, Debug)]
pub struct Recipient {
    pub kind: KeyKind,
    /// The key as `.sops.yaml` names it, but with no SSH comment and with a fingerprint in capitals.
    pub id: String,
    /// The key as it was given.
    pub written: String,
    pub aws: AwsOptions,
}

/// What an AWS KMS key has besides its name and role.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AwsOptions {
    /// The encryption context, in the order of its names.
    pub context: Vec<(String, String)>,
    pub profile: String,
}

impl AwsOptions {
    /// From a key's entry in a file or in a key group.
    pub fn read(entry: &Node) -> AwsOptions {
        let mut options = AwsOptions { context: Vec::new(), profile: entry.text_at(&["aws_profile"]).to_owned() };
        for pair in entry.get("context").map_or(&[][..], Node::entries) {
            options.set(pair.key.text(), pair.value.text());
        }
        options
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.context.retain(|(known, _)| known != name);
        let index = self.context.iter().take_while(|(known, _)| known.as_str() < name).count();
        self.context.insert(index, (name.to_owned(), value.to_owned()));
    }
}

impl Recipient {
    pub fn new(kind: KeyKind, written: &str) -> Recipient {
        let words = written.split_whitespace();
        let id = match kind {
            KeyKind::Age => words.take(2).collect::<Vec<_>>().join(" "),
            KeyKind::Pgp => words.collect::<String>().to_ascii_uppercase(),
            _ => written.trim().to_owned(),
        };
        Recipient { kind, id, written: written.trim().to_owned(), aws: AwsOptions::default() }
    }

    /// A key of another kind stays as it is.
    pub fn with_aws(self, options: &AwsOptions) -> Recipient {
        if self.kind == KeyKind::AwsKms { Recipient { aws: options.clone(), ..self } } else { self }
    }

    /// An AWS KMS key's ARN, and the role to assume for it, which may be empty.
    pub fn aws_parts(&self) -> (&str, &str) {
        self.id.split_once('+').map_or((&self.id, ""), |(arn, role)| (arn.trim(), role.trim()))
    }

    /// An Azure key's vault, name and version. The version may be empty.
    pub fn azure_parts(&self) -> Result<[&str; 3]> {
        let (vault, key) = self.id.split_once("/keys/").ok_or_else(|| misnamed("https://VAULT/keys/NAME/VERSION"))?;
        let (name, version) = key.split_once('/').unwrap_or((key, ""));
        Ok([vault, name, version])
    }

    /// A transit key's server, engine and name.
    pub fn vault_parts(&self) -> Result<[&str; 3]> {
        let parts = self.id.split_once("/v1/").and_then(|(address, path)| {
            let (engine, name) = path.rsplit_once("/keys/")?;
            Some([address, engine, name])
        });
        parts.ok_or_else(|| misnamed("https://SERVER/v1/ENGINE/keys/NAME"))
    }

    /// Whether this is an Azure key without a version, and `other` is one of its versions.
    fn has_version(&self, other: &Recipient) -> bool {
        match (self.azure_parts(), other.azure_parts()) {
            (Ok([vault, name, ""]), Ok([other_vault, other_name, _])) => (vault, name) == (other_vault, other_name),
            _ => false,
        }
    }

    /// The keys of a comma-separated list.
    pub fn list(kind: KeyKind, text: &str) -> impl Iterator<Item = Recipient> {
        text.split(',').filter(|key| !key.trim().is_empty()).map(move |key| Recipient::new(kind, key))
    }
}

pub fn misnamed(form: &str) -> Fault {
    fault!(SopsRecipients, "its name does not have the form `{form}`")
}

impl PartialEq for Recipient {
    fn eq(&self, other: &Recipient) -> bool {
        let is_azure = self.kind == KeyKind::AzureKeyVault;
        self.kind == other.kind
            && self.aws == other.aws
            && (self.id == other.id || (is_azure && (self.has_version(other) || other.has_version(self))))
    }
}

impl fmt::Display for Recipient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if super::keys::holds_private_key(&self.id) {
            return write!(f, "{} key that is private, and so is not shown", self.kind.title());
        }
        // A post-quantum recipient has some 2,000 characters.
        let shown = &self.id[..self.id.floor_char_boundary(160)];
        write!(f, "{} key {shown}{}", self.kind.title(), if shown.len() < self.id.len() { "…" } else { "" })?;
        for (index, (name, value)) in self.aws.context.iter().enumerate() {
            write!(f, "{}{name}:{value}", if index == 0 { " with the context " } else { "," })?;
        }
        if self.aws.profile.is_empty() { Ok(()) } else { write!(f, " for the profile {}", self.aws.profile) }
    }
}

/// Any one key of a group is enough for that group, and `threshold` groups are needed to decrypt the file. Order does
/// not count in comparisons.
#[derive(Clone, Debug)]
pub struct Recipients {
    groups: Vec<Vec<Recipient>>,
    threshold: usize,
}

impl Recipients {
    /// A `threshold` of 0 stands for all groups.
    pub fn new(groups: Vec<Vec<Recipient>>, threshold: usize) -> Recipients {
        let without_repeats = |group: Vec<Recipient>| {
            group.into_iter().fold(Vec::new(), |mut kept, recipient| {
                if !kept.contains(&recipient) {
                    kept.push(recipient);
                }
                kept
            })
        };
        let threshold = if threshold == 0 || groups.len() < 2 { groups.len() } else { threshold };
        Recipients { groups: groups.into_iter().map(without_repeats).collect(), threshold }
    }

    pub fn groups(&self) -> &[Vec<Recipient>] {
        &self.groups
    }

    pub fn threshold(&self) -> usize {
        self.threshold
    }

    pub fn iter(&self) -> impl Iterator<Item = &Recipient> {
        self.groups.iter().flatten()
    }

    /// Refuses groups that no data key can be shared among.
    pub fn check_usable(&self) -> Result<()> {
        let (count, threshold) = (self.groups.len(), self.threshold);
        if count == 0 || self.groups.iter().any(Vec::is_empty) {
            bail!(SopsRecipients, "there is no key to encrypt to{}", if count > 1 { " in one key group" } else { "" });
        }
        if count > 255 {
            bail!(SopsRecipients, "there are {count} key groups, but the limit is 255");
        }
        if count > 1 && !(2..=count).contains(&threshold) {
            bail!(SopsRecipients, "`shamir_threshold` is {threshold}, but must be from 2 to {count}");
        }
        Ok(())
    }
}

impl PartialEq for Recipients {
    fn eq(&self, other: &Recipients) -> bool {
        let is_within = |a: &[Recipient], b: &[Recipient]| a.iter().all(|key| b.contains(key));
        let mut unmatched: Vec<_> = other.groups.iter().collect();
        let takes_one = |group: &Vec<Recipient>| {
            let index = unmatched.iter().position(|other| is_within(group, other) && is_within(other, group));
            index.map(|index| unmatched.remove(index)).is_some()
        };
        (self.threshold, self.groups.len()) == (other.threshold, other.groups.len())
            && self.groups.iter().all(takes_one)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn groups(lists: &[&str], threshold: usize) -> Recipients {
        Recipients::new(lists.iter().map(|list| Recipient::list(KeyKind::Age, list).collect()).collect(), threshold)
    }

    #[test]
    fn equality_ignores_order_repeats_and_ssh_comments() {
        assert_eq!(groups(&["a, ssh-rsa K me@host", "c"], 0), groups(&["c", "ssh-rsa K,a,a"], 2));
        assert_ne!(groups(&["a", "b"], 0), groups(&["a,b"], 0));
        assert_ne!(groups(&["a", "b", "c"], 2), groups(&["a", "b", "c"], 3));
    }

    #[test]
    fn a_threshold_must_fit_the_groups() {
        assert!(groups(&["a", "b"], 2).check_usable().is_ok());
        assert!(groups(&["a", "b"], 1).check_usable().is_err());
        assert!(groups(&["a", "b"], 3).check_usable().is_err());
        assert!(groups(&["a", ""], 2).check_usable().is_err());
    }
}
