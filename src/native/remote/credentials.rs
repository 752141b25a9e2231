//! Reads a folder that is laid out like the Secret of a Flux GitRepository.

use std::path::Path;

use base::Result;
use zeroize::Zeroizing;

use super::tree::failure;
use crate::native::files;
use crate::remote::credentials::Credential;
use crate::remote::http::{ClientCertificate, Route};
use crate::remote::{Prefix, Scheme};

/// Takes `[URL_PREFIX=]DIR`.
pub fn read(flag: &str) -> Result<Credential> {
    let (prefix, label) = match flag.split_once('=').filter(|_| !Path::new(flag).is_dir()) {
        Some((prefix, folder)) => (Some(Prefix::parse(prefix)?), folder),
        None => (None, flag),
    };
    let folder = Path::new(label).canonicalize().map_err(failure("open the credentials", Path::new(label)))?;
    let folder = files::utf8(folder)?;
    let file = |name| Some(format!("{folder}/{name}")).filter(|path| Path::new(path).exists());
    let line = |name| file(name).map(|path| read_line(&path, &format!("{label}/{name}"))).transpose();
    let client_certificate = ClientCertificate::pair(("tls.crt", file("tls.crt")), ("tls.key", file("tls.key")))
        .map_err(|problem| fault!(RemoteCredentials, "in `{label}`, {problem}"))?;
    let credential = Credential {
        label: label.to_owned(),
        prefix,
        identity: file("identity"),
        known_hosts: file("known_hosts"),
        route: Route { authority: file("ca.crt").or_else(|| file("caFile")), client_certificate, proxy: None },
        username: line("username")?,
        password: line("password")?,
        bearer_token: line("bearerToken")?,
    };
    if !credential.serves(Scheme::Ssh) && !credential.serves(Scheme::Https) {
        return Err(fault!(RemoteCredentials, "`{label}` holds no credentials")
            .hint("the files are identity, known_hosts, username, password, bearerToken and ca.crt"));
    }
    Ok(credential)
}

fn read_line(path: &str, label: &str) -> Result<Zeroizing<String>> {
    let text = yaml::decode_text(files::read(path, || label.to_owned())?).map(Zeroizing::new);
    match text.as_ref().map(|text| text.trim_end_matches(['\r', '\n'])) {
        Ok(line) if !line.contains(['\r', '\n', '\0']) => Ok(Zeroizing::new(line.to_owned())),
        _ => bail!(RemoteCredentials, "`{label}` is not one line of text"),
    }
}
