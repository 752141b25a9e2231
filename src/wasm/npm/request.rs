//! What JavaScript asks for. It has checked the caller's options, and sets only those that the operation takes.

use std::collections::BTreeMap;

use base::{Fault, Result, Sources};
use serde::Deserialize;

use super::operation::{Call, Operation, Value};
use super::services::{Hooks, Setup};
use crate::host::{Diagnostic, Outcome, Severity, require_full};
use crate::kustomize::{Options, Reorder};
use crate::remote::{Policy, Reach};
use crate::secrets::{SecretMode, vault};
use crate::sops::{GivenKeys, Secret};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum AnyOperation {
    Small(Operation),
    #[cfg(feature = "full")]
    Full(super::full::Operation),
}

#[derive(Deserialize)]
pub struct Request {
    operation: AnyOperation,
    settings: Settings,
    hooks: Hooks,
}

/// `RenderOptions` in js/types.ts.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    secrets: SecretMode,
    ignore_mac: bool,
    strict: bool,
    load_restrictor: String,
    reorder: Option<Reorder>,
    kube_version: String,
    api_versions: Vec<String>,
    locked: bool,
    allow_remote: Option<Vec<String>>,
    vault: Option<BTreeMap<String, String>>,
    has_content: bool,
    session: Option<String>,
}

impl Request {
    pub fn perform(self, input: Secret) -> Outcome<Value> {
        self.try_perform(input).unwrap_or_else(|fault| failure(&fault))
    }

    fn try_perform(self, input: Secret) -> Result<Outcome<Value>> {
        let Request { operation, mut settings, hooks } = self;
        let vault = settings.vault.take().map(|variables| require_full().map(|()| vault::Settings::new(variables)));
        let vault = vault.transpose()?;
        let reach = match settings.allow_remote.as_deref() {
            Some([]) => Reach::Nowhere,
            prefixes => Reach::within(prefixes.unwrap_or_default())?,
        };
        let mut options = settings.options();
        options.placeholders.enabled = hooks.placeholders;
        if let Some(vault) = &vault {
            options.placeholders = vault.placeholders(true)?;
        }
        let policy = Policy { reach, locked: settings.locked, ..Policy::default() };
        let (files, services, keys) =
            Setup { hooks, policy, vault, key_hint: GivenKeys::HINT, is_command: false }.start();
        let Settings { has_content, session, .. } = settings;
        let call = Call { services: &services, files: &files, options, input, has_content, session };
        let outcome = match operation {
            AnyOperation::Small(operation) => operation.perform(call),
            #[cfg(feature = "full")]
            AnyOperation::Full(operation) => operation.perform(call),
        };
        keys.require_code_for_all()?;
        Ok(outcome)
    }
}

impl Settings {
    fn options(&self) -> Options {
        let mut options = Options {
            secrets: self.secrets,
            ignore_mac: self.ignore_mac,
            strict: self.strict,
            load_anywhere: self.load_restrictor == "LoadRestrictionsNone",
            reorder: self.reorder,
            ..Options::default()
        };
        options.helm.kube_version.clone_from(&self.kube_version);
        options.helm.api_versions.clone_from(&self.api_versions);
        options
    }
}

fn failure(fault: &Fault) -> Outcome<Value> {
    let error = Diagnostic::resolve(fault, Severity::Error, &Sources::default(), &str::to_owned);
    Outcome { value: None, diagnostics: vec![error] }
}
