//! Holds `--help` and the manual against the commands and flags that there are. Nothing is run.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use clap::CommandFactory;
use clap::error::ErrorKind;

use super::Cli;

fn overseal() -> clap::Command {
    Cli::command()
}

fn with_descendants(command: &clap::Command) -> Vec<&clap::Command> {
    let children = command.get_subcommands().filter(|child| !child.is_hide_set());
    [command].into_iter().chain(children.flat_map(with_descendants)).collect()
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
    match overseal().try_get_matches_from(call) {
        Err(error) if error.use_stderr() && !tolerated.contains(&error.kind()) => panic!("{}\n{error}", call.join(" ")),
        _ => {}
    }
}

#[test]
fn every_command_has_examples_that_parse() {
    let overseal = overseal();
    for command in with_descendants(&overseal) {
        let (name, help) = (command.get_name(), command.get_after_help().map(ToString::to_string).unwrap_or_default());
        let examples = help.lines().skip_while(|line| !matches!(*line, "Example:" | "Examples:"));
        let examples: Vec<_> = examples.flat_map(calls).collect();
        assert!(examples.iter().any(|call| call[..2].contains(&name.to_owned())), "`{name}` has no example of its own");
        examples.iter().for_each(|call| assert_parses(call, &[]));
    }
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

/// That takes in the blocks that cannot run in a test, and the commands within sentences.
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
        assert_parses(call, &[ErrorKind::MissingRequiredArgument]);
    }
}

fn flags_of(command: &clap::Command) -> BTreeSet<String> {
    let visible = command.get_arguments().filter(|flag| !flag.is_hide_set());
    let spellings = visible.flat_map(|flag| {
        [flag.get_long().map(|long| format!("--{long}")), flag.get_short().map(|short| format!("-{short}"))]
    });
    spellings.flatten().collect()
}

fn code_words(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2).flat_map(|code| code.split(' '))
}

fn flags_in(text: &str) -> BTreeSet<String> {
    code_words(text).filter(|word| word.starts_with('-')).map(str::to_owned).collect()
}

fn rows(text: &str) -> impl Iterator<Item = Vec<&str>> {
    text.lines().filter(|line| line.starts_with("| `")).map(|row| row.split(" | ").collect())
}

/// A row of a table under "Flags" starts with the flags. Its heading, or else its second cell, names their commands.
#[test]
fn the_reference_gives_each_command_just_the_flags_that_it_has() {
    let (reference, overseal) = (read("docs/reference.md"), overseal());
    let section = |title: &str| reference.split("\n## ").find(|section| section.starts_with(title)).unwrap();
    let mut parts = section("Flags").split("\n### ");
    assert_eq!(flags_in(parts.next().unwrap()), flags_of(&overseal));
    let mut listed = Vec::new();
    for part in parts {
        let heading = part.lines().next().filter(|heading| heading.contains('`'));
        listed.extend(rows(part).map(|cells| (heading.unwrap_or(cells[1]), flags_in(cells[0]))));
    }
    for command in with_descendants(&overseal).into_iter().skip(1) {
        let name = command.get_name();
        let names_it = |text: &str| code_words(text).any(|word| word == name);
        assert!(rows(section("Commands")).any(|cells| names_it(cells[0])), "`{name}` is not among the commands");
        let flags = listed.iter().filter(|(commands, _)| names_it(commands)).flat_map(|(_, flags)| flags.clone());
        assert_eq!(flags.collect::<BTreeSet<_>>(), flags_of(command), "the flags of `{name}`");
    }
}
