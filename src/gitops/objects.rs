//! The Kubernetes objects in the files that the user has given.

use base::{Pos, Result};
use yaml::Node;

use crate::host::{File, FileKind, Run};
use crate::kustomize::load::Loader;

/// The fields of an Application or Kustomization that keep their secrecy. Others end up in messages and arguments.
const MAY_BE_SECRET: [&str; 5] = ["patch", "substitute", "value", "values", "valuesObject"];

pub struct Object {
    pub file: String,
    /// Not yet decrypted, so that an object which is not needed needs no key.
    written: Node,
}

pub struct Objects(Vec<Object>);

impl Objects {
    pub fn read<'a>(run: &Run, files: impl Iterator<Item = &'a String>) -> Result<Objects> {
        let mut objects: Vec<Object> = Vec::new();
        for path in files {
            if objects.iter().any(|object| object.file == *path) {
                continue;
            } else if run.files.resolve(path)?.is_some_and(|found| found.kind == FileKind::Folder) {
                let fault = fault!(NotAFile, "`{}` is a folder, and a file is needed", run.files.label(path));
                return Err(fault.hint("list its files"));
            }
            let documents = File { path: path.clone(), bytes: run.files.read(path)? }.documents(run)?;
            objects.extend(unpack_lists(documents).map(|written| Object { file: path.clone(), written }));
        }
        Ok(Objects(objects))
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Object> {
        self.0.iter()
    }

    /// The last such object, as when the files are applied in order.
    pub fn find(&self, kind: &str, namespace: &str, name: &str) -> Option<&Object> {
        self.iter().rfind(|object| (object.kind(), object.name()) == (kind, name) && object.is_in(namespace))
    }
}

fn unpack_lists(documents: Vec<Node>) -> impl Iterator<Item = Node> {
    documents.into_iter().flat_map(|document| match document.get("items") {
        Some(items) if document.text_at(&["kind"]).ends_with("List") => items.items().to_vec(),
        _ => vec![document],
    })
}

impl Object {
    pub fn kind(&self) -> &str {
        self.written.text_at(&["kind"])
    }

    pub fn name(&self) -> &str {
        self.written.text_at(&["metadata", "name"])
    }

    pub fn namespace(&self) -> &str {
        self.written.text_at(&["metadata", "namespace"])
    }

    pub fn name_pos(&self) -> Pos {
        self.written.at(&["metadata", "name"]).unwrap_or(&self.written).pos
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind() == kind && self.written.text_at(&["apiVersion"]).split('/').next() == Some(group)
    }

    /// A file often leaves the namespace to a kustomization, so a missing one matches any.
    pub fn is_in(&self, namespace: &str) -> bool {
        namespace.is_empty() || self.namespace().is_empty() || self.namespace() == namespace
    }

    /// The object, decrypted as the secret mode says.
    pub fn open(&self, loader: &Loader) -> Result<Node> {
        if self.written.get("sops").is_none() {
            return Ok(self.written.clone());
        }
        let file = File { path: self.file.clone(), bytes: loader.run.files.read(&self.file)? };
        let identity = [&["kind"][..], &["metadata", "name"], &["metadata", "namespace"]];
        let is_this = |node: &Node| identity.iter().all(|keys| node.text_at(keys) == self.written.text_at(keys));
        unpack_lists(loader.secrets().documents(file)?)
            .find(|node| is_this(node) && node.get("sops").is_none())
            .ok_or_else(|| {
                fault!(at self.name_pos(), NeedsKey, "this {} is needed, but stays encrypted", self.kind())
                    .hint("its name and namespace must be clear, and the secret mode other than `keep`")
            })
    }

    /// [`Object::open`], for an object whose `spec` says what to do.
    pub fn open_spec(&self, loader: &Loader) -> Result<Node> {
        let object = self.open(loader)?;
        match object.get("spec").and_then(misplaced_secret) {
            Some(pos) => Err(fault!(at pos, EncryptedField, "this field is encrypted, but could not be kept secret")
                .hint(format!("encrypt only fields named `{}`", MAY_BE_SECRET.join("`, `")))),
            None => Ok(object),
        }
    }
}

fn misplaced_secret(node: &Node) -> Option<Pos> {
    let fields = node.entries().iter().filter(|entry| !MAY_BE_SECRET.contains(&entry.key.text()));
    let mut children = fields.map(|entry| &entry.value).chain(node.items());
    node.secrecy.is_secret().then_some(node.pos).or_else(|| children.find_map(misplaced_secret))
}
