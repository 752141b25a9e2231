//! Kubernetes objects during a build: their identity, their history, and sets of them.

mod history;
mod id;
mod label_selector;
mod lineage;
mod linked;
pub mod metadata;
mod parse;
pub mod secret;
mod selector;
mod set;

use ecow::{EcoString, EcoVec};

pub use history::{Revision, Step, StepKind};
pub use id::{CLUSTER_SCOPE, Id, IdRef};
pub use label_selector::{LabelSelector, is_dns_subdomain};
pub use lineage::{Behavior, Lineage};
pub use parse::resources_from_documents;
pub use selector::{Selector, Target};
pub use set::{Handle, ResourceSet, conflict};

use base::{Pos, Result};
use yaml::Node;

use crate::model::schema::Schema;

/// A document, which only [`Resource::edit`] can change.
#[derive(Clone, Debug)]
pub struct Resource {
    root: Node,
    id: Id,
    pub lineage: Lineage,
    /// The fields that kustomize would hold as one value; see [`linked`].
    links: EcoVec<linked::Link>,
    /// `None` unless history is being recorded.
    history: Option<EcoVec<Revision>>,
    /// It is a Secret, or embeds one.
    holds_secret: bool,
}

impl Resource {
    /// Refuses a document without kind or name.
    pub fn new(mut root: Node) -> Result<Resource> {
        metadata::join_repeated_annotations(&mut root);
        let mut resource = Resource::unchecked(root);
        resource.check_identity()?;
        resource.lineage.take_from_annotations(&mut resource.root);
        Ok(resource)
    }

    fn unchecked(mut root: Node) -> Resource {
        let holds_secret = secret::mark_secrets(&mut root);
        Resource {
            id: Id::of(&root),
            root,
            lineage: Lineage::default(),
            links: EcoVec::new(),
            history: None,
            holds_secret,
        }
    }

    pub fn check_identity(&self) -> Result<()> {
        if self.id.kind.is_empty() {
            let fault = fault!(at self.root.pos, MissingKind, "this document has no `kind`");
            return Err(fault.hint("a resource needs `apiVersion`, `kind` and `metadata.name`"));
        } else if self.id.name.is_empty() && !self.id.kind.ends_with("List") {
            let kind = self.root.get("kind").map_or("", Node::shown);
            bail!(at self.root.pos, MissingName, "this {kind} has no `metadata.name`");
        }
        Ok(())
    }

    pub fn root(&self) -> &Node {
        &self.root
    }

    pub fn id(&self) -> &Id {
        &self.id
    }

    /// Where the resource is defined.
    pub fn pos(&self) -> Pos {
        self.root.pos
    }

    /// `Kind/name`, as a message may show it.
    pub fn describe(&self) -> String {
        let shown = |keys: &[&str]| self.root.at(keys).map_or("", Node::shown);
        format!("{}/{}", shown(&["kind"]), shown(&["metadata", "name"]))
    }

    /// The name, unless it was encrypted and so may not be suggested in a message.
    pub fn clear_name(&self) -> Option<&str> {
        self.root.at(&["metadata", "name"]).filter(|name| !name.secrecy.is_secret()).map(Node::text)
    }

    /// The one way to change a resource. It keeps the identity and the secret marks current, and logs the state before.
    pub fn edit<R>(&mut self, step: Step, write: impl FnOnce(&mut Node) -> Result<R>) -> Result<R> {
        let before = self.history.is_some().then(|| self.root.clone());
        let result = write(&mut self.root);
        self.after_edit(step, before);
        result.map_err(|fault| fault.in_resource(self.describe()).via(step.pos))
    }

    fn after_edit(&mut self, step: Step, before: Option<Node>) {
        linked::follow(&mut self.links, &mut self.root, step.kind);
        self.id.refresh(&self.root);
        // While `before` shares the entries, any write must have moved them.
        if let Some(before) = before {
            if std::ptr::eq(before.entries(), self.root.entries()) {
                return;
            }
            self.history.get_or_insert_default().push(Revision { step, before });
        }
        if step.kind.writes_any_field() || self.holds_secret {
            self.holds_secret = secret::mark_secrets(&mut self.root);
        }
    }

    /// Keeps each later state, for `explain`.
    pub fn record_history(&mut self) {
        self.history.get_or_insert_default();
    }

    /// One state of the document, ready to be masked and shown.
    /// A patch can change the kind, and what is a Secret at any time is masked at all times.
    pub fn for_showing(&self, mut state: Node) -> Node {
        if self.all_ids().any(|id| id.kind == "Secret") {
            secret::mark_as_secret(&mut state);
        }
        state
    }

    /// Each change since the resource was loaded or generated, oldest first.
    pub fn history(&self) -> &[Revision] {
        self.history.as_deref().unwrap_or_default()
    }

    /// Notes that the fields just added with `value`, whose keys share its position, change together from now on.
    pub fn link_fields(&mut self, value: &Node) {
        self.links.extend(linked::Link::new(value));
    }

    /// Applies what an `openapi` document says of this kind's scope.
    pub fn rescope(&mut self, schema: &Schema) {
        self.id.is_cluster_scoped = schema.is_cluster_scoped(&self.id.api_version, &self.id.kind);
    }

    /// Lets references and patches still find the resource by its present identity once that has changed.
    pub fn remember_id(&mut self) {
        self.lineage.remember(&self.id);
        self.reserve_annotations();
    }

    /// kustomize keeps the lineage in annotations, so once there is one, patches find an annotations map.
    pub fn reserve_annotations(&mut self) {
        if !metadata::annotations(&self.root).is_some_and(Node::is_map) && !self.lineage.is_blank() {
            let pos = self.root.pos;
            self.root.get_or_insert("metadata", || Node::empty_map(pos)).set("annotations", Node::empty_map(pos));
        }
    }

    /// The identity that the resource was loaded with.
    pub fn original_id(&self) -> IdRef<'_> {
        self.former_ids().next().unwrap_or_else(|| self.id.borrow())
    }

    pub fn former_ids(&self) -> impl Iterator<Item = IdRef<'_>> {
        self.lineage.former_ids(&self.id)
    }

    /// The present identity, then the former ones.
    pub fn all_ids(&self) -> impl Iterator<Item = IdRef<'_>> {
        std::iter::once(self.id.borrow()).chain(self.former_ids())
    }

    fn all_names(&self) -> impl Iterator<Item = &EcoString> {
        std::iter::once(&self.id.name).chain(self.lineage.former_names())
    }
}
