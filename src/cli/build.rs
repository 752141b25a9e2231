//! `overseal build`.

use super::console::{Console, Outcome};
use super::flags::BuildFlags;
use super::output::OutputFlags;
use crate::ops;
use crate::secrets::SecretMode;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  overseal build overlays/prod --key key.txt
  overseal build overlays/prod --secrets seal -o rendered/prod
  overseal build 'https://github.com/org/repo//deploy?ref=v1' --secrets keep")]
pub struct Build {
    /// The folder or git URL of a kustomization
    #[arg(value_name = "DIR", default_value = ".")]
    target: String,
    #[command(flatten)]
    destination: OutputFlags,
    #[command(flatten)]
    flags: BuildFlags,
}

impl Build {
    /// Under the name `kustomize`, SOPS files stay encrypted unless a ksops generator reads them.
    pub fn run(self, console: &Console, as_kustomize: bool) -> Outcome {
        let default_mode = if as_kustomize { SecretMode::Keep } else { SecretMode::Decrypt };
        let (machine, mut options) = self.flags.prepare(console, default_mode)?;
        options.ksops_always_decrypts = as_kustomize && self.flags.secrets.is_none();
        let output = self.destination.path(console);
        let request = ops::Build { path: self.target, output, ends_process: true, ..ops::Build::default() };
        let built = console.report(ops::build(&machine.services, &*machine.files, options, &request))?;
        console.apply(&built.changes)?;
        // The process is about to end, which frees them sooner.
        console.print_documents(built.documents.leak())
    }
}
