//! The annotation that makes a configuration a KRM function.

use base::{Fault, Result, path};
use ecow::EcoString;
use serde::Deserialize;
use yaml::Node;
use yaml::printed::read_detached;

use super::{PluginOptions, Program};
use crate::model::resource::{Resource, metadata};

/// Where a configuration says how to run its function. The second is the older name.
pub const FUNCTION_ANNOTATIONS: [&str; 2] = ["config.kubernetes.io/function", "config.k8s.io/function"];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FunctionSpec {
    container: Container,
    exec: Exec,
    /// A failure fails the build whenever it is reported.
    #[serde(rename = "deferFailure")]
    _defer_failure: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Exec {
    path: EcoString,
    args: Vec<EcoString>,
    envs: Vec<EcoString>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Container {
    pub image: EcoString,
    pub network: bool,
    pub mounts: Vec<Mount>,
    pub envs: Vec<EcoString>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mount {
    #[serde(rename = "type")]
    pub kind: EcoString,
    pub src: EcoString,
    pub dst: EcoString,
    pub rw: bool,
}

impl FunctionSpec {
    pub fn of(config: &Resource) -> Result<Option<FunctionSpec>> {
        let annotation = |key| metadata::annotation(config.root(), key).filter(|text| !text.text().is_empty());
        let inline = config.root().at(&["metadata", "configFn"]).filter(|spec| !spec.is_null());
        if let Some(text) = FUNCTION_ANNOTATIONS.into_iter().find_map(annotation) {
            if text.secrecy.is_secret() {
                bail!(at text.pos, SecretInPluginConfig, "a function's command line cannot be encrypted");
            }
            let read = |documents: Vec<Node>| documents.first().map(yaml::from_node).transpose();
            return read_detached(text.text()).and_then(read).map_err(|fault| fault.at(text.pos));
        } else if let Some(spec) = inline {
            return yaml::from_node(spec).map(Some);
        }
        let container = |image: &Node| Container { image: image.shared_text(), ..Container::default() };
        Ok(annotation("config.kubernetes.io/container")
            .map(|image| FunctionSpec { container: container(image), ..<_>::default() }))
    }

    /// `None`, with a warning, where kustomize would skip the function silently.
    pub fn program(self, options: &PluginOptions, warn: &dyn Fn(Fault)) -> Result<Option<Program>> {
        let FunctionSpec { container, exec: Exec { path, args, envs }, .. } = self;
        let leaves_folder = |mount: &&Mount| {
            path::is_absolute(&mount.src)
                || path::clean(&mount.src).starts_with("..")
                || mount.src.contains(',')
                || mount.dst.contains(',')
        };
        if let Some(mount) = container.mounts.iter().find(leaves_folder) {
            bail!(BadMount, "the mount `{}` must be a plain path in or below the kustomization's folder", mount.src);
        } else if container.network && !options.allow_network {
            return Err(fault!(NetworkDisabled, "this function asks for the network").hint("pass `--network`"));
        }
        if !container.image.is_empty() {
            return Ok(Some(Program::Container(container)));
        } else if path.is_empty() {
            warn(fault!(FunctionSkipped, "this function is skipped: it names no `container.image` or `exec.path`"));
        } else if !options.allow_exec {
            warn(fault!(FunctionSkipped, "this exec function is skipped").hint("pass `--enable-exec` to run it"));
        } else {
            return Ok(Some(Program::Exec { path, args, envs }));
        }
        Ok(None)
    }
}
