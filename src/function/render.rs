//! The work that is the same under every host: building a path, running ksops, and opening encrypted items.

use base::{Fault, Pos, Result, path};
use yaml::printed::{as_printed, read_detached};
use yaml::{Layout, Node};

use super::config::Config;
use super::item;
use super::package::Package;
use crate::host::{File, Run};
use crate::kustomize::build::{Builder, Output};
use crate::kustomize::generate::{ksops, take_generator_annotations};
use crate::kustomize::load::Loader;
use crate::model::resource::Resource;
use crate::secrets::SecretMode;

/// One call of the function.
pub struct Job<'a> {
    pub run: &'a Run<'a>,
    pub builder: Builder<'a>,
    pub package: &'a Package<'a>,
    pub config: &'a Config,
}

impl Job<'_> {
    pub fn mode(&self) -> SecretMode {
        self.builder.options.secrets
    }

    /// Builds the kustomization in `folder`; or, for a ksops configuration, what that generates there.
    pub fn build(&self, folder: &str) -> Result<Output> {
        let builder = &self.builder;
        if self.config.ksops.is_none() {
            let is_unplaced = |fault: &Fault| fault.pos == Pos::NONE && fault.file.is_none();
            let blame = |fault| if is_unplaced(&fault) { self.config.blame(fault, "path") } else { fault };
            return builder.build(folder).map_err(blame);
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
