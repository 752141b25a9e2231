//! The way from a document's root to one field, and its written form: `spec.containers[name=app].image`.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use std::cell::RefCell;
use yaml::{Entry, KeyIndex, Node, PathStep};

use super::pairing::IDENTIFYING_KEYS;

pub type Address = Vec<PathStep>;

/// What tells each item of a list from the others, where anything does.
type Identities = Vec<Option<String>>;

/// Walks documents by address. It remembers an index of each map and list that it has passed, so that visiting all the
/// fields of a large one takes linear time.
#[derive(Default)]
pub struct Navigator {
    /// By the address of a collection's members, which the value keeps alive.
    maps: RefCell<FxHashMap<*const Entry, KeyIndex>>,
    lists: RefCell<FxHashMap<*const Node, (Node, Identities)>>,
}

impl Navigator {
    pub fn child<'a>(&self, node: &'a Node, step: &PathStep) -> Option<&'a Node> {
        match step {
            PathStep::Key(key) => {
                let mut maps = self.maps.borrow_mut();
                let index = maps.entry(node.entries().as_ptr()).or_insert_with(|| KeyIndex::new(node));
                node.entries().get(index.index_of(key)?).map(|entry| &entry.value)
            }
            PathStep::Index(index) => node.items().get(*index),
        }
    }

    pub fn at<'a>(&self, root: &'a Node, address: &[PathStep]) -> Option<&'a Node> {
        address.iter().try_fold(root, |node, step| self.child(node, step))
    }

    /// `key=value`, where a field that is not secret tells the item from the others in `list`.
    pub fn identity(&self, list: &Node, index: usize) -> Option<String> {
        let mut lists = self.lists.borrow_mut();
        let (_, identities) = lists.entry(list.items().as_ptr()).or_insert_with(|| (list.clone(), identities(list)));
        identities.get(index)?.clone()
    }

    /// Appends the step from `parent` to a written address.
    pub fn extend(&self, written: &mut String, parent: Option<&Node>, step: &PathStep) {
        let _ = match step {
            PathStep::Key(key) if key.is_empty() || key.contains(['.', '[', ']']) => write!(written, "[{key}]"),
            PathStep::Key(key) => write!(written, "{}{key}", if written.is_empty() { "" } else { "." }),
            PathStep::Index(index) => match parent.and_then(|list| self.identity(list, *index)) {
                Some(identity) => write!(written, "[{identity}]"),
                None => write!(written, "[{index}]"),
            },
        };
    }

    pub fn spell(&self, root: &Node, address: &[PathStep]) -> String {
        let (mut written, mut node) = (String::new(), Some(root));
        for step in address {
            self.extend(&mut written, node, step);
            node = node.and_then(|node| self.child(node, step));
        }
        written
    }
}

fn identities(list: &Node) -> Identities {
    let mut counts = FxHashMap::<(&str, &str), usize>::default();
    for (item, key) in list.items().iter().flat_map(|item| IDENTIFYING_KEYS.map(|key| (item, key))) {
        if let Some(value) = item.get(key) {
            *counts.entry((key, value.text())).or_default() += 1;
        }
    }
    let identity = |item: &Node| {
        IDENTIFYING_KEYS.into_iter().find_map(|key| {
            let value = item.get(key).filter(|value| !value.secrecy.is_secret())?.text();
            (!value.is_empty() && !value.contains(']') && counts[&(key, value)] == 1).then(|| format!("{key}={value}"))
        })
    };
    list.items().iter().map(identity).collect()
}

/// The written form of one address.
pub fn spell(root: &Node, address: &[PathStep]) -> String {
    Navigator::default().spell(root, address)
}

/// Follows `written` as far as it leads, and returns that address with the text that is left.
///
/// The document decides where a key ends, so a key with dots needs no brackets or backslashes, though it may have them.
pub fn follow<'t>(node: &Node, written: &'t str) -> (Address, &'t str) {
    let written = written.strip_prefix('.').unwrap_or(written);
    if written.is_empty() {
        return (Address::new(), written);
    }
    let by_key = node.entries().iter().filter_map(|entry| {
        Some((PathStep::Key(entry.key.shared_text()), &entry.value, after_key(written, entry.key.text())?))
    });
    let by_item = select_item(node, written).map(|(index, rest)| (PathStep::Index(index), &node.items()[index], rest));
    let ways = by_key.chain(by_item).map(|(step, child, rest)| {
        let (mut address, rest) = follow(child, rest);
        address.insert(0, step);
        (address, rest)
    });
    ways.min_by_key(|(_, rest)| rest.len()).unwrap_or((Address::new(), written))
}

fn after_key<'t>(written: &'t str, key: &str) -> Option<&'t str> {
    let forms = [format!("[{key}]"), format!("[\"{key}\"]"), key.replace('.', "\\."), key.to_owned()];
    let mut rests = forms.iter().filter(|form| !form.is_empty()).filter_map(|form| written.strip_prefix(form.as_str()));
    rests.find(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// The item that `[key=value]`, `[2]` or `2` names, and the text after that.
fn select_item<'t>(list: &Node, written: &'t str) -> Option<(usize, &'t str)> {
    let (selector, rest) = match written.strip_prefix('[') {
        Some(inside) => inside.split_once(']')?,
        None => written.split_at(written.find(['.', '[']).unwrap_or(written.len())),
    };
    let index = match selector.split_once('=') {
        Some((key, value)) => list.items().iter().position(|item| item.get(key).is_some_and(|own| own.text() == value)),
        None => selector.parse().ok().filter(|index| *index < list.items().len()),
    };
    Some((index?, rest))
}

/// The written addresses of what the node at `address` holds.
pub fn children(root: &Node, address: &[PathStep]) -> Vec<String> {
    let navigator = Navigator::default();
    let Some(node) = navigator.at(root, address) else { return Vec::new() };
    let keys = node.entries().iter().map(|entry| PathStep::Key(entry.key.shared_text()));
    let parent = spell(root, address);
    let spell_child = |step| {
        let mut written = parent.clone();
        navigator.extend(&mut written, Some(node), &step);
        written
    };
    keys.chain((0..node.items().len()).map(PathStep::Index)).map(spell_child).collect()
}

#[cfg(test)]
mod tests {
    use base::Source;

    use super::*;

    #[test]
    fn every_spelling_leads_to_the_same_field() {
        let text = "env: [{name: x}, {name: a.b, labels: {app: 1, app.io/name: 2}}]";
        let root = yaml::read(&Source::detached(text)).unwrap().remove(0);
        for written in [
            "env[name=a.b].labels[app.io/name]",
            ".env.[name=a.b].labels.[app.io/name]",
            "env[1].labels.app.io/name",
            r"env.1.labels.app\.io/name",
            r#"env[1].labels["app.io/name"]"#,
        ] {
            let (address, rest) = follow(&root, written);
            assert_eq!((spell(&root, &address).as_str(), rest), ("env[name=a.b].labels[app.io/name]", ""));
        }
        assert_eq!(follow(&root, "env[2].name"), (vec![PathStep::Key("env".into())], "[2].name"));
    }
}
