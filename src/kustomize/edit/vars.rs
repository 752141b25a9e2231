//! `edit fix --vars`: each var becomes a replacement with a target for every field that uses it.

use std::collections::BTreeMap;

use base::{Pos, Result, path};
use yaml::Node;

use super::fields::{self, text};
use super::{Edited, Editor, Writing, deprecated};
use crate::host::{File, FileKind};
use crate::kustomize::load::Loader;

/// An entry that names a local file of resources, or of a patch.
struct Listing {
    path: String,
    /// The entry, if it is one of `patches`.
    patch: Option<Node>,
}

impl Editor<'_> {
    pub(super) fn convert_vars(&mut self) -> Result<()> {
        let mut listings = Vec::new();
        collect_listings(self.loader, &self.root, &mut listings)?;
        let mut files = BTreeMap::new();
        for Listing { path, .. } in &listings {
            let content = self.loader.run.files.read(path)?;
            files.insert(path, Edited { path: path.clone(), earlier: Some(content.clone()), content });
        }
        let mut replacements = Vec::new();
        for var in fields::items(&self.root, "vars") {
            let name = var.text_at(&["name"]);
            let (reference, placeholder) = (format!("$({name})"), format!("{name}_PLACEHOLDER"));
            let mut replacement = Node::map([("source", source_of(var))], Pos::NONE);
            for listing in listings.iter().filter(|it| base::holds(&files[&it.path].content, &reference)) {
                // kustomize remembers only the last patch of each file.
                let last = listings.iter().rfind(|it| it.path == listing.path && it.patch.is_some());
                let patch = last.filter(|_| self.writing == Writing::AsKustomize).unwrap_or(listing).patch.as_ref();
                fields::append(&mut replacement, "targets", self.targets(&files[&listing.path], patch, &reference)?);
            }
            for file in files.values_mut() {
                if let Ok(text) = std::str::from_utf8(&file.content) {
                    file.content = text.replace(&reference, &placeholder).into_bytes();
                }
            }
            replacements.push(replacement);
        }
        if self.writing == Writing::AsKustomize {
            // kustomize discards those that were there.
            self.root.remove("replacements");
        }
        deprecated::move_field(&mut self.root, "vars", "replacements", |_| replacements);
        self.others.extend(files.into_values().filter(|file| file.earlier.as_ref() != Some(&file.content)));
        Ok(())
    }

    /// A target for each field of the file that holds `reference`.
    fn targets(
        &self,
        Edited { path, content, .. }: &Edited,
        patch: Option<&Node>,
        reference: &str,
    ) -> Result<Vec<Node>> {
        if crate::sops::is_encrypted(path, content) {
            let fault = fault!(Unsupported, "`{}` uses `{reference}`, but is a SOPS file", self.loader.label(path));
            return Err(fault.hint("decrypt it, convert the vars, and encrypt it again"));
        }
        let mut targets = Vec::new();
        for document in (File { path: path.clone(), bytes: content.clone() }).documents(self.loader.run)? {
            let is_list = document.text_at(&["kind"]) == "List";
            for object in if is_list { fields::items(&document, "items") } else { std::slice::from_ref(&document) } {
                let mut uses = Vec::new();
                find_uses(object, reference, &mut Vec::new(), &mut uses);
                for (field_path, scalar) in uses {
                    let select = self.selector(object, patch);
                    let paths = Node::seq([text(&field_path)], Pos::NONE);
                    let options = part_of(scalar, reference)?.map(|options| ("options", options));
                    targets.push(Node::map(
                        [("select", select), ("fieldPaths", paths)].into_iter().chain(options),
                        Pos::NONE,
                    ));
                }
            }
        }
        Ok(targets)
    }

    /// What selects the resources that get the content of `object`.
    fn selector(&self, object: &Node, patch: Option<&Node>) -> Node {
        let own = identity(object.text_at(&["apiVersion"]), object.text_at(&["kind"]), object.get("metadata"));
        let Some(patch) = patch else { return own };
        let [renames, changes_kind] =
            ["allowNameChange", "allowKindChange"].map(|it| patch.at(&["options", it]).is_some());
        let mut selector = match patch.get("target") {
            _ if renames && changes_kind => return own,
            Some(target) => target.clone(),
            // kustomize then selects every resource.
            None if self.writing == Writing::AsKustomize => Node::empty_map(Pos::NONE),
            None => return own,
        };
        for (field, _) in [("name", renames), ("kind", changes_kind), ("namespace", true)].into_iter().filter(|it| it.1)
        {
            if let Some(value) = own.get(field) {
                selector.set(field, value.clone());
            }
        }
        selector
    }
}

fn collect_listings(loader: &Loader, root: &Node, listings: &mut Vec<Listing>) -> Result<()> {
    let resources = deprecated::names_of("resources").flat_map(|name| fields::items(root, name)).map(|it| (it, None));
    let patches = fields::items(root, "patches").iter().filter_map(|patch| Some((patch.get("path")?, Some(patch))));
    for (entry, patch) in resources.chain(patches) {
        // A remote source cannot be rewritten.
        if !matches!(loader.run.files.resolve(&path::join(&loader.path, entry.text())), Ok(Some(_))) {
            continue;
        }
        let entry = yaml::from_node(entry)?;
        let found = loader.find(&entry)?;
        if found.kind == FileKind::Folder {
            let base = loader.enter(&entry, found)?;
            if let Some(file) = base.kustomization_file()? {
                collect_listings(&base, &fields::read(&file.first_document(loader.run)?)?, listings)?;
            }
        } else {
            listings.push(Listing { path: found.path, patch: patch.cloned() });
        }
    }
    Ok(())
}

/// `names` is a map with a `name` and a `namespace`.
fn identity(api_version: &str, kind: &str, names: Option<&Node>) -> Node {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let [name, namespace] = ["name", "namespace"].map(|field| names.map_or("", |names| names.text_at(&[field])));
    fields::texts([("group", group), ("version", version), ("kind", kind), ("name", name), ("namespace", namespace)])
}

fn source_of(var: &Node) -> Node {
    let mut source =
        identity(var.text_at(&["objref", "apiVersion"]), var.text_at(&["objref", "kind"]), var.get("objref"));
    if let Some(path) = var.at(&["fieldref", "fieldPath"]) {
        source.set("fieldPath", path.clone());
    }
    source
}

fn find_uses<'a>(node: &'a Node, reference: &str, path: &mut Vec<String>, uses: &mut Vec<(String, &'a Node)>) {
    if node.text().contains(reference) {
        uses.push((path.join("."), node));
    }
    let items = node.items().iter().enumerate().map(|(index, item)| (index.to_string(), item));
    let step = |key: &str| if key.contains('.') { format!("[{key}]") } else { key.to_owned() };
    for (step, child) in items.chain(node.entries().iter().map(|entry| (step(entry.key.text()), &entry.value))) {
        path.push(step);
        find_uses(child, reference, path, uses);
        path.pop();
    }
}

/// The `options` that pick the reference out of a longer text. One character must set it apart on both sides.
fn part_of(scalar: &Node, reference: &str) -> Result<Option<Node>> {
    let (before, after) = scalar.text().split_once(reference).unwrap_or_default();
    let delimiter = match (before.chars().next_back(), after.chars().next()) {
        (None, None) => return Ok(None),
        (Some(left), Some(right)) if left != right => {
            let fault = fault!(at scalar.pos, BadReplacement, "no replacement can write `{reference}` into this text");
            return Err(fault.hint("it needs the same character on both sides, or must start or end the text"));
        }
        (Some(letter), _) | (_, Some(letter)) => letter,
    };
    let mut options = fields::texts([("delimiter", &*delimiter.to_string())]);
    if !before.is_empty() {
        options.set("index", Node::plain(before.matches(delimiter).count().to_string(), Pos::NONE));
    }
    Ok(Some(options))
}
