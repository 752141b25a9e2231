//! The objects that one cluster has so far.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::path;
use ecow::EcoString;

use super::objects::{Object, ObjectKey, Origin};

/// Who defines an object. If there are several definitions, the one with the lowest owner is used.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    /// By the order of its kind, its namespace and its name. The last number tells the entry from its namesake.
    Unit(u8, EcoString, EcoString, u8),
    /// A running cluster has it, since it is what starts the cluster from its entry.
    Bootstrap,
    /// A file that the user has named. Later objects have lower numbers.
    File { is_listed: bool, number: usize },
}

#[derive(Default)]
pub struct Index(BTreeMap<ObjectKey, BTreeMap<Owner, Arc<Object>>>);

/// A question that a unit asks of the index.
#[derive(Clone)]
pub enum Query {
    /// A file often leaves the namespace to a kustomization, so an empty one on either side matches any.
    One(ObjectKey),
    /// The objects of the key's group and kind that pass a test.
    All(ObjectKey, fn(&Object) -> bool),
}

/// A query, with the answer that it got.
#[derive(Clone)]
pub struct Read {
    pub query: Query,
    pub found: Vec<Arc<Object>>,
}

impl Index {
    pub fn insert(&mut self, owner: &Owner, object: &Arc<Object>) {
        self.0.entry(object.key.clone()).or_default().insert(owner.clone(), object.clone());
    }

    /// Adds the objects of files that the user has named. Of two with one key, the later counts.
    pub fn insert_files(&mut self, objects: &[Arc<Object>], is_listed: bool) {
        for (number, object) in objects.iter().rev().enumerate() {
            self.insert(&Owner::File { is_listed, number }, object);
        }
    }

    pub fn remove(&mut self, owner: &Owner, key: &ObjectKey) {
        if let Some(definitions) = self.0.get_mut(key) {
            definitions.remove(owner);
            if definitions.is_empty() {
                self.0.remove(key);
            }
        }
    }

    /// The definition that counts.
    pub fn get(&self, key: &ObjectKey) -> Option<&Arc<Object>> {
        self.0.get(key)?.values().next()
    }

    /// `reader` is the object that asks.
    pub fn answer(&self, query: &Query, reader: &Object) -> Vec<Arc<Object>> {
        let choose = |definitions| choose(definitions, reader);
        match query {
            Query::One(key) => {
                let anywhere = ObjectKey { namespace: EcoString::new(), ..key.clone() };
                let is_namesake =
                    |it: &ObjectKey| (&it.group, &it.kind, &it.name) == (&key.group, &key.kind, &key.name);
                let lenient = || {
                    let (first, definitions) = self.0.range(&anywhere..).next()?;
                    let matches = first.namespace.is_empty() || key.namespace.is_empty();
                    (matches && is_namesake(first)).then_some(definitions)
                };
                self.0.get(key).or_else(lenient).and_then(choose).into_iter().collect()
            }
            Query::All(key, is_wanted) => {
                let of_kind = self.0.range(key..).take_while(|(it, _)| it.kind == key.kind && it.group == key.group);
                of_kind.filter_map(|(_, definitions)| choose(definitions)).filter(|it| is_wanted(it)).collect()
            }
        }
    }

    /// Whether each query would get the same answer now.
    pub fn confirms(&self, reads: &[Read], reader: &Object, are_same: impl Fn(&Object, &Object) -> bool) -> bool {
        reads.iter().all(|read| {
            let found = self.answer(&read.query, reader);
            found.len() == read.found.len() && found.iter().zip(&read.found).all(|(new, old)| are_same(new, old))
        })
    }
}

/// Listed files may be those of several clusters, so there the definition nearest to the reader's own file counts.
fn choose(definitions: &BTreeMap<Owner, Arc<Object>>, reader: &Object) -> Option<Arc<Object>> {
    let (owner, first) = definitions.first_key_value()?;
    let (Owner::File { is_listed: true, .. }, Origin::File(own)) = (owner, &reader.origin) else {
        return Some(first.clone());
    };
    let distance = |object: &&Arc<Object>| match &object.origin {
        Origin::File(file) => path::relative(file, path::parent(own)).matches("../").count(),
        _ => 0,
    };
    definitions.values().min_by_key(distance).cloned()
}

impl Query {
    pub fn key(&self) -> &ObjectKey {
        let (Query::One(key) | Query::All(key, _)) = self;
        key
    }
}
