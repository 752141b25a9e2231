//! The rendering of one unit, and its inputs.

use std::sync::Arc;

use base::{Code, Context, Fault, Result, path};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::checkout::Repositories;
use super::index::{Index, Query, Read};
use super::inputs::{Inputs, Recorder};
use super::objects::{Object, ObjectKey, Origin};
use super::{Cluster, Repository, State, Unit};
use crate::host::Run;
use crate::kustomize::build::{Assembled, Bases, Builder};
use crate::kustomize::load::{Layer, Loader, Role};
use crate::kustomize::{Options, Services};
use crate::remote::LockFile;
use crate::secrets::{Finished, Unfinished};

/// What the units of one cluster have in common.
pub struct Shared<'a> {
    pub run: &'a Run<'a>,
    pub services: &'a Services,
    pub options: Options,
    pub repository: &'a Repository,
    pub cluster: &'a Cluster,
    /// Only the units in some files are rendered, and their output is not followed.
    pub is_one_level: bool,
    pub lock_file: LockFile,
    /// What was read to find the lock file.
    pub inputs: Arc<Inputs>,
    /// The bases of the overlays.
    pub bases: Bases,
    pub artifacts: super::artifact::Artifacts,
}

pub struct Job<'a> {
    pub shared: &'a Shared<'a>,
    pub unit: &'a Unit,
    /// It has the unit's own warnings, and records the files that are read.
    pub run: &'a Run<'a>,
    pub repositories: &'a Repositories<'a>,
    pub recorder: &'a Recorder<'a>,
    pub index: &'a Index,
    /// Whether other units may still add objects.
    pub may_wait: bool,
}

/// A unit's output.
#[derive(Default)]
pub struct Made {
    /// What other units see of it.
    pub objects: Vec<Arc<Object>>,
    pub resources: Finished,
    /// One for each kustomize build.
    pub layers: Vec<Arc<Layer>>,
}

/// All that came of a job.
pub struct Rendering {
    pub state: State,
    pub made: Made,
    pub fault: Option<Fault>,
    pub warnings: Vec<Fault>,
    pub inputs: Inputs,
    /// The unit has built the cluster's entry folder.
    pub builds_entry: bool,
    /// The top of the repository that its paths are in.
    pub top: String,
}

impl<'a> Shared<'a> {
    pub fn new(builder: &Builder<'a>, repository: &'a Repository, cluster: &'a Cluster) -> Result<Shared<'a>> {
        let Builder { run, services, .. } = *builder;
        let recorder = Recorder { files: run.files, inputs: Mutex::default() };
        let lock_file = LockFile::find(&run.with_files(&recorder), &services.remotes, &cluster.entry)?;
        let mut options = builder.options.clone();
        if options.helm.kube_version.is_empty() {
            options.helm.kube_version.clone_from(&cluster.kube_version);
        }
        if options.helm.api_versions.is_empty() {
            options.helm.api_versions.clone_from(&cluster.api_versions);
        }
        Ok(Shared {
            run,
            services,
            options,
            repository,
            cluster,
            is_one_level: false,
            lock_file,
            inputs: Arc::new(recorder.inputs.into_inner()),
            bases: Bases::default(),
            artifacts: Default::default(),
        })
    }

    /// Gives the result of `work`, with its inputs and its warnings.
    pub fn with_job<T>(
        &self,
        unit: &Unit,
        index: &Index,
        may_wait: bool,
        work: impl FnOnce(&Job) -> Result<T>,
    ) -> (Result<T>, Inputs, Vec<Fault>) {
        let recorder = Recorder { files: self.run.files, inputs: Mutex::default() };
        let run = self.run.for_unit(&recorder);
        let result = Loader::open(&run, self.services, &self.options, &self.lock_file, &self.cluster.entry);
        let result = result.and_then(|home| {
            // The entry is an input only of the units that go on to read it.
            recorder.inputs.lock().paths.clear();
            let repositories = &Repositories { home: &home, overrides: &self.repository.overrides };
            work(&Job { shared: self, unit, run: &run, repositories, recorder: &recorder, index, may_wait })
        });
        let warnings = run.take_warning_faults();
        (result, recorder.inputs.into_inner(), warnings)
    }

    /// By itself, `lock` does not find the units of a file that is named.
    fn with_lock_hint(&self, unit: &Unit, fault: Fault) -> Fault {
        let (Origin::File(file), Code::LockMissing | Code::LockStale) = (&unit.declaration.origin, fault.code) else {
            return fault;
        };
        let folder = self.lock_file.lock_path().map_or(&*self.cluster.entry, path::parent);
        let command = format!("overseal lock {} --path {}", self.run.files.label(folder), path::relative(file, folder));
        Fault::new(fault.code, fault.message.clone()).at(fault.pos).hint(format!("run `{command}`"))
    }

    /// Renders `unit` with `recipe`.
    pub fn render(&self, unit: &Unit, index: &Index, may_wait: bool, recipe: fn(&Job) -> Result<Made>) -> Rendering {
        if unit.is_suspended() && !self.is_one_level && !self.repository.expands_suspended {
            return Rendering::without_output(State::Suspended, None);
        }
        let (result, mut inputs, warnings) = self.with_job(unit, index, may_wait, recipe);
        inputs.add_shared(&self.inputs);
        match result.via(unit.declared_at()) {
            Ok(made) => {
                let builds_entry = made.layers.iter().any(|layer| layer.folder == self.cluster.entry);
                Rendering {
                    state: State::Rendered,
                    made,
                    fault: None,
                    warnings,
                    inputs,
                    builds_entry,
                    top: self.repository.top.clone(),
                }
            }
            Err(fault) => Rendering { warnings, inputs, ..Rendering::failed(self.with_lock_hint(unit, fault)) },
        }
    }
}

impl Rendering {
    pub fn failed(fault: Fault) -> Rendering {
        Rendering::without_output(State::after(&fault), Some(fault))
    }

    fn without_output(state: State, fault: Option<Fault>) -> Rendering {
        Rendering {
            state,
            made: Made::default(),
            fault,
            top: String::new(),
            warnings: Vec::new(),
            inputs: Inputs::default(),
            builds_entry: false,
        }
    }
}

impl<'a> Job<'a> {
    /// The cluster's entry folder, with the user's options.
    pub fn home(&self) -> &'a Loader<'a> {
        self.repositories.home
    }

    /// A builder with the user's options, whose bases all units share.
    pub fn builder(&self) -> Builder<'a> {
        Builder::new(self.run, self.shared.services, self.shared.options.clone()).sharing(&self.shared.bases)
    }

    /// Asks the cluster's index. The unit is rendered again if the answer changes.
    pub fn ask(&self, query: Query) -> Vec<Arc<Object>> {
        let found = self.index.answer(&query, &self.unit.declaration);
        self.recorder.inputs.lock().reads.push(Read { query, found: found.clone() });
        found
    }

    pub fn find(&self, group: &str, kind: &str, namespace: &str, name: &str) -> Option<Arc<Object>> {
        self.ask(Query::One(ObjectKey::new(group, kind, namespace, name))).pop()
    }

    /// The objects of a kind that pass a test, by name.
    pub fn find_all(&self, group: &str, kind: &str, is_wanted: fn(&Object) -> bool) -> Vec<Arc<Object>> {
        self.ask(Query::All(ObjectKey::new(group, kind, "", ""), is_wanted))
    }

    /// Defers the unit while others can still be rendered, since they may create what it needs. This only saves work.
    pub fn wait_for_others(&self) -> Result<()> {
        if self.may_wait {
            self.recorder.inputs.lock().waits = true;
            bail!(SourceNotFound, "this unit waits for others");
        }
        Ok(())
    }

    /// The output of a build. `finish` applies the secret mode.
    pub fn made(&self, assembled: Assembled, finish: impl FnOnce(Unfinished) -> Result<Finished>) -> Result<Made> {
        let Assembled { unfinished, layer } = assembled;
        self.note_layer(&layer, &str::to_owned);
        let objects = self.objects(unfinished.resources.iter().map(|resource| resource.root()));
        Ok(Made { objects, resources: finish(unfinished)?, layers: vec![layer] })
    }

    /// `documents` as objects in the unit's destination.
    pub fn objects<'d>(&self, documents: impl Iterator<Item = &'d yaml::Node>) -> Vec<Arc<Object>> {
        let namespace = &self.unit.destination.namespace;
        documents.map(|root| Arc::new(Object::new(root.clone(), namespace, Origin::Rendered))).collect()
    }

    /// Records what a build read, as `stored_at` finds it. A base or a chart that another unit has read is not read again.
    pub fn note_layer(&self, layer: &Layer, stored_at: &dyn Fn(&str) -> String) {
        let inputs = layer.all_inputs();
        let note = |path: &str| self.recorder.note(&stored_at(path));
        let is_chart = |path: &&str| path::file_name(path) == "Chart.yaml";
        let charts: Vec<&str> = inputs.iter().map(|input| &*input.path).filter(is_chart).map(path::parent).collect();
        // A new file anywhere in a chart is part of it.
        let mut folders: FxHashSet<&str> = charts.iter().copied().collect();
        for input in &inputs {
            note(&input.path);
            if let Some(base) = &input.layer {
                note(&base.file);
            } else if input.role == Role::Configuration && !charts.is_empty() {
                let mut folder = path::parent(&input.path);
                while folders.insert(folder) {
                    folder = path::parent(folder);
                }
            }
        }
        folders.into_iter().for_each(note);
        charts.into_iter().for_each(|chart| note(&path::join(chart, ".helmignore")));
    }
}
