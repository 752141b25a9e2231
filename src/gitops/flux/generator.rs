//! The ExternalArtifacts that an ArtifactGenerator copies together from other sources.

use std::collections::BTreeMap;

use base::{Context, Result, path};
use serde::Deserialize;
use yaml::{Located, Text};

use super::Cluster;
use super::source::{self, SourceRef, inner_path};
use crate::gitops::workspace::Artifact;
use crate::gitops::{glob, spec_without, unsupported};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Spec {
    sources: Vec<Located<SourceRef>>,
    artifacts: Vec<Recipe>,
    path_pattern: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Recipe {
    name: String,
    copy: Vec<Located<Copy>>,
    #[serde(rename = "revision")]
    _revision: String,
    #[serde(rename = "originRevision")]
    _origin_revision: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Copy {
    from: String,
    to: String,
    exclude: Vec<String>,
    strategy: String,
}

/// `None` if no generator in the namespace makes an artifact of this name.
pub fn artifact(cluster: &Cluster, name: &str, namespace: &str, depth: usize) -> Result<Option<Artifact>> {
    let mut pattern = None;
    for object in cluster.objects.iter().rev().filter(|it| it.kind() == "ArtifactGenerator" && it.is_in(namespace)) {
        let spec: Spec =
            yaml::from_node(&spec_without(&object.open_spec(cluster.repositories.home)?, &["commonMetadata"])?)?;
        if !spec.path_pattern.is_empty() {
            pattern = Some(spec.path_pattern.pos);
        } else if let Some(recipe) = spec.artifacts.iter().find(|recipe| recipe.name == name) {
            return recipe.follow(cluster, &spec.sources, object.namespace(), depth).map(Some);
        }
    }
    pattern.map_or(Ok(None), |pos| Err(unsupported(pos, "`pathPattern`")))
}

impl Recipe {
    fn follow(
        &self,
        cluster: &Cluster,
        sources: &[Located<SourceRef>],
        namespace: &str,
        depth: usize,
    ) -> Result<Artifact> {
        let (mut home, mut files, mut inputs) = (None, BTreeMap::new(), BTreeMap::new());
        for copy in &self.copy {
            let (alias, from) = copy.from.split_once('/').unwrap_or((&copy.from, ""));
            let Some(source) = sources.iter().find(|source| Some(source.alias.as_str()) == alias.strip_prefix('@'))
            else {
                bail!(at copy.pos, InvalidValue, "`from` must start with `@`, the alias of a source and `/`");
            };
            if !inputs.contains_key(alias) {
                inputs.insert(alias, source::artifact(cluster, source, namespace, depth + 1)?);
            }
            home.get_or_insert_with(|| inputs[alias].home.clone());
            copy.apply(&inputs[alias], from, &mut files).at(copy.pos)?;
        }
        let home = home.ok_or_else(|| fault!(MissingField, "the artifact `{}` has no `copy`", self.name))?;
        Ok(Artifact { home, files })
    }
}

impl Copy {
    /// As `cp -r` would, but a pattern keeps the folders below its fixed part.
    fn apply(&self, source: &Artifact, from: &str, files: &mut BTreeMap<String, String>) -> Result<()> {
        if !matches!(self.strategy.as_str(), "" | "Overwrite") {
            bail!(Unsupported, "the strategy `{}` is not supported", self.strategy);
        }
        let Some(to) = self.to.strip_prefix("@artifact/") else {
            bail!(InvalidValue, "`to` must start with `@artifact/`")
        };
        self.exclude.iter().map(String::as_str).chain([from]).try_for_each(glob::check)?;
        let is_into_folder = self.to.ends_with('/') || files.keys().any(|name| path::is_within(path::parent(name), to));
        let (to, named) = (inner_path(to), inner_path(from));
        let (folder, pattern, to) = match glob::split_fixed(from) {
            (fixed, pattern) if glob::is_pattern(pattern) => (inner_path(fixed), pattern, to),
            (_, name) if source.files.contains_key(&named) => {
                if !self.excludes(&named, name) {
                    files.insert(if is_into_folder { path::join(&to, name) } else { to }, source.files[&named].clone());
                }
                return Ok(());
            }
            _ => (named.clone(), "**", path::join(&to, path::file_name(&named))),
        };
        let matching: Vec<_> = source.below(&folder).filter(|(name, _)| glob::matches_path(pattern, name)).collect();
        if matching.is_empty() {
            bail!(FileNotFound, "`{}` matches no file", self.from);
        }
        let wanted = matching.into_iter().filter(|(name, _)| !self.excludes(&path::join(&folder, name), name));
        files.extend(wanted.map(|(name, real)| (path::join(&to, name), real.clone())));
        Ok(())
    }

    fn excludes(&self, from_top: &str, from_fixed_part: &str) -> bool {
        let names = [from_top, from_fixed_part, path::file_name(from_top)];
        self.exclude.iter().any(|pattern| names.iter().any(|name| glob::matches_path(pattern, name)))
    }
}
