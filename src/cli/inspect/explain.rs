//! `overseal explain`.

use super::versioned_json;
use crate::cli::console::{Console, Outcome};
use crate::cli::flags::BuildFlags;
use crate::cli::gitops::ClusterFlags;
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
  overseal explain overlays/prod Deployment/web 'spec.template.spec.containers[name=app].image'
  overseal explain --cluster clusters/prod Deployment/web spec.replicas")]
pub struct Explain {
    /// The folder or git URL of a kustomization; leave it out with --cluster. Without a resource, its bases, components and files are shown [default: .]
    #[arg(value_name = "DIR")]
    target: Option<String>,
    /// A resource, by its final or any earlier name; `*` stands for any kind or name
    #[arg(value_name = "[NAMESPACE/]KIND/NAME")]
    resource: Option<String>,
    /// A field of that resource; each step that set it is listed
    field: Option<String>,
    /// How the answer is printed
    #[arg(long, default_value = "text")]
    format: Format,
    /// Print decrypted values and the values of Secrets
    #[arg(long)]
    show_secrets: bool,
    #[command(flatten)]
    flags: BuildFlags,
    #[command(flatten)]
    clusters: ClusterFlags,
}

impl Explain {
    pub fn run(self, console: &Console) -> Outcome {
        let (machine, options) = self.flags.prepare(console, SecretMode::Decrypt)?;
        let selection = self.clusters.selection(console, &*machine.files, &[])?;
        // `--cluster` takes the place of the first argument.
        let folder = (!selection.clusters.is_empty()).then(String::new);
        let mut words = folder.into_iter().chain([self.target, self.resource, self.field].into_iter().flatten());
        let (path, resource, field) = (words.next().unwrap_or_else(|| ".".to_owned()), words.next(), words.next());
        if words.next().is_some() {
            return Err(console.fail(&fault!(Usage, "with `--cluster`, `explain` takes a resource and a field")));
        }
        let request = ops::Explain { path, selection, resource, field, show_secrets: self.show_secrets };
        let explanation = console.report(ops::explain(&machine.services, &*machine.files, options, &request))?;
        let text = match self.format {
            Format::Text => explanation.to_string(),
            Format::Json => versioned_json(&explanation),
        };
        console.print(text.as_bytes())
    }
}
