//! Bases and files that live in git repositories or on web servers.

mod entry;
mod grammar;
pub mod lock;
mod policy;
mod state;
mod url;

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::diag::Result;
pub use entry::{Fetched, fetch, prefetch};
pub use grammar::is_remote;
pub use lock::{Pin, Scope, begin};
pub use policy::{Policy, Prefix, Reach};
pub use state::{State, obtain};
pub use url::{Login, Scheme, Url};

/// Fetches remote sources.
pub trait RemoteHost: Sync {
    fn policy(&self) -> &Policy;

    /// The files of `origin`, as `pin` has them if there is one. Fails where the policy forbids it.
    fn fetch(&self, origin: &Origin, pin: Option<&Pin>) -> Result<Tree>;

    /// What [`Pin::hash`] would be for the files below `folder`. `None` where this host cannot tell.
    fn hash_folder(&self, _folder: &str) -> Result<Option<String>> {
        Ok(None)
    }

    /// Calls `job` once with each number below `count`, on threads that mostly wait.
    fn for_each_concurrently(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        (0..count).for_each(job);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Git,
    /// One file on a web server.
    File,
}

/// Something that is fetched whole: a repository at a ref, or a file.
#[derive(Clone)]
pub struct Origin {
    pub kind: Kind,
    pub url: Url,
    /// Empty for the default branch.
    pub reference: String,
    pub submodules: bool,
    /// The limit for each step of the fetch.
    pub timeout: Duration,
}

impl Origin {
    /// With kustomize's defaults.
    pub fn new(kind: Kind, url: Url) -> Origin {
        Origin { kind, url, reference: String::new(), submodules: true, timeout: Duration::from_secs(27) }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.reference.as_str() {
            "" => self.url.fmt(f),
            reference => write!(f, "{}?ref={reference}", self.url),
        }
    }
}

/// The files of an [`Origin`], in a folder that the [`World`](crate::world::World) can read.
#[derive(Clone)]
pub struct Tree {
    pub folder: String,
    pub pin: Pin,
}
