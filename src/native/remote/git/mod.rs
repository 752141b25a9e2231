//! Fetches one commit of a repository with the system's git.

mod access;
mod failure;
mod process;
mod repository;
mod signers;
mod submodules;

use std::path::Path;

use base::{Code, Fault, Result, nearest};
use rustc_hash::FxHashMap;

use super::{NativeRemotes, Provenance};
use crate::remote::lock::{LOCK_FILE, is_hex};
use crate::remote::version::{self, Range};
use crate::remote::{Pin, RemoteSource, Tree};
use repository::Repository;
pub use signers::Signers;

/// Where the ref that was asked for is kept in the scratch repository.
const FETCHED: &str = "refs/overseal/fetched";
const FETCH: [&str; 4] = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];

pub fn fetch(remotes: &NativeRemotes, origin: &RemoteSource, pin: Option<&Pin>) -> Result<Tree> {
    if pin.is_none()
        && let Some(tree) = unchanged(remotes, origin)?
    {
        return Ok(tree);
    }
    remotes.cached_or(origin, pin, |folder| {
        let mut repository = Repository::create(remotes, origin.url.clone(), origin.timeout)?;
        let origin = &if pin.is_some() { origin.clone() } else { without_range(&mut repository, origin)? };
        let commit = match pin {
            Some(pin) => fetch_pinned(&mut repository, origin, &pin.resolved)?,
            None => fetch_reference(&mut repository, &origin.reference)?,
        };
        if let Some(signers) = &remotes.signers {
            signers.verify(&repository, origin, &commit)?;
        }
        check_out(&repository, &commit, folder)?;
        let mut also_contacted = repository.redirects.clone();
        if origin.submodules {
            submodules::fetch(&repository, &commit, folder, &mut also_contacted)?;
        }
        Ok(Provenance { resolved: commit, also_contacted })
    })
}

/// The cached tree of the commit that the ref names now. The server is asked only where there may be one.
fn unchanged(remotes: &NativeRemotes, origin: &RemoteSource) -> Result<Option<Tree>> {
    if is_hex(&origin.reference, 40) {
        return remotes.recall(origin, Some(&origin.reference.to_ascii_lowercase()));
    }
    let (cache, key) = (remotes.cache()?, remotes.cache_key(origin, None));
    let Some(last) = cache.recall(&key).filter(|_| !remotes.policy.offline) else { return Ok(None) };
    let mut repository = Repository::create(remotes, origin.url.clone(), origin.timeout)?;
    let exact = without_range(&mut repository, origin)?;
    let name = or_head(&exact.reference);
    let listing = repository.remote(&["ls-remote"], &[name, &format!("{name}^{{}}")])?;
    let find = |full_name: String| listed(&listing).find(|(_, listed_name)| *listed_name == full_name);
    // In git's order of precedence. A tag's commit is listed under the tag's name and `^{}`.
    let mut full_names = ["", "refs/", "refs/tags/", "refs/heads/"].into_iter().map(|start| format!("{start}{name}"));
    match full_names.find_map(|full_name| find(format!("{full_name}^{{}}")).or_else(|| find(full_name))) {
        Some((commit, _)) if commit != last.pin.resolved => Ok(None),
        None if !last.pin.resolved.starts_with(name) => Ok(None),
        _ => remotes.recall(origin, Some(&last.pin.resolved)),
    }
}

/// `origin`, with the newest tag in its range if it has one.
fn without_range(repository: &mut Repository, origin: &RemoteSource) -> Result<RemoteSource> {
    let Some(range) = Range::of(&origin.reference) else { return Ok(origin.clone()) };
    let listing = repository.remote(&["ls-remote", "--tags", "--refs"], &[])?;
    let tags: Vec<&str> = listed(&listing).filter_map(|(_, name)| name.strip_prefix("refs/tags/")).collect();
    let newest: Vec<String> = range.newest(&tags)?.iter().map(|&index| format!("refs/tags/{}", tags[index])).collect();
    let reference = match &newest[..] {
        [] => {
            return Err(fault!(RemoteRefNotFound, "`{}` has no tag in the range `{}`", origin.url, range.text)
                .note(version::summary(&tags, range.tags)));
        }
        [only] => only,
        tied => latest(repository, tied)?,
    };
    Ok(RemoteSource { reference: reference.clone(), ..origin.clone() })
}

/// Of tags that differ only in their build metadata, Flux takes the one on the latest commit.
fn latest<'t>(repository: &mut Repository, tags: &'t [String]) -> Result<&'t String> {
    let refspecs: Vec<String> = tags.iter().map(|tag| format!("+{tag}:{tag}")).collect();
    let refspecs: Vec<&str> = refspecs.iter().map(String::as_str).collect();
    repository.remote(&[&FETCH[..], &["--depth=1"]].concat(), &refspecs)?;
    // The first date is that of an annotated tag's commit, and the second that of a plain tag's.
    let format = "--format=%(*committerdate:unix)%(committerdate:unix)%09%(refname)";
    let listing = repository.local(&["for-each-ref", format, "refs/tags"])?;
    let dates: FxHashMap<&str, Option<i64>> = listed(&listing).map(|(date, name)| (name, date.parse().ok())).collect();
    Ok(tags.iter().max_by_key(|tag| dates.get(tag.as_str())).unwrap_or(&tags[0]))
}

fn or_head(reference: &str) -> &str {
    if reference.is_empty() { "HEAD" } else { reference }
}

/// The object and the name on each line that `git ls-remote` prints.
fn listed(listing: &str) -> impl Iterator<Item = (&str, &str)> {
    listing.lines().filter_map(|line| line.split_once('\t'))
}

fn fetch_pinned(repository: &mut Repository, origin: &RemoteSource, commit: &str) -> Result<String> {
    // The signature may be on the tag, which does not come with its commit.
    if repository.remotes.signers.is_some() && find(repository, or_head(&origin.reference))?.as_deref() == Some(commit)
    {
        return Ok(commit.to_owned());
    }
    find(repository, commit)?.ok_or_else(|| {
        Fault::new(
            Code::RemoteRefNotFound,
            format!("`{}` no longer has the commit {commit} that {LOCK_FILE} pins", origin.url),
        )
        .hint("`overseal lock` pins what the ref names now")
    })
}

fn fetch_reference(repository: &mut Repository, reference: &str) -> Result<String> {
    let name = or_head(reference);
    if let Some(commit) = find(repository, name)? {
        return Ok(commit);
    }
    let listing = repository.remote(&["ls-remote", "--heads", "--tags", "--refs"], &[])?;
    let mut names: Vec<&str> = listed(&listing).filter_map(|(_, full_name)| full_name.splitn(3, '/').nth(2)).collect();
    let mut fault =
        Fault::new(Code::RemoteRefNotFound, format!("`{}` has no branch, tag or commit `{name}`", repository.url));
    if let Some(near) = nearest(name, names.iter().copied()) {
        fault = fault.hint(format!("did you mean `{near}`?"));
    }
    names.sort_by_cached_key(|other| strsim::osa_distance(name, other));
    names.truncate(5);
    Err(if names.is_empty() { fault } else { fault.note(format!("the nearest refs are {}", names.join(", "))) })
}

/// Fetches the commit that `name` stands for, if there is one.
fn find(repository: &mut Repository, name: &str) -> Result<Option<String>> {
    match repository.remote(&[&FETCH[..], &["--depth=1"]].concat(), &[&format!("+{name}:{FETCHED}")]) {
        Ok(_) => return repository.local(&["rev-parse", "--verify", &format!("{FETCHED}^{{commit}}")]).map(Some),
        Err(fault) if fault.code != Code::RemoteRefNotFound => return Err(fault),
        Err(_) if name.len() < 7 || !is_hex(name, name.len()) => return Ok(None),
        Err(_) => {}
    }
    // No server looks up a shortened commit, and some refuse whole ones too, so the history is searched here.
    let everything = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"];
    repository.remote(&[&FETCH[..], &["--depth=2147483647"]].concat(), &everything)?;
    Ok(repository.local(&["rev-parse", "--verify", &format!("{name}^{{commit}}")]).ok())
}

fn check_out(repository: &Repository, commit: &str, folder: &Path) -> Result<()> {
    let work_tree = format!("--work-tree={}", folder.display());
    repository.local(&[&work_tree, "read-tree", "-u", "--reset", commit]).map(drop)
}
