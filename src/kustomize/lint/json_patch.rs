//! An `add` of a JSON patch that does not add.

use yaml::Node;

use super::{lost_keys, named};
use crate::host::Run;
use crate::model::resource::Resource;

/// `patched` was `before` until the `operations` ran.
pub fn json_patch(run: &Run, operations: &[Node], before: &Node, patched: &Resource) {
    let mut removed: Vec<&str> = Vec::new();
    for operation in operations {
        let Some(path) = operation.get("path") else { continue };
        if operation.text_at(&["op"]) != "add" {
            removed.push(path.text());
            continue;
        }
        let (name, after) = (patched.describe(), follow(patched.root(), path.text()));
        let parent = path.text().strip_suffix("/-").and_then(|parent| follow(patched.root(), parent));
        if parent.is_some_and(Node::is_map) {
            let warning =
                fault!(at path.pos, StrayKey, "`{}` leads into a map, so {name} gets a key `-`", path.shown());
            run.warn(warning.in_resource(name).hint("`/-` appends only to a list; end the path with the new key"));
        } else if let Some((old, new)) = follow(before, path.text()).zip(after) {
            // In a list, `add` inserts, and the item that was there moves on.
            let is_item =
                path.text().rsplit_once('/').and_then(|(list, _)| follow(before, list)).is_some_and(Node::is_seq);
            let lost = lost_keys(old, new);
            let is_restated = lost.len() < old.entries().len();
            if !lost.is_empty() && !is_item && !is_restated && !removed.iter().any(|it| path.text().starts_with(it)) {
                let warning = fault!(
                    DroppedContent,
                    "this `add` replaces `{}` of {name}, which loses {}",
                    path.shown(),
                    named(lost)
                );
                let hint =
                    "add each key by a path of its own, or write `op: replace` if you mean to remove the old keys";
                run.warn(warning.at(path.pos).in_resource(name).hint(hint));
            }
        }
    }
}

fn follow<'a>(root: &'a Node, pointer: &str) -> Option<&'a Node> {
    pointer.split('/').skip(1).try_fold(root, |node, step| {
        node.get(&step.replace("~1", "/").replace("~0", "~")).or_else(|| node.items().get(step.parse::<usize>().ok()?))
    })
}
