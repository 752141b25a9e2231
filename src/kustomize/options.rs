//! What the caller chooses about a build.

use serde::Deserialize;

use crate::host::{IS_SMALL_MODULE, Run};
use crate::secrets::{SecretMode, Secrets};
use crate::sops::Keys;

/// The order of the output where the kustomization has no `sortOptions`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "full", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Reorder {
    /// Namespaces and other prerequisites first, webhooks last.
    Legacy,
    /// As listed.
    None,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub secrets: SecretMode,
    /// ksops generators decrypt even in [`SecretMode::Keep`], as they do under kustomize.
    pub ksops_always_decrypts: bool,
    pub ignore_mac: bool,
    /// Warnings fail the build.
    pub strict: bool,
    /// Lets a kustomization read files outside its own folder.
    pub load_anywhere: bool,
    /// As Flux builds: an encrypted resource stays so until the build is done, and nothing is fanned out.
    pub as_flux: bool,
    pub reorder: Option<Reorder>,
    pub managed_by_label: bool,
    /// Keeps each resource's earlier states, for `explain`.
    pub record_history: bool,
    /// The caller masks secret values itself, and needs to see whether they change.
    pub masks_later: bool,
    /// Also warns of what kustomize skips silently, such as a patch that matches nothing.
    pub lint: bool,
    pub plugins: crate::kustomize::plugin::PluginOptions,
    pub helm: crate::helm::HelmOptions,
    pub placeholders: crate::secrets::placeholder::PlaceholderOptions,
}

impl Options {
    /// Only `check` asks for it, which the small module lacks. Saying so here leaves the lints out of that module.
    #[inline(always)]
    pub fn lints(&self) -> bool {
        !IS_SMALL_MODULE && self.lint
    }

    pub fn secrets<'a>(&self, run: &'a Run<'a>, keys: &'a Keys) -> Secrets<'a> {
        let Options { secrets: mode, ignore_mac, as_flux, record_history, masks_later, lint, .. } = *self;
        Secrets { run, keys, mode, ignore_mac, as_flux, record_history, masks_later, lint }
    }
}
