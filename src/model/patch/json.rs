//! JSON patches (RFC 6902), with kustomize's deviations: `replace` may add a key, an index may be
//! negative, and a missing key reads as null.

use base::{Fault, Pos, Result};
use yaml::{Dialect, Node, Style, Tag, Value, is_redacted};

use crate::model::field;

const OPERATIONS: [&str; 6] = ["add", "remove", "replace", "move", "copy", "test"];

pub struct JsonPatch(Vec<Node>);

impl JsonPatch {
    pub fn new(document: &Node) -> Result<JsonPatch> {
        let operations = yaml::through_json(document, Dialect::Yaml11)?;
        if !operations.is_seq() && !operations.is_null() {
            bail!(at document.pos, BadPatch, "a JSON patch is a list of operations, but this is {}", document.shape());
        } else if let Some(misfit) = operations.items().iter().find(|operation| !operation.is_map()) {
            bail!(at misfit.pos, BadPatch, "an operation is a map with `op` and `path`, but this is {}", misfit.shape());
        }
        Ok(JsonPatch(operations.items().to_vec()))
    }

    pub fn operations(&self) -> &[Node] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn apply(&self, root: &mut Node) -> Result<()> {
        let mut document = yaml::through_json(root, Dialect::Resource)?;
        self.0
            .iter()
            .try_for_each(|operation| apply(operation, &mut document).map_err(|fault| fault.at(operation.pos)))?;
        if !document.is_map() {
            bail!(at document.pos, BadPatch, "the patch turns the resource into {}", document.shape());
        }
        document.for_each_scalar_mut(&mut reread);
        *root = document;
        Ok(())
    }
}

/// kustomize reads the patched JSON back with every number as a float, and prints and parses it once more.
fn reread(scalar: &mut Node) {
    if let Value::Scalar { text, tag, style } = scalar.value_mut() {
        match tag {
            Tag::Str if needs_quotes(text) => *style = Style::DoubleQuoted,
            Tag::Str => *scalar = field::quote_if_ambiguous(scalar.clone()),
            Tag::Int if text.len() < 7 => *tag = Tag::Implicit,
            Tag::Int | Tag::Float => {
                *text = text.parse().map_or_else(|_| text.clone(), |number| yaml::format_float(number).into());
                *tag = Tag::Implicit;
            }
            _ => *tag = Tag::Implicit,
        }
    }
}

/// Whether a string cannot be plain. That matters only if a number later overwrites it, so long ones are not checked.
fn needs_quotes(text: &str) -> bool {
    let starts_oddly = text.bytes().next().is_none_or(|first| b" #,[]{}&*!|>'\"%@`".contains(&first));
    let is_timestamp = || {
        text.starts_with(|first: char| first.is_ascii_digit())
            && Node::plain(text, Pos::NONE).resolved_tag() != Tag::Str
    };
    let has_mark = || text.as_bytes().windows(2).any(|pair| matches!(pair, b": " | b" #" | [b'\n', _]));
    starts_oddly || is_timestamp() || (text.len() < 64 && (text.ends_with([' ', ':', '\n']) || has_mark()))
}

fn apply(operation: &Node, root: &mut Node) -> Result<()> {
    let pointer = |name: &str| match operation.get(name).filter(|text| text.resolved_tag() == Tag::Str) {
        Some(text) => Ok(Pointer(text)),
        None => Err(fault!(BadPatch, "this operation needs `{name}`, such as `{name}: /spec/replicas`")),
    };
    let value = || operation.get("value").cloned().unwrap_or_else(|| Node::tagged("null", Tag::Null, operation.pos));
    match operation.text_at(&["op"]) {
        "add" => pointer("path")?.insert(root, value(), false),
        "replace" => pointer("path")?.insert(root, value(), true),
        "remove" => pointer("path")?.remove(root).map(drop),
        "move" => {
            let moved = pointer("from")?.remove(root)?;
            pointer("path")?.insert(root, moved, false)
        }
        "copy" => {
            let copy = pointer("from")?.read(root)?;
            pointer("path")?.insert(root, copy, false)
        }
        "test" => {
            let path = pointer("path")?;
            let found = path.read(root)?;
            if is_same_json(&found, &value()) || is_redacted(&found) {
                return Ok(());
            }
            let fault =
                fault!(PatchTestFailed, "`{}` does not have the value that the patch tests for", path.0.shown());
            Err(fault.note_at(found.pos, "the value is here"))
        }
        other => {
            let given = operation.get("op").map_or("", Node::shown);
            let fault = fault!(BadPatch, "`op` must be one of {}, not `{given}`", OPERATIONS.join(", "));
            Err(fault.suggest(other, OPERATIONS))
        }
    }
}

fn is_same_json(a: &Node, b: &Node) -> bool {
    a.shape() == b.shape()
        && (a.text(), a.resolved_tag()) == (b.text(), b.resolved_tag())
        && (a.items().len(), a.entries().len()) == (b.items().len(), b.entries().len())
        && a.items().iter().zip(b.items()).all(|(a, b)| is_same_json(a, b))
        && a.entries()
            .iter()
            .all(|entry| b.get(entry.key.text()).is_some_and(|other| is_same_json(&entry.value, other)))
}

/// The `path` or `from` of an operation.
struct Pointer<'a>(&'a Node);

/// The place of `token` among `length` items. A negative number counts from the end.
fn index_in(token: &str, length: usize) -> Option<usize> {
    let index: isize = token.parse().ok()?;
    let from_start = if index < 0 { length.checked_add_signed(index)? } else { index.unsigned_abs() };
    (from_start < length).then_some(from_start)
}

impl Pointer<'_> {
    fn missing(&self, token: &str, parent: &Node) -> Fault {
        let path = self.0.shown();
        let token = if self.0.secrecy.is_secret() { path } else { token };
        let why = match parent.items().len() {
            length if parent.is_seq() => format!("the list has {length} items and no item `{token}`"),
            _ if parent.is_map() => format!("the resource has no `{token}` there"),
            _ => format!("`{token}` would be inside {}", parent.shape()),
        };
        let mut fault = fault!(FieldNotFound, "the JSON patch cannot reach `{path}`: {why}");
        let is_split_key = path.contains(&format!("/{token}/"))
            && (token.contains('.')
                || ["/labels/", "/annotations/"].iter().any(|map| path.contains(&format!("{map}{token}/"))));
        if is_split_key {
            fault = fault.hint(format!(
                "write a `/` inside a key as `~1`: `{}`",
                path.replacen(&format!("/{token}/"), &format!("/{token}~1"), 1)
            ));
        }
        fault
            .note_at(parent.pos, "the path ends here")
            .suggest(token, parent.entries().iter().map(|entry| entry.key.text()))
    }

    /// The collection that holds the field, and the field's name in it. What precedes the first slash is ignored.
    fn parent<'n>(&self, root: &'n mut Node) -> Result<(&'n mut Node, String)> {
        let unescaped = |token: &str| {
            if token.contains('~') { token.replace("~1", "/").replace("~0", "~") } else { token.to_owned() }
        };
        let mut tokens = self.0.text().split('/').skip(1).map(unescaped).peekable();
        let mut node = root;
        while let Some(token) = tokens.next() {
            if tokens.peek().is_none() && !node.is_scalar() {
                return Ok((node, token));
            }
            let Some(index) = node.index_of(&token).or_else(|| index_in(&token, node.items().len())) else {
                return Err(self.missing(&token, node));
            };
            node = match node.value_mut() {
                Value::Map { entries, .. } => &mut entries.make_mut()[index].value,
                Value::Seq { items, .. } => &mut items.make_mut()[index],
                Value::Scalar { .. } => break,
            };
        }
        bail!(BadPatch, "`{}` is not a JSON pointer: it must start with `/`", self.0.shown())
    }

    fn read(&self, root: &mut Node) -> Result<Node> {
        if self.0.text().is_empty() {
            return Ok(root.clone());
        }
        let (parent, token) = self.parent(root)?;
        match index_in(&token, parent.items().len()) {
            Some(index) => Ok(parent.items()[index].clone()),
            None if parent.is_seq() => Err(self.missing(&token, parent)),
            None => Ok(parent.get(&token).cloned().unwrap_or_else(|| Node::tagged("null", Tag::Null, Pos::NONE))),
        }
    }

    fn remove(&self, root: &mut Node) -> Result<Node> {
        let (parent, token) = self.parent(root)?;
        let removed = match (index_in(&token, parent.items().len()), parent.items_mut()) {
            (Some(index), Some(items)) => Some(items.remove(index)),
            _ => parent.remove(&token),
        };
        removed.ok_or_else(|| self.missing(&token, parent))
    }

    fn insert(&self, root: &mut Node, mut value: Node, replaces: bool) -> Result<()> {
        field::check_copy(&value, self.0.text().matches('/').count())?;
        value.pos = value.pos.or(self.0.pos);
        if replaces && self.0.text().is_empty() {
            *root = value;
            return Ok(());
        }
        let (parent, token) = self.parent(root)?;
        let places = parent.items().len() + usize::from(!replaces);
        let index = index_in(if token == "-" && !replaces { "-1" } else { &token }, places);
        match (parent.items_mut(), index) {
            (None, _) => parent.set(&token, value),
            (Some(items), Some(index)) if replaces => items.make_mut()[index] = value,
            (Some(items), Some(index)) => items.insert(index, value),
            (Some(_), None) => return Err(self.missing(&token, parent)),
        }
        Ok(())
    }
}
