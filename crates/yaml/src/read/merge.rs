//! The merge key `<<`, as kustomize treats it on reading.
//!
//! kustomize merges a map as it was written. If that map has a `<<` of its own, the key is copied like any other:
//! transformers do not see what it brings, and of several such keys only the first survives.

use base::Result;
use ecow::EcoVec;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Reader;
use crate::entries::{is_merge, maps_to_merge};
use crate::{Entry, Node};

/// The maps that had a `<<`, by the address of their merged entries, which clones share.
#[derive(Default)]
pub(super) struct MergedMaps(FxHashMap<*const Entry, MergedMap>);

struct MergedMap {
    as_written: EcoVec<Entry>,
    /// Keeps the address in use.
    _merged: EcoVec<Entry>,
    /// Aliases of the map that no merge has consumed.
    aliases: usize,
}

impl MergedMaps {
    pub fn note_alias(&mut self, node: &Node) {
        if let Some(map) = self.0.get_mut(&node.entries().as_ptr()) {
            map.aliases += 1;
        }
    }

    /// What a merge of `map` copies. Once an alias has used it as a value, kustomize has resolved it in place.
    fn entries_to_copy(&mut self, map: &Node) -> EcoVec<Entry> {
        match self.0.get_mut(&map.entries().as_ptr()) {
            Some(known) if known.aliases <= 1 => {
                known.aliases = 0;
                known.as_written.clone()
            }
            _ => map.entries().into(),
        }
    }
}

impl Reader<'_> {
    /// The map's own keys win, then those of earlier maps.
    #[cold]
    pub(super) fn merge(&mut self, as_written: EcoVec<Entry>) -> Result<EcoVec<Entry>> {
        let mut merged = as_written.clone();
        // kustomize removes the key by its name, even where quotes make it an ordinary one.
        if let Some(index) = merged.iter().position(|entry| entry.key.text() == "<<") {
            merged.remove(index);
        }
        let mut present: FxHashSet<_> = merged.iter().map(|entry| entry.key.shared_text()).collect();
        for map in maps_to_merge(&as_written)? {
            let copied = self.merged_maps.entries_to_copy(map);
            merged.extend(copied.into_iter().filter(|entry| present.insert(entry.key.shared_text())));
        }
        if let Some(Entry { key, value }) = merged.iter().find(|entry| is_merge(entry)) {
            // The value of a copied `<<` is expanded like any other.
            self.count_copy(value, key.pos)?;
            value.items().iter().chain([value]).for_each(|map| self.merged_maps.note_alias(map));
        }
        if !merged.is_empty() {
            self.merged_maps.0.insert(merged.as_ptr(), MergedMap { as_written, _merged: merged.clone(), aliases: 0 });
        }
        Ok(merged)
    }
}
