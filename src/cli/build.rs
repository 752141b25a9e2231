//! `overseal build`.

use std::ffi::OsString;

use super::console::{Console, Outcome};
use super::flags::BuildFlags;
use super::output::Destination;
use crate::host::Session;
use crate::kustomize::SecretMode;
use crate::kustomize::build::Builder;

#[derive(clap::Args, PartialEq)]
#[command(after_help = "Examples:
  overseal build overlays/prod --key key.txt
  overseal build overlays/prod --secrets seal -o rendered/prod
  overseal build 'https://github.com/org/repo//deploy?ref=v1' --secrets keep")]
pub struct Build {
    /// The folder or git URL of a kustomization
    #[arg(value_name = "DIR", default_value = ".")]
    target: String,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    flags: BuildFlags,
}

impl Build {
    /// The command that these arguments, from `build` on, stand for if they hold no flag.
    pub fn without_flags(arguments: &[OsString]) -> Option<Build> {
        let target = match arguments {
            [command] if command == "build" => ".",
            [command, target] if command == "build" => target.to_str().filter(|target| !target.starts_with('-'))?,
            _ => return None,
        };
        Some(Build { target: target.to_owned(), destination: Destination::default(), flags: BuildFlags::default() })
    }

    /// Under the name `kustomize`, SOPS files stay encrypted unless a ksops generator reads them.
    pub fn run(self, console: &Console, as_kustomize: bool) -> Outcome {
        let default_mode = if as_kustomize { SecretMode::Keep } else { SecretMode::Decrypt };
        let (world, mut options) = self.flags.prepare(console, default_mode)?;
        options.ksops_always_decrypts = as_kustomize && self.flags.secrets.is_none();
        let session = Session::new(&world);
        let builder = Builder::new(&session, options);
        let built = builder.build(&world.target(&self.target));
        let outcome = self.destination.deliver(console, &builder, built);
        // The process is about to end, which frees everything faster.
        std::mem::forget(builder);
        outcome
    }
}
