//! Strategic merge patches.

use base::{Result, Sources};
use yaml::{Entry, KeyIndex, Node, Style, Tag, Value, printed};

use super::merge_list;
use crate::model::field;
use crate::model::schema::{Schema, Shape};

pub(super) const DIRECTIVE: &str = "$patch";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Directive {
    Merge,
    Replace,
    Delete,
}

impl Directive {
    pub(super) fn of(map: &Node) -> Result<Directive> {
        let Some(word) = map.get(DIRECTIVE) else { return Ok(Directive::Merge) };
        match word.text() {
            "merge" => Ok(Directive::Merge),
            "replace" => Ok(Directive::Replace),
            "delete" => Ok(Directive::Delete),
            _ => {
                bail!(at word.pos, BadPatch, "`$patch` must be `merge`, `replace` or `delete`, not `{}`", word.shown())
            }
        }
    }
}

/// What a patch is merged into.
pub(super) enum Base {
    Present(Node),
    /// The field is missing or null.
    Absent,
    /// The patch itself, since it supplies an enclosing value whole. Its directives and nulls still take effect.
    Patch,
}

/// Whether `patch` removes or replaces a resource's annotations as a whole.
pub fn discards_annotations(patch: &Node) -> bool {
    let levels = [Some(patch), patch.get("metadata"), patch.at(&["metadata", "annotations"])];
    levels
        .into_iter()
        .flatten()
        .any(|node| node.is_null() || Directive::of(node).is_ok_and(|found| found != Directive::Merge))
}

#[derive(Clone, Copy)]
pub struct Merger<'a> {
    pub schema: &'a Schema,
    pub sources: &'a Sources,
}

impl Merger<'_> {
    /// Returns false, and leaves `root` as it is, if the patch deletes the document.
    pub fn apply(&self, root: &mut Node, patch: &Node) -> Result<bool> {
        let merged = self.merge(Base::Present(root.clone()), Some(patch), None)?;
        Ok(merged.map(|merged| *root = merged).is_some())
    }

    /// `None` means that the field goes.
    pub(super) fn merge(&self, base: Base, patch: Option<&Node>, shape: Option<Shape>) -> Result<Option<Node>> {
        let base = match (base, patch) {
            (_, Some(patch)) if patch.is_null() => return Ok(None),
            // `a:` is dropped and `a: null` kept.
            (Base::Present(node), None) if node.is_null() => {
                return Ok(Some(node).filter(|node| !node.text().is_empty()));
            }
            (Base::Present(node), None) if self.is_settled(&node, shape) => return Ok(Some(node)),
            (Base::Present(node), Some(_)) if node.is_null() => Base::Absent,
            (Base::Present(node), Some(patch)) if node.shape() != patch.shape() => {
                let fault =
                    fault!(PatchMismatch, "the patch has {} where the resource has {}", patch.shape(), node.shape());
                return Err(fault.at(patch.pos).note_at(node.pos, "the resource's value is here"));
            }
            (base, _) => base,
        };
        let present = if let Base::Present(node) = &base { Some(node) } else { None };
        let Some(newest) = patch.or(present) else { return Ok(None) };
        if newest.is_map() {
            let shape = shape.or_else(|| present.into_iter().chain(patch).find_map(|node| self.shape_of_object(node)));
            return self.merge_maps(base, patch, shape);
        }
        match shape.filter(|_| newest.is_seq()).and_then(Shape::merge_keys) {
            Some(keys) => merge_list::merge(self, base, patch, &keys, shape.and_then(|list| self.schema.item(list))),
            None => Ok(Some(newest.clone())),
        }
    }

    /// Any map with an apiVersion and a kind has that kind's schema, at any depth.
    fn shape_of_object(&self, map: &Node) -> Option<Shape<'_>> {
        self.schema.of_kind(map.get("apiVersion")?.text(), map.get("kind")?.text())
    }

    /// Whether a merge leaves `node` alone where the patch says nothing of it. That is nearly always so, and asking
    /// spares copying it.
    fn is_settled(&self, node: &Node, shape: Option<Shape>) -> bool {
        if node.is_seq() {
            let Some((list, keys)) = shape.and_then(|list| Some((list, list.merge_keys()?))) else { return true };
            let item = self.schema.item(list);
            return merge_list::has_distinct_items(node, &keys)
                && node.items().iter().all(|each| self.is_settled(each, item));
        }
        let shape = shape.or_else(|| self.shape_of_object(node));
        node.entries().iter().all(|Entry { key, value }| {
            if value.is_scalar() {
                !(field::is_ambiguous(value) || (value.text().is_empty() && value.is_null()))
            } else {
                self.is_settled(value, shape.and_then(|map| self.schema.field(map, key.text())))
            }
        })
    }

    fn merge_maps(&self, base: Base, patch: Option<&Node>, shape: Option<Shape>) -> Result<Option<Node>> {
        let directive = patch.map_or(Ok(Directive::Merge), Directive::of)?;
        let (mut map, is_adopted) = match (base, patch) {
            _ if directive == Directive::Delete => return Ok(None),
            (Base::Present(map), _) if directive == Directive::Merge => (map, false),
            (_, Some(patch)) => (Node::new(Value::map(<_>::default(), patch.style()), patch.pos), true),
            (_, None) => return Ok(None),
        };
        let changes = patch.map_or(&[][..], Node::entries);
        let (patch_keys, mut is_applied) = (patch.map(KeyIndex::new), vec![false; changes.len()]);
        let mut gone = Vec::new();
        for (index, entry) in map.entries_mut().map_or(&mut [][..], |entries| entries.make_mut()).iter_mut().enumerate()
        {
            let place = patch_keys.as_ref().and_then(|keys| keys.index_of(entry.key.text()));
            let change = place.map(|place| &changes[place]);
            if let Some(place) = place {
                is_applied[place] = true;
            }
            if !self.merge_entry(entry, change, shape)? {
                gone.push(index);
            }
        }
        for change in changes.iter().filter(|change| change.key.text() != DIRECTIVE) {
            // Of a key that the patch repeats, the first value that yields a field counts.
            let first = patch_keys.as_ref().and_then(|keys| keys.index_of(change.key.text())).unwrap_or_default();
            if !is_applied[first] {
                let base = if is_adopted { Base::Patch } else { Base::Absent };
                if let Some(value) = self.merge_field(base, None, Some(change), shape)? {
                    field::append_field(&mut map, change.key.clone(), value);
                    is_applied[first] = true;
                }
            }
        }
        if let Some(entries) = map.entries_mut().filter(|_| !gone.is_empty()) {
            let mut indexes = 0..;
            entries.retain(|_| indexes.next().is_none_or(|index| gone.binary_search(&index).is_err()));
        }
        Ok(Some(map))
    }

    /// Returns whether the entry stays.
    fn merge_entry(&self, entry: &mut Entry, change: Option<&Entry>, owner: Option<Shape>) -> Result<bool> {
        let style = match change {
            Some(change) if !entry.value.is_scalar() && field::is_empty(&entry.value) => change.value.style(),
            None if field::is_ambiguous(&entry.value) => Style::DoubleQuoted,
            _ => entry.value.style(),
        };
        let vacancy = Node::new(Value::Scalar { text: <_>::default(), tag: Tag::Null, style }, entry.value.pos);
        let base = Base::Present(std::mem::replace(&mut entry.value, vacancy));
        let merged = self.merge_field(base, Some(&entry.key), change, owner)?;
        Ok(merged.map(|value| field::overwrite(&mut entry.value, value)).is_some())
    }

    fn merge_field(
        &self,
        base: Base,
        key: Option<&Node>,
        change: Option<&Entry>,
        owner: Option<Shape>,
    ) -> Result<Option<Node>> {
        let mut keys = key.into_iter().chain(change.map(|change| &change.key));
        let name = keys.clone().next().map_or("", Node::text);
        let is_list = change.is_some_and(|change| change.value.is_seq());
        let commented = keys.find_map(|key| is_list.then(|| self.schema_in_comment(key)).flatten());
        let shape = match &commented {
            Some(schema) => self.schema.resolve(schema),
            None => owner.and_then(|owner| self.schema.field(owner, name)),
        };
        self.merge(base, change.map(|change| &change.value), shape)
    }

    /// A JSON schema in a comment beside a list's key can make any list mergeable.
    fn schema_in_comment(&self, key: &Node) -> Option<Node> {
        let source = self.sources.containing(key.pos)?;
        let (_, comment) = source.text.get(source.offset(key.pos)..)?.lines().next()?.split_once('#')?;
        let json = Some(comment.trim()).filter(|comment| comment.starts_with('{'))?;
        printed::read_detached(json).ok()?.pop()
    }
}
