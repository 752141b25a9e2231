//! A name or image that the build changed in one place and not in another.

use base::Fault;
use rustc_hash::{FxHashMap, FxHashSet};
use yaml::Node;

use super::{Scalar, changes, for_each_changed, for_each_field};
use crate::model::resource::{Resource, StepKind};

/// Whether a field has the look of a reference to an object of this kind.
fn refers_to(field: &Scalar, kind: &str) -> bool {
    let stated = field.map.text_at(&["kind"]);
    if field.key == "name" && !stated.is_empty() {
        return stated == kind;
    }
    let label = if field.key == "name" { field.parent } else { field.key }.to_ascii_lowercase();
    let label = ["name", "refs", "ref", "key", "s"]
        .iter()
        .fold(label.as_str(), |rest, end| rest.strip_suffix(end).unwrap_or(rest));
    match kind {
        "Service" if label.ends_with("backend") => true,
        "Secret" | "ConfigMap" | "Service" | "ServiceAccount" => label.ends_with(&kind.to_ascii_lowercase()),
        _ => false,
    }
}

pub fn old_names(objects: &[&Resource], warnings: &mut Vec<Fault>) {
    let mut renamed: FxHashMap<&str, Vec<&Resource>> = FxHashMap::default();
    for object in objects.iter().filter(|object| object.clear_name().is_some()) {
        for name in object.lineage.former_names().filter(|name| **name != object.id().name) {
            renamed.entry(name).or_default().push(object);
        }
    }
    if renamed.is_empty() {
        return;
    }
    let present: FxHashSet<(&str, &str)> = objects.iter().map(|each| (&*each.id().kind, &*each.id().name)).collect();
    for user in objects {
        let was_replaced_into = changes(user, StepKind::Replacement).next().is_some();
        for_each_field(user.root(), "", &mut |field| {
            let Some(candidates) = renamed.get(field.value.text()).filter(|_| !field.value.secrecy.is_secret()) else {
                return;
            };
            if matches!(field.parent, "metadata" | "labels" | "annotations" | "matchLabels" | "selector") {
                return;
            }
            let wanted = field.map.get("namespace").map_or(&*user.id().namespace, Node::text);
            // A copy keeps the position of what it was copied from.
            let is_copy_of = |target: &Resource| {
                let name = target.history().first().and_then(|first| first.before.at(&["metadata", "name"]));
                was_replaced_into && target.lineage.needs_hash && name.is_some_and(|name| name.pos == field.value.pos)
            };
            let Some(target) = candidates.iter().find(|target| {
                let id = target.id();
                (is_copy_of(target) || refers_to(&field, &id.kind))
                    && !present.contains(&(&*id.kind, field.value.text()))
                    && (id.namespace.is_empty() || wanted.is_empty() || id.namespace == wanted)
            }) else {
                return;
            };
            let hint = match () {
                () if is_copy_of(target) => {
                    "the hash is added after replacements run; set `disableNameSuffixHash`, or add a `nameReference`"
                }
                () if target.id().namespace.is_empty() != user.id().namespace.is_empty()
                    && !user.id().is_cluster_scoped =>
                {
                    "kustomize follows a name only within one namespace, so give both the same"
                }
                () => "list this field under `nameReference` in a file of `configurations`",
            };
            let (name, old, kind) = (user.describe(), field.value.text(), &target.id().kind);
            let warning = fault!(StaleReference, "{name} names the {kind} `{old}`, which the build renames");
            let warning = warning
                .at(field.value.pos)
                .in_resource(name)
                .note_at(target.pos(), format!("the {kind} is defined here"));
            warnings.push(warning.hint(hint));
        });
    }
}

pub fn old_images(objects: &[&Resource], warnings: &mut Vec<Fault>) {
    let mut rule_of = FxHashMap::default();
    for (rule, before, after) in objects.iter().flat_map(|object| changes(object, StepKind::Images)) {
        for_each_changed(before, after, &mut |old, _| _ = rule_of.insert(old.text(), rule));
    }
    for object in objects.iter().filter(|_| !rule_of.is_empty()) {
        for_each_field(object.root(), "", &mut |field| {
            // A container's image is left only where the rule is in a base that does not hold it.
            let is_out_of_reach = matches!(field.key, "image" | "imageName") && !field.parent.ends_with("ontainers");
            if let Some(rule) =
                rule_of.get(field.value.text()).filter(|_| is_out_of_reach && field.value.text().contains(['/', ':']))
            {
                let (name, image) = (object.describe(), field.value.shown());
                let warning = fault!(at field.value.pos, StaleReference, "{name} keeps the image `{image}`, which the build changes elsewhere");
                let hint = "list this field under `images` in a file of `configurations`";
                warnings.push(warning.in_resource(name).note_at(*rule, "the rule is here").hint(hint));
            }
        });
    }
}

/// A generator that was to change a base's object, but lacks its namespace and so makes a second one.
pub fn unused_namesakes(objects: &[&Resource], warnings: &mut Vec<Fault>) {
    let generated = || objects.iter().filter(|each| each.lineage.needs_hash && each.clear_name().is_some());
    let placed: FxHashMap<_, _> = generated()
        .filter(|each| !each.id().namespace.is_empty())
        .map(|each| ((&each.id().kind, each.original_id().name), each))
        .collect();
    let unplaced = generated().filter(|each| each.id().namespace.is_empty());
    let pairs: Vec<_> =
        unplaced.filter_map(|each| Some((each, placed.get(&(&each.id().kind, each.original_id().name))?))).collect();
    let mut used = FxHashSet::default();
    for object in objects.iter().filter(|_| !pairs.is_empty()) {
        for_each_field(object.root(), "", &mut |field| {
            used.extend((field.parent != "metadata").then(|| field.value.text()))
        });
    }
    for (unused, namesake) in pairs.into_iter().filter(|(each, _)| !used.contains(each.id().name.as_str())) {
        let (kind, name) = (&unused.id().kind, unused.original_id().name);
        let warning = fault!(at unused.pos(), WrongNamespace, "this makes a second {kind} `{name}`, with no namespace, which nothing uses");
        let warning = warning.in_resource(unused.describe()).note_at(namesake.pos(), "the first is generated here");
        warnings.push(warning.hint("to change the first, give its `namespace` and `behavior: merge`"));
    }
}
