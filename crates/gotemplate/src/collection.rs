//! Lists, which never change, and maps, which all their holders share.

use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::rc::{Rc, Weak};

use base::Secrecy;
use ecow::EcoBytes;
use rustc_hash::FxHashMap;

use crate::{Data, Function, Value};

/// A Go slice type. Types are told apart by name.
pub struct ListType {
    pub name: &'static str,
    /// A method gets the list as `args[0]`, which its parameters do not list.
    pub methods: &'static [Function],
}

impl ListType {
    pub const ANY: &ListType = &ListType { name: "[]interface {}", methods: &[] };
    pub const STRINGS: &ListType = &ListType { name: "[]string", methods: &[] };
    pub const INTS: &ListType = &ListType { name: "[]int", methods: &[] };
}

/// A Go map type with string keys. Types are told apart by name.
pub struct MapType {
    pub name: &'static str,
    /// What a missing key reads as. With `Data::Nil`, the map fits a `map[string]interface {}` parameter.
    pub zero: fn() -> Data,
    /// A method gets the map as `args[0]`, which its parameters do not list.
    pub methods: &'static [Function],
}

impl MapType {
    pub const ANY: &MapType = &MapType { name: "map[string]interface {}", zero: || Data::Nil, methods: &[] };
    pub const STRINGS: &MapType = &MapType { name: "map[string]string", zero: || Value::from("").data, methods: &[] };

    pub fn holds_any(&self) -> bool {
        matches!((self.zero)(), Data::Nil)
    }
}

#[derive(Clone)]
pub struct List {
    cell: Rc<ListCell>,
    ty: &'static ListType,
}

struct ListCell {
    items: Vec<Value>,
    is_nil: bool,
}

impl List {
    /// A `[]interface {}`.
    pub fn new(items: Vec<Value>) -> List {
        List::of(ListType::ANY, items)
    }

    pub fn of(ty: &'static ListType, items: Vec<Value>) -> List {
        List { cell: Rc::new(ListCell { items, is_nil: false }), ty }
    }

    /// A `[]string`.
    pub fn strings<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> List {
        List::of(ListType::STRINGS, items.into_iter().map(Into::into).collect())
    }

    /// An empty list that JSON shows as `null`.
    pub fn nil(ty: &'static ListType) -> List {
        List { cell: Rc::new(ListCell { items: Vec::new(), is_nil: true }), ty }
    }

    pub fn is_nil(&self) -> bool {
        self.cell.is_nil
    }

    pub fn ty(&self) -> &'static ListType {
        self.ty
    }

    pub(crate) fn is_shared(&self) -> bool {
        Rc::strong_count(&self.cell) > 1
    }
}

impl Deref for List {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.cell.items
    }
}

impl FromIterator<Value> for List {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> List {
        List::new(items.into_iter().collect())
    }
}

#[derive(Clone)]
pub struct Map {
    cell: Rc<MapCell>,
    ty: &'static MapType,
}

#[derive(Default)]
struct MapCell {
    entries: RefCell<FxHashMap<EcoBytes, Value>>,
    /// Set once a key is secret. Unlike a value's mark, every holder of the map sees it.
    secrecy: Cell<Secrecy>,
    is_nil: bool,
    is_watched: Cell<bool>,
}

impl Default for Map {
    fn default() -> Map {
        Map::new()
    }
}

impl Map {
    /// A `map[string]interface {}`.
    pub fn new() -> Map {
        Map { cell: Rc::default(), ty: MapType::ANY }
    }

    pub fn with_capacity(entries: usize) -> Map {
        let map = Map::new();
        map.cell.entries.borrow_mut().reserve(entries);
        map
    }

    /// An empty map that JSON shows as `null`, and that a template cannot add to.
    pub fn nil() -> Map {
        let mut cell = MapCell::default();
        cell.is_nil = true;
        Map { cell: Rc::new(cell), ty: MapType::ANY }
    }

    /// The same map as another Go type.
    pub fn with_type(self, ty: &'static MapType) -> Map {
        Map { cell: self.cell, ty }
    }

    pub fn ty(&self) -> &'static MapType {
        self.ty
    }

    pub fn is_nil(&self) -> bool {
        self.cell.is_nil
    }

    pub fn is_same(&self, other: &Map) -> bool {
        Rc::ptr_eq(&self.cell, &other.cell)
    }

    pub fn len(&self) -> usize {
        self.cell.entries.borrow().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get(&self, key: impl AsRef<[u8]>) -> Option<Value> {
        self.cell.entries.borrow().get(key.as_ref()).cloned()
    }

    pub fn contains(&self, key: impl AsRef<[u8]>) -> bool {
        self.cell.entries.borrow().contains_key(key.as_ref())
    }

    /// For maps that are being built. A function that changes its argument calls [`crate::Evaluator::store`].
    pub fn insert(&self, key: impl Into<EcoBytes>, value: Value) -> Option<Value> {
        self.cell.entries.borrow_mut().insert(key.into(), value)
    }

    pub fn remove(&self, key: impl AsRef<[u8]>) -> Option<Value> {
        self.cell.entries.borrow_mut().remove(key.as_ref())
    }

    /// The entries as they are now, in the byte order of their keys.
    pub fn entries(&self) -> Vec<(EcoBytes, Value)> {
        let mut entries: Vec<_> =
            self.cell.entries.borrow().iter().map(|(key, value)| (key.clone(), value.clone())).collect();
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        entries
    }

    /// Visits the entries in no fixed order, without copying them. `visit` must not change this map.
    pub fn try_for_each<E>(&self, mut visit: impl FnMut(&EcoBytes, &Value) -> Result<(), E>) -> Result<(), E> {
        self.cell.entries.borrow().iter().try_for_each(|(key, value)| visit(key, value))
    }

    /// A new map of the same type that holds the same values.
    pub fn shallow_copy(&self) -> Map {
        let copy = Map::new().with_type(self.ty);
        copy.cell.entries.replace(self.cell.entries.borrow().clone());
        copy.cell.secrecy.set(self.key_secrecy());
        copy
    }

    pub fn key_secrecy(&self) -> Secrecy {
        self.cell.secrecy.get()
    }

    pub(crate) fn set_key_secrecy(&self, secrecy: Secrecy) {
        self.cell.secrecy.set(secrecy);
    }

    pub(crate) fn is_shared(&self) -> bool {
        Rc::strong_count(&self.cell) > 1
    }
}

impl<K: AsRef<[u8]>> FromIterator<(K, Value)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(entries: I) -> Map {
        let map = Map::new();
        map.cell.entries.borrow_mut().extend(entries.into_iter().map(|(key, value)| (key.as_ref().into(), value)));
        map
    }
}

/// The maps into which a template has put a collection. Every cycle runs through one, so they are emptied on drop.
#[derive(Default)]
pub(crate) struct ChangedMaps(Vec<Weak<MapCell>>);

impl ChangedMaps {
    pub fn watch(&mut self, map: &Map) {
        if !map.cell.is_watched.replace(true) {
            self.0.push(Rc::downgrade(&map.cell));
        }
    }
}

impl Drop for ChangedMaps {
    fn drop(&mut self) {
        for cell in self.0.iter().filter_map(Weak::upgrade) {
            cell.is_watched.set(false);
            drop(cell.entries.take());
        }
    }
}

impl Drop for ListCell {
    fn drop(&mut self) {
        drop_without_recursion(self.items.drain(..));
    }
}

impl Drop for MapCell {
    fn drop(&mut self) {
        drop_without_recursion(self.entries.take().into_values());
    }
}

/// A loop in a template can nest collections deeper than the stack allows.
fn drop_without_recursion(values: impl Iterator<Item = Value>) {
    let owns_more = |value: &Value| match &value.data {
        Data::List(list) => !list.is_shared(),
        Data::Map(map) => !map.is_shared(),
        _ => false,
    };
    let mut pending: Vec<Value> = values.filter(owns_more).collect();
    while let Some(value) = pending.pop() {
        match value.data {
            Data::List(list) => {
                if let Some(mut cell) = Rc::into_inner(list.cell) {
                    pending.extend(cell.items.drain(..).filter(owns_more));
                }
            }
            Data::Map(map) => {
                if let Some(cell) = Rc::into_inner(map.cell) {
                    pending.extend(cell.entries.take().into_values().filter(owns_more));
                }
            }
            _ => {}
        }
    }
}
