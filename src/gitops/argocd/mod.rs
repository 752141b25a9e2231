//! What Argo CD's repo-server makes of an Application.

mod chart;
mod directory;
mod kustomize;
mod plugin;
mod source;
mod variables;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::secrets::Finished;

pub use plugin::generate;

use base::{Context, Result};
use yaml::Node;

use super::checkout::{Checkout, Repositories, identity};
use super::{spec_without, unsupported};
use crate::host::Run;
use crate::kustomize::build::Builder;
use crate::kustomize::config::KUSTOMIZATION_FILE_NAMES;
use crate::kustomize::load::Loader;
use crate::model::resource::Resource;
use source::{Source, Tool};
use variables::Variables;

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

/// What the rendering of one source can draw on.
struct Job<'a> {
    repositories: &'a Repositories<'a>,
    variables: Variables,
    /// The repositories of the sources that have a `ref`.
    refs: &'a BTreeMap<String, Checkout>,
}

pub(super) fn render(repositories: &Repositories, application: &Node) -> Result<Finished> {
    let run = repositories.home.run;
    let spec: Spec = yaml::from_node(&spec_without(application, &IRRELEVANT)?)?;
    if let Some(hydrator) = &spec.source_hydrator {
        return Err(unsupported(hydrator.pos, "`sourceHydrator`"));
    }
    let written = if spec.sources.is_empty() { spec.source.as_slice() } else { &spec.sources };
    if written.is_empty() {
        bail!(MissingField, "this Application has neither `source` nor `sources`");
    }
    let sources = written.iter().map(Source::read).collect::<Result<Vec<_>>>()?;
    let refs = obtain_refs(repositories, &sources)?;
    let mut resources = Finished::default();
    for (source, written) in sources.iter().zip(written) {
        // Among several, a source without a path or a chart only lends its files.
        if source.path.is_empty() && source.chart.is_empty() && (!source.reference.is_empty() || sources.len() > 1) {
            continue;
        }
        let site = source.site(repositories)?;
        let variables = Variables::of(application, &spec, source, &site.checkout, repositories.home.options);
        let source = source::with_overrides(run, written, &site, variables.application())?;
        let job = Job { repositories, variables, refs: &refs };
        resources.append(job.render(&source, &site).via(written.pos)?);
    }
    let mut is_last = last_of_each(run, &resources).into_iter();
    resources.retain(|_| is_last.next() == Some(true));
    Ok(resources)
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

impl Job<'_> {
    fn run(&self) -> &Run<'_> {
        self.repositories.home.run
    }

    fn builder(&self) -> Builder<'_> {
        Builder::new(self.run(), self.repositories.home.services, self.repositories.home.options.clone())
    }

    fn render(&self, source: &Source, site: &Site) -> Result<Finished> {
        match source.tool()?.map_or_else(|| self.detect(site), Ok)? {
            Tool::Helm => chart::render(self, source, site, site),
            Tool::Kustomize => kustomize::render(self, &source.kustomize.clone().unwrap_or_default(), site),
            Tool::Directory => directory::render(self, &source.directory.clone().unwrap_or_default(), site),
            Tool::Plugin => plugin::render(self, &source.plugin.clone().unwrap_or_default(), site),
        }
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

/// Of the resources with one group, kind, namespace and name, the last one counts.
fn without_repetitions(run: &Run, mut resources: Vec<Resource>) -> Vec<Resource> {
    let mut is_last = last_of_each(run, &resources).into_iter();
    resources.retain(|_| is_last.next() == Some(true));
    resources
}

fn last_of_each(run: &Run, resources: &[Resource]) -> Vec<bool> {
    let mut latest = FxHashMap::default();
    let mut is_kept = vec![true; resources.len()];
    for (index, resource) in resources.iter().enumerate().filter(|(_, resource)| !resource.id().name.is_empty()) {
        let id = resource.id().borrow();
        if let Some(earlier) = latest.insert((id.group, id.kind, id.namespace, id.name), index) {
            is_kept[earlier] = false;
            let warning =
                fault!(at resource.pos(), RepeatedResource, "{} replaces an earlier one", resource.describe());
            run.warn(warning.note_at(resources[earlier].pos(), "this one is dropped"));
        }
    }
    is_kept
}
