//! Single values by their path, as `helm --set` takes them.

use base::{Pos, Result};
use yaml::{Node, Tag, Text, Value};

use super::tree;

/// helm's own limits.
const MAX_INDEX: usize = 65536;
const MAX_STEPS: usize = 30;

pub struct Parameter {
    /// Such as `hosts[0].name`. A backslash escapes the next character.
    pub name: String,
    /// One value, commas included, unless it is a list in braces. It may be secret or hold placeholders.
    pub value: Text,
    pub kind: ParameterKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ParameterKind {
    /// `--set`: whole numbers, booleans and null have their types.
    Typed,
    /// `--set-string`.
    String,
    /// `--set-file` and `--set-literal`: the text as it is.
    Content,
}

enum Step {
    Key(String),
    Index(usize),
}

/// A template gets a whole number from a parameter as an integer, and any number from a file as a float. The former is
/// the one scalar in normal form that has no tag.
pub fn is_integer(node: &Node) -> bool {
    matches!(node.value(), Value::Scalar { tag: Tag::Untyped, .. })
}

impl Parameter {
    pub(super) fn parse_value(&self) -> Result<Node> {
        let Text { text, pos, .. } = &self.value;
        let malformed = |cause| fault!(at * pos, HelmParameter, "the value of `{}` {cause}", self.name);
        if self.kind == ParameterKind::Content {
            return Ok(Node::string(text.clone(), *pos).with_secrecy(self.value.secrecy));
        }
        let list = match text.strip_prefix('{') {
            Some(rest) => Some(rest.strip_suffix('}').ok_or_else(|| malformed("starts a list, but does not end it"))?),
            None => None,
        };
        let (mut items, mut item, mut rest) = (Vec::new(), String::new(), list.unwrap_or(text).chars());
        while let Some(character) = rest.next() {
            match character {
                '\\' => item.extend(rest.next()),
                ',' if list.is_some() => items.push(self.scalar(&std::mem::take(&mut item))),
                '}' if list.is_some() => return Err(malformed("goes on after the `}` that ends its list")),
                _ => item.push(character),
            }
        }
        let last = self.scalar(&item);
        Ok(if list.is_some() { Node::seq(items.into_iter().chain([last]), *pos) } else { last })
    }

    fn scalar(&self, text: &str) -> Node {
        let (pos, word) = (self.value.pos, text.to_ascii_lowercase());
        let node = match (word.as_str(), text.parse::<i64>()) {
            _ if self.kind == ParameterKind::String => Node::string(text, pos),
            ("true" | "false", _) => Node::tagged(word, Tag::Bool, pos),
            ("null", _) => Node::tagged(word, Tag::Null, pos),
            (_, Ok(whole)) if text == "0" || !text.starts_with('0') => {
                Node::tagged(whole.to_string(), Tag::Untyped, pos)
            }
            _ => Node::string(text, pos),
        };
        node.with_secrecy(self.value.secrecy)
    }

    /// The place in `values` that the name leads to, which is made if need be.
    pub(super) fn place<'a>(&self, values: &'a mut Node) -> Result<&'a mut Node> {
        let pos = self.value.pos;
        let steps = steps(&self.name)
            .ok_or_else(|| fault!(at pos, HelmParameter, "`{}` is not a path to a value", self.name))?;
        Ok(steps.iter().fold(values, |node, step| descend(node, step, pos)))
    }
}

fn steps(name: &str) -> Option<Vec<Step>> {
    let (mut steps, mut key, mut rest) = (Vec::new(), String::new(), name.chars());
    loop {
        let next = rest.next();
        if matches!(next, None | Some('.' | '[')) && !key.is_empty() {
            steps.push(Step::Key(std::mem::take(&mut key)));
        }
        match next {
            None => break,
            Some('.') => {}
            Some('[') => {
                let (index, after) = rest.as_str().split_once(']')?;
                steps.push(Step::Index(index.parse().ok().filter(|index| *index <= MAX_INDEX)?));
                rest = after.chars();
            }
            Some('\\') => key.push(rest.next()?),
            Some(character) => key.push(character),
        }
    }
    (matches!(steps.first()?, Step::Key(_)) && steps.len() <= MAX_STEPS).then_some(steps)
}

fn descend<'a>(node: &'a mut Node, step: &Step, pos: Pos) -> &'a mut Node {
    match *step {
        Step::Key(ref key) => tree::slot(node, key),
        Step::Index(index) => {
            if !node.is_seq() {
                *node = Node::seq([], pos);
            }
            let Some(items) = node.items_mut() else { unreachable!("made a list above") };
            items.extend(std::iter::repeat_n(
                Node::tagged("null", Tag::Null, pos),
                (index + 1).saturating_sub(items.len()),
            ));
            &mut items.make_mut()[index]
        }
    }
}

#[cfg(test)]
mod tests {
    use yaml::write_json;

    use super::*;

    fn applied(settings: &[(&str, &str)]) -> Result<String> {
        let (mut values, mut json) = (Node::empty_map(Pos::NONE), String::new());
        for (name, value) in settings {
            let value = Text { text: (*value).into(), ..Text::default() };
            let parameter = Parameter { name: (*name).into(), value, kind: ParameterKind::Typed };
            *parameter.place(&mut values)? = parameter.parse_value()?;
        }
        write_json(&values, &mut json, None).map(|()| json)
    }

    #[test]
    fn a_name_leads_through_maps_and_lists() {
        let json = applied(&[(r"a\.b.port", "80"), (r"a\.b.hosts[1].name", "x")]).unwrap();
        assert_eq!(json, r#"{"a.b":{"hosts":[null,{"name":"x"}],"port":80}}"#);
        assert!(["", "[0]", "a[x]", "a[99999999]", "a[0"].iter().all(|name| steps(name).is_none()));
    }

    #[test]
    fn commas_belong_to_the_value_outside_braces() {
        let json = applied(&[("a", r"x,y\,z"), ("b", r"{TRUE,null,007,1.5,x\,y}")]).unwrap();
        assert_eq!(json, r#"{"a":"x,y,z","b":[true,null,"007","1.5","x,y"]}"#);
        assert!(applied(&[("a", "{x")]).is_err());
    }
}
