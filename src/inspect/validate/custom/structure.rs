//! Finds the fields of a custom resource that its schema does not name.

use yaml::{Entry, Node};

use super::schema_of_field;
use crate::inspect::validate::builtin::decode_metadata;
use crate::inspect::validate::field::{Field, separately};
use crate::inspect::validate::object::Object;
use crate::inspect::validate::unknown::Surroundings;
use crate::model::schema::json::{Known, is_set};

const PRESERVES: &str = "x-kubernetes-preserve-unknown-fields";

pub fn check<'a>(root: Field<'a>, schema: &'a Node) {
    if let Some(node) = root.node() {
        Search { object: root.object, outer: Vec::new() }.visit(schema, node, false);
    }
}

struct Search<'a> {
    object: &'a Object<'a>,
    /// The schemas of the enclosing maps, and the key of each that leads here.
    outer: Vec<(&'a Node, &'a str)>,
}

impl<'a> Search<'a> {
    fn visit(&mut self, schema: &'a Node, value: &'a Node, in_open_list: bool) {
        let is_open = in_open_list || is_set(schema, PRESERVES);
        if let Some(items) = schema.get("items") {
            for item in value.items() {
                self.visit(items, item, is_open);
            }
        }
        if !value.is_map() {
            return;
        }
        let is_embedded = is_set(schema, "x-kubernetes-embedded-resource");
        let is_resource = is_embedded || self.outer.is_empty();
        if is_resource {
            decode_metadata(Field::new(self.object, value).get("metadata"));
        }
        if is_embedded {
            separately(Field::new(self.object, value), |resource| resource.require(&["apiVersion", "kind"]));
        }
        // Of a map with no declared field, a create refuses every field but an apply takes any, so nothing is said.
        let is_open = is_open || schema.get("additionalProperties").is_some() || schema.get("properties").is_none();
        for entry in value.entries() {
            let name = entry.key.text();
            match schema_of_field(schema, name) {
                _ if is_resource && matches!(name, "apiVersion" | "kind" | "metadata") => {}
                Some(inner) => {
                    self.outer.push((schema, name));
                    self.visit(inner, &entry.value, false);
                    self.outer.pop();
                }
                None if is_open || (self.outer.is_empty() && name == "sops") => {}
                None => self.unknown_field(schema, value, entry),
            }
        }
    }

    fn unknown_field(&self, schema: &'a Node, map: &Node, Entry { key, .. }: &Entry) {
        let fields =
            |schema: &'a Node| schema.get("items").unwrap_or(schema).get("properties").map_or(&[][..], Node::entries);
        let names = |schema| fields(schema).iter().map(|field| field.key.text()).collect();
        let surroundings = Surroundings {
            here: names(schema),
            below: (fields(schema).iter().filter(|field| field.key.text() != "status"))
                .map(|field| (field.key.text(), names(&field.value), map.get(field.key.text()).is_some()))
                .collect(),
            above: self.outer.iter().rev().map(|(outer, name)| (*name, names(outer))).collect(),
        };
        if self.object.known(key) == Known::Value {
            self.object.report(key, &[], "is not a known field", surroundings.hint(key.shown()).as_deref());
        }
    }
}
