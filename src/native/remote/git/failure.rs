//! Finds the cause in what a failed git printed.

use base::{Code, Fault};

use super::access::Access;
use crate::remote::{Url, http};

pub fn explain(url: &Url, access: &Access, printed: &str) -> Fault {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| printed.contains(phrase));
    let server = access.url.origin().trim_end_matches(':');
    let in_folder = |file: &str| match access.secret {
        Some(secret) => format!("`{}/{file}`", secret.label),
        None => format!("the file {file} of a `--git-credentials` folder"),
    };
    let fault = if says(&["couldn't find remote ref", "not our ref", "unadvertised object", "no such remote ref"]) {
        return Fault::new(Code::RemoteRefNotFound, format!("`{url}` has no such ref"));
    } else if says(&["cannot run ssh", "ssh: not found", "ssh: command not found"]) {
        return missing_program("ssh", url);
    } else if says(&["HOST IDENTIFICATION HAS CHANGED"]) {
        fault!(RemoteHostKey, "the host key of `{server}` differs from the known one").hint(
            "someone may be intercepting the connection; replace the known key only if the server's owner confirms",
        )
    } else if says(&["Host key verification failed"]) {
        fault!(RemoteHostKey, "the host key of `{server}` is unknown")
            .hint(format!("check the key that `ssh-keyscan` prints, and add it to {}", in_folder("known_hosts")))
    } else if says(&["Permission denied ("]) && says(&["Load key"]) {
        fault!(RemoteCredentials, "ssh cannot use the private key for `{server}`")
    } else if says(&["Permission denied (", "Too many authentication failures"]) {
        fault!(RemoteKeyRefused, "`{server}` refused the ssh key").hint(format!(
            "put a key that may read the repository in {}, and any passphrase beside it in `password`",
            in_folder("identity")
        ))
    } else if says(&[
        "Authentication failed",
        "could not read Username",
        "could not read Password",
        "error: 401",
        "error: 403",
    ]) {
        match access.authorization {
            Some(_) => fault!(RemoteLoginRefused, "`{url}` refused the credentials"),
            None => fault!(RemoteLoginRefused, "`{url}` needs credentials, or does not exist"),
        }
        .hint(format!("put a valid password or token in {}, beside `username`", in_folder("password")))
    } else if says(&["certificate"]) && says(&["unable to access"]) {
        http::untrusted(&access.url)
    } else if says(&[
        "Could not resolve",
        "Connection refused",
        "Failed to connect",
        "connect to host",
        "unable to connect",
    ]) {
        fault!(RemoteUnreachable, "cannot reach `{server}`")
    } else if says(&["not found", "a git repository", "dumb http transport", "error: 404"]) {
        fault!(RemoteNotFound, "there is no git repository at `{url}`, or these credentials have no access to it")
    } else {
        fault!(RemoteFailed, "git could not fetch `{url}`")
    };
    let secret = access.authorization.as_ref().map(|authorization| authorization.secret());
    let hidden = secret.filter(|secret| !secret.is_empty()).map(|secret| printed.replace(secret, "***"));
    quote(fault, hidden.as_deref().unwrap_or(printed))
}

/// Adds the last lines that say something, with none of a server's control characters.
pub fn quote(fault: Fault, printed: &str) -> Fault {
    let boilerplate = ["fatal: Could not read from remote", "Please make sure you have", "and the repository exists"];
    let lines = printed.lines().map(str::trim).filter(|line| !line.is_empty());
    let lines: Vec<&str> = lines.filter(|line| !boilerplate.iter().any(|start| line.starts_with(start))).collect();
    let last = &lines[lines.len().saturating_sub(3)..];
    last.iter().fold(fault, |fault, line| fault.note(line.replace(char::is_control, " ")))
}

pub fn missing_program(name: &str, url: &Url) -> Fault {
    fault!(RemoteProgramMissing, "{name} is not installed, and `{url}` needs it")
        .hint(format!("put {name} on PATH, or run `overseal vendor` on a machine that has it"))
}
