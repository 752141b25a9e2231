//! Checks that the command lines in `--help` and in the manual parse. None of them is run.

use std::fs;
use std::path::Path;

use clap::CommandFactory;
use clap::error::ErrorKind;

use super::Cli;

fn with_descendants(command: &clap::Command, depth: usize) -> Vec<&clap::Command> {
    let children = command.get_subcommands().filter(|child| depth > 0 && !child.is_hide_set());
    [command].into_iter().chain(children.flat_map(|child| with_descendants(child, depth - 1))).collect()
}

/// The words of each call of `overseal` in a line of shell.
fn calls(line: &str) -> Vec<Vec<String>> {
    if !line.contains("overseal ") {
        return Vec::new();
    }
    let spaced = line.replace("<(overseal", "| overseal");
    let spaced = if spaced == line { line } else { spaced.trim_end_matches(')') };
    let words = shell_words::split(spaced).unwrap_or_else(|error| panic!("{line}: {error}"));
    let is_prefix = |word: &&String| *word == "npx" || word.contains('=');
    let is_redirection = |word: &&String| word.trim_start_matches('2').starts_with(['<', '>']);
    let commands = words.split(|word| matches!(word.as_str(), "|" | "&&" | "||" | ";"));
    commands
        .map(|words| words.iter().skip_while(is_prefix).take_while(|word| !is_redirection(word)).cloned().collect())
        .filter(|words: &Vec<String>| words.first().is_some_and(|program| program == "overseal"))
        .collect()
}

#[track_caller]
fn assert_parses(call: &[String], tolerated: &[ErrorKind]) {
    match Cli::command().try_get_matches_from(call) {
        Err(error) if error.use_stderr() && !tolerated.contains(&error.kind()) => panic!("{}\n{error}", call.join(" ")),
        _ => {}
    }
}

#[test]
fn every_command_has_examples_that_parse() {
    let mut overseal = Cli::command().disable_help_subcommand(true);
    overseal.build();
    // The commands below `edit add` and its kin share their parent's examples.
    for command in with_descendants(&overseal, 2) {
        let (name, help) = (command.get_name(), command.get_after_help().map(ToString::to_string).unwrap_or_default());
        let examples = help.lines().skip_while(|line| !matches!(*line, "Example:" | "Examples:"));
        let examples: Vec<_> = examples.flat_map(calls).collect();
        assert!(
            examples.iter().any(|call| call.iter().take(3).any(|word| word == name)),
            "`{name}` has no example of its own"
        );
        examples.iter().for_each(|call| assert_parses(call, &[]));
    }
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

/// This includes the blocks that cannot run in a test, and the commands within sentences.
#[test]
fn every_command_line_in_the_manual_parses() {
    let docs = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md")).chain(["README.md".into()]);
    let (mut in_blocks, mut in_prose) = (Vec::new(), Vec::new());
    for page in pages.map(read) {
        let (page, mut prose) = (page.replace("\\\n", ""), String::new());
        let mut lines = page.lines();
        while let Some(line) = lines.next() {
            let info = line.trim_start_matches('`');
            let fence = &line[..line.len() - info.len()];
            if fence.len() < 3 {
                prose.extend([line, " "]);
                continue;
            }
            for line in lines.by_ref().take_while(|line| *line != fence) {
                match info.split(' ').next() {
                    Some("sh") => in_blocks.extend(calls(line)),
                    Some("console") => in_blocks.extend(line.strip_prefix("$ ").into_iter().flat_map(calls)),
                    _ => {}
                }
            }
        }
        in_prose.extend(prose.split('`').skip(1).step_by(2).flat_map(calls));
    }
    assert!(!in_blocks.is_empty() && !in_prose.is_empty());
    in_blocks.iter().for_each(|call| assert_parses(call, &[]));
    // A sentence may name a command without its arguments.
    for call in in_prose.iter().filter(|call| call[1] != "COMMAND") {
        assert_parses(call, &[ErrorKind::MissingRequiredArgument, ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand]);
    }
}
