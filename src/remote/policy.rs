//! Where sources may come from.

use base::Result;

use super::url::{Scheme, Url};

#[derive(Default)]
pub struct Policy {
    pub reach: Reach,
    /// Every remote must be in the lock file.
    pub locked: bool,
    /// Only the cache and vendored trees are used.
    pub offline: bool,
    /// Every repository must be signed. A vendored tree has no signatures, so it is skipped.
    pub signed: bool,
}

#[derive(Default)]
pub enum Reach {
    #[default]
    Anywhere,
    Within(Vec<Prefix>),
    Nowhere,
}

impl Reach {
    /// Anywhere if there is no prefix.
    pub fn within(prefixes: &[String]) -> Result<Reach> {
        let parsed = prefixes.iter().map(|prefix| Prefix::parse(prefix)).collect::<Result<Vec<_>>>()?;
        Ok(if parsed.is_empty() { Reach::Anywhere } else { Reach::Within(parsed) })
    }
}

impl Policy {
    /// To be called before each connection: for an entry, a submodule or the target of a redirect.
    pub fn check(&self, url: &Url) -> Result<()> {
        match &self.reach {
            Reach::Nowhere => Err(fault!(RemoteDenied, "`--no-remote` forbids fetching `{url}`")
                .hint("`overseal vendor` copies remote sources into the repository")),
            Reach::Within(prefixes) if !prefixes.iter().any(|prefix| prefix.matches(url)) => {
                bail!(RemoteDenied, "`{url}` does not match any `--allow-remote` prefix")
            }
            _ => Ok(()),
        }
    }
}

/// The start of a URL, in whole host names and path segments. The user and a final `.git` do not count.
#[derive(Clone)]
pub struct Prefix {
    url: Url,
    /// A prefix without a scheme stands for https and ssh.
    has_scheme: bool,
}

impl Prefix {
    pub fn parse(text: &str) -> Result<Prefix> {
        let authority = text.split('/').next().unwrap_or(text);
        let has_scheme = text.contains("://") || (authority.contains('@') && authority.contains(':'));
        let url = match text {
            "file://" => Url::parse("file:///"),
            _ if text.starts_with("oci://") => Url::parse(&text.replacen("oci", "https", 1)),
            _ if has_scheme => Url::parse(text),
            _ => Url::parse(&format!("https://{text}")),
        };
        Ok(Prefix { url: url?, has_scheme })
    }

    pub fn matches(&self, url: &Url) -> bool {
        let is_same_server = match self.has_scheme {
            true => url.is_on_server_of(&self.url),
            false => {
                matches!(url.scheme, Scheme::Https | Scheme::Ssh)
                    && (&url.host, url.port) == (&self.url.host, self.url.port)
            }
        };
        let (wanted, given) = (self.url.segments(), url.segments());
        // Some servers read `..;x` as `..`.
        let may_climb = !wanted.is_empty() && given.iter().any(|segment| segment.split(';').next() == Some(".."));
        let is_same =
            |(a, b): (&String, &String)| a.strip_suffix(".git").unwrap_or(a) == b.strip_suffix(".git").unwrap_or(b);
        is_same_server && !may_climb && wanted.len() <= given.len() && wanted.iter().zip(&given).all(is_same)
    }

    /// Of two prefixes that match one URL, the closer has more.
    pub fn segment_count(&self) -> usize {
        self.url.segments().len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_matches_whole_hosts_and_segments() {
        for (prefix, url, expected) in [
            ("https://host/org", "https://HOST:443/org/repo", true),
            ("https://host/org/repo", "https://host/org/repo.git", true),
            ("ssh://host/org/", "git@host:org/repo", true),
            ("git@host:org", "ssh://me@host:22/org/repo", true),
            ("host/org", "git@host:org/repo", true),
            ("host:8443", "https://host:8443/a", true),
            ("file://", "file:///srv/repo", true),
            ("host/org", "http://host/org/repo", false),
            ("https://host", "http://host/a", false),
            ("https://host", "https://host.other/a", false),
            ("https://host", "https://host@other/a", false),
            ("https://host:80", "https://host:8080/a", false),
            ("https://host/org", "https://host/organ/repo", false),
            ("https://host/org", "https://host/org/../other", false),
            ("https://host/org", "https://host/org/%2e%2E%2fother", false),
            ("https://host/org/repo", "https://host/org", false),
        ] {
            assert_eq!(Prefix::parse(prefix).unwrap().matches(&Url::parse(url).unwrap()), expected, "{prefix} {url}");
        }
    }
}
