//! Finds placeholders in a text.

use std::fmt;
use std::ops::Range;

use base::{Fault, Pos, Result};
use yaml::Node;

use super::modifier::Modifier;
use super::rules::{IGNORE, Rules};
use super::store::Lookup;

pub const OPENING: &str = "<path:";

pub struct Placeholder {
    /// Its bytes in the text, brackets included.
    pub range: Range<usize>,
    /// The scalar that holds it.
    pub pos: Pos,
    pub secret: Lookup,
    pub key: String,
    pub modifiers: Vec<Modifier>,
    /// A `<KEY>` in decrypted text may be part of a password, so no message shows it.
    pub hides_key: bool,
}

impl Placeholder {
    pub fn shown_key(&self) -> &str {
        if self.hides_key { "<secret>" } else { &self.key }
    }
}

impl fmt::Display for Placeholder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}#{}`", self.secret.path, self.shown_key())
    }
}

/// The placeholders in `text`, which is the text of `holder` or decoded from it.
pub fn find(text: &str, holder: &Node, rules: &Rules) -> Vec<Result<Placeholder>> {
    let mut found = Vec::new();
    for start in memchr::memchr_iter(b'<', text.as_bytes()) {
        let rest = &text[start + 1..];
        let is_inline = rest.trim_start_matches(' ').starts_with(&OPENING[1..]);
        let is_data = |known: &String| holder.secrecy.is_secret() && text[start..].starts_with(known.as_str());
        if (!is_inline && rules.annotated.is_none()) || rules.lookalikes.is_some_and(|known| known.iter().any(is_data))
        {
            continue;
        }
        let end = rest.find(|c| c == '>' || c == '<' || (c == '\n' && !is_inline));
        match end.filter(|&end| rest.as_bytes()[end] == b'>') {
            Some(end) => found.push(
                parse(&rest[..end], start..start + end + 2, holder, rules).map_err(|fault| explained(fault, holder)),
            ),
            None if is_inline => found.push(Err(explained(malformed("has no closing `>`"), holder))),
            None => {}
        }
    }
    found
}

/// The parts of `text` that [`find`] could take for a placeholder, or for a malformed one.
pub fn lookalikes(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices('<').filter_map(|(start, _)| {
        let rest = &text[start..];
        match rest[1..].find(['<', '>']).map(|end| &rest[..end + 2]) {
            Some(closed) if closed.ends_with('>') => Some(closed),
            open => Some(open.unwrap_or(rest)).filter(|open| open.contains(&OPENING[1..])),
        }
    })
}

fn parse(inside: &str, range: Range<usize>, holder: &Node, rules: &Rules) -> Result<Placeholder> {
    let is_secret = holder.secrecy.is_secret();
    let mut parts = inside.split('|').map(str::trim);
    let target = parts.next().unwrap_or_default();
    let (secret, key, hides_key) = match (target.strip_prefix(&OPENING[1..]), &rules.annotated) {
        (None, Some(annotated)) => (annotated.clone(), target, is_secret),
        (inline, _) => {
            let fields: Vec<&str> = inline.unwrap_or_default().split('#').map(str::trim).collect();
            if !(2..=3).contains(&fields.len()) || fields.contains(&"") {
                let fault = malformed("is neither `<path:PATH#KEY>` nor `<path:PATH#KEY#VERSION>`");
                return Err(if is_secret { fault } else { fault.note(format!("it reads `<{target}>`")) });
            }
            let version = fields.get(2).map(|version| (*version).to_owned());
            (Lookup { path: fields[0].to_owned(), version, kv_version: rules.kv_version, key: None }, fields[1], false)
        }
    };
    let modifiers = parts.map(|written| Modifier::parse(written, is_secret)).collect::<Result<_>>()?;
    Ok(Placeholder { range, pos: holder.pos, secret, key: key.to_owned(), modifiers, hides_key })
}

fn malformed(problem: &str) -> Fault {
    fault!(PlaceholderSyntax, "a placeholder here {problem}")
}

fn explained(fault: Fault, holder: &Node) -> Fault {
    fault.at(holder.pos).hint(format!("if this is not a placeholder, annotate the resource with `{IGNORE}: \"true\"`"))
}
