//! The kustomize pipeline: from a folder to its finished resources.

#[cfg(any(feature = "native", feature = "wasm"))]
pub mod files;
mod finish;
mod generators;
mod level;
mod origin;
mod output;
mod plugin_configs;
mod transformers;

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

pub use output::Output;

use base::{Fault, Result, path};
use yaml::Node;

use crate::host::Session;
use crate::kustomize::Options;
use crate::kustomize::load::{Folder, Layer};
use crate::model::resource::{Resource, ResourceSet};
use crate::{remote, secrets};
use level::{Built, Inherited, Level, MemoKey};

/// What is done to a build's resources once they are complete and in order.
pub type LastStep<'a> = &'a (dyn Fn(&Folder, &mut [Resource]) -> Result<()> + Sync);

/// Runs builds with one set of options, on any number of threads. A base that several of them use is built once.
pub struct Builder<'a> {
    pub session: &'a Session<'a>,
    pub options: Options,
    /// Applies the secret mode. Whatever takes its place must do so too.
    pub last_step: LastStep<'a>,
    bases: Mutex<FxHashMap<MemoKey, (Built, Arc<Layer>)>>,
}

impl<'a> Builder<'a> {
    pub fn new(session: &'a Session<'a>, options: Options) -> Builder<'a> {
        Builder { session, options, last_step: &secrets::finish, bases: Mutex::default() }
    }

    /// Builds the kustomization at `target`, which is an absolute path or a URL.
    pub fn build(&self, target: &str) -> Result<Output> {
        self.in_folder(target, |folder| self.build_level(&Level::read(self, folder, Inherited::default())?))
    }

    /// Builds `folder` with `kustomization` in place of any that it has.
    pub fn build_with(&self, folder: &Folder, kustomization: &Node) -> Result<Output> {
        let file = path::join(&folder.path, "kustomization.yaml");
        self.build_level(&Level::new(self, folder, file, kustomization, Inherited::default())?)
    }

    /// Finishes resources that no kustomization lists: placeholders, fan-out, hash suffixes and the secret mode
    /// apply, and their order stays.
    pub fn build_resources(&self, folder: &Folder, resources: Vec<Resource>) -> Result<Output> {
        let built = Built::of(ResourceSet::new(resources)?);
        Ok(Output {
            resources: finish::finish(folder, built, None, self.last_step)?,
            layer: folder.take_layer(String::new()),
        })
    }

    /// Opens `target` as the top folder of a build.
    pub fn in_folder<R>(&self, target: &str, work: impl FnOnce(&Folder) -> Result<R>) -> Result<R> {
        let home = if path::is_absolute(target) { target.to_owned() } else { self.session.world.working_folder() };
        let remotes = remote::begin(self.session, &home)?;
        work(&Folder::open(self.session, &self.options, &remotes, target)?)
    }

    /// [`Builder::in_folder`], where no local file outside the folder `repository` may be named.
    pub fn in_repository<R>(&self, repository: &str, path: &str, work: impl FnOnce(&Folder) -> Result<R>) -> Result<R> {
        let remotes = remote::begin(self.session, path)?;
        work(&Folder::open(self.session, &self.options, &remotes, path)?.confined_to(repository))
    }

    fn build_level(&self, level: &Level) -> Result<Output> {
        let built = level.as_root().run(Built::default())?;
        let finished = finish::finish(level.folder, built, Some(&level.kustomization), self.last_step);
        let layer = level.take_layer();
        match finished {
            Ok(resources) => Ok(Output { resources, layer }),
            Err(fault) => Err(trace_late(fault, self.session, &layer)),
        }
    }
}

/// Gives a fault that arose at the top of a build the chain of entries that leads to its file.
fn trace_late(fault: Fault, session: &Session, layer: &Layer) -> Fault {
    let Some(found) = session.sources.locate(fault.pos) else { return fault };
    let Some(file) = found.source.path() else { return fault };
    let trace =
        layer.trace_to(&|input| input.path == file || input.layer.as_ref().is_some_and(|base| base.file == file));
    trace.into_iter().flatten().fold(fault, Fault::via)
}
