//! Reads a pattern as Go does, and writes it with no flags and no names, and with every class as plain ranges.

use super::class::{self, Class};
use super::{Error, TOO_LARGE};

const MAX_REPEAT: usize = 1000;
const MAX_TRANSLATED_BYTES: usize = 4 << 20;

#[derive(Default)]
pub struct Translation {
    pub pattern: String,
    pub names: Vec<(usize, String)>,
    pub groups: usize,
    /// About how many states the pattern needs.
    pub size: usize,
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignores_case: bool,
    is_multi_line: bool,
    dot_takes_newline: bool,
    is_lazy: bool,
}

/// A part of the translated pattern.
#[derive(Clone, Copy)]
struct Part {
    start: usize,
    /// The translation's size before the part.
    size_before: usize,
    /// The largest product of nested repeat counts in it.
    repeats: usize,
}

#[derive(Default)]
struct Translator {
    out: Translation,
    flags: Flags,
    /// The open groups, each with the flags outside it.
    groups: Vec<(Part, Flags)>,
    /// What a repetition would repeat, and whether it is a repetition itself.
    last: Option<(Part, bool)>,
}

pub fn translate(mut rest: &str) -> Result<Translation, Error> {
    let mut translator = Translator::default();
    let mut follows_repetition = false;
    while !rest.is_empty() {
        let counts = repetition(&mut rest);
        match counts {
            Some(_) if follows_repetition => return Err("invalid nested repetition operator"),
            Some((least, most)) => translator.repeat(least, most, skip(&mut rest, "?"))?,
            None => translator.item(&mut rest)?,
        }
        follows_repetition = counts.is_some();
        if translator.out.pattern.len() > MAX_TRANSLATED_BYTES {
            return Err(TOO_LARGE);
        }
    }
    if translator.groups.is_empty() { Ok(translator.out) } else { Err("missing closing )") }
}

pub fn skip(rest: &mut &str, prefix: &str) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}

pub fn next(rest: &mut &str) -> Option<char> {
    rest.chars().next().inspect(|first| *rest = &rest[first.len_utf8()..])
}

/// Reads a repetition's least and greatest count. A brace that starts none is a literal.
fn repetition(rest: &mut &str) -> Option<(usize, Option<usize>)> {
    let count = |text: &mut &str| {
        let digits;
        (digits, *text) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        (digits == "0" || !(digits.is_empty() || digits.starts_with('0'))).then(|| digits.parse().unwrap_or(usize::MAX))
    };
    let mut text = *rest;
    let counts = match next(&mut text)? {
        '*' => (0, None),
        '+' => (1, None),
        '?' => (0, Some(1)),
        '{' => {
            let least = count(&mut text)?;
            let most = match skip(&mut text, ",") {
                true if text.starts_with('}') => None,
                true => Some(count(&mut text)?),
                false => Some(least),
            };
            skip(&mut text, "}").then_some((least, most))?
        }
        _ => return None,
    };
    *rest = text;
    Some(counts)
}

impl Translator {
    fn start_part(&mut self) -> Part {
        self.out.size = self.out.size.saturating_add(1);
        Part { start: self.out.pattern.len(), size_before: self.out.size - 1, repeats: 1 }
    }

    fn atom(&mut self, text: &str) {
        self.last = Some((self.start_part(), false));
        self.out.pattern.push_str(text);
    }

    fn class(&mut self, class: Class) {
        self.atom("");
        class.write(&mut self.out.pattern);
    }

    fn literal(&mut self, code: u32) {
        self.class(Class::of(vec![(code, code)], self.flags.ignores_case, false));
    }

    fn end_part(&mut self, part: Part, is_repetition: bool) {
        if let Some((outer, _)) = self.groups.last_mut() {
            outer.repeats = outer.repeats.max(part.repeats);
        }
        self.last = Some((part, is_repetition));
    }

    fn repeat(&mut self, least: usize, most: Option<usize>, is_lazy: bool) -> Result<(), Error> {
        let (part, is_repetition) = self.last.ok_or("missing argument to repetition operator")?;
        let count = most.unwrap_or(least.max(1));
        let repeats = part.repeats.saturating_mul(count);
        if count < least || repeats > MAX_REPEAT {
            return Err("invalid repeat count");
        }
        let Translation { pattern, size, .. } = &mut self.out;
        if is_repetition {
            pattern.insert_str(part.start, "(?:");
            pattern.push(')');
        }
        let most = most.map(|most| most.to_string()).unwrap_or_default();
        pattern.push_str(&format!("{{{least},{most}}}{}", if is_lazy != self.flags.is_lazy { "?" } else { "" }));
        *size = (*size - part.size_before).saturating_mul(count.max(1)).saturating_add(part.size_before + 1);
        self.end_part(Part { repeats: repeats.max(1), ..part }, true);
        Ok(())
    }

    fn item(&mut self, rest: &mut &str) -> Result<(), Error> {
        if let Some(class) = class::named(rest, self.flags.ignores_case)? {
            self.class(class);
            return Ok(());
        }
        match next(rest).unwrap_or_default() {
            '(' => self.open_group(rest)?,
            ')' => {
                let (part, outer) = self.groups.pop().ok_or("unexpected )")?;
                self.out.pattern.push(')');
                self.flags = outer;
                self.end_part(part, false);
            }
            '|' => {
                self.atom("|");
                self.last = None;
            }
            '^' => self.atom(if self.flags.is_multi_line { "(?m:^)" } else { r"\A" }),
            '$' => self.atom(if self.flags.is_multi_line { "(?m:$)" } else { r"\z" }),
            '.' => self.atom(if self.flags.dot_takes_newline { "(?s:.)" } else { "." }),
            '[' => self.class(class::bracketed(rest, self.flags.ignores_case)?),
            '\\' if skip(rest, "A") => self.atom(r"\A"),
            '\\' if skip(rest, "z") => self.atom(r"\z"),
            // In a group, since regex-lite reads `\b{` as the start of a special boundary.
            '\\' if skip(rest, "b") => self.atom(r"(?:\b)"),
            '\\' if skip(rest, "B") => self.atom(r"\B"),
            '\\' if skip(rest, "Q") => {
                let quoted;
                (quoted, *rest) = rest.split_once(r"\E").unwrap_or((rest, ""));
                for character in quoted.chars() {
                    self.literal(character.into());
                }
            }
            '\\' => self.literal(class::escaped(rest)?),
            other => self.literal(other.into()),
        }
        Ok(())
    }

    fn open_group(&mut self, rest: &mut &str) -> Result<(), Error> {
        let outer = self.flags;
        let mut captures = true;
        if !rest.starts_with("?<=") && !rest.starts_with("?<!") && (skip(rest, "?P<") || skip(rest, "?<")) {
            let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            let (name, after) =
                rest.split_once('>').filter(|(name, _)| is_name(name)).ok_or("invalid named capture")?;
            self.out.names.push((self.out.groups + 1, name.to_owned()));
            *rest = after;
        } else if skip(rest, "?") {
            captures = false;
            if self.read_flags(rest)? == ')' {
                return Ok(());
            }
        }
        let part = self.start_part();
        self.groups.push((part, outer));
        self.out.groups += usize::from(captures);
        self.out.pattern.push_str(if captures { "(" } else { "(?:" });
        self.last = None;
        Ok(())
    }

    /// Returns the colon or parenthesis that ends the flags.
    fn read_flags(&mut self, rest: &mut &str) -> Result<char, Error> {
        let mut sets = true;
        loop {
            match next(rest) {
                Some('i') => self.flags.ignores_case = sets,
                Some('m') => self.flags.is_multi_line = sets,
                Some('s') => self.flags.dot_takes_newline = sets,
                Some('U') => self.flags.is_lazy = sets,
                Some('-') if sets && !rest.starts_with([':', ')']) => sets = false,
                Some(end @ (':' | ')')) => return Ok(end),
                _ => return Err("invalid or unsupported Perl syntax; Go has no look-ahead or look-behind"),
            }
        }
    }
}
