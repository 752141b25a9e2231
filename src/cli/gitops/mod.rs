//! The commands that stand in for Argo CD and Flux.

mod argocd;
mod flags;
mod render;

pub use flags::ClusterFlags;

use super::console::{Console, Outcome};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Render a whole Flux or Argo CD cluster, or the Applications and Kustomizations in files
    Render(Box<render::Render>),
    /// Run as Argo CD's config management plugin
    Argocd(Box<argocd::Argocd>),
}

impl Command {
    pub fn run(self, console: &Console) -> Outcome {
        match self {
            Command::Render(command) => command.run(console),
            Command::Argocd(command) => command.run(console),
        }
    }
}
