//! What a build remembers of a resource beyond its fields.

use ecow::{EcoString, EcoVec};
use yaml::Node;

use super::{Id, IdRef, metadata};

/// kustomize keeps a lineage in annotations with this prefix, and so plugins see them and hand them back.
const PREFIX: &str = "internal.config.kubernetes.io/";
const FORMER: [&str; 3] = ["previousKinds", "previousNames", "previousNamespaces"];

/// What a generated resource does to an existing one with its identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behavior {
    Create,
    Merge,
    Replace,
}

impl Behavior {
    /// Any other word means `create`, as it does to kustomize.
    pub fn parse(text: &str) -> Behavior {
        match text {
            "merge" => Behavior::Merge,
            "replace" => Behavior::Replace,
            _ => Behavior::Create,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Lineage {
    /// Kind, name and effective namespace before each change, oldest first.
    former: EcoVec<[EcoString; 3]>,
    pub prefixes: EcoVec<EcoString>,
    pub suffixes: EcoVec<EcoString>,
    /// The vars that take their value from this resource.
    pub vars: EcoVec<EcoString>,
    /// Set on what a generator made.
    pub behavior: Option<Behavior>,
    pub needs_hash: bool,
    /// A chart places its own resources, so `namespace` is not applied to them.
    pub from_helm: bool,
}

impl Lineage {
    pub(super) fn remember(&mut self, id: &Id) {
        let entry = [id.kind.clone(), id.name.clone(), id.borrow().effective_namespace().into()];
        if self.former.last() != Some(&entry) {
            self.former.push(entry);
        }
    }

    pub(super) fn former_ids<'a>(&'a self, present: &'a Id) -> impl Iterator<Item = IdRef<'a>> {
        let present = IdRef { is_cluster_scoped: false, ..present.borrow() };
        self.former.iter().map(move |[kind, name, namespace]| IdRef { kind, name, namespace, ..present })
    }

    pub fn former_names(&self) -> impl Iterator<Item = &EcoString> {
        self.former.iter().map(|[_, name, _]| name)
    }

    pub fn is_blank(&self) -> bool {
        self.former.is_empty() && self.behavior.is_none() && !self.from_helm
    }

    /// What is left when a patch discards all annotations, and with them what kustomize kept there.
    pub fn forget(&mut self) {
        *self = Lineage { vars: std::mem::take(&mut self.vars), ..Lineage::default() };
    }

    /// Moves kustomize's annotations out of `root` and into this lineage.
    pub(super) fn take_from_annotations(&mut self, root: &mut Node) {
        let present = metadata::annotations(root).map_or(&[][..], Node::entries);
        if !present.iter().any(|entry| entry.key.text().starts_with(PREFIX)) {
            return;
        }
        let mut take = |name: &str| -> EcoVec<EcoString> {
            let value = metadata::remove_annotation(root, &format!("{PREFIX}{name}"));
            value.map(|value| value.text().split(',').map(EcoString::from).collect()).unwrap_or_default()
        };
        let [kinds, names, namespaces] = FORMER.map(&mut take);
        self.former = kinds.into_iter().zip(names).zip(namespaces).map(|((a, b), c)| [a, b, c]).collect();
        self.prefixes = take("prefixes");
        self.suffixes = take("suffixes");
        self.behavior = take("generatorBehavior").first().map(|text| Behavior::parse(text));
        self.needs_hash = take("needsHashSuffix")[..] == ["enabled"];
        self.from_helm = take("helm-generated")[..] == ["true"];
    }

    /// The inverse of [`Lineage::take_from_annotations`], for a document that goes to a plugin.
    pub fn write_to_annotations(&self, root: &mut Node) {
        let pos = root.pos;
        let mut put = |name: &str, text: String| {
            if !text.is_empty() {
                metadata::set_annotation(root, &format!("{PREFIX}{name}"), Node::string(text, pos));
            }
        };
        for (index, name) in FORMER.into_iter().enumerate() {
            put(name, self.former.iter().map(|entry| entry[index].as_str()).collect::<Vec<_>>().join(","));
        }
        put("prefixes", self.prefixes.join(","));
        put("suffixes", self.suffixes.join(","));
        let behavior = self.behavior.map_or("", |behavior| match behavior {
            Behavior::Create => "unspecified",
            Behavior::Merge => "merge",
            Behavior::Replace => "replace",
        });
        put("generatorBehavior", behavior.to_owned());
        put("needsHashSuffix", if self.needs_hash { "enabled" } else { "" }.to_owned());
        put("helm-generated", if self.from_helm { "true" } else { "" }.to_owned());
    }
}
