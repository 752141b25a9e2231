//! Generators and transformers that are programs: KRM functions and legacy exec plugins.

use crate::diag::Result;
use crate::load::Folder;
use crate::resource::{Resource, ResourceSet};

#[derive(Clone, Debug, Default)]
pub struct PluginOptions {
    /// `--enable-alpha-plugins`
    pub enabled: bool,
}

/// Runs programs for a build.
pub trait PluginHost: Sync {}

pub fn generate(_folder: &Folder, config: &Resource) -> Result<Vec<Resource>> {
    bail!(at config.pos(), "plugins-disabled", "{} needs `--enable-alpha-plugins`", config.describe())
}

pub fn transform(_folder: &Folder, config: &Resource, _set: &mut ResourceSet) -> Result<()> {
    bail!(at config.pos(), "plugins-disabled", "{} needs `--enable-alpha-plugins`", config.describe())
}
