//! One kustomization of a build: it gathers its resources and bases, then generates, then transforms.
//!
//! `run` and `load` recurse once for each base. The steps beside them are not inlined, which keeps those frames small.

use crate::kustomize::config::KUSTOMIZATION_FILE_NAMES;
use base::path;
use std::sync::Arc;

use base::{Context, Fault, Result, nearest};
use ecow::EcoString;
use yaml::{Node, Text};

use super::origin::Origin;
use super::{Builder, generators, transformers};
use crate::host::FileKind;
use crate::kustomize::config::{Kustomization, Specs, specs_from_crds};
use crate::kustomize::load::{Found, Input, Layer, Loader, Role};
use crate::kustomize::transform::vars::Vars;
use crate::model::resource::{Resource, ResourceSet, resources_from_documents};
use crate::model::schema::{BUILTIN_VERSION, CustomSchema, Schema};
use crate::remote;

/// All that a kustomization hands to the one that lists it.
#[derive(Clone, Default)]
pub struct Accumulator {
    pub resources: ResourceSet,
    pub specs: Specs,
    pub vars: Vars,
    pub api: OpenApi,
}

impl Accumulator {
    pub fn of(resources: ResourceSet) -> Accumulator {
        Accumulator { resources, specs: Specs::defaults(), ..Accumulator::default() }
    }

    #[inline(never)]
    fn merge(&mut self, other: Accumulator) -> Result<()> {
        self.resources.append(other.resources)?;
        self.api = other.api;
        self.specs.merge(other.specs)?;
        self.vars.merge(&other.vars)
    }
}

/// The first `openapi` field that a build meets holds for everything after it.
#[derive(Clone, Default)]
pub struct OpenApi {
    pub schema: Schema,
    is_chosen: bool,
}

/// What a kustomization takes from those above it.
#[derive(Clone, Default)]
pub struct Inherited {
    /// Set if there is any `buildMetadata`.
    pub origin: Option<Origin>,
    /// The nearest enclosing `namespace`, which charts default to.
    helm_namespace: EcoString,
    /// Whether any resource precedes this kustomization.
    follows_resources: bool,
}

/// Everything that a base's result depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct MemoKey {
    folder: String,
    remotes: String,
    origin: Option<Origin>,
    /// Only for a base that renders charts. Any other is the same under every namespace.
    helm_namespace: Option<EcoString>,
    /// Whether a schema is chosen, and the address of a custom one, which the remembered result keeps alive.
    api: (bool, Option<usize>),
}

pub struct KustomizationBuild<'a> {
    builder: &'a Builder<'a>,
    pub loader: &'a Loader<'a>,
    pub kustomization: Arc<Kustomization>,
    pub file: String,
    pub inherited: Inherited,
}

impl<'a> KustomizationBuild<'a> {
    #[inline(never)]
    pub fn read(
        builder: &'a Builder<'a>,
        loader: &'a Loader<'a>,
        inherited: Inherited,
    ) -> Result<KustomizationBuild<'a>> {
        let file = loader.kustomization_file()?.ok_or_else(|| no_kustomization(loader))?;
        let path = file.path.clone();
        KustomizationBuild::new(builder, loader, path, &file.first_document(loader.run)?, inherited)
    }

    pub fn new(
        builder: &'a Builder<'a>,
        loader: &'a Loader<'a>,
        file: String,
        root: &Node,
        mut inherited: Inherited,
    ) -> Result<KustomizationBuild<'a>> {
        let kustomization = Arc::new(Kustomization::from_node(root, &|warning| loader.run.warn(warning))?);
        if loader.options.lints() {
            crate::kustomize::lint::kustomization(loader.run, root);
        }
        if !kustomization.namespace.is_empty() {
            inherited.helm_namespace = kustomization.namespace.text.clone();
        }
        Ok(KustomizationBuild { builder, loader, kustomization, file, inherited })
    }

    /// Only the top kustomization's `buildMetadata` counts.
    pub fn as_root(&self) -> KustomizationBuild<'a> {
        let inherited = Inherited { origin: Origin::start(&self.kustomization), ..self.inherited.clone() };
        KustomizationBuild { kustomization: self.kustomization.clone(), file: self.file.clone(), inherited, ..*self }
    }

    pub fn helm_namespace(&self) -> &str {
        &self.inherited.helm_namespace
    }

    pub fn take_layer(&self) -> Arc<Layer> {
        self.loader.take_layer(self.file.clone())
    }

    /// `built` is empty for a base, and all that its parent has so far for a component.
    pub fn run(&self, mut built: Accumulator) -> Result<Accumulator> {
        let kustomization = &*self.kustomization;
        self.choose_api(&mut built)?;
        self.gather(&mut built, &kustomization.resources, Role::Resource)?;
        self.read_specs(&mut built.specs)?;
        generators::run(self, &mut built)?;
        for entry in &kustomization.components {
            built = self.apply_component(built, entry).via(entry.pos)?;
        }
        transformers::run(self, &mut built)?;
        kustomization.vars.iter().try_for_each(|var| built.vars.declare(&mut built.resources, var))?;
        Ok(built)
    }

    /// Readies a resource that has just been read or generated.
    pub fn admit(&self, resource: &mut Resource, api: &OpenApi) {
        if api.schema.0.is_some() {
            resource.rescope(&api.schema);
        }
        if self.loader.options.record_history {
            resource.record_history();
        }
    }

    /// Adds what `entries` name, in order. They are loaded side by side unless programs run, whose effects may depend on order.
    pub fn gather(&self, built: &mut Accumulator, mut entries: &[Text], role: Role) -> Result<()> {
        let (run, options) = (self.loader.run, self.loader.options);
        let remotes: Vec<_> =
            entries.iter().filter(|entry| remote::is_remote(entry)).map(|entry| (&**entry, entry.pos)).collect();
        if remotes.len() > 1 {
            remote::prefetch(self.loader.fetcher(), &remotes);
        }
        let runs_programs = options.plugins.enabled;
        let mut follows_resources = self.inherited.follows_resources || !built.resources.is_empty();
        while let Some(first) = entries.first() {
            let api = built.api.clone();
            let batch = if runs_programs { &entries[..1] } else { entries };
            let load = |entry: &Text| self.load(entry, role, &api, follows_resources || !std::ptr::eq(entry, first));
            for (entry, loaded) in batch.iter().zip(run.map_parallel(batch, load)) {
                loaded.and_then(|part| built.merge(part)).via(entry.pos)?;
                entries = &entries[1..];
                // A base has chosen a schema, so the entries after it are loaded again under that one.
                if built.api.is_chosen != api.is_chosen {
                    break;
                }
            }
            follows_resources = true;
        }
        Ok(())
    }

    fn load(&self, entry: &Text, role: Role, api: &OpenApi, follows_resources: bool) -> Result<Accumulator> {
        let found = self.loader.find(entry)?;
        let origin = self.inherited.origin.as_ref().map(|origin| origin.below(entry, found.fetched.as_ref()));
        if found.kind == FileKind::Folder {
            let inherited = Inherited { origin, follows_resources, ..self.inherited.clone() };
            return self.load_base(entry, found, role, inherited, api);
        }
        self.load_file(entry, found, role, origin, api)
    }

    #[inline(never)]
    fn load_file(
        &self,
        entry: &Text,
        found: Found,
        role: Role,
        origin: Option<Origin>,
        api: &OpenApi,
    ) -> Result<Accumulator> {
        let file = self.loader.read_found(entry, found, role)?;
        let documents = match self.loader.options.as_flux && role == Role::Resource {
            true => file.documents(self.loader.run)?,
            false => self.loader.secrets().documents(file)?,
        };
        let mut resources = resources_from_documents(documents)?;
        for resource in &mut resources {
            origin.iter().try_for_each(|origin| origin.stamp(resource))?;
            self.admit(resource, api);
        }
        Ok(Accumulator { resources: ResourceSet::unchecked(resources), api: api.clone(), ..Accumulator::default() })
    }

    fn load_base(
        &self,
        entry: &Text,
        found: Found,
        role: Role,
        inherited: Inherited,
        api: &OpenApi,
    ) -> Result<Accumulator> {
        let loader = self.loader.enter(entry, found)?;
        let key = MemoKey {
            folder: loader.path.clone(),
            remotes: loader.lock_file.cache_key().to_owned(),
            origin: inherited.origin.clone(),
            helm_namespace: None,
            api: (api.is_chosen, api.schema.0.as_ref().map(|custom| Arc::as_ptr(custom) as usize)),
        };
        let key_with_charts = MemoKey { helm_namespace: Some(inherited.helm_namespace.clone()), ..key.clone() };
        let bases = || self.builder.bases.0.lock();
        let is_cyclic_here =
            |input: &Input| input.layer.as_ref().is_some_and(|base| self.loader.check_cycle(&base.folder).is_err());
        let without_charts = bases().get(&key).cloned();
        let with_charts = || bases().get(&key_with_charts).cloned().inspect(|_| loader.note_charts());
        let remembered =
            without_charts.or_else(with_charts).filter(|(_, layer)| layer.trace_to(&is_cyclic_here).is_none());
        let (built, layer) = match remembered {
            Some(remembered) => remembered,
            None => {
                let build = KustomizationBuild::read(self.builder, &loader, inherited)?;
                if build.kustomization.is_component() {
                    let fault = fault!(WrongKind, "`{}` is a Component, not a base", loader.label(&loader.path));
                    return Err(fault.hint("list it under `components`"));
                }
                let fresh =
                    (build.run(Accumulator { api: api.clone(), ..Accumulator::default() })?, build.take_layer());
                // What a newly chosen schema holds depends on what came before it, which the key leaves out.
                if fresh.0.api.is_chosen == api.is_chosen {
                    bases().insert(if loader.has_charts() { key_with_charts } else { key }, fresh.clone());
                }
                fresh
            }
        };
        self.loader.record(Input { role, path: loader.path, entry: entry.pos, layer: Some(layer) });
        Ok(built)
    }

    #[inline(never)]
    fn apply_component(&self, built: Accumulator, entry: &Text) -> Result<Accumulator> {
        let found = self.loader.find(entry)?;
        let origin = self.inherited.origin.as_ref().map(|origin| origin.below(entry, found.fetched.as_ref()));
        let mut loader = self.loader.enter(entry, found)?;
        loader.is_component = true;
        let build = KustomizationBuild::read(self.builder, &loader, Inherited { origin, ..self.inherited.clone() })?;
        if !build.kustomization.is_component() {
            let fault = fault!(WrongKind, "`{}` is not a Component", loader.label(&loader.path));
            return Err(fault.hint("list it under `resources`, or give it `kind: Component`"));
        }
        let mut built = build.run(built)?;
        built.resources.check_unique()?;
        // kustomize merges a component's specs into an empty set once more, which can drop a general spec.
        let specs = std::mem::take(&mut built.specs);
        built.specs.merge(specs)?;
        let layer = Some(build.take_layer());
        self.loader.record(Input { role: Role::Component, path: loader.path.clone(), entry: entry.pos, layer });
        Ok(built)
    }

    fn read_configuration(&self, entry: &Text) -> Result<Node> {
        self.loader.read(entry, Role::Configuration)?.first_document(self.loader.run).via(entry.pos)
    }

    #[inline(never)]
    fn read_specs(&self, specs: &mut Specs) -> Result<()> {
        let mut own = Specs::defaults();
        let mut added = Specs::default();
        for entry in &self.kustomization.configurations {
            let read = yaml::from_node::<Specs>(&self.read_configuration(entry)?);
            read.and_then(|read| added.merge(read.sorted())).via(entry.pos)?;
        }
        let first = self.kustomization.configurations.first().map(|entry| entry.pos).unwrap_or_default();
        own.merge(added).and_then(|()| specs.merge(own)).via(first)?;
        for entry in &self.kustomization.crds {
            specs_from_crds(&self.read_configuration(entry)?).and_then(|read| specs.merge(read)).via(entry.pos)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn choose_api(&self, built: &mut Accumulator) -> Result<()> {
        let openapi = &self.kustomization.openapi;
        let document = openapi.get("path").map(|path| self.read_configuration(path).map(|document| (path, document)));
        match (document.transpose()?, openapi.get("version")) {
            _ if built.api.is_chosen => {}
            (Some(_), Some(version)) => {
                bail!(at version.pos, BadOpenapi, "`openapi` has either `path` or `version`, not both")
            }
            (Some((path, document)), None) => {
                let extends_builtin = self.inherited.follows_resources || !built.resources.is_empty();
                let schema = Schema(Some(Arc::new(CustomSchema::new(&document, extends_builtin).via(path.pos)?)));
                built.resources.update_all(|resource| {
                    resource.rescope(&schema);
                    Ok(())
                })?;
                built.api = OpenApi { schema, is_chosen: true };
            }
            (None, Some(version)) if &**version == BUILTIN_VERSION => built.api.is_chosen = true,
            (None, Some(version)) if !version.is_empty() => {
                bail!(at version.pos, BadOpenapi, "the only built-in OpenAPI version is {BUILTIN_VERSION}")
            }
            (None, _) => {}
        }
        Ok(())
    }
}

fn no_kustomization(loader: &Loader) -> Fault {
    let names = loader.run.files.list(&loader.path).unwrap_or_default();
    if let Some(link) = names.iter().find(|name| KUSTOMIZATION_FILE_NAMES.contains(&name.as_str())) {
        let link = loader.label(&path::join(&loader.path, link));
        return fault!(NoKustomization, "`{link}` is a folder, a broken link, or a link that leads out of its folder")
            .hint("`--load-restrictor LoadRestrictionsNone` allows a link to another local file");
    }
    let fault = fault!(NoKustomization, "`{}` has no kustomization.yaml", loader.label(&loader.path));
    match nearest("kustomization.yaml", names.iter().map(String::as_str)) {
        Some(near) => fault.hint(format!("rename `{near}` to `kustomization.yaml`")),
        None => fault
            .hint("add one that lists the folder's files under `resources`")
            .hint("if it is the entry folder of a Flux or Argo CD cluster, use `render` or `--cluster`"),
    }
}
