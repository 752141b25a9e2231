//! Compares the working tree with an earlier version of it: each cluster, and each overlay that no cluster uses.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use base::{Code, Result, path};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::fields::Comparer;
use super::{Diff, NotCompared, Pair, compare_overlays, units};
use crate::gitops::{self, Earlier, Recipe, RenderedCluster, Repository, Selection, State, UnitId};
use crate::host::{FileKind, Files, Run, Severity};
use crate::inspect::mask::Mask;
use crate::inspect::{ClusterUnit, with_unmasked_builds};
use crate::kustomize::build::Builder;
use crate::kustomize::config::KUSTOMIZATION_FILE_NAMES;

/// Where the files of a run show the earlier version: that of each path is at the same path below this folder.
#[derive(Clone, Copy)]
pub struct Base<'a>(pub &'a str);

impl Base<'_> {
    pub fn path_of(self, working: &str) -> String {
        [self.0, working.trim_end_matches('/')].concat()
    }

    /// The inverse of [`Base::path_of`]. Any other path stays as it is.
    pub fn working_path(self, path: &str) -> &str {
        match path.strip_prefix(self.0) {
            Some("") => "/",
            Some(working) if path::is_absolute(working) => working,
            _ => path,
        }
    }

    /// Whether a file's content, or the names in a folder, differ between the two versions.
    fn has_changed(self, files: &dyn Files, working: &str) -> bool {
        let earlier = self.path_of(working);
        if files.is_as_in_working_tree(&earlier) {
            return false;
        }
        match (files.resolve(working), files.resolve(&earlier)) {
            (Ok(None), Ok(None)) => false,
            (Ok(Some(now)), Ok(Some(then))) if now.kind == then.kind && now.path == self.working_path(&then.path) => {
                let names = |folder| files.list(folder).ok().map(|names| names.into_iter().filter(|it| it != ".git"));
                match now.kind {
                    FileKind::File => files.read(working).ok().is_none_or(|now| files.read(&earlier).ok() != Some(now)),
                    FileKind::Folder => names(working).zip(names(&earlier)).is_none_or(|(now, then)| now.ne(then)),
                }
            }
            _ => true,
        }
    }
}

/// `paths` are absolute. A unit that fails does not stop the others: the result has its fault.
pub fn diff_with_base(
    builder: &Builder,
    base: Base,
    paths: &[String],
    selection: &Selection,
    show_secrets: bool,
) -> Result<Diff> {
    let (run, mask) = (builder.run, Mask::unless(show_secrets));
    let start = selection.clusters.first().map(|entry| run.files.absolute(entry)).or(paths.first().cloned());
    let top = Repository::top_of(run.files, &start.unwrap_or_else(|| run.files.working_folder()));
    let after = open(run, &top, paths, selection, &str::to_owned)?;
    let before = LazyCell::new(|| {
        // Later on, an earlier version that git failed to give would pass for one without files.
        match run.files.resolve(&base.path_of(&top)) {
            Err(fault) if fault.code != Code::OutsideRoot => Err(fault),
            _ => open(run, &top, paths, selection, &|path| base.path_of(path)),
        }
    });
    let is_absent = |entry: &&String| !exists(run, entry) && !exists(run, &base.path_of(entry));
    let named: Vec<String> = selection.clusters.iter().map(|entry| run.files.absolute(entry)).collect();
    if let Some(absent) = named.iter().find(is_absent) {
        bail!(FileNotFound, "there is no folder `{}`", run.files.label(absent));
    }
    with_unmasked_builds(builder, mask, |builder| {
        // Git may still be at work on the earlier version, so one cluster is rendered before that is opened.
        let first = after.clusters.iter().map(|cluster| cluster.name.as_str()).min();
        let mut rendered = first.map_or(Ok(None), |name| render(builder, &after, name, None))?;
        let before = before.as_ref().map_err(Clone::clone)?;
        let sides = Sides { base, before, after: &after, changed: Mutex::default() };
        let comparer = Comparer::new(builder, mask);
        let (mut diff, mut used) = (Diff::new(comparer), BTreeSet::new());
        let mut names = Vec::new();
        for name in sides.cluster_names() {
            // The working tree goes first, so that a unit which both sides share has the paths that the user knows.
            let cluster = if first == Some(name) { rendered.take() } else { render(builder, &after, name, None)? };
            names.extend(sides.compare_cluster(builder, comparer, name, cluster, &mut diff, &mut used)?);
        }
        sides.after.check_names(names.iter().map(|id| id.name.as_str()))?;
        if !selection.is_narrowed() {
            sides.compare_overlays(builder, comparer, paths, &used, &mut diff)?;
        }
        Ok(diff)
    })
}

fn exists(run: &Run, path: &str) -> bool {
    matches!(run.files.resolve(path), Ok(Some(_)))
}

/// The repository on one side. `locate` gives a path of the working tree on that side.
fn open(
    run: &Run,
    top: &str,
    paths: &[String],
    selection: &Selection,
    locate: &dyn Fn(&str) -> String,
) -> Result<Repository> {
    // What is outside the repository, or is new in it, is the same on both sides.
    let shared = |written: &String| {
        let working = run.files.absolute(written);
        Some(locate(&working)).filter(|it| path::is_within(&working, top) && exists(run, it)).unwrap_or(working)
    };
    let present = |paths: &[String]| -> Vec<String> {
        paths.iter().map(|path| locate(&run.files.absolute(path))).filter(|path| exists(run, path)).collect()
    };
    let own = Selection {
        clusters: present(&selection.clusters),
        sources: selection.sources.iter().map(|(source, folder)| (source.clone(), shared(folder))).collect(),
        with: selection.with.iter().map(shared).collect(),
        ..selection.clone()
    };
    let paths = if selection.clusters.is_empty() { present(paths) } else { Vec::new() };
    let mut repository = Repository::open_at(run, locate(top), &paths, &own)?;
    // A suspended unit keeps its objects, and what waits for it to resume is worth knowing.
    repository.expands_suspended = true;
    Ok(repository)
}

/// Nothing if the repository has no cluster of that name.
fn render(
    builder: &Builder,
    repository: &Repository,
    name: &str,
    earlier: Option<Earlier>,
) -> Result<Option<RenderedCluster>> {
    let cluster = repository.clusters.iter().find(|cluster| cluster.name == name);
    cluster.map(|cluster| gitops::render(builder, repository, cluster, earlier)?.unless_a_key_is_missing()).transpose()
}

struct Sides<'a> {
    base: Base<'a>,
    before: &'a Repository,
    after: &'a Repository,
    /// By the path in the working tree.
    changed: Mutex<FxHashMap<String, bool>>,
}

impl Sides<'_> {
    fn cluster_names(&self) -> BTreeSet<&str> {
        self.before.clusters.iter().chain(&self.after.clusters).map(|cluster| cluster.name.as_str()).collect()
    }

    fn has_changed(&self, run: &Run, working: &str) -> bool {
        if !path::is_within(working, &self.after.top) {
            return false;
        }
        let known = self.changed.lock().get(working).copied();
        known.unwrap_or_else(|| {
            let has_changed = self.base.has_changed(run.files, working);
            self.changed.lock().insert(working.to_owned(), has_changed);
            has_changed
        })
    }

    /// Returns the cluster's units. `used` gets the folders that they build, as paths of the working tree.
    fn compare_cluster(
        &self,
        builder: &Builder,
        comparer: Comparer,
        name: &str,
        after: Option<RenderedCluster>,
        diff: &mut Diff,
        used: &mut BTreeSet<String>,
    ) -> Result<Vec<UnitId>> {
        let has_changed = |working: &str| self.has_changed(builder.run, working);
        let earlier = after.as_ref().map(|cluster| Earlier { cluster, has_changed: &has_changed });
        let before = render(builder, self.before, name, earlier)?;
        for (repository, cluster) in [(self.before, &before), (self.after, &after)] {
            let folders = cluster.iter().flat_map(|cluster| repository.folders_used_by(cluster));
            used.extend(folders.map(|folder| self.base.working_path(&folder).to_owned()));
        }
        let clusters = units::Clusters { name, before: before.as_ref(), after: after.as_ref(), base: self.base };
        clusters.compare(comparer, self.after.allow_missing || self.before.allow_missing, diff)?;
        Ok(before.iter().chain(&after).flat_map(|cluster| &cluster.units).map(|it| it.unit.id.clone()).collect())
    }

    fn compare_overlays(
        &self,
        builder: &Builder,
        comparer: Comparer,
        paths: &[String],
        used: &BTreeSet<String>,
        diff: &mut Diff,
    ) -> Result<()> {
        let (run, base, has_clusters) = (builder.run, self.base, !self.cluster_names().is_empty());
        let used_before = used.iter().map(|folder| base.path_of(folder)).collect();
        let unused_before = self.before.survey.unused_overlays(&used_before);
        let unused = self.after.survey.unused_overlays(used);
        let mut overlays = BTreeSet::new();
        for folder in paths {
            let earlier = overlays_at(run, self.before, &base.path_of(folder), &used_before, &unused_before)?;
            let mut found = overlays_at(run, self.after, folder, used, &unused)?;
            found.extend(earlier.iter().map(|folder| base.working_path(folder).to_owned()));
            if found.is_empty() && !has_clusters {
                bail!(NoKustomization, "there is no kustomization in or below `{}`", run.files.label(folder));
            }
            overlays.extend(found);
        }
        let present = |folder: String| has_kustomization(run, &folder).then_some(folder);
        let overlays = Vec::from_iter(overlays);
        let compared = run.map_parallel(&overlays, |folder| {
            let pair = Pair { before: present(base.path_of(folder)), after: present(folder.clone()) };
            compare_overlays(builder, comparer, &pair, true)
        });
        for (folder, comparison) in overlays.iter().zip(compared) {
            match comparison {
                Ok(comparison) => diff.comparisons.push(comparison),
                Err(fault) if !has_clusters || fault.code == Code::SopsNoKey => return Err(fault),
                // If there are clusters, a broken overlay that none uses must not hide their changes.
                Err(fault) => {
                    let (kind, name) = (Recipe::Overlay(String::new()).kind(), path::relative(folder, &self.after.top));
                    let id = UnitId { kind, namespace: <_>::default(), name: name.into() };
                    let (unit, reason) = (ClusterUnit { cluster: None, id }, fault.message.clone());
                    diff.not_compared.push(NotCompared { unit, state: State::Failed, is_in_base: false, reason });
                    diff.diagnostics.push(run.diagnostic(&fault, Severity::Error));
                }
            }
        }
        Ok(())
    }
}

fn has_kustomization(run: &Run, folder: &str) -> bool {
    KUSTOMIZATION_FILE_NAMES.iter().any(|name| exists(run, &path::join(folder, name)))
}

/// `folder` if it has a kustomization and is not `used`, or else the outermost of the `unused` overlays below it.
fn overlays_at(
    run: &Run,
    repository: &Repository,
    folder: &str,
    used: &BTreeSet<String>,
    unused: &[&str],
) -> Result<Vec<String>> {
    if has_kustomization(run, folder) {
        return Ok(Vec::from_iter((!used.contains(folder)).then(|| folder.to_owned())));
    }
    let Some(place) = run.files.resolve(folder)? else { return Ok(Vec::new()) };
    let below: Vec<&str> = unused.iter().copied().filter(|overlay| path::is_within(overlay, &place.path)).collect();
    Ok(repository.survey.outermost(&below).into_iter().map(str::to_owned).collect())
}
