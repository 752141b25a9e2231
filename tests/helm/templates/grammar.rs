//! Makes templates and values from grammar.txt, which describes its own format.

use std::collections::HashMap;

use crate::support::dice::Dice;
use crate::support::project_path;

/// From this depth on, only a rule's first choices are taken.
const MAX_DEPTH: usize = 6;
const TYPES: [&str; 7] = ["A", "S", "I", "N", "B", "L", "M"];

pub struct Grammar(HashMap<String, Rule>);

struct Rule {
    choices: Vec<String>,
    shallow: usize,
}

impl Grammar {
    pub fn load() -> Grammar {
        let text = std::fs::read_to_string(project_path("tests/helm/templates/grammar.txt")).unwrap();
        let rules = text.split("\n@").skip(1).map(|rule| {
            let (head, body) = rule.split_once('\n').unwrap();
            let (name, shallow) = head.split_once(' ').unwrap();
            let choices = body.lines().filter(|line| !line.is_empty()).flat_map(|line| line.split(" ¦ "));
            let choices = choices.map(|choice| choice.replace('∅', "").replace('⏎', "\n")).collect();
            (name.to_owned(), Rule { choices, shallow: shallow.parse().unwrap() })
        });
        Grammar(rules.collect())
    }

    pub fn values(&self, seed: u64) -> String {
        self.expand("VALUES", 2, &mut Dice::new(!seed))
    }

    /// Some templates get a slip of the keyboard beside a sign, to try the parser.
    pub fn template(&self, seed: u64) -> String {
        let dice = &mut Dice::new(seed);
        let mut text = self.expand("BODY", 0, dice);
        if dice.chance(8) {
            let signs: Vec<usize> = text.match_indices(|c| "{}()$.|=\"".contains(c)).map(|(at, _)| at).collect();
            let at = dice.pick(&signs);
            text.replace_range(
                at..at + dice.below(2),
                dice.pick(&["", " ", "-", ".", ",", "|", "$", "(", ")", "\n", ":"]),
            );
        }
        text
    }

    fn expand(&self, name: &str, depth: usize, dice: &mut Dice) -> String {
        let name = if TYPES.contains(&name) && dice.chance(1) { dice.pick(&TYPES) } else { name };
        let Rule { choices, shallow } = &self.0[name];
        // The variables of a template start with plain values.
        let count = if depth >= MAX_DEPTH || depth == 1 && TYPES.contains(&name) { *shallow } else { usize::MAX };
        let mut pieces = choices[dice.below(count.min(choices.len()))].split('«');
        let mut text = pieces.next().unwrap().to_owned();
        for (inner, after) in pieces.map(|piece| piece.split_once('»').unwrap()) {
            text += &(self.expand(inner, depth + 1, dice) + after);
        }
        text
    }
}
