//! Takes each source once a run, from the vendored tree or the host, as the lock file and the policy allow.

use std::sync::{Arc, OnceLock};

use base::{Fault, Result, path};
use parking_lot::{Mutex, MutexGuard};

use super::lock::{LOCK_FILE, VENDOR_FOLDER};
use super::{LockFile, Pin, RemoteHost, RemoteSource, Tree};
use crate::host::Run;

/// The remote sources of one command.
#[derive(Default)]
pub struct Remotes {
    /// Absent where nothing can be fetched.
    host: Option<Arc<dyn RemoteHost>>,
    requests: Mutex<Vec<Arc<Request>>>,
    pub(super) imposed_lock_file: OnceLock<LockFile>,
}

struct Request {
    origin: RemoteSource,
    pin: Option<Pin>,
    vendored_folder: Option<String>,
    outcome: OnceLock<Result<Tree>>,
}

/// What one build needs to get at remote sources.
#[derive(Clone, Copy)]
pub struct Fetcher<'a> {
    pub run: &'a Run<'a>,
    pub remotes: &'a Remotes,
    pub lock_file: &'a LockFile,
}

impl Remotes {
    pub fn new(host: Option<Arc<dyn RemoteHost>>) -> Remotes {
        Remotes { host, ..Remotes::default() }
    }

    pub fn host(&self) -> Option<&dyn RemoteHost> {
        self.host.as_deref()
    }

    /// Makes every build obey `lock_file` and skip vendored trees, so that all they need comes from the host.
    pub fn impose(&self, lock_file: LockFile) {
        self.imposed_lock_file.get_or_init(|| lock_file);
    }

    /// Everything that has been obtained so far.
    pub fn trees(&self) -> Vec<(RemoteSource, Tree)> {
        let obtained = |request: &Arc<Request>| Some((request.origin.clone(), request.outcome.get()?.clone().ok()?));
        self.requests().iter().filter_map(obtained).collect()
    }

    fn requests(&self) -> MutexGuard<'_, Vec<Arc<Request>>> {
        self.requests.lock()
    }

    /// `new`, or an earlier request for the same thing.
    fn share(&self, new: Request) -> Arc<Request> {
        let mut requests = self.requests();
        if let Some(earlier) = requests.iter().find(|earlier| earlier.is_same_as(&new)) {
            return earlier.clone();
        }
        let new = Arc::new(new);
        requests.push(new.clone());
        new
    }
}

/// The files of `origin`. A second caller waits for the first one's fetch.
pub fn obtain(fetcher: Fetcher, origin: &RemoteSource) -> Result<Tree> {
    let Fetcher { run, remotes, lock_file } = fetcher;
    let pin = lock_file.pin(run, origin)?.cloned();
    let policy = remotes.host().map(|host| host.policy());
    if pin.is_none() && policy.is_some_and(|policy| policy.locked) {
        return Err(not_locked(run, lock_file, origin));
    }
    let skips_vendored = remotes.imposed_lock_file.get().is_some() || policy.is_some_and(|policy| policy.signed);
    let vendored_folder = if skips_vendored { None } else { lock_file.vendored_folder(run)? };
    let request = Request { origin: origin.clone(), pin, vendored_folder, outcome: OnceLock::new() };
    let request = remotes.share(request);
    request.outcome.get_or_init(|| request.fulfil(run, remotes)).clone()
}

fn not_locked(run: &Run, lock_file: &LockFile, origin: &RemoteSource) -> Fault {
    match lock_file.lock_path().map(|path| run.files.label(path)) {
        Some(lock) => fault!(LockStale, "`{lock}` is stale: it does not pin `{origin}`"),
        None => fault!(LockMissing, "`--locked` needs an {LOCK_FILE} that pins `{origin}`, and there is none"),
    }
    .hint("run `overseal lock`")
}

impl Request {
    fn is_same_as(&self, other: &Request) -> bool {
        let (a, b) = (&self.origin, &other.origin);
        (a.kind, &a.url, &a.reference, a.submodules) == (b.kind, &b.url, &b.reference, b.submodules)
            && (&a.tag_filter, &a.layer) == (&b.tag_filter, &b.layer)
            && (&self.pin, &self.vendored_folder) == (&other.pin, &other.vendored_folder)
    }

    fn fulfil(&self, run: &Run, remotes: &Remotes) -> Result<Tree> {
        if let Some(tree) = self.vendored(run, remotes)? {
            return Ok(tree);
        }
        let origin = &self.origin;
        let Some(host) = remotes.host() else {
            return Err(fault!(RemoteUnavailable, "`{origin}` is not vendored, and nothing can be fetched here")
                .hint(format!("run `overseal vendor`, and include {LOCK_FILE} and {VENDOR_FOLDER} in the files")));
        };
        host.fetch(origin, self.pin.as_ref())
    }

    fn vendored(&self, run: &Run, remotes: &Remotes) -> Result<Option<Tree>> {
        let (Some(pin), Some(vendored_folder)) = (&self.pin, &self.vendored_folder) else { return Ok(None) };
        let Some(found) = run.files.resolve(&path::join(vendored_folder, &pin.vendored_name(&self.origin)))? else {
            return Ok(None);
        };
        // Other hosts may be handed a part of the tree, or reformatted files, so the hash is verified only on a real
        // disk.
        if let Some(host) = remotes.host()
            && let Some(on_disk) = run.files.on_disk(&found.path)
            && host.hash_folder(&on_disk.0)?.is_some_and(|hash| hash != pin.hash)
        {
            let folder = run.files.label(&found.path);
            return Err(fault!(LockMismatch, "the vendored files in `{folder}` are not those that {LOCK_FILE} pins")
                .hint("`overseal vendor` restores them; check that no .gitignore keeps some of them out of git")
                .hint(format!(
                    "git's core.autocrlf changes them too, unless {VENDOR_FOLDER}/.gitattributes is committed"
                )));
        }
        Ok(Some(Tree { folder: found.path, pin: pin.clone() }))
    }
}
