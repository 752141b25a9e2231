//! Drops a custom resource's nulls and fills in its defaults.

use base::Pos;
use yaml::{Dialect, Entry, Node};

use super::schema_of_field;
use crate::model::schema::json::{Fields, is_set};

pub fn apply(schema: &Node, value: &Node) -> Node {
    let mut value = value.clone();
    fill(schema, &mut value);
    value
}

fn fill(schema: &Node, value: &mut Node) {
    if value.is_null()
        && !is_set(schema, "nullable")
        && let Some(default) = default_at(schema, value.pos)
    {
        *value = default;
    }
    if let (Some(items), Some(schema)) = (value.items_mut(), schema.get("items")) {
        for item in items.make_mut() {
            fill(schema, item);
        }
    }
    if !value.is_map() {
        return;
    }
    let declared = schema.get("properties").map_or(&[][..], Node::entries);
    let present = Fields::new(Some(value), declared.len());
    let absent = declared.iter().filter(|field| present.get(field.key.text()).is_none());
    let defaults: Vec<Entry> =
        absent.filter_map(|field| Some(Entry::new(field.key.text(), default_at(&field.value, value.pos)?))).collect();
    let Some(entries) = value.entries_mut() else { return };
    entries.extend(defaults);
    entries.retain(|Entry { key, value }| {
        let Some(schema) = schema_of_field(schema, key.text()) else { return true };
        fill(schema, value);
        !value.is_null() || is_set(schema, "nullable")
    });
}

/// The default, placed where the object lacks it, since that is where a user can set another value.
fn default_at(schema: &Node, pos: Pos) -> Option<Node> {
    fn place(node: &mut Node, pos: Pos) {
        node.pos = pos;
        for item in node.items_mut().into_iter().flat_map(|items| items.make_mut()) {
            place(item, pos);
        }
        for entry in node.entries_mut().into_iter().flat_map(|entries| entries.make_mut()) {
            entry.key.pos = pos;
            place(&mut entry.value, pos);
        }
    }
    let mut default = yaml::through_json(schema.get("default")?, Dialect::Resource).ok()?;
    place(&mut default, pos);
    Some(default)
}
