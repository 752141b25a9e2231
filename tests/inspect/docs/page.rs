//! Reads the code blocks of a page as steps.

use std::ops::Range;

use serde::Deserialize;

use crate::support::project_path;

/// All that excuses a block from being run. `build` is for one that builds, installs or tests Overseal itself.
const REASONS: [&str; 3] = ["build", "cluster", "internet"];

pub enum Action {
    /// Shell commands that must all succeed.
    Script,
    /// One command, which may fail. Its standard error is shown too.
    Prompt,
    JavaScript,
    Save(String),
}

pub struct Step {
    pub action: Action,
    pub code: String,
    /// Where the page shows the output.
    pub shown: Option<Range<usize>>,
}

struct Block<'a> {
    info: &'a str,
    body: Range<usize>,
}

fn lines(text: &str, range: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
    text[range.clone()].split_inclusive('\n').scan(range.start, |next, line| {
        *next += line.len();
        Some((*next - line.len(), line))
    })
}

fn blocks(text: &str) -> Vec<Block<'_>> {
    let (mut blocks, mut lines) = (Vec::new(), lines(text, 0..text.len()));
    while let Some((start, line)) = lines.next() {
        if line.trim_start_matches([' ', '>']).starts_with("```") || line.trim_start().starts_with("~~~") {
            let info = line.trim_start_matches('`');
            let fence = &line[..line.len() - info.len()];
            assert!(!fence.is_empty(), "a block must open with backticks at the margin: {line}");
            let (end, _) = lines.find(|(_, line)| line.trim_end() == fence).expect("a block is never closed");
            blocks.push(Block { info: info.trim(), body: start + line.len()..end });
        }
    }
    blocks
}

pub fn steps(name: &str, text: &str) -> Vec<Step> {
    let (mut steps, mut blocks) = (Vec::new(), blocks(text).into_iter().peekable());
    while let Some(Block { info, body }) = blocks.next() {
        let code = text[body.clone()].to_owned();
        match info {
            "sh" | "js" => {
                let action = if info == "sh" { Action::Script } else { Action::JavaScript };
                let shown = blocks.next_if(|next| next.info == "text").map(|next| next.body);
                steps.push(Step { action, code, shown });
            }
            "console" => steps.extend(prompts(text, body)),
            "yaml" => {
                for document in serde_yaml::Deserializer::from_str(&code) {
                    serde_yaml::Value::deserialize(document).expect(&code);
                }
                let path = code.lines().next().and_then(|first| first.strip_prefix("# "));
                let path = path.filter(|path| path.ends_with(".yaml")).map(str::to_owned);
                steps.extend(path.map(|path| Step { action: Action::Save(path), code, shown: None }));
            }
            "json" => drop(serde_json::from_str::<serde_json::Value>(&code).expect(&code)),
            "rust" => {
                let api = std::fs::read_to_string(project_path("src/ops/project.rs")).unwrap();
                assert!(api.contains(&format!("include_str!(\"../../{name}\")")), "rustdoc does not run this:\n{code}");
            }
            _ => {
                let is_excused = info.strip_prefix("sh not-run:").is_some_and(|reason| REASONS.contains(&reason));
                assert!(is_excused, "a `{info}` block is neither run nor marked with one of {REASONS:?}:\n{code}");
            }
        }
    }
    steps
}

fn prompts(text: &str, body: Range<usize>) -> Vec<Step> {
    assert!(text[body.clone()].starts_with("$ "), "a console block must start with a command");
    let commands: Vec<_> = lines(text, body.clone()).filter(|(_, line)| line.starts_with("$ ")).collect();
    let ends = commands.iter().skip(1).map(|(start, _)| *start).chain([body.end]);
    let step = |((start, line), end): (&(usize, &str), usize)| Step {
        action: Action::Prompt,
        code: line[2..].to_owned(),
        shown: Some(start + line.len()..end),
    };
    commands.iter().zip(ends).map(step).collect()
}
