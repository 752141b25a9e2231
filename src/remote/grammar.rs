//! How kustomize reads an entry as a repository, a path in it and a ref.

use std::time::Duration;

use base::{Fault, Result, go, path};

use super::url::{Scheme, Url, is_name, percent_decode};
use super::{Kind, RemoteSource};

/// Whether a kustomization entry or a build target is written as a URL.
pub fn is_remote(entry: &str) -> bool {
    let text = strip_prefix_in_any_case(entry, "git::").unwrap_or(entry);
    match Scheme::split(text) {
        Some((scheme, _)) => scheme != Scheme::Git,
        None => {
            let (user, rest) = split_user(text);
            after_github(rest).is_some() || (!user.is_empty() && rest.contains([':', '/']))
        }
    }
}

/// An entry read as a place in a git repository.
pub struct GitEntry {
    pub origin: RemoteSource,
    pub inner_path: String,
    /// Whether the entry says where the repository's name ends, as only a git URL would.
    pub is_marked: bool,
    pub warnings: Vec<Fault>,
}

impl GitEntry {
    pub fn parse(entry: &str) -> Result<GitEntry> {
        let unforced = strip_prefix_in_any_case(entry, "git::");
        let text = unforced.unwrap_or(entry);
        let (address, query) = text.split_once('?').unwrap_or((text, ""));
        let (server, path) = split_server(address);
        // The server is checked alone first, so that a stray part of a password is never taken for a path.
        let scheme = Url::parse(&format!("{server}/"))?.scheme;
        let marked = split_at_marker(path);
        let (repository, inner_path) = marked
            .or_else(|| if scheme == Scheme::File { Some((path, "")) } else { split_after_two_segments(path) })
            .filter(|(repository, _)| !repository.is_empty())
            .ok_or_else(|| {
                fault!(RemoteUrl, "the URL names no repository")
                    .hint("end the repository's name with `.git`, or put `//` before the path in it")
            })?;
        let is_marked = unforced.is_some()
            || marked.is_some_and(|(_, inner)| inner.is_empty() || path[repository.len()..].starts_with('/'));
        let inner_path = path::clean(inner_path.trim_start_matches('/'));
        if path::is_within(&inner_path, "..") {
            bail!(OutsideRepository, "the path `{inner_path}` leads out of its repository");
        }
        let origin = RemoteSource::new(Kind::Git, Url::parse(&format!("{server}{repository}"))?);
        let mut parsed = GitEntry { origin, inner_path, is_marked, warnings: Vec::new() };
        if unforced.is_some() {
            parsed.warnings.push(fault!(RemoteUrl, "the prefix `git::` has no effect").hint("remove it"));
        }
        parsed.read_query(query);
        check_reference(&parsed.origin.reference)?;
        Ok(parsed)
    }

    fn read_query(&mut self, query: &str) {
        if query.contains(';') {
            let warning = fault!(RemoteQuery, "the URL's whole query is ignored, `ref` too, because it holds a `;`");
            return self.warnings.push(warning.hint("separate parameters with `&`"));
        }
        let parameters: Vec<(&str, String)> = query
            .split('&')
            .filter(|parameter| !parameter.is_empty())
            .map(|parameter| parameter.split_once('=').unwrap_or((parameter, "")))
            .map(|(name, value)| (name, percent_decode(value)))
            .collect();
        let known = ["ref", "version", "timeout", "submodules"];
        for (name, _) in parameters.iter().filter(|(name, _)| !known.contains(name)) {
            let warning = fault!(RemoteQuery, "the unknown query parameter `{name}` is ignored");
            self.warnings.push(warning.suggest(name, known).note("the parameters are ref, timeout and submodules"));
        }
        let first = |wanted| {
            let found = parameters.iter().find(|(name, _)| *name == wanted);
            found.map(|(_, value)| value.as_str()).filter(|value| !value.is_empty())
        };
        self.origin.reference = first("ref").or(first("version")).unwrap_or_default().to_owned();
        match first("timeout").map(parse_timeout) {
            Some(Some(timeout)) => self.origin.timeout = timeout,
            Some(None) => self.warnings.push(fault!(RemoteQuery, "`timeout` is ignored: write it as 90, 90s or 1m30s")),
            None => {}
        }
        match first("submodules").map_or(Some(true), go::parse_bool) {
            Some(submodules) => self.origin.submodules = submodules,
            None => self.warnings.push(fault!(RemoteQuery, "`submodules` is ignored: write true or false")),
        }
    }
}

/// Refuses a ref that git would read as an option, a pattern or a refspec.
pub fn check_reference(reference: &str) -> Result<()> {
    let is_special = |c: char| c.is_control() || " :^~*?[\\".contains(c);
    if reference.starts_with(['-', '+']) || reference.contains(is_special) {
        bail!(RemoteUrl, "`{}` is not the name of a branch, tag or commit", reference.escape_debug());
    }
    Ok(())
}

fn strip_prefix_in_any_case<'t>(text: &'t str, prefix: &str) -> Option<&'t str> {
    text.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

fn after_github(text: &str) -> Option<&str> {
    strip_prefix_in_any_case(text, "github.com")?.strip_prefix(['/', ':'])
}

/// Splits off a leading `user@`.
fn split_user(text: &str) -> (&str, &str) {
    match text.split_once('@') {
        Some((user, _)) if is_name(user) && !user.starts_with('.') => text.split_at(user.len() + 1),
        _ => ("", text),
    }
}

/// Splits an address into what comes before the repository's path, as git is given it, and the rest.
fn split_server(address: &str) -> (String, &str) {
    let (scheme, rest) = Scheme::split(address).map_or((None, address), |(scheme, rest)| (Some(scheme), rest));
    let (user, host_and_path) = split_user(rest);
    let through_slash = |rest: &'_ str| rest.find('/').map_or(rest.len(), |slash| slash + 1);
    let github_path = match scheme {
        Some(_) => after_github(host_and_path).map(|_| &host_and_path[through_slash(host_and_path)..]),
        None => after_github(host_and_path),
    };
    match (scheme, github_path) {
        (Some(Scheme::File), _) => ("file:///".to_owned(), rest.strip_prefix('/').unwrap_or_default()),
        (_, Some(path)) if scheme == Some(Scheme::Ssh) || !user.is_empty() => (format!("{user}github.com:"), path),
        (_, Some(path)) => ("https://github.com/".to_owned(), path),
        (Some(scheme), None) => {
            let (server, path) = rest.split_at(through_slash(rest));
            (format!("{}://{server}", scheme.name()), path)
        }
        (None, None) => {
            let (server, path) = rest.split_once([':', '/']).unwrap_or((rest, ""));
            (format!("{server}:"), path)
        }
    }
}

fn split_at_marker(path: &str) -> Option<(&str, &str)> {
    if let Some(marker) = path.find("_git/") {
        let name = marker + "_git/".len();
        return Some(path.split_at(path[name..].find('/').map_or(path.len(), |slash| name + slash)));
    }
    path.split_once("//").or_else(|| path.find(".git").map(|suffix| path.split_at(suffix + ".git".len())))
}

fn split_after_two_segments(path: &str) -> Option<(&str, &str)> {
    let mut slashes = path.match_indices('/').map(|(index, _)| index);
    slashes.next().map(|_| path.split_at(slashes.next().unwrap_or(path.len())))
}

/// Whole seconds, or a Go duration such as `1m30s`.
fn parse_timeout(text: &str) -> Option<Duration> {
    let mut seconds = text.parse::<u32>().map_or(0.0, f64::from);
    let mut rest = if seconds > 0.0 { "" } else { text };
    while !rest.is_empty() {
        let (number, after) = rest.split_at(rest.find(char::is_alphabetic)?);
        let (unit, after) = after.split_at(after.find(|c: char| !c.is_alphabetic()).unwrap_or(after.len()));
        let units = [("h", 3600.0), ("m", 60.0), ("s", 1.0), ("ms", 1e-3), ("us", 1e-6), ("µs", 1e-6), ("ns", 1e-9)];
        seconds += number.parse::<f64>().ok()? * units.iter().find(|(name, _)| *name == unit)?.1;
        rest = after;
    }
    Duration::try_from_secs_f64(seconds.min(f64::from(u32::MAX))).ok().filter(|timeout| !timeout.is_zero())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_entries_as_kustomize_does() {
        for (entry, repository, inner_path) in [
            ("ssh://git@host:2222/org/repo.git//a/b", "ssh://git@host:2222/org/repo.git", "a/b"),
            ("git@host:org/repo/a", "git@host:org/repo", "a"),
            ("git_ro@host:repo.git/a", "git_ro@host:repo.git", "a"),
            ("git@host:/srv/repo.git", "git@host:/srv/repo.git", "."),
            ("git@host/org/repo", "git@host:org/repo", "."),
            ("HTTPS://host/group/sub/repo//a/../b", "https://host/group/sub/repo", "b"),
            ("https://me@host/org/project/_git/repo/a", "https://host/org/project/_git/repo", "a"),
            ("git::http://host/org/repo.git/a", "http://host/org/repo.git", "a"),
            ("github.com/org/repo/a", "https://github.com/org/repo", "a"),
            ("GitHub.com:org/repo/a", "https://github.com/org/repo", "a"),
            ("http://github.com/org/repo", "https://github.com/org/repo", "."),
            ("ssh://git@github.com/org/repo//a", "git@github.com:org/repo", "a"),
            ("file:///srv/a/b/c", "file:///srv/a/b/c", "."),
            ("file:///srv/a//b/c", "file:///srv/a", "b/c"),
        ] {
            let parsed = GitEntry::parse(entry).unwrap();
            assert!(is_remote(entry), "{entry}");
            assert_eq!((parsed.origin.url.to_string().as_str(), parsed.inner_path.as_str()), (repository, inner_path));
        }
    }

    #[test]
    fn paths_are_not_remote() {
        for entry in ["base", "../a@b/c", "./git@host:a", "/github.com/a/b", "icon@2x.yaml", "github.community/a", "é"]
        {
            assert!(!is_remote(entry), "{entry}");
        }
    }

    #[test]
    fn reads_the_query() {
        let parsed = GitEntry::parse("git@host:a/b?version=v0&ref=a%2Fb+1&timeout=1m1.5s&submodules=F").unwrap();
        let RemoteSource { reference, timeout, submodules, .. } = parsed.origin;
        assert_eq!((reference.as_str(), timeout.as_millis(), submodules), ("a/b+1", 61_500, false));
        assert!(parsed.warnings.is_empty());

        for query in ["rev=v1", "ref=v1;x=1", "timeout=soon", "timeout=-1s", "submodules=no"] {
            let parsed = GitEntry::parse(&format!("git@host:a/b?{query}")).unwrap();
            assert_eq!((parsed.origin.reference.as_str(), parsed.warnings.len()), ("", 1), "{query}");
        }
    }

    #[test]
    fn refuses_options_and_escapes() {
        for entry in ["git@host:a/b?ref=--upload-pack=x", "git@host:a/b?ref=a:b", "git@host:a/b//../c", "git@host:a"] {
            assert!(GitEntry::parse(entry).is_err(), "{entry}");
        }
    }
}
