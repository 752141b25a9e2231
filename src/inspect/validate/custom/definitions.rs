//! The CustomResourceDefinitions of a cluster.

use ecow::EcoString;
use rustc_hash::FxHashMap;
use yaml::Node;

use crate::inspect::validate::field::Field;
use crate::model::resource::IdRef;

/// The `spec` of each definition, by group and kind.
#[derive(Clone, Default)]
pub struct Definitions(FxHashMap<EcoString, FxHashMap<EcoString, Node>>);

impl Definitions {
    pub fn add(&mut self, object: &Node) -> bool {
        let is_definition = object.text_at(&["kind"]) == "CustomResourceDefinition"
            && object.text_at(&["apiVersion"]) == "apiextensions.k8s.io/v1";
        let Some(spec) = object.get("spec").filter(|spec| is_definition && spec.get("versions").is_some()) else {
            return false;
        };
        let group = self.0.entry(spec.text_at(&["group"]).into()).or_default();
        group.insert(spec.text_at(&["names", "kind"]).into(), spec.clone());
        true
    }

    pub fn find(&self, group: &str, kind: &str) -> Option<&Node> {
        self.0.get(group)?.get(kind)
    }

    /// A group may have more kinds than are defined here, so only another spelling of a defined kind is surely wrong.
    fn near_kind(&self, id: IdRef) -> Option<&str> {
        let is_meant = |(kind, spec): &(&EcoString, &Node)| {
            [kind.as_str(), spec.text_at(&["names", "plural"])].iter().any(|name| name.eq_ignore_ascii_case(id.kind))
        };
        self.0.get(id.group)?.iter().find(is_meant).map(|(kind, _)| kind.as_str())
    }

    pub fn has_near_kind(&self, id: IdRef) -> bool {
        self.near_kind(id).is_some()
    }

    pub fn refuse_near_kind(&self, root: Field, id: IdRef) {
        let hint = self.near_kind(id).map(|near| format!("did you mean `{near}`?"));
        root.get("kind").refuse_with_hint("is not a kind that its group defines", hint.as_deref());
    }
}
