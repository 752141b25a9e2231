//! Folders laid out like the Secret of a Flux GitRepository, and the URLs that each is for.

use std::path::{Path, PathBuf};

use base::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use zeroize::Zeroizing;

use super::http::Trust;
use super::tree::failure;
use crate::native::files;
use crate::remote::{Login, Prefix, Scheme, Url};

#[derive(Default)]
pub struct Credentials(Vec<Secret>);

pub struct Secret {
    /// The folder as the user named it.
    pub label: String,
    pub prefix: Option<Prefix>,
    pub identity: Option<PathBuf>,
    pub known_hosts: Option<PathBuf>,
    pub certificate_authority: Option<PathBuf>,
    /// A client certificate and its key.
    pub client_certificate: Option<(PathBuf, PathBuf)>,
    username: Option<Zeroizing<String>>,
    /// For a web server, or the passphrase of `identity`.
    pub password: Option<Zeroizing<String>>,
    bearer_token: Option<Zeroizing<String>>,
}

pub enum Authorization<'a> {
    Basic(Login),
    Bearer(&'a str),
}

impl Credentials {
    /// Takes `[URL_PREFIX=]DIR`.
    pub fn add(&mut self, flag: &str) -> Result<()> {
        let (prefix, folder) = match flag.split_once('=').filter(|_| !Path::new(flag).is_dir()) {
            Some((prefix, folder)) => (Some(Prefix::parse(prefix)?), folder),
            None => (None, flag),
        };
        self.0.push(Secret::read(prefix, folder)?);
        Ok(())
    }

    /// The folder with the closest prefix. `url` is reached from `entry`, which a kustomization names; a folder with
    /// no prefix serves the entry's own server alone.
    pub fn find(&self, url: &Url, entry: &Url) -> Option<&Secret> {
        let is_for_url = |secret: &&Secret| {
            let in_scope = secret.prefix.as_ref().map_or(url.is_on_server_of(entry), |prefix| prefix.matches(url));
            in_scope && secret.serves(url.scheme)
        };
        self.0.iter().filter(is_for_url).max_by_key(|secret| secret.prefix.as_ref().map(Prefix::segment_count))
    }
}

impl Secret {
    fn read(prefix: Option<Prefix>, label: &str) -> Result<Secret> {
        let folder = Path::new(label).canonicalize().map_err(failure("open the credentials", Path::new(label)))?;
        let file = |name| Some(folder.join(name)).filter(|path| path.exists());
        let line = |name| file(name).map(|path| read_line(&path, &format!("{label}/{name}"))).transpose();
        let secret = Secret {
            label: label.to_owned(),
            prefix,
            identity: file("identity"),
            known_hosts: file("known_hosts"),
            certificate_authority: file("ca.crt").or_else(|| file("caFile")),
            client_certificate: file("tls.crt").zip(file("tls.key")),
            username: line("username")?,
            password: line("password")?,
            bearer_token: line("bearerToken")?,
        };
        if !secret.serves(Scheme::Ssh) && !secret.serves(Scheme::Https) {
            return Err(fault!(RemoteCredentials, "`{label}` holds no credentials")
                .hint("the files are identity, known_hosts, username, password, bearerToken and ca.crt"));
        }
        Ok(secret)
    }

    pub fn trust(&self) -> Trust<'_> {
        Trust {
            authority: self.certificate_authority.as_deref(),
            client_certificate_and_key: self.client_certificate.as_ref().map(|(a, b)| (a.as_path(), b.as_path())),
        }
    }

    fn serves(&self, scheme: Scheme) -> bool {
        match scheme {
            Scheme::Ssh => self.identity.is_some() || self.known_hosts.is_some(),
            Scheme::Https | Scheme::Http => {
                self.authorization().is_some()
                    || self.certificate_authority.is_some()
                    || self.client_certificate.is_some()
            }
            Scheme::Git | Scheme::File => false,
        }
    }

    fn authorization(&self) -> Option<Authorization<'_>> {
        // Beside a key, a password without a user name is the key's passphrase, which no server may see.
        let user = self.username.as_ref().map(|user| user.as_str()).or(self.identity.is_none().then_some("git"));
        match (&self.bearer_token, user, &self.password) {
            (Some(token), ..) => Some(Authorization::Bearer(token)),
            (_, Some(user), Some(password)) => {
                Some(Authorization::Basic(Login { user: user.to_owned(), password: password.to_string() }))
            }
            _ => None,
        }
    }
}

fn read_line(path: &Path, label: &str) -> Result<Zeroizing<String>> {
    let bytes = Zeroizing::new(files::read(path, || label.to_owned())?);
    match str::from_utf8(&bytes).map(|text| text.trim_end_matches(['\r', '\n'])) {
        Ok(line) if !line.contains(['\r', '\n', '\0']) => Ok(Zeroizing::new(line.to_owned())),
        _ => bail!(RemoteCredentials, "`{label}` is not one line of text"),
    }
}

impl<'a> Authorization<'a> {
    /// A password in the URL comes first, then the folder, then a user name or token that stands alone in the URL.
    pub fn choose(url: &Url, secret: Option<&'a Secret>) -> Option<Authorization<'a>> {
        let from_folder = secret.filter(|_| url.login.as_ref().is_none_or(|login| login.password.is_empty()));
        from_folder.and_then(Secret::authorization).or_else(|| url.login.clone().map(Authorization::Basic))
    }

    /// The value of the `Authorization` header.
    pub fn header(&self) -> Zeroizing<String> {
        Zeroizing::new(match self {
            Authorization::Basic(Login { user, password }) => {
                format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
            }
            Authorization::Bearer(token) => format!("Bearer {token}"),
        })
    }

    /// The part that no message may show.
    pub fn secret(&self) -> &str {
        match self {
            Authorization::Basic(login) if login.password.is_empty() => &login.user,
            Authorization::Basic(login) => &login.password,
            Authorization::Bearer(token) => token,
        }
    }
}
