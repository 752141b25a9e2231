//! The programs that hold keys: a user's key command, gpg, and the real sops. Secrets pass through pipes alone.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::{Command, Stdio};

use base::{Fault, Result};

use super::places::{self, KeyCommand};
use crate::native::process::run;
use crate::sops::keys::{KeySource, PrivateKey, holds_private_key};
use crate::sops::{Secret, Store};

/// Exit statuses of sops.
const SOPS_MAC_MISMATCH: i32 = 51;
const SOPS_NO_KEY: i32 = 128;

/// The command line is not quoted in any message, as it may hold a secret.
pub fn run_key_command(command: &KeyCommand, recipient: &str) -> KeySource {
    let keys = || {
        let words = shell_words::split(&command.line).map_err(|_| "a quote in it is not closed")?;
        let (program, arguments) = words.split_first().ok_or("it is empty")?;
        let stderr = if io::stderr().is_terminal() { Stdio::inherit() } else { Stdio::null() };
        let finished =
            run(Command::new(program).args(arguments).env("SOPS_AGE_RECIPIENT", recipient).stderr(stderr), b"")
                .map_err(|error| format!("it cannot be run: {error}"))?;
        if finished.status.success() {
            PrivateKey::parse(&finished.output)
        } else {
            Err(format!("it failed with {}", finished.status))
        }
    };
    KeySource { label: command.variable.to_owned(), keys: keys() }
}

fn gpg(arguments: &[&str], input: &[u8]) -> std::result::Result<Secret, String> {
    let program = places::setting("SOPS_GPG_EXEC");
    // gpg would create the folder, and find nothing in it.
    if program.is_none() && !places::gnupg_home().is_some_and(|folder| folder.is_dir()) {
        return Err("gpg has no keyring here".to_owned());
    }
    let mut command = Command::new(program.unwrap_or_else(|| "gpg".into()));
    command.args(["--batch", "--quiet", "--no-auto-key-locate"]).args(arguments).stderr(Stdio::piped());
    let finished = run(&mut command, input).map_err(|error| format!("gpg cannot be run: {error}"))?;
    if finished.status.success() && !finished.output.is_empty() {
        return Ok(finished.output);
    }
    Err(finished.complaint.lines().last().unwrap_or("gpg printed nothing").to_owned())
}

pub fn unwrap_with_gpg(message: &str) -> std::result::Result<Secret, String> {
    gpg(&["--skip-verify", "--decrypt"], message.as_bytes())
}

pub fn wrap_with_gpg(fingerprint: &str, secret: &[u8]) -> std::result::Result<String, String> {
    let digits = fingerprint.strip_suffix('!').unwrap_or(fingerprint);
    if digits.len() < 16 || !digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err("that is not a fingerprint".to_owned());
    }
    // The fingerprint says which key is meant, so gpg's web of trust has nothing to add.
    let arguments = ["--trust-model", "always", "--no-encrypt-to", "--armor", "--encrypt", "--recipient", fingerprint];
    Ok(String::from_utf8_lossy(&gpg(&arguments, secret)?).trim().to_owned())
}

pub fn decrypt_with_sops(program: &Path, file: &[u8], store: Store, verify_mac: bool) -> Result<Secret> {
    let mut command = Command::new(program);
    command.args(["decrypt", "--input-type", store.name(), "--output-type", store.name()]);
    command.args((!verify_mac).then_some("--ignore-mac")).arg("/dev/stdin").stderr(Stdio::piped());
    let name = program.display();
    let finished = run(&mut command, file).map_err(|error| fault!(SopsCommand, "cannot run `{name}`: {error}"))?;
    match finished.status.code() {
        Some(0) => Ok(finished.output),
        Some(SOPS_MAC_MISMATCH) => Err(fault!(SopsMac, "`{name}` finds that the file's MAC does not match")
            .hint("`--ignore-mac` skips this check, as Flux does")),
        Some(SOPS_NO_KEY) => {
            let lines = finished.complaint.lines().map(|line| line.trim_start_matches([' ', '-', '|']));
            let shown = lines.filter(|line| !line.is_empty() && !holds_private_key(line));
            Err(shown.fold(fault!(SopsNoKey, "no key opens the file, here or in `{name}`"), Fault::note))
        }
        _ => Err(fault!(SopsCommand, "`{name}` failed with {}", finished.status)
            .note("its message is not shown, as it may quote a value")
            .hint("run `sops decrypt` on the file to see it")),
    }
}
