//! The entries of `generators`, `transformers` and `validators`.

use base::{Context, Fault, Result, path};
use yaml::Text;

use super::kustomization::{Accumulator, KustomizationBuild};
use crate::host::inline_documents;
use crate::kustomize::load::Role;
use crate::model::resource::{Resource, resources_from_documents};

/// Each entry is a configuration's text, a file of them, or a kustomization that builds them. Inline ones come first.
pub fn load(build: &KustomizationBuild, entries: &[Text], outer: &Accumulator) -> Result<Vec<Resource>> {
    let (inline, paths): (Vec<Text>, Vec<Text>) =
        entries.iter().cloned().partition(|entry| entry.contains('\n') || entry.starts_with('{'));
    let mut configs = Accumulator { api: outer.api.clone(), ..Accumulator::default() };
    for entry in &inline {
        let documents = inline_documents(build.loader.run, entry, entry)?;
        for mut config in resources_from_documents(documents).via(entry.pos)? {
            if let Some(origin) = &build.inherited.origin {
                origin.below(path::file_name(&build.file), None).stamp(&mut config)?;
            }
            configs.resources.push(config)?;
        }
    }
    build.gather(&mut configs, &paths, Role::Plugin)?;
    Ok(configs.resources.into_vec())
}

pub fn is_builtin(config: &Resource) -> bool {
    config.id().api_version == "builtin"
}

/// `role` is "generator" or "transformer".
pub fn unknown_builtin(config: &Resource, role: &str, known: &[&str]) -> Fault {
    let fault = fault!(at config.pos(), UnknownPlugin, "{} is no built-in {role}", config.describe());
    fault.suggest(&config.id().kind, known.iter().copied())
}
