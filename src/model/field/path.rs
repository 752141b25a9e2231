//! Field paths of replacements and vars, such as `spec.containers.[name=app].env.0.value`.

use std::borrow::Cow;

use base::{Fault, Pos, Result};
use yaml::{MAX_DEPTH, Node, Style};

use super::{Pattern, untyped};

#[derive(Clone, Debug, PartialEq, Eq)]
enum Segment {
    Key(String),
    Index(usize),
    /// `*`
    Every,
    /// `[key=value]`; without a key, the item itself is compared.
    Where {
        key: String,
        value: String,
    },
}

#[derive(Clone, Debug)]
pub struct FieldPath(Vec<Segment>);

/// What to make of a field that is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Scalar,
    List,
    Map,
}

impl Shape {
    pub fn of(node: &Node) -> Shape {
        match node {
            _ if node.is_map() => Shape::Map,
            _ if node.is_seq() => Shape::List,
            _ => Shape::Scalar,
        }
    }

    fn blank(self, pos: Pos) -> Node {
        match self {
            Shape::Scalar => untyped("", pos),
            Shape::List => Node::seq([], pos),
            Shape::Map => Node::empty_map(pos),
        }
    }
}

/// Splits at each `separator` that no backslash precedes. A leading one is dropped.
pub fn split_escaped(text: &str, separator: char) -> Vec<String> {
    let mut parts: Vec<String> = Vec::new();
    for part in text.strip_prefix(separator).unwrap_or(text).split(separator) {
        match parts.last_mut().filter(|last| last.ends_with('\\')) {
            Some(last) => {
                last.pop();
                last.push(separator);
                last.push_str(part);
            }
            None => parts.push(part.to_owned()),
        }
    }
    parts
}

/// Splits at dots, except inside brackets. `[a.b]` stands for the key `a.b`.
fn split_dotted(text: &str) -> Vec<String> {
    let mut parts = split_escaped(text, '.').into_iter();
    let mut joined = Vec::new();
    while let Some(mut part) = parts.next() {
        if part.starts_with('[') && !part.ends_with(']') {
            while let Some(next) = (!part.ends_with(']')).then(|| parts.next()).flatten() {
                part.push('.');
                part.push_str(&next);
            }
            if !part.contains('=') {
                part = part.trim_matches(['[', ']']).to_owned();
            }
        }
        joined.push(part);
    }
    joined
}

impl Segment {
    fn parse(part: String) -> Result<Segment> {
        if let Some(condition) = part.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let Some((key, value)) = condition.split_once('=') else {
                bail!(BadFieldPath, "`{part}` in a field path must have the form `[key=value]`");
            };
            return Ok(Segment::Where { key: key.to_owned(), value: value.to_owned() });
        }
        Ok(match part.parse() {
            Ok(index) => Segment::Index(index),
            Err(_) if part == "*" => Segment::Every,
            Err(_) => Segment::Key(part),
        })
    }

    fn expects(&self, node: &Node) -> Result<()> {
        match self {
            Segment::Key(key) if !node.is_map() => {
                bail!(at node.pos, WrongType, "expected a map that holds `{key}`, but found {}", node.shape())
            }
            Segment::Key(_) => Ok(()),
            _ if node.is_seq() => Ok(()),
            _ => bail!(at node.pos, WrongType, "the field path expects a list here, but found {}", node.shape()),
        }
    }

    /// The position of the one child that this segment names, comparing exactly.
    fn position_in(&self, node: &Node) -> Result<Option<usize>> {
        let items = node.items();
        match self {
            _ if node.is_null() => Ok(None),
            Segment::Every => bail!(BadFieldPath, "`*` names many fields, and one is needed here"),
            Segment::Key(key) if key == "-" && node.is_seq() => Ok(items.len().checked_sub(1)),
            Segment::Key(key) => self.expects(node).map(|()| node.index_of(key.trim())),
            Segment::Index(index) => self.expects(node).map(|()| Some(*index).filter(|index| *index < items.len())),
            Segment::Where { key, value } => {
                self.expects(node)?;
                Ok(items.iter().position(|item| compared(item, key).is_some_and(|found| found.text() == value)))
            }
        }
    }
}

fn compared<'a>(item: &'a Node, key: &str) -> Option<&'a Node> {
    if key.is_empty() { Some(item) } else { item.get(key) }
}

fn child(node: &Node, position: usize) -> &Node {
    if node.is_map() { &node.entries()[position].value } else { &node.items()[position] }
}

fn child_mut(node: &mut Node, position: usize) -> Option<&mut Node> {
    if node.is_map() {
        node.entries_mut()?.make_mut().get_mut(position).map(|entry| &mut entry.value)
    } else {
        node.items_mut()?.make_mut().get_mut(position)
    }
}

/// kustomize matches a pattern against the value as written, quotes and all.
fn as_written(node: &Node) -> Cow<'_, str> {
    match node.style() {
        Style::DoubleQuoted => format!("\"{}\"", node.text()).into(),
        Style::SingleQuoted => format!("'{}'", node.text()).into(),
        _ => node.text().into(),
    }
}

type Leaf<'a> = &'a mut dyn FnMut(&mut Node) -> Result<()>;

impl FieldPath {
    pub fn parse(text: &str) -> Result<FieldPath> {
        FieldPath::from_parts(split_dotted(text))
    }

    /// A var's path, where `ports[0]` is allowed too.
    pub fn parse_with_subscripts(text: &str) -> Result<FieldPath> {
        let mut parts = Vec::new();
        for part in split_dotted(text) {
            let subscript = part.strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
            match subscript.filter(|(_, index)| index.parse::<usize>().is_ok()) {
                Some((key, index)) => parts.extend([key.to_owned(), index.to_owned()]),
                None => parts.push(part),
            }
        }
        FieldPath::from_parts(parts)
    }

    pub fn from_parts(parts: Vec<String>) -> Result<FieldPath> {
        // So that creating fields cannot outgrow the limit by much.
        if parts.len() > MAX_DEPTH {
            bail!(Limit, "the field path is longer than the limit of 1,000 levels of nesting");
        }
        let parts = parts.into_iter().filter(|part| !part.trim().is_empty());
        parts.map(Segment::parse).collect::<Result<_>>().map(FieldPath)
    }

    pub fn depth(&self) -> usize {
        self.0.len()
    }

    /// The one field that the path names.
    pub fn find<'a>(&self, root: &'a Node) -> Result<Option<&'a Node>> {
        let mut node = root;
        for segment in &self.0 {
            let Some(position) = segment.position_in(node)? else { return Ok(None) };
            node = child(node, position);
        }
        Ok(Some(node))
    }

    /// Where the path runs on into a scalar: that scalar, and the rest of the path.
    pub fn find_enclosing_scalar<'a>(&self, root: &'a mut Node) -> Option<(&'a mut Node, FieldPath)> {
        let mut positions = Vec::new();
        let mut node = &*root;
        while !node.is_scalar() {
            let position = self.0.get(positions.len())?.position_in(node).ok()??;
            positions.push(position);
            node = child(node, position);
        }
        let rest = Some(&self.0[positions.len()..]).filter(|rest| !rest.is_empty() && !node.is_null())?;
        Some((positions.into_iter().try_fold(root, child_mut)?, FieldPath(rest.to_vec())))
    }

    /// Calls `leaf` on every field that the path matches, and counts them. Here the value in `[key=value]` is a
    /// pattern. With `create`, what is missing is made, at `pos`.
    pub fn write(&self, root: &mut Node, create: Option<Shape>, pos: Pos, leaf: Leaf) -> Result<usize> {
        Writer { create, pos, leaf }.descend(root, &self.0)
    }
}

struct Writer<'a> {
    create: Option<Shape>,
    pos: Pos,
    leaf: Leaf<'a>,
}

impl Writer<'_> {
    fn blank_before(&self, rest: &[Segment]) -> Option<Node> {
        let shape = match rest.first() {
            None => self.create?,
            Some(Segment::Index(_) | Segment::Where { .. }) => Shape::List,
            Some(_) => Shape::Map,
        };
        self.create.map(|_| shape.blank(self.pos))
    }

    fn descend(&mut self, node: &mut Node, path: &[Segment]) -> Result<usize> {
        let Some((segment, rest)) = path.split_first() else { return (self.leaf)(node).map(|()| 1) };
        if node.is_null() && node.text().is_empty() && self.create.is_some() {
            let fault = fault!(at node.pos, FieldNotFound, "no field can be created inside this empty value");
            return Err(fault.hint("remove the key, or write `{}` or `[]` after it"));
        } else if node.is_null() {
            // kustomize reports success here, though it writes nothing.
            return Ok(usize::from(self.create.is_some() && *segment != Segment::Every));
        }
        segment.expects(node)?;
        let positions = match segment {
            Segment::Key(key) => {
                if let Some(blank) = self.blank_before(rest) {
                    node.get_or_insert(key, || blank);
                }
                node.index_of(key).into_iter().collect()
            }
            Segment::Index(index) => vec![self.ensure_index(node, *index, rest)?],
            Segment::Every => (0..node.items().len()).collect(),
            Segment::Where { key, value } => self.ensure_match(node, key, value)?,
        };
        let mut count = 0;
        for position in positions {
            if let Some(child) = child_mut(node, position) {
                count += self.descend(child, rest)?;
            }
        }
        Ok(count)
    }

    fn ensure_index(&self, list: &mut Node, index: usize, rest: &[Segment]) -> Result<usize> {
        let length = list.items().len();
        match (self.blank_before(rest).filter(|_| index == length), list.items_mut()) {
            (Some(blank), Some(items)) => items.push(blank),
            _ if index < length => {}
            _ => return Err(out_of_range(index, length).at(list.pos)),
        }
        Ok(index)
    }

    fn ensure_match(&self, list: &mut Node, key: &str, value: &str) -> Result<Vec<usize>> {
        let pattern = Pattern::anywhere(value)?;
        let is_match = |item: &Node| compared(item, key).is_some_and(|found| pattern.matches(&as_written(found)));
        let mut positions: Vec<usize> = (0..list.items().len()).filter(|&at| is_match(&list.items()[at])).collect();
        if let (true, Some(items)) = (positions.is_empty() && self.create.is_some(), list.items_mut()) {
            let made = untyped(value, self.pos);
            let item = if key.is_empty() { made } else { Node::map([(key, made)], self.pos) };
            if !is_match(&item) {
                bail!(BadFieldPath, "cannot create a list item that matches the pattern `{value}`");
            }
            positions.push(items.len());
            items.push(item);
        }
        Ok(positions)
    }
}

fn out_of_range(index: usize, length: usize) -> Fault {
    fault!(FieldNotFound, "the field path names item {index} of a list that has {length}")
}

#[cfg(test)]
mod tests {
    use super::split_dotted;

    #[test]
    fn dots_can_be_escaped_or_bracketed() {
        assert_eq!(split_dotted(r"data.a\.b.c"), ["data", "a.b", "c"]);
        assert_eq!(split_dotted("labels.[app.io/name]"), ["labels", "app.io/name"]);
        assert_eq!(split_dotted(".env.[name=a.b].value"), ["env", "[name=a.b]", "value"]);
    }
}
