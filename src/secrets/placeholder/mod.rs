//! argocd-vault-plugin's `<path:...>` placeholders.
//!
//! `syntax` finds them in a text, `store` reads the secrets that they name, and `substitute` puts in the values,
//! changed by their `modifier`s. `rules` says what a resource's kind and annotations add to that.

mod json_path;
mod modifier;
mod rules;
mod store;
mod substitute;
mod syntax;
#[cfg(test)]
mod tests;

use regex_lite::Regex;

pub use store::{KvVersion, Lookup, SecretData, SecretStore, State};
pub use syntax::OPENING;

use base::Result;
use yaml::Node;

use crate::kustomize::load::Folder;
use crate::model::resource::{ResourceSet, StepKind};
use rules::Rules;
use substitute::Substitution;
use syntax::Placeholder;

#[derive(Clone, Debug, Default)]
pub struct PlaceholderOptions {
    pub enabled: bool,
    pub backend: Backend,
    /// Only a path that this matches somewhere may be read.
    pub path_rule: Option<Regex>,
}

#[derive(Clone, Debug, Default)]
pub enum Backend {
    /// The [`World`](crate::host::World)'s secret store.
    #[default]
    Store,
    /// A path names a SOPS file, from the working folder.
    SopsFiles,
    /// One that Overseal lacks, by its name. Only a build that has a placeholder fails for it.
    Unsupported(String),
}

/// Runs once at the top of a build, after hash suffixes, name references and vars, as a tool after kustomize would.
pub fn resolve(folder: &Folder, set: &mut ResourceSet) -> Result<()> {
    let enabled = folder.options.placeholders.enabled;
    // Decrypted text and a generator's files are in no source, and these two kinds are where they end up.
    let may_be_anywhere = enabled || folder.session.sources.has_seen_watched();
    let mut pending = Vec::new();
    for resource in set.iter() {
        if may_be_anywhere || matches!(resource.id().kind.as_str(), "Secret" | "ConfigMap") {
            let found = Rules::of(resource.root(), enabled).and_then(|rules| match rules {
                Some(rules) => Ok(survey(folder, resource.root(), &rules)?.map(|found| (rules, found))),
                None => Ok(None),
            });
            pending.push(found.map_err(|fault| fault.in_resource(resource.describe()))?);
        }
    }
    if pending.iter().all(Option::is_none) {
        return Ok(());
    }
    store::read_ahead(folder, pending.iter().flatten().flat_map(|(_, found)| found));
    let mut pending = pending.into_iter();
    set.update_all(|resource| match pending.next().flatten() {
        Some((rules, found)) => resource
            .edit(StepKind::Placeholder.at(found[0].pos), |root| Substitution { folder, rules: &rules }.apply(root)),
        None => Ok(()),
    })
}

/// Resolves the placeholders in a chart's values.
pub fn resolve_values(folder: &Folder, values: &mut Node) -> Result<()> {
    let rules = Rules::default();
    let Some(found) = survey(folder, values, &rules)? else { return Ok(()) };
    store::read_ahead(folder, found.iter());
    Substitution { folder, rules: &rules }.apply(values)
}

/// The placeholders below `root`, if there are any to resolve. While they are off, each draws a warning instead.
fn survey(folder: &Folder, root: &Node, rules: &Rules) -> Result<Option<Vec<Placeholder>>> {
    let mut found = Vec::new();
    rules.collect(root, &mut found);
    if folder.options.placeholders.enabled {
        return Ok(Some(found.into_iter().collect::<Result<Vec<_>>>()?).filter(|found| !found.is_empty()));
    }
    for placeholder in found.into_iter().flatten() {
        let warning = fault!(at placeholder.pos, PlaceholderLeft, "the placeholder for {placeholder} is not resolved");
        folder.session.warn(warning.hint("`--placeholders` resolves it"));
    }
    Ok(None)
}
