//! The items of a list during a strategic merge, indexed by their first merge key.

use std::collections::BTreeSet;

use ecow::EcoString;
use rustc_hash::FxHashMap;
use yaml::Node;

use crate::model::field;

/// Up to this many items, a scan is quicker than an index.
const MOST_SCANNED: usize = 16;

/// An item's value for `key`. A scalar item, whose key is empty, is its own value.
pub fn key_of<'a>(item: &'a Node, key: &str) -> Option<&'a Node> {
    if key.is_empty() { Some(item) } else { item.get(key) }
}

pub fn is_void(item: &Node) -> bool {
    !item.is_seq() && field::is_empty(item)
}

/// An item keeps its place when others are removed.
pub struct Items<'k> {
    keys: &'k [&'k str],
    slots: Vec<Option<Node>>,
    /// The places that have held an item with each value of the first key. Absent while the list is short.
    places: Option<FxHashMap<EcoString, BTreeSet<usize>>>,
    has_void: bool,
}

impl<'k> Items<'k> {
    pub fn new(keys: &'k [&'k str], items: impl IntoIterator<Item = Node>) -> Items<'k> {
        let mut new = Items { keys, slots: Vec::new(), places: None, has_void: false };
        items.into_iter().for_each(|item| new.push(item));
        new
    }

    pub fn iter(&self) -> impl Iterator<Item = &Node> {
        self.slots.iter().flatten()
    }

    pub fn into_nodes(self) -> impl Iterator<Item = Node> {
        self.slots.into_iter().flatten()
    }

    pub fn get(&self, place: usize) -> Option<&Node> {
        self.slots[place].as_ref()
    }

    pub fn push(&mut self, item: Node) {
        self.slots.push(None);
        self.set(self.slots.len() - 1, item);
        if self.places.is_none() && self.slots.len() > MOST_SCANNED {
            self.places = Some(FxHashMap::default());
            (0..self.slots.len()).for_each(|place| self.index(place));
        }
    }

    pub fn set(&mut self, place: usize, item: Node) {
        self.has_void |= is_void(&item);
        self.slots[place] = Some(item);
        self.index(place);
    }

    fn index(&mut self, place: usize) {
        let value = self.slots[place].as_ref().and_then(|item| key_of(item, self.keys[0]));
        if let (Some(places), Some(value)) = (&mut self.places, value) {
            places.entry(value.shared_text()).or_default().insert(place);
        }
    }

    /// The places of the items that `fit`, in order. Where `values` states the first key, such an item must have it.
    fn find(&self, values: &[EcoString], fits: impl Fn(&Node) -> bool) -> Vec<usize> {
        let is_fit = |place: &usize| self.get(*place).is_some_and(&fits);
        match (&self.places, values.first().filter(|value| !value.is_empty())) {
            (Some(places), Some(value)) => places.get(value).into_iter().flatten().copied().filter(is_fit).collect(),
            _ => (0..self.slots.len()).filter(is_fit).collect(),
        }
    }

    /// The first item that has all the values that `wanted` states.
    pub fn position(&self, wanted: &[EcoString]) -> Option<usize> {
        let states_none = wanted.iter().all(|value| value.is_empty());
        let stated = || self.keys.iter().zip(wanted).filter(|(_, value)| states_none || !value.is_empty());
        let has_all =
            |item: &Node| stated().all(|(key, value)| key_of(item, key).is_some_and(|own| own.text() == *value));
        self.find(wanted, has_all).first().copied()
    }

    /// Puts `new` in place of each item with `values`, or at the end; `None` removes them. An empty value matches
    /// any item that has the key. Empty items are dropped along the way, and with no values at all, every item is.
    pub fn put(&mut self, values: &[EcoString], new: Option<&Node>) {
        if std::mem::take(&mut self.has_void) || values.is_empty() {
            for slot in &mut self.slots {
                slot.take_if(|item| values.is_empty() || is_void(item));
            }
        }
        let matches = self.find(values, |item| {
            let has = |(key, value): (&&str, &EcoString)| {
                key_of(item, key).is_some_and(|found| found.text() == *value || (value.is_empty() && !key.is_empty()))
            };
            self.keys.iter().zip(values).all(has)
        });
        match new {
            None => matches.into_iter().for_each(|place| self.slots[place] = None),
            Some(new) if new.is_null() => {}
            Some(new) if matches.is_empty() => self.push(new.clone()),
            Some(new) => matches.into_iter().for_each(|place| self.set(place, new.clone())),
        }
    }
}
