//! Fetches submodules one by one, so that each meets the policy and gets only its own credentials.

use std::path::Path;

use base::{Result, path};

use super::repository::Repository;
use crate::remote::{Scheme, Url};

const MAX_SUBMODULES: usize = 200;

/// Fills in the submodules of `commit`, which is checked out in `folder`.
pub fn fetch(parent: &Repository, commit: &str, folder: &Path, contacted: &mut Vec<Url>) -> Result<()> {
    if !folder.join(".gitmodules").is_file() {
        return Ok(());
    }
    let settings =
        parent.local(&["config", "--no-includes", "--blob", &format!("{commit}:.gitmodules"), "-z", "--list"])?;
    let settings: Vec<(&str, &str)> = settings.split('\0').filter_map(|setting| setting.split_once('\n')).collect();
    let listing = parent.local(&["ls-tree", "-r", "-z", commit])?;
    let links = listing.split('\0').filter_map(|line| line.strip_prefix("160000 commit ")?.split_once('\t'));
    for (commit, place) in links {
        let section = settings.iter().find_map(|(key, value)| key.strip_suffix(".path").filter(|_| *value == place));
        let setting =
            |name| settings.iter().find(|(key, _)| key.strip_suffix(name) == section).map(|(_, value)| *value);
        if let Some(address) = section.and_then(|_| setting(".url")).filter(|_| setting(".update") != Some("none")) {
            fetch_one(parent, address, commit, &folder.join(place), contacted).map_err(|fault| {
                fault.note(format!(
                    "it is the submodule `{place}` of `{}`; `submodules=false` in the query skips it",
                    parent.url
                ))
            })?;
        }
    }
    Ok(())
}

fn fetch_one(parent: &Repository, address: &str, commit: &str, folder: &Path, contacted: &mut Vec<Url>) -> Result<()> {
    let url = locate(&parent.url, address)?;
    if url.scheme == Scheme::File && parent.url.scheme != Scheme::File {
        bail!(OutsideRepository, "a submodule may not read `{url}` on this machine");
    }
    if !folder.canonicalize().is_ok_and(|real| real == folder) {
        bail!(OutsideRepository, "a symbolic link is where `{url}` belongs");
    }
    if contacted.len() >= MAX_SUBMODULES {
        bail!(Limit, "the repository has more than the limit of {MAX_SUBMODULES} submodules");
    }
    parent.remotes.permit(&url)?;
    contacted.push(url.clone());
    let mut repository = Repository::create(parent.remotes, url, parent.timeout)?;
    repository.entry = parent.entry.clone();
    super::fetch_reference(&mut repository, commit)?;
    super::check_out(&repository, commit, folder)?;
    contacted.extend(repository.redirects.iter().cloned());
    fetch(&repository, commit, folder, contacted)
}

fn locate(parent: &Url, address: &str) -> Result<Url> {
    if address.starts_with("./") || address.starts_with("../") {
        parent.with_path(&path::clean(&format!("{}/{address}", parent.path())))
    } else if path::is_absolute(address) {
        Url::parse(&format!("file://{address}"))
    } else {
        Url::parse(address)
    }
}
