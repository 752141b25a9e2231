//! Strategic merge of a list whose items have an identity, such as containers by name.
//!
//! Items that lack a key or repeat one give odd results in kustomize. They are reproduced, since output must match.

use base::Result;
use ecow::EcoString;
use yaml::Node;

use super::items::{Items, is_void, key_of};
use super::merge::{Base, DIRECTIVE, Directive, Merger};
use crate::model::schema::Shape;
use rustc_hash::{FxHashMap, FxHashSet};

/// An item's value for each key; empty where it has none. A scalar item is its own identity.
type Identity = Vec<EcoString>;

fn identity(item: &Node, keys: &[&str]) -> Identity {
    let value = |key| key_of(item, key).filter(|value| !value.is_null()).map(Node::shared_text).unwrap_or_default();
    keys.iter().copied().map(value).collect()
}

/// Whether each item has a value of its own for the first key.
pub fn has_distinct_items(list: &Node, keys: &[&str]) -> bool {
    let key = keys.first().copied().unwrap_or_default();
    let value = |item| key_of(item, key).filter(|value| !value.is_null()).map_or("", Node::text);
    let mut values: Vec<&str> = list.items().iter().map(value).collect();
    base::sort_by(&mut values, Ord::cmp);
    values.first() != Some(&"") && values.windows(2).all(|pair| pair[0] != pair[1])
}

/// Takes an item such as `- $patch: replace` out of `items`.
fn take_directive(items: &mut Vec<Node>) -> Result<Directive> {
    let Some(item) = items.iter().find(|item| item.get(DIRECTIVE).is_some()).filter(|item| item.entries().len() == 1)
    else {
        return Ok(Directive::Merge);
    };
    let (directive, word) = (Directive::of(item)?, identity(item, &[DIRECTIVE]));
    let mut rest = Items::new(&[DIRECTIVE], items.drain(..));
    rest.put(&word, None);
    items.extend(rest.into_nodes());
    Ok(directive)
}

/// The identities in `items`, each once. One that lacks a key takes it from another that agrees on the rest.
fn identities<'a>(items: impl Iterator<Item = &'a Node>, keys: &[&str]) -> Vec<Identity> {
    let mut seen = FxHashSet::default();
    let mut all: Vec<Identity> = items.map(|item| identity(item, keys)).filter(|it| seen.insert(it.clone())).collect();
    if keys.len() == 1 {
        return all;
    }
    let mut by_first_value = FxHashMap::<EcoString, Vec<usize>>::default();
    for (index, identity) in all.iter().enumerate() {
        by_first_value.entry(identity[0].clone()).or_default().push(index);
    }
    for i in 0..all.len() {
        let first = all[i].clone();
        let mut agreeing: Vec<usize> = match first[0].as_str() {
            "" => (0..all.len()).collect(),
            value => [value, ""].into_iter().filter_map(|value| by_first_value.get(value)).flatten().copied().collect(),
        };
        base::sort_by(&mut agreeing, Ord::cmp);
        for j in agreeing {
            let pairs = || first.iter().zip(&all[j]);
            if pairs().any(|(a, b)| a == b) && pairs().all(|(a, b)| a == b || a.is_empty() || b.is_empty()) {
                all[j] = pairs().map(|(a, b)| if a.is_empty() { b.clone() } else { a.clone() }).collect();
                all[i] = all[j].clone();
            }
        }
    }
    all
}

/// The lists being merged. Without `own`, the patch is merged with itself.
struct Lists<'k> {
    own: Option<Items<'k>>,
    patch: Items<'k>,
}

impl<'k> Lists<'k> {
    fn base(&mut self) -> &mut Items<'k> {
        self.own.as_mut().unwrap_or(&mut self.patch)
    }

    /// Merges the two items with one identity, and leaves the result in the base list where its item was there.
    fn merge_item(&mut self, merger: &Merger, wanted: &[EcoString], shape: Option<Shape>) -> Result<Option<Node>> {
        let (in_base, in_patch) = (self.base().position(wanted), self.patch.position(wanted));
        let own = self.own.as_ref().zip(in_base).and_then(|(own, place)| own.get(place));
        let change = in_patch.and_then(|place| self.patch.get(place));
        let replaces = change.is_some_and(|item| matches!(Directive::of(item), Ok(Directive::Replace)));
        let merged = merger.merge(own.cloned().map_or(Base::Patch, Base::Present), change, shape)?;
        if let Some((place, mut item)) = in_patch.zip(change.cloned()) {
            item.remove(DIRECTIVE);
            self.patch.set(place, item);
        }
        // An item's `$patch: replace` is lost, because the base item comes back below.
        if let (Some(place), Some(merged), false) = (in_base, &merged, replaces && self.own.is_some()) {
            self.base().set(place, merged.clone());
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
    let keys = if keys.is_empty() { &[""] } else { keys };
    let all_items = || patch_items.iter().chain(own.iter().flatten());
    if let Some(item) = all_items().find(|item| !is_void(item) && item.is_scalar() != keys[0].is_empty()) {
        let expected = if keys[0].is_empty() { "scalars".to_owned() } else { format!("maps with `{}`", keys[0]) };
        bail!(at item.pos, PatchMismatch, "the items of this list must be {expected}, but one is {}", item.shape());
    }
    let mut wanted = identities(all_items(), keys);
    let keys = drop_unused_keys(keys, &mut wanted);

    let mut lists = Lists { own: own.map(|own| Items::new(&keys, own)), patch: Items::new(&keys, patch_items) };

    // The patch's items come first, in its order.
    let mut merged = Items::new(&keys, []);
    for values in &wanted {
        match lists.merge_item(merger, values, shape)? {
            Some(item) => merged.put(values, Some(&item)),
            None => lists.base().put(values, None),
        }
    }
    for item in lists.base().iter() {
        let values: Identity = keys.iter().filter_map(|key| key_of(item, key)).map(Node::shared_text).collect();
        for _ in values.len()..keys.len() {
            merged.push(item.clone());
        }
        if keys.len() > 1 {
            merged.put(&values, None);
        }
        merged.put(&values, Some(item));
    }
    Ok(Some(Node::seq(merged.into_nodes(), pos)))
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
