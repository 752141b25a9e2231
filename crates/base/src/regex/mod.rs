//! Go's regular expressions. Each is checked by Go's rules, and then rewritten in a plain form that regex-lite runs.

mod class;
mod table;
#[cfg(test)]
mod tests;
mod translate;
mod unicode;

use std::ops::Range;

/// Why a pattern is malformed. The text never quotes the pattern.
pub type Error = &'static str;

const TOO_LARGE: Error = "expression too large";
const MAX_BYTES: usize = 10 << 20;
/// regex-lite keeps the place of each group for each state.
const MAX_STATES_TIMES_GROUPS: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Regex {
    pattern: String,
    engine: regex_lite::Regex,
    /// The number and name of each named group. Go lets groups share a name.
    names: Vec<(usize, String)>,
    size: usize,
}

impl Regex {
    pub fn new(pattern: &str) -> Result<Regex, Error> {
        let translation = translate::translate(pattern)?;
        if translation.size.saturating_mul(translation.groups) > MAX_STATES_TIMES_GROUPS {
            return Err(TOO_LARGE);
        }
        let engine = regex_lite::RegexBuilder::new(&translation.pattern).nest_limit(200).size_limit(MAX_BYTES).build();
        let engine = engine.map_err(|_| TOO_LARGE)?;
        Ok(Regex { pattern: pattern.to_owned(), engine, names: translation.names, size: translation.size })
    }

    /// A search takes time in proportion to this and to the length of the text.
    pub fn size(&self) -> usize {
        self.size
    }

    /// An upper estimate of the bytes that it takes.
    pub fn memory(&self) -> usize {
        let groups = 64 * self.size * self.engine.captures_len();
        self.size.saturating_mul(64 + self.engine.as_str().len()).min(MAX_BYTES) + groups
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.engine.is_match(text)
    }

    pub fn find_all<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        self.engine.find_iter(text).map(|found| found.range())
    }

    pub fn matches<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Match<'a>> {
        self.engine.captures_iter(text).map(|groups| Match { groups, names: &self.names })
    }
}

impl std::fmt::Display for Regex {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.pattern)
    }
}

pub struct Match<'a> {
    groups: regex_lite::Captures<'a>,
    names: &'a [(usize, String)],
}

impl<'a> Match<'a> {
    pub fn range(&self) -> Range<usize> {
        self.groups.get(0).map_or(0..0, |whole| whole.range())
    }

    pub fn group(&self, number: usize) -> Option<&'a str> {
        self.groups.get(number).map(|group| group.as_str())
    }

    /// The pieces of `template`, with each `$1`, `$name` and `${name}` replaced by its group.
    pub fn expand(&self, mut template: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::from_fn(move || {
            let (piece, rest) = match template.find('$') {
                None if template.is_empty() => return None,
                Some(0) => self.reference(&template[1..]),
                dollar => template.split_at(dollar.unwrap_or(template.len())),
            };
            template = rest;
            Some(piece)
        })
    }

    /// What the text after a dollar sign stands for, and the rest of that text.
    fn reference(&self, text: &'a str) -> (&'a str, &'a str) {
        let (inner, close) = text.strip_prefix('{').map_or((text, ""), |inner| (inner, "}"));
        let rest = inner.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
        let name = &inner[..inner.len() - rest.len()];
        let Some(rest) = rest.strip_prefix(close).filter(|_| !name.is_empty()) else {
            return ("$", text.strip_prefix('$').unwrap_or(text));
        };
        let group = match name.parse() {
            Ok(number) if name == "0" || !name.starts_with('0') => self.group(number),
            _ => self.names.iter().filter(|(_, known)| known == name).find_map(|(number, _)| self.group(*number)),
        };
        (group.unwrap_or_default(), rest)
    }
}

/// A pattern that matches `text` itself: Go's `QuoteMeta`.
pub fn escape(text: &str) -> String {
    text.chars().flat_map(|c| r"\.+*?()|[]{}^$".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
