//! Flux's dialect of the shell's `${...}` expressions.

use base::{Fault, Result};

use crate::gitops::glob;

const MAX_NESTING: usize = 32;

/// Each stands before those that it starts with.
const OPERATORS: [&str; 18] =
    [":=", ":-", ":?", ":+", ":", "=", "^^", "^", ",,", ",", "##", "#", "%%", "%", "//", "/#", "/%", "/"];

type Lookup<'a> = &'a mut dyn FnMut(&str) -> Option<String>;

pub fn is_name(text: &str) -> bool {
    !text.is_empty() && !text.starts_with(|c: char| c.is_ascii_digit()) && text.chars().all(is_name_character)
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// `$NAME` without braces stays as it is, and `$$` becomes `$`. A fault may quote `text`, but no variable's value.
pub fn expand(text: &str, lookup: Lookup) -> Result<String> {
    Expander { rest: text, lookup, depth: 0 }.text_until(&[])
}

struct Expander<'a, 'l> {
    rest: &'a str,
    lookup: Lookup<'l>,
    depth: usize,
}

impl Expander<'_, '_> {
    fn take(&mut self, sign: &str) -> bool {
        self.rest.strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn text_until(&mut self, ends: &[char]) -> Result<String> {
        let mut text = String::new();
        while let Some(next) = self.rest.chars().next().filter(|next| !ends.contains(next)) {
            if self.take("$$") {
                text.push('$');
            } else if self.take("${") {
                text.push_str(&self.expression()?);
            } else if ends.contains(&'/') && self.take("\\/") {
                text.push('/');
            } else {
                text.push(next);
                self.rest = &self.rest[next.len_utf8()..];
            }
        }
        Ok(text)
    }

    /// Reads what follows a `${`.
    fn expression(&mut self) -> Result<String> {
        if self.depth == MAX_NESTING {
            bail!(Limit, "expressions nest deeper than the limit of {MAX_NESTING} levels");
        }
        let wants_length = self.take("#");
        let name;
        (name, self.rest) = self.rest.split_at(self.rest.find(|c| !is_name_character(c)).unwrap_or(self.rest.len()));
        let operator = OPERATORS.into_iter().find(|sign| !wants_length && self.take(sign)).unwrap_or_default();
        self.depth += 1;
        let (first, second) = self.arguments(operator)?;
        self.depth -= 1;
        if name.is_empty() || !self.take("}") {
            return Err(with_escape_hint(fault!(
                Substitution,
                "the expression that starts with `${{{name}` is malformed"
            )));
        }
        match ((self.lookup)(name), operator) {
            (value, ":=" | ":-" | ":?" | ":+" | "=") => Ok(value.filter(|value| !value.is_empty()).unwrap_or(first)),
            (Some(value), _) if wants_length => Ok(value.len().to_string()),
            (Some(value), _) => Ok(apply(operator, &value, &first, second.as_deref())),
            (None, _) => {
                let fault = fault!(Substitution, "the variable `{name}` is not set");
                Err(with_escape_hint(fault.hint(format!("set it under `postBuild`, or write `${{{name}:=DEFAULT}}`"))))
            }
        }
    }

    fn arguments(&mut self, operator: &str) -> Result<(String, Option<String>)> {
        let separator = match operator {
            "" | "^" | "^^" | "," | ",," => return Ok((String::new(), None)),
            ":" => ':',
            "/" | "//" | "/#" | "/%" => '/',
            _ => return Ok((self.text_until(&['}'])?, None)),
        };
        let first = self.text_until(&[separator, '}'])?;
        let has_second = self.take(&separator.to_string());
        Ok((first, has_second.then(|| self.text_until(&['}'])).transpose()?))
    }
}

fn with_escape_hint(fault: Fault) -> Fault {
    fault.hint("`$${` stands for a literal `${`")
}

fn apply(operator: &str, value: &str, first: &str, second: Option<&str>) -> String {
    let (initial, others) = value.split_at(value.ceil_char_boundary(1));
    let splits = || (0..=value.len()).filter_map(|index| value.split_at_checked(index));
    let heads = || splits().filter(|(head, _)| glob::matches_text(first, head)).map(|(_, tail)| tail);
    let tails = || splits().filter(|(_, tail)| glob::matches_text(first, tail)).map(|(head, _)| head);
    let replacement = second.unwrap_or_default();
    let changed = match operator {
        "^" => Some(initial.to_uppercase() + others),
        "^^" => Some(value.to_uppercase()),
        "," => Some(initial.to_lowercase() + others),
        ",," => Some(value.to_lowercase()),
        ":" => substring(value, first, second),
        "#" => heads().next().map(str::to_owned),
        "##" => heads().next_back().map(str::to_owned),
        "%" => tails().next_back().map(str::to_owned),
        "%%" => tails().next().map(str::to_owned),
        "/" => Some(value.replacen(first, replacement, 1)),
        "//" => Some(value.replace(first, replacement)),
        "/#" => value.strip_prefix(first).map(|tail| format!("{replacement}{tail}")),
        "/%" => value.strip_suffix(first).map(|head| format!("{head}{replacement}")),
        _ => None,
    };
    changed.unwrap_or_else(|| value.to_owned())
}

fn substring(value: &str, start: &str, length: Option<&str>) -> Option<String> {
    let length = length.map_or(Some(usize::MAX), |length| length.parse().ok())?;
    Some(value.chars().skip(start.parse().ok()?).take(length).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(text: &str) -> Result<String> {
        let values = [("v", "a/b.c/b.d"), ("up", "ÉTÉ"), ("empty", "")];
        expand(text, &mut |name| values.iter().find(|(known, _)| *known == name).map(|(_, value)| (*value).to_owned()))
    }

    #[test]
    fn expands_every_form() {
        for (text, expected) in [
            ("$v ${v} $${v} $$$", "$v a/b.c/b.d ${v} $$"),
            ("${no:=x} ${empty:-y} ${empty=z} ${no:+w} ${no:=${up}-1} ${v:?x}", "x y z w ÉTÉ-1 a/b.c/b.d"),
            ("${#v} ${v^} ${v^^} ${up,} ${up,,} ${empty^}", "9 A/b.c/b.d A/B.C/B.D éTÉ été "),
            ("${v:2} ${v:2:3} ${v:20}", "b.c/b.d b.c "),
            ("${v#*/} ${v##*/} ${v%.*} ${v%%.*} ${v#x}", "b.c/b.d b.d a/b.c/b a/b a/b.c/b.d"),
            (r"${v/b/x} ${v//\//-} ${v/#a/x} ${v/%d/x} ${v//b/}", "a/x.c/b.d a-b.c-b.d x/b.c/b.d a/b.c/b.x a/.c/.d"),
        ] {
            assert_eq!(expanded(text).unwrap(), expected);
        }
    }

    #[test]
    fn refuses_what_flux_refuses() {
        for text in ["${no}", "${v-d}", "${a.b}", "${v", "${}", "${v:=x", "${#v:1}", &"${v:=".repeat(10_000)] {
            assert!(expanded(text).is_err(), "{text}");
        }
    }
}
