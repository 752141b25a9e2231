//! Turns a kustomization's entry into a file or folder.

use base::{Code, Context, Fault, Pos, Result, path};

use super::grammar::GitEntry;
use super::{Fetcher, Kind, RemoteSource, Scheme, Tree, Url, obtain};
use crate::host::{FileKind, Run};

pub struct Fetched {
    /// The file or folder that the entry names.
    pub path: String,
    /// The top of its repository.
    pub root: String,
    /// This field and the next two are `repo`, `ref` and `path` in kustomize's origin annotation.
    pub repository: String,
    pub reference: String,
    pub inner_path: String,
}

/// Fetches the entries side by side. A failure is kept for [`fetch`] to report.
pub fn prefetch(fetcher: Fetcher, entries: &[(&str, Pos)]) {
    if let (Some(host), 2..) = (fetcher.remotes.host(), entries.len()) {
        host.for_each_concurrently(entries.len(), &|index| {
            let (entry, pos) = entries[index];
            fetch(fetcher, entry, pos).ok();
        });
    }
}

pub fn fetch(fetcher: Fetcher, entry: &str, pos: Pos) -> Result<Fetched> {
    let run = fetcher.run;
    let readings = Readings::of(entry).at(pos)?;
    readings.refuse_local_repository_in_remote(fetcher, pos).at(pos)?;
    let tree = readings.obtain(fetcher);
    if let Some(git) = readings.git.as_ref().filter(|_| tree.as_ref().is_ok_and(|tree| tree.pin.kind == Kind::Git)) {
        git.warnings.iter().for_each(|warning| run.warn(warning.clone().at(pos)));
    }
    readings.locate(run, tree.at(pos)?).at(pos)
}

/// What an entry may mean. Only a server can tell whether an http(s) URL is a file or a place in a repository.
struct Readings {
    git: Option<GitEntry>,
    file: Option<RemoteSource>,
}

impl Readings {
    fn of(entry: &str) -> Result<Readings> {
        let git = GitEntry::parse(entry);
        match Scheme::split(entry) {
            Some((scheme, _)) if scheme.is_web() => {
                let file = Some(RemoteSource::new(Kind::File, Url::parse(entry)?));
                let is_surely_git = entry.contains(".git/") || entry.contains(".git?");
                Ok(Readings { git: if is_surely_git { Some(git?) } else { git.ok() }, file })
            }
            _ => Ok(Readings { git: Some(git?), file: None }),
        }
    }

    /// A base from another machine must not read this one's repositories.
    fn refuse_local_repository_in_remote(&self, fetcher: Fetcher, pos: Pos) -> Result<()> {
        let Some(local) = self.git.as_ref().filter(|git| git.origin.url.scheme == Scheme::File) else { return Ok(()) };
        let place = fetcher.run.sources.locate(pos);
        let file = place.as_ref().and_then(|place| place.source.path());
        // An entry that no file holds may have come from any remote.
        let may_hold_entry = |tree: &Tree| file.is_none_or(|file| path::is_within(file, &tree.folder));
        let mut trees = fetcher.remotes.trees().into_iter();
        match trees.find(|(origin, tree)| origin.url.scheme != Scheme::File && may_hold_entry(tree)) {
            Some((outer, _)) => {
                bail!(OutsideRepository, "the remote `{outer}` may not read `{}` on this machine", local.origin.url)
            }
            None => Ok(()),
        }
    }

    fn obtain(&self, fetcher: Fetcher) -> Result<Tree> {
        let mut likeliest_first: Vec<&RemoteSource> =
            self.file.iter().chain(self.git.iter().map(|git| &git.origin)).collect();
        for origin in &likeliest_first {
            if fetcher.lock_file.pin(fetcher.run, origin)?.is_some() {
                return obtain(fetcher, origin);
            }
        }
        let is_marked = self.git.as_ref().is_some_and(|git| git.is_marked);
        let is_manifest = self.file.as_ref().is_some_and(|file| {
            [".yaml", ".yml", ".json"].iter().any(|extension| file.url.path().ends_with(extension))
        });
        if is_marked {
            likeliest_first.reverse();
        } else if is_manifest && self.git.as_ref().is_some_and(|git| git.origin.reference.is_empty()) {
            likeliest_first.truncate(1);
        }
        let first_fault = match obtain(fetcher, likeliest_first[0]) {
            Err(fault) if likeliest_first.len() > 1 && (!is_marked || may_be_no_repository(&fault, is_manifest)) => {
                fault
            }
            outcome => return outcome,
        };
        obtain(fetcher, likeliest_first[1]).map_err(|second_fault| match is_marked {
            true => first_fault,
            false if second_fault.code == first_fault.code => second_fault,
            false => second_fault.note(format!("it was tried as a plain file first: {}", first_fault.message)),
        })
    }

    fn locate(&self, run: &Run, tree: Tree) -> Result<Fetched> {
        let path = match (&self.git, &self.file) {
            (_, Some(file)) if tree.pin.kind == Kind::File => path::join(&tree.folder, &file.url.file_name()),
            (Some(git), _) => find_in_repository(run, git, &tree.folder)?,
            _ => tree.folder.clone(),
        };
        // kustomize annotates even a plain file as a place in a repository wherever its URL can be read as one.
        let (repository, reference, inner_path) = match &self.git {
            Some(GitEntry { origin, inner_path, .. }) => {
                let inner_path = if inner_path == "." { TOP_IN_ANNOTATIONS } else { inner_path };
                (origin.url.to_string(), origin.reference.clone(), inner_path.to_owned())
            }
            None => (String::new(), String::new(), tree.pin.url),
        };
        Ok(Fetched { path, root: tree.folder, repository, reference, inner_path })
    }
}

/// What kustomize's annotations call the top folder of a repository.
const TOP_IN_ANNOTATIONS: &str = "notCloned";

/// A server of plain files may answer git with any error, and its files need no git.
fn may_be_no_repository(fault: &Fault, is_manifest: bool) -> bool {
    matches!(fault.code, Code::RemoteNotFound | Code::RemoteOffline)
        || (is_manifest
            && matches!(fault.code, Code::RemoteLoginRefused | Code::RemoteFailed | Code::RemoteProgramMissing))
}

fn find_in_repository(run: &Run, git: &GitEntry, root: &str) -> Result<String> {
    let GitEntry { origin, inner_path, .. } = git;
    let wanted = path::join(root, inner_path);
    match run.files.resolve(&wanted)? {
        Some(found) if path::is_within(&found.path, root) => return Ok(found.path),
        Some(_) => bail!(OutsideRepository, "`{inner_path}` leads out of `{origin}`"),
        None => {}
    }
    let fault = fault!(RemotePathNotFound, "`{origin}` has no folder or file `{inner_path}`");
    let mut missing = wanted.as_str();
    loop {
        match run.files.resolve(path::parent(missing))? {
            None => missing = path::parent(missing),
            Some(found) if found.kind == FileKind::Folder && path::is_within(&found.path, root) => {
                let names = run.files.list(&found.path)?;
                return Err(fault.suggest(path::file_name(missing), names.iter().map(String::as_str)));
            }
            Some(_) => return Err(fault),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::{MemoryFiles, SingleThread};
    use crate::remote::{LockFile, Remotes};

    #[test]
    fn a_host_that_cannot_fetch_reads_the_vendored_tree() {
        let (commit, digest) = ("1".repeat(40), "a".repeat(64));
        let pin = format!(
            "{{kind: git, url: 'git@host:org/base.git', ref: v1, resolved: '{commit}', hash: 'sha256:{digest}'}}"
        );
        let files = MemoryFiles::from_iter([
            ("overseal.lock", format!("version: 1\nremotes: [{pin}]\n")),
            ("overseal.vendor/v1/base-aaaaaaaaaaaaaaaa/app/map.yaml", String::new()),
        ]);
        let (host, remotes) = (SingleThread::default(), Remotes::default());
        let run = Run::new(&host, &files);
        let lock_file = LockFile::find(&run, &remotes, "/overlays/prod").unwrap();
        let fetch = |entry| {
            fetch(Fetcher { run: &run, remotes: &remotes, lock_file: &lock_file }, entry, Pos::NONE)
                .map(|fetched| fetched.path)
        };

        assert_eq!(
            fetch("git@host:org/base.git//app?ref=v1").unwrap(),
            "/overseal.vendor/v1/base-aaaaaaaaaaaaaaaa/app"
        );
        assert_eq!(fetch("git@host:org/base.git//app?ref=v2").unwrap_err().code, Code::RemoteUnavailable);
    }
}
