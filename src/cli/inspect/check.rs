//! `overseal check`.

use super::progress::Progress;
use super::{json, versioned_json};
use crate::cli::console::{Console, Exit, Outcome};
use crate::cli::flags::BuildFlags;
use crate::host::{Diagnostic, Severity};
use crate::inspect;
use crate::kustomize::build::Builder;
use crate::secrets::SecretMode;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// For code scanning
    Sarif,
}

#[derive(clap::Args)]
#[command(after_help = "Exit status: 1 if there is an error, or with --strict a warning.

Examples:
  overseal check
  overseal check apps clusters --format sarif > overseal.sarif
  overseal check --against kustomize")]
pub struct Check {
    /// Folders to search, or single files
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<String>,
    /// How the report is printed
    #[arg(long, default_value = "text")]
    format: Format,
    /// CustomResourceDefinitions to validate with, beside those that are rendered
    #[arg(long, value_name = "FILE_OR_DIR")]
    schemas: Vec<String>,
    /// Do not look for what an API server would refuse
    #[arg(long, conflicts_with = "schemas")]
    no_validate: bool,
    /// Also compare each output, with SOPS files left encrypted, with that of `PROGRAM build`
    #[arg(long, value_name = "PROGRAM")]
    against: Option<String>,
    /// Quote the lines that differ under --against even where they are a Secret's
    #[arg(long)]
    show_secrets: bool,
    #[command(flatten)]
    flags: BuildFlags,
}

impl Check {
    pub fn run(self, console: &Console) -> Outcome {
        let (machine, options) = self.flags.prepare(console, SecretMode::Redact)?;
        let run = machine.start_run();
        let paths: Vec<String> = self.paths.iter().map(|path| machine.files.absolute(path)).collect();
        let settings = inspect::CheckSettings {
            skips_validation: self.no_validate,
            kube_version: Some(options.helm.kube_version.clone()),
            schemas: self.schemas.iter().map(|path| machine.files.absolute(path)).collect(),
        };

        let bar = Progress::start("Building");
        let checked = inspect::check(
            &Builder::new(&run, &machine.services, options.clone()),
            &paths,
            &settings,
            &|done, total| bar.show(done, total),
        );
        drop(bar);
        let mut report = console.conclude(&run, checked)?;

        if let Some(program) = &self.against {
            report.add(self.compare(console, program, &report.kustomizations)?);
        }
        let text = match self.format {
            Format::Text => report.to_string(),
            Format::Json => versioned_json(&report),
            Format::Sarif => json(&report.sarif()),
        };
        console.print(text.as_bytes())?;
        let fails = report.count(Severity::Error) > 0 || (options.strict && report.count(Severity::Warning) > 0);
        if fails { Err(Exit(1)) } else { Ok(()) }
    }

    #[cfg(feature = "native")]
    fn compare(&self, console: &Console, program: &str, folders: &[String]) -> Outcome<Vec<Diagnostic>> {
        let (machine, options) = &self.flags.prepare_native(console, SecretMode::Redact)?;
        let peer = super::peer::Peer { program, machine, options, show_secrets: self.show_secrets };
        let bar = Progress::start("Comparing");
        let compared = peer.compare_all(folders, &|| bar.advance(folders.len()));
        drop(bar);
        compared.map_err(|fault| console.fail(&fault))
    }

    #[cfg(not(feature = "native"))]
    fn compare(&self, console: &Console, _: &str, _: &[String]) -> Outcome<Vec<Diagnostic>> {
        Err(console.fail(&crate::cli::platform::needs_native("--against")))
    }
}
