//! A real machine: its disk, programs, network, keys and threads.

mod cloud;
pub mod exec;
pub mod files;
pub mod git;
pub mod helm;
pub mod http;
pub mod install;
pub mod keys;
mod local;
pub mod output;
pub mod plugin;
pub mod process;
pub mod remote;
mod repo_server;
pub mod signals;
pub mod threads;
pub mod vault;

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use base::Result;

pub use local::LocalFiles;

use crate::host::{Host, Run};
use crate::kustomize::Services;
use crate::kustomize::plugin::launch::{Launcher, PluginSettings};
use crate::remote::Remotes;
use crate::secrets::placeholder::Stores;
use crate::sops::{KeyService, Keys};
use keys::{NativeKeys, SopsCommand};
use remote::NativeRemotes;

const KEY_HINT: &str = "name the private key of one of the recipients with `--key FILE` or SOPS_AGE_KEY_FILE";

/// The parts of a machine, while flags may still change them.
pub struct Setup {
    pub files: LocalFiles,
    pub keys: NativeKeys,
    pub sops_command: Option<SopsCommand>,
    pub remotes: NativeRemotes,
    pub plugins: PluginSettings,
    pub helm: helm::NativeHelm,
}

/// What a command works with.
pub struct Machine {
    pub files: LocalFiles,
    pub services: Services,
    pub helm: Arc<helm::NativeHelm>,
}

impl Setup {
    pub fn new() -> Result<Setup> {
        Ok(Setup {
            files: LocalFiles::new()?,
            keys: NativeKeys::default(),
            sops_command: None,
            remotes: NativeRemotes::default(),
            plugins: PluginSettings::default(),
            helm: helm::NativeHelm::default(),
        })
    }

    /// No server is contacted until something asks for it, and without VAULT_ADDR Vault never is.
    pub fn start(mut self) -> Machine {
        self.remotes.root.clone_from(&self.files.root);
        let (remotes, helm) = (Arc::new(self.remotes), Arc::new(self.helm));
        self.files.remotes = Some(remotes.clone());
        let vault = Arc::new(vault::from_environment());
        let clouds = Arc::new(cloud::Clouds::default());
        let key_services: Vec<Arc<dyn KeyService>> = vec![Arc::new(self.keys), vault.clone(), clouds.clone()];
        let sops_program = self.sops_command.map(|command| Arc::new(command) as _);
        let services = Services {
            remotes: Arc::new(Remotes::new(Some(remotes))),
            stores: Arc::new(Stores::new(Some(vault)).with_clouds(clouds)),
            helm: Some(helm.clone()),
            plugins: Some(Arc::new(Launcher { processes: plugin::NativeProcesses, settings: self.plugins })),
            ..Services::new(System, Keys::new(key_services, KEY_HINT).with_sops_program(sops_program))
        };
        Machine { files: self.files, services, helm }
    }
}

impl Machine {
    pub fn start_run(&self) -> Run<'_> {
        self.services.start_run(&self.files)
    }
}

/// The environment, without what is not Unicode.
pub fn variables() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
}

struct System;

impl Host for System {
    fn now(&self) -> i64 {
        SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_secs() as i64)
    }

    fn for_each_parallel(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        threads::for_each(count, job);
    }

    fn for_each_waiting(&self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        threads::for_each_waiting(count, job);
    }
}
