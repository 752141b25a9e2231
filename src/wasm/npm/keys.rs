//! The private keys that JavaScript finds. They are asked for only when a file needs one.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use base::{Fault, Result};
use serde::Deserialize;
use zeroize::Zeroizing;

use super::host;
use crate::host::{IS_SMALL_MODULE, require_full};
use crate::sops::keys::{Effort, Findings, KeySource, PrivateKey};
use crate::sops::{GivenKeys, KeyKind, KeyService, Recipient, Secret, WrappedKey, service_entry};

#[derive(Default)]
pub struct HostKeys {
    stored: OnceLock<Places>,
    /// A key was called for that only the full module may be able to use.
    lacked_code: AtomicBool,
}

/// `KeySource` in js/platform.ts.
#[derive(Deserialize)]
struct Place {
    label: String,
    content: Option<Vec<u8>>,
    problem: Option<String>,
}

#[derive(Default)]
struct Places {
    keys: GivenKeys,
    /// Some content is not a list of age keys, so it may be an SSH or PGP key.
    has_other_keys: bool,
}

impl Places {
    fn parse(json: String) -> Places {
        let mut places = Places::default();
        for Place { label, content, problem } in
            serde_json::from_str::<Vec<Place>>(&Zeroizing::new(json)).unwrap_or_default()
        {
            let Some(content) = content.map(Zeroizing::new) else {
                places.keys.add_source(KeySource { label, keys: Err(problem.unwrap_or_default()) });
                continue;
            };
            let source = KeySource::parse(&label, &content);
            places.has_other_keys |= matches!(source.keys.as_deref(), Err(_) | Ok([PrivateKey::Pgp(_), ..]));
            places.keys.add_source(source);
        }
        places
    }
}

impl HostKeys {
    /// Fails if the result may have been another in the full module. A missing key is not always an error.
    pub fn require_code_for_all(&self) -> Result<()> {
        if self.lacked_code.load(Ordering::Relaxed) { require_full() } else { Ok(()) }
    }

    fn stored(&self) -> &Places {
        self.stored.get_or_init(|| Places::parse(host::keys()))
    }

    /// Whether only the full module can go on with `places`.
    fn gives_up(&self, places: &Places) -> bool {
        let gives_up = IS_SMALL_MODULE && places.has_other_keys;
        self.lacked_code.fetch_or(gives_up, Ordering::Relaxed);
        gives_up
    }

    fn unwrap_with_programs(&self, entry: &WrappedKey, findings: &mut Findings) -> Option<Secret> {
        if entry.recipient.kind == KeyKind::Pgp {
            let unwrapped = host::unwrap_with_gpg(entry.ciphertext());
            return unwrapped
                .map_err(|error| findings.add(format!("gpg: {}", host::reason(error))))
                .ok()?
                .map(Secret::new);
        }
        let printed = Places::parse(host::keys_from_commands(&entry.recipient.id));
        self.gives_up(&printed);
        for summary in printed.keys.places_searched() {
            findings.add(format!("ran {summary}"));
        }
        [Effort::Named, Effort::AtHand].into_iter().find_map(|effort| printed.keys.unwrap_key(entry, effort, findings))
    }
}

impl KeyService for HostKeys {
    fn unwrap_key(&self, entry: &WrappedKey, effort: Effort, findings: &mut Findings) -> Option<Secret> {
        let is_last_resort = effort == Effort::Outside;
        if entry.recipient.kind.is_remote() || (is_last_resort && self.gives_up(self.stored())) {
            return None;
        }
        let at_hand = self.stored().keys.unwrap_key(entry, effort, findings);
        at_hand.or_else(|| if is_last_resort { self.unwrap_with_programs(entry, findings) } else { None })
    }

    fn wrap_key(&self, recipient: &Recipient, secret: &[u8]) -> Option<Result<String>> {
        self.lacked_code.fetch_or(IS_SMALL_MODULE, Ordering::Relaxed);
        self.stored().keys.wrap_key(recipient, secret)
    }

    fn places_searched(&self) -> Vec<String> {
        self.stored().keys.places_searched()
    }
}

/// The caller's `keyService` hook. Only the full module asks it.
pub struct HostKeyService(pub Arc<HostKeys>);

fn service_key(recipient: &Recipient) -> Result<String> {
    crate::secrets::placeholder::json::print(&service_entry(recipient, &[("service", recipient.kind.field())])?)
}

fn hook_failure(error: wasm_bindgen::JsValue) -> Fault {
    fault!(CloudFailed, "the `keyService` hook failed: {}", host::reason(error))
}

impl KeyService for HostKeyService {
    fn unwrap_key(&self, entry: &WrappedKey, effort: Effort, findings: &mut Findings) -> Option<Secret> {
        if effort != Effort::Remote {
            return None;
        } else if IS_SMALL_MODULE {
            self.0.lacked_code.store(true, Ordering::Relaxed);
            return None;
        }
        let unwrap = |key: String| host::unwrap_key(&key, entry.ciphertext()).map_err(hook_failure);
        let refusals = host::refusals();
        let unwrapped = service_key(&entry.recipient).and_then(unwrap);
        findings.is_pending = host::refusals() > refusals;
        unwrapped.inspect_err(|fault| findings.add_fault(fault)).ok()?.map(Secret::new)
    }

    fn keep(&self, purpose: &str, new: Secret) -> Secret {
        if IS_SMALL_MODULE { new } else { host::keep_secret(purpose, &new).into() }
    }

    fn wrap_key(&self, recipient: &Recipient, secret: &[u8]) -> Option<Result<String>> {
        if IS_SMALL_MODULE || !recipient.kind.is_remote() {
            return None;
        } else if recipient.kind == KeyKind::AzureKeyVault && matches!(recipient.azure_parts(), Ok([_, _, ""])) {
            return Some(Err(fault!(SopsRecipients, "for the `keyService` hook, its URL must end in a version")));
        }
        service_key(recipient).and_then(|key| host::wrap_key(&key, secret).map_err(hook_failure)).transpose()
    }

    fn places_searched(&self) -> Vec<String> {
        Vec::new()
    }
}
