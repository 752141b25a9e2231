//! `edit set image` and `edit set replicas`.

use base::{Pos, Result};
use yaml::{Node, Text};

use super::{Editor, Writing, deprecated, fields};
use crate::kustomize::transform::images;

impl Editor<'_> {
    pub fn set_images(&mut self, settings: &[String]) -> Result<()> {
        let settings: Vec<Text> = settings.iter().map(|it| Text { text: it.into(), ..Text::default() }).collect();
        let names = settings.iter().map(|it| Ok(parse_image(it)?.0)).collect::<Result<Vec<_>>>()?;
        // Of two settings for one image the last counts, and its `*` stands for what the file has.
        for (index, setting) in settings.iter().enumerate() {
            if !names[index + 1..].contains(&names[index]) {
                set_image(&mut self.root, setting)?;
            }
        }
        self.sort_as_kustomize("images");
        Ok(())
    }

    /// Each setting is `NAME=COUNT`.
    pub fn set_replicas(&mut self, settings: &[String]) -> Result<()> {
        for setting in settings {
            let parts = setting.split_once('=').and_then(|(name, count)| Some((name, count.parse::<i64>().ok()?)));
            let Some((name, count)) = parts else { bail!(InvalidValue, "`{setting}` is not `NAME=COUNT`") };
            let count = Node::plain(count.to_string(), Pos::NONE);
            update_each(&mut self.root, "replicas", fields::text(name), |entry| entry.set("count", count.clone()));
        }
        self.sort_as_kustomize("replicas");
        Ok(())
    }

    fn sort_as_kustomize(&mut self, field: &str) {
        if self.writing == Writing::AsKustomize {
            sort_by_name(&mut self.root, field);
        }
    }
}

/// As kustomize does after each setting. Of the items that share a name, the first stays.
pub fn sort_by_name(root: &mut Node, field: &str) {
    let Some(list) = root.get_mut(field).and_then(Node::items_mut) else { return };
    let mut items = list.to_vec();
    items.sort_by(|a, b| a.text_at(&["name"]).cmp(b.text_at(&["name"])));
    items.dedup_by(|a, b| a.text_at(&["name"]) == b.text_at(&["name"]));
    *list = items.into();
}

/// The name of the entry, and its `newName`, `newTag` and `digest`.
fn parse_image(setting: &Text) -> Result<(&str, [&str; 3])> {
    let (old, new) = setting.split_once('=').unwrap_or(("", setting));
    let (image, tag, digest) = images::split(new);
    if image == &**setting || (old.is_empty() && image.is_empty()) {
        bail!(at setting.pos, InvalidValue, "an image is written `NAME:TAG`, `NAME@DIGEST` or `NAME=IMAGE[:TAG]`");
    }
    Ok(if old.is_empty() { (image, ["", tag, digest]) } else { (old, [image, tag, digest]) })
}

/// The setting is `[NAME=]IMAGE[:TAG][@DIGEST]`. It replaces the whole entry, but `*` keeps the part that is there.
pub fn set_image(root: &mut Node, setting: &Text) -> Result<()> {
    let (name, [image, tag, digest]) = parse_image(setting)?;
    update_each(root, "images", Node::string(name, setting.pos), |entry| {
        for (field, part) in [("newName", image), ("newTag", tag), ("digest", digest), ("tagSuffix", "")] {
            match part {
                "*" => {}
                "" => drop(entry.remove(field)),
                _ => entry.set(field, Node::string(part, setting.pos)),
            }
        }
    });
    Ok(())
}

/// Changes every entry of this `name`, since a later one would undo the first. One is appended if there is none.
fn update_each(root: &mut Node, field: &str, name: Node, update: impl Fn(&mut Node)) {
    let is_named = |entry: &Node| entry.text_at(&["name"]) == name.text();
    if !deprecated::names_of(field).any(|list| fields::items(root, list).iter().any(is_named)) {
        fields::append(root, field, [Node::map([("name", name.clone())], name.pos)]);
    }
    for list in deprecated::names_of(field) {
        fields::items_mut(root, list).iter_mut().filter(|entry| is_named(entry)).for_each(&update);
    }
}
