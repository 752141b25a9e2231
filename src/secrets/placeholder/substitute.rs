//! Puts values in the place of placeholders.

use base::{Code, Fault, Pos, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use yaml::{Node, REDACTED, Secrecy};

use super::modifier::{Datum, Modifier};
use super::rules::Rules;
use super::syntax::{self, Placeholder};
use super::{Resolver, store};
use crate::secrets::SecretMode;

pub struct Substitution<'a> {
    pub resolver: Resolver<'a>,
    pub secrets: &'a store::Found,
    pub rules: &'a Rules<'a>,
}

impl Substitution<'_> {
    /// One pass: what a value holds is never taken for a placeholder.
    pub fn apply(&self, root: &mut Node) -> Result<()> {
        self.walk(root, self.rules.is_textual)
    }

    fn walk(&self, node: &mut Node, is_textual: bool) -> Result<()> {
        if node.is_scalar() {
            return self.replace(node, is_textual);
        }
        for item in node.items_mut().into_iter().flat_map(|items| items.make_mut()) {
            self.walk(item, is_textual)?;
        }
        let Some(entries) = node.entries_mut() else { return Ok(()) };
        for mut entry in std::mem::take(entries) {
            let holds_text = entry.value.is_map() && matches!(entry.key.text(), "labels" | "annotations");
            match self.walk(&mut entry.value, is_textual || holds_text) {
                Err(fault)
                    if fault.code == Code::PlaceholderKey && self.rules.removes_missing && entry.value.is_scalar() => {}
                outcome => outcome.map(|()| entries.push(entry))?,
            }
        }
        Ok(())
    }

    fn replace(&self, scalar: &mut Node, is_textual: bool) -> Result<()> {
        let decoded = self.rules.decoded(scalar);
        let text = decoded.as_deref().unwrap_or(scalar.text());
        let (mut result, mut copied, mut secrecy) = (Vec::new(), 0, scalar.secrecy);
        for placeholder in syntax::find(text, scalar, self.rules) {
            let placeholder = placeholder?;
            let unresolved = |fault: Fault| match fault.pos {
                Pos::NONE => fault.at(scalar.pos).note(format!("the placeholder is for {placeholder}")),
                _ => fault.note_at(scalar.pos, format!("the placeholder for {placeholder} needs this file")),
            };
            let (datum, mark) = self.value_of(&placeholder).map_err(unresolved)?;
            secrecy = self.resolver.secrets.run.ledger.join(secrecy, mark);
            match datum {
                Datum::Typed(mut value) if placeholder.range.len() == text.len() && !is_textual => {
                    value.for_each_scalar_mut(&mut |leaf| (leaf.pos, leaf.secrecy) = (scalar.pos, secrecy));
                    *scalar = value.with_pos(scalar.pos);
                    return Ok(());
                }
                Datum::Typed(value) if !value.is_scalar() && !is_textual => {
                    let fault = fault!(PlaceholderType, "a map or list cannot stand inside other text");
                    return Err(unresolved(
                        fault.hint("pick a field with `| jsonPath {.NAME}`, or take its JSON with `| jsonPath {}`"),
                    ));
                }
                _ => result.extend([&text.as_bytes()[copied..placeholder.range.start], &datum.into_bytes()?].concat()),
            }
            copied = placeholder.range.end;
        }
        if copied == 0 {
            return Ok(());
        }
        result.extend(&text.as_bytes()[copied..]);
        let result = if decoded.is_some() { Ok(BASE64_STANDARD.encode(result)) } else { String::from_utf8(result) };
        let result = result.map_err(|_| {
            fault!(at scalar.pos, PlaceholderType, "a placeholder here gives bytes that are not text")
                .hint("end it with `| base64encode`")
        })?;
        *scalar = Node::string(result, scalar.pos).with_secrecy(secrecy);
        Ok(())
    }

    fn value_of(&self, placeholder: &Placeholder) -> Result<(Datum, Secrecy)> {
        if self.resolver.secrets.mode == SecretMode::Redact {
            let marker = Datum::Bytes(REDACTED.into());
            let datum = match placeholder.modifiers.last() {
                Some(encode @ Modifier::Base64Encode) => encode.apply(marker)?,
                _ => marker,
            };
            return Ok((datum, Secrecy::CLEAR));
        }
        let held = store::get(self.resolver, self.secrets, placeholder)?;
        let typed = held.data.get(&placeholder.key).filter(|value| !value.is_null()).map(Datum::of);
        let binary = || held.binary.iter().find(|(key, _)| *key == placeholder.key);
        let Some(value) = typed.or_else(|| Some(Datum::Bytes(binary()?.1.to_vec()))) else {
            let (path, key) = (&placeholder.secret.path, placeholder.shown_key());
            let with_values =
                held.data.entries().iter().filter(|entry| !entry.value.is_null()).map(|entry| entry.key.text());
            return Err(Fault::new(Code::PlaceholderKey, format!("the secret `{path}` has no key `{key}`"))
                .suggest(key, with_values.chain(held.binary.iter().map(|(key, _)| key.as_str()))));
        };
        let datum = placeholder.modifiers.iter().try_fold(value, |datum, modifier| modifier.apply(datum))?;
        Ok((datum, held.secrecy))
    }
}
