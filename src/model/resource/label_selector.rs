//! Kubernetes label selectors, such as `app=web,tier in (a, b),!legacy`.

use base::Result;
use yaml::Node;

#[derive(Clone, Debug, Default)]
pub struct LabelSelector(Vec<(String, Test)>);

#[derive(Clone, Debug)]
enum Test {
    Exists,
    Absent,
    In(Vec<String>),
    NotIn(Vec<String>),
    Above(i64),
    Below(i64),
}

/// Why a selector is malformed.
type Parsed<T> = std::result::Result<T, &'static str>;

impl LabelSelector {
    pub fn parse(text: &str) -> Result<LabelSelector> {
        let tests = if text.trim().is_empty() { Ok(Vec::new()) } else { Scanner(text).requirements() };
        tests.map(LabelSelector).map_err(|why| fault!(BadSelector, "the selector `{text}` is malformed: {why}"))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `labels` is a map of labels or of annotations.
    pub fn matches(&self, labels: Option<&Node>) -> bool {
        self.0.iter().all(|(key, test)| {
            let value = labels.and_then(|labels| labels.get(key)).map(Node::text);
            let is_among = |values: &[String]| value.is_some_and(|value| values.iter().any(|known| known == value));
            let number = || value.and_then(|value| value.parse::<i64>().ok());
            match test {
                Test::Exists => value.is_some(),
                Test::Absent => value.is_none(),
                Test::In(values) => is_among(values),
                Test::NotIn(values) => !is_among(values),
                Test::Above(bound) => number().is_some_and(|number| number > *bound),
                Test::Below(bound) => number().is_some_and(|number| number < *bound),
            }
        })
    }
}

/// The text that is left to read.
struct Scanner<'a>(&'a str);

impl<'a> Scanner<'a> {
    fn eat(&mut self, symbol: &str) -> bool {
        self.0.trim_start().strip_prefix(symbol).inspect(|rest| self.0 = rest).is_some()
    }

    fn word(&mut self) -> &'a str {
        let rest = self.0.trim_start();
        let end = rest.find(|next: char| next.is_whitespace() || "=!(),<>".contains(next)).unwrap_or(rest.len());
        self.0 = &rest[end..];
        &rest[..end]
    }

    fn requirements(mut self) -> Parsed<Vec<(String, Test)>> {
        let mut requirements = vec![self.requirement()?];
        while self.eat(",") {
            requirements.push(self.requirement()?);
        }
        if self.0.trim().is_empty() { Ok(requirements) } else { Err("expected a comma between requirements") }
    }

    fn requirement(&mut self) -> Parsed<(String, Test)> {
        let is_negated = self.eat("!");
        let key = self.word();
        let (prefix, name) = key.split_once('/').map_or((None, key), |(prefix, name)| (Some(prefix), name));
        if name.is_empty() || !is_label_value(name) || !prefix.is_none_or(is_dns_subdomain) {
            return Err("expected a label key such as `app` or `example.com/tier`");
        }
        Ok((key.to_owned(), if is_negated { Test::Absent } else { self.test()? }))
    }

    fn test(&mut self) -> Parsed<Test> {
        Ok(if self.eat("==") || self.eat("=") {
            Test::In(vec![self.value()?])
        } else if self.eat("!=") {
            Test::NotIn(vec![self.value()?])
        } else if self.eat(">") {
            Test::Above(self.number()?)
        } else if self.eat("<") {
            Test::Below(self.number()?)
        } else {
            match self.word() {
                "" => Test::Exists,
                "in" => Test::In(self.values()?),
                "notin" => Test::NotIn(self.values()?),
                _ => return Err("expected `=`, `!=`, `in` or `notin` after a key"),
            }
        })
    }

    fn value(&mut self) -> Parsed<String> {
        let value = Some(self.word()).filter(|value| is_label_value(value));
        value
            .map(str::to_owned)
            .ok_or("a value has at most 63 letters, digits, `-`, `_` and `.`, and none of the last three at an end")
    }

    fn number(&mut self) -> Parsed<i64> {
        self.value()?.parse().map_err(|_| "`<` and `>` need a whole number")
    }

    fn values(&mut self) -> Parsed<Vec<String>> {
        if !self.eat("(") {
            return Err("expected `(` after `in` or `notin`");
        }
        let mut values = vec![self.value()?];
        while self.eat(",") {
            values.push(self.value()?);
        }
        if self.eat(")") { Ok(values) } else { Err("expected `)` after the values") }
    }
}

fn is_label_value(text: &str) -> bool {
    let is_alphanumeric = |letter: char| letter.is_ascii_alphanumeric();
    let has_plain_ends = text.starts_with(is_alphanumeric) && text.ends_with(is_alphanumeric);
    text.is_empty()
        || (text.len() <= 63
            && has_plain_ends
            && text.chars().all(|next| is_alphanumeric(next) || "-_.".contains(next)))
}

/// A lower-case RFC 1123 subdomain.
pub fn is_dns_subdomain(text: &str) -> bool {
    let is_label = |label: &str| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    text.len() <= 253 && text.split('.').all(is_label)
}

#[cfg(test)]
mod tests {
    use base::Pos;

    use super::*;

    fn matches(selector: &str) -> bool {
        let pairs = [("app", "web"), ("example.com/n", "3")].map(|(key, value)| (key, Node::string(value, Pos::NONE)));
        LabelSelector::parse(selector).unwrap().matches(Some(&Node::map(pairs, Pos::NONE)))
    }

    #[test]
    fn every_operator() {
        for selector in ["", "app", "!old", "app==web", "app != db", "old!=x", "app in (db, web),example.com/n>2"] {
            assert!(matches(selector), "{selector}");
        }
        for selector in ["old", "!app", "app=", "app notin (web)", "old in (x)", "example.com/n<3"] {
            assert!(!matches(selector), "{selector}");
        }
    }

    #[test]
    fn malformed_selectors_are_refused() {
        for selector in ["app,", "=web", "app web", "app in web", "app in (a", "app=a/b", "a/b/c", "n>x", "!app=web"] {
            assert_eq!(LabelSelector::parse(selector).unwrap_err().code, base::Code::BadSelector, "{selector}");
        }
    }
}
