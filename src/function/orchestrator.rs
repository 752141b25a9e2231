//! Who called the function, and what that caller may be given.
//!
//! kpt writes what it gets into the working tree, and does not say whether it will. So nothing that can be committed
//! may ask it for clear text.

use base::{Code, Result};
use yaml::Node;
use yaml::printed::canonical;

use super::config::{Config, parse_mode};
use super::list::ResourceList;
use super::{Invocation, SECRETS_VARIABLE, item};
use crate::host::Diagnostic;
use crate::kustomize::plugin::FUNCTION_ANNOTATIONS;
use crate::model::resource::metadata;
use crate::secrets::SecretMode;

const PIPED_FORM: &str = "kpt fn render PACKAGE -o stdout | kpt fn eval - --image IMAGE --fn-config CONFIG -o unwrap";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Orchestrator {
    KptRender,
    /// Also any caller that is not known.
    KptEval,
    Kustomize,
}

impl Orchestrator {
    /// kpt gives each item a path and kustomize none. The annotation alone proves nothing, since a file can hold it.
    pub fn of(list: &ResourceList) -> Orchestrator {
        let names_function =
            |config: &Node| FUNCTION_ANNOTATIONS.iter().any(|key| metadata::annotation(config, key).is_some());
        let all = || list.items.iter().chain(&list.config);
        if list.is_from_plugin_call {
            Orchestrator::Kustomize
        } else if all().any(|object| item::package_path(object).is_some()) {
            Orchestrator::KptRender
        } else if list.config.as_ref().is_some_and(names_function)
            && !list.items.is_empty()
            && list.items.iter().all(|object| item::path(object).is_none())
        {
            Orchestrator::Kustomize
        } else {
            Orchestrator::KptEval
        }
    }

    /// Also refuses a configuration that holds keys where it may not.
    pub fn secret_mode(self, list: &ResourceList, config: &Config, invocation: &Invocation) -> Result<SecretMode> {
        let may_be_committed = self != Orchestrator::KptEval || is_among_items(list);
        if may_be_committed && !config.keys.is_empty() {
            let fault = fault!(CommittedKey, "a configuration that is part of the tree may not hold private keys")
                .hint("remove them, and name a key file in SOPS_AGE_KEY_FILE")
                .hint("`kpt fn eval --fn-config FILE` takes them from a file outside the package");
            return Err(config.blame(fault, "keys"));
        }
        if let Some(name) = invocation.secrets.as_deref().filter(|name| !name.is_empty()) {
            return parse_mode(name).map_err(|fault| fault.note(format!("it is the value of {SECRETS_VARIABLE}")));
        }
        match (self, config.secrets) {
            (Orchestrator::Kustomize, mode) => Ok(mode.unwrap_or(SecretMode::Decrypt)),
            (_, Some(SecretMode::Decrypt)) if may_be_committed => {
                let fault = fault!(CommittedDecrypt, "a file of the package may not ask kpt for clear text")
                    .note("kpt writes what the function returns into the working tree")
                    .hint(format!("use `seal` here, and run `{SECRETS_VARIABLE}=decrypt kpt fn render -o unwrap`"));
                Err(config.blame(fault, "secrets"))
            }
            (_, mode) => Ok(mode.unwrap_or(SecretMode::Seal)),
        }
    }

    /// Replaces advice that is meant for the command line by what helps under this host.
    pub fn advise(self, diagnostic: &mut Diagnostic, has_disk: bool) {
        const KEEP: &str = "`secrets: keep` in the function's configuration needs no key";
        match (diagnostic.code.parse(), self) {
            (Ok(Code::SopsNoKey), Orchestrator::KptRender) if !has_disk => {
                diagnostic.message += ": under `kpt fn render`, no key can reach a container or a wasm module";
                diagnostic.notes.retain(|note| !note.message.starts_with("searched"));
                diagnostic.hints = vec![
                    "set `secrets: keep` in the function's configuration".to_owned(),
                    format!(
                        "then decrypt with `{PIPED_FORM}`, where CONFIG is outside the package and has `path`, \
                         `secrets: decrypt` and `keys`"
                    ),
                ];
            }
            (Ok(Code::SopsNoKey), _) => {
                let in_config =
                    if self == Orchestrator::KptEval { ", or put it in `keys` of `--fn-config`" } else { "" };
                let give = format!("give the function a key in SOPS_AGE_KEY_FILE or SOPS_AGE_KEY{in_config}");
                diagnostic.hints.retain(|hint| hint.contains("--sops-command"));
                diagnostic.hints.extend([give, KEEP.to_owned()]);
            }
            (Ok(Code::LoadRestriction), _) => {
                diagnostic.hints.retain(|hint| !hint.contains("--load-restrictor"));
                diagnostic
                    .hints
                    .push("`loadRestrictor: LoadRestrictionsNone` in the configuration lifts this rule".to_owned());
            }
            (Ok(Code::RemoteUnavailable), Orchestrator::KptRender | Orchestrator::KptEval) => {
                diagnostic.hints = vec!["run `overseal pack`, which packs remote sources".to_owned()];
            }
            (Ok(Code::FileNotFound | Code::NoKustomization), Orchestrator::KptRender | Orchestrator::KptEval)
                if !has_disk =>
            {
                diagnostic.hints.push("if it is on disk, kpt did not send it: run `overseal pack`".to_owned());
            }
            _ => {}
        }
    }
}

fn is_among_items(list: &ResourceList) -> bool {
    let Some(config) = &list.config else { return false };
    let settings = |object: &Node| object.get("spec").or_else(|| object.get("data")).map(|found| canonical(found).ok());
    list.items.iter().filter(|other| item::is_namesake(other, config)).any(|other| settings(other) == settings(config))
}
