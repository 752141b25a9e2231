//! Flux's dialect of the shell's `${...}` expressions.

use base::{Fault, Result};

use crate::host::go_pattern;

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
    Expander { rest: text, lookup, depth: 0 }.text_until(&[], true)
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

    fn text_until(&mut self, ends: &[char], has_escapes: bool) -> Result<String> {
        let mut text = String::new();
        while let Some(next) = self.rest.chars().next().filter(|next| !ends.contains(next)) {
            if has_escapes && self.take("$$") {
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
            _ => return Ok((self.text_until(&['}'], false)?, None)),
        };
        let first = self.text_until(&[separator, '}'], true)?;
        let has_second = self.take(&separator.to_string());
        if separator == '/' && !has_second {
            return Err(fault!(Substitution, "a replacement needs its second slash")
                .hint("write `${NAME/OLD/}` to remove `OLD`"));
        }
        Ok((first, has_second.then(|| self.text_until(&['}'], true)).transpose()?))
    }
}

fn with_escape_hint(fault: Fault) -> Fault {
    fault.hint("`$${` stands for a literal `${`")
}

fn apply(operator: &str, value: &str, first: &str, second: Option<&str>) -> String {
    let (initial, others) = value.split_at(value.ceil_char_boundary(1));
    let reversed = |text: &str| text.chars().rev().collect::<String>();
    let without_end = |is_longest| without_start(&reversed(value), &reversed(first), is_longest).map(reversed);
    let replacement = second.unwrap_or_default();
    let changed = match operator {
        "^" => Some(initial.to_uppercase() + others),
        "^^" => Some(value.to_uppercase()),
        "," => Some(initial.to_lowercase() + others),
        ",," => Some(value.to_lowercase()),
        ":" => substring(value, first, second),
        "#" | "##" => without_start(value, first, operator == "##").map(str::to_owned),
        // Flux reverses the pattern as it is written, so a class such as `[0-9]` matches nothing here.
        "%" | "%%" => without_end(operator == "%%"),
        "/" => Some(value.replacen(first, replacement, 1)),
        "//" => Some(value.replace(first, replacement)),
        "/#" => value.strip_prefix(first).map(|tail| format!("{replacement}{tail}")),
        "/%" => value.strip_suffix(first).map(|head| format!("{head}{replacement}")),
        _ => None,
    };
    changed.unwrap_or_else(|| value.to_owned())
}

/// `value` without the shortest or longest start that matches. A slash is a character like any other.
fn without_start<'v>(value: &'v str, pattern: &str, is_longest: bool) -> Option<&'v str> {
    let (pattern, subject) = (go_pattern(pattern).replace('/', "\0"), value.replace('/', "\0"));
    let mut ends =
        (1..=value.len()).filter(|&end| subject.get(..end).is_some_and(|it| fast_glob::glob_match(&pattern, it)));
    Some(&value[if is_longest { ends.next_back() } else { ends.next() }?..])
}

/// Counts bytes. A negative start counts from the end.
fn substring(value: &str, start: &str, length: Option<&str>) -> Option<String> {
    let length = length.map_or(Some(usize::MAX), |length| length.parse().ok())?;
    let start: isize = start.parse().ok()?;
    let start = usize::try_from(start).unwrap_or_else(|_| value.len().saturating_add_signed(start)).min(value.len());
    Some(String::from_utf8_lossy(&value.as_bytes()[start..start.saturating_add(length).min(value.len())]).into_owned())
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
            ("${v:${no:=-3}} ${no:=a$$b} ${v%.[a-z]}", "b.d a$$b a/b.c/b.d"),
            ("${v:2} ${v:2:3} ${v:20}", "b.c/b.d b.c "),
            ("${v#*/} ${v##*/} ${v%.*} ${v%%.*} ${v#x}", "b.c/b.d b.d a/b.c/b a/b a/b.c/b.d"),
            (r"${v/b/x} ${v//\//-} ${v/#a/x} ${v/%d/x} ${v//b/}", "a/x.c/b.d a-b.c-b.d x/b.c/b.d a/b.c/b.x a/.c/.d"),
        ] {
            assert_eq!(expanded(text).unwrap(), expected);
        }
    }

    #[test]
    fn refuses_what_flux_refuses() {
        for text in ["${no}", "${v-d}", "${a.b}", "${v", "${}", "${v:=x", "${#v:1}", "${v/a}", &"${v:=".repeat(10_000)]
        {
            assert!(expanded(text).is_err(), "{text}");
        }
    }
}
