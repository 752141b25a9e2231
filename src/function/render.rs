//! The work that is the same under every host: building a path, running ksops, and opening encrypted items.

use base::{Fault, Pos, Result, path};
use yaml::printed::{as_printed, read_detached};
use yaml::{Layout, Node, Text};

use super::config::Config;
use super::item;
use super::package::Package;
use crate::host::{File, Run};
use crate::kustomize::build::{Builder, Output};
use crate::kustomize::generate::{ksops, take_generator_annotations};
use crate::kustomize::load::{Loader, Role};
use crate::model::resource::{Resource, resources_from_documents};
use crate::secrets::SecretMode;

/// Builds the resources in `files`, which are relative to `folder`.
pub fn build_files(builder: &Builder, folder: &str, files: &[String]) -> Result<Output> {
    builder.in_folder(folder, |loader| {
        let mut resources = Vec::new();
        for file in files {
            let file = loader.read(&Text { text: file.into(), ..Text::default() }, Role::Resource)?;
            resources.extend(resources_from_documents(loader.secrets().documents(file)?)?);
        }
        builder.finish(builder.assemble_resources(loader, resources)?)
    })
}

/// One call of the function.
pub struct Call<'a> {
    pub run: &'a Run<'a>,
    pub builder: Builder<'a>,
    pub package: &'a Package<'a>,
    pub config: &'a Config,
}

impl Call<'_> {
    pub fn mode(&self) -> SecretMode {
        self.builder.options.secrets
    }

    /// Builds the kustomization in `folder`; or what the configuration lists, or as ksops generates, there.
    pub fn build(&self, folder: &str) -> Result<Output> {
        let builder = &self.builder;
        let blame = |fault: Fault, setting| match fault.pos == Pos::NONE && fault.file.is_none() {
            true => self.config.blame(fault, setting),
            false => fault,
        };
        if let Some(files) = &self.config.resources {
            return build_files(builder, folder, files).map_err(|fault| blame(fault, "resources"));
        } else if self.config.ksops.is_none() {
            return builder.build(folder).map_err(|fault| blame(fault, "path"));
        }
        builder.in_folder(folder, |loader| {
            let mut generated = self.generate(loader)?;
            generated.iter_mut().try_for_each(take_generator_annotations)?;
            builder.finish(builder.assemble_resources(loader, generated)?)
        })
    }

    /// What ksops prints, with the annotations that kustomize acts on.
    pub fn generate(&self, loader: &Loader) -> Result<Vec<Resource>> {
        let Some(object) = &self.config.ksops else { return Ok(Vec::new()) };
        // Its positions are those of the ResourceList, which this run does not know.
        ksops::run_ksops(loader, &as_printed(object)?).map_err(|fault| self.config.locate(fault))
    }

    /// The documents of the encrypted `file`, decrypted or redacted.
    pub fn open(&self, file: File) -> Result<Vec<Node>> {
        let open = |loader: &Loader| loader.secrets().documents(file);
        self.builder.in_folder(&self.package.root, open)?.iter().map(as_printed).collect()
    }

    /// [`Job::open`] for an item that belongs to no file.
    pub fn open_item(&self, encrypted: &Node) -> Result<Vec<Node>> {
        let mut text = String::new();
        yaml::write_styled(&item::as_in_file(encrypted), None, Layout::KYAML, &mut text)?;
        let name = format!("{}_{}.yaml", item::kind(encrypted), item::name(encrypted)).replace('/', "_");
        self.open(File { path: path::join(&self.package.root, &name), bytes: text.into_bytes() })
    }

    /// The resources as `overseal build` prints them.
    pub fn items(&self, output: &Output) -> Result<Vec<Node>> {
        output.documents(self.run)?.into_iter().map(|text| Ok(read_detached(text)?.remove(0))).collect()
    }
}
