//! The flags for plugins.

use super::platform::Settings;
use crate::kustomize::Options;
use crate::kustomize::plugin::launch::PluginSettings;
use crate::kustomize::plugin::{Mount, PluginOptions};

#[derive(clap::Args)]
#[command(next_help_heading = "Plugins")]
pub struct PluginFlags {
    /// Run container functions and legacy exec plugins
    #[arg(long, alias = "enable_alpha_plugins")]
    enable_alpha_plugins: bool,
    /// With --enable-alpha-plugins, run exec functions too. Do not use it on files that you do not trust
    #[arg(long)]
    enable_exec: bool,
    /// Give the host's network to container functions that ask for it
    #[arg(long)]
    network: bool,
    /// Accepted because kustomize has it; neither program uses it
    #[arg(long, value_name = "NAME", hide = true)]
    network_name: Option<String>,
    /// A mount for container functions, such as type=bind,src=DIR,dst=/data; repeatable
    #[arg(long, value_name = "OPTIONS")]
    mount: Vec<String>,
    /// An environment variable for functions, as NAME=VALUE or NAME; repeatable
    #[arg(short, long, value_name = "VARIABLE")]
    env: Vec<String>,
    /// Run container functions as the current user, not as nobody
    #[arg(long)]
    as_current_user: bool,
}

impl PluginFlags {
    pub fn apply(&self, settings: &mut Settings, options: &mut Options) {
        options.plugins = PluginOptions {
            enabled: self.enable_alpha_plugins,
            allow_exec: self.enable_exec,
            allow_network: self.network,
        };
        let mounts = self.mount.iter().map(|text| parse_mount(text)).collect();
        settings.plugins = PluginSettings { envs: self.env.clone(), mounts, as_current_user: self.as_current_user };
    }
}

fn parse_mount(text: &str) -> Mount {
    let mut mount = Mount::default();
    for (key, value) in text.split(',').filter_map(|option| option.split_once('=')) {
        match key {
            "type" => mount.kind = value.into(),
            "src" | "source" => mount.src = value.into(),
            "dst" | "target" => mount.dst = value.into(),
            "rw" => mount.rw = value == "true",
            _ => {}
        }
    }
    mount
}
