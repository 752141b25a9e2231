//! Strategic merge of a list whose items have an identity, such as containers by name.
//!
//! Items that lack a key or repeat one give odd results in kustomize. They are reproduced, since output must match.

use base::Result;
use ecow::EcoString;
use yaml::Node;

use super::merge::{Base, DIRECTIVE, Directive, Merger};
use crate::model::field;
use crate::model::schema::Shape;

/// An item's value for each key; empty where it has none. A scalar item is its own identity.
type Identity = Vec<EcoString>;

fn key_of<'a>(item: &'a Node, key: &str) -> Option<&'a Node> {
    if key.is_empty() { Some(item) } else { item.get(key) }
}

fn identity(item: &Node, keys: &[&str]) -> Identity {
    let value = |key| key_of(item, key).filter(|value| !value.is_null()).map(Node::shared_text).unwrap_or_default();
    keys.iter().copied().map(value).collect()
}

/// Whether each item has a value of its own for the first key.
pub fn has_distinct_items(list: &Node, keys: &[&str]) -> bool {
    let key = keys.first().copied().unwrap_or_default();
    let value = |item| key_of(item, key).filter(|value| !value.is_null()).map_or("", Node::text);
    let mut values: Vec<&str> = list.items().iter().map(value).collect();
    values.sort_unstable();
    values.first() != Some(&"") && values.windows(2).all(|pair| pair[0] != pair[1])
}

/// Takes an item such as `- $patch: replace` out of `items`.
fn take_directive(items: &mut Vec<Node>) -> Result<Directive> {
    let Some(item) = items.iter().find(|item| item.get(DIRECTIVE).is_some()).filter(|item| item.entries().len() == 1)
    else {
        return Ok(Directive::Merge);
    };
    let (directive, word) = (Directive::of(item)?, identity(item, &[DIRECTIVE]));
    put(items, &[DIRECTIVE], &word, None);
    Ok(directive)
}

/// The identities in `items`, each once. One that lacks a key takes it from another that agrees on the rest.
fn identities<'a>(items: impl Iterator<Item = &'a Node>, keys: &[&str]) -> Vec<Identity> {
    let mut all: Vec<Identity> = Vec::new();
    for found in items.map(|item| identity(item, keys)) {
        if !all.contains(&found) {
            all.push(found);
        }
    }
    for i in (0..all.len()).filter(|_| keys.len() > 1) {
        let first = all[i].clone();
        for j in 0..all.len() {
            let pairs = || first.iter().zip(&all[j]);
            if pairs().any(|(a, b)| a == b) && pairs().all(|(a, b)| a == b || a.is_empty() || b.is_empty()) {
                all[j] = pairs().map(|(a, b)| if a.is_empty() { b.clone() } else { a.clone() }).collect();
                all[i] = all[j].clone();
            }
        }
    }
    all
}

/// The first item that has all the values that `wanted` states.
fn position(items: &[Node], keys: &[&str], wanted: &[EcoString]) -> Option<usize> {
    let states_none = wanted.iter().all(|value| value.is_empty());
    let stated = || keys.iter().zip(wanted).filter(|(_, value)| states_none || !value.is_empty());
    items
        .iter()
        .position(|item| stated().all(|(key, value)| key_of(item, key).is_some_and(|found| found.text() == *value)))
}

/// Puts `new` in the place of each item with `values`, or at the end; `None` removes them. An empty value matches
/// any item that has the key. Empty items are dropped along the way, and with no values at all, every item is.
fn put(items: &mut Vec<Node>, keys: &[&str], values: &[EcoString], new: Option<&Node>) {
    let is_match = |item: &Node| {
        let has = |(key, value): (&&str, &EcoString)| {
            key_of(item, key).is_some_and(|found| found.text() == *value || (value.is_empty() && !key.is_empty()))
        };
        keys.iter().zip(values).all(has)
    };
    items.retain(|item| !values.is_empty() && !is_void(item) && (new.is_some() || !is_match(item)));
    if let Some(new) = new.filter(|new| !new.is_null()) {
        let replaced = items.iter_mut().filter(|item| is_match(item)).map(|item| *item = new.clone()).count();
        if replaced == 0 {
            items.push(new.clone());
        }
    }
}

fn is_void(item: &Node) -> bool {
    !item.is_seq() && field::is_empty(item)
}

/// The lists being merged. Without `own`, the patch is merged with itself.
struct Lists {
    own: Option<Vec<Node>>,
    patch: Vec<Node>,
}

impl Lists {
    fn base(&mut self) -> &mut Vec<Node> {
        self.own.as_mut().unwrap_or(&mut self.patch)
    }

    /// Merges the two items with one identity, and leaves the result in the base list where its item was there.
    fn merge_item(
        &mut self,
        merger: &Merger,
        keys: &[&str],
        wanted: &[EcoString],
        shape: Option<Shape>,
    ) -> Result<Option<Node>> {
        let in_base = position(self.base(), keys, wanted);
        let in_patch = position(&self.patch, keys, wanted);
        let base = match (&self.own, in_base) {
            (Some(own), Some(index)) => Base::Present(own[index].clone()),
            _ => Base::Patch,
        };
        let change = in_patch.map(|index| &self.patch[index]);
        let replaces = change.is_some_and(|item| matches!(Directive::of(item), Ok(Directive::Replace)));
        let merged = merger.merge(base, change, shape)?;
        if let Some(index) = in_patch {
            self.patch[index].remove(DIRECTIVE);
        }
        // An item's `$patch: replace` is lost, because the base item comes back below.
        if let (Some(index), Some(merged), false) = (in_base, &merged, replaces && self.own.is_some()) {
            self.base()[index] = merged.clone();
        }
        Ok(merged.filter(|item| !is_void(item)))
    }
}

pub fn merge(
    merger: &Merger,
    base: Base,
    patch: Option<&Node>,
    keys: &[&str],
    shape: Option<Shape>,
) -> Result<Option<Node>> {
    let mut patch_items = patch.map_or(&[][..], Node::items).to_vec();
    let directive = if matches!(base, Base::Absent) { Directive::Merge } else { take_directive(&mut patch_items)? };
    let (pos, own) = match (base, patch) {
        _ if directive == Directive::Delete => return Ok(None),
        (Base::Present(list), _) if directive == Directive::Merge => (list.pos, Some(list.items().to_vec())),
        (_, Some(patch)) => (patch.pos, None),
        (_, None) => return Ok(None),
    };
    let mut lists = Lists { own, patch: patch_items };
    let keys = if keys.is_empty() { &[""] } else { keys };
    let all_items = || lists.patch.iter().chain(lists.own.iter().flatten());
    if let Some(item) = all_items().find(|item| !is_void(item) && item.is_scalar() != keys[0].is_empty()) {
        let expected = if keys[0].is_empty() { "scalars".to_owned() } else { format!("maps with `{}`", keys[0]) };
        bail!(at item.pos, PatchMismatch, "the items of this list must be {expected}, but one is {}", item.shape());
    }
    let mut wanted = identities(all_items(), keys);
    let keys = drop_unused_keys(keys, &mut wanted);

    // The patch's items come first, in its order.
    let mut merged = Vec::new();
    for values in &wanted {
        match lists.merge_item(merger, &keys, values, shape)? {
            Some(item) => put(&mut merged, &keys, values, Some(&item)),
            None => put(lists.base(), &keys, values, None),
        }
    }
    for item in lists.base().iter() {
        let values: Identity = keys.iter().filter_map(|key| key_of(item, key)).map(Node::shared_text).collect();
        merged.extend(std::iter::repeat_n(item.clone(), keys.len() - values.len()));
        if keys.len() > 1 {
            put(&mut merged, &keys, &values, None);
        }
        put(&mut merged, &keys, &values, Some(item));
    }
    Ok(Some(Node::seq(merged, pos)))
}

/// Leaves out the keys that no item has, unless that is all of them.
fn drop_unused_keys<'a>(keys: &[&'a str], identities: &mut [Identity]) -> Vec<&'a str> {
    let mut keys = keys.to_vec();
    if identities.iter().flatten().any(|value| !value.is_empty()) {
        for index in (0..keys.len()).rev() {
            if identities.iter().all(|identity| identity[index].is_empty()) {
                keys.remove(index);
                identities.iter_mut().for_each(|identity| drop(identity.remove(index)));
            }
        }
    }
    keys
}
