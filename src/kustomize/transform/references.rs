//! Makes fields that name another resource follow it through renames and moves.

use base::{Pos, Result};
use ecow::EcoString;
use rustc_hash::{FxHashMap, FxHashSet};
use yaml::{Node, Tag};

use super::update_each;
use crate::host::Run;
use crate::kustomize::config::NameReference;
use crate::model::field::{self, FieldSpec, Gvk, SpecTree};
use crate::model::resource::{CLUSTER_SCOPE, Id, IdRef, Lineage, Resource, ResourceSet, StepKind};

pub fn apply(run: &Run, set: &mut ResourceSet, references: &[NameReference]) -> Result<()> {
    let renamed: Vec<Resource> =
        set.iter().filter(|resource| resource.former_ids().next().is_some()).cloned().collect();
    let index = Index::new(&renamed, set);
    let type_of = |each: &Resource| (each.id().api_version.clone(), EcoString::from(each.original_id().kind));
    let mut fields_by_type = FxHashMap::default();
    for resource in set.iter() {
        fields_by_type.entry(type_of(resource)).or_insert_with(|| Fields::of(resource.original_id(), references));
    }
    update_each(run, set, |resource| {
        let Fields { specs, tree } = &fields_by_type[&type_of(resource)];
        if specs.is_empty() {
            return Ok(());
        }
        // A wrong namespace is a fault even where no reference is due.
        let subject_namespaces = subject_namespaces(resource)?;
        let mut is_due = vec![false; specs.len()];
        if !tree
            .visit_scalars(resource.root(), &mut |number, name| is_due[number] |= index.has_former_name(name.text()))
        {
            is_due.fill(true);
        } else if !is_due.contains(&true) {
            return Ok(());
        }
        let referrer = Referrer { id: resource.id().clone(), lineage: resource.lineage.clone(), subject_namespaces };
        resource.edit(StepKind::NameReference.at(resource.pos()), |root| {
            specs.iter().zip(&is_due).filter(|(_, is_due)| **is_due).try_for_each(|((target, spec), _)| {
                let role = spec.path.ends_with("roleRef/name").then(|| role_type(root)).flatten();
                let resolver = Resolver { index: &index, referrer: &referrer, target, role };
                if !spec.affects(root, &mut |field| !field.is_scalar() || index.has_former_name(field.text())) {
                    return Ok(());
                }
                spec.write(root, None, &mut |field| resolver.update(field, true))
            })
        })
    })
}

/// The fields of one type that may name a resource, each with the type that it names.
struct Fields<'a> {
    specs: Vec<(&'a Gvk, &'a FieldSpec)>,
    tree: SpecTree<'a>,
}

impl<'a> Fields<'a> {
    fn of(referrer: IdRef, references: &'a [NameReference]) -> Fields<'a> {
        let all = references.iter().flat_map(|each| each.referrers.iter().map(move |spec| (&each.target, spec)));
        let specs: Vec<_> = all.filter(|(_, spec)| referrer.is_of(&spec.gvk)).collect();
        Fields { tree: SpecTree::new(specs.iter().map(|(_, spec)| *spec)), specs }
    }
}

/// The group and kind that a binding's `roleRef` states.
fn role_type(root: &Node) -> Option<Gvk> {
    let part = |key| root.at(&["roleRef", key]).map(Node::shared_text);
    Some(Gvk { group: part("apiGroup")?, kind: part("kind")?, ..Gvk::default() })
}

struct Index<'a> {
    renamed: &'a [Resource],
    /// Places in `renamed`, by former name.
    by_name: FxHashMap<&'a str, Vec<usize>>,
    /// The same by former name and present effective namespace.
    by_name_and_namespace: FxHashMap<(&'a str, &'a str), Vec<usize>>,
    /// For each namespace that resources started in, the namespaces (as written) that they are in now.
    moves: FxHashMap<EcoString, FxHashSet<EcoString>>,
}

impl<'a> Index<'a> {
    fn new(renamed: &'a [Resource], set: &ResourceSet) -> Index<'a> {
        let mut index =
            Index { renamed, by_name: <_>::default(), by_name_and_namespace: <_>::default(), moves: <_>::default() };
        for (place, resource) in renamed.iter().enumerate() {
            let namespace = resource.id().borrow().effective_namespace();
            for name in resource.lineage.former_names().map(EcoString::as_str) {
                let lists = [
                    index.by_name.entry(name).or_default(),
                    index.by_name_and_namespace.entry((name, namespace)).or_default(),
                ];
                lists.into_iter().filter(|list| list.last() != Some(&place)).for_each(|list| list.push(place));
            }
        }
        for resource in set.iter().filter(|resource| !resource.id().is_cluster_scoped) {
            let start = resource.original_id().effective_namespace();
            index.moves.entry(start.into()).or_default().insert(resource.id().namespace.clone());
        }
        index
    }

    fn has_former_name(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    /// The resources once called `name` that `referrer` can see, in order.
    fn visible(&self, name: &str, referrer: &Referrer) -> Vec<&'a Resource> {
        let own = referrer.id.borrow().effective_namespace();
        let mut places: Vec<usize> = Vec::new();
        if referrer.id.is_cluster_scoped {
            places.extend(self.by_name.get(name).into_iter().flatten());
        } else {
            let within = |namespace| self.by_name_and_namespace.get(&(name, namespace)).into_iter().flatten();
            places.extend(within(own).chain(within(CLUSTER_SCOPE)));
            for written in &referrer.subject_namespaces {
                let is_account = |place: &&usize| {
                    let id = self.renamed[**place].id();
                    id.kind == "ServiceAccount" && id.namespace == *written
                };
                places.extend(within(if written.is_empty() { "default" } else { written }).filter(is_account));
            }
            base::sort_by(&mut places, Ord::cmp);
            places.dedup();
        }
        places.into_iter().map(|place| &self.renamed[place]).collect()
    }

    /// Whether `referrer` can see any resource, of any kind, that started in `namespace`.
    fn sees_one_from(&self, namespace: &str, referrer: &Referrer) -> bool {
        let own = referrer.id.borrow().effective_namespace();
        self.moves.get(namespace).is_some_and(|now| {
            referrer.id.is_cluster_scoped
                || now.contains(own)
                || (own == "default" && now.contains(""))
                || referrer.subject_namespaces.iter().any(|written| now.contains(written))
        })
    }
}

struct Referrer {
    id: Id,
    lineage: Lineage,
    /// A RoleBinding also sees the namespaces of the service accounts that it lists.
    subject_namespaces: Vec<EcoString>,
}

fn subject_namespaces(resource: &Resource) -> Result<Vec<EcoString>> {
    if resource.id().kind != "RoleBinding" {
        return Ok(Vec::new());
    }
    let subjects = resource.root().get("subjects").map_or(&[][..], Node::items);
    let accounts = subjects.iter().filter(|each| each.text_at(&["kind"]) == "ServiceAccount");
    let mut namespaces = Vec::new();
    for namespace in accounts.filter_map(|account| account.get("namespace")) {
        if namespace.resolved_tag() != Tag::Str {
            let fault = fault!(at namespace.pos, WrongType, "a subject's namespace must be a string");
            return Err(fault.in_resource(resource.describe()).hint("name the namespace, or remove the field"));
        }
        namespaces.push(namespace.shared_text());
    }
    Ok(namespaces)
}

struct Resolver<'a> {
    index: &'a Index<'a>,
    referrer: &'a Referrer,
    target: &'a Gvk,
    role: Option<Gvk>,
}

impl<'a> Resolver<'a> {
    /// A field holds a name, a map with a name and a namespace, or a list of either.
    fn update(&self, field: &mut Node, may_be_list: bool) -> Result<()> {
        if let Some(items) = field.items_mut().filter(|_| may_be_list) {
            return items.make_mut().iter_mut().try_for_each(|item| self.update(item, false));
        } else if field.is_null() {
            return Ok(());
        } else if field.is_scalar() {
            if let Some(found) = self.choose(field, self.candidates(field.text()), false)? {
                follow(field, found, "name");
            }
            return Ok(());
        }
        let Some(name) = field.get("name") else {
            bail!(at field.pos, BadReference, "expected a name, or a map with `name`, that refers to a {}", self.target.kind);
        };
        let mut candidates = self.candidates(name.text());
        if let Some(namespace) = field.get("namespace").map(Node::text) {
            let by_origin = self.index.sees_one_from(namespace, self.referrer);
            let id_of = |each: &'a Resource| if by_origin { each.original_id() } else { each.id().borrow() };
            candidates.retain(|each| id_of(each).effective_namespace() == namespace);
        }
        if let Some(found) = self.choose(name, candidates, true)? {
            for key in
                ["name", "namespace"].into_iter().filter(|key| !found.root().text_at(&["metadata", key]).is_empty())
            {
                match field.get_mut(key) {
                    Some(slot) => follow(slot, found, key),
                    None => {
                        field::set_field(field, key, Node::string(found.id().namespace.clone(), origin_of(found, key)))
                    }
                }
            }
        }
        Ok(())
    }

    fn candidates(&self, name: &str) -> Vec<&'a Resource> {
        let was = |resource: &Resource, filter: &Gvk| resource.former_ids().any(|id: IdRef| id.is_of(filter));
        let mut found = self.index.visible(name, self.referrer);
        found.retain(|each| was(each, self.target) && self.role.as_ref().is_none_or(|role| was(each, role)));
        found
    }

    /// Of several candidates, the one that went through the same prefixes and suffixes as the referrer.
    fn choose(&self, name: &Node, mut found: Vec<&'a Resource>, sets_namespace: bool) -> Result<Option<&'a Resource>> {
        for none_fits_any in [true, false] {
            if found.len() > 1 {
                let ours = &self.referrer.lineage;
                found.retain(|each| {
                    end_alike(&each.lineage.prefixes, &ours.prefixes, none_fits_any)
                        && end_alike(&each.lineage.suffixes, &ours.suffixes, none_fits_any)
                });
            }
        }
        let Some(&first) = found.first() else { return Ok(None) };
        let differs = |other: &&&Resource| {
            other.id().name != first.id().name || (sets_namespace && other.id().namespace != first.id().namespace)
        };
        let Some(second) = found.iter().find(differs) else { return Ok(Some(first)) };
        let fault =
            fault!(at name.pos, AmbiguousReference, "`{}` could refer to {} resources", name.shown(), found.len());
        let fault = [first, second]
            .iter()
            .fold(fault, |fault, each| fault.note_at(each.pos(), format!("one is now {}", each.describe())));
        Err(fault.hint("write the final name of the one that you mean, with its prefix or suffix"))
    }
}

fn end_alike(a: &[EcoString], b: &[EcoString], none_fits_any: bool) -> bool {
    if a.is_empty() || b.is_empty() { none_fits_any || a.len() == b.len() } else { a.ends_with(b) || b.ends_with(a) }
}

fn origin_of(referent: &Resource, key: &str) -> Pos {
    referent.root().at(&["metadata", key]).map_or(referent.pos(), |value| value.pos)
}

/// Copies the referent's name or namespace into `slot`.
fn follow(slot: &mut Node, referent: &Resource, key: &str) {
    let text = if key == "name" { &referent.id().name } else { &referent.id().namespace };
    if slot.text() != *text {
        field::overwrite(slot, field::untyped(text.clone(), origin_of(referent, key)).with_secrecy(slot.secrecy));
    }
}
