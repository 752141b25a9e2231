//! The changes that both Argo CD and Flux make to the top kustomization before they build it.

use base::{Result, path};
use yaml::{Node, Text};

pub use crate::kustomize::edit::fields::append;
pub use crate::kustomize::edit::{set_image, sort_by_name};
use crate::kustomize::load::Loader;
use crate::remote;

/// Replaces each field whose new value is not empty.
pub fn set_texts(root: &mut Node, fields: &[(&str, &Text)]) {
    fields.iter().filter(|(_, value)| !value.is_empty()).for_each(|(key, value)| root.set(key, value.node()));
}

/// Changes the item of the list `key` that has this `name`, which is appended first if there is none.
pub fn update_named(root: &mut Node, key: &str, name: Node, update: impl FnOnce(&mut Node)) {
    let is_named = |item: &Node| item.text_at(&["name"]) == name.text();
    if !root.get(key).is_some_and(|list| list.items().iter().any(is_named)) {
        append(root, key, [Node::map([("name", name.clone())], name.pos)]);
    }
    let items = root.get_mut(key).and_then(Node::items_mut);
    items.and_then(|items| items.make_mut().iter_mut().find(|item| is_named(item))).map(update);
}

/// Appends those of `components` that are not listed yet.
pub fn add_components(root: &mut Node, loader: &Loader, components: &[Text], ignore_missing: bool) -> Result<()> {
    for entry in components {
        let is_listed = root.get("components").is_some_and(|list| list.items().iter().any(|it| it.text() == &**entry));
        let is_skipped = ignore_missing
            && !remote::is_remote(entry)
            && loader.run.files.resolve(&path::join(&loader.path, entry))?.is_none();
        if !is_listed && !is_skipped {
            append(root, "components", [entry.node()]);
        }
    }
    Ok(())
}
