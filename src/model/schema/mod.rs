//! What kustomize knows of API types: which lists merge by key, and which kinds are outside namespaces.

mod custom;
pub mod json;
mod scope;
#[rustfmt::skip]
mod table;

use std::sync::Arc;

pub use custom::CustomSchema;
pub use scope::is_builtin_cluster_scoped;

use yaml::Node;

/// The version of Kubernetes whose types kustomize embeds.
pub const BUILTIN_VERSION: &str = "v1.21.2";

/// A built-in type, cut down to the fields that lead to a mergeable list.
pub struct Type {
    name: &'static str,
    fields: &'static [(&'static str, Field)],
}

/// Numbers index [`table::TYPES`].
#[derive(Clone, Copy)]
pub enum Field {
    Object(u16),
    /// A list that a patch replaces.
    List(u16),
    /// A list that merges by these keys, or by value if there are none; with its items' type if that matters.
    Merged(&'static [&'static str], Option<u16>),
}

/// The types in force: the built-in ones, or those of an `openapi` file.
#[derive(Clone, Default)]
pub struct Schema(pub Option<Arc<CustomSchema>>);

/// The schema of one value.
#[derive(Clone, Copy)]
pub enum Shape<'a> {
    Builtin(Field),
    Custom(&'a Node),
}

impl Schema {
    fn has_builtin_types(&self) -> bool {
        self.0.as_ref().is_none_or(|custom| custom.extends_builtin)
    }

    pub fn of_kind(&self, api_version: &str, kind: &str) -> Option<Shape<'_>> {
        let builtin = || {
            let index = table::KINDS.binary_search_by_key(&(kind, api_version), |known| (known.0, known.1)).ok()?;
            self.has_builtin_types().then_some(Shape::Builtin(Field::Object(table::KINDS[index].2)))
        };
        self.0.as_ref().and_then(|custom| custom.of_kind(api_version, kind)).map(Shape::Custom).or_else(builtin)
    }

    pub fn is_cluster_scoped(&self, api_version: &str, kind: &str) -> bool {
        is_builtin_cluster_scoped(api_version, kind)
            || self.0.as_ref().is_some_and(|custom| custom.is_cluster_scoped(api_version, kind))
    }

    /// The shape that an OpenAPI schema stands for, following `$ref`.
    pub fn resolve<'a>(&'a self, mut schema: &'a Node) -> Option<Shape<'a>> {
        // References that lead in a circle describe nothing.
        for _ in 0..100 {
            let Some(reference) = schema.get("$ref") else { return Some(Shape::Custom(schema)) };
            let name = reference.text().strip_prefix("#/definitions/")?;
            let Some(definition) = self.0.as_ref().and_then(|custom| custom.definition(name)) else {
                let index = table::TYPES.binary_search_by_key(&name, |known| known.name).ok()?;
                return self.has_builtin_types().then_some(Shape::Builtin(Field::Object(index as u16)));
            };
            schema = definition;
        }
        None
    }

    pub fn field<'a>(&'a self, of: Shape<'a>, key: &str) -> Option<Shape<'a>> {
        match of {
            Shape::Builtin(Field::Object(index)) => {
                let fields = table::TYPES[usize::from(index)].fields;
                fields.iter().find(|(name, _)| *name == key).map(|(_, field)| Shape::Builtin(*field))
            }
            Shape::Builtin(_) => None,
            Shape::Custom(schema) => {
                let any_key = || schema.get("additionalProperties").filter(|extra| extra.is_map());
                self.resolve(schema.at(&["properties", key]).or_else(any_key)?)
            }
        }
    }

    pub fn item<'a>(&'a self, of: Shape<'a>) -> Option<Shape<'a>> {
        match of {
            Shape::Builtin(Field::List(index) | Field::Merged(_, Some(index))) => {
                Some(Shape::Builtin(Field::Object(index)))
            }
            Shape::Custom(schema) if schema.text_at(&["type"]) == "array" => self.resolve(schema.get("items")?),
            _ => None,
        }
    }
}

impl<'a> Shape<'a> {
    /// The keys that identify a list's items, if a patch merges into the list. Scalars have no keys.
    pub fn merge_keys(self) -> Option<Vec<&'a str>> {
        match self {
            Shape::Builtin(Field::Merged(keys, _)) => Some(keys.to_vec()),
            Shape::Builtin(_) => None,
            Shape::Custom(schema) => {
                schema.text_at(&["x-kubernetes-patch-strategy"]).split(',').find(|strategy| *strategy == "merge")?;
                Some(match schema.get("x-kubernetes-list-map-keys") {
                    Some(keys) => keys.items().iter().map(Node::text).collect(),
                    None => schema.get("x-kubernetes-patch-merge-key").map(Node::text).into_iter().collect(),
                })
            }
        }
    }
}
