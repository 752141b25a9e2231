//! Remote sources through the system's git and over HTTP.

mod cache;
pub mod credentials;
mod git;
pub mod logins;
mod progress;
pub mod tree;
pub mod vendor;

use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use base::{Result, path};
use parking_lot::RwLock;

use super::http::NativeHttp;
use crate::remote::credentials::Credentials;
use crate::remote::download::{Downloader, Indexes};
use crate::remote::lock::LOCK_FILE;
use crate::remote::{Kind, Pin, Policy, RemoteHost, RemoteSource, Scheme, Tree, Url};
use cache::{Cache, Record};
pub use git::Signers;
use logins::LoginFiles;
use progress::Progress;

/// Fewer than the ten unfinished logins at which sshd starts to drop connections.
const CONCURRENT_FETCHES: usize = 8;

#[derive(Default)]
pub struct NativeRemotes {
    pub policy: Policy,
    pub credentials: Credentials,
    pub signers: Option<Signers>,
    /// No repository on this machine is read outside this folder.
    pub root: Option<String>,
    cache: OnceLock<Result<Cache>>,
    indexes: Indexes,
    /// The folders of the cache that this process was given, and what they hold.
    handed_out: RwLock<Vec<(String, RemoteSource)>>,
}

/// What a fetch learned, besides the files that it wrote.
struct Provenance {
    /// See [`Pin::resolved`].
    resolved: String,
    /// The submodules and the targets of redirects. A later build checks them against its own policy.
    also_contacted: Vec<Url>,
}

impl NativeRemotes {
    /// The URL of a path that is in a fetched source. Such a path is readable whatever `--root` says.
    pub fn label(&self, path: &str) -> Option<String> {
        let handed_out = self.handed_out.read();
        let (folder, origin) = handed_out.iter().find(|(folder, _)| path::is_within(path, folder))?;
        let query = if origin.reference.is_empty() { String::new() } else { format!("?ref={}", origin.reference) };
        Some(match origin.kind {
            Kind::Git if path != folder => format!("{}//{}{query}", origin.url, path::relative(path, folder)),
            Kind::Chart | Kind::Oci | Kind::Artifact if path != folder => {
                format!("{origin}/{}", path::relative(path, folder))
            }
            _ => origin.to_string(),
        })
    }

    /// To be called before each connection.
    pub fn permit(&self, url: &Url) -> Result<()> {
        self.policy.check(url)?;
        let Some(root) = self.root.as_ref().filter(|_| url.scheme == Scheme::File) else { return Ok(()) };
        // Git adds a missing `.git` to the name.
        let places = ["", ".git"].map(|suffix| std::fs::canonicalize(format!("/{}{suffix}", url.segments().join("/"))));
        if url.path().contains('\\') || places.iter().flatten().any(|place| !place.starts_with(root)) {
            bail!(OutsideRoot, "`{url}` is outside the root `{root}`");
        }
        Ok(())
    }

    fn cache(&self) -> Result<&Cache> {
        self.cache.get_or_init(Cache::open).as_ref().map_err(Clone::clone)
    }

    /// The pinned files from the cache, or else what `download` writes into the empty folder that it is given.
    fn cached_or(
        &self,
        origin: &RemoteSource,
        pin: Option<&Pin>,
        download: impl FnOnce(&Path) -> Result<Provenance>,
    ) -> Result<Tree> {
        let version = pin.map(Pin::version);
        let may_recall = version.is_some() || origin.has_digest() || self.policy.offline;
        let cached = if may_recall { self.recall(origin, version)? } else { None };
        let tree = match cached {
            Some(tree) => tree,
            None if self.policy.offline => {
                return Err(fault!(
                    RemoteOffline,
                    "`{origin}` is not in the cache, and `--offline` forbids fetching it"
                )
                .hint("build once without `--offline`, or run `overseal vendor`"));
            }
            None => self.store(origin, download)?,
        };
        match pin {
            Some(pin) if pin.hash != tree.pin.hash => {
                Err(fault!(LockMismatch, "the content of `{origin}` is not what {LOCK_FILE} pins")
                    .note(format!("pinned {}, found {}", pin.hash, tree.pin.hash))
                    .hint("if the change is expected, run `overseal lock`"))
            }
            // Equal files may have been cached under another version or digest.
            Some(pin) => Ok(Tree { pin: pin.clone(), ..tree }),
            None => Ok(tree),
        }
    }

    /// What the cache has for `origin` at a [`Pin::version`], or else from the last time that it was fetched.
    fn recall(&self, origin: &RemoteSource, version: Option<&str>) -> Result<Option<Tree>> {
        let cache = self.cache()?;
        let Some(record) = cache.recall(&self.cache_key(origin, version)) else { return Ok(None) };
        record.also_contacted.iter().try_for_each(|url| self.permit(&Url::parse(url)?))?;
        Ok(cache.intact_folder(&record.pin).map(|folder| self.hand_out(origin, folder, record.pin)))
    }

    fn store(&self, origin: &RemoteSource, download: impl FnOnce(&Path) -> Result<Provenance>) -> Result<Tree> {
        let cache = self.cache()?;
        let scratch = cache.scratch()?;
        let progress = Progress::start(origin);
        let Provenance { resolved, also_contacted } = download(scratch.path())?;
        let pin = Pin::new(origin, resolved, tree::prune_and_hash(scratch.path())?);
        let folder = cache.admit(scratch, &pin)?;
        let also_contacted = also_contacted.iter().map(|url| format!("{}{}", url.origin(), url.path())).collect();
        let record = Record { pin, also_contacted };
        cache.remember(&self.cache_key(origin, Some(record.pin.version())), &record)?;
        cache.remember(&self.cache_key(origin, None), &record)?;
        progress.finish();
        Ok(self.hand_out(origin, folder, record.pin))
    }

    /// The signers are part of the key, so that what was fetched unverified is never taken for verified.
    fn cache_key(&self, origin: &RemoteSource, version: Option<&str>) -> String {
        let signers = self.signers.as_ref().map_or("", |signers| &signers.text);
        let reference = if version.is_none() || self.signers.is_some() { &origin.reference } else { "" };
        let RemoteSource { kind, url, submodules, tag_filter, layer, .. } = origin;
        let key = serde_json::json!([kind, url.expose(), reference, version, submodules, signers]).to_string();
        if *kind == Kind::Artifact { serde_json::json!([key, tag_filter, layer]).to_string() } else { key }
    }

    fn hand_out(&self, origin: &RemoteSource, folder: String, stored: Pin) -> Tree {
        self.handed_out.write().push((folder.clone(), origin.clone()));
        // The commit may have been stored under another ref.
        Tree { folder, pin: Pin::new(origin, stored.resolved, stored.hash) }
    }

    fn download(&self, origin: &RemoteSource, pin: Option<&Pin>) -> Result<Tree> {
        let NativeRemotes { policy, credentials, indexes, .. } = self;
        let downloader =
            Downloader { http: &NativeHttp, policy, credentials, stored_logins: Some(&LoginFiles), indexes };
        self.cached_or(origin, pin, |folder| {
            let download = downloader.download(origin, pin)?;
            tree::write(&download.files, folder)?;
            Ok(Provenance { resolved: download.resolved, also_contacted: download.also_contacted })
        })
    }
}

impl RemoteHost for NativeRemotes {
    fn policy(&self) -> &Policy {
        &self.policy
    }

    fn fetch(&self, origin: &RemoteSource, pin: Option<&Pin>) -> Result<Tree> {
        self.permit(&origin.url)?;
        if origin.kind != Kind::Git && self.signers.is_some() && pin.is_none() {
            let what = match origin.kind {
                Kind::File => "plain file",
                Kind::Artifact => "artifact",
                _ => "chart",
            };
            return Err(fault!(RemoteUnsigned, "the {what} `{origin}` cannot carry a signature")
                .hint(format!("pin it in {LOCK_FILE} with `overseal lock`, or take it from a repository")));
        }
        if origin.kind == Kind::Git { git::fetch(self, origin, pin) } else { self.download(origin, pin) }
    }

    fn hash_folder(&self, folder: &str) -> Result<Option<String>> {
        tree::hash(Path::new(folder)).map(Some)
    }

    fn for_each_concurrently(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        let next = AtomicUsize::new(0);
        let work = || {
            let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            claimed.take_while(|&index| index < count).for_each(job);
        };
        thread::scope(|scope| {
            for _ in 1..count.min(CONCURRENT_FETCHES) {
                // If a thread cannot be started, the others do its share.
                thread::Builder::new().stack_size(super::threads::STACK_BYTES).spawn_scoped(scope, work).ok();
            }
            work();
        });
    }
}
