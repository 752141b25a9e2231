//! Finds many keys of one map in constant time each.

use ecow::EcoString;
use rustc_hash::FxHashMap;

use crate::{Entry, Node};

/// Up to this many keys, a scan is quicker than a table.
const MOST_SCANNED: usize = 32;

/// A map as it was when the index was made. Of a repeated key it finds the first, as [`Node::get`] does.
pub struct KeyIndex {
    map: Node,
    places: Option<FxHashMap<EcoString, usize>>,
}

impl KeyIndex {
    pub fn new(map: &Node) -> KeyIndex {
        let entries = map.entries();
        let places =
            || entries.iter().enumerate().rev().map(|(place, entry)| (entry.key.shared_text(), place)).collect();
        KeyIndex { map: map.clone(), places: (entries.len() > MOST_SCANNED).then(places) }
    }

    pub fn index_of(&self, key: &str) -> Option<usize> {
        match &self.places {
            Some(places) => places.get(key).copied(),
            None => self.map.index_of(key),
        }
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.index_of(key).map(|place| &self.map.entries()[place])
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value)
    }
}
