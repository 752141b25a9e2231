//! What an Application does not say, but Argo CD's own configuration does.

use base::{Code, Result};
use serde::de::DeserializeOwned;
use yaml::Node;

use crate::host::Run;

#[derive(Clone, Copy, Default)]
pub struct Settings {
    /// The Application is one of a whole cluster. What Argo CD would pass over, or only it can know, is then a warning.
    pub is_in_cluster: bool,
    /// From `kustomize.buildOptions`, if `argocd-cm` is known.
    pub build_options: Option<BuildOptions>,
}

#[derive(Clone, Copy, Default)]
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

impl Settings {
    /// Reads a part of an Application. An API server drops the fields that its definition lacks.
    pub(super) fn read<T: DeserializeOwned>(self, run: &Run, written: &Node) -> Result<T> {
        match yaml::from_node(written) {
            Err(fault) if self.is_in_cluster && fault.code == Code::UnknownField => {
                run.warn(fault.note("Argo CD does not see this field"));
                yaml::from_node_lenient(written)
            }
            result => result,
        }
    }
}
