//! The YAML store. Every document carries the metadata, and the first one's is read.

use base::{Result, Source};
use yaml::{Comments, Layout, Node};

use super::{METADATA_KEY, Purpose, Split, Store};
use crate::sops::nodes::{self, NodeMaker};
use crate::sops::tree::{Document, Field};

pub fn read(source: &Source) -> Result<Vec<Document>> {
    let (roots, comments) = yaml::read_as_written(source)?;
    to_documents(&roots, &comments)
}

fn to_documents(roots: &[Node], comments: &Comments) -> Result<Vec<Document>> {
    let documents: Vec<_> = roots.iter().map(|root| nodes::to_document(root, comments)).collect::<Result<_>>()?;
    // sops checks only the first.
    documents.first().map_or(Ok(()), |first| nodes::check_unique_keys(first, true))?;
    Ok(documents)
}

pub fn read_encrypted(source: &Source) -> Result<Option<Split>> {
    let (roots, comments) = yaml::read_as_written(source)?;
    split_nodes(&roots, &comments)
}

/// `None` unless a document has metadata with a `mac`.
pub fn split_nodes(roots: &[Node], comments: &Comments) -> Result<Option<Split>> {
    let mut blocks = roots.iter().enumerate().filter_map(|(index, root)| {
        let block = root.get(METADATA_KEY)?;
        Some((index, block, block.get("mac")?))
    });
    let Some((index, block, mac)) = blocks.next() else { return Ok(None) };
    if index > 0 {
        return Err(fault!(at block.pos, SopsHalfEncrypted, "a document is encrypted, but the first one is not")
            .hint("give the encrypted documents a file of their own"));
    }
    if let Some((_, other, _)) = blocks.find(|(_, _, other)| other.text() != mac.text()) {
        return Err(fault!(at other.pos, SopsDamaged, "its documents have different MACs")
            .hint("if encrypted files were joined, give each a file of its own again"));
    }
    let mut documents = to_documents(roots, comments)?;
    documents.iter_mut().for_each(|document| drop(Store::Yaml.take_metadata(document)));
    Ok(Some((documents, block.clone())))
}

pub fn write(documents: &[Document], indent: Option<usize>, purpose: Purpose) -> Result<String> {
    let mut out = String::new();
    for (index, document) in documents.iter().enumerate() {
        if index > 0 {
            out.push_str("---\n");
        }
        emit(|maker| maker.document(document), indent, purpose, &mut out)?;
    }
    Ok(out)
}

pub fn write_value(field: &Field) -> Result<String> {
    let mut out = String::new();
    emit(|maker| maker.value(field), None, Purpose::Output, &mut out)?;
    Ok(out)
}

fn emit(
    make: impl FnOnce(&mut NodeMaker) -> Node,
    indent: Option<usize>,
    purpose: Purpose,
    out: &mut String,
) -> Result<()> {
    let mut maker = NodeMaker { comments: Some(Comments::default()), ..NodeMaker::default() };
    let root = make(&mut maker);
    let mut comments = maker.comments.unwrap_or_default();
    if purpose == Purpose::Output {
        drop_comments_as_sops_does(&root, &mut comments);
    }
    let indent = indent.filter(|&indent| indent > 0).unwrap_or(Layout::SOPS.indent);
    yaml::write_styled(&root, Some(&comments), Layout { indent, ..Layout::SOPS }, out)
}

/// The comments at the top of a list under a key are lost if the list's first item starts with comments of its own.
fn drop_comments_as_sops_does(node: &Node, comments: &mut Comments) {
    for value in node.entries().iter().map(|entry| &entry.value) {
        if value.items().first().and_then(|first| comments.of(first)).is_some_and(|own| !own.head.is_empty()) {
            comments.of_mut(value).head.clear();
        }
        drop_comments_as_sops_does(value, comments);
    }
    node.items().iter().for_each(|item| drop_comments_as_sops_does(item, comments));
}
