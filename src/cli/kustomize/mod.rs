//! `overseal edit` and `overseal create`.

mod change;
mod flags;

use base::Result;

use super::console::{Console, Outcome};
use super::platform::Settings;
use super::sops;
use crate::kustomize::edit::{Editor, PairsPlace, Writing};
use crate::ops;
use change::Change;

#[derive(clap::Args)]
#[group(skip)]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
pub struct Edit {
    #[command(subcommand)]
    change: Option<Change>,
    #[command(flatten)]
    sops_file: sops::Edit,
}

impl Edit {
    pub fn run(self, console: &Console, as_kustomize: bool) -> Outcome {
        let change = match self.change {
            Some(change) => change,
            None if as_kustomize => {
                return Err(console.fail(&fault!(Usage, "`edit` must be followed by `add`, `set`, `remove` or `fix`")));
            }
            None => return sops::Command::Edit(self.sops_file).run(console),
        };
        let machine = console.start(Settings::default())?;
        let request = ops::Edit {
            writing: if as_kustomize { Writing::AsKustomize } else { Writing::InPlace },
            change: &|editor| change.apply(editor),
            compares_builds: matches!(change, Change::Fix { .. }),
        };
        console.apply(&console.report(ops::edit(&machine.services, &*machine.files, &request))?)
    }
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  overseal create --autodetect --recursive
  overseal create --resources ../base,'extra/*.yaml' --namespace prod")]
pub struct Create {
    /// Files, folders, globs or git URLs for `resources`, separated by commas
    #[arg(long, value_name = "PATHS")]
    resources: Option<String>,
    /// Also list each file of the working folder that holds resources
    #[arg(long)]
    autodetect: bool,
    /// With --autodetect, search the folders below too
    #[arg(long)]
    recursive: bool,
    /// The value of `namespace`
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    namespace: Option<String>,
    /// The value of `namePrefix`
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    nameprefix: Option<String>,
    /// The value of `nameSuffix`
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    namesuffix: Option<String>,
    /// KEY:VALUE pairs for `commonLabels`, separated by commas
    #[arg(long, value_name = "PAIRS")]
    labels: Option<String>,
    /// KEY:VALUE pairs for `commonAnnotations`, separated by commas
    #[arg(long, value_name = "PAIRS")]
    annotations: Option<String>,
}

impl Create {
    pub fn run(self, console: &Console) -> Outcome {
        let machine = console.start(Settings::default())?;
        console.apply(&console.report(ops::create(&machine.services, &*machine.files, &|editor| self.fill(editor)))?)
    }

    fn fill(&self, editor: &mut Editor) -> Result<()> {
        let split = |list: &Option<String>| -> Vec<String> {
            list.iter().filter(|list| !list.is_empty()).flat_map(|list| list.split(',')).map(str::to_owned).collect()
        };
        let detected = if self.autodetect { editor.detect_resources(self.recursive)? } else { Vec::new() };
        editor.set_resources(&split(&self.resources), &detected)?;
        editor.set_text("namespace", flags::text(&self.namespace));
        editor.set_text("namePrefix", flags::text(&self.nameprefix));
        editor.set_text("nameSuffix", flags::text(&self.namesuffix));
        editor.add_pairs(PairsPlace::CommonLabels, &split(&self.labels), true)?;
        editor.add_pairs(PairsPlace::CommonAnnotations, &split(&self.annotations), true)
    }
}
