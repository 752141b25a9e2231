//! `overseal check`.

use base::Code;

use super::progress::Progress;
use super::{json, versioned_json};
use crate::cli::console::{Console, Exit, Outcome};
use crate::cli::flags::BuildFlags;
use crate::cli::gitops::ClusterFlags;
use crate::host::{Diagnostic, Severity};
use crate::inspect;
use crate::ops;
use crate::secrets::SecretMode;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

#[derive(clap::Args)]
#[command(after_help = "Exit status: 1 if there is an error, or with --strict a warning.

Examples:
  overseal check
  overseal check apps clusters --format sarif > overseal.sarif
  overseal check --against kustomize
  overseal check --cluster clusters/prod --schemas crds
  overseal check --explain stale-reference")]
pub struct Check {
    /// Folders to search, or single files
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<String>,
    /// How the report is printed
    #[arg(long, default_value = "text")]
    format: Format,
    /// Validate with these CustomResourceDefinitions as well as the rendered ones; repeatable
    #[arg(long, value_name = "FILE_OR_DIR")]
    schemas: Vec<String>,
    /// Do not validate resources against the rules of the Kubernetes API server
    #[arg(long, conflicts_with = "schemas")]
    no_validate: bool,
    /// Explain an error or warning code and how to fix it; `all` explains every code
    #[arg(long, value_name = "CODE")]
    explain: Option<String>,
    /// Also compare each output, with SOPS files left encrypted, with that of `PROGRAM build`
    #[arg(long, value_name = "PROGRAM")]
    against: Option<String>,
    /// With --against, quote the lines that differ even if they hold a Secret's values
    #[arg(long)]
    show_secrets: bool,
    #[command(flatten)]
    flags: BuildFlags,
    #[command(flatten)]
    clusters: ClusterFlags,
}

impl Check {
    pub fn run(self, console: &Console) -> Outcome {
        if let Some(name) = &self.explain {
            let text = match name.as_str() {
                "all" => inspect::codes_page(),
                _ => inspect::explain_code(
                    Code::named(name).map_err(|fault| console.fail(&fault.hint("`--explain all` lists the codes")))?,
                ),
            };
            return console.print(text.as_bytes());
        }
        let (machine, options) = self.flags.prepare(console, SecretMode::Redact)?;
        let selection = self.clusters.clone().selection(console, &*machine.files, &self.paths)?;
        let (paths, schemas) = (self.paths.clone(), self.schemas.clone());
        let request = ops::Check { paths, selection, schemas, validate: Some(!self.no_validate) };

        let bar = Progress::start("Building");
        let checked = ops::check(&machine.services, &*machine.files, options.clone(), &request, &|done, total| {
            bar.show(done, total)
        });
        drop(bar);
        let mut report = console.report(checked)?;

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
        let other = super::against::OtherProgram { program, machine, options, show_secrets: self.show_secrets };
        let bar = Progress::start("Comparing");
        let compared = other.compare_all(folders, &|| bar.advance(folders.len()));
        drop(bar);
        compared.map_err(|fault| console.fail(&fault))
    }

    #[cfg(not(feature = "native"))]
    fn compare(&self, console: &Console, _: &str, _: &[String]) -> Outcome<Vec<Diagnostic>> {
        Err(console.fail(&crate::cli::platform::needs_native("--against")))
    }
}
