//! The address of a repository, file or server, with any password kept apart.

use core::net::IpAddr;
use std::fmt;

use base::Result;
use oxiri::{Iri, IriRef};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

/// What a request's target cannot hold as it is, besides all that is not ASCII.
const UNSENDABLE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scheme {
    Https,
    Http,
    Ssh,
    /// Git's own protocol, which only a submodule can name.
    Git,
    File,
}

impl Scheme {
    /// Splits a leading `scheme://`, in any case, off `text`.
    pub fn split(text: &str) -> Option<(Scheme, &str)> {
        let (name, rest) = text.split_once("://")?;
        let all = [Scheme::Https, Scheme::Http, Scheme::Ssh, Scheme::Git, Scheme::File];
        all.into_iter().find(|scheme| name.eq_ignore_ascii_case(scheme.name())).map(|scheme| (scheme, rest))
    }

    pub fn name(self) -> &'static str {
        match self {
            Scheme::Https => "https",
            Scheme::Http => "http",
            Scheme::Ssh => "ssh",
            Scheme::Git => "git",
            Scheme::File => "file",
        }
    }

    pub fn is_web(self) -> bool {
        matches!(self, Scheme::Https | Scheme::Http)
    }

    fn default_port(self) -> Option<u16> {
        match self {
            Scheme::Https => Some(443),
            Scheme::Http => Some(80),
            Scheme::Ssh => Some(22),
            Scheme::Git => Some(9418),
            Scheme::File => None,
        }
    }
}

/// What a web server is logged in to with. It has no `Debug`, so that it cannot be printed by accident.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Login {
    pub user: String,
    pub password: String,
}

/// Its `Display` holds no password or token, and is what messages and the lock file show.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Url {
    pub scheme: Scheme,
    /// In lower case.
    pub host: String,
    /// `None` for the scheme's default.
    pub port: Option<u16>,
    /// The user and password that an http(s) URL was written with.
    pub login: Option<Login>,
    /// Everything before the path, without the login.
    origin: String,
    path_and_query: String,
}

impl Url {
    /// Reads `scheme://...` or scp's `[user@]host:path`. It refuses whatever git, ssh and an HTTP client might split
    /// differently, so that a policy judges the host that is really contacted. No fault quotes `text`.
    pub fn parse(text: &str) -> Result<Url> {
        if text.chars().any(char::is_control) {
            bail!(RemoteUrl, "the URL holds a control character");
        }
        let (scheme, authority, path, has_scheme) = match Scheme::split(text) {
            Some((Scheme::File, path)) => return Url::local(path),
            Some((scheme, rest)) => {
                let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
                (scheme, authority, path, true)
            }
            None => match split_scp(text) {
                Some((authority, path)) => (Scheme::Ssh, authority, path, false),
                None => {
                    bail!(RemoteUrl, "the URL does not start with ssh://, https://, http://, file:// or USER@HOST:")
                }
            },
        };
        let (user_info, host_and_port) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = user_info.split_once(':').unwrap_or((user_info, ""));
        let (host, port) = split_port(host_and_port).ok_or_else(|| {
            fault!(RemoteUrl, "the URL has no valid host and port")
                .hint("in a password, write `/`, `?` and `#` as `%2F`, `%3F` and `%23`")
        })?;
        // Git takes a host in brackets from anywhere after an `@`.
        let is_misleading = path.starts_with(['-', '?']) || percent_decode(path).contains("@[");
        if !scheme.is_web() && (is_misleading || !(user.is_empty() || is_name(user))) {
            bail!(RemoteUrl, "the URL has a user or a path that git or ssh would misread");
        }
        let user_at = if scheme.is_web() || user.is_empty() { String::new() } else { format!("{user}@") };
        let login = || Login { user: percent_decode(user), password: percent_decode(password) };
        Ok(Url {
            scheme,
            host: host.to_ascii_lowercase(),
            port: port.filter(|&port| Some(port) != scheme.default_port()),
            login: (scheme.is_web() && !user_info.is_empty()).then(login),
            origin: match has_scheme {
                true => format!("{}://{user_at}{host_and_port}", scheme.name()),
                false => format!("{user_at}{host}:"),
            },
            path_and_query: path.split('#').next().filter(|_| scheme.is_web()).unwrap_or(path).to_owned(),
        })
    }

    fn local(path: &str) -> Result<Url> {
        if !path.starts_with('/') {
            bail!(RemoteUrl, "a file:// URL needs an absolute path, as in file:///srv/git/base");
        }
        let (origin, path_and_query) = ("file://".to_owned(), path.to_owned());
        Ok(Url { scheme: Scheme::File, host: String::new(), port: None, login: None, origin, path_and_query })
    }

    /// What to connect to. It lacks the login, but its query may hold a token.
    pub fn expose(&self) -> String {
        format!("{}{}", self.origin, self.path_and_query)
    }

    /// [`Url::expose`], as an HTTP client sends it.
    pub fn encoded(&self) -> String {
        let slash = if self.path().is_empty() { "/" } else { "" };
        format!("{}{slash}{}", self.origin, utf8_percent_encode(&self.path_and_query, UNSENDABLE))
    }

    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// The host of a web URL, with any port that it was written with.
    pub fn authority(&self) -> &str {
        self.origin.split_once("://").map_or(&self.origin, |(_, authority)| authority)
    }

    pub fn port_or_default(&self) -> Option<u16> {
        self.port.or(self.scheme.default_port())
    }

    /// The host, where it is an address and no name.
    pub fn ip_address(&self) -> Option<IpAddr> {
        self.host.trim_matches(['[', ']']).parse().ok().map(|address: IpAddr| address.to_canonical())
    }

    pub fn is_loopback(&self) -> bool {
        self.host == "localhost" || self.ip_address().is_some_and(|address| address.is_loopback())
    }

    /// With its `?`, or empty. It may hold a token.
    pub fn query(&self) -> &str {
        &self.path_and_query[self.path().len()..]
    }

    /// What a link on the page at this URL leads to. The login does not go along.
    pub fn join(&self, link: &str) -> Result<Url> {
        Url::parse(&Iri::parse_unchecked(self.expose()).resolve_unchecked(&IriRef::parse_unchecked(link.trim())))
    }

    pub fn path(&self) -> &str {
        self.path_and_query.split('?').next().filter(|_| self.scheme.is_web()).unwrap_or(&self.path_and_query)
    }

    /// The path as a server is likely to read it.
    pub fn segments(&self) -> Vec<String> {
        let decoded = percent_decode(self.path());
        decoded.split(['/', '\\']).filter(|segment| !matches!(*segment, "" | ".")).map(str::to_owned).collect()
    }

    /// The last segment in letters that any file system takes.
    pub fn file_name(&self) -> String {
        let last = self.segments().pop().filter(|name| name != "..").unwrap_or_else(|| "index".to_owned());
        let safe: String = last.chars().map(|c| if is_name_character(c) { c } else { '_' }).collect();
        safe[safe.len().saturating_sub(100)..].to_owned()
    }

    pub fn is_on_server_of(&self, other: &Url) -> bool {
        (self.scheme, &self.host, self.port) == (other.scheme, &other.host, other.port)
    }

    /// Another path, with its query, on the same server and with the same login.
    pub fn with_path(&self, path_and_query: &str) -> Result<Url> {
        Ok(Url { login: self.login.clone(), ..Url::parse(&format!("{}{path_and_query}", self.origin))? })
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.origin, self.path())?;
        for parameter in self.query().split_inclusive(['?', '&']) {
            match parameter.split_once('=') {
                Some((name, value)) if names_a_credential(name) => {
                    write!(f, "{name}=***{}", if value.ends_with('&') { "&" } else { "" })?;
                }
                _ => f.write_str(parameter)?,
            }
        }
        Ok(())
    }
}

fn names_a_credential(parameter: &str) -> bool {
    let name = parameter.to_ascii_lowercase().replace(['-', '_'], "");
    let endings = ["token", "password", "secret", "signature", "credential", "apikey", "accesskey"];
    matches!(name.as_str(), "sig" | "jwt" | "auth") || endings.iter().any(|ending| name.ends_with(ending))
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-')
}

/// Whether `text` can be a host or an ssh user, and cannot be taken for an option.
pub fn is_name(text: &str) -> bool {
    !text.is_empty() && !text.starts_with('-') && text.chars().all(is_name_character)
}

/// `HELPER::ADDRESS` and `OTHER://ADDRESS` would make git run a program, so they are not scp addresses.
fn split_scp(text: &str) -> Option<(&str, &str)> {
    text.split_once(':').filter(|(_, path)| !path.starts_with(':') && !path.starts_with("//"))
}

fn split_port(text: &str) -> Option<(&str, Option<u16>)> {
    let (host, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
        Some((host, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => (host, Some(port.parse().ok()?)),
        Some(_) => return None,
        None => (text, None),
    };
    let in_brackets = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let is_ipv6 = in_brackets.is_some_and(|address| address.chars().all(|c| c.is_ascii_hexdigit() || c == ':'));
    (is_ipv6 || is_name(host)).then_some((host, port))
}

pub fn percent_decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_no_password_or_token() {
        let url = Url::parse("HTTPS://bot:p%40ss@Host:443/a.yaml?ref=v1&private_token=abc&x=1#top").unwrap();
        assert_eq!(url.to_string(), "https://Host:443/a.yaml?ref=v1&private_token=***&x=1");
        assert_eq!(url.expose(), "https://Host:443/a.yaml?ref=v1&private_token=abc&x=1");
        assert_eq!((url.host.as_str(), url.port, url.login.unwrap().password.as_str()), ("host", None, "p@ss"));
        assert_eq!(Url::parse("https://token@host/a").unwrap().to_string(), "https://host/a");
        assert_eq!(Url::parse("ssh://git:password@[::1]:2/a").unwrap().to_string(), "ssh://git@[::1]:2/a");
    }

    #[test]
    fn refuses_what_a_client_could_misread() {
        for text in [
            "ssh://-oProxyCommand=x/a",
            "ssh://-oProxyCommand=x@host/a",
            "ssh://other%2f@host/a",
            "ssh://host/a@[other]/b",
            "git@host:-option",
            "git@host:a@[other]:b",
            "ext::sh -c x",
            "helper://host/a",
            "https://host\\.other/a",
            "https://user:pass/word@host/a",
            "https://host/a\nb",
            "file://relative",
            "/absolute",
        ] {
            assert!(Url::parse(text).is_err(), "{text}");
        }
    }
}
