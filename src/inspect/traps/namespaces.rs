//! What `namespace` moves but should not, and what it should move but does not.

use base::Fault;
use rustc_hash::{FxHashMap, FxHashSet};
use yaml::Node;

use super::{changes, items};
use crate::model::resource::{Resource, StepKind};

fn namespace(root: &Node) -> &str {
    root.text_at(&["metadata", "namespace"])
}

pub fn on_cluster_scoped(resources: &[Resource]) -> Vec<Fault> {
    let specs = resources
        .iter()
        .filter(|each| each.id().kind == "CustomResourceDefinition")
        .filter_map(|each| each.root().get("spec"));
    let specs = specs.filter(|spec| spec.text_at(&["scope"]) == "Cluster");
    let mut kinds: FxHashSet<_> =
        specs.map(|spec| (spec.text_at(&["group"]), spec.text_at(&["names", "kind"]))).collect();
    let warn = |resource: &Resource| {
        let (entry, ..) =
            changes(resource, StepKind::Namespace).last().filter(|_| !resource.id().namespace.is_empty())?;
        let name = resource.describe();
        let warning =
            fault!(at entry, WrongNamespace, "`namespace` is put on {name}, whose definition says `scope: Cluster`");
        let hint = "list it in a kustomization that has no `namespace`, or set `namespace` in a base beside it";
        Some(warning.in_resource(name).note_at(resource.pos(), "it is defined here").hint(hint))
    };
    // One of each kind says it all.
    resources
        .iter()
        .filter(|each| kinds.remove(&(each.id().borrow().group, &*each.id().kind)))
        .filter_map(warn)
        .collect()
}

pub fn of_subjects(objects: &[&Resource], warnings: &mut Vec<Fault>) {
    let accounts = || objects.iter().filter(|each| each.id().is_core("ServiceAccount"));
    let present: FxHashSet<_> = accounts().map(|each| (&*each.id().name, &*each.id().namespace)).collect();
    let was_placed = |each: &&&Resource| changes(each, StepKind::Namespace).next().is_some();
    let moved: FxHashMap<&str, &Resource> =
        accounts().filter(was_placed).map(|each| (each.original_id().name, *each)).collect();
    let own_namespaces: FxHashSet<&str> =
        objects.iter().flat_map(|each| each.all_ids()).map(|id| id.namespace).collect();
    for binding in objects.iter().filter(|each| each.id().kind.ends_with("RoleBinding")) {
        let (name, subjects) = (binding.describe(), items(binding.root(), &["subjects"]));
        let granted: FxHashSet<_> =
            subjects.iter().map(|it| (it.text_at(&["name"]), it.text_at(&["namespace"]))).collect();
        for subject in subjects.iter().filter(|subject| subject.text_at(&["kind"]) == "ServiceAccount") {
            let Some((own, place)) = subject.get("name").zip(subject.get("namespace")) else { continue };
            let Some(account) = moved.get(own.text()).filter(|_| !place.text().contains('$') && !place.is_null())
            else {
                continue;
            };
            let id = account.id();
            if !present.contains(&(own.text(), place.text())) && !granted.contains(&(&*id.name, &*id.namespace)) {
                let problem = format!(
                    "{name} binds `{}` in `{}`, but the build moves that account to another namespace",
                    own.shown(),
                    place.shown()
                );
                let warning = fault!(at place.pos, StaleReference, "{problem}")
                    .in_resource(&name)
                    .note_at(account.pos(), "it is defined here");
                warnings
                    .push(warning.hint(
                        "kustomize moves a subject only if its `namespace` is the account's own, or is left out",
                    ));
            }
        }
        let Some((entry, before, after)) = changes(binding, StepKind::Namespace).next() else { continue };
        for (old, new) in items(before, &["subjects"]).iter().zip(items(after, &["subjects"])) {
            let is_foreign = |it: &&Node| {
                !["", "default", "system", namespace(before), new.text_at(&["namespace"])].contains(&it.text())
                    && !own_namespaces.contains(it.text())
            };
            if let Some(place) = old.get("namespace").filter(is_foreign).filter(|it| !it.text().contains('$')) {
                let problem =
                    format!("`namespace` makes {name} bind its own `default` account, not that of `{}`", place.shown());
                let hint = "use a NamespaceTransformer with `setRoleBindingSubjects: none`, or name another account";
                warnings.push(
                    fault!(at place.pos, BroadMatch, "{problem}")
                        .in_resource(&name)
                        .note_at(entry, "it is set here")
                        .hint(hint),
                );
            }
        }
    }
}
