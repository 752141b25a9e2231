//! Field specs: which fields of which kinds a transformer acts on, such as `spec/containers[]/image`.

use std::borrow::Cow;

use base::Result;
use ecow::EcoString;
use serde::Deserialize;
use yaml::{Node, Value};

/// A filter on group, version and kind. An empty part matches anything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Gvk {
    pub group: EcoString,
    pub version: EcoString,
    pub kind: EcoString,
}

impl Gvk {
    #[inline]
    pub fn selects(&self, group: &str, version: &str, kind: &str) -> bool {
        let fits = |wanted: &str, found: &str| wanted.is_empty() || wanted == found;
        fits(&self.kind, kind) && fits(&self.group, group) && fits(&self.version, version)
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(from = "WrittenSpec")]
pub struct FieldSpec {
    pub gvk: Gvk,
    /// Keys joined by `/`. Lists are entered wherever they occur; `[]` marks one, which is then never created.
    pub path: EcoString,
    pub create: bool,
    /// One of kustomize's own, as opposed to a user's.
    pub is_default: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WrittenSpec {
    group: EcoString,
    version: EcoString,
    kind: EcoString,
    path: EcoString,
    create: bool,
}

impl From<WrittenSpec> for FieldSpec {
    fn from(WrittenSpec { group, version, kind, path, create }: WrittenSpec) -> FieldSpec {
        FieldSpec::new(Gvk { group, version, kind }, path, create)
    }
}

pub(super) struct Segment<'a> {
    pub key: Cow<'a, str>,
    pub is_list: bool,
    pub rest: Option<&'a str>,
}

#[inline]
pub(super) fn first_segment(path: &str) -> Segment<'_> {
    let bytes = path.as_bytes();
    let slash_from = |start: usize| bytes[start..].iter().position(|&byte| byte == b'/').map(|length| start + length);
    let (mut end, mut escaped) = (slash_from(0), false);
    while let Some(slash) = end.filter(|&slash| bytes[..slash].ends_with(br"\")) {
        (end, escaped) = (slash_from(slash + 1), true);
    }
    let written = &path[..end.unwrap_or(path.len())];
    let name = written.strip_suffix("[]").unwrap_or(written);
    let key = if escaped { Cow::Owned(name.replace(r"\/", "/")) } else { Cow::Borrowed(name) };
    Segment { key, is_list: name.len() < written.len(), rest: end.map(|end| &path[end + 1..]) }
}

impl Segment<'_> {
    /// A key cannot be empty, nor look like a way into a list.
    pub(super) fn is_valid(&self) -> bool {
        match self.key.as_bytes() {
            [] | [b'*' | b'-'] | [b'[', .., b']'] => false,
            [b'0'..=b'9' | b'-' | b'+', ..] => self.key.parse::<i64>().is_err(),
            _ => true,
        }
    }
}

type Leaf<'a> = &'a mut dyn FnMut(&mut Node) -> Result<()>;

impl FieldSpec {
    pub fn new(gvk: Gvk, path: impl Into<EcoString>, create: bool) -> FieldSpec {
        FieldSpec { gvk, path: path.into(), create, is_default: false }
    }

    pub(super) fn start(&self) -> Option<&str> {
        Some(self.path.strip_prefix('/').unwrap_or(&self.path))
    }

    /// Whether [`FieldSpec::write`] could have any effect, given that it has none on a field that `is_wanted` refuses.
    /// Asking first spares copying a shared document.
    pub fn affects(&self, root: &Node, is_wanted: &mut dyn FnMut(&Node) -> bool) -> bool {
        affects(root, self.start(), is_wanted)
    }

    /// Calls `leaf` on each field that the path reaches. With `blank`, and if the spec allows it, a missing or null
    /// field is first made of it, and so are the maps above.
    pub fn write(&self, root: &mut Node, blank: Option<&Node>, leaf: Leaf) -> Result<()> {
        let blank = blank.filter(|_| self.create);
        if blank.is_none() && !self.affects(root, &mut |_| true) {
            return Ok(());
        }
        write(root, self.start(), blank, leaf).map_err(|fault| fault.in_field(self.path.as_str()))
    }
}

fn affects(node: &Node, path: Option<&str>, is_wanted: &mut dyn FnMut(&Node) -> bool) -> bool {
    let Some(text) = path else { return is_wanted(node) };
    match node.value() {
        Value::Scalar { .. } => !node.is_null(),
        Value::Seq { items, .. } => items.iter().any(|item| affects(item, path, is_wanted)),
        Value::Map { .. } => {
            let segment = first_segment(text);
            match node.get(&segment.key) {
                Some(field) => (segment.is_list && field.is_null()) || affects(field, segment.rest, is_wanted),
                None => !segment.is_valid(),
            }
        }
    }
}

fn write(node: &mut Node, path: Option<&str>, blank: Option<&Node>, leaf: Leaf) -> Result<()> {
    let Some(text) = path else { return leaf(node) };
    if let Some(items) = node.items_mut() {
        return items.make_mut().iter_mut().try_for_each(|item| write(item, path, blank, leaf));
    }
    let segment = first_segment(text);
    if node.is_null() {
        return Ok(());
    } else if node.is_scalar() {
        bail!(at node.pos, WrongType, "expected a map or list that holds `{}`, but found a scalar", segment.key);
    } else if !segment.is_valid() {
        let fault = fault!(BadFieldSpec, "`{}` cannot be part of a field spec's path", segment.key);
        return Err(fault.hint("name map keys only; every item of a list is visited"));
    }
    let made = blank.filter(|_| !segment.is_list).map(|blank| match segment.rest {
        Some(_) => Node::empty_map(blank.pos),
        None => blank.clone(),
    });
    let field = match &made {
        Some(made) => node.get_or_insert(&segment.key, || made.clone()),
        None => match node.get_mut(&segment.key) {
            Some(field) => field,
            None => return Ok(()),
        },
    };
    if field.is_null() {
        if segment.is_list {
            *field = Node::seq([], field.pos);
        } else if let Some(made) = made.filter(Node::is_map) {
            *field = made;
        }
    }
    write(field, segment.rest, blank, leaf)
}
