//! argocd-vault-plugin's `<path:...>` placeholders.
//!
//! `syntax` finds them in a text, `store` reads the secrets that they name, and `substitute` puts in the values,
//! changed by their `modifier`s. `rules` says what a resource's kind and annotations add to that.

pub mod json;
mod json_path;
mod modifier;
mod rules;
mod store;
mod substitute;
mod syntax;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::Arc;

use base::regex::Regex;
use parking_lot::Mutex;

#[cfg(feature = "native")]
pub use store::CloudStores;
pub use store::{CloudStore, KvVersion, Lookup, SecretData, SecretStore, Stores};

use base::Result;
use yaml::Node;

use super::Secrets;
use crate::host::Boundary;
use crate::model::resource::{Resource, ResourceSet, StepKind};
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
    /// The command's [`SecretStore`].
    #[default]
    Store,
    /// A path names a SOPS file, from the working folder.
    SopsFiles,
    Cloud(CloudStore),
    /// One that Overseal lacks, by its name. Only a build that has a placeholder fails for it.
    Unsupported(String),
}

/// What one build needs to resolve placeholders.
#[derive(Clone, Copy)]
pub struct Resolver<'a> {
    pub options: &'a PlaceholderOptions,
    pub stores: &'a Stores,
    pub secrets: Secrets<'a>,
    pub boundary: &'a dyn Boundary,
}

/// Runs once at the top of a build, after hash suffixes, name references and vars, as a tool after kustomize would.
pub fn resolve(resolver: Resolver, set: &mut ResourceSet) -> Result<()> {
    let enabled = resolver.options.enabled;
    let resources: Vec<&Resource> = set.iter().collect();
    let lookalikes = resolver.secrets.run.cache::<Lookalikes>().0.lock().clone();
    let pending = resolver.secrets.run.map_parallel(&resources, |resource| {
        let found = Rules::of(resource.root(), enabled, &lookalikes).and_then(|rules| match rules {
            Some(rules) => Ok(find_placeholders(resolver, resource.root(), &rules)?.map(|found| (rules, found))),
            None => Ok(None),
        });
        found.map_err(|fault| fault.in_resource(resource.describe()))
    });
    let pending = pending.into_iter().collect::<Result<Vec<_>>>()?;
    if pending.iter().all(Option::is_none) {
        return Ok(());
    }
    crate::host::require_full()?;
    let secrets = &store::read_all(resolver, pending.iter().flatten().flat_map(|(_, found)| found));
    let mut pending = pending.into_iter();
    set.update_all(|resource| match pending.next().flatten() {
        Some((rules, found)) => resource.edit(StepKind::Placeholder.at(found[0].pos), |root| {
            Substitution { resolver, secrets, rules: &rules }.apply(root)
        }),
        None => Ok(()),
    })
}

/// Resolves the placeholders in a chart's values, and tells whether there were any.
pub fn resolve_values(resolver: Resolver, values: &mut Node) -> Result<bool> {
    let rules = Rules::default();
    let Some(found) = find_placeholders(resolver, values, &rules)? else { return Ok(false) };
    crate::host::require_full()?;
    let secrets = &store::read_all(resolver, found.iter());
    Substitution { resolver, secrets, rules: &rules }.apply(values)?;
    let known = resolver.secrets.run.cache::<Lookalikes>();
    values.for_each_scalar(&mut |scalar| {
        if scalar.secrecy.is_secret() {
            Arc::make_mut(&mut known.0.lock()).extend(syntax::lookalikes(scalar.text()).map(str::to_owned));
        }
    });
    Ok(true)
}

/// The text in charts' resolved values that looks like a placeholder. It is data when a chart prints it.
#[derive(Default)]
struct Lookalikes(Mutex<Arc<BTreeSet<String>>>);

/// The placeholders below `root`, if there are any to resolve. While they are off, each draws a warning instead.
fn find_placeholders(resolver: Resolver, root: &Node, rules: &Rules) -> Result<Option<Vec<Placeholder>>> {
    let mut found = Vec::new();
    rules.collect(root, &mut found);
    if resolver.options.enabled {
        return Ok(Some(found.into_iter().collect::<Result<Vec<_>>>()?).filter(|found| !found.is_empty()));
    }
    for placeholder in found.into_iter().flatten() {
        let warning = fault!(at placeholder.pos, PlaceholderLeft, "the placeholder for {placeholder} is not resolved");
        resolver.secrets.run.warn(warning.hint("`--placeholders` resolves it"));
    }
    Ok(None)
}
