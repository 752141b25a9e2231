//! The Kubernetes objects that units declare and read.

use base::{Pos, Result};
use ecow::EcoString;
use yaml::{Dialect, Node, Scalar};

use crate::host::{File, FileKind, Run};
use crate::kustomize::load::Loader;
use crate::secrets::{SecretMode, Secrets};

/// The fields of a `spec` that keep their secrecy. Others end up in messages and arguments.
const MAY_BE_SECRET: [&str; 10] = [
    "commonMetadata",
    "defaultValues",
    "inputs",
    "patch",
    "resources",
    "resourcesTemplate",
    "substitute",
    "value",
    "values",
    "valuesObject",
];

/// The order of the fields puts the objects of one kind, and then of one name, side by side.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectKey {
    pub group: EcoString,
    pub kind: EcoString,
    pub name: EcoString,
    pub namespace: EcoString,
}

/// An object before the secret mode is applied to it, so its secret values are marked but not hidden.
pub struct Object {
    pub key: ObjectKey,
    root: Node,
    pub origin: Origin,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Origin {
    /// A unit's output.
    Rendered,
    /// A file that the user has named. Its objects are not yet decrypted, so one that is not needed needs no key.
    File(String),
    /// An operator makes it from a FluxInstance's `sync`.
    Sync,
}

impl ObjectKey {
    pub fn new(group: &str, kind: &str, namespace: &str, name: &str) -> ObjectKey {
        ObjectKey { group: group.into(), kind: kind.into(), name: name.into(), namespace: namespace.into() }
    }

    /// `namespace` holds if the document names none.
    pub fn of(root: &Node, namespace: &str) -> ObjectKey {
        let group = root.text_at(&["apiVersion"]).split_once('/').map_or("", |(group, _)| group);
        let own = root.text_at(&["metadata", "namespace"]);
        let namespace = if own.is_empty() { namespace } else { own };
        ObjectKey::new(group, root.text_at(&["kind"]), namespace, root.text_at(&["metadata", "name"]))
    }
}

/// The objects in a file that the user has named.
pub fn read_file(run: &Run, path: &str) -> Result<Vec<Object>> {
    if run.files.resolve(path)?.is_some_and(|found| found.kind == FileKind::Folder) {
        let fault = fault!(NotAFile, "`{}` is a folder, and a file is needed", run.files.label(path));
        return Err(fault.hint("list its files"));
    }
    let documents = File { path: path.to_owned(), bytes: run.files.read(path)? }.documents(run)?;
    Ok(unpack_lists(documents).map(|root| Object::new(root, "", Origin::File(path.to_owned()))).collect())
}

pub fn unpack_lists(documents: Vec<Node>) -> impl Iterator<Item = Node> {
    documents.into_iter().flat_map(|document| match document.get("items") {
        Some(items) if document.text_at(&["kind"]).ends_with("List") => items.items().to_vec(),
        _ => vec![document],
    })
}

impl Object {
    /// `namespace` holds if the document names none.
    pub fn new(root: Node, namespace: &str, origin: Origin) -> Object {
        Object { key: ObjectKey::of(&root, namespace), root, origin }
    }

    pub fn empty() -> Object {
        Object::new(Node::empty_map(Pos::NONE), "", Origin::Rendered)
    }

    /// The document, which may still be encrypted.
    pub fn root(&self) -> &Node {
        &self.root
    }

    pub fn kind(&self) -> &str {
        &self.key.kind
    }

    pub fn name(&self) -> &str {
        &self.key.name
    }

    pub fn namespace(&self) -> &str {
        &self.key.namespace
    }

    /// The namespace and the name, as a message may show them.
    pub fn shown_names(&self) -> (EcoString, EcoString) {
        let shown = |key, text: &EcoString| match self.root.at(&["metadata", key]) {
            Some(field) if field.secrecy.is_secret() => field.shown().into(),
            _ => text.clone(),
        };
        (shown("namespace", &self.key.namespace), shown("name", &self.key.name))
    }

    pub fn name_pos(&self) -> Pos {
        self.root.at(&["metadata", "name"]).unwrap_or(&self.root).pos
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.key.kind == kind && self.key.group == group
    }

    pub fn is_true(&self, keys: &[&str]) -> bool {
        self.root.at(keys).is_some_and(|field| matches!(field.typed_in(Dialect::Yaml11), Ok(Scalar::Bool(true))))
    }

    /// Whether a unit would make the same of either.
    pub fn is_same_as(&self, other: &Object) -> bool {
        std::ptr::eq(self, other)
            || (self.key == other.key
                && (self.origin == Origin::Sync) == (other.origin == Origin::Sync)
                && are_same(&self.root, &other.root))
    }

    /// The object, decrypted as the secret mode says.
    pub fn open(&self, loader: &Loader) -> Result<Node> {
        if self.root.get("sops").is_none() {
            return Ok(self.root.clone());
        }
        let (run, secrets) = (loader.run, loader.secrets());
        let documents = if let Origin::File(path) = &self.origin {
            secrets.documents(File { path: path.clone(), bytes: run.files.read(path)? })?
        } else {
            let mut mode = secrets.mode;
            if mode == SecretMode::Keep {
                let what = "stays encrypted, so REDACTED stands for its values where they are used";
                run.warn(fault!(at self.name_pos(), NeedsKey, "this {} {what}", self.kind()));
                mode = SecretMode::Redact;
            }
            let source = run.sources.containing(self.root.pos);
            let path = source.as_ref().and_then(|source| source.path()).unwrap_or(&loader.path);
            Secrets { mode, ignore_mac: true, ..secrets }.documents_of_nodes(path, vec![self.root.clone()])?
        };
        let identity = [&["kind"][..], &["metadata", "name"], &["metadata", "namespace"]];
        let is_this = |node: &Node| identity.iter().all(|keys| node.text_at(keys) == self.root.text_at(keys));
        unpack_lists(documents).find(|node| is_this(node) && node.get("sops").is_none()).ok_or_else(|| {
            fault!(at self.name_pos(), NeedsKey, "this {} is needed, but stays encrypted", self.kind())
                .hint("its name and namespace must not be encrypted, and the secret mode must not be `keep`")
        })
    }

    /// [`Object::open`], for an object whose `spec` says what to do.
    pub fn open_spec(&self, loader: &Loader) -> Result<Node> {
        let object = self.open(loader)?;
        object.get("spec").map_or(Ok(()), refuse_misplaced_secret)?;
        Ok(object)
    }
}

pub fn refuse_misplaced_secret(node: &Node) -> Result<()> {
    if yaml::is_redacted(node) {
        bail!(at node.pos, NeedsKey, "this field is encrypted, and nothing can be rendered without it");
    } else if node.secrecy.is_secret() {
        return Err(fault!(at node.pos, EncryptedField, "this field is encrypted, but could not be kept secret")
            .hint(format!("encrypt only fields named `{}`", MAY_BE_SECRET.join("`, `"))));
    }
    let fields = node.entries().iter().filter(|entry| !MAY_BE_SECRET.contains(&entry.key.text()));
    fields.map(|entry| &entry.value).chain(node.items()).try_for_each(refuse_misplaced_secret)
}

/// Equal in content, order and in which values are secret.
fn are_same(a: &Node, b: &Node) -> bool {
    let mut entries = a.entries().iter().zip(b.entries());
    (a.is_map(), a.is_seq(), a.entries().len(), a.items().len())
        == (b.is_map(), b.is_seq(), b.entries().len(), b.items().len())
        && (a.text(), a.style(), a.secrecy.is_secret()) == (b.text(), b.style(), b.secrecy.is_secret())
        && (!a.is_scalar() || a.resolved_tag() == b.resolved_tag())
        && entries.all(|(a, b)| are_same(&a.key, &b.key) && are_same(&a.value, &b.value))
        && a.items().iter().zip(b.items()).all(|(a, b)| are_same(a, b))
}
