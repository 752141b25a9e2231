//! `overseal pack`.

use crate::cli::console::{Console, Outcome};
use crate::cli::flags::BuildFlags;
use crate::ops;
use crate::secrets::SecretMode;

const SECRETS_HELP: &str = "What the function does with SOPS files [default: seal; keep for an image or a wasm module]";

#[derive(clap::Args)]
#[command(mut_arg("secrets", |flag| flag.help(SECRETS_HELP)), after_help = "Examples:
  overseal pack shop --path overlays/prod
  overseal pack shop --exec ./overseal.wasm --secrets keep
  overseal pack shop --check")]
pub struct Pack {
    /// The package: the folder that holds the overlays and their bases, or the SOPS files
    #[arg(value_name = "DIR")]
    folder: String,
    /// An overlay to render, relative to DIR; repeatable [default: those packed before, or else all]
    #[arg(long = "path", value_name = "OVERLAY")]
    paths: Vec<String>,
    /// The function as a program or a wasm module [default: overseal]
    #[arg(long, value_name = "FILE")]
    exec: Option<String>,
    /// The function as an image
    #[arg(long, value_name = "REF", conflicts_with = "exec")]
    image: Option<String>,
    /// Write nothing, and fail if the package is stale
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    flags: BuildFlags,
}

impl Pack {
    pub fn run(self, console: &Console) -> Outcome {
        let (machine, options) = self.flags.prepare(console, SecretMode::Seal)?;
        let Pack { folder: path, paths: overlays, exec, image, check, flags } = self;
        let request = ops::Pack { path, overlays, secrets: flags.secrets, exec, image, check };
        let ignored = |folder: &str, files: &[&str]| console.platform.ignored_by_git(folder, files);
        let changes = console.report(ops::pack(&machine.services, &*machine.files, options, &request, &ignored))?;
        console.apply(&changes)?;
        let files = changes.iter().filter(|change| matches!(change, ops::FileChange::File { .. }));
        let written: String = files.map(|change| machine.files.label(change.path()) + "\n").collect();
        console.print(written.as_bytes())
    }
}
