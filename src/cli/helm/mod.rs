//! The flags for Helm charts and placeholders.

use std::path::PathBuf;

use base::Result;

use super::console::Console;
use super::platform::Settings;
use crate::helm::{EngineKind, HelmOptions};
use crate::kustomize::Options;
use crate::secrets::vault;

#[derive(clap::Args)]
#[command(next_help_heading = "Charts and placeholders")]
pub struct HelmFlags {
    /// Render charts with the helm on PATH if there is one, as kustomize does
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    enable_helm: Option<bool>,
    /// What renders charts. OVERSEAL_HELM_ENGINE sets it too. Without either, the built-in engine does, unless another flag asks for helm
    #[arg(long, value_name = "ENGINE")]
    helm_engine: Option<EngineKind>,
    /// Render charts with this helm program
    #[arg(long, value_name = "PATH")]
    helm_command: Option<PathBuf>,
    /// An API version to add to Capabilities.APIVersions, for charts that are not given their own; repeatable
    #[arg(long, value_name = "VERSION")]
    helm_api_versions: Vec<String>,
    /// The version of Kubernetes for validation, and for charts that are not given their own
    #[arg(long, value_name = "VERSION")]
    helm_kube_version: Option<String>,
    /// Run helm with --debug
    #[arg(long)]
    helm_debug: bool,
    /// Resolve <path:...> placeholders. Setting AVP_TYPE turns this on too
    #[arg(long)]
    placeholders: bool,
}

impl HelmFlags {
    /// Must follow the plugin flags: as in kustomize, enabling plugins enables helm.
    pub fn apply(&self, console: &Console, settings: &mut Settings, options: &mut Options) -> Result<()> {
        options.helm = HelmOptions {
            enabled: self.enable_helm == Some(true) || options.plugins.enabled,
            kube_version: self.helm_kube_version.clone().unwrap_or_default(),
            api_versions: self.helm_api_versions.clone(),
            debug: self.helm_debug,
            engine: self.engine(console)?,
            ..HelmOptions::default()
        };
        settings.helm_command.clone_from(&self.helm_command);
        options.placeholders =
            vault::Settings::new(console.variables.iter().cloned()).placeholders(self.placeholders)?;
        Ok(())
    }

    fn engine(&self, console: &Console) -> Result<Option<EngineKind>> {
        match console.variable("OVERSEAL_HELM_ENGINE").filter(|name| !name.is_empty()) {
            _ if self.helm_engine.is_some() => Ok(self.helm_engine),
            Some(name) => clap::ValueEnum::from_str(name, false).map(Some).map_err(|_| {
                fault!(InvalidValue, "OVERSEAL_HELM_ENGINE must be `builtin` or `program`, but is `{name}`")
            }),
            None => Ok(self.helm_command.as_ref().map(|_| EngineKind::Program)),
        }
    }
}
