//! What a front end provides to the core for one command.

use std::sync::Arc;

use super::plugin::PluginHost;
use crate::helm::HelmHost;
use crate::host::{Files, Host, Run};
use crate::remote::Remotes;
use crate::secrets::placeholder::Stores;
use crate::sops::Keys;

/// The caches in here hold only bytes, paths and keys, so they outlast any [`Run`]. A clone shares them.
#[derive(Clone)]
pub struct Services {
    pub host: Arc<dyn Host>,
    pub keys: Arc<Keys>,
    pub remotes: Arc<Remotes>,
    pub stores: Arc<Stores>,
    /// This field and the next are absent where no program can be run.
    pub helm: Option<Arc<dyn HelmHost>>,
    pub plugins: Option<Arc<dyn PluginHost>>,
}

impl Services {
    /// Services that reach no network and run no program.
    pub fn new(host: impl Host + 'static, keys: Keys) -> Services {
        Services {
            host: Arc::new(host),
            keys: Arc::new(keys),
            remotes: Arc::default(),
            stores: Arc::default(),
            helm: None,
            plugins: None,
        }
    }

    pub fn start_run<'a>(&'a self, files: &'a dyn Files) -> Run<'a> {
        Run::new(&*self.host, files)
    }
}
