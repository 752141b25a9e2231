//! Finds a chart, and the dependencies that it lacks.

use std::sync::{Arc, OnceLock};

use base::{Context, Pos, Result, path};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use yaml::Node;

use super::Renderer;
use super::chart::{Chart, MAX_NESTING};
use crate::host::{FileKind, Resolved};
use crate::remote::{self, RemoteSource};

/// `file://` dependencies that share dependencies multiply.
const MAX_ADDED: usize = 2000;

pub enum ChartSource {
    /// The absolute path of a folder or an archive.
    Local(String),
    Remote(RemoteChart),
}

#[derive(Clone, Default)]
pub struct RemoteChart {
    /// An `https://`, `http://` or `oci://` URL.
    pub repository: String,
    pub name: String,
    /// A version or a range. Without one the newest release is taken.
    pub version: String,
    /// A folder of helm's settings, whose logins count in place of the user's own.
    pub config_home: Option<String>,
}

impl RemoteChart {
    /// The folder of the unpacked chart, from the vendored tree, the cache or the repository.
    pub fn obtain(&self, renderer: Renderer) -> Result<String> {
        Ok(remote::obtain(renderer.fetcher, &self.origin()?)?.folder)
    }

    fn origin(&self) -> Result<RemoteSource> {
        Ok(RemoteSource {
            helm_home: self.config_home.clone(),
            ..RemoteSource::chart(&self.repository, &self.name, &self.version)?
        })
    }
}

/// Gives the path of a local folder or archive that takes the place of a chart in a repository.
pub type Overrides<'a> = &'a dyn Fn(&RemoteChart) -> Result<Option<String>>;

/// The charts that a run has read, by path.
#[derive(Default)]
struct Loaded(Mutex<FxHashMap<String, Arc<OnceLock<Result<Chart>>>>>);

/// The next release reads its chart again.
#[cfg(feature = "wasm")]
pub fn forget_charts(run: &crate::host::Run) {
    run.cache::<Loaded>().0.lock().clear();
}

/// The chart with all its dependencies. A run reads each chart once, however many releases it has.
pub fn load(renderer: Renderer, source: &ChartSource) -> Result<Chart> {
    load_with(renderer, source, &|_| Ok(None))
}

pub fn load_with(renderer: Renderer, source: &ChartSource, overrides: Overrides) -> Result<Chart> {
    super::check_available()?;
    Search { renderer, overrides, added: 0 }.chart(source, 0)
}

struct Search<'a> {
    renderer: Renderer<'a>,
    overrides: Overrides<'a>,
    added: usize,
}

impl Search<'_> {
    fn chart(&mut self, source: &ChartSource, depth: usize) -> Result<Chart> {
        let renderer = self.renderer;
        let top = match source {
            ChartSource::Local(top) => top.clone(),
            ChartSource::Remote(remote) => match (self.overrides)(remote)? {
                Some(top) => top,
                // A package holds its dependencies.
                None => return read(renderer, &remote.obtain(renderer)?),
            },
        };
        let mut chart = read(renderer, &top)?;
        for (pos, dependency) in missing_dependencies(renderer, &chart)? {
            self.added += 1;
            if depth >= MAX_NESTING {
                bail!(at pos, Cycle, "the dependencies of `{}` lead back to it", renderer.label(&top));
            } else if self.added > MAX_ADDED {
                bail!(at pos, Limit, "the chart has more than the limit of 2,000 dependencies");
            }
            chart.subcharts.push(Chart { is_added: true, ..self.chart(&dependency, depth + 1).via(pos)? });
        }
        Ok(chart)
    }
}

fn read(renderer: Renderer, top: &str) -> Result<Chart> {
    let Some(place) = renderer.run.files.resolve(top)? else {
        bail!(HelmChart, "there is no chart at `{}`", renderer.label(top));
    };
    let slot = renderer.run.cache::<Loaded>().0.lock().entry(place.path.clone()).or_default().clone();
    let chart =
        slot.get_or_init(|| Chart::read(renderer.run, &place, &|target| check_link(renderer, target))).clone()?;
    chart.content.inputs.iter().for_each(|input| renderer.boundary.record_file(input.clone()));
    Ok(chart)
}

/// A template can print any file of its chart, so a link that leaves the chart must lead into another chart.
/// Whoever asks for helm gets what helm does, within the build's limits.
fn check_link(renderer: Renderer, target: &Resolved) -> Result<()> {
    renderer.boundary.admit(&target.path)?;
    let files = renderer.run.files;
    let has = |folder: &str, name| files.resolve(&path::join(folder, name)).is_ok_and(|found| found.is_some());
    let start = if target.kind == FileKind::Folder { &target.path } else { path::parent(&target.path) };
    let mut upwards = path::ancestors(start);
    if renderer.options.enabled || renderer.options.prefers_program || upwards.any(|folder| has(folder, "Chart.yaml")) {
        return Ok(());
    }
    let fault =
        fault!(LoadRestriction, "a link in a chart leads to `{}`, outside any chart", files.label(&target.path));
    Err(fault.hint("`--enable-helm` lets a chart follow such links, as helm does"))
}

/// What `helm dependency build` would add, at the versions in the chart's lock file if it has one.
fn missing_dependencies(renderer: Renderer, chart: &Chart) -> Result<Vec<(Pos, ChartSource)>> {
    let is_present = |name| chart.subcharts.iter().any(|subchart| subchart.metadata.name == name);
    let listed = chart.metadata.dependencies.iter().flatten().enumerate();
    let lacking: Vec<_> = listed.filter(|(_, it)| !it.repository.is_empty() && !is_present(it.name.as_str())).collect();
    let lock = chart.content.lock.as_ref().filter(|_| !lacking.is_empty());
    let lock = lock.map(|lock| lock.get(|file| file.document(renderer.run))).transpose()?;
    let locked = lock.and_then(|lock| lock.get("dependencies")).map_or(&[][..], Node::items);
    let (mut missing, mut seen) = (Vec::new(), FxHashSet::default());
    for (index, dependency) in lacking {
        let name = dependency.name.as_str();
        let pinned = locked.get(index).filter(|locked| locked.text_at(&["name"]) == name);
        let version = pinned.map_or(dependency.version.as_str(), |locked| locked.text_at(&["version"]));
        if seen.insert((name, version)) {
            let source = locate(renderer, &chart.content.path, &dependency.repository, name, version);
            missing.push((dependency.pos, source.at(dependency.pos)?));
        }
    }
    Ok(missing)
}

fn locate(renderer: Renderer, parent: &str, repository: &str, name: &str, version: &str) -> Result<ChartSource> {
    if let Some(local) = repository.strip_prefix("file://") {
        let found = renderer.boundary.admit(&path::join(parent, local))?;
        let mut fetched = renderer.fetcher.remotes.trees().into_iter().map(|(_, tree)| tree.folder);
        if fetched.any(|top| path::is_within(parent, &top) && !path::is_within(&found.path, &top)) {
            bail!(OutsideClone, "`{repository}` is outside the remote source of `{}`", renderer.label(parent));
        }
        return Ok(ChartSource::Local(found.path));
    }
    let repository = match (repository.strip_prefix('@').or(repository.strip_prefix("alias:")), renderer.program) {
        (Some(alias), Some(host)) => host.repository_named(alias)?.ok_or_else(|| {
            fault!(HelmChart, "helm knows no repository named `{alias}`").hint("write its URL, or run `helm repo add`")
        })?,
        _ => repository.to_owned(),
    };
    Ok(ChartSource::Remote(RemoteChart {
        repository,
        name: name.to_owned(),
        version: version.to_owned(),
        config_home: None,
    }))
}
