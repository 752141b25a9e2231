//! argocd-vault-plugin's `<path:...>` placeholders.

use crate::diag::Result;
use crate::load::Folder;
use crate::resource::ResourceSet;

#[derive(Clone, Debug, Default)]
pub struct PlaceholderOptions {
    pub enabled: bool,
}

/// Where placeholders find their values.
pub trait SecretStore: Sync {}

/// The secrets that one session has read.
#[derive(Default)]
pub struct State {}

/// Runs once at the top of a build, after hash suffixes, name references and vars, as a tool after kustomize would.
pub fn resolve(_folder: &Folder, _set: &mut ResourceSet) -> Result<()> {
    Ok(())
}
