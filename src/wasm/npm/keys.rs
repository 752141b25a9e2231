//! The private keys that JavaScript finds. They are asked for only when a file needs one.

use std::sync::OnceLock;

use base::Result;
use serde::Deserialize;
use zeroize::Zeroizing;

use super::host;
use crate::sops::keys::{Findings, Reach};
use crate::sops::{GivenKeys, KeyHost, KeyKind, Recipient, Secret, WrappedKey};

pub struct HostKeys {
    stored: OnceLock<Places>,
    from_command_line: bool,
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
    pub fn new(from_command_line: bool) -> HostKeys {
        HostKeys { stored: OnceLock::new(), from_command_line }
    }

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
    [Reach::Named, Reach::AtHand].into_iter().find_map(|reach| printed.keys.unwrap_key(entry, reach, findings))
}

impl KeyHost for HostKeys {
    fn unwrap_key(&self, entry: &WrappedKey, reach: Reach, findings: &mut Findings) -> Option<Secret> {
        let at_hand = self.stored().keys.unwrap_key(entry, reach, findings);
        at_hand.or_else(|| if reach == Reach::Outside { unwrap_with_programs(entry, findings) } else { None })
    }

    fn wrap_key(&self, recipient: &Recipient, secret: &[u8]) -> Option<Result<String>> {
        let refusal = |error| fault!(SopsRecipients, "cannot encrypt to the {recipient}: {}", host::reason_of(&error));
        let mut keys = self.stored().pgp_keys.iter().filter(|_| recipient.kind == KeyKind::Pgp);
        keys.find_map(|key| host::wrap_with_pgp(key, &recipient.id, secret).map_err(refusal).transpose())
    }

    fn places_searched(&self) -> Vec<String> {
        self.stored().summaries()
    }

    fn how_to_add_a_key(&self) -> &'static str {
        match self.from_command_line {
            true => "pass the private key of one of the recipients with `--key FILE`, or set SOPS_AGE_KEY_FILE",
            false => self.stored().keys.how_to_add_a_key(),
        }
    }
}
