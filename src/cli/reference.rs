//! Writes the section "Flags" of docs/reference.md from the commands' definitions, and fails if it is stale.
//!
//! `OVERSEAL_UPDATE_DOCS=1 cargo test --lib reference` rewrites it.

use std::fmt::Write;

use clap::{Arg, Command, CommandFactory};

use super::Cli;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference.md");
const TITLE: &str = "\n## Flags\n";
const INTRODUCTION: &str = "
This section is generated from the definitions that `--help` prints, so do not edit it. After you change a flag, or to
settle a merge conflict here, run `OVERSEAL_UPDATE_DOCS=1 cargo test --lib reference`.

Every command takes this flag:
";

/// Flags that several commands list under one heading of their help.
struct Group<'a> {
    heading: &'a str,
    commands: Vec<&'a str>,
    rows: Vec<String>,
}

/// Each command below `parent`, with its full name.
fn commands<'a>(parent: &'a Command, prefix: &str) -> Vec<(String, &'a Command)> {
    let mut all = Vec::new();
    for command in parent.get_subcommands().filter(|command| !command.is_hide_set() && command.get_name() != "help") {
        let name = format!("{prefix}{}", command.get_name());
        all.push((name.clone(), command));
        all.extend(commands(command, &format!("{name} ")));
    }
    all
}

/// Positional arguments come first.
fn arguments(command: &Command) -> impl Iterator<Item = &Arg> {
    let flags = command.get_arguments().filter(|flag| !flag.is_positional());
    command
        .get_positionals()
        .chain(flags)
        .filter(|it| !it.is_hide_set() && !it.is_global_set() && it.get_id() != "help")
}

/// Help text as a Markdown sentence.
fn sentence(help: impl ToString) -> String {
    let help = help.to_string().replace('\n', " ");
    let help = match help.split_once(" [default: ") {
        Some((start, default)) if default.contains(' ') => {
            format!("{start}. Default: {}", default.trim_end_matches(']'))
        }
        Some((start, default)) => format!("{start}. Default: `{}`", default.trim_end_matches(']')),
        None => help,
    };
    let escape = |(index, part): (usize, &str)| match index % 2 {
        0 => part.replace('<', "\\<").replace('*', "\\*"),
        _ => part.to_owned(),
    };
    help.split('`').enumerate().map(escape).collect::<Vec<_>>().join("`").trim_end_matches('.').to_owned() + "."
}

/// A line for each value where any is explained, and otherwise one sentence.
fn choices(argument: &Arg) -> Vec<String> {
    let values = argument.get_possible_values();
    let names = values.iter().filter(|value| !value.is_hide_set()).map(|value| (value.get_name(), value.get_help()));
    if values.is_empty() {
        Vec::new()
    } else if names.clone().all(|(_, help)| help.is_none()) {
        vec![format!("One of `{}`.", names.map(|(name, _)| name).collect::<Vec<_>>().join("`, `"))]
    } else {
        let meaning = |help| format!(": {}", sentence(help));
        names.map(|(name, help)| format!("<br>`{name}`{}", help.map(meaning).unwrap_or_default())).collect()
    }
}

fn row(argument: &Arg) -> String {
    let mut sentences = Vec::from_iter(argument.get_help().map(sentence));
    if argument.get_num_args().is_some_and(|count| count.min_values() > 0) {
        sentences.extend(argument.get_default_values().iter().map(|it| format!("Default: `{}`.", it.display())));
        sentences.extend(choices(argument));
    }
    sentences.extend(argument.get_env().map(|name| format!("`{}` sets it too.", name.display())));
    let short = argument.get_short().filter(|_| argument.get_long().is_some()).map(|short| format!("`-{short}`, "));
    let cells = [format!("{}`{argument}`", short.unwrap_or_default()), sentences.join(" ").replace(" <br>", "<br>")];
    format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
}

fn table(rows: &[String]) -> String {
    if rows.is_empty() { String::new() } else { format!("\n| Argument | Meaning |\n| --- | --- |\n{}", rows.concat()) }
}

/// A group has the rows of its first command.
fn groups<'a>(commands: &'a [(String, &Command)]) -> Vec<Group<'a>> {
    let mut groups: Vec<Group> = Vec::new();
    for (name, command) in commands {
        let mut headings: Vec<&str> = arguments(command).filter_map(Arg::get_help_heading).collect();
        headings.dedup();
        for heading in headings {
            let rows: Vec<_> =
                arguments(command).filter(|it| it.get_help_heading() == Some(heading)).map(row).collect();
            match groups.iter_mut().find(|group| group.heading == heading) {
                Some(group) if group.commands.contains(&name.as_str()) => {}
                Some(group) => group.commands.push(name),
                None => groups.push(Group { heading, commands: vec![name], rows }),
            }
        }
    }
    groups.retain(|group| group.commands.len() > 1 && !group.rows.is_empty());
    groups
}

fn link(heading: &str) -> String {
    let anchor = heading.to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && c != '-', "");
    format!("[{heading}](#flags-{anchor})")
}

fn section() -> String {
    let mut overseal = Cli::command();
    overseal.build();
    let global: Vec<_> =
        overseal.get_arguments().filter(|it| it.is_global_set() && !it.is_hide_set()).map(row).collect();
    let mut text = INTRODUCTION.to_owned() + &table(&global);

    let commands = commands(&overseal, "");
    let groups = groups(&commands);
    for (name, command) in &commands {
        let shared: Vec<_> = groups.iter().filter(|group| group.commands.contains(&name.as_str())).collect();
        let is_own = |row: &String| !shared.iter().any(|group| group.rows.contains(row));
        let rows: Vec<_> = arguments(command).map(row).filter(is_own).collect();
        let about = command.get_about().map(sentence).unwrap_or_default();
        write!(text, "\n### `{name}`\n\n{about}\n{}", table(&rows)).unwrap();
        if !shared.is_empty() {
            let links: Vec<_> = shared.iter().map(|group| link(group.heading)).collect();
            let own: Vec<_> = arguments(command).map(|argument| format!("`{argument}`")).collect();
            let spellings = shared.iter().flat_map(|group| &group.rows).filter_map(|row| row.split(" | ").next());
            let lacking = spellings.filter(|cell| !own.iter().any(|flag| cell.ends_with(flag)));
            let except: String = lacking.map(|cell| format!(", but not {}", cell.trim_start_matches("| "))).collect();
            write!(text, "\nMore flags: {}{except}.\n", links.join(", ")).unwrap();
        }
    }
    for Group { heading, commands, rows } in &groups {
        let commands = commands.join("`, `");
        write!(text, "\n### Flags: {heading}\n\nThese are taken by `{commands}`.\n{}", table(rows)).unwrap();
    }
    text
}

#[test]
fn the_reference_of_flags_is_up_to_date() {
    let page = std::fs::read_to_string(FILE).unwrap();
    let (before, rest) = page.split_once(TITLE).unwrap();
    let after = rest.find("\n## ").map_or("", |end| &rest[end..]);
    let expected = [before, TITLE, &section(), after].concat();
    if std::env::var_os("OVERSEAL_UPDATE_DOCS").is_some() {
        std::fs::write(FILE, expected).unwrap();
    } else {
        assert!(page == expected, "docs/reference.md is stale; run OVERSEAL_UPDATE_DOCS=1 cargo test --lib reference");
    }
}

#[test]
fn the_reference_lists_every_command() {
    let page = std::fs::read_to_string(FILE).unwrap();
    let overview = page.split_once(TITLE).unwrap().0;
    let listed: Vec<_> = overview.split('`').skip(1).step_by(2).flat_map(|code| code.split(' ')).collect();
    for command in Cli::command().get_subcommands().filter(|command| !command.is_hide_set()) {
        assert!(listed.contains(&command.get_name()), "`{}` is not in the table of commands", command.get_name());
    }
}
