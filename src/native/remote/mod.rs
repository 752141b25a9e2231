//! Remote sources through the system's git and over HTTP.

use crate::diag::Result;
use crate::remote::{Origin, Pin, Policy, RemoteHost, Tree};

#[derive(Default)]
pub struct NativeRemotes {
    pub policy: Policy,
}

impl NativeRemotes {
    /// The URL of a path that lies in a fetched source. Such a path is readable whatever `--root` says.
    pub fn label(&self, _path: &str) -> Option<String> {
        None
    }
}

impl RemoteHost for NativeRemotes {
    fn policy(&self) -> &Policy {
        &self.policy
    }

    fn fetch(&self, origin: &Origin, _pin: Option<&Pin>) -> Result<Tree> {
        bail!("remote-unavailable", "`{origin}` cannot be fetched")
    }

    fn hash_folder(&self, folder: &str) -> Result<String> {
        bail!("remote-unavailable", "`{folder}` cannot be hashed")
    }

    fn for_each_concurrently(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        (0..count).for_each(job);
    }
}
