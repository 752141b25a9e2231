//! `overseal diff`.

use crate::ops;
use std::collections::BTreeSet;

use base::{Result, path};

use super::versioned_json;
use crate::cli::console::{Console, Exit, Outcome};
use crate::cli::flags::BuildFlags;
use crate::host::{Files, Run};
use crate::inspect::{self, Pair, Survey};
use crate::kustomize::build::Builder;
use crate::kustomize::config::KUSTOMIZATION_FILE_NAMES;
#[cfg(feature = "native")]
use crate::native::git::Revision;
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
    after_help = "Exit status: 0 no change, 1 a change, 2 a failure.

Examples:
  overseal diff overlays/staging overlays/prod
  overseal diff --base origin/main --format markdown"
)]
pub struct Diff {
    /// Two kustomizations; or with --base, kustomizations and folders to find them in [default: .]
    #[arg(value_name = "DIR")]
    targets: Vec<String>,
    /// Compare the working tree with this git revision
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// How the changes are printed
    #[arg(long, default_value = "text")]
    format: Format,
    /// Print decrypted values and those of Secrets
    #[arg(long)]
    show_secrets: bool,
    #[command(flatten)]
    flags: BuildFlags,
}

impl Diff {
    /// The exit status is that of `kubectl diff`.
    pub fn run(self, console: &Console) -> Outcome {
        let has_changes = self.compare(console).map_err(|_| Exit(2))?;
        if has_changes { Err(Exit(1)) } else { Ok(()) }
    }

    fn compare(&self, console: &Console) -> Outcome<bool> {
        match (&self.base, &self.targets[..]) {
            (None, [before, after]) => {
                let (machine, options) = self.flags.prepare(console, SecretMode::Decrypt)?;
                let pair = Pair {
                    before: Some(ops::target(&*machine.files, before)),
                    after: Some(ops::target(&*machine.files, after)),
                };
                self.report(console, &Builder::new(&machine.start_run(), &machine.services, options), Ok(vec![pair]))
            }
            (None, _) => Err(console.fail(&fault!(Usage, "`diff` takes two kustomizations, or `--base REV`"))),
            #[cfg(not(feature = "native"))]
            (Some(_), _) => Err(console.fail(&crate::cli::platform::needs_native("--base"))),
            #[cfg(feature = "native")]
            (Some(name), targets) => {
                let (machine, options) = self.flags.prepare_native(console, SecretMode::Decrypt)?;
                let mut folders: Vec<String> = targets.iter().map(|folder| machine.files.absolute(folder)).collect();
                folders.extend(folders.is_empty().then(|| machine.files.cwd.clone()));
                let revision =
                    Revision::export(&machine.files, name, &folders[0]).map_err(|fault| console.fail(&fault))?;
                let run = machine.services.start_run(&revision);
                self.report(console, &Builder::new(&run, &machine.services, options), pairs(&run, &revision, &folders))
            }
        }
    }

    fn report(&self, console: &Console, builder: &Builder, pairs: Result<Vec<Pair>>) -> Outcome<bool> {
        let compared = pairs.and_then(|pairs| inspect::diff(builder, &pairs, self.show_secrets));
        let diff = console.conclude_build(builder, compared)?;
        let text = match self.format {
            Format::Text => diff.to_string(),
            Format::Markdown => diff.markdown(),
            Format::Json => versioned_json(&diff),
        };
        console.print(text.as_bytes()).map(|()| diff.has_changes())
    }
}

/// Each kustomization that `folders` stand for, in the revision or in the working tree, with its twin in the other.
#[cfg(feature = "native")]
fn pairs(run: &Run, revision: &Revision, folders: &[String]) -> Result<Vec<Pair>> {
    let mut overlays = BTreeSet::new();
    for folder in folders {
        let folder = revision.inside_repository(folder)?;
        let mut found = overlays_at(run, &folder)?;
        found.extend(
            overlays_at(run, &revision.twin(&folder))?.iter().map(|twin| revision.working_path(twin).to_owned()),
        );
        if found.is_empty() {
            bail!(NoKustomization, "there is no kustomization in or below `{}`", revision.label(&folder));
        }
        overlays.extend(found);
    }
    let present = |folder: String| has_kustomization(run, &folder).then_some(folder);
    Ok(overlays.into_iter().map(|now| Pair { before: present(revision.twin(&now)), after: present(now) }).collect())
}

fn has_kustomization(run: &Run, folder: &str) -> bool {
    KUSTOMIZATION_FILE_NAMES.iter().any(|name| matches!(run.files.resolve(&path::join(folder, name)), Ok(Some(_))))
}

/// `folder` if it has a kustomization, or else those below it that no other uses.
fn overlays_at(run: &Run, folder: &str) -> Result<Vec<String>> {
    if has_kustomization(run, folder) {
        return Ok(vec![folder.to_owned()]);
    } else if run.files.resolve(folder)?.is_none() {
        return Ok(Vec::new());
    }
    let survey = Survey::of(run, &[folder.to_owned()])?;
    Ok(survey.outermost(&survey.buildable()).into_iter().map(str::to_owned).collect())
}
