//! overseal.yaml. It is in a repository that others may change, so it can name nothing outside it.

use std::collections::BTreeMap;

use base::{Result, path};
use serde::Deserialize;
use yaml::{Located, Node, Text};

use crate::host::{File, Run};

pub const CONFIG_FILE: &str = "overseal.yaml";
const VERSION: u32 = 1;

/// What a variable that is not set stands for, where the expression has no default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "full", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum UnsetVariables {
    /// It is an error, as in Flux 2.9 and later.
    #[default]
    Error,
    /// It becomes an empty string, as in Flux 2.8 and earlier.
    Empty,
}

/// Its paths are absolute once it is read.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    version: Option<Located<u32>>,
    pub clusters: Vec<ClusterConfig>,
    pub sources: BTreeMap<String, Text>,
    pub check: CheckConfig,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ClusterConfig {
    pub path: Text,
    #[serde(default)]
    pub kube_version: String,
    #[serde(default)]
    pub api_versions: Vec<String>,
    pub unset_variables: Option<UnsetVariables>,
    #[serde(default)]
    pub with: Vec<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CheckConfig {
    pub schemas: Vec<Text>,
    /// `check` reads the entries.
    pub ignore: Vec<Node>,
}

impl Config {
    /// The file in the folder `top`, if there is one.
    pub fn read(run: &Run, top: &str) -> Result<Config> {
        let file = path::join(top, CONFIG_FILE);
        if !matches!(run.files.resolve(&file), Ok(Some(_))) {
            return Ok(Config::default());
        }
        let root = File { bytes: run.files.read(&file)?, path: file }.first_document(run)?;
        let version: Option<Located<u32>> = root.get("version").map_or(Ok(None), yaml::from_node)?;
        match version {
            Some(version) if version.value == VERSION => {}
            Some(Located { value, pos }) => {
                let fault =
                    fault!(at pos, Unsupported, "this file has version {value}, and this overseal reads {VERSION}");
                return Err(fault.hint("upgrade overseal"));
            }
            None => {
                return Err(
                    fault!(at root.pos, MissingField, "the field `version` is missing").hint("add `version: 1`")
                );
            }
        }
        let mut config: Config = yaml::from_node(&root)?;
        let of_clusters = config.clusters.iter_mut().flat_map(|it| it.with.iter_mut().chain([&mut it.path]));
        for written in of_clusters.chain(config.sources.values_mut()).chain(&mut config.check.schemas) {
            written.text = locate(run, top, written)?.into();
        }
        Ok(config)
    }
}

fn locate(run: &Run, top: &str, written: &Text) -> Result<String> {
    let named = path::join(top, written);
    let is_inside = |path: &str| path::is_within(path, top) && !path::is_absolute(written);
    match is_inside(&named).then(|| run.files.resolve(&named)).transpose()? {
        Some(Some(found)) if is_inside(&found.path) => Ok(found.path),
        Some(None) => {
            let names = run.files.list(path::parent(&named)).unwrap_or_default();
            let fault = fault!(at written.pos, FileNotFound, "`{}` does not exist", &**written);
            Err(fault.suggest(path::file_name(&named), names.iter().map(String::as_str)))
        }
        _ => Err(fault!(at written.pos, OutsideRepository, "`{}` is outside the repository", &**written)
            .hint(format!("paths are relative to the folder of {CONFIG_FILE}; a flag can name any path"))),
    }
}
