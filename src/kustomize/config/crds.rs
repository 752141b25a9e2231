//! Field specs from the `x-kubernetes-*` marks in the OpenAPI definitions that `crds` lists.

use base::Result;
use yaml::Node;

use super::{NameReference, Specs};
use crate::model::field::{FieldSpec, Gvk};

/// Definitions that refer to each other can spell out more paths than any build needs.
const MAX_FIELDS: usize = 100_000;
const MAX_DEPTH: usize = 200;

/// `definitions` maps type names to `{Schema: {properties: ...}}`.
pub fn specs_from_crds(definitions: &Node) -> Result<Specs> {
    let misfit = definitions.entries().iter().map(|entry| &entry.value).chain([definitions]);
    if let Some(node) = misfit.into_iter().find(|node| !node.is_map() && !node.is_null()) {
        let fault = fault!(at node.pos, BadCrds, "expected a map of type names to OpenAPI definitions");
        return Err(fault.hint("list a CustomResourceDefinition under `resources`, not `crds`"));
    }
    let mut reader = Reader { definitions, specs: Specs::default(), enclosing: Vec::new(), fields_seen: 0 };
    for name in definitions.entries().iter().map(|entry| entry.key.text()) {
        let has = |field| reader.properties(name).is_some_and(|properties| properties.get(field).is_some());
        if ["apiVersion", "kind", "metadata"].into_iter().all(has) {
            let kind = Gvk { kind: name.rsplit('.').next().unwrap_or(name).into(), ..Gvk::default() };
            reader.read_type(&kind, name, "")?;
        }
    }
    Ok(reader.specs.sorted())
}

struct Reader<'a> {
    definitions: &'a Node,
    specs: Specs,
    enclosing: Vec<&'a str>,
    fields_seen: usize,
}

impl<'a> Reader<'a> {
    fn properties(&self, type_name: &str) -> Option<&'a Node> {
        let definition = self.definitions.get(type_name)?;
        definition.get("Schema").or_else(|| definition.get("schema"))?.get("properties")
    }

    fn read_type(&mut self, kind: &Gvk, type_name: &'a str, prefix: &str) -> Result<()> {
        let Some(properties) = self.properties(type_name).filter(|_| !self.enclosing.contains(&type_name)) else {
            return Ok(());
        };
        self.fields_seen += properties.entries().len();
        if self.fields_seen > MAX_FIELDS || self.enclosing.len() > MAX_DEPTH {
            bail!(at properties.pos, Limit, "the definitions exceed the limit of 100,000 fields or 200 levels");
        }
        self.enclosing.push(type_name);
        for property in properties.entries() {
            let path = format!("{prefix}{}", property.key.text());
            self.read_marks(kind, &property.value, &path)?;
            if let Some(reference) = property.value.get("$ref") {
                self.read_type(kind, reference.text(), &format!("{path}/"))?;
            }
        }
        self.enclosing.pop();
        Ok(())
    }

    fn read_marks(&mut self, kind: &Gvk, property: &Node, path: &str) -> Result<()> {
        let mark =
            |name: &str| property.get(name).filter(|value| value.is_scalar() && !value.is_null()).map(Node::text);
        let spec = FieldSpec::new(kind.clone(), path, false);
        let lists = [
            ("x-kubernetes-annotation", &mut self.specs.common_annotations),
            ("x-kubernetes-label-selector", &mut self.specs.common_labels),
            ("x-kubernetes-identity", &mut self.specs.name_prefix),
        ];
        lists.into_iter().filter(|(name, _)| mark(name).is_some()).try_for_each(|(_, list)| list.add(&spec))?;
        let referent = mark("x-kubernetes-object-ref-api-version").zip(mark("x-kubernetes-object-ref-kind"));
        let Some((version, target_kind)) = referent else { return Ok(()) };
        let name_key = mark("x-kubernetes-object-ref-name-key").unwrap_or("name");
        self.specs.add_reference(&NameReference {
            target: Gvk { version: version.into(), kind: target_kind.into(), ..Gvk::default() },
            referrers: vec![FieldSpec::new(kind.clone(), format!("{path}/{name_key}"), false)].into(),
        })
    }
}
