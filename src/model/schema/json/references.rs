//! Finds the schema that a `$ref` names. A dynamic reference is taken as an ordinary one.

use std::rc::Rc;

use base::Result;
use ecow::{EcoString, eco_format};
use rustc_hash::FxHashMap;
use yaml::Node;

use super::Draft;

/// The nearest enclosing schema that has a URL of its own.
#[derive(Clone)]
pub struct Scope {
    root: Node,
    url: EcoString,
    pub draft: Draft,
}

impl Scope {
    pub fn of_document(root: &Node, url: &str, default: Draft) -> Scope {
        let drafts = [("draft-04", Draft::V4), ("draft-06", Draft::V6), ("draft-07", Draft::V7)];
        let mut drafts = drafts.into_iter().chain([("2019-09", Draft::V2019), ("2020-12", Draft::V2020)]);
        let named = drafts.find(|(name, _)| root.text_at(&["$schema"]).contains(name));
        Scope { root: root.clone(), url: url.into(), draft: named.map_or(default, |(_, draft)| draft) }
    }

    fn id_of<'a>(&self, schema: &'a Node) -> Option<&'a str> {
        let id = match self.draft {
            Draft::Kubernetes => None,
            Draft::V4 => schema.get("id"),
            _ => schema.get("$id"),
        };
        // Up to draft 7, whatever stands beside a `$ref` is ignored.
        id.filter(|_| self.draft > Draft::V7 || schema.get("$ref").is_none()).map(Node::text)
    }

    /// The scope inside `schema`, if it starts one.
    pub fn entering(&self, schema: &Node) -> Option<Scope> {
        let id = self.id_of(schema)?.split('#').next().filter(|id| !id.is_empty())?;
        let is_entered = std::ptr::eq(schema.entries(), self.root.entries()) && self.url.ends_with(id);
        (!is_entered).then(|| Scope::of_document(schema, &join(&self.url, id), self.draft))
    }
}

type Target = Rc<(Node, Scope)>;

/// The schemas that have a URL, with or without a fragment.
pub struct Documents {
    /// The first document, until a reference makes it worth indexing.
    unindexed: Option<Scope>,
    by_url: FxHashMap<EcoString, Target>,
}

impl Documents {
    pub fn new(first: &Scope) -> Documents {
        Documents { unindexed: Some(first.clone()), by_url: FxHashMap::default() }
    }

    pub fn resolve(&mut self, scope: &Scope, reference: &Node, load: &dyn Fn(&str) -> Result<Node>) -> Result<Target> {
        let (address, fragment) = reference.text().split_once('#').unwrap_or((reference.text(), ""));
        let url = join(&scope.url, address);
        let full = eco_format!("{url}#{fragment}");
        if let Some(known) = self.by_url.get(&full) {
            return Ok(known.clone());
        }
        let is_pointer = fragment.is_empty() || fragment.starts_with('/');
        let document = if address.is_empty() && is_pointer {
            scope.clone()
        } else {
            self.document(&url, scope.draft, load).map_err(|fault| fault.via(reference.pos))?
        };
        let target = if is_pointer { follow_pointer(document, fragment) } else { self.by_url.get(&full).cloned() };
        let Some(target) = target else {
            bail!(at reference.pos, BadSchema, "the schema refers to `{}`, which does not exist", reference.shown());
        };
        self.by_url.insert(full, target.clone());
        Ok(target)
    }

    fn document(&mut self, url: &str, draft: Draft, load: &dyn Fn(&str) -> Result<Node>) -> Result<Scope> {
        if let Some(first) = self.unindexed.take() {
            self.add(first);
        }
        if let Some(known) = self.by_url.get(url) {
            return Ok(known.1.clone());
        }
        // The drafts' own schemas are built into every validator, so nobody expects them to be fetched.
        let is_draft = url.split_once("://").is_some_and(|(_, rest)| rest.starts_with("json-schema.org/"));
        let root = if is_draft { Node::empty_map(base::Pos::NONE) } else { load(url)? };
        Ok(self.add(Scope::of_document(&root, url, draft)))
    }

    fn add(&mut self, document: Scope) -> Scope {
        let inner = document.entering(&document.root).unwrap_or_else(|| document.clone());
        for url in [&document.url, &inner.url] {
            self.by_url.insert(url.clone(), Rc::new((inner.root.clone(), inner.clone())));
        }
        self.index(&inner.root, &inner);
        inner
    }

    fn index(&mut self, schema: &Node, outer: &Scope) {
        let inner = outer.entering(schema);
        let scope = inner.as_ref().unwrap_or(outer);
        let anchors = ["$anchor", "$dynamicAnchor"].into_iter().filter_map(|keyword| schema.get(keyword));
        let anchors = anchors.map(Node::text).chain(outer.id_of(schema).and_then(|id| Some(id.split_once('#')?.1)));
        let anchors = anchors.filter(|name| !name.is_empty() && !name.starts_with('/'));
        let urls = anchors.map(|name| eco_format!("{}#{name}", scope.url)).chain(inner.iter().map(|it| it.url.clone()));
        for url in urls {
            self.by_url.entry(url).or_insert_with(|| Rc::new((schema.clone(), scope.clone())));
        }
        let is_data = |key: &Node| matches!(key.text(), "const" | "enum" | "examples");
        let fields = schema.entries().iter().filter(|entry| !is_data(&entry.key)).map(|entry| &entry.value);
        for child in fields.chain(schema.items()).filter(|child| !child.is_scalar()) {
            self.index(child, scope);
        }
    }
}

fn follow_pointer(mut scope: Scope, pointer: &str) -> Option<Target> {
    let mut node = scope.root.clone();
    for step in percent_decoded(pointer)?.split('/').skip(1) {
        let step = step.replace("~1", "/").replace("~0", "~");
        node = node.get(&step).or_else(|| node.items().get(step.parse::<usize>().ok()?))?.clone();
        scope = scope.entering(&node).unwrap_or(scope);
    }
    Some(Rc::new((node, scope)))
}

fn percent_decoded(text: &str) -> Option<String> {
    let mut parts = text.split('%');
    let mut bytes = Vec::from(parts.next()?);
    for part in parts {
        let (code, rest) = part.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(code, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    String::from_utf8(bytes).ok()
}

/// The URL that `reference` means in the document at `base`.
fn join(base: &str, reference: &str) -> EcoString {
    if reference.is_empty() {
        return base.into();
    } else if super::formats::has_scheme(reference) {
        return reference.into();
    }
    let host_start = base.find("://").map_or(0, |at| at + 3);
    if let Some(rest) = reference.strip_prefix("//") {
        return eco_format!("{}{rest}", &base[..host_start]);
    }
    let (origin, path) = base.split_at(base[host_start..].find('/').map_or(base.len(), |at| host_start + at));
    let folder = if path.is_empty() { "/" } else { base::path::parent(path) };
    eco_format!("{origin}{}", base::path::join(folder, reference))
}
