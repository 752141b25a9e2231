//! Who can decrypt a file: its public keys, in groups.

use std::fmt;

use base::Result;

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

/// A public key. Two spellings of one key are equal.
#[derive(Clone, Debug)]
pub struct Recipient {
    pub kind: KeyKind,
    /// The key as `.sops.yaml` names it, but with no SSH comment and with a fingerprint in capitals.
    pub id: String,
    /// The key as it was given.
    pub written: String,
}

impl Recipient {
    pub fn new(kind: KeyKind, written: &str) -> Recipient {
        let words = written.split_whitespace();
        let id = match kind {
            KeyKind::Age => words.take(2).collect::<Vec<_>>().join(" "),
            KeyKind::Pgp => words.collect::<String>().to_ascii_uppercase(),
            _ => written.trim().to_owned(),
        };
        Recipient { kind, id, written: written.trim().to_owned() }
    }

    /// The keys of a comma-separated list.
    pub fn list(kind: KeyKind, text: &str) -> impl Iterator<Item = Recipient> {
        text.split(',').filter(|key| !key.trim().is_empty()).map(move |key| Recipient::new(kind, key))
    }
}

impl PartialEq for Recipient {
    fn eq(&self, other: &Recipient) -> bool {
        self.kind == other.kind && self.id == other.id
    }
}

impl fmt::Display for Recipient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if super::keys::holds_private_key(&self.id) {
            return write!(f, "{} key that is private, and so is not shown", self.kind.title());
        }
        // A post-quantum recipient has some 2,000 characters.
        let shown = &self.id[..self.id.floor_char_boundary(160)];
        write!(f, "{} key {shown}{}", self.kind.title(), if shown.len() < self.id.len() { "…" } else { "" })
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

    fn sorted(&self) -> Vec<Vec<(KeyKind, &str)>> {
        let mut groups: Vec<Vec<_>> =
            self.groups.iter().map(|group| group.iter().map(|key| (key.kind, key.id.as_str())).collect()).collect();
        groups.iter_mut().for_each(|group| group.sort());
        groups.sort();
        groups
    }
}

impl PartialEq for Recipients {
    fn eq(&self, other: &Recipients) -> bool {
        self.threshold == other.threshold && self.sorted() == other.sorted()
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
