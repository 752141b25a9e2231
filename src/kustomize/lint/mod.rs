//! Warns of entries that kustomize accepts silently, though they do not do what they seem to. Only `check` asks.
//!
//! These need to see an entry beside its effect. The traps that show in the output are found in `inspect::traps`.

mod entries;
mod json_patch;
mod merge_patch;

pub use entries::{
    chart_namespaces, env_file, generator_merge, kustomization, patch_target, replacement_path, replacement_target,
};
pub use json_patch::json_patch;
pub use merge_patch::merge_patch;

use yaml::Node;

/// Names for a message, the first few of them.
fn named<'a>(names: impl IntoIterator<Item = &'a Node>) -> String {
    const MAX_NAMED: usize = 3;
    let names: Vec<&Node> = names.into_iter().collect();
    let shown: Vec<String> = names.iter().take(MAX_NAMED).map(|name| format!("`{}`", name.shown())).collect();
    match names.len().saturating_sub(MAX_NAMED) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The keys that the map `before` has and `after` lacks.
fn lost_keys<'a>(before: &'a Node, after: &Node) -> Vec<&'a Node> {
    let kept: rustc_hash::FxHashSet<&str> = after.entries().iter().map(|entry| entry.key.text()).collect();
    let given = before.entries().iter().filter(|entry| !entry.value.is_null());
    given.map(|entry| &entry.key).filter(|key| !kept.contains(key.text())).collect()
}
