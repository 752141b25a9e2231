//! Values in normal form, as they come back from JSON: each scalar has a tag, and the keys of a map are unique and in
//! byte order. So two maps are joined in one pass, and what only one of them has is shared, not copied.

use std::cmp::Ordering;

use base::{Pos, Result, Source, holds};
use ecow::EcoVec;
use yaml::{Dialect, Entry, Node, Style, Tag, Value};

pub fn has_merge_keys(text: &[u8]) -> bool {
    holds(text, "<<:")
}

/// The documents of a text as helm reads them, not yet in normal form.
pub fn read(source: &Source) -> Result<Vec<Node>> {
    if !has_merge_keys(source.text.as_bytes()) {
        return yaml::read(source);
    }
    let (mut documents, _) = yaml::read_as_written(source)?;
    documents.iter_mut().for_each(expand_merge_keys);
    Ok(documents)
}

/// To helm `<<` replaces the keys above it, though YAML says that a map's own keys win. Of a repeated key the last counts.
fn expand_merge_keys(node: &mut Node) {
    node.items_mut().into_iter().flat_map(|items| items.make_mut()).for_each(expand_merge_keys);
    let Some(entries) = node.entries_mut() else { return };
    for mut entry in std::mem::take(entries) {
        expand_merge_keys(&mut entry.value);
        let maps = if entry.value.is_seq() { entry.value.items() } else { std::slice::from_ref(&entry.value) };
        if entry.key.resolved_tag() == Tag::Merge && maps.iter().all(Node::is_map) {
            maps.iter().rev().for_each(|map| entries.extend_from_slice(map.entries()));
        } else {
            entries.push(entry);
        }
    }
}

pub fn normalize(values: &Node) -> Result<Node> {
    if values.is_null() {
        Ok(Node::empty_map(values.pos))
    } else if values.is_map() {
        yaml::through_json(values, Dialect::Yaml11)
    } else {
        bail!(at values.pos, WrongType, "a chart's values must be a map, but are {}", values.shape())
    }
}

/// The values of a file. Of several documents the later ones win.
pub fn of_documents(documents: &[Node]) -> Result<Node> {
    let mut values = Node::empty_map(Pos::NONE);
    for document in documents {
        values = overlay(&values, &normalize(document)?);
    }
    Ok(values)
}

fn search(map: &Node, key: &str) -> std::result::Result<usize, usize> {
    map.entries().binary_search_by(|entry| entry.key.text().cmp(key))
}

pub fn get<'a>(map: &'a Node, key: &str) -> Option<&'a Node> {
    search(map, key).ok().map(|index| &map.entries()[index].value)
}

/// The value at a path such as `a.b`.
pub fn at<'a>(map: &'a Node, path: &str) -> Option<&'a Node> {
    path.split('.').try_fold(map, get)
}

/// The value of `key`, which is null if it is new. A node that is not a map becomes one.
pub fn slot<'a>(map: &'a mut Node, key: &str) -> &'a mut Node {
    if !map.is_map() {
        *map = Node::empty_map(map.pos);
    }
    let (found, pos) = (search(map, key), map.pos);
    let Some(entries) = map.entries_mut() else { unreachable!("made a map above") };
    let index = found.unwrap_or_else(|index| {
        entries.insert(index, Entry::new(key, Node::tagged("null", Tag::Null, pos)));
        index
    });
    &mut entries.make_mut()[index].value
}

/// Whether the two are one map, which nothing has changed since it was cloned.
pub fn is_same_map(a: &Node, b: &Node) -> bool {
    !a.entries().is_empty() && std::ptr::eq(a.entries(), b.entries())
}

/// Which of two maps have a key.
pub enum Pair<'a> {
    Strong(&'a Node),
    Weak(&'a Node),
    Both { strong: &'a Node, weak: &'a Node },
}

/// A map with the keys of both maps, but for those to which `choose` gives no value.
pub fn join(strong: &Node, weak: &Node, mut choose: impl FnMut(&str, Pair) -> Option<Node>) -> Node {
    let (mut left, mut right) = (strong.entries(), weak.entries());
    let mut entries = EcoVec::with_capacity(left.len().max(right.len()));
    loop {
        let order = match (left.first(), right.first()) {
            (Some(a), Some(b)) => a.key.text().cmp(b.key.text()),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (None, None) => break,
        };
        let (key, pair) = match order {
            Ordering::Less => (&left[0].key, Pair::Strong(&left[0].value)),
            Ordering::Greater => (&right[0].key, Pair::Weak(&right[0].value)),
            Ordering::Equal => (&left[0].key, Pair::Both { strong: &left[0].value, weak: &right[0].value }),
        };
        if let Some(value) = choose(key.text(), pair) {
            entries.push(Entry { key: key.clone(), value });
        }
        (left, right) = (&left[usize::from(order.is_le())..], &right[usize::from(order.is_ge())..]);
    }
    let pos = if strong.entries().is_empty() { weak.pos.or(strong.pos) } else { strong.pos };
    Node::new(Value::map(entries, Style::Plain), pos)
}

/// Maps are joined and all else is replaced. A null stays, for it removes one of the chart's defaults.
pub fn overlay(base: &Node, later: &Node) -> Node {
    if base.entries().is_empty() || !later.is_map() || is_same_map(base, later) {
        return later.clone();
    }
    join(later, base, |_, pair| match pair {
        Pair::Strong(only) | Pair::Weak(only) => Some(only.clone()),
        Pair::Both { strong, weak } => Some(overlay(weak, strong)),
    })
}
