//! Under the name `kustomize`: its order of arguments, and its version.

use std::ffi::OsString;

use clap::CommandFactory;

use crate::cli::console::{Console, Outcome};
use crate::cli::{Cli, parse};
use crate::kustomize::VERSION;

const MISSING_COMMANDS: [(&str, &str); 2] = [
    ("localize", "`overseal vendor` copies remote sources into the repository"),
    ("cfg", "`overseal explain` and `overseal list` show what a build holds"),
];

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum VersionFormat {
    Json,
    Yaml,
}

pub fn run(console: &mut Console, words: &[OsString]) -> Outcome {
    let mut words = words.to_vec();
    if let Some(index) = command_index(&words) {
        words[1..=index].rotate_right(1);
    }
    if let Some((name, hint)) = MISSING_COMMANDS.iter().find(|(name, _)| words.get(1).is_some_and(|it| it == name)) {
        return Err(console.fail(&fault!(Usage, "`kustomize {name}` is not supported").hint(*hint)));
    }
    parse::<Cli>(console, &words)?.run(console, true)
}

/// kustomize takes a command's flags before the command too, which is how helmfile passes them.
fn command_index(words: &[OsString]) -> Option<usize> {
    let mut index = 1;
    while let Some(flag) = words.get(index)?.to_str()?.strip_prefix('-') {
        index += if takes_next_word(flag) { 2 } else { 1 };
    }
    Some(index)
}

/// `flag` lacks its first dash.
fn takes_next_word(flag: &str) -> bool {
    let is_named = |known: &&clap::Arg| match flag.strip_prefix('-') {
        Some(long) => known.get_long() == Some(long),
        None => known.get_short().is_some_and(|short| flag.chars().eq([short])),
    };
    let mut cli = Cli::command();
    cli.build();
    let commands = ["build", "create"].into_iter().filter_map(|name| cli.find_subcommand(name)).chain([&cli]);
    let known = commands.flat_map(clap::Command::get_arguments).find(is_named);
    known.is_some_and(|known| known.get_action().takes_values() && !known.is_require_equals_set())
}

/// Callers such as Argo CD read the version to learn which flags there are.
pub fn version(is_short: bool, format: Option<VersionFormat>) -> String {
    let unknown = ["gitCommit", "buildDate", "goOs", "goArch", "goVersion"].map(|field| (field, "unknown"));
    let fields = [("version", VERSION)].into_iter().chain(unknown);
    match format {
        None if is_short => format!("{{{VERSION}  }}\n"),
        None => format!("{VERSION}\n"),
        Some(VersionFormat::Yaml) => {
            fields.map(|(field, value)| format!("{field}: {value}\n")).collect::<String>() + "\n"
        }
        Some(VersionFormat::Json) => {
            let lines: Vec<String> = fields.map(|(field, value)| format!("  \"{field}\": \"{value}\"")).collect();
            format!("{{\n{}\n}}\n", lines.join(",\n"))
        }
    }
}
