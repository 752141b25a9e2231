//! `overseal render`.

use super::ClusterFlags;
use crate::cli::console::{Console, Outcome};
use crate::cli::flags::BuildFlags;
use crate::cli::output::OutputFlags;
use crate::ops;
use crate::secrets::SecretMode;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  overseal render clusters/prod
  overseal render clusters/prod --allow-missing --secrets redact -o rendered/
  overseal render application.yaml --source https://github.com/org/values=.
  overseal render clusters/prod/*.yaml --name apps --source GitRepository/flux-system=.")]
pub struct Render {
    /// A cluster's entry folder. Or files, whose Applications and Kustomizations are rendered without following what they create
    #[arg(value_name = "PATH", required_unless_present = "cluster")]
    paths: Vec<String>,
    #[command(flatten)]
    destination: OutputFlags,
    #[command(flatten)]
    flags: BuildFlags,
    #[command(flatten)]
    clusters: ClusterFlags,
}

impl Render {
    pub fn run(self, console: &Console) -> Outcome {
        let (machine, options) = self.flags.prepare(console, SecretMode::Decrypt)?;
        let selection = self.clusters.selection(console, &*machine.files, &self.paths)?;
        let request =
            ops::Render { paths: self.paths, selection, output: self.destination.path(console), ..Default::default() };
        let rendered = console.report(ops::render(&machine.services, &*machine.files, options, &request))?;
        console.apply(&rendered.changes)?;
        console.print_documents(&rendered.units.into_iter().flat_map(|unit| unit.documents).collect::<Vec<_>>())
    }
}
