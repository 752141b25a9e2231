//! The commands that show what a build does.

#[cfg(feature = "native")]
mod against;
mod check;
mod diff;
mod explain;
mod list;
mod progress;

use serde::Serialize;

use super::console::{Console, Outcome};
use crate::inspect::FORMAT_VERSION;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Show where a field's value, or each line of a resource, comes from
    Explain(Box<explain::Explain>),
    /// Show how the rendered output differs from that of a git revision, or between two overlays
    Diff(Box<diff::Diff>),
    /// Find errors in the clusters and kustomizations of a repository, without a key
    Check(Box<check::Check>),
    /// List the Kustomizations, HelmReleases and Applications of each cluster, or the images that they run
    List(Box<list::List>),
}

impl Command {
    pub fn run(self, console: &Console) -> Outcome {
        match self {
            Command::Explain(command) => command.run(console),
            Command::Diff(command) => command.run(console),
            Command::Check(command) => command.run(console),
            Command::List(command) => command.run(console),
        }
    }
}

/// `result` as JSON, with the version of the format as its first field.
fn versioned_json(result: &impl Serialize) -> String {
    #[derive(Serialize)]
    struct Versioned<'a, T> {
        version: u32,
        #[serde(flatten)]
        result: &'a T,
    }
    json(&Versioned { version: FORMAT_VERSION, result })
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}
