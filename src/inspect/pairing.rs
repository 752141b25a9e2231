//! Tells which member of one list became which member of another.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use yaml::{KeyIndex, Node};

/// The fields that Kubernetes tells list items apart by, the most telling first.
pub const IDENTIFYING_KEYS: [&str; 8] =
    ["name", "mountPath", "devicePath", "containerPort", "port", "ip", "topologyKey", "key"];

/// Each rule pairs only what the earlier ones left.
pub struct Pairing<'a, T> {
    before: &'a [T],
    after: &'a [T],
    /// For each member of `after`, its place in `before`.
    pub sources: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl<'a, T> Pairing<'a, T> {
    pub fn new(before: &'a [T], after: &'a [T]) -> Pairing<'a, T> {
        Pairing { before, after, sources: vec![None; after.len()], is_taken: vec![false; before.len()] }
    }

    /// The places in `before` of the members that have no partner.
    pub fn removed(&self) -> impl Iterator<Item = usize> {
        (0..self.before.len()).filter(|&index| !self.is_taken[index])
    }

    /// Pairs members whose key no other unpaired member has.
    pub fn by_unique<K: Eq + Hash>(self, key: impl Fn(&'a T) -> Option<K>) -> Self {
        self.by_groups(key, |before, after| before == 1 && after == 1)
    }

    /// Pairs members with equal keys, in their order.
    pub fn by_equal<K: Eq + Hash>(self, key: impl Fn(&'a T) -> Option<K>) -> Self {
        self.by_groups(key, |_, _| true)
    }

    fn by_groups<K: Eq + Hash>(
        mut self,
        key: impl Fn(&'a T) -> Option<K>,
        sizes_fit: fn(usize, usize) -> bool,
    ) -> Self {
        let mut groups: FxHashMap<K, (Vec<usize>, Vec<usize>)> = FxHashMap::default();
        for (index, key) in self.removed().filter_map(|index| Some((index, key(&self.before[index])?))) {
            groups.entry(key).or_default().0.push(index);
        }
        for (index, member) in self.after.iter().enumerate().filter(|(index, _)| self.sources[*index].is_none()) {
            if let Some(group) = key(member).and_then(|key| groups.get_mut(&key)) {
                group.1.push(index);
            }
        }
        for (before, after) in groups.into_values().filter(|(before, after)| sizes_fit(before.len(), after.len())) {
            before.into_iter().zip(after).for_each(|(before, after)| self.join(before, after));
        }
        self
    }

    fn join(&mut self, before: usize, after: usize) {
        (self.sources[after], self.is_taken[before]) = (Some(before), true);
    }
}

impl Pairing<'_, Node> {
    /// Pairs list items by an identifying field, then by equal content, then by their place among those paired so far.
    pub fn by_content(self) -> Self {
        let by_key =
            |pairing: Self, key| pairing.by_unique(|item| Some(item.get(key)?.text()).filter(|text| !text.is_empty()));
        let json = |item: &Node| {
            let mut text = String::new();
            yaml::write_json(item, &mut text, None).ok().map(|()| text)
        };
        let mut pairing = IDENTIFYING_KEYS.into_iter().fold(self, by_key).by_equal(json);
        let mut next = 0;
        for (index, item) in pairing.after.iter().enumerate() {
            let vacant = pairing.before.get(next).filter(|_| !pairing.is_taken[next]);
            // Two items with different names are different things, wherever they stand.
            let is_renamed =
                |old: &Node| item.get("name").zip(old.get("name")).is_some_and(|(a, b)| a.text() != b.text());
            if pairing.sources[index].is_none() && vacant.is_some_and(|old| !is_renamed(old)) {
                pairing.join(next, index);
            }
            next = pairing.sources[index].map_or(next, |source| source + 1);
        }
        pairing
    }
}

/// Whether two nodes hold the same data, whatever their style and the order of their keys.
pub fn is_same(a: &Node, b: &Node) -> bool {
    if a.shape() != b.shape() || (a.items().len(), a.entries().len()) != (b.items().len(), b.entries().len()) {
        return false;
    } else if a.is_scalar() {
        return (a.text(), a.resolved_tag()) == (b.text(), b.resolved_tag())
            || a.typed().is_ok_and(|a| Ok(a) == b.typed());
    }
    let is_shared = std::ptr::eq(a.items(), b.items()) && std::ptr::eq(a.entries(), b.entries());
    is_shared || (a.items().iter().zip(b.items()).all(|(a, b)| is_same(a, b)) && has_same_entries(a, &KeyIndex::new(b)))
}

fn has_same_entries(map: &Node, other: &KeyIndex) -> bool {
    map.entries().iter().all(|entry| other.get(entry.key.text()).is_some_and(|value| is_same(&entry.value, value)))
}

#[cfg(test)]
mod tests {
    use base::Source;

    use super::*;

    fn sources(before: &str, after: &str) -> Vec<Option<usize>> {
        let [before, after] = [before, after].map(|text| yaml::read(&Source::detached(text)).unwrap().remove(0));
        Pairing::new(before.items(), after.items()).by_content().sources
    }

    #[test]
    fn named_items_are_followed_through_a_reordering() {
        assert_eq!(sources("[{name: a}, {name: b}]", "[{name: c}, {name: b, x: 1}]"), [None, Some(1)]);
        assert_eq!(sources("[{name: a}, {name: b}]", "[{name: b, x: 1}, {name: a}]"), [Some(1), Some(0)]);
    }

    #[test]
    fn a_scalar_replaces_only_the_one_that_stood_in_its_place() {
        assert_eq!(sources("[a, b, c]", "[a, x, c]"), [Some(0), Some(1), Some(2)]);
        assert_eq!(sources("[a, b]", "[b, x]"), [Some(1), None]);
    }
}
