//! `overseal explain`.

use super::versioned_json;
use crate::cli::console::{Console, Outcome};
use crate::cli::flags::BuildFlags;
use crate::inspect::{self, Query};
use crate::kustomize::build::Builder;
use crate::ops;
use crate::secrets::SecretMode;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  overseal explain overlays/prod
  overseal explain overlays/prod Deployment/web
  overseal explain overlays/prod Deployment/web 'spec.template.spec.containers[name=app].image'")]
pub struct Explain {
    /// The folder or git URL of a kustomization; alone, it shows the tree of bases, components and files
    #[arg(value_name = "DIR", default_value = ".")]
    target: String,
    /// A resource, by its final or any earlier name; `*` stands for any kind or name
    #[arg(value_name = "[NAMESPACE/]KIND/NAME")]
    resource: Option<String>,
    /// The field whose writes to list
    field: Option<String>,
    /// How the answer is printed
    #[arg(long, default_value = "text")]
    format: Format,
    /// Print decrypted values and those of Secrets
    #[arg(long)]
    show_secrets: bool,
    #[command(flatten)]
    flags: BuildFlags,
}

impl Explain {
    pub fn run(self, console: &Console) -> Outcome {
        let (machine, options) = self.flags.prepare(console, SecretMode::Decrypt)?;
        let run = machine.start_run();
        let builder = Builder::new(&run, &machine.services, options);
        let query = Query { resource: self.resource, field: self.field, show_secrets: self.show_secrets };
        let explained = inspect::explain(&builder, &ops::target(&*machine.files, &self.target), &query);
        let explanation = console.conclude_build(&builder, explained)?;
        let text = match self.format {
            Format::Text => explanation.to_string(),
            Format::Json => versioned_json(&explanation),
        };
        console.print(text.as_bytes())
    }
}
