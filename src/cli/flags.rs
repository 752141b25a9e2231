//! The flags of every command that builds.

use base::Result;

use super::console::{Console, Outcome};
use super::helm::HelmFlags;
use super::platform::{Machine, Settings};
use super::plugin::PluginFlags;
use super::remote::RemoteFlags;
use super::sops::KeyFlags;
use crate::kustomize::{Options, Reorder};
use crate::secrets::SecretMode;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "verbatim")]
enum LoadRestrictor {
    #[default]
    LoadRestrictionsRootOnly,
    LoadRestrictionsNone,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Building")]
pub struct BuildFlags {
    /// What to do with SOPS files. Commands that print resources decrypt them by default
    #[arg(long, value_name = "MODE")]
    pub secrets: Option<SecretMode>,
    /// Skip the MAC check of SOPS files, as Flux does
    #[arg(long)]
    ignore_mac: bool,
    /// Fail if there are warnings
    #[arg(long)]
    strict: bool,
    /// Read no file of the tree outside this folder, not even through a link. Plugins that you enable are not confined
    #[arg(long, value_name = "DIR")]
    root: Option<String>,
    /// Whether a kustomization may read files outside its folder
    #[arg(long, alias = "load_restrictor", value_name = "RULE", default_value = "LoadRestrictionsRootOnly")]
    load_restrictor: LoadRestrictor,
    /// The order of the output; `sortOptions` in the kustomization overrides it
    #[arg(long, value_name = "ORDER")]
    reorder: Option<Reorder>,
    /// Add the label app.kubernetes.io/managed-by, as `buildMetadata: [managedByLabel]` does
    #[arg(long)]
    enable_managedby_label: bool,
    #[command(flatten)]
    keys: KeyFlags,
    #[command(flatten)]
    remotes: RemoteFlags,
    #[command(flatten)]
    helm: HelmFlags,
    #[command(flatten)]
    plugins: PluginFlags,
}

impl BuildFlags {
    /// The machine and the options that the flags describe. `secrets` is the command's default mode.
    pub fn prepare(&self, console: &Console, secrets: SecretMode) -> Outcome<(Machine, Options)> {
        let (settings, options) = self.settings(console, secrets).map_err(|fault| console.fail(&fault))?;
        Ok((console.start(settings)?, options))
    }

    /// [`BuildFlags::prepare`], for a command that only the native program has.
    #[cfg(feature = "native")]
    pub fn prepare_native(&self, console: &Console, secrets: SecretMode) -> Outcome<(crate::native::Machine, Options)> {
        let start = |(settings, options)| Ok((super::native::start(settings)?, options));
        self.settings(console, secrets).and_then(start).map_err(|fault| console.fail(&fault))
    }

    pub fn settings(&self, console: &Console, secrets: SecretMode) -> Result<(Settings, Options)> {
        let mut settings = Settings { root: self.root.clone(), ..self.keys.settings() };
        let mut options = Options {
            secrets: self.secrets.unwrap_or(secrets),
            ignore_mac: self.ignore_mac,
            strict: self.strict,
            load_anywhere: self.load_restrictor == LoadRestrictor::LoadRestrictionsNone,
            reorder: self.reorder,
            managed_by_label: self.enable_managedby_label
                || console.variable("KUSTOMIZE_ENABLE_MANAGEDBY_LABEL") == Some("on"),
            ..Options::default()
        };
        self.remotes.apply(&mut settings)?;
        self.plugins.apply(&mut settings, &mut options);
        self.helm.apply(console, &mut settings, &mut options)?;
        Ok((settings, options))
    }
}
