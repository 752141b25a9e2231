//! The ExternalArtifacts that an ArtifactGenerator copies together from other sources.

use std::collections::BTreeMap;

use base::{Context, Result, path};
use serde::Deserialize;
use yaml::Located;

use super::read_spec;
use super::source::{self, SourceRef};
use crate::gitops::artifact::{Artifact, View, inner_path};
use crate::gitops::job::Job;
use crate::gitops::objects::{ObjectKey, refuse_misplaced_secret};
use crate::gitops::{glob, unsupported};

const GROUP: &str = "source.extensions.fluxcd.io";

/// `artifacts` is left out, since a generator may have thousands and only one is needed.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Spec {
    sources: Vec<Located<SourceRef>>,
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
pub fn artifact(job: &Job, key: &ObjectKey, depth: usize) -> Result<Option<Artifact>> {
    let mut pattern = None;
    let is_near = |namespace: &str| namespace == key.namespace || namespace.is_empty() || key.namespace.is_empty();
    for object in job.find_all(GROUP, "ArtifactGenerator", |_| true).iter().filter(|it| is_near(it.namespace())) {
        let recipes = object.root().at(&["spec", "artifacts"]).map_or(&[][..], yaml::Node::items);
        if let Some(written) = object.root().at(&["spec", "pathPattern"]) {
            pattern = Some(written.pos);
        } else if let Some(recipe) = recipes.iter().find(|recipe| recipe.text_at(&["name"]) == key.name) {
            let spec: Spec = read_spec(job, object, &["artifacts", "commonMetadata"])?;
            refuse_misplaced_secret(recipe)?;
            return yaml::from_node::<Recipe>(recipe)?.follow(job, &spec.sources, object.namespace(), depth).map(Some);
        }
    }
    pattern.map_or(Ok(None), |pos| Err(unsupported(pos, "`pathPattern`")))
}

impl Recipe {
    fn follow(&self, job: &Job, sources: &[Located<SourceRef>], namespace: &str, depth: usize) -> Result<Artifact> {
        let (mut home, mut copies) = (None, BTreeMap::new());
        for copy in &self.copy {
            let (alias, from) = copy.from.split_once('/').unwrap_or((&copy.from, ""));
            let Some(source) = sources.iter().find(|source| Some(source.alias.as_str()) == alias.strip_prefix('@'))
            else {
                bail!(at copy.pos, InvalidValue, "`from` must start with `@`, the alias of a source and `/`");
            };
            let input = source::artifact(job, source, namespace, depth + 1)?;
            home.get_or_insert_with(|| input.root.clone());
            let view = View { artifact: &input, recorder: job.recorder };
            copy.apply(view, from, &mut copies).at(copy.pos)?;
            view.note_ignore_files();
        }
        let home = home.ok_or_else(|| fault!(MissingField, "the artifact `{}` has no `copy`", self.name))?;
        // It appears inside its first source, so that the lock file of that one is found.
        let root = path::join(&home, &format!(".overseal-artifact-{namespace}-{}", self.name).replace('/', "-"));
        Ok(Artifact { label: format!("ExternalArtifact/{}", self.name), root, copies, ..Artifact::default() })
    }
}

impl Copy {
    /// As `cp -r` would, but a pattern keeps the folders below its fixed part.
    fn apply(&self, source: View, from: &str, files: &mut BTreeMap<String, String>) -> Result<()> {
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
            (_, name)
                if let [(only, stored)] = &source.files_at(&named)?[..]
                    && only == "." =>
            {
                if !self.excludes(&named, name) {
                    files.insert(if is_into_folder { path::join(&to, name) } else { to }, stored.clone());
                }
                return Ok(());
            }
            _ => (named.clone(), "**", path::join(&to, path::file_name(&named))),
        };
        let mut matching = source.files_at(&folder)?;
        matching.retain(|(name, _)| glob::matches_path(pattern, name));
        if matching.is_empty() {
            bail!(FileNotFound, "`{}` matches no file", self.from);
        }
        let wanted = matching.into_iter().filter(|(name, _)| !self.excludes(&path::join(&folder, name), name));
        files.extend(wanted.map(|(name, real)| (path::join(&to, &name), real)));
        Ok(())
    }

    fn excludes(&self, from_top: &str, from_fixed_part: &str) -> bool {
        let names = [from_top, from_fixed_part, path::file_name(from_top)];
        self.exclude.iter().any(|pattern| names.iter().any(|name| glob::matches_path(pattern, name)))
    }
}
