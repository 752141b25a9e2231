//! The private keys that JavaScript finds. They are asked for only when a file needs one.

use std::sync::OnceLock;

use base::Result;
use serde::Deserialize;
use zeroize::Zeroizing;

use super::host;
use crate::sops::keys::{Effort, Findings};
use crate::sops::{GivenKeys, KeyKind, KeyService, Recipient, Secret, WrappedKey};

#[derive(Default)]
pub struct HostKeys {
    stored: OnceLock<Places>,
}

/// `KeySource` in js/platform.ts.
#[derive(Deserialize)]
struct Place {
    label: String,
    text: Option<String>,
    problem: Option<String>,
}

#[derive(Default)]
struct Places {
    keys: GivenKeys,
    pgp_keys: Vec<Zeroizing<String>>,
    /// The places that held nothing, and why.
    empty: Vec<String>,
}

impl Places {
    fn parse(json: String) -> Places {
        let mut places = Places::default();
        places.keys.pgp = Some(Box::new(|key, message| {
            host::unwrap_with_pgp(key, message)
                .map(|found| found.map(Secret::new))
                .map_err(|error| host::reason_of(&error))
        }));
        for Place { label, text, problem } in
            serde_json::from_str::<Vec<Place>>(&Zeroizing::new(json)).unwrap_or_default()
        {
            let Some(text) = text.map(Zeroizing::new) else {
                places.empty.push(format!("{label} ({})", problem.unwrap_or_default()));
                continue;
            };
            places.keys.add(&label, &text);
            if text.contains("-----BEGIN PGP ") {
                places.pgp_keys.push(text);
            }
        }
        places
    }

    fn summaries(&self) -> Vec<String> {
        [self.keys.places_searched(), self.empty.clone()].concat()
    }
}

impl HostKeys {
    fn stored(&self) -> &Places {
        self.stored.get_or_init(|| Places::parse(host::keys()))
    }
}

fn unwrap_with_programs(entry: &WrappedKey, findings: &mut Findings) -> Option<Secret> {
    if entry.recipient.kind == KeyKind::Pgp {
        let unwrapped = host::unwrap_with_gpg(entry.ciphertext());
        return unwrapped
            .inspect_err(|error| findings.add(format!("gpg: {}", host::reason_of(error))))
            .ok()?
            .map(Secret::new);
    }
    let printed = Places::parse(host::keys_from_commands(&entry.recipient.id));
    printed.summaries().iter().for_each(|summary| findings.add(format!("ran {summary}")));
    [Effort::Named, Effort::AtHand].into_iter().find_map(|effort| printed.keys.unwrap_key(entry, effort, findings))
}

impl KeyService for HostKeys {
    fn unwrap_key(&self, entry: &WrappedKey, effort: Effort, findings: &mut Findings) -> Option<Secret> {
        if entry.recipient.kind.is_remote() {
            return None;
        }
        let at_hand = self.stored().keys.unwrap_key(entry, effort, findings);
        at_hand.or_else(|| if effort == Effort::Outside { unwrap_with_programs(entry, findings) } else { None })
    }

    fn wrap_key(&self, recipient: &Recipient, secret: &[u8]) -> Option<Result<String>> {
        let refusal = |error| fault!(SopsRecipients, "cannot encrypt to the {recipient}: {}", host::reason_of(&error));
        let mut keys = self.stored().pgp_keys.iter().filter(|_| recipient.kind == KeyKind::Pgp);
        keys.find_map(|key| host::wrap_with_pgp(key, &recipient.id, secret).map_err(refusal).transpose())
    }

    fn places_searched(&self) -> Vec<String> {
        self.stored().summaries()
    }
}
