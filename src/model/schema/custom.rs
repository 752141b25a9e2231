//! The OpenAPI document that a kustomization's `openapi.path` names.

use base::Result;
use ecow::EcoString;
use rustc_hash::FxHashMap;
use yaml::Node;

const KIND_MARK: &str = "x-kubernetes-group-version-kind";

/// apiVersion and kind.
type KindKey = (EcoString, EcoString);

#[derive(Default)]
pub struct CustomSchema {
    definitions: FxHashMap<EcoString, Node>,
    kinds: FxHashMap<KindKey, Node>,
    is_namespaced: FxHashMap<KindKey, bool>,
    /// kustomize forgets the built-in types, unless it has come to need them before it reads this document.
    pub(super) extends_builtin: bool,
}

fn kind_key(mark: &Node) -> KindKey {
    let api_version = match (mark.text_at(&["group"]), mark.text_at(&["version"])) {
        ("", version) => version.into(),
        (group, version) => ecow::eco_format!("{group}/{version}"),
    };
    (api_version, mark.text_at(&["kind"]).into())
}

impl CustomSchema {
    pub fn new(document: &Node, extends_builtin: bool) -> Result<CustomSchema> {
        let sections = ["definitions", "paths"].map(|name| document.get(name));
        let mut maps = sections.into_iter().flatten().chain([document]);
        if let Some(misfit) = maps.find(|node| !node.is_map() && !node.is_null()) {
            bail!(at misfit.pos, BadOpenapi, "expected a map in the OpenAPI document, but found {}", misfit.shape());
        }
        let [definitions, paths] = sections.map(|section| section.map_or(&[][..], Node::entries));
        let mut schema = CustomSchema { extends_builtin, ..CustomSchema::default() };
        for definition in definitions {
            schema.definitions.insert(definition.key.shared_text(), definition.value.clone());
            for mark in definition.value.get(KIND_MARK).map_or(&[][..], Node::items) {
                schema.kinds.insert(kind_key(mark), definition.value.clone());
            }
        }
        for path in paths {
            if let Some(mark) = path.value.at(&["get", KIND_MARK]) {
                let is_namespaced = schema.is_namespaced.entry(kind_key(mark)).or_default();
                *is_namespaced |= path.key.text().contains("namespaces/{namespace}");
            }
        }
        Ok(schema)
    }

    pub(super) fn definition(&self, name: &str) -> Option<&Node> {
        self.definitions.get(name)
    }

    pub(super) fn of_kind(&self, api_version: &str, kind: &str) -> Option<&Node> {
        self.kinds.get(&(api_version.into(), kind.into()))
    }

    pub(super) fn is_cluster_scoped(&self, api_version: &str, kind: &str) -> bool {
        self.is_namespaced.get(&(api_version.into(), kind.into())) == Some(&false)
    }
}
