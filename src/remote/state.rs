//! Takes each source once a session, from the vendored tree or the host, as the lock file and the policy allow.

use std::sync::{Arc, OnceLock};

use base::{Fault, Result, path};
use parking_lot::{Mutex, MutexGuard};

use super::lock::{LOCK_FILE, VENDOR_FOLDER};
use super::{Origin, Pin, Scope, Tree};
use crate::host::Session;

/// The remote sources of one session.
#[derive(Default)]
pub struct State {
    requests: Mutex<Vec<Arc<Request>>>,
    pub(super) imposed_scope: OnceLock<Scope>,
}

struct Request {
    origin: Origin,
    pin: Option<Pin>,
    vendored_folder: Option<String>,
    outcome: OnceLock<Result<Tree>>,
}

impl State {
    /// Makes every build obey `scope` and pass over vendored trees, so that all they need comes from the host.
    pub fn impose(&self, scope: Scope) {
        self.imposed_scope.get_or_init(|| scope);
    }

    /// Everything that has been obtained so far.
    pub fn trees(&self) -> Vec<(Origin, Tree)> {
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
pub fn obtain(session: &Session, scope: &Scope, origin: &Origin) -> Result<Tree> {
    let pin = scope.pin(session, origin)?.cloned();
    let policy = session.world.remotes().map(|host| host.policy());
    if pin.is_none() && policy.is_some_and(|policy| policy.locked) {
        return Err(not_locked(session, scope, origin));
    }
    let skips_vendored = session.remotes.imposed_scope.get().is_some() || policy.is_some_and(|policy| policy.signed);
    let vendored_folder = if skips_vendored { None } else { scope.vendored_folder(session)? };
    let request = Request { origin: origin.clone(), pin, vendored_folder, outcome: OnceLock::new() };
    let request = session.remotes.share(request);
    request.outcome.get_or_init(|| request.fulfil(session)).clone()
}

fn not_locked(session: &Session, scope: &Scope, origin: &Origin) -> Fault {
    match scope.lock_path().map(|path| session.world.label(path)) {
        Some(lock) => fault!(LockStale, "`{lock}` is stale: it does not pin `{origin}`"),
        None => fault!(LockMissing, "`--locked` needs an {LOCK_FILE} that pins `{origin}`, and there is none"),
    }
    .hint("run `overseal lock`")
}

impl Request {
    fn is_same_as(&self, other: &Request) -> bool {
        let (a, b) = (&self.origin, &other.origin);
        (a.kind, &a.url, &a.reference, a.submodules) == (b.kind, &b.url, &b.reference, b.submodules)
            && (&self.pin, &self.vendored_folder) == (&other.pin, &other.vendored_folder)
    }

    fn fulfil(&self, session: &Session) -> Result<Tree> {
        if let Some(tree) = self.vendored(session)? {
            return Ok(tree);
        }
        let origin = &self.origin;
        let Some(host) = session.world.remotes() else {
            return Err(fault!(RemoteUnavailable, "`{origin}` is not vendored, and nothing can be fetched here")
                .hint(format!("run `overseal vendor`, and include {LOCK_FILE} and {VENDOR_FOLDER} in the files")));
        };
        host.fetch(origin, self.pin.as_ref())
    }

    fn vendored(&self, session: &Session) -> Result<Option<Tree>> {
        let (Some(pin), Some(vendored_folder)) = (&self.pin, &self.vendored_folder) else { return Ok(None) };
        let Some(found) = session.world.resolve(&path::join(vendored_folder, &pin.vendored_name(&self.origin)))? else {
            return Ok(None);
        };
        // Other hosts may be handed a part of the tree, or reformatted files, so only a real disk is held to the hash.
        if let Some(host) = session.world.remotes()
            && host.hash_folder(&found.path)?.is_some_and(|hash| hash != pin.hash)
        {
            let folder = session.world.label(&found.path);
            return Err(fault!(LockMismatch, "the vendored files in `{folder}` are not those that {LOCK_FILE} pins")
                .hint("`overseal vendor` restores them; check that no .gitignore keeps some of them out of git"));
        }
        Ok(Some(Tree { folder: found.path, pin: pin.clone() }))
    }
}
