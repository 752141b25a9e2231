//! Keys under a passphrase, which is asked for on the terminal.

use std::io::{self, IsTerminal};

use parking_lot::Mutex;
use zeroize::Zeroizing;

use crate::sops::keys::{AgeKey, KeySource, PrivateKey, age_file};

pub type Passphrase = Zeroizing<String>;

const ATTEMPTS: usize = 3;

/// The most scrypt work that age's own command accepts, as a power of 2.
const MAX_WORK_FACTOR: u8 = 22;

/// Reads a line from the terminal without showing it. `None` where nobody is there to type.
pub fn prompt(text: &str) -> Option<Passphrase> {
    static TERMINAL: Mutex<()> = Mutex::new(());
    if !io::stdin().is_terminal() && !io::stderr().is_terminal() {
        return None;
    }
    let _ours = TERMINAL.lock();
    rpassword::prompt_password(text).ok().map(Zeroizing::new)
}

/// Asks for the passphrase of the key `label` until `unlock` takes one.
pub fn ask<T>(label: &str, unlock: impl Fn(&Passphrase) -> Option<T>) -> Result<T, String> {
    for attempt in 0..ATTEMPTS {
        let again = if attempt > 0 { "That was not it. " } else { "" };
        let typed = prompt(&format!("{again}Passphrase for {label}: "))
            .ok_or("it needs a passphrase, and there is no terminal to ask on")?;
        if typed.is_empty() {
            return Err("no passphrase was given".to_owned());
        }
        if let Some(unlocked) = unlock(&typed) {
            return Ok(unlocked);
        }
    }
    Err("the passphrase was wrong".to_owned())
}

pub fn unlock_ssh_key(label: &str, recipient: &str, key: &age::ssh::Identity) -> KeySource {
    let unlocked = ask(label, |typed| match key {
        age::ssh::Identity::Encrypted(locked) => locked.decrypt(typed.as_str().into()).ok(),
        _ => None,
    });
    let ready = |key| vec![PrivateKey::Age(AgeKey::new(recipient.to_owned(), age::ssh::Identity::from(key)))];
    KeySource { label: label.to_owned(), keys: unlocked.map(ready) }
}

pub fn unlock_identity_file(label: &str, file: &[u8]) -> KeySource {
    let unlocked = ask(label, |typed| {
        let mut identity = age::scrypt::Identity::new(typed.as_str().into());
        identity.set_max_work_factor(MAX_WORK_FACTOR);
        age_file::open(file, &identity).ok()
    });
    KeySource { label: label.to_owned(), keys: unlocked.and_then(|content| PrivateKey::parse(&content)) }
}
