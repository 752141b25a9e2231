//! From the documents of a file to resources.

use std::collections::VecDeque;

use base::Result;
use yaml::{Dialect, Node};

use super::{Resource, secret};
use crate::model::field;

/// Skips empty documents and unpacks lists.
pub fn resources_from_documents(documents: Vec<Node>) -> Result<Vec<Resource>> {
    let mut roots = Vec::with_capacity(documents.len());
    let unpacked = unpack(documents, &mut roots);
    // A fault in an earlier document comes first.
    let resources = roots.into_iter().map(Resource::new).collect::<Result<_>>()?;
    unpacked.map(|()| resources)
}

fn unpack(mut documents: Vec<Node>, roots: &mut Vec<Node>) -> Result<()> {
    // The items of a list can share anchors, so they are marked together.
    for list in documents.iter_mut().filter(|document| document.get("items").is_some()) {
        secret::mark_secrets(list);
    }
    let mut pending = VecDeque::from(unwrap_lone_list(documents));
    while let Some(document) = pending.pop_front() {
        if field::is_empty(&document) {
            continue;
        } else if document.text().contains('/') && !document.text().contains(char::is_whitespace) {
            let fault = fault!(at document.pos, NotAResource, "expected a resource, but the file holds only a path");
            return Err(fault.hint("git checks a symbolic link out like this unless `core.symlinks` is true"));
        } else if !document.is_map() {
            bail!(at document.pos, NotAResource, "expected a resource, which is a map, but found {}", document.shape());
        }
        match document.get("items").filter(|_| document.text_at(&["kind"]).ends_with("List")) {
            // The items go to the back of the queue, and through JSON, because they do so in kustomize.
            Some(items) if items.is_seq() => {
                for item in items.items() {
                    pending.extend(unwrap_lone_list(vec![yaml::through_json(item, Dialect::Resource)?]));
                }
            }
            Some(items) if items.is_null() => {}
            Some(items) => bail!(at items.pos, WrongType, "`items` must be a list, but is {}", items.shape()),
            None => roots.push(document),
        }
    }
    Ok(())
}

/// A `List` or `ResourceList` that has a file to itself gives its items just as they are written.
fn unwrap_lone_list(documents: Vec<Node>) -> Vec<Node> {
    match documents.as_slice() {
        [list] if matches!(list.text_at(&["kind"]), "List" | "ResourceList") => match list.get("items") {
            Some(items) => items.items().to_vec(),
            None if list.get("functionConfig").is_some() => Vec::new(),
            None => documents,
        },
        _ => documents,
    }
}
