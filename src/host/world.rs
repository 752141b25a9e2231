//! Everything that the core knows of the outside.

use base::{Fault, Result};

use crate::helm::HelmHost;
use crate::kustomize::plugin::PluginHost;
use crate::remote::RemoteHost;
use crate::secrets::placeholder::SecretStore;
use crate::sops::KeyHost;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Folder,
}

/// A path that exists, with symbolic links resolved.
#[derive(Clone, Debug)]
pub struct Resolved {
    pub path: String,
    pub kind: FileKind,
}

/// The host of a build. Paths are absolute, clean and slash-separated.
///
/// Every world answers for files and keys itself. Each other method's default asks [`World::wrapped`], so a wrapper
/// writes only what it changes. A new method must have such a default, or none.
pub trait World: Sync {
    /// The world that this one shows in another way, if it is a wrapper.
    fn wrapped(&self) -> Option<&dyn World>;

    /// `None` where nothing is at `path`.
    fn resolve(&self, path: &str) -> Result<Option<Resolved>>;

    /// Refuses a file larger than [`MAX_FILE_BYTES`](base::MAX_FILE_BYTES).
    fn read(&self, path: &str) -> Result<Vec<u8>>;

    /// The names in a folder, sorted.
    fn list(&self, folder: &str) -> Result<Vec<String>>;

    /// The name that the user knows `path` by.
    fn label(&self, path: &str) -> String;

    /// Private keys, and the programs that hold them.
    fn keys(&self) -> &dyn KeyHost;

    /// Where a build of a URL looks for its lock file.
    fn working_folder(&self) -> String {
        self.wrapped().map_or_else(|| "/".to_owned(), World::working_folder)
    }

    /// Git repositories and web servers, where this host can reach any.
    fn remotes(&self) -> Option<&dyn RemoteHost> {
        self.wrapped()?.remotes()
    }

    /// Programs and containers, where this host can run any.
    fn plugins(&self) -> Option<&dyn PluginHost> {
        self.wrapped()?.plugins()
    }

    /// The `helm` program, where this host can run it.
    fn helm(&self) -> Option<&dyn HelmHost> {
        self.wrapped()?.helm()
    }

    /// Where placeholders find their values.
    fn secret_store(&self) -> Option<&dyn SecretStore> {
        self.wrapped()?.secret_store()
    }

    /// Seconds since 1970, for the date in a newly encrypted file.
    fn now(&self) -> i64 {
        self.wrapped().map_or(0, World::now)
    }

    /// Calls `job` once with each number below `count`, in any order and perhaps on several threads.
    /// The caller must hold no lock, since its thread may run the jobs of other calls meanwhile.
    fn for_each_parallel(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        match self.wrapped() {
            Some(world) => world.for_each_parallel(count, job),
            None => (0..count).for_each(job),
        }
    }
}

pub fn file_too_large(label: &str) -> Fault {
    fault!(Limit, "`{label}` is larger than the limit of 256 MiB a file")
}
