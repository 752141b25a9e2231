//! Bases and files that live in git repositories or on web servers.

pub mod archive;
pub mod credentials;
pub mod download;
mod entry;
mod fetcher;
mod grammar;
pub mod hash;
pub mod http;
pub mod lock;
pub mod origin;
mod policy;
pub mod redirect;
mod url;
pub mod version;

use std::fmt;
use std::time::Duration;

use base::Result;
pub use entry::{Fetched, fetch, prefetch};
pub use fetcher::{Fetcher, Remotes, obtain};
pub use grammar::{GitEntry, check_reference, is_remote};
pub use lock::{LockFile, Pin};
pub use policy::{Policy, Prefix, Reach};
use serde::{Deserialize, Serialize};
pub use url::{Login, Scheme, Url};
pub use version::RANGE_PREFIX;

/// Fetches remote sources.
pub trait RemoteHost: Send + Sync {
    fn policy(&self) -> &Policy;

    /// The files of `origin`, as `pin` has them if there is one. Fails where the policy forbids it.
    fn fetch(&self, origin: &RemoteSource, pin: Option<&Pin>) -> Result<Tree>;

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
    /// A Helm chart, by its repository's URL and then its name.
    Chart,
    /// A Helm chart in an OCI registry, by its address with https for the scheme.
    Oci,
    /// One layer of an artifact in an OCI registry, by the same kind of address.
    Artifact,
}

/// Something that is fetched whole: a repository at a ref, a file, a chart or an artifact.
#[derive(Clone)]
pub struct RemoteSource {
    pub kind: Kind,
    pub url: Url,
    /// A git ref, or a chart's version or range. Empty for the default branch or the newest release.
    pub reference: String,
    pub submodules: bool,
    /// For an artifact with a range: a regular expression that its tag must match.
    pub tag_filter: String,
    /// For an artifact: the media type of the layer to unpack, [`origin::CONTENT_LAYER`], or empty for the first.
    pub layer: String,
    /// The limit for each step of the fetch.
    pub timeout: Duration,
    /// The folder of helm's logins, where it is not the usual one.
    pub helm_home: Option<String>,
}

impl RemoteSource {
    /// With kustomize's defaults.
    pub fn new(kind: Kind, url: Url) -> RemoteSource {
        RemoteSource {
            kind,
            url,
            reference: String::new(),
            submodules: true,
            tag_filter: String::new(),
            layer: String::new(),
            timeout: Duration::from_secs(27),
            helm_home: None,
        }
    }
}

impl fmt::Display for RemoteSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let url = self.url.to_string();
        match url.split_once("://").filter(|_| matches!(self.kind, Kind::Oci | Kind::Artifact)) {
            Some((_, address)) => write!(f, "oci://{address}")?,
            None => f.write_str(&url)?,
        }
        match (self.kind, self.reference.as_str()) {
            (_, "") => Ok(()),
            (Kind::Git | Kind::File, reference) => write!(f, "?ref={reference}"),
            (Kind::Chart | Kind::Oci | Kind::Artifact, version) => write!(f, "@{version}"),
        }
    }
}

/// The files of a [`RemoteSource`], in a folder that the [`Files`](crate::host::Files) of a run can read.
#[derive(Clone)]
pub struct Tree {
    pub folder: String,
    pub pin: Pin,
}
