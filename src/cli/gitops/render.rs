//! `overseal render`.

use crate::cli::console::{Console, Outcome};
use crate::cli::flags::BuildFlags;
use crate::cli::output::Destination;
use crate::gitops::{self, Request, SourceOverride, Workspace};
use crate::host::Files;
use crate::kustomize::build::Builder;
use crate::secrets::SecretMode;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  overseal render application.yaml --source https://github.com/org/values=.
  overseal render clusters/prod/apps.yaml --with clusters/prod/flux-system/gotk-sync.yaml
  overseal render clusters/prod/*.yaml --name apps --source GitRepository/flux-system=.")]
pub struct Render {
    /// Files whose Applications and Kustomizations are rendered
    #[arg(value_name = "FILE", required = true)]
    files: Vec<String>,
    /// A file with sources, ConfigMaps or Secrets that they name; repeatable
    #[arg(long, value_name = "FILE")]
    with: Vec<String>,
    /// Render only the object of this name; repeatable
    #[arg(long, value_name = "NAME")]
    name: Vec<String>,
    /// Use a local folder for a repository, or for the Flux source KIND/NAME; repeatable
    #[arg(long, value_name = "URL=DIR")]
    source: Vec<String>,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    flags: BuildFlags,
}

impl Render {
    pub fn run(self, console: &Console) -> Outcome {
        let (machine, mut options) = self.flags.prepare(console, SecretMode::Decrypt)?;
        options.helm.prefers_program = true;
        let absolute = |files: &[String]| files.iter().map(|file| machine.files.absolute(file)).collect();
        // The value is not quoted, as a URL may hold a password.
        let stand_in = |flag: &String| match flag.split_once('=') {
            Some((source, folder)) => {
                Ok(SourceOverride { source: source.to_owned(), folder: machine.files.absolute(folder) })
            }
            None => Err(console.fail(&fault!(BadFlag, "`--source` takes `URL=DIR` or `KIND/NAME=DIR`"))),
        };
        let request = Request {
            files: absolute(&self.files),
            supporting_files: absolute(&self.with),
            names: self.name,
            overrides: self.source.iter().map(stand_in).collect::<Outcome<_>>()?,
        };
        let workspace = Workspace::new(&machine.files);
        let run = machine.services.start_run(&workspace);
        let builder = Builder::new(&run, &machine.services, options);
        self.destination.deliver(console, &builder, gitops::render(&builder, &workspace, &request))
    }
}
