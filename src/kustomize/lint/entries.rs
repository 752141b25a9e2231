//! Warns of entries of a kustomization, and lines of its env files, that do not do what they seem to.

use base::{Pos, Source};
use rustc_hash::FxHashMap;
use yaml::{Entry, Located, Node, Text};

use super::named;
use crate::host::Run;
use crate::kustomize::config::ReplacementTarget;
use crate::kustomize::load::Loader;
use crate::model::field::{FieldPath, Pattern};
use crate::model::resource::{Behavior, Resource, ResourceSet, Target};

/// `root` is the kustomization as it was read.
pub fn kustomization(run: &Run, root: &Node) {
    repeated_fields(run, root);
    for chart in root.get("helmCharts").map_or(&[][..], Node::items) {
        if let Some(values) = chart.get("valuesInline").filter(|_| chart.text_at(&["valuesMerge"]) != "replace") {
            null_values(run, values);
        }
    }
}

fn repeated_fields(run: &Run, node: &Node) {
    let mut last_with = FxHashMap::default();
    for entry @ Entry { key, value } in node.entries() {
        if let Some(earlier) =
            last_with.insert(key.text(), entry).filter(|it| it.value.text() != value.text() || !it.value.is_scalar())
        {
            let warning =
                fault!(at key.pos, RepeatedField, "`{}` is given twice, and only the last counts", key.shown());
            run.warn(warning.note_at(earlier.key.pos, "this one is dropped").hint("join the two"));
        }
        repeated_fields(run, value);
    }
    for item in node.items() {
        repeated_fields(run, item);
    }
}

fn null_values(run: &Run, values: &Node) {
    for Entry { key, value } in values.entries() {
        if value.is_null() && !value.text().is_empty() {
            let warning = fault!(at key.pos, IgnoredField, "this `null` does not remove the chart's default for `{}`", key.shown());
            run.warn(
                warning.hint("kustomize drops it before helm sees it; put it in a file of `additionalValuesFiles`"),
            );
        }
        null_values(run, value);
    }
}

/// `lines` has the offset in `source`, the key and the value of each variable.
pub fn env_file<'a>(run: &Run, source: &Source, lines: impl Iterator<Item = (usize, &'a str, &'a str)>) {
    for (offset, key, value) in lines {
        let pos = source.pos(offset);
        let is_quoted = ['"', '\''].into_iter().any(|quote| {
            value
                .trim_end()
                .strip_prefix(quote)
                .and_then(|rest| rest.strip_suffix(quote))
                .is_some_and(|it| !it.contains(quote))
        });
        // A line that is not a name may be a piece of a secret, which validation reports without showing it.
        if !key.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_') && !is_quoted {
            continue;
        } else if !source.text[offset + key.len()..].starts_with('=') {
            let warning = fault!(at pos, SuspectValue, "`{key}` has no `=`, so it is empty");
            run.warn(warning.hint("kustomize no longer takes a value from the environment; write `NAME=value`"));
        } else if is_quoted {
            let warning = fault!(at pos, SuspectValue, "the quotes become part of the value of `{key}`");
            run.warn(warning.hint("kustomize reads each line literally, so remove them"));
        }
    }
}

/// Runs before `generated` is merged into its namesake in `set`.
pub fn generator_merge(run: &Run, set: &mut ResourceSet, generated: &Resource) {
    if generated.lineage.behavior != Some(Behavior::Merge) {
        return;
    }
    for existing in set.find_by_any_id(generated.id().borrow()) {
        let Some(old) = set[existing].root().entry("stringData") else { continue };
        let is_given =
            |key: &Node| ["data", "stringData"].iter().any(|it| generated.root().at(&[it, key.text()]).is_some());
        let lost: Vec<&Node> =
            old.value.entries().iter().map(|entry| &entry.key).filter(|key| !is_given(key)).collect();
        if !lost.is_empty() {
            let name = generated.describe();
            let warning = fault!(at generated.pos(), DroppedContent, "this merge drops the `stringData` of {name}: {}", named(lost));
            let warning = warning.in_resource(name).note_at(old.key.pos, "it is here");
            run.warn(warning.hint("only `data` is merged; move the values there, or use a patch"));
        }
    }
}

/// `matched` are the resources that `target` selects for the merge patch `patch`.
pub fn patch_target<'a>(
    run: &Run,
    target: &Located<Target>,
    patch: &Resource,
    mut matched: impl Iterator<Item = &'a Resource>,
) {
    let Target { group, version, kind, name, namespace, annotation_selector, label_selector } = &target.value;
    let is_empty =
        [group, version, kind, name, namespace, annotation_selector, label_selector].iter().all(|it| it.is_empty());
    // A patch of metadata alone may be meant for everything.
    let is_specific =
        patch.root().entries().iter().any(|it| !matches!(it.key.text(), "apiVersion" | "kind" | "metadata"));
    if let Some(other) = matched.find(|each| is_empty && is_specific && each.id().kind != patch.id().kind) {
        let warning =
            fault!(at target.pos, BroadMatch, "an empty `target` selects every resource, {} too", other.describe());
        run.warn(warning.hint("remove `target`, and the patch applies to the resource that it names"));
    }
}

/// Like a patch, a shared replacement is unused only if it selects nothing in every build, which `check` works out.
pub fn replacement_target(loader: &Loader, target: &Located<ReplacementTarget>, selects_nothing: bool) {
    let Some(select) = &target.select else { return };
    let pos = select.name.pos.or(select.kind.pos).or(target.pos);
    if !selects_nothing {
        loader.run.note_match(pos);
    } else if !loader.lacks_files() {
        loader.run.warn(fault!(at pos, UnusedReplacement, "this replacement's `select` matches nothing"));
    }
}

/// `[name=X]` in the path of a replacement's target is a pattern, which matches any name that holds X.
pub fn replacement_path(run: &Run, path: &Text, resource: &Resource) {
    for (start, _) in path.match_indices(".[") {
        let Some((key, wanted)) = path[start + 2..].split_once(']').and_then(|(test, _)| test.split_once('=')) else {
            continue;
        };
        let list = FieldPath::parse(&path[..start]).and_then(|list| list.find(resource.root())).unwrap_or_default();
        let names = || list.iter().flat_map(|list| list.items()).filter_map(|item| item.get(key));
        let others: Vec<&Node> = names().filter(|name| name.text() != wanted && name.text().contains(wanted)).collect();
        if Pattern::is_simple(wanted)
            && !path.secrecy.is_secret()
            && !others.is_empty()
            && names().any(|name| name.text() == wanted)
        {
            let name = resource.describe();
            let warning =
                fault!(at path.pos, BroadMatch, "`[{key}={wanted}]` also matches {} in {name}", named(others));
            run.warn(warning.in_resource(name).hint(format!("it is a regular expression; write `[{key}=^{wanted}$]`")));
        }
    }
}

/// Runs after the `namespace` at `pos` has been applied to all but the resources of charts.
pub fn chart_namespaces(run: &Run, pos: Pos, set: &ResourceSet) {
    // The scope of a custom kind is not known.
    let is_builtin =
        |group: &str| !group.contains('.') || matches!(group, "networking.k8s.io" | "rbac.authorization.k8s.io");
    let mut lacking = set.iter().filter(|each| {
        let id = each.id().borrow();
        each.lineage.from_helm && id.namespace.is_empty() && !id.is_cluster_scoped && is_builtin(id.group)
    });
    if let Some(first) = lacking.next() {
        let (name, others) = (first.describe(), lacking.count());
        let others = if others == 0 { String::new() } else { format!(" and {others} more of a chart's resources") };
        let warning =
            fault!(at pos, WrongNamespace, "`namespace` is not applied to {name}{others}, and the chart sets none");
        run.warn(
            warning
                .in_resource(name)
                .hint("set `metadata.namespace` with a patch, or apply the output with `--namespace`"),
        );
    }
}
