//! A repository: its top, its settings and its clusters.

use std::collections::{BTreeMap, BTreeSet};

use base::{Result, path};
use serde::Deserialize;

use super::checkout::{Checkout, SourceOverride};
use super::config::{CONFIG_FILE, Config};
use super::survey::Survey;
use super::{Recipe, RenderedCluster, State, UnsetVariables, discovery};
use crate::host::{Files, Run};

/// What a request says about clusters. Its paths start at the working folder.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Selection {
    /// Entry folders, in place of those that would be found.
    pub clusters: Vec<String>,
    /// If there are any, only the units of these names count, with what they make.
    pub names: Vec<String>,
    /// A folder for each `URL`, `URL@REF` or `KIND/NAME`.
    pub sources: BTreeMap<String, String>,
    /// Files with objects that the cluster has and the repository lacks.
    pub with: Vec<String>,
    /// A source, Secret or ConfigMap that is not available is only a warning.
    pub allow_missing: bool,
    pub unset_variables: Option<UnsetVariables>,
    /// The URLs of the checkout's git remotes. A source with one of them is the checkout.
    pub remotes: Vec<String>,
    /// The branch that the checkout is on, and the default ones of its remotes.
    pub branches: Vec<String>,
}

impl Selection {
    /// Whether it asks for certain clusters or units, which leaves out the overlays that no cluster uses.
    pub fn is_narrowed(&self) -> bool {
        !self.clusters.is_empty() || !self.names.is_empty()
    }
}

pub struct Repository {
    /// An absolute path.
    pub top: String,
    pub config: Config,
    pub clusters: Vec<Cluster>,
    pub allow_missing: bool,
    /// A suspended unit is rendered as if it had been resumed.
    pub expands_suspended: bool,
    pub names: Vec<String>,
    /// Of the paths that were searched for clusters. It is empty if the request names them.
    pub survey: Survey,
    /// Later ones win.
    pub(super) overrides: Vec<SourceOverride>,
    pub(super) with: Vec<String>,
    unset_variables: Option<UnsetVariables>,
}

/// An entry folder, which stands for all that Flux or Argo CD would make from it.
#[derive(Clone)]
pub struct Cluster {
    /// The entry's path from the repository's top.
    pub name: String,
    /// An absolute path.
    pub entry: String,
    /// Neither the request nor overseal.yaml names it.
    pub is_found: bool,
    /// This field and the next are those of overseal.yaml. The options of a render win.
    pub kube_version: String,
    pub api_versions: Vec<String>,
    pub unset_variables: UnsetVariables,
    /// Absolute paths.
    pub with: Vec<String>,
}

impl Repository {
    /// The nearest folder at or above `path` with `.git` or overseal.yaml, or else the working folder.
    pub fn top_of(files: &dyn Files, path: &str) -> String {
        let has = |folder: &str, name| matches!(files.resolve(&path::join(folder, name)), Ok(Some(_)));
        let resolved = files.resolve(path).ok().flatten().map_or_else(|| path.to_owned(), |found| found.path);
        let mut upwards = path::ancestors(&resolved);
        let top = upwards.find(|folder| has(folder, ".git") || has(folder, CONFIG_FILE));
        top.map_or_else(|| files.working_folder(), str::to_owned)
    }

    /// The repository with the clusters that `selection` names, or else with those at or below `paths`.
    ///
    /// `paths` are absolute, and may name files.
    pub fn open(run: &Run, paths: &[String], selection: &Selection) -> Result<Repository> {
        let start = selection.clusters.first().map(|entry| run.files.absolute(entry)).or(paths.first().cloned());
        let top = Repository::top_of(run.files, &start.unwrap_or_else(|| run.files.working_folder()));
        Repository::open_at(run, top, paths, selection)
    }

    /// [`Repository::open`], where the top is known.
    pub fn open_at(run: &Run, top: String, paths: &[String], selection: &Selection) -> Result<Repository> {
        let absolute = |written: &String| run.files.absolute(written);
        let named = selection.clusters.iter().map(|entry| Ok(Checkout::at(run.files, &absolute(entry), None)?.root));
        let mut entries: Vec<String> = named.collect::<Result<_>>()?;
        let mut repository = Repository::new(run, Config::read(run, &top)?, top, selection);
        let checkout = |url| SourceOverride::of_checkout(url, repository.top.clone(), &selection.branches);
        let remotes: Vec<_> = selection.remotes.iter().map(|url| checkout(url.as_str())).collect();
        repository.overrides.splice(..0, remotes);
        if entries.is_empty() {
            repository.allow_missing = true;
            repository.survey = Survey::of(run, paths)?;
            entries = discovery::entries(run, &repository.top, &repository.config, paths, &repository.survey)?;
            for folder in discovery::nested_repositories(&repository.survey, &repository.top) {
                let name = path::relative(folder, &repository.top);
                let warning =
                    fault!(NestedRepository, "`{name}` has its own {CONFIG_FILE}, so its clusters are left out");
                run.warn(warning.hint("name that folder, or run the command in it"));
            }
        } else if let Some(outside) = entries.iter().find(|entry| !path::is_within(entry, &repository.top)) {
            let (entry, top) = (run.files.label(outside), run.files.label(&repository.top));
            let fault = fault!(OutsideRepository, "the cluster `{entry}` is outside the repository `{top}`");
            return Err(fault.hint(format!(
                "run the command in its repository, or mark the top of that repository with an {CONFIG_FILE}"
            )));
        }
        let mut seen = BTreeSet::new();
        entries.retain(|entry| seen.insert(entry.clone()));
        let is_named = !selection.clusters.is_empty();
        repository.clusters = entries.into_iter().map(|entry| repository.cluster_at(entry, is_named)).collect();
        Ok(repository)
    }

    /// For [`render_files`](super::render_files), which goes by the request alone.
    pub fn without_clusters(run: &Run, selection: &Selection) -> Repository {
        Repository::new(run, Config::default(), run.files.working_folder(), selection)
    }

    fn new(run: &Run, config: Config, top: String, selection: &Selection) -> Repository {
        let absolute = |written: &String| run.files.absolute(written);
        let configured = config.sources.iter().map(|(source, folder)| SourceOverride::new(source, folder.to_string()));
        let given = selection.sources.iter().map(|(source, folder)| SourceOverride::new(source, absolute(folder)));
        Repository {
            overrides: configured.chain(given).collect(),
            top,
            config,
            clusters: Vec::new(),
            allow_missing: selection.allow_missing,
            expands_suspended: false,
            names: selection.names.clone(),
            survey: Survey::default(),
            with: selection.with.iter().map(absolute).collect(),
            unset_variables: selection.unset_variables,
        }
    }

    pub(super) fn cluster_at(&self, entry: String, is_named: bool) -> Cluster {
        let own = self.config.clusters.iter().find(|cluster| *cluster.path == entry);
        let with = own.iter().flat_map(|own| &own.with).map(|file| file.to_string());
        Cluster {
            name: path::relative(&entry, &self.top),
            entry,
            is_found: !is_named && own.is_none(),
            kube_version: own.map(|own| own.kube_version.clone()).unwrap_or_default(),
            api_versions: own.map(|own| own.api_versions.clone()).unwrap_or_default(),
            unset_variables: self.unset_variables.or(own.and_then(|own| own.unset_variables)).unwrap_or_default(),
            with: with.chain(self.with.iter().cloned()).collect(),
        }
    }

    /// Fails if `--name` asks for a unit that none of the clusters has. `found` are the names of their units.
    pub fn check_names<'a>(&self, found: impl Iterator<Item = &'a str> + Clone) -> Result<()> {
        match self.names.iter().find(|name| !found.clone().any(|found| found == *name)) {
            Some(name) => {
                Err(fault!(NothingToRender, "no unit is named `{name}`").hint("`overseal list units` shows the names"))
            }
            None => Ok(()),
        }
    }

    /// The folders that a cluster's units build, or would build if they could.
    pub fn folders_used_by(&self, cluster: &RenderedCluster) -> BTreeSet<String> {
        let mut folders = BTreeSet::from([cluster.cluster.entry.clone()]);
        for rendered in &cluster.units {
            if rendered.state != State::Rendered && rendered.unit.recipe == Recipe::FluxKustomization {
                let written = rendered.unit.declaration().text_at(&["spec", "path"]);
                folders.insert(path::join(&self.top, written.trim_start_matches('/')));
            }
            let layers = rendered.layers().iter().flat_map(|layer| {
                let bases = layer.all_inputs().into_iter().filter_map(|input| input.layer.as_deref());
                bases.chain([&**layer]).map(|layer| layer.folder.as_str())
            });
            // A unit that was reused has the paths of the other render.
            let own = |folder| path::join(&self.top, &path::relative(folder, &rendered.rendering.top));
            folders.extend(layers.map(own));
        }
        folders
    }
}

impl Survey {
    /// The kustomizations that can be built, without those that the folders in `used` are or use.
    pub fn unused_overlays(&self, used: &BTreeSet<String>) -> Vec<&str> {
        let below = self.used_by(&used.iter().map(String::as_str).collect::<Vec<_>>());
        self.buildable().into_iter().filter(|folder| !used.contains(*folder) && !below.contains(folder)).collect()
    }
}
