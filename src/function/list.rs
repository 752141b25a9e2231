//! The wire format: a ResourceList, with its items' comments and the function's results.

use std::sync::atomic::{AtomicU32, Ordering};

use base::{Pos, Provenance, Result, Sources};
use parking_lot::Mutex;
use yaml::{Comments, Layout, Node};

use super::item;
use crate::host::{Diagnostic, Severity};

const API_VERSION: &str = "config.kubernetes.io/v1";
const KIND: &str = "ResourceList";

#[derive(Default)]
pub struct ResourceList {
    pub items: Vec<Node>,
    pub config: Option<Node>,
    /// Set where kustomize runs the program as a legacy plugin.
    pub is_from_plugin_call: bool,
    comments: Mutex<Comments>,
    /// How many nodes have been given a comment here.
    commented: AtomicU32,
}

impl ResourceList {
    pub fn read(sources: &Sources, input: &[u8]) -> Result<ResourceList> {
        let (documents, comments) = read_stream(sources, "standard input", input)?;
        let root = match &documents[..] {
            [root] if item::kind(root) == KIND => root,
            _ => {
                return Err(fault!(NoResourceList, "standard input holds no ResourceList")
                    .note("with piped input and no command, overseal runs as a KRM function")
                    .hint("let kpt or kustomize run the function, or see `overseal --help` for the commands"));
            }
        };
        let items = match root.get("items").filter(|items| !items.is_null()) {
            Some(items) if !items.is_seq() => {
                bail!(at items.pos, WrongType, "`items` must be a list, but is {}", items.shape())
            }
            items => items.map_or(&[][..], Node::items).to_vec(),
        };
        if let Some(other) = items.iter().find(|item| !item.is_map()) {
            bail!(at other.pos, WrongType, "an item must be a map, but this is {}", other.shape());
        }
        let config = root.get("functionConfig").filter(|config| !config.is_null()).cloned();
        Ok(ResourceList { items, config, comments: comments.into(), ..ResourceList::default() })
    }

    pub fn of_streams(sources: &Sources, config: &[u8], input: &[u8]) -> Result<ResourceList> {
        let config = read_stream(sources, "the plugin's configuration", config)?.0.into_iter().next();
        let (items, comments) = read_stream(sources, "standard input", input)?;
        Ok(ResourceList {
            items,
            config,
            is_from_plugin_call: true,
            comments: comments.into(),
            ..ResourceList::default()
        })
    }

    /// Without `items` the function has failed, and the input's are returned: a host deletes what it does not get back.
    /// The configuration is left out, since it may hold keys.
    pub fn write(&self, items: Option<Vec<Node>>, diagnostics: &[Diagnostic]) -> Result<String> {
        let items = Node::seq(items.unwrap_or_else(|| self.items.clone()), Pos::NONE);
        let mut root =
            Node::map([("apiVersion", text(API_VERSION)), ("kind", text(KIND)), ("items", items)], Pos::NONE);
        if !diagnostics.is_empty() {
            root.set("results", Node::seq(diagnostics.iter().map(|found| self.result(found)), Pos::NONE));
        }
        self.write_stream(&[root])
    }

    /// Comments go by position, so `node` gets one that no node of the input has.
    pub fn set_line_comment(&self, node: &mut Node, comment: &str) {
        node.pos = Pos::from_bits(u32::MAX - 1 - self.commented.fetch_add(1, Ordering::Relaxed));
        comment.clone_into(&mut self.comments.lock().of_mut(node).line);
    }

    /// `documents` with the comments that they had in this list.
    pub fn write_stream(&self, documents: &[Node]) -> Result<String> {
        let mut output = String::new();
        for (index, document) in documents.iter().enumerate() {
            output += if index == 0 { "" } else { "---\n" };
            yaml::write_styled(document, Some(&self.comments.lock()), Layout::KYAML, &mut output)?;
        }
        Ok(output)
    }

    fn result(&self, diagnostic: &Diagnostic) -> Node {
        let severity = if diagnostic.severity == Severity::Error { "error" } else { "warning" };
        let mut result = Node::map([("message", text(&diagnostic.message)), ("severity", text(severity))], Pos::NONE);
        if let Some((kind, name)) = diagnostic.resource.as_deref().and_then(|resource| resource.split_once('/')) {
            let mut of_kind = self.items.iter().chain(&self.config).filter(|known| item::kind(known) == kind);
            let api_version =
                of_kind.find_map(|known| known.get("apiVersion")).map(|found| ("apiVersion", found.text()));
            result.set("resourceRef", strings(api_version.into_iter().chain([("kind", kind), ("name", name)])));
        }
        if let Some(field) = &diagnostic.field {
            result.set("field", strings([("path", field.as_str())]));
        }
        let mut tags = strings([("code", diagnostic.code)]);
        if let Some(place) = &diagnostic.place {
            result.set("file", strings([("path", place.file.as_str())]));
            place.line.iter().for_each(|line| tags.set("line", text(&line.to_string())));
        }
        if !diagnostic.hints.is_empty() {
            tags.set("help", text(&diagnostic.hints.join("; ")));
        }
        result.set("tags", tags);
        result
    }
}

/// The documents that are not empty. The text may hold keys, so it counts as generated, which no message quotes.
fn read_stream(sources: &Sources, label: &str, bytes: &[u8]) -> Result<(Vec<Node>, Comments)> {
    let provenance = Provenance::Generated { label: label.to_owned(), by: Pos::NONE };
    let (mut documents, comments) =
        yaml::read_as_written(&*sources.add(provenance, yaml::decode_text(bytes.to_vec())?)?)?;
    documents.retain(|document| !document.is_null());
    Ok((documents, comments))
}

pub fn text(text: &str) -> Node {
    Node::string(text, Pos::NONE)
}

/// A map of strings.
pub fn strings<'a>(fields: impl IntoIterator<Item = (&'a str, &'a str)>) -> Node {
    Node::map(fields.into_iter().map(|(key, value)| (key, text(value))), Pos::NONE)
}
