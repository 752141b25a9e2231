//! Single values by their path, as `helm --set` takes them.

use base::Result;
use yaml::{Node, Text};

use super::Renderer;
use crate::secrets::placeholder;

/// helm's own limits.
const MAX_INDEX: usize = 65536;
const MAX_STEPS: usize = 30;

pub struct Parameter {
    /// Such as `hosts[0].name`. A backslash takes the meaning from the next character.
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
    /// `--set-file`, with the file's content as the value.
    Content,
}

enum Step {
    Key(String),
    Index(usize),
}

impl Parameter {
    /// The flag for helm. What is secret or may be large is written into `values` instead.
    pub(super) fn apply(&self, renderer: Renderer, values: &mut Node) -> Result<Option<String>> {
        let mut value = self.value.node();
        placeholder::resolve_values(renderer.placeholders, &mut value)?;
        let is_public = value.is_scalar() && !value.secrecy.is_secret();
        let flag = match self.kind {
            ParameterKind::Typed if is_public => "set",
            ParameterKind::String if is_public => "set-string",
            kind => {
                if kind == ParameterKind::String && value.is_scalar() {
                    value = Node::string(value.shared_text(), value.pos).with_secrecy(value.secrecy);
                }
                let steps = steps(&self.name)
                    .ok_or_else(|| fault!(at value.pos, HelmParameter, "`{}` is no path to a value", self.name))?;
                *steps.iter().fold(values, descend) = value;
                return Ok(None);
            }
        };
        Ok(Some(format!("--{flag}={}={}", self.name, escape_commas(value.text()))))
    }
}

fn escape_commas(value: &str) -> String {
    let is_list = value.starts_with('{') && value.ends_with('}');
    if is_list { value.to_owned() } else { value.replace("\\,", ",").replace(',', "\\,") }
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

/// The child at `step`, which is made if need be.
fn descend<'a>(node: &'a mut Node, step: &Step) -> &'a mut Node {
    let pos = node.pos;
    match *step {
        Step::Key(ref key) => node.get_or_insert(key, || Node::null(pos)),
        Step::Index(index) => {
            let padding = std::iter::repeat_n(Node::null(pos), (index + 1).saturating_sub(node.items().len()));
            *node = Node::seq(node.items().iter().cloned().chain(padding), pos);
            let Some(items) = node.items_mut() else { unreachable!("made a list above") };
            &mut items.make_mut()[index]
        }
    }
}

#[cfg(test)]
mod tests {
    use base::Pos;
    use yaml::write_json;

    use super::*;

    #[test]
    fn a_name_leads_through_maps_and_lists() {
        let (mut values, mut json) = (Node::empty_map(Pos::NONE), String::new());
        for name in [r"a\.b.hosts[1].name", r"a\.b.port"] {
            *steps(name).unwrap().iter().fold(&mut values, descend) = Node::string("x", Pos::NONE);
        }
        write_json(&values, &mut json, None).unwrap();
        assert_eq!(json, r#"{"a.b":{"hosts":[null,{"name":"x"}],"port":"x"}}"#);
        assert!(["", "[0]", "a[x]", "a[99999999]", "a[0"].iter().all(|name| steps(name).is_none()));
    }

    #[test]
    fn commas_belong_to_the_value_outside_braces() {
        assert_eq!([r"a,b\,c", "{a,b}"].map(escape_commas), [r"a\,b\,c", "{a,b}"]);
    }
}
