//! The kustomize pipeline: from a folder to its finished resources.

pub mod files;
mod generators;
mod kustomization;
mod origin;
mod output;
mod plugin_configs;
mod top;
mod transformers;

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::kustomize::Services;
use crate::remote::LockFile;
use crate::secrets::{Secrets, Unfinished};

pub use output::Output;

use base::{Fault, Result, path};
use yaml::Node;

use crate::host::Run;
use crate::kustomize::Options;
use crate::kustomize::load::{Layer, Loader};
use crate::model::resource::{Resource, ResourceSet};
use kustomization::{Accumulator, Inherited, KustomizationBuild, MemoKey};

/// Runs builds with one set of options, on any number of threads. A base that several of them use is built once.
pub struct Builder<'a> {
    pub run: &'a Run<'a>,
    pub services: &'a Services,
    pub options: Options,
    bases: Bases,
}

/// The bases that have been built. A clone shares them.
#[derive(Clone, Default)]
pub struct Bases(Arc<Mutex<FxHashMap<MemoKey, BuiltBase>>>);

type BuiltBase = (Accumulator, Arc<Layer>);

/// A build that lacks only the secret mode.
pub struct Assembled {
    pub unfinished: Unfinished,
    /// What was read to make it.
    pub layer: Arc<Layer>,
}

impl<'a> Builder<'a> {
    pub fn new(run: &'a Run<'a>, services: &'a Services, options: Options) -> Builder<'a> {
        Builder { run, services, options, bases: Bases::default() }
    }

    /// All builders that share `bases` must have the same files, keys and options.
    pub fn sharing(self, bases: &Bases) -> Builder<'a> {
        Builder { bases: bases.clone(), ..self }
    }

    /// A builder in the same run.
    pub fn with_options(&self, options: Options) -> Builder<'a> {
        Builder::new(self.run, self.services, options)
    }

    pub fn secrets(&self) -> Secrets<'a> {
        self.options.secrets(self.run, &self.services.keys)
    }

    /// Builds the kustomization at `target`, which is an absolute path or a URL.
    pub fn build(&self, target: &str) -> Result<Output> {
        let assemble = |loader: &Loader| self.assemble(&KustomizationBuild::read(self, loader, Inherited::default())?);
        self.finish(self.in_folder(target, assemble)?)
    }

    /// Applies the secret mode.
    pub fn finish(&self, Assembled { unfinished, layer }: Assembled) -> Result<Output> {
        let resources = unfinished.finish(self.secrets()).map_err(|fault| trace_late(fault, self.run, &layer))?;
        Ok(Output { resources, layer })
    }

    /// Builds the loader's folder with `kustomization` in place of any that it has.
    pub fn assemble_with(&self, loader: &Loader, kustomization: &Node) -> Result<Assembled> {
        let file = path::join(&loader.path, "kustomization.yaml");
        self.assemble(&KustomizationBuild::new(self, loader, file, kustomization, Inherited::default())?)
    }

    /// Applies placeholders, fan-out and hash suffixes to resources that no kustomization lists. Their order stays.
    pub fn assemble_resources(&self, loader: &Loader, resources: Vec<Resource>) -> Result<Assembled> {
        let unfinished = top::complete(loader, Accumulator::of(ResourceSet::new(resources)?), None)?;
        Ok(Assembled { unfinished, layer: loader.take_layer(String::new()) })
    }

    /// [`Builder::assemble_resources`] for a controller that applies every object, with its annotations as written.
    pub fn assemble_manifests(&self, loader: &Loader, resources: Vec<Resource>) -> Result<Assembled> {
        let unfinished = top::complete_manifests(loader, Accumulator::of(ResourceSet::unchecked(resources)))?;
        Ok(Assembled { unfinished, layer: loader.take_layer(String::new()) })
    }

    /// Runs the transformers of `kustomization`, which names no file, over `resources`. Their order stays.
    pub fn transform(&self, folder: &str, kustomization: &Node, resources: Vec<Resource>) -> Result<Vec<Resource>> {
        let lock_file = LockFile::default();
        let loader = Loader::open(self.run, self.services, &self.options, &lock_file, folder)?;
        let build = KustomizationBuild::new(self, &loader, String::new(), kustomization, Inherited::default())?;
        let transformed = build.run(Accumulator::of(ResourceSet::new(resources)?))?;
        Ok(top::complete(&loader, transformed, None)?.resources)
    }

    /// Opens `target` as the top folder of a build.
    pub fn in_folder<R>(&self, target: &str, work: impl FnOnce(&Loader) -> Result<R>) -> Result<R> {
        let home = if path::is_absolute(target) { target.to_owned() } else { self.run.files.working_folder() };
        let lock_file = LockFile::find(self.run, &self.services.remotes, &home)?;
        work(&Loader::open(self.run, self.services, &self.options, &lock_file, target)?)
    }

    /// [`Builder::in_folder`], where no local file outside the folder `repository` may be named.
    pub fn in_repository<R>(&self, repository: &str, path: &str, work: impl FnOnce(&Loader) -> Result<R>) -> Result<R> {
        let lock_file = LockFile::find(self.run, &self.services.remotes, path)?;
        work(&Loader::open(self.run, self.services, &self.options, &lock_file, path)?.confined_to(repository))
    }

    fn assemble(&self, build: &KustomizationBuild) -> Result<Assembled> {
        let accumulated = build.as_root().run(Accumulator::default())?;
        let completed = top::complete(build.loader, accumulated, Some(&build.kustomization));
        let layer = build.take_layer();
        Ok(Assembled { unfinished: completed.map_err(|fault| trace_late(fault, self.run, &layer))?, layer })
    }
}

/// Gives a fault that arose at the top of a build the chain of entries that leads to its file.
fn trace_late(fault: Fault, run: &Run, layer: &Layer) -> Fault {
    let Some(found) = run.sources.locate(fault.pos) else { return fault };
    let Some(file) = found.source.path() else { return fault };
    let trace =
        layer.trace_to(&|input| input.path == file || input.layer.as_ref().is_some_and(|base| base.file == file));
    trace.into_iter().flatten().fold(fault, Fault::via)
}
