//! What dotenv and INI share: every value is text, and nested metadata has keys such as `age__list_0__map_enc`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use base::{Pos, Result};
use yaml::{Node, Value};

use crate::sops::metadata;
use crate::sops::tree::{Content, Field, Leaf, Member};

const MAP_STEP: &str = "__map_";
const LIST_STEP: &str = "__list_";

/// More steps than any of sops's own keys has.
const MAX_STEPS: usize = 16;

pub fn flatten(metadata: &Node, prefix: &str) -> Vec<Member> {
    fn add(node: &Node, key: String, lines: &mut Vec<Member>) {
        for entry in node.entries() {
            add(&entry.value, format!("{key}{MAP_STEP}{}", entry.key.text()), lines);
        }
        for (index, item) in node.items().iter().enumerate() {
            add(item, format!("{key}{LIST_STEP}{index}"), lines);
        }
        if let Value::Scalar { text, .. } = node.value() {
            lines.push(Member::field(key, Pos::NONE, Content::text(text.clone()), Pos::NONE));
        }
    }
    let mut lines = Vec::new();
    metadata.entries().iter().for_each(|entry| add(&entry.value, format!("{prefix}{}", entry.key.text()), &mut lines));
    lines
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step<'a> {
    Index(usize),
    Key(&'a str),
}

/// The part of the metadata below some steps.
#[derive(Default)]
struct Branch<'a> {
    line: Option<&'a Field>,
    pos: Pos,
    below: BTreeMap<Step<'a>, Branch<'a>>,
}

pub fn unflatten<'a>(lines: impl Iterator<Item = &'a Field>, prefix: &str) -> Node {
    let mut root = Branch::default();
    for line in lines {
        let key = line.key.strip_prefix(prefix).unwrap_or(&line.key);
        let steps = key.split(MAP_STEP).flat_map(|part| {
            let (name, indexes) = part.split_once(LIST_STEP).unwrap_or((part, ""));
            let indexes = indexes.split(LIST_STEP).filter_map(|index| index.parse().ok().map(Step::Index));
            std::iter::once(Step::Key(name)).chain(indexes)
        });
        let end = steps.take(MAX_STEPS).fold(&mut root, |branch, step| {
            branch.pos = branch.pos.or(line.key_pos);
            branch.below.entry(step).or_default()
        });
        end.line = Some(line);
    }
    root.to_node("")
}

impl Branch<'_> {
    fn to_node(&self, name: &str) -> Node {
        if let Some(line) = self.line {
            let text = String::from_utf8_lossy(line.content.as_string().unwrap_or_default());
            // In INI, sops has spelt the newlines of a wrapped key in both ways.
            return Node::string(if name == "enc" { text.replace("\\n", "\n").into() } else { text }, line.pos);
        }
        if matches!(self.below.first_key_value(), Some((Step::Index(_), _))) {
            return Node::seq(self.below.values().map(|item| item.to_node("")), self.pos);
        }
        let fields = self.below.iter().filter_map(|(step, branch)| match step {
            Step::Key(key) => Some((*key, branch.to_node(key))),
            Step::Index(_) => None,
        });
        Node::map(fields, self.pos)
    }
}

/// A value as `store` prints it. Only a file converted from another store has anything but strings.
pub fn value_text<'a>(field: &'a Field, store: &str) -> Result<Cow<'a, [u8]>> {
    let text = match &field.content {
        Content::Null => String::new(),
        Content::Leaf(Leaf::Bool(value)) => value.to_string(),
        Content::Leaf(Leaf::Time(time)) => metadata::whole_seconds(*time),
        Content::Leaf(Leaf::Float(value)) if value.is_finite() => {
            let digits = yaml::format_float(*value).to_ascii_uppercase();
            if digits.contains(['.', 'E']) { digits } else { digits + ".0" }
        }
        Content::Leaf(leaf) => return Ok(leaf.clear_bytes()),
        Content::List(_) | Content::Map(_) => {
            bail!(at field.key_pos, SopsUnsupported, "{store} cannot hold the nested value of `{}`", field.key)
        }
    };
    Ok(text.into_bytes().into())
}
