//! `overseal pack`.

use base::Result;

use super::git;
use crate::cli::console::{Console, Outcome};
use crate::cli::flags::BuildFlags;
use crate::function::pack::{self, Change, Request, Runtime};
use crate::host::{FileKind, Files, Run};
use crate::kustomize::Options;
use crate::kustomize::build::Builder;
use crate::native::Machine;
use crate::native::files::{self, Access};
use crate::secrets::SecretMode;

const SECRETS_HELP: &str = "What the function does with SOPS files [default: seal; keep for an image or a wasm module]";

#[derive(clap::Args)]
#[command(mut_arg("secrets", |flag| flag.help(SECRETS_HELP)), after_help = "Examples:
  overseal pack shop --path overlays/prod
  overseal pack shop --exec ./overseal.wasm --secrets keep
  overseal pack shop --check")]
pub struct Pack {
    /// The folder that holds the overlays and their bases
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
        let run = machine.start_run();
        let builder = Builder::new(&run, &machine.services, options);
        let changes = console.conclude_build(&builder, self.plan(&machine, &run, builder.options.clone()))?;
        let write = |change: &Change| files::write_atomically(&change.file, change.text.as_bytes(), Access::Usual);
        changes.iter().try_for_each(write).map_err(|fault| console.fail(&fault))?;
        console
            .print(changes.iter().map(|change| machine.files.label(&change.file) + "\n").collect::<String>().as_bytes())
    }

    fn plan(&self, machine: &Machine, run: &Run, options: Options) -> Result<Vec<Change>> {
        let found = machine
            .files
            .resolve(&machine.files.absolute(&self.folder))?
            .filter(|found| found.kind == FileKind::Folder);
        let root = &found.ok_or_else(|| fault!(NotAFolder, "there is no folder `{}`", self.folder))?.path;
        let request = Request {
            root,
            paths: &self.paths,
            secrets: self.flags.secrets,
            runtime: self.exec.clone().map(Runtime::Exec).or(self.image.clone().map(Runtime::Image)),
            options,
            ignored_by_git: &|files| git::ignored(root, files),
        };
        let changes = pack::plan(run, &machine.services, &request)?;
        if self.check && !changes.is_empty() {
            let fault = fault!(PackStale, "the package `{}` is stale", self.folder).hint("run `overseal pack`");
            let note = |change: &Change| format!("`{}` is missing or out of date", machine.files.label(&change.file));
            return Err(changes.iter().map(note).fold(fault, |fault, note| fault.note(note)));
        }
        Ok(changes)
    }
}
