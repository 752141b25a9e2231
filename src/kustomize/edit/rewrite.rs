//! Writes a kustomization anew, as `kustomize edit` does.

use base::{Pos, Result};
use yaml::Node;

use super::fields::{self, TOP_FIELDS};

/// The fields come in the order that `earlier` has. Its whole-line comments move above the field that they precede or lie
/// in, and all others are lost.
pub fn rewrite(earlier: &[u8], root: &Node) -> Result<Vec<u8>> {
    let root = fields::normalize(root);
    let mut sections = sections(earlier);
    for field in TOP_FIELDS.split(' ') {
        if sections.iter().all(|section| section.field != field) {
            sections.push(Section { field, comments: Vec::new() });
        }
    }
    let mut content = Vec::new();
    for Section { field, comments } in sections {
        let mut text = String::new();
        if let Some(value) = root.get(field) {
            yaml::write_canonical(&Node::map([(field, value.clone())], Pos::NONE), &mut text)?;
        }
        content.extend(comments.into_iter().chain(text.into_bytes()));
    }
    Ok(content)
}

struct Section {
    field: &'static str,
    /// With the blank lines among them.
    comments: Vec<u8>,
}

/// kustomize goes by the bytes of complete lines here, so a `#` line in a block scalar is a comment to it.
fn sections(content: &[u8]) -> Vec<Section> {
    let (mut sections, mut comments) = (Vec::<Section>::new(), Vec::new());
    for line in content.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n")) {
        let key = line.iter().position(|byte| *byte == b':').map_or(&[][..], |colon| &line[..colon]);
        if matches!(line.iter().find(|byte| **byte != b' '), Some(b'#' | b'\n')) {
            comments.extend_from_slice(line);
        } else if let Some(field) = TOP_FIELDS.split(' ').find(|field| key.eq_ignore_ascii_case(field.as_bytes())) {
            sections.push(Section { field, comments: std::mem::take(&mut comments) });
        } else if let Some(section) = sections.last_mut() {
            section.comments.append(&mut comments);
        }
    }
    sections
}
