//! Who a new file is encrypted to, and which of its values are.

use base::{Context, Fault, Result};
use serde::{Deserialize, Deserializer};

use super::{ConfigSearch, SopsFile};
use crate::host::Run;
use crate::sops::{Config, KeyKind, Recipient, Recipients, Rule, RuleKind, Scope};

/// What the caller chose in place of the creation rule in `.sops.yaml`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RuleOverrides {
    #[serde(deserialize_with = "recipients_by_form")]
    pub recipients: Vec<Recipient>,
    #[serde(rename = "encryptedRegex", deserialize_with = "encrypted_regex")]
    pub pattern: Option<(RuleKind, String)>,
    #[serde(rename = "macOnlyEncrypted")]
    pub mac_only_encrypted: bool,
}

/// A service's key is told by its start. A PGP fingerprint is hexadecimal, and no age or SSH key is.
fn recipients_by_form<'de, D: Deserializer<'de>>(list: D) -> std::result::Result<Vec<Recipient>, D::Error> {
    let recipient = |text: &String| {
        let kind = match text.split([':', '/']).next() {
            Some("arn") => KeyKind::AwsKms,
            Some("projects") => KeyKind::GcpKms,
            Some("http" | "https") if text.split('/').nth(3) == Some("keys") => KeyKind::AzureKeyVault,
            Some("http" | "https") => KeyKind::Vault,
            _ if text.bytes().all(|byte| byte.is_ascii_hexdigit()) => KeyKind::Pgp,
            _ => KeyKind::Age,
        };
        Recipient::new(kind, text)
    };
    Ok(Vec::<String>::deserialize(list)?.iter().map(recipient).collect())
}

fn encrypted_regex<'de, D: Deserializer<'de>>(text: D) -> std::result::Result<Option<(RuleKind, String)>, D::Error> {
    Ok(Some((RuleKind::EncryptedRegex, String::deserialize(text)?)))
}

impl RuleOverrides {
    pub(super) fn apply(&self, run: &Run, file: &SopsFile, config: Option<&Config>) -> Result<(Recipients, Scope)> {
        let path = run.files.absolute(&file.path);
        let rule = config.map(|config| config.rule_for(&path)).transpose()?.flatten();
        let mut scope = rule.map(|rule| rule.scope.clone()).unwrap_or_default();
        scope.mac_only_encrypted |= self.mac_only_encrypted;
        if let Some((kind, pattern)) = &self.pattern {
            scope.rule = Rule::new(*kind, pattern)?;
        }
        if !self.recipients.is_empty() {
            return Ok((Recipients::new(vec![self.recipients.clone()], 0), scope));
        }
        let rule = rule.ok_or_else(|| no_recipients(run, &path, &file.config, config))?;
        rule.recipients.check_usable().at(rule.pos)?;
        Ok((rule.recipients.clone(), scope))
    }
}

fn no_recipients(run: &Run, path: &str, search: &ConfigSearch, config: Option<&Config>) -> Fault {
    let (folder, hint) = match search {
        ConfigSearch::FromFile => ("its folder", "pass `recipients`, or add a creation rule to `.sops.yaml`"),
        _ => {
            ("the working folder", "name a public key with `--age`, or in a creation rule; `overseal keygen` makes one")
        }
    };
    let why = match config {
        Some(config) => format!("no creation rule in `{}` matches it", run.files.label(&config.path)),
        None => format!("there is no .sops.yaml in {folder} or above it"),
    };
    fault!(SopsRecipients, "there is no key to encrypt `{}` to", run.files.label(path)).note(why).hint(hint)
}
