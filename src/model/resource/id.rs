//! What tells one resource from another.

use ecow::EcoString;
use yaml::Node;

use crate::model::field::Gvk;
use crate::model::schema::is_builtin_cluster_scoped;

/// The effective namespace of a cluster-scoped resource. Selectors can match this very text.
pub const CLUSTER_SCOPE: &str = "_non_namespaceable_";

/// A copy of the identifying fields of a document.
#[derive(Clone, Debug, Default)]
pub struct Id {
    pub api_version: EcoString,
    pub kind: EcoString,
    pub name: EcoString,
    /// As written, so perhaps empty.
    pub namespace: EcoString,
    pub is_cluster_scoped: bool,
    /// The length of `group/` in `api_version`.
    version_start: u32,
}

/// A present or former identity.
#[derive(Clone, Copy, Debug)]
pub struct IdRef<'a> {
    pub group: &'a str,
    pub version: &'a str,
    pub kind: &'a str,
    pub name: &'a str,
    /// As written for a present identity; a former one keeps only its effective namespace.
    pub namespace: &'a str,
    pub is_cluster_scoped: bool,
}

impl Id {
    pub(super) fn of(root: &Node) -> Id {
        let mut id = Id::default();
        id.refresh(root);
        id
    }

    pub(super) fn refresh(&mut self, root: &Node) {
        #[inline(always)]
        fn update(copy: &mut EcoString, field: Option<&Node>) -> bool {
            let field = field.filter(|field| !field.is_null());
            let changed = field.map_or("", Node::text) != copy.as_str();
            if changed {
                *copy = field.map(Node::shared_text).unwrap_or_default();
            }
            changed
        }
        let metadata = root.get("metadata");
        update(&mut self.name, metadata.and_then(|metadata| metadata.get("name")));
        update(&mut self.namespace, metadata.and_then(|metadata| metadata.get("namespace")));
        if update(&mut self.api_version, root.get("apiVersion")) | update(&mut self.kind, root.get("kind")) {
            self.is_cluster_scoped = is_builtin_cluster_scoped(&self.api_version, &self.kind);
            self.version_start = self.api_version.find('/').map_or(0, |slash| slash as u32 + 1);
        }
    }

    #[inline]
    pub fn borrow(&self) -> IdRef<'_> {
        let version_start = self.version_start as usize;
        IdRef {
            group: &self.api_version[..version_start.saturating_sub(1)],
            version: &self.api_version[version_start..],
            kind: &self.kind,
            name: &self.name,
            namespace: &self.namespace,
            is_cluster_scoped: self.is_cluster_scoped,
        }
    }

    /// Whether this is a `v1` object of the given kind.
    pub fn is_core(&self, kind: &str) -> bool {
        self.kind == kind && self.api_version == "v1"
    }
}

impl<'a> IdRef<'a> {
    /// The namespace that counts: `default` where none is written, and [`CLUSTER_SCOPE`] where none applies.
    #[inline]
    pub fn effective_namespace(&self) -> &'a str {
        match self.namespace {
            _ if self.is_cluster_scoped => CLUSTER_SCOPE,
            "" => "default",
            written => written,
        }
    }

    #[inline]
    pub fn is_of(&self, filter: &Gvk) -> bool {
        filter.selects(self.group, self.version, self.kind)
    }

    /// Equal but perhaps for the namespace.
    pub fn is_namesake_of(&self, other: &IdRef) -> bool {
        self.name == other.name && self.kind == other.kind && self.group == other.group && self.version == other.version
    }
}

impl PartialEq for IdRef<'_> {
    fn eq(&self, other: &IdRef) -> bool {
        self.is_namesake_of(other) && self.effective_namespace() == other.effective_namespace()
    }
}
