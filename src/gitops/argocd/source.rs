//! One source of an Application: where its files are, and which tool renders them.

use base::{Context, Fault, Result};
use serde::Deserialize;
use yaml::{Entry, Node, Text};

use super::chart::HelmSource;
use super::directory::DirectorySource;
use super::kustomize::KustomizeSource;
use super::plugin::PluginSource;
use super::{Settings, Site};
use crate::gitops::checkout::{Checkout, Repositories, SourceOverride};
use crate::helm::RemoteChart;
use crate::host::{File, Run};
use crate::remote::version::LOOSE_RANGE_PREFIX;
use crate::remote::{self, RemoteSource};

/// The fields that say where a source is.
pub const ADDRESS: [&str; 4] = ["repoURL", "path", "chart", "targetRevision"];
/// The names of the branch that changes are merged into, where git cannot tell.
const TRUNKS: [&str; 4] = ["", "HEAD", "main", "master"];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Source {
    #[serde(rename = "repoURL")]
    pub repo_url: Text,
    pub path: Text,
    pub chart: Text,
    pub target_revision: Text,
    #[serde(rename = "ref")]
    pub reference: Text,
    #[serde(rename = "name")]
    _name: String,
    pub helm: Option<HelmSource>,
    pub kustomize: Option<KustomizeSource>,
    pub directory: Option<DirectorySource>,
    pub plugin: Option<PluginSource>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    Helm,
    Kustomize,
    Directory,
    Plugin,
}

impl Source {
    /// Argo CD drops a tool's section that asks for nothing, so that one does not choose the tool.
    pub fn read(run: &Run, settings: Settings, written: &Node) -> Result<Source> {
        let mut source: Source = settings.read(run, written)?;
        source.helm.take_if(|_| asks_for_nothing(written, "helm"));
        source.kustomize.take_if(|_| asks_for_nothing(written, "kustomize"));
        source.directory.take_if(|_| asks_for_nothing(written, "directory"));
        Ok(source)
    }

    /// The tool that the source names, if it names one.
    pub fn tool(&self) -> Result<Option<Tool>> {
        let sections = [
            (self.helm.is_some(), "helm", Tool::Helm),
            (self.kustomize.is_some(), "kustomize", Tool::Kustomize),
            (self.directory.is_some(), "directory", Tool::Directory),
            (self.plugin.is_some(), "plugin", Tool::Plugin),
        ];
        let mut named = sections.into_iter().filter(|(is_named, ..)| *is_named);
        match (named.next(), named.next()) {
            (Some((_, a, _)), Some((_, b, _))) => bail!(TwoTools, "one source cannot have both {a} and {b} options"),
            (only, _) => Ok(only.map(|(.., tool)| tool)),
        }
    }

    pub fn uses_ref(&self, name: &str) -> bool {
        self.helm.iter().flat_map(HelmSource::files).any(|file| ref_of(file).is_some_and(|(used, _)| used == name))
    }

    pub fn checkout(&self, repositories: &Repositories) -> Result<Checkout> {
        let Source { repo_url: url, target_revision: revision, .. } = self;
        if !url.starts_with("oci://") {
            return git_checkout(repositories, url, revision);
        } else if let Some(checkout) = repositories.stand_in_at(url, revision)? {
            return Ok(checkout);
        }
        let tree = RemoteSource::argocd_artifact(url, revision)
            .and_then(|it| remote::obtain(repositories.home.fetcher(), &it));
        let tree = tree.map_err(|fault| with_source_hint(fault, url).at(url.pos))?;
        let digest = tree.pin.resolved.rsplit('@').next().map(str::to_owned);
        Checkout::at(repositories.home.run.files, &tree.folder, digest)
    }

    pub fn site(&self, repositories: &Repositories) -> Result<Site> {
        let files = repositories.home.run.files;
        if self.path.starts_with('/') {
            let fault = fault!(at self.path.pos, InvalidValue, "a source's `path` cannot start with a slash");
            return Err(fault.hint("it is relative to the top of the repository"));
        } else if self.chart.is_empty() {
            let checkout = self.checkout(repositories)?;
            return Ok(Site { folder: checkout.folder(files, &self.path)?, checkout });
        }
        let chart = self.remote_chart();
        let folder = match repositories.chart_stand_in(&chart).at(self.chart.pos)? {
            Some(folder) => folder,
            None => {
                let obtained = chart.obtain(repositories.home.charts());
                obtained.map_err(|fault| with_source_hint(fault, &self.repo_url).at(self.chart.pos))?
            }
        };
        let checkout = Checkout::at(files, &folder, None)?;
        Ok(Site { folder: checkout.root.clone(), checkout })
    }

    /// Argo CD writes an OCI registry without a scheme, or else with it and with the chart's name at its end.
    fn remote_chart(&self) -> RemoteChart {
        let scheme = if self.repo_url.contains("://") { "" } else { "oci://" };
        let without_name = self.repo_url.strip_suffix(&*self.chart).and_then(|start| start.strip_suffix('/'));
        let address = without_name.filter(|start| start.starts_with("oci://")).unwrap_or(&self.repo_url);
        RemoteChart {
            repository: format!("{scheme}{address}"),
            name: self.chart.to_string(),
            version: self.target_revision.to_string(),
            config_home: None,
        }
    }
}

/// The checkout stands for its own repository only on the branches that its changes are meant for.
pub fn git_checkout(repositories: &Repositories, url: &Text, revision: &Text) -> Result<Checkout> {
    if url.is_empty() {
        bail!(MissingField, "a source needs a `repoURL`");
    }
    let branch = revision.strip_prefix("refs/heads/").unwrap_or(revision);
    let is_elsewhere = |checkout: &&SourceOverride| {
        checkout.is_checkout && !TRUNKS.contains(&branch) && !checkout.branches.iter().any(|own| own == branch)
    };
    let overrides = &repositories.overrides[repositories.overrides.iter().take_while(is_elsewhere).count()..];
    let mut revision = revision.clone();
    if revision.contains(['*', '^', '~', '<', '>', ' ']) {
        revision.text = format!("{LOOSE_RANGE_PREFIX}{}", &*revision).into();
    }
    Repositories { overrides, ..*repositories }.obtain(url, &revision, true)
}

/// The address is left out if it may hold a password.
fn with_source_hint(fault: Fault, address: &str) -> Fault {
    fault.hint(format!(
        "`--source {}=DIR` uses a local folder",
        if address.contains(['@', '?']) { "URL" } else { address }
    ))
}

/// The name and the path in `$NAME/PATH`.
pub fn ref_of(file: &str) -> Option<(&str, &str)> {
    file.strip_prefix('$')?.split_once('/')
}

/// Whether the section `tool` of a source is missing, or has only empty options and switches for those.
pub fn asks_for_nothing(source: &Node, tool: &str) -> bool {
    let counts = |option: &Entry| match option.key.text() {
        "valuesObject" => !option.value.is_null(),
        "forceCommonLabels" | "labelWithoutSelector" | "labelIncludeTemplates" => false,
        "forceCommonAnnotations" | "commonAnnotationsEnvsubst" => false,
        _ => !is_zero(&option.value),
    };
    source.get(tool).is_none_or(|section| !section.entries().iter().any(counts))
}

pub fn is_zero(node: &Node) -> bool {
    matches!(node.text_at(&[]), "" | "false")
        && node.items().is_empty()
        && node.entries().iter().all(|entry| is_zero(&entry.value))
}

/// The source as the `.argocd-source` files in its folder change it.
pub fn with_overrides(run: &Run, settings: Settings, written: &Node, site: &Site, application: &str) -> Result<Source> {
    let mut source = written.clone();
    for name in [".argocd-source.yaml".to_owned(), format!(".argocd-source-{application}.yaml")] {
        let Some(found) = site.checkout.locate(run.files, &site.folder, &name)? else { continue };
        let mut patch = File { bytes: run.files.read(&found.path)?, path: found.path }.first_document(run)?;
        if !patch.is_map() {
            bail!(at patch.pos, WrongType, "Argo CD needs a map of options in `{name}`, and finds {}", patch.shape());
        }
        for (key, value) in ADDRESS.into_iter().filter_map(|key| Some((key, patch.remove(key)?))) {
            run.warn(fault!(at value.pos, IgnoredField, "`{key}` has no effect here, as in Argo CD"));
        }
        override_options(&mut source, &patch);
    }
    Source::read(run, settings, &source)
}

/// Argo CD reads the patched source on top of the old one, so a null removes nothing but a chart's value.
fn override_options(target: &mut Node, patch: &Node) {
    if !patch.is_map() {
        target.clone_from(patch);
    }
    for Entry { key, value } in patch.entries().iter().filter(|entry| !entry.value.is_null()) {
        let merge = if key.text() == "valuesObject" { merge_patch } else { override_options };
        merge(target.get_or_insert(key.text(), || Node::empty_map(value.pos)), value);
    }
}

/// JSON's merge patch: maps are joined, null removes, and all else replaces.
pub fn merge_patch(target: &mut Node, patch: &Node) {
    if !patch.is_map() {
        target.clone_from(patch);
    }
    for entry in patch.entries() {
        if entry.value.is_null() {
            target.remove(entry.key.text());
        } else {
            merge_patch(target.get_or_insert(entry.key.text(), || Node::empty_map(entry.value.pos)), &entry.value);
        }
    }
}
