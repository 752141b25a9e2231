//! Carries the `# kpt-set:` comments of encrypted files over to their resources, for a later `apply-setters` step.

use base::{Provenance, Result, Sources, path};
use yaml::{Comments, Node};

use super::item;
use super::list::ResourceList;
use super::render::Call;

const SETTER: &str = "# kpt-set:";

/// `items` were rendered from the files that the configuration lists, and so have the shape of their documents.
pub fn carry_over(call: &Call, list: &ResourceList, items: &mut [Node]) -> Result<()> {
    for file in call.config.resources.iter().flatten().map(|file| path::join(&call.package.root, file)) {
        let text = yaml::decode_text(call.run.files.read(&file)?)?;
        if !text.contains(SETTER) {
            continue;
        }
        let (documents, comments) = yaml::read_as_written(&*Sources::default().add(Provenance::File(file), text)?)?;
        for document in &documents {
            let is_rendered = |rendered: &&mut Node| item::identity(rendered) == item::identity(document);
            if let Some(rendered) = items.iter_mut().find(is_rendered) {
                copy(document, &comments, rendered, list);
            }
        }
    }
    Ok(())
}

fn copy(from: &Node, comments: &Comments, to: &mut Node, list: &ResourceList) {
    if let Some(comment) = comments.of(from).filter(|comment| from.is_scalar() && comment.line.starts_with(SETTER)) {
        list.set_line_comment(to, &comment.line);
    }
    if let Some(items) = to.items_mut() {
        from.items().iter().zip(items.make_mut()).for_each(|(from, to)| copy(from, comments, to, list));
    }
    for entry in from.entries() {
        if let Some(value) = to.get_mut(entry.key.text()) {
            copy(&entry.value, comments, value, list);
        }
    }
}
