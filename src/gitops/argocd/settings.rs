//! What an Application does not say, but Argo CD's own configuration does.

use base::{Code, Result};
use serde::de::DeserializeOwned;
use yaml::Node;

use crate::gitops::job::Job;
use crate::host::Run;

pub const CONFIG_MAP: &str = "argocd-cm";

/// The default is the plugin's, which sees no other object.
#[derive(Clone, Copy, Default)]
pub struct Settings<'a>(Option<&'a Job<'a>>);

/// From `kustomize.buildOptions`.
#[derive(Clone, Copy)]
pub struct BuildOptions {
    pub enables_helm: bool,
    /// Argo CD runs generators such as ksops. Overseal turns no plugin on for that.
    pub enables_plugins: bool,
    /// Any file of the repository may be loaded. Files outside it stay out of reach.
    pub loads_anywhere: bool,
}

impl BuildOptions {
    pub fn read(config_map: &Node) -> BuildOptions {
        let options = config_map.text_at(&["data", "kustomize.buildOptions"]);
        let has = |flag: &str| options.split_whitespace().any(|word| word.trim_end_matches("=true") == flag);
        BuildOptions {
            enables_helm: has("--enable-helm"),
            enables_plugins: has("--enable-alpha-plugins"),
            loads_anywhere: options.contains("LoadRestrictionsNone"),
        }
    }
}

impl<'a> Settings<'a> {
    pub fn of(job: &'a Job<'a>) -> Settings<'a> {
        Settings(Some(job))
    }

    /// In a whole cluster, what Argo CD would skip, or only it can know, is a warning and no error.
    pub fn is_in_cluster(self) -> bool {
        self.0.is_some_and(|job| !job.shared.is_one_level)
    }

    /// `None` while `argocd-cm` is not known. A unit that asks is rendered again when that changes.
    pub fn build_options(self) -> Option<BuildOptions> {
        self.0?.find("", "ConfigMap", "", CONFIG_MAP).map(|config_map| BuildOptions::read(config_map.root()))
    }

    /// Reads a part of an Application. An API server drops the fields that its definition lacks.
    pub fn read<T: DeserializeOwned>(self, run: &Run, written: &Node) -> Result<T> {
        match yaml::from_node(written) {
            Err(fault) if self.is_in_cluster() && fault.code == Code::UnknownField => {
                run.warn(fault.note("Argo CD ignores this field"));
                yaml::from_node_lenient(written)
            }
            result => result,
        }
    }
}
