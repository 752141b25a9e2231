//! Fields that change together.
//!
//! Where kustomize adds one label or annotation in several places of a resource, it stores the value once. A later
//! write to any of those places shows in all: patching `metadata.labels` can change a selector. Real overlays depend
//! on that, so it is reproduced. The linked entries are those whose key has the position of the original value.
//! A transformer added each of them, so none is in a part of the resource that is still as it was read.

use base::Pos;
use ecow::EcoVec;
use yaml::{Node, Value};

use super::StepKind;

#[derive(Clone, Debug)]
pub struct Link {
    key_pos: Pos,
    value: Node,
}

impl Link {
    pub fn new(value: &Node) -> Option<Link> {
        (value.pos != Pos::NONE).then(|| Link { key_pos: value.pos, value: value.clone() })
    }

    /// A new value in one of the places. Of several, the last by key order wins, as in a strategic merge.
    fn changed_value<'a>(&self, node: &'a Node) -> Option<&'a Node> {
        match node.value() {
            Value::Scalar { .. } => None,
            _ if node.is_known_unchanged() => None,
            Value::Seq { items, .. } => items.iter().rev().find_map(|item| self.changed_value(item)),
            Value::Map { entries, .. } => {
                let changes = entries.iter().filter_map(|entry| {
                    let value = if entry.key.pos == self.key_pos {
                        Some(&entry.value)
                            .filter(|value| value.pos != self.value.pos || value.text() != self.value.text())
                    } else {
                        self.changed_value(&entry.value)
                    };
                    value.map(|value| (entry.key.text(), value))
                });
                changes.max_by_key(|(key, _)| *key).map(|(_, value)| value)
            }
        }
    }

    fn spread(&self, node: &mut Node) {
        if node.is_known_unchanged() {
            return;
        }
        if let Some(items) = node.items_mut() {
            items.make_mut().iter_mut().for_each(|item| self.spread(item));
        } else if let Some(entries) = node.entries_mut() {
            for entry in entries.make_mut() {
                if entry.key.pos == self.key_pos {
                    entry.value = self.value.clone();
                } else {
                    self.spread(&mut entry.value);
                }
            }
        }
    }
}

/// Carries what a step wrote to one linked field over to the others.
pub fn follow(links: &mut EcoVec<Link>, root: &mut Node, step: StepKind) {
    use StepKind::*;
    match step {
        // These rebuild the whole document.
        JsonPatch | Plugin | Generator => links.clear(),
        Patch | Labels | Annotations | Replacement | ValueAdd | Var => {
            for index in 0..links.len() {
                if let Some(value) = links[index].changed_value(root).cloned() {
                    let link = &mut links.make_mut()[index];
                    link.value = value;
                    link.spread(root);
                }
            }
        }
        _ => {}
    }
}
