//! The annotations by which a host tracks an item, and the one by which the function knows its own output.

use base::Pos;
use yaml::Node;

use crate::model::resource::metadata;

pub const KPTFILE: &str = "Kptfile";
/// Holds the name of the configuration that rendered the item.
pub const RENDERED_BY: &str = "overseal.dev/rendered-by";
/// Takes the place of that annotation, in the `sops` block of an item that stays encrypted.
pub const KEPT_MARK: &str = "overseal_rendered_by";
/// Beside it: the digest of what the MAC covers, if the MAC is valid.
pub const KEPT_DIGEST: &str = "overseal_digest";
/// `kpt pkg get` adds it to each resource, and `kpt pkg update` takes two that share its value for the same one.
pub const UPSTREAM_IDENTIFIER: &str = "internal.kpt.dev/upstream-identifier";

/// Hosts read the first of each pair, and older ones the second.
const PATH: [&str; 2] = ["internal.config.kubernetes.io/path", "config.kubernetes.io/path"];
const INDEX: [&str; 2] = ["internal.config.kubernetes.io/index", "config.kubernetes.io/index"];
const PACKAGE_PATH: &str = "internal.config.kubernetes.io/package-path";
const OTHERS: [&str; 6] = [
    PACKAGE_PATH,
    "config.k8s.io/id",
    "internal.config.k8s.io/kpt-resource-id",
    "internal.config.kubernetes.io/annotations-migration-resource-id",
    "internal.config.kubernetes.io/id",
    "internal.config.kubernetes.io/seqindent",
];

fn annotation<'a>(item: &'a Node, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| metadata::annotation(item, key)).map(Node::text)
}

/// The item's file, relative to its package.
pub fn path(item: &Node) -> Option<&str> {
    annotation(item, &PATH)
}

/// The item's place in its file.
pub fn index(item: &Node) -> usize {
    annotation(item, &INDEX).and_then(|index| index.parse().ok()).unwrap_or(0)
}

/// The absolute folder of the item's package, which only `kpt fn render` tells.
pub fn package_path(item: &Node) -> Option<&str> {
    annotation(item, &[PACKAGE_PATH])
}

pub fn rendered_by(item: &Node) -> Option<&str> {
    annotation(item, &[RENDERED_BY]).or_else(|| item.at(&["sops", KEPT_MARK]).map(Node::text))
}

pub fn name(item: &Node) -> &str {
    item.text_at(&["metadata", "name"])
}

pub fn kind(item: &Node) -> &str {
    item.text_at(&["kind"])
}

pub fn identity(item: &Node) -> [String; 4] {
    [item.text_at(&["apiVersion"]), kind(item), item.text_at(&["metadata", "namespace"]), name(item)].map(str::to_owned)
}

pub fn is_namesake(a: &Node, b: &Node) -> bool {
    (kind(a), name(a)) == (kind(b), name(b))
}

/// `item`, to be written to `file` as its document number `index`.
pub fn placed(mut item: Node, file: &str, index: usize) -> Node {
    for (keys, value) in [(PATH, file), (INDEX, &index.to_string())] {
        keys.iter().for_each(|key| metadata::set_annotation(&mut item, key, Node::string(value, Pos::NONE)));
    }
    item
}

/// The document as its file has it, without what the host added.
pub fn as_in_file(item: &Node) -> Node {
    let mut document = item.clone();
    for key in PATH.iter().chain(&INDEX).chain(&OTHERS) {
        metadata::remove_annotation(&mut document, key);
    }
    let is_empty = |map: &Node| map.is_map() && map.entries().is_empty();
    if let Some(metadata) = document.get_mut("metadata").filter(|found| found.get("annotations").is_some_and(is_empty))
    {
        metadata.remove("annotations");
    }
    if document.get("metadata").is_some_and(is_empty) {
        document.remove("metadata");
    }
    document
}
