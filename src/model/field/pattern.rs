//! The regular expressions of selectors, field paths and image names. Most are plain names, which need no engine.

use base::Result;
use base::regex::Regex;
use ecow::EcoString;

#[derive(Clone, Debug)]
pub struct Pattern(Matcher);

#[derive(Clone, Debug)]
enum Matcher {
    /// No operator but `.`.
    Simple {
        text: EcoString,
        whole: bool,
    },
    Regex(Regex),
}

impl Pattern {
    /// Matches a whole text.
    pub fn whole(pattern: &str) -> Result<Pattern> {
        if Pattern::is_simple(pattern) {
            return Ok(Pattern(Matcher::Simple { text: pattern.into(), whole: true }));
        }
        Pattern::compile(&format!("^(?:{pattern})$"), pattern)
    }

    /// Matches anywhere in a text.
    pub fn anywhere(pattern: &str) -> Result<Pattern> {
        if Pattern::is_simple(pattern) {
            return Ok(Pattern(Matcher::Simple { text: pattern.into(), whole: false }));
        }
        Pattern::compile(pattern, pattern)
    }

    pub fn is_simple(pattern: &str) -> bool {
        pattern.bytes().all(|byte| !matches!(byte, b'$' | b'('..=b'+' | b'?' | b'['..=b'^' | b'{'..=b'}' | 0x80..))
    }

    fn compile(expression: &str, as_written: &str) -> Result<Pattern> {
        match Regex::new(expression) {
            Ok(regex) => Ok(Pattern(Matcher::Regex(regex))),
            Err(error) => bail!(BadPattern, "`{as_written}` is not a valid regular expression: {error}"),
        }
    }

    /// The one text that matches, if there is only one.
    pub fn only_match(&self) -> Option<&str> {
        match &self.0 {
            Matcher::Simple { text, whole: true } if !text.contains('.') => Some(text),
            _ => None,
        }
    }

    pub fn matches(&self, subject: &str) -> bool {
        match &self.0 {
            Matcher::Simple { text, whole: true } => Pattern::strip_simple(text, subject) == Some(""),
            Matcher::Simple { text, whole: false } => {
                text.is_empty()
                    || subject.char_indices().any(|(at, _)| Pattern::strip_simple(text, &subject[at..]).is_some())
            }
            Matcher::Regex(regex) => regex.is_match(subject),
        }
    }

    /// What follows a match of the simple `pattern` at the start of `subject`.
    pub fn strip_simple<'a>(pattern: &str, subject: &'a str) -> Option<&'a str> {
        let mut rest = subject.chars();
        let matched = pattern.bytes().all(|wanted| {
            rest.next().is_some_and(|found| found == char::from(wanted) || (wanted == b'.' && found != '\n'))
        });
        matched.then_some(rest.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    #[test]
    fn a_dot_matches_any_character() {
        let pattern = Pattern::whole("a.c").unwrap();
        assert!(pattern.matches("a.c") && pattern.matches("aéc"));
        assert!(!pattern.matches("a.cd") && !pattern.matches("ac"));
        assert_eq!(pattern.only_match(), None);
        assert!(Pattern::anywhere("b").unwrap().matches("abc"));
    }

    #[test]
    fn reads_literals_as_go_does() {
        assert!(Pattern::whole("{{img}}").unwrap().matches("{{img}}"));
        assert!(Pattern::whole("a{2}").unwrap().matches("aa"));
        assert!(Pattern::whole(r"\Qa+\Eb+").unwrap().matches("a+bb"));
        assert_eq!(Pattern::whole("shop(").unwrap_err().code, base::Code::BadPattern);
    }
}
