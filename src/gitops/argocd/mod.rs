//! What Argo CD makes of a repository.
//!
//! `units` and `entry` tie Applications and sets into a cluster. `set` is the ApplicationSet controller, and this file
//! the repo-server, which hands each `source` to a tool: `directory`, `kustomize`, `chart` or `plugin`.

mod chart;
mod clusters;
mod decryption;
mod directory;
pub(super) mod discovery;
mod entry;
mod kustomize;
mod manifests;
mod plugin;
mod set;
mod settings;
mod source;
mod units;
mod variables;

use std::collections::BTreeMap;

use base::{Context, Result, path};
use serde::Deserialize;
use yaml::{Node, Text};

pub(super) use entry::render_entry;
pub use manifests::assemble as assemble_manifests;
pub use plugin::generate;
pub(super) use units::{declared_by, fetch_sources, render_application, render_set, settle_destinations};

use super::checkout::{Checkout, Repositories, identity};
use super::spec_without;
use crate::host::Run;
use crate::kustomize::build::{Assembled, Builder};
use crate::kustomize::config::KUSTOMIZATION_FILE_NAMES;
use crate::kustomize::load::Loader;
use directory::DirectorySource;
use settings::Settings;
use source::{Source, Tool};
use variables::Variables;

const GROUP: &str = "argoproj.io";
/// They say when and how the result is applied.
const IRRELEVANT: [&str; 4] = ["ignoreDifferences", "info", "revisionHistoryLimit", "syncPolicy"];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Spec {
    project: String,
    destination: Option<Node>,
    source: Option<Node>,
    sources: Vec<Node>,
    source_hydrator: Option<Node>,
}

/// A folder of a repository.
struct Site {
    checkout: Checkout,
    folder: String,
}

/// The inputs for rendering one source.
struct SourceJob<'a> {
    repositories: &'a Repositories<'a>,
    settings: Settings<'a>,
    variables: Variables,
    /// The repositories of the sources that have a `ref`.
    refs: &'a BTreeMap<String, Checkout>,
}

impl Spec {
    /// A hydrator pushes what its dry source renders to, and the Application then syncs that.
    fn sources(&self) -> &[Node] {
        match self.source_hydrator.as_ref().and_then(|hydrator| hydrator.get("drySource")) {
            Some(dry) => std::slice::from_ref(dry),
            None if self.sources.is_empty() => self.source.as_slice(),
            None => &self.sources,
        }
    }

    fn namespace(&self) -> &str {
        self.destination.as_ref().map_or("", |destination| destination.text_at(&["namespace"]))
    }
}

/// A cluster's entry, in the repository at `top`.
fn assemble_entry(
    repositories: &Repositories,
    top: &str,
    folder: &str,
    recurse: bool,
    settings: Settings,
) -> Result<Assembled> {
    let site = Site { checkout: Checkout::at(repositories.home.run.files, top, None)?, folder: folder.to_owned() };
    let variables = Variables::of_entry(path::file_name(folder));
    let job = SourceJob { repositories, settings, variables, refs: &BTreeMap::new() };
    match job.detect(&site)? {
        Tool::Directory => directory::render(&job, &DirectorySource::of_entry(recurse), &site),
        _ => job.render(&Source::default(), &site),
    }
}

fn obtain_sources(repositories: &Repositories, application: &Node, settings: Settings) -> Result<()> {
    let run = repositories.home.run;
    let spec: Spec = settings.read(run, &spec_without(application, &IRRELEVANT)?)?;
    spec.sources().iter().try_for_each(|written| Source::read(run, settings, written)?.site(repositories).map(drop))
}

/// What each source of an Application yields.
fn assemble(repositories: &Repositories, application: &Node, settings: Settings) -> Result<Vec<Assembled>> {
    let Loader { run, options, .. } = *repositories.home;
    let spec: Spec = settings.read(run, &spec_without(application, &IRRELEVANT)?)?;
    if spec.sources().is_empty() {
        bail!(MissingField, "this Application has neither `source` nor `sources`");
    }
    let sources = spec.sources().iter().map(|it| Source::read(run, settings, it)).collect::<Result<Vec<_>>>()?;
    let refs = obtain_refs(repositories, &sources)?;
    let mut parts = Vec::new();
    for (source, written) in sources.iter().zip(spec.sources()) {
        if source.path.is_empty() && source.chart.is_empty() {
            if source.reference.is_empty() || spec.sources.is_empty() {
                let fault = fault!(at written.pos, MissingField, "a source needs a `path` or a `chart`");
                return Err(fault.hint("`path: .` is the top of the repository"));
            }
            continue;
        }
        let site = source.site(repositories)?;
        let variables = Variables::of(run, settings, application, &spec, source, &site)?;
        let source = source::with_overrides(run, settings, written, &site, variables.application())?;
        let job = SourceJob { repositories, settings, variables, refs: &refs };
        let part = job.render(&source, &site).via(written.pos)?;
        let warning = decryption::warning(run, options.secrets, &part.unfinished.resources);
        if let Some(warning) = warning.filter(|_| !job.has_decrypting_tool(&source)) {
            run.warn(warning.at(written.pos));
        }
        parts.push(part);
    }
    manifests::drop_repetitions(run, &mut parts, spec.namespace());
    Ok(parts)
}

fn obtain_refs(repositories: &Repositories, sources: &[Source]) -> Result<BTreeMap<String, Checkout>> {
    let mut refs = BTreeMap::new();
    for source in sources.iter().filter(|source| !source.reference.is_empty()) {
        let (name, pos) = (&*source.reference, source.reference.pos);
        if !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-') {
            bail!(at pos, InvalidValue, "a `ref` may hold only letters, digits, `_` and `-`");
        } else if !source.chart.is_empty() {
            bail!(at pos, InvalidValue, "a source with a `chart` cannot have a `ref`");
        } else if refs.contains_key(name) {
            bail!(at pos, InvalidValue, "two sources have the `ref` `{name}`");
        }
        let checkout = source.checkout(repositories)?;
        let is_rival = |other: &&Source| {
            identity(&other.repo_url) == identity(&source.repo_url)
                && (!other.reference.is_empty() || other.uses_ref(name))
        };
        for rival in sources.iter().filter(|other| other.chart.is_empty()).filter(is_rival) {
            if rival.checkout(repositories)?.commit != checkout.commit {
                let fault = fault!(at pos, TwoRevisions, "Argo CD cannot refer to one repository at two revisions");
                return Err(fault.note_at(rival.repo_url.pos, "this source has the other one"));
            }
        }
        refs.insert(name.to_owned(), checkout);
    }
    Ok(refs)
}

impl SourceJob<'_> {
    fn run(&self) -> &Run<'_> {
        self.repositories.home.run
    }

    fn expand(&self, written: &Text) -> Result<Text> {
        self.variables.expand(self.run(), written)
    }

    fn builder(&self) -> Builder<'_> {
        Builder::new(self.run(), self.repositories.home.services, self.repositories.home.options.clone())
    }

    fn render(&self, source: &Source, site: &Site) -> Result<Assembled> {
        match source.tool()?.map_or_else(|| self.detect(site), Ok)? {
            Tool::Helm => chart::render(self, source, site, site),
            Tool::Kustomize => kustomize::render(self, &source.kustomize.clone().unwrap_or_default(), site),
            Tool::Directory => directory::render(self, &source.directory.clone().unwrap_or_default(), site),
            Tool::Plugin => plugin::render(self, &source.plugin.clone().unwrap_or_default(), site),
        }
    }

    /// Whether Argo CD has been given a way to decrypt this source.
    fn has_decrypting_tool(&self, source: &Source) -> bool {
        match &source.helm {
            Some(helm) => helm.uses_helm_secrets(),
            None => source.plugin.is_some() || self.settings.build_options().is_some_and(|it| it.enables_plugins),
        }
    }

    /// The kinds that charts are told of. Argo CD gives its plugin the real cluster's.
    fn api_versions(&self, stated: &[String], kube_version: &str) -> Vec<String> {
        let cluster = &self.repositories.home.options.helm;
        if !stated.is_empty() {
            return stated.to_vec();
        } else if cluster.api_versions.iter().any(|version| version == "v1/Pod") {
            return cluster.api_versions.clone();
        }
        let kube_version = if kube_version.is_empty() { &cluster.kube_version } else { kube_version };
        cluster.api_versions.iter().cloned().chain(super::capabilities::builtin_apis(kube_version)).collect()
    }

    fn detect(&self, site: &Site) -> Result<Tool> {
        let names = self.run().files.list(&site.folder)?;
        Ok(match names.iter().any(|name| KUSTOMIZATION_FILE_NAMES.contains(&name.as_str())) {
            true => Tool::Kustomize,
            false if names.iter().any(|name| name == "Chart.yaml") => Tool::Helm,
            false => Tool::Directory,
        })
    }
}

impl Site {
    /// Opens the folder for a build that may read nothing outside the repository.
    fn enter<R>(&self, builder: &Builder, work: impl FnOnce(&Loader) -> Result<R>) -> Result<R> {
        builder.in_repository(&self.checkout.root, &self.folder, work)
    }
}
