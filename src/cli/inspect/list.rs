//! `overseal list`.

use serde_json::json;

use super::versioned_json;
use crate::cli::console::{Console, Outcome};
use crate::cli::flags::BuildFlags;
use crate::cli::gitops::ClusterFlags;
use crate::ops;
use crate::secrets::SecretMode;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Subject {
    /// Each overlay, Kustomization, HelmRelease, Application or set, with its owner, destination and state
    Units,
    /// Each container image with the units that use it
    Images,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  overseal list units
  overseal list images clusters/prod --format json")]
pub struct List {
    /// What to list
    subject: Subject,
    /// The folders to search for clusters and kustomizations [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// How the list is printed
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    flags: BuildFlags,
    #[command(flatten)]
    clusters: ClusterFlags,
}

impl List {
    pub fn run(self, console: &Console) -> Outcome {
        let (machine, options) = self.flags.prepare(console, SecretMode::Redact)?;
        let selection = self.clusters.selection(console, &*machine.files, &self.paths)?;
        let request = ops::List { paths: self.paths, selection };
        let listing = console.report(ops::list(&machine.services, &*machine.files, options, &request))?;
        let text = match (self.format, self.subject) {
            (Format::Text, Subject::Units) => listing.units_table(),
            (Format::Text, Subject::Images) => listing.images_table(),
            (Format::Json, Subject::Units) => {
                versioned_json(&json!({"clusters": listing.clusters, "units": listing.units}))
            }
            (Format::Json, Subject::Images) => versioned_json(
                &json!({"images": listing.images, "notRendered": Vec::from_iter(listing.not_rendered())}),
            ),
        };
        console.print(text.as_bytes())
    }
}
