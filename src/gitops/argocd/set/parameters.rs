//! One set of a generator's parameters. It is nested for Go templates, and flat for the old syntax.

use base::{Pos, Result};
use gotemplate::{ListType, Map, Value, fmt};

#[derive(Clone)]
pub struct Parameters {
    pub map: Map,
    /// The element, file or Secret that they come from.
    pub pos: Pos,
}

impl Parameters {
    /// With a copy of the map that is `value`, so that more can be added. A null is an empty one.
    pub fn of(value: &Value) -> Result<Parameters> {
        match value.as_map() {
            Some(map) => Ok(Parameters { map: map.shallow_copy(), pos: value.pos }),
            None if value.is_nil() => Ok(Parameters { map: Map::new(), pos: value.pos }),
            None => bail!(at value.pos, WrongType, "a set of parameters must be a map"),
        }
    }

    pub fn set(&self, key: &str, value: impl Into<Value>) {
        self.map.insert(key.as_bytes(), value.into());
    }

    /// Each scalar as a string, under the keys and indexes that lead to it: `db.hosts.0`.
    pub fn flattened(&self) -> Parameters {
        let flat = Parameters { map: Map::new(), pos: self.pos };
        for (key, value) in self.map.entries() {
            flatten(&flat, &String::from_utf8_lossy(&key), &value);
        }
        flat
    }

    /// Maps are joined, and otherwise the value in `stronger` wins, even an empty one.
    pub fn overlaid(&self, stronger: &Parameters) -> Parameters {
        Parameters { map: overlay(&self.map, &stronger.map), pos: stronger.pos.or(self.pos) }
    }

    /// A matrix's join in the old syntax, where all values become strings and none may differ.
    pub fn joined(&self, other: &Parameters) -> Result<Parameters> {
        let map = Map::new();
        for (key, value) in self.map.entries().into_iter().chain(other.map.entries()) {
            let value = as_string(&value);
            if let Some(first) = map.insert(key.clone(), value.clone()).filter(|first| first.bytes() != value.bytes()) {
                let key = String::from_utf8_lossy(&key);
                let fault = fault!(at value.pos, AlreadySet, "the generators of a matrix set `{key}` to two values");
                return Err(fault
                    .note_at(first.pos, "the other value")
                    .hint("`pathParamPrefix` renames a git generator's parameters"));
            }
        }
        Ok(Parameters { map, pos: self.pos.or(other.pos) })
    }
}

fn flatten(flat: &Parameters, name: &str, value: &Value) {
    if let Some(map) = value.as_map() {
        for (key, value) in map.entries() {
            flatten(flat, &format!("{name}.{}", String::from_utf8_lossy(&key)), &value);
        }
    } else if let Some(list) = value.as_list().filter(|list| list.ty().name == ListType::ANY.name) {
        for (index, value) in list.iter().enumerate() {
            flatten(flat, &format!("{name}.{index}"), value);
        }
    } else {
        flat.set(name, as_string(value));
    }
}

/// As Go's `%v` prints it.
fn as_string(value: &Value) -> Value {
    match value.as_str() {
        Some(_) => value.clone(),
        None => Value::from(&*fmt::display(value)).with_origin(value.pos, value.secrecy),
    }
}

fn overlay(weaker: &Map, stronger: &Map) -> Map {
    let joined = weaker.shallow_copy();
    for (key, mut value) in stronger.entries() {
        if let (Some(below), Some(above)) = (joined.get(&key).as_ref().and_then(Value::as_map), value.as_map()) {
            value.data = gotemplate::Data::Map(overlay(below, above));
        }
        joined.insert(key, value);
    }
    joined
}
