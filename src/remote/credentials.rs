//! Logins and keys, and the URLs that each is for.

use base::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use zeroize::Zeroizing;

use super::http::Route;
use super::{Login, Prefix, Scheme, Url};

#[derive(Default)]
pub struct Credentials(pub Vec<Credential>);

/// What the Secret of a Flux GitRepository holds.
#[derive(Default)]
pub struct Credential {
    /// Its folder, as the user named it.
    pub label: String,
    pub prefix: Option<Prefix>,
    /// The path of an ssh private key.
    pub identity: Option<String>,
    /// The path of ssh's list of host keys.
    pub known_hosts: Option<String>,
    pub route: Route,
    pub username: Option<Zeroizing<String>>,
    /// For a web server, or the passphrase of `identity`.
    pub password: Option<Zeroizing<String>>,
    pub bearer_token: Option<Zeroizing<String>>,
}

pub enum Authorization<'a> {
    Basic(Login),
    Bearer(&'a str),
}

/// The logins that helm and docker have stored. `helm_home` is helm's folder of settings, where it is not the usual one.
pub trait StoredLogins: Sync {
    /// What `helm repo add` stored for the chart repository at `address`.
    fn repository(&self, helm_home: Option<&str>, address: &Url) -> Result<Option<RepositoryLogin>>;

    /// `host` includes a port that is not the default.
    fn registry(&self, helm_home: Option<&str>, host: &str) -> Result<Option<RegistryLogin>>;
}

pub struct RepositoryLogin {
    pub login: Option<Login>,
    pub route: Route,
    /// It is also for the other servers that the index names.
    pub passes_credentials: bool,
}

pub enum RegistryLogin {
    Password(Login),
    /// To be exchanged for a token at the registry's issuer.
    RefreshToken(Zeroizing<String>),
    /// To be sent to the registry as it is.
    Token(Zeroizing<String>),
}

impl Credentials {
    /// The one with the closest prefix. `url` is reached from `entry`, which a kustomization names; a credential with
    /// no prefix serves the entry's own server alone.
    pub fn find(&self, url: &Url, entry: &Url) -> Option<&Credential> {
        let is_for_url = |each: &&Credential| {
            let in_scope = each.prefix.as_ref().map_or(url.is_on_server_of(entry), |prefix| prefix.matches(url));
            in_scope && each.serves(url.scheme)
        };
        self.0.iter().filter(is_for_url).max_by_key(|each| each.prefix.as_ref().map(Prefix::segment_count))
    }
}

impl Credential {
    pub fn serves(&self, scheme: Scheme) -> bool {
        match scheme {
            Scheme::Ssh => self.identity.is_some() || self.known_hosts.is_some(),
            Scheme::Https | Scheme::Http => self.authorization().is_some() || self.route != Route::default(),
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

impl<'a> Authorization<'a> {
    /// A password in the URL comes first, then `credential`, then a user name or token that stands alone in the URL.
    pub fn choose(url: &Url, credential: Option<&'a Credential>) -> Option<Authorization<'a>> {
        let given = credential.filter(|_| url.login.as_ref().is_none_or(|login| login.password.is_empty()));
        given.and_then(Credential::authorization).or_else(|| url.login.clone().map(Authorization::Basic))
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
