//! `render FILE...`: the Applications and Kustomizations in some files, whose output is not followed.

use std::sync::Arc;

use base::{Result, path};
use rustc_hash::FxHashSet;

use super::index::Index;
use super::job::Shared;
use super::objects::{self, Object};
use super::{Cluster, Recipe, RenderedCluster, Repository, Unit, recipes, unsupported, work_list};
use crate::kustomize::build::Builder;

impl Repository {
    /// The overlays in `folders`, each as a unit.
    pub fn render_overlays(&self, builder: &Builder, folders: &[&str]) -> Result<RenderedCluster> {
        let unit = |it: &&str| Unit::of_folder(Recipe::Overlay((*it).to_owned()), &path::relative(it, &self.top));
        let cluster = self.cluster_at(self.top.clone(), true);
        render_each(builder, self, &cluster, &Index::default(), folders.iter().map(unit).collect())
    }
}

/// `files` are absolute paths.
pub fn render_files(builder: &Builder, repository: &Repository, files: &[String]) -> Result<RenderedCluster> {
    let (mut index, mut seen) = (Index::default(), FxHashSet::default());
    let mut read = |files: &[String], is_listed| -> Result<Vec<Arc<Object>>> {
        let mut objects = Vec::new();
        for file in files.iter().filter(|file| seen.insert((*file).clone())) {
            objects.extend(objects::read_file(builder.run, file)?.into_iter().map(Arc::new));
        }
        index.insert_files(&objects, is_listed);
        Ok(objects)
    };
    let listed = read(files, true)?;
    read(&repository.with, false)?;
    let units = choose(&listed, &repository.names)?;
    let first_file = match &units[0].declaration.origin {
        objects::Origin::File(file) => file,
        _ => &files[0],
    };
    let mut options = builder.options.clone();
    options.helm.prefers_program = true;
    render_each(
        &builder.with_options(options),
        repository,
        &repository.cluster_at(path::parent(first_file).to_owned(), true),
        &index,
        units,
    )
}

fn render_each(
    builder: &Builder,
    repository: &Repository,
    cluster: &Cluster,
    index: &Index,
    units: Vec<Unit>,
) -> Result<RenderedCluster> {
    let shared = Shared { is_one_level: true, ..Shared::new(builder, repository, cluster)? };
    work_list::fetch_sources(&shared, index, &units.iter().collect::<Vec<_>>());
    let renderings =
        shared.run.map_long_jobs(&units, |unit| Arc::new(shared.render(unit, index, false, recipes::render)));
    Ok(RenderedCluster::new(&shared, units.into_iter().zip(renderings).collect()))
}

fn choose(listed: &[Arc<Object>], names: &[String]) -> Result<Vec<Unit>> {
    if let Some(set) = listed.iter().find(|object| object.is("argoproj.io", "ApplicationSet")) {
        let fault = unsupported(set.name_pos(), "an ApplicationSet");
        return Err(
            fault.hint("`overseal render DIR` renders the folder that holds it, and everything that it deploys")
        );
    }
    let is_renderable = |unit: &Unit| matches!(unit.recipe, Recipe::Application | Recipe::FluxKustomization);
    let mut chosen: Vec<Unit> = listed.iter().filter_map(recipes::declared_by).filter(is_renderable).collect();
    if chosen.is_empty() {
        let fault = fault!(NothingToRender, "the files hold no Argo CD Application and no Flux Kustomization");
        return Err(fault.hint("`overseal build` renders a folder with a kustomization.yaml"));
    }
    if let Some(name) = names.iter().find(|name| !chosen.iter().any(|unit| unit.id.name == **name)) {
        let fault = fault!(NothingToRender, "no Application or Kustomization is named `{name}`");
        return Err(fault.suggest(name, chosen.iter().map(|unit| unit.id.name.as_str())));
    }
    chosen.retain(|unit| names.is_empty() || names.iter().any(|name| unit.id.name == *name));
    Ok(chosen)
}
