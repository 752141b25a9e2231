//! `overseal diff`.

use super::versioned_json;
use crate::cli::console::{Console, Exit, Outcome};
use crate::cli::flags::BuildFlags;
use crate::cli::gitops::ClusterFlags;
use crate::host::Severity;
use crate::ops;
use crate::secrets::SecretMode;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    /// For a pull-request comment
    Markdown,
    Json,
}

#[derive(clap::Args)]
#[command(
    override_usage = "overseal diff [OPTIONS] <A> <B>\n       overseal diff [OPTIONS] --base <REV> [DIR]...",
    after_help = "Exit status: 0 if nothing changed, 1 if something did, and 2 on failure.

Examples:
  overseal diff overlays/staging overlays/prod
  overseal diff --base origin/main --format markdown
  overseal diff --base HEAD --cluster clusters/prod --allow-missing"
)]
pub struct Diff {
    /// Two kustomizations to compare. With --base, the folders to search for clusters and kustomizations [default: .]
    #[arg(value_name = "DIR")]
    targets: Vec<String>,
    /// Compare the working tree with this git revision
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// How the changes are printed
    #[arg(long, default_value = "text")]
    format: Format,
    /// Print decrypted values and the values of Secrets
    #[arg(long)]
    show_secrets: bool,
    /// Also show the labels and annotations that only repeat a chart's version or a checksum
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    flags: BuildFlags,
    #[command(flatten)]
    clusters: ClusterFlags,
}

impl Diff {
    /// The exit status is that of `kubectl diff`.
    pub fn run(self, console: &Console) -> Outcome {
        let has_changes = self.compare(console).map_err(|_| Exit(2))?;
        if has_changes { Err(Exit(1)) } else { Ok(()) }
    }

    fn compare(self, console: &Console) -> Outcome<bool> {
        let request = ops::Diff { show_secrets: self.show_secrets, all: self.all, ..ops::Diff::default() };
        let outcome = match (&self.base, &self.targets[..]) {
            (None, [before, after]) => {
                let (machine, options) = self.flags.prepare(console, SecretMode::Decrypt)?;
                let request = ops::Diff { before: before.clone(), after: after.clone(), ..request };
                ops::diff(&machine.services, &*machine.files, options, &request)
            }
            (None, _) => return Err(console.fail(&fault!(Usage, "`diff` takes two kustomizations, or `--base REV`"))),
            (Some(name), paths) => {
                let folders = [self.clusters.entries(), paths].concat();
                let start = |(settings, options)| {
                    Ok((console.platform.start_with_revision(settings, name, &folders)?, options))
                };
                let started = self.flags.settings(console, SecretMode::Decrypt).and_then(start);
                let ((machine, base), options) = started.map_err(|fault| console.fail(&fault))?;
                let selection = self.clusters.selection(console, &*machine.files, paths)?;
                let request = ops::Diff { base: Some(base), paths: paths.to_vec(), selection, ..request };
                ops::diff(&machine.services, &*machine.files, options, &request)
            }
        };
        let has_failed = outcome.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
        let diff = console.report(outcome)?;
        let text = match self.format {
            Format::Text => diff.to_string(),
            Format::Markdown => diff.markdown(),
            Format::Json => versioned_json(&diff),
        };
        console.print(text.as_bytes())?;
        if has_failed { Err(Exit(2)) } else { Ok(diff.has_changes()) }
    }
}
