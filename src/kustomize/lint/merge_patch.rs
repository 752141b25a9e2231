//! A merge patch that loses, reorders or leaves behind what it does not mention.

use base::Fault;
use rustc_hash::{FxHashMap, FxHashSet};
use yaml::Node;

use super::{lost_keys, named};
use crate::host::Run;
use crate::model::resource::Resource;
use crate::model::schema::json::fingerprint;
use crate::model::schema::{Schema, Shape};

const DIRECTIVE: &str = "$patch";

/// `patched` was `before` until `patch` was merged into it under `schema`.
pub fn merge_patch(run: &Run, schema: &Schema, patch: &Node, before: &Node, patched: &Resource) {
    let (builtin, id) = (Schema::default(), patched.id());
    let has_own_schema = schema.0.is_some() && schema.of_kind(&id.api_version, &id.kind).is_none();
    let lint = Lint { run, resource: patched, builtin: &builtin, has_own_schema };
    lint.map(Place { before, after: patched.root(), patch: Some(patch) }, builtin.of_kind(&id.api_version, &id.kind));
    lint.directives(patch, patched.root());
}

struct Lint<'a> {
    run: &'a Run<'a>,
    resource: &'a Resource,
    builtin: &'a Schema,
    /// An `openapi` field has taken the place of the built-in schema, and says nothing of this kind.
    has_own_schema: bool,
}

/// One field in the resource before and after, and in the patch.
#[derive(Clone, Copy)]
struct Place<'a> {
    before: &'a Node,
    after: &'a Node,
    patch: Option<&'a Node>,
}

/// The items of a list that have the field `key`, by its text.
fn by_key<'a>(list: &'a Node, key: &str) -> FxHashMap<&'a str, &'a Node> {
    list.items().iter().filter_map(|item| Some((item.get(key)?.text(), item))).collect()
}

impl<'a> Lint<'a> {
    fn warn(&self, warning: Fault) {
        self.run.warn(warning.in_resource(self.resource.describe()));
    }

    fn map(&self, place: Place<'a>, shape: Option<Shape<'a>>) {
        if std::ptr::eq(place.before.entries(), place.after.entries())
            || place.patch.is_some_and(|it| it.get(DIRECTIVE).is_some())
        {
            return;
        }
        for entry in place.before.entries().iter().filter(|entry| !entry.value.is_scalar()) {
            let name = entry.key.text();
            let Some(after) = place.after.get(name) else { continue };
            let in_patch = place.patch.and_then(|patch| patch.entry(name));
            let inner = Place { before: &entry.value, after, patch: in_patch.map(|entry| &entry.value) };
            let shape = shape.and_then(|shape| self.builtin.field(shape, name));
            if entry.value.is_seq() {
                self.list(inner, shape, in_patch.map_or(&entry.key, |entry| &entry.key));
            } else {
                self.map(inner, shape);
            }
        }
    }

    fn list(&self, place: Place<'a>, shape: Option<Shape<'a>>, field: &Node) {
        let given = place.patch.map_or(&[][..], Node::items);
        let is_replaced_on_purpose = given.iter().any(|item| item.text_at(&[DIRECTIVE]) == "replace");
        if std::ptr::eq(place.before.items(), place.after.items()) || is_replaced_on_purpose {
            return;
        }
        let key = shape.and_then(Shape::merge_keys).and_then(|keys| keys.first().copied());
        let Some(key) = key.filter(|_| !self.has_own_schema) else {
            // A built-in list with no merge key is always replaced, which is well known.
            if key.is_some() || is_custom(self.resource) {
                self.replaced_list(place, field, key);
            }
            return;
        };
        let (after, in_patch) =
            (by_key(place.after, key), place.patch.map(|patch| by_key(patch, key)).unwrap_or_default());
        self.merged_list(place, field, key, &in_patch);
        for before in place.before.items() {
            let name = before.text_at(&[key]);
            if let Some(after) = after.get(name) {
                let place = Place { before, after, patch: in_patch.get(name).copied() };
                self.map(place, shape.and_then(|shape| self.builtin.item(shape)));
            }
        }
    }

    fn merged_list(&self, place: Place, field: &Node, key: &str, in_patch: &FxHashMap<&str, &Node>) {
        let (name, list) = (self.resource.describe(), field.shown());
        let untouched = || place.before.items().iter().filter(|item| !in_patch.contains_key(item.text_at(&[key])));
        if let Some(keyless) =
            place.patch.iter().flat_map(|patch| patch.items()).find(|item| item.is_map() && item.get(key).is_none())
        {
            let after = by_key(place.after, key);
            let lost: Vec<&Node> =
                untouched().filter_map(|item| item.get(key)).filter(|it| !after.contains_key(it.text())).collect();
            if !lost.is_empty() {
                let warning = fault!(at keyless.pos, DroppedContent, "this item has no `{key}`, so `{list}` of {name} loses {}", named(lost));
                self.warn(warning.hint(format!("give each item its `{key}`; check for an extra `- `")));
            }
        } else if place.after.items().len() < place.before.items().len() + in_patch.len() {
            let mut first_with = FxHashMap::default();
            let count_after = |text: &str| place.after.items().iter().filter(|it| it.text_at(&[key]) == text).count();
            for item in untouched() {
                let Some(value) = item.get(key) else { continue };
                let first = *first_with.entry(value.text()).or_insert(item);
                if !std::ptr::eq(first, item)
                    && fingerprint(first) != fingerprint(item)
                    && count_after(value.text()) < 2
                {
                    let problem = format!("two items in `{list}` of {name} have the `{key}` `{}`", value.shown());
                    let warning = fault!(at item.pos, DroppedContent, "{problem}, so a merge patch keeps only one");
                    return self
                        .warn(warning.note_at(first.pos, "the other is here").hint("remove one, or use a JSON patch"));
                }
            }
        }
        if field.text() == "initContainers" {
            // The patch's items come first, so each passes the ones that it does not name.
            let mut items = place.before.items().iter().filter_map(|item| item.get(key));
            let passed = items.find(|own| !in_patch.contains_key(own.text()));
            let moved = items.find_map(|own| in_patch.get(own.text()).filter(|item| item.get(DIRECTIVE).is_none()));
            if let Some((passed, moved)) = passed.zip(moved.and_then(|item| item.get(key))) {
                let problem = format!(
                    "this moves the init container `{}` of {name} ahead of `{}`",
                    moved.shown(),
                    passed.shown()
                );
                let hint = "a patch's items come first, so list the earlier ones too, by `name` alone";
                self.warn(Fault::new(base::Code::ChangedOrder, problem).at(moved.pos).hint(hint));
            }
        }
    }

    /// An item that restates a part of its namesake was meant to be merged.
    fn replaced_list(&self, place: Place, field: &Node, builtin_key: Option<&str>) {
        let key = builtin_key.unwrap_or("name");
        let (before, after) = (by_key(place.before, key), by_key(place.after, key));
        let lost_items =
            || place.before.items().iter().filter_map(|item| item.get(key)).filter(|it| !after.contains_key(it.text()));
        let partial = place.after.items().iter().find_map(|item| {
            let lost = lost_keys(before.get(item.get(key)?.text())?, item);
            let is_fragment =
                lost.len() >= item.entries().len() || lost_items().next().is_some() || builtin_key.is_some();
            (!lost.is_empty() && is_fragment).then_some(lost)
        });
        let Some(mut lost) = partial.filter(|_| place.patch.is_some()) else { return };
        lost.extend(lost_items());
        let hint = match builtin_key {
            Some(_) => "`openapi` replaces the built-in schema, so its file must describe this kind too",
            None => "kustomize knows no merge key for this list; use a JSON patch, or give the whole list",
        };
        let (name, list) = (self.resource.describe(), field.shown());
        self.warn(fault!(at field.pos, DroppedContent, "this replaces all of `{list}` of {name}, which loses {}", named(lost)).hint(hint));
    }

    fn directives(&self, patch: &Node, after: &Node) {
        let (mut given, mut left) = (Vec::new(), Vec::new());
        directives_in(patch, &mut given);
        if !given.is_empty() {
            directives_in(after, &mut left);
        }
        let left: FxHashSet<_> = left.iter().map(|key| key.pos).collect();
        for key in given.iter().filter(|key| left.contains(&key.pos)) {
            let warning = fault!(at key.pos, StrayKey, "`{}` has no effect here, and ends up in {}", key.shown(), self.resource.describe());
            self.warn(warning.hint(
                "kustomize understands only `$patch`, in a map or in a list whose merge key it knows; use a JSON patch",
            ));
        }
    }
}

fn is_custom(resource: &Resource) -> bool {
    let group = resource.id().borrow().group;
    group.contains('.') && (!group.ends_with(".k8s.io") || group.starts_with("gateway."))
}

fn directives_in<'a>(node: &'a Node, found: &mut Vec<&'a Node>) {
    let starts = [DIRECTIVE, "$retainKeys", "$setElementOrder/", "$deleteFromPrimitiveList/"];
    for entry in node.entries() {
        if starts.iter().any(|start| entry.key.text().starts_with(start)) {
            found.push(&entry.key);
        }
        directives_in(&entry.value, found);
    }
    for item in node.items() {
        directives_in(item, found);
    }
}
