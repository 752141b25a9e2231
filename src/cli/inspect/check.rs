//! `overseal check`.

use crate::host::Files;
use indicatif::{ProgressBar, ProgressStyle};

use super::peer::Peer;
use super::{json, versioned_json};
use crate::cli::console::{Console, Exit, Outcome};
use crate::cli::flags::BuildFlags;
use crate::host::Severity;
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

        let bar = progress_bar("Building");
        let checked = inspect::check(
            &Builder::new(&run, &machine.services, options.clone()),
            &paths,
            &settings,
            &|done, total| {
                bar.set_length(total as u64);
                bar.set_position(done as u64);
            },
        );
        bar.finish_and_clear();
        let mut report = console.conclude(&run, checked)?;

        if let Some(program) = &self.against {
            let peer = Peer { program, machine: &machine, options: &options, show_secrets: self.show_secrets };
            let bar = progress_bar("Comparing");
            bar.set_length(report.kustomizations.len() as u64);
            let compared = peer.compare_all(&report.kustomizations, &|| bar.inc(1));
            bar.finish_and_clear();
            report.add(console.conclude(&run, compared)?);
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
}

/// It draws on standard error, and only if that is a terminal.
fn progress_bar(activity: &'static str) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{msg} [{bar:30}] {pos}/{len}").unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(0).with_style(style.progress_chars("=> ")).with_message(activity)
}
