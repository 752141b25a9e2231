//! Which proxy a URL is reached through, by the rules of Go's `ProxyFromEnvironment`. Those of the Rust libraries
//! differ: they read `ALL_PROXY`, know no ports or address blocks in `NO_PROXY`, and send loopback to the proxy.

use std::env;
use std::net::IpAddr;

use base::Result;
use ipnet::IpNet;
use ureq::ProxyProtocol;

use crate::remote::{Login, Scheme, Url};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Proxy {
    pub(super) tunnel: ureq::Proxy,
}

/// What the environment says about one URL.
pub enum Choice {
    /// It names no proxy for the URL's scheme.
    Unset,
    /// It names one, but this URL is exempt.
    Exempt,
    /// The variable that counts, and its value.
    Through(&'static str, String),
}

impl Choice {
    pub fn for_url(url: &Url) -> Choice {
        let first_set = |names: [&'static str; 2]| {
            names.into_iter().find_map(|name| Some((name, env::var(name).ok().filter(|value| !value.is_empty())?)))
        };
        let is_https = url.scheme == Scheme::Https;
        let names = if is_https { ["HTTPS_PROXY", "https_proxy"] } else { ["HTTP_PROXY", "http_proxy"] };
        let Some((variable, address)) = first_set(names) else { return Choice::Unset };
        let exemptions = first_set(["NO_PROXY", "no_proxy"]).unwrap_or_default().1.to_ascii_lowercase();
        let is_exempt = url.is_loopback() || exemptions.split(',').any(|entry| exempts(entry.trim(), url));
        if is_exempt { Choice::Exempt } else { Choice::Through(variable, address) }
    }
}

/// Whether one entry of `NO_PROXY` covers `url`.
fn exempts(entry: &str, url: &Url) -> bool {
    let address = url.ip_address();
    if entry == "*" {
        return true;
    } else if let Ok(block) = entry.parse::<IpNet>() {
        return address.is_some_and(|address| block.contains(&address));
    }
    let is_bare_ipv6 = entry.matches(':').count() > 1 && !entry.contains("]:");
    let (host, port) = entry.rsplit_once(':').filter(|_| !is_bare_ipv6).unwrap_or((entry, ""));
    let is_same_host = match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(listed) => address == Some(listed.to_canonical()),
        Err(_) if host.is_empty() || address.is_some() => false,
        // `.a` and `*.a` cover the names below `a`, and `a` covers itself too.
        Err(_) => match host.strip_prefix("*.").or(host.strip_prefix('.')) {
            Some(domain) => url.host.ends_with(&format!(".{domain}")),
            None => url.host == host || url.host.ends_with(&format!(".{host}")),
        },
    };
    is_same_host && (port.is_empty() || port.parse().ok() == url.port_or_default())
}

impl Proxy {
    pub fn from_environment(url: &Url) -> Result<Option<Proxy>> {
        match Choice::for_url(url) {
            Choice::Through(variable, address) => Proxy::parse(variable, &address).map(Some),
            Choice::Unset | Choice::Exempt => Ok(None),
        }
    }

    /// An address that cannot be used is an error, because a direct connection is not what the user asked for. The
    /// message names `setting` only: the address may hold a password.
    pub fn parse(setting: &str, address: &str) -> Result<Proxy> {
        let (scheme, rest) = address.trim().split_once("://").unwrap_or(("http", address.trim()));
        let scheme = match scheme.to_ascii_lowercase().as_str() {
            "http" => Some("http"),
            "https" => Some("https"),
            // Go lets the proxy look the name up in both cases.
            "socks5" | "socks5h" => Some("socks5h"),
            _ => None,
        };
        let tunnel = scheme.and_then(|scheme| ureq::Proxy::new(&format!("{scheme}://{rest}")).ok());
        tunnel.map(|tunnel| Proxy { tunnel }).ok_or_else(|| {
            fault!(RemoteUrl, "{setting} is not the URL of a proxy")
                .hint("write it as `http://HOST:PORT`; https:// and socks5:// work too")
        })
    }

    /// An HTTP proxy gets a plain request whole. Everything else goes through a tunnel.
    pub(super) fn forwards(&self, target: Scheme) -> bool {
        target == Scheme::Http && self.tunnel.protocol() != ProxyProtocol::Socks5h
    }

    pub(super) fn has_tls(&self) -> bool {
        self.tunnel.protocol() == ProxyProtocol::Https
    }

    /// Its address, without the login.
    pub(super) fn origin(&self) -> String {
        format!("{}://{}:{}", self.tunnel.uri().scheme_str().unwrap_or("http"), self.tunnel.host(), self.tunnel.port())
    }

    pub(super) fn login(&self) -> Option<Login> {
        let password = self.tunnel.password().unwrap_or_default().to_owned();
        self.tunnel.username().map(|user| Login { user: user.to_owned(), password })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_takes_names_addresses_blocks_and_ports() {
        for (entry, url, expected) in [
            ("*", "http://a.test", true),
            ("a.test", "http://a.test", true),
            ("a.test", "http://b.a.test", true),
            ("a.test", "http://ba.test", false),
            (".a.test", "http://a.test", false),
            ("*.a.test", "http://b.a.test", true),
            ("a.test:443", "https://a.test", true),
            ("a.test:443", "http://a.test", false),
            ("192.0.2.0/24", "http://192.0.2.10:8200", true),
            ("192.0.2.0/24", "http://192.0.3.10", false),
            ("192.0.2.10:8200", "http://192.0.2.10:8200", true),
            ("2.10", "http://192.0.2.10", false),
            ("2001:db8::1", "http://[2001:db8:0::1]:8200", true),
            ("[2001:db8::1]:80", "http://[2001:db8::1]:8200", false),
            ("2001:db8::/32", "http://[2001:db8::1]", true),
            ("", "http://a.test", false),
        ] {
            assert_eq!(exempts(entry, &Url::parse(url).unwrap()), expected, "{entry} {url}");
        }
    }
}
