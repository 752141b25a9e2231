//! The operations on single SOPS files and on keys.

use base::{Result, path};

use super::request::Request;
use super::{Yield, host};
use crate::host::Run;
use crate::sops::{
    self, Config, DecryptOptions, Draft, Format, KeyKind, Keys, Recipient, Recipients, Rule, RuleKind, Scope, Secret,
};

/// The text that the caller passed, or else that of the file.
fn content(run: &Run, request: &Request, input: &[u8]) -> Result<Secret> {
    if request.has_content { Ok(input.to_vec()) } else { run.files.read(&request.file()) }.map(Secret::new)
}

/// The command looks from the working folder, as sops does. A caller of the package has none, and means the file's.
fn config(run: &Run, request: &Request) -> Result<Option<Config>> {
    match &request.config {
        Some(config) => Config::read(run, &request.absolute(config)).map(Some),
        None if request.from_command_line => Config::find(run, &request.cwd),
        None => Config::find(run, path::parent(&request.file())),
    }
}

fn format(request: &Request, config: Option<&Config>) -> Format {
    let indents = config.map(|config| config.indents).unwrap_or_default();
    let [input, output] = request.stores();
    Format { input, output, indents }
}

fn decrypt_options<'a>(request: &'a Request, config: Option<&Config>) -> DecryptOptions<'a> {
    DecryptOptions {
        format: format(request, config),
        ignore_mac: request.ignore_mac,
        extract: request.extract.as_deref(),
    }
}

pub fn decrypt(run: &Run, keys: &Keys, request: &Request, input: &[u8]) -> Result<Yield> {
    let config = config(run, request)?;
    let options = decrypt_options(request, config.as_ref());
    host::deliver(&sops::decrypt(run, keys, &request.file(), &content(run, request, input)?, options)?);
    Ok(Yield::NOTHING)
}

pub fn encrypt(run: &Run, keys: &Keys, request: &Request, input: &[u8]) -> Result<Yield> {
    let (path, config, clear) = (request.file(), config(run, request)?, content(run, request, input)?);
    let encrypted = match &request.previous {
        Some(previous) => {
            let (draft, _) =
                Draft::open(run, keys, &path, previous.as_bytes(), decrypt_options(request, config.as_ref()))?;
            draft.encrypt(run, &clear)?
        }
        None => {
            let (recipients, scope) = creation_rule(run, request, config.as_ref())?;
            sops::encrypt(run, keys, &path, &clear, &recipients, &scope, format(request, config.as_ref()))?
        }
    };
    host::deliver(&encrypted);
    Ok(Yield::NOTHING)
}

/// What the caller chose, over what `.sops.yaml` says.
fn creation_rule(run: &Run, request: &Request, config: Option<&Config>) -> Result<(Recipients, Scope)> {
    let rule = config.map(|config| config.rule_for(&request.file())).transpose()?.flatten();
    let mut scope = rule.map(|rule| rule.scope.clone()).unwrap_or_default();
    if let Some(pattern) = &request.encrypted_regex {
        scope.rule = Rule::new(RuleKind::EncryptedRegex, pattern)?;
    }
    let recipient = |text: &String| {
        let is_fingerprint = text.bytes().all(|byte| byte.is_ascii_hexdigit());
        Recipient::new(if is_fingerprint { KeyKind::Pgp } else { KeyKind::Age }, text)
    };
    match (request.recipients.as_slice(), rule) {
        ([], Some(rule)) => Ok((rule.recipients.clone(), scope)),
        ([], None) => Err(fault!(SopsRecipients, "nothing says who may open `{}`", run.files.label(&request.file()))
            .hint("pass `recipients`, or add a creation rule to `.sops.yaml`")),
        (given, _) => Ok((Recipients::new(vec![given.iter().map(recipient).collect()], 0), scope)),
    }
}

pub fn generate_key(run: &Run, request: &Request) -> Result<Yield> {
    let key = sops::generate_key(request.post_quantum, run.host.now())?;
    host::deliver(key.identity_file.as_bytes());
    Ok(Yield::of(&key.recipient))
}

pub fn recipients_of(key: &[u8]) -> Result<Yield> {
    Ok(Yield::of(&crate::ops::sops::recipients_of(key)?))
}
