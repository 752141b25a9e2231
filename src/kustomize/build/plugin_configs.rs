//! The entries of `generators`, `transformers` and `validators`.

use crate::model::field;
use crate::model::resource::StepKind;
use base::{Context, Fault, Result, path};
use yaml::Node;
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
    let mut configs = configs.resources.into_vec();
    for config in configs.iter_mut().filter(|config| is_builtin(config)) {
        config.edit(StepKind::Plugin.at(config.pos()), |root| {
            quote_ambiguous_strings(root);
            Ok(())
        })?;
    }
    Ok(configs)
}

/// kustomize reads a configuration as a resource first, so a bare `no` is a string by the time that YAML 1.1 sees it.
fn quote_ambiguous_strings(node: &mut Node) {
    if field::is_ambiguous(node) {
        *node = field::quote_if_ambiguous(node.clone());
    }
    node.items_mut().into_iter().flat_map(|items| items.make_mut()).for_each(quote_ambiguous_strings);
    for entry in node.entries_mut().into_iter().flat_map(|entries| entries.make_mut()) {
        quote_ambiguous_strings(&mut entry.key);
        quote_ambiguous_strings(&mut entry.value);
    }
}

pub fn is_builtin(config: &Resource) -> bool {
    config.id().api_version == "builtin"
}

/// `role` is "generator" or "transformer".
pub fn unknown_builtin(config: &Resource, role: &str, known: &[&str]) -> Fault {
    let fault = fault!(at config.pos(), UnknownPlugin, "{} is not a built-in {role}", config.describe());
    fault.suggest(&config.id().kind, known.iter().copied())
}
