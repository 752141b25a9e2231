//! Finds a chart's files, and those of the dependencies that it lacks.

use base::{Context, Pos, Result, path};
use rustc_hash::FxHashSet;
use yaml::Node;

use super::Renderer;
use crate::host::{File, FileKind};
use crate::remote::{self, Origin};

const MAX_NESTING: usize = 32;

pub enum Chart {
    /// An absolute path.
    Folder(String),
    Remote(RemoteChart),
}

#[derive(Clone, Default)]
pub struct RemoteChart {
    /// An `https://`, `http://` or `oci://` URL.
    pub repository: String,
    pub name: String,
    /// A version or a range. Without one the newest release is taken.
    pub version: String,
    /// A folder of helm's settings, whose logins count in the place of the user's own.
    pub config_home: Option<String>,
}

/// A chart that is ready for helm.
pub struct ChartFiles {
    pub folder: String,
    /// The dependencies that its own `charts` folder lacks.
    pub added: Vec<ChartFiles>,
}

impl RemoteChart {
    /// The folder of the unpacked chart, from the vendored tree, the cache or the repository.
    pub fn obtain(&self, renderer: Renderer) -> Result<String> {
        Ok(remote::obtain(renderer.fetcher, &self.origin()?)?.folder)
    }

    fn origin(&self) -> Result<Origin> {
        Ok(Origin {
            helm_home: self.config_home.clone(),
            ..Origin::chart(&self.repository, &self.name, &self.version)?
        })
    }
}

impl Chart {
    pub(super) fn gather(&self, renderer: Renderer) -> Result<ChartFiles> {
        self.gather_at_depth(renderer, 0)
    }

    fn gather_at_depth(&self, renderer: Renderer, depth: usize) -> Result<ChartFiles> {
        let top = match self {
            Chart::Folder(top) => admit(renderer, top)?,
            Chart::Remote(remote) => admit(renderer, &remote.obtain(renderer)?)?,
        };
        let Some(manifest) = document(renderer, &top, "Chart.yaml")? else {
            bail!(HelmChart, "`{}` is no chart: it has no Chart.yaml", renderer.label(&top));
        };
        let mut added = Vec::new();
        // An archive holds its dependencies, and helm names any that it lacks.
        if matches!(self, Chart::Folder(_)) {
            for (pos, dependency) in missing_dependencies(renderer, &top, manifest)? {
                if depth >= MAX_NESTING {
                    bail!(at pos, Cycle, "the dependencies of `{}` lead back to it", renderer.label(&top));
                }
                added.push(dependency.gather_at_depth(renderer, depth + 1).via(pos)?);
            }
        }
        Ok(ChartFiles { folder: top, added })
    }
}

/// helm follows links, so each file of the chart, even a vendored one, must be one that the build may read.
fn admit(renderer: Renderer, top: &str) -> Result<String> {
    let world = renderer.run.files;
    let Some(top) = world.resolve(top)?.filter(|found| found.kind == FileKind::Folder) else {
        bail!(HelmChart, "there is no chart at `{}`", renderer.label(top));
    };
    let (mut pending, mut seen) = (vec![top.path.clone()], FxHashSet::default());
    while let Some(current) = pending.pop() {
        for name in world.list(&current)? {
            match world.resolve(&path::join(&current, &name))? {
                Some(found) if !seen.insert(found.path.clone()) => {}
                Some(found) if found.kind == FileKind::Folder => pending.push(found.path),
                Some(found) => {
                    renderer.boundary.record_file(found.path);
                }
                None => {}
            }
        }
    }
    Ok(top.path)
}

pub fn file(renderer: Renderer, chart: &str, name: &str) -> Result<Option<File>> {
    let world = renderer.run.files;
    let found = world.resolve(&path::join(chart, name))?.filter(|found| found.kind == FileKind::File);
    found.map(|found| Ok(File { bytes: world.read(&found.path)?, path: found.path })).transpose()
}

fn document(renderer: Renderer, chart: &str, name: &str) -> Result<Option<Node>> {
    file(renderer, chart, name)?.map(|file| file.first_document(renderer.run)).transpose()
}

fn dependencies(document: &Node) -> &[Node] {
    document.get("dependencies").map_or(&[], Node::items)
}

/// What `helm dependency build` would add, at the versions in the chart's lock file if it has one.
fn missing_dependencies(renderer: Renderer, top: &str, manifest: Node) -> Result<Vec<(Pos, Chart)>> {
    let (listing, lock_name) = match document(renderer, top, "requirements.yaml")? {
        Some(requirements) => (requirements, "requirements.lock"),
        None => (manifest, "Chart.lock"),
    };
    let present = names_present(renderer, &path::join(top, "charts"))?;
    let lock = document(renderer, top, lock_name)?;
    let (mut missing, mut seen) = (Vec::new(), FxHashSet::default());
    for (index, dependency) in dependencies(&listing).iter().enumerate() {
        let (name, repository) = (dependency.text_at(&["name"]), dependency.text_at(&["repository"]));
        let locked = lock.as_ref().and_then(|lock| dependencies(lock).get(index));
        let version =
            locked.filter(|locked| locked.text_at(&["name"]) == name).unwrap_or(dependency).text_at(&["version"]);
        if !repository.is_empty() && !present.iter().any(|present| present == name) && seen.insert((name, version)) {
            missing.push((dependency.pos, locate(renderer, top, repository, name, version).at(dependency.pos)?));
        }
    }
    Ok(missing)
}

fn locate(renderer: Renderer, parent: &str, repository: &str, name: &str, version: &str) -> Result<Chart> {
    if let Some(local) = repository.strip_prefix("file://") {
        let found = renderer.boundary.admit(&path::join(parent, local))?;
        let mut fetched = renderer.fetcher.remotes.trees().into_iter().map(|(_, tree)| tree.folder);
        if fetched.any(|top| path::is_within(parent, &top) && !path::is_within(&found.path, &top)) {
            bail!(OutsideClone, "`{repository}` lies outside the remote source of `{}`", renderer.label(parent));
        }
        return Ok(Chart::Folder(found.path));
    }
    let repository = match (repository.strip_prefix('@').or(repository.strip_prefix("alias:")), renderer.program) {
        (Some(alias), Some(host)) => host.repository_named(alias)?.ok_or_else(|| {
            fault!(HelmChart, "helm knows no repository named `{alias}`").hint("write its URL, or run `helm repo add`")
        })?,
        _ => repository.to_owned(),
    };
    Ok(Chart::Remote(RemoteChart { repository, name: name.to_owned(), version: version.to_owned(), config_home: None }))
}

/// The names of the charts in a `charts` folder, whether unpacked or as `NAME-VERSION.tgz`.
fn names_present(renderer: Renderer, charts: &str) -> Result<Vec<String>> {
    let world = renderer.run.files;
    let mut names = Vec::new();
    if world.resolve(charts)?.is_some_and(|found| found.kind == FileKind::Folder) {
        for entry in world.list(charts)? {
            if let Some(stem) = entry.strip_suffix(".tgz") {
                names.push(without_version(stem).to_owned());
            } else if let Some(manifest) = document(renderer, &path::join(charts, &entry), "Chart.yaml")? {
                names.push(manifest.text_at(&["name"]).to_owned());
            }
        }
    }
    Ok(names)
}

fn without_version(stem: &str) -> &str {
    let is_version = |rest: &str| {
        rest.trim_start_matches('v').split_once('.').is_some_and(|(major, _)| major.parse::<u64>().is_ok())
    };
    stem.match_indices('-').find(|(dash, _)| is_version(&stem[dash + 1..])).map_or(stem, |(dash, _)| &stem[..dash])
}
