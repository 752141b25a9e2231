//! Env files as ksops reads them, which is by the rules of the Go library godotenv and not by kustomize's.

use std::collections::BTreeMap;

use base::{MAX_FILE_BYTES, Result};
use zeroize::Zeroizing;

pub type Variables = BTreeMap<String, Zeroizing<String>>;

/// The variables of `text`; of a repeated name, the last. A fault gives the line and quotes nothing.
pub fn parse_godotenv(text: &str) -> Result<Variables> {
    let text = Zeroizing::new(text.replace("\r\n", "\n"));
    let mut parser = Parser { rest: &text, variables: Variables::new(), expanded_bytes: 0 };
    while parser.find_statement() {
        let start = text.len() - parser.rest.len();
        parser.statement().map_err(|why| {
            fault!(DotenvSyntax, "line {} of this env file {why}", text[..start].matches('\n').count() + 1)
        })?;
    }
    Ok(parser.variables)
}

/// What is wrong with a line.
type Parsed<T> = std::result::Result<T, &'static str>;

struct Parser<'a> {
    rest: &'a str,
    variables: Variables,
    expanded_bytes: usize,
}

fn is_space(letter: char) -> bool {
    matches!(letter, ' ' | '\t' | '\r' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{a0}')
}

impl<'a> Parser<'a> {
    /// Skips white space and comments. False at the end of the text.
    fn find_statement(&mut self) -> bool {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with('#') {
            self.rest = self.rest.split_once('\n').map_or("", |(_, below)| below.trim_start());
        }
        !self.rest.is_empty()
    }

    fn statement(&mut self) -> Parsed<()> {
        let name = self.name()?;
        let value = match self.rest.chars().next() {
            Some('\'') => Zeroizing::new(self.quoted('\'')?.to_owned()),
            Some('"') => {
                let unescaped = unescape(self.quoted('"')?);
                self.expand(&unescaped)?
            }
            _ => {
                let bare = self.bare();
                self.expand(bare)?
            }
        };
        self.variables.insert(name.to_owned(), value);
        Ok(())
    }

    fn name(&mut self) -> Parsed<&'a str> {
        let line = self.rest.strip_prefix("export").filter(|rest| rest.starts_with(is_space)).unwrap_or(self.rest);
        let after =
            line.trim_start_matches(|next: char| next.is_alphanumeric() || "_.".contains(next) || is_space(next));
        let Some(value) = after.strip_prefix(['=', ':']) else {
            return Err("does not start with `NAME=`, where a name has letters, digits, `_` and `.`");
        };
        self.rest = value.trim_start_matches(is_space);
        Ok(line[..line.len() - after.len()].trim())
    }

    fn bare(&mut self) -> &'a str {
        let line;
        (line, self.rest) = self.rest.split_at(self.rest.find(['\n', '\r']).unwrap_or(self.rest.len()));
        let mut before_hashes = line.rmatch_indices('#').map(|(index, _)| &line[..index]);
        before_hashes.find(|before| before.ends_with(is_space)).unwrap_or(line).trim_matches(is_space)
    }

    /// May span lines. All quotes at the value's ends are dropped, even an escaped one.
    fn quoted(&mut self, quote: char) -> Parsed<&'a str> {
        let text = self.rest;
        let mut quotes = text.match_indices(quote).skip(1).map(|(index, _)| index);
        let end = quotes.find(|&index| !text[..index].ends_with('\\')).ok_or("opens a quote that is never closed")?;
        self.rest = &text[end + 1..];
        Ok(text[..end].trim_matches(quote))
    }

    /// Replaces `$NAME` and `${NAME}` with an earlier value, or with nothing.
    fn expand(&mut self, mut text: &str) -> Parsed<Zeroizing<String>> {
        let mut expanded = Zeroizing::new(String::with_capacity(text.len()));
        while let Some((before, after)) = text.split_once('$') {
            text = after;
            if let Some(before) = before.strip_suffix('\\') {
                expanded.extend([before, "$"]);
                continue;
            }
            let inside = after.strip_prefix('(').unwrap_or(after);
            let inside = inside.strip_prefix('{').unwrap_or(inside);
            let tail = inside.trim_start_matches(|next| matches!(next, 'A'..='Z' | '0'..='9' | '_'));
            let name = &inside[..inside.len() - tail.len()];
            if name.is_empty() {
                expanded.extend([before, "$"]);
                continue;
            }
            let value = self.variables.get(name).map_or("", |value| value.as_str());
            self.expanded_bytes += value.len();
            if self.expanded_bytes > MAX_FILE_BYTES {
                return Err("expands to more than the limit of 256 MiB");
            }
            expanded.extend([before, value]);
            text = tail.strip_prefix('}').unwrap_or(tail);
        }
        expanded.push_str(text);
        Ok(expanded)
    }
}

/// `\$` is left for the expansion.
fn unescape(text: &str) -> Zeroizing<String> {
    let mut unescaped = Zeroizing::new(String::with_capacity(text.len()));
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        unescaped.push(match letters.next_if(|&next| letter == '\\' && next != '$') {
            Some('n') => '\n',
            Some('r') => '\r',
            escaped => escaped.unwrap_or(letter),
        });
    }
    unescaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_comments_and_references() {
        let cases = [
            ("export  V = a b ", "a b"),
            ("# c\r\n\r\nV: yaml\r\n", "yaml"),
            ("V=a #b #c", "a #b"),
            ("V=a#b", "a#b"),
            ("V=#b", "#b"),
            ("V=", ""),
            ("V=1\nV=2", "2"),
            ("A=x\nV='$A\\n' # c", "$A\\n"),
            ("A=x\nV=\"$A\\n${A}y \\$A \\\"q\\\" \\\\n\"", "x\nxy $A \"q\" \\n"),
            ("V=\"two\nlines\"", "two\nlines"),
            ("V=$LATER.$lower.${}.$\nLATER=x", ".$lower.${}.$"),
        ];
        for (text, expected) in cases {
            assert_eq!(parse_godotenv(text).unwrap()["V"].as_str(), expected, "{text}");
        }
    }

    #[test]
    fn a_fault_gives_the_line_and_none_of_its_text() {
        for text in ["A=1\nhunter2\n", "A=1\nhunter-2=x", "A=1\nB=\"hunter2\n"] {
            let fault = parse_godotenv(text).unwrap_err();
            assert!(fault.message.starts_with("line 2 ") && !fault.message.contains("hunter"), "{}", fault.message);
        }
    }

    #[test]
    fn expansion_is_limited() {
        let text = format!("A={}\n{}", "x".repeat(1 << 20), "B=$A\n".repeat(300));
        assert!(parse_godotenv(&text).unwrap_err().message.contains("256 MiB"));
    }
}
