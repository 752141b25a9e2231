//! `patches`, `patchesStrategicMerge` and `patchesJson6902`: reading them and finding their targets.

use base::{Context, Pos, Result, nearest};
use yaml::{Located, Node, Text};

use crate::host::inline_documents;
use crate::kustomize::config::{self, PatchOptions};
use crate::kustomize::lint;
use crate::kustomize::load::{Loader, Role};
use crate::model::field;
use crate::model::patch::{JsonPatch, Merger, discards_annotations};
use crate::model::resource::{
    Handle, Resource, ResourceSet, Selector, StepKind, Target, metadata, resources_from_documents,
};
use crate::model::schema::Schema;

enum Content {
    Merges(Vec<Resource>),
    Json(JsonPatch),
}

/// The field that lists a patch. Each has small rules of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Patches,
    StrategicMerge,
    Json6902,
}

pub struct Patch<'a> {
    form: Form,
    content: Content,
    target: Option<&'a Located<Target>>,
    options: PatchOptions,
    /// The path or the inline text.
    entry: Pos,
}

fn file_documents(loader: &Loader, path: &Text) -> Result<Vec<Node>> {
    loader.secrets().documents(loader.read(path, Role::Patch)?).via(path.pos)
}

impl<'a> Patch<'a> {
    /// An entry of `patches` or `patchesJson6902`.
    pub fn load(loader: &Loader, form: Form, entry: &'a Located<config::Patch>) -> Result<Patch<'a>> {
        let inline = if form == Form::Patches { entry.patch.trim() } else { &entry.patch };
        let (documents, pos) = match (entry.path.is_empty(), inline.is_empty()) {
            (false, true) => (file_documents(loader, &entry.path)?, entry.path.pos),
            (true, false) => (inline_documents(loader.run, &entry.patch, inline)?, entry.patch.pos),
            _ => bail!(at entry.pos, BadPatch, "a patch needs either `path` or its text inline, and not both"),
        };
        let content = match documents.first().filter(|first| first.is_seq() || form == Form::Json6902) {
            Some(first) if entry.target.is_none() && !field::is_empty(first) => {
                let fault = fault!(at first.pos, BadPatch, "a JSON patch needs a `target`");
                return Err(fault.hint("add `target` with the kind and name to patch").via(pos));
            }
            Some(first) => Content::Json(JsonPatch::new(first).via(pos)?),
            None => Content::Merges(resources_from_documents(documents).via(pos)?),
        };
        if form == Form::Json6902 && entry.target.as_ref().is_none_or(|target| target.name.is_empty()) {
            bail!(at entry.pos, BadPatch, "this patch needs a `target` with a `name`");
        } else if form == Form::Json6902 && !matches!(&content, Content::Json(operations) if !operations.is_empty()) {
            bail!(at pos, BadPatch, "this patch is empty");
        }
        Ok(Patch { form, content, target: entry.target.as_ref(), options: entry.options, entry: pos })
    }

    /// Entries of `patchesStrategicMerge`, each a path or a patch's text.
    pub fn load_strategic(loader: &Loader, entries: &[Text]) -> Result<Vec<Patch<'a>>> {
        let load = |entry: &Text| {
            let is_inline = entry.contains('\n') || entry.starts_with('{') || entry.trim().is_empty();
            let documents =
                if is_inline { inline_documents(loader.run, entry, entry) } else { file_documents(loader, entry) };
            let content = Content::Merges(resources_from_documents(documents?).via(entry.pos)?);
            Ok(Patch {
                form: Form::StrategicMerge,
                content,
                target: None,
                options: PatchOptions::default(),
                entry: entry.pos,
            })
        };
        let patches = loader.run.map_parallel(entries, load).into_iter().collect::<Result<Vec<_>>>()?;
        let is_empty = |patch: &Patch| matches!(&patch.content, Content::Merges(merges) if merges.is_empty());
        if patches.iter().all(is_empty) && !loader.lacks_files() {
            bail!(at entries.first().map_or(Pos::NONE, |entry| entry.pos), BadPatch, "these patches are all empty");
        }
        Ok(patches)
    }

    pub fn apply(&self, loader: &Loader, schema: &Schema, set: &mut ResourceSet) -> Result<()> {
        let merger = Merger { schema, sources: &loader.run.sources };
        match (&self.content, self.target) {
            (Content::Json(_), None) => Ok(()),
            (Content::Json(operations), Some(target)) => {
                let targets = select(loader, set, target)?;
                targets.into_iter().try_for_each(|each| {
                    loader.ignore_if_target_needs_key(
                        set.update(each, |resource| self.apply_json(loader, operations, resource)),
                    )
                })
            }
            (Content::Merges(merges), None) => merges.iter().try_for_each(|patch| {
                let target = own_target(set, patch, schema).via(self.entry);
                loader.ignore_if_target_needs_key(
                    target.and_then(|target| self.merge_into(loader, merger, set, &[target], patch)),
                )
            }),
            (Content::Merges(merges), Some(target)) => match &merges[..] {
                [] => Ok(()),
                [patch] => {
                    let targets = select(loader, set, target)?;
                    if loader.options.lints() {
                        lint::patch_target(loader.run, target, patch, targets.iter().map(|each| &set[*each]));
                    }
                    self.merge_into(loader, merger, set, &targets, patch)
                }
                [_, second, ..] => {
                    let fault = fault!(at second.pos(), BadPatch, "a patch with a `target` can have only one document");
                    Err(fault.hint("give each document an entry of its own, or remove `target`").via(self.entry))
                }
            },
        }
    }

    fn apply_json(&self, loader: &Loader, operations: &JsonPatch, resource: &mut Resource) -> Result<()> {
        if self.form == Form::Patches {
            resource.remember_id();
        }
        let before = loader.options.lints().then(|| resource.root().clone());
        resource.edit(StepKind::JsonPatch.at(self.entry), |root| {
            operations.apply(root)?;
            metadata::make_textual(root, "annotations");
            Ok(())
        })?;
        if let Some(before) = before {
            lint::json_patch(loader.run, operations.operations(), &before, resource);
        }
        resource.reserve_annotations();
        Ok(())
    }

    /// Whether kustomize first turns the patch's labels and annotations into text, even a `null`, and gives it the
    /// apiVersion of each target.
    fn is_rewritten(&self) -> bool {
        self.target.is_some() || self.form == Form::StrategicMerge
    }

    fn merge_into(
        &self,
        loader: &Loader,
        merger: Merger,
        set: &mut ResourceSet,
        targets: &[Handle],
        patch: &Resource,
    ) -> Result<()> {
        let is_rewritten = self.is_rewritten();
        let mut patch = patch.root().clone();
        if is_rewritten {
            metadata::make_textual(&mut patch, "labels");
            metadata::make_textual(&mut patch, "annotations");
        }
        for &target in targets {
            if is_rewritten {
                let own = set[target].root().get("apiVersion").cloned();
                patch.set("apiVersion", own.unwrap_or_else(|| Node::null(self.entry)));
            }
            let before = loader.options.lints().then(|| set[target].root().clone());
            if !set.update(target, |resource| self.merge(merger, resource, &patch))? {
                set.remove(target);
            } else if let Some(before) = before {
                lint::merge_patch(loader.run, merger.schema, &patch, &before, &set[target]);
            }
        }
        if is_rewritten { set.check_unique().via(self.entry) } else { Ok(()) }
    }

    /// Returns whether the resource still exists.
    fn merge(&self, merger: Merger, resource: &mut Resource, patch: &Node) -> Result<bool> {
        let PatchOptions { allow_name_change, allow_kind_change } = self.options;
        if allow_name_change || allow_kind_change {
            resource.remember_id();
        }
        let survives = resource.edit(StepKind::Patch.at(self.entry), |root| {
            let before = root.clone();
            if !merger.apply(root, patch)? {
                return Ok(false);
            }
            restore_identity(root, &before, self.options);
            // kustomize writes the target's apiVersion into it even where there is none.
            if self.is_rewritten() && root.get("apiVersion").is_none() {
                root.set("apiVersion", field::untyped("", self.entry));
            }
            Ok(true)
        })?;
        if discards_annotations(patch) {
            resource.lineage.forget();
        }
        Ok(survives)
    }
}

/// A merge patch names its target and does not rename it, unless its options say so.
fn restore_identity(root: &mut Node, before: &Node, options: PatchOptions) {
    let kept = |keys: &[&str]| before.at(keys).filter(|value| !value.is_null() && !value.text().is_empty()).cloned();
    if !options.allow_kind_change {
        metadata::set_or_remove(root, "kind", kept(&["kind"]));
    }
    let metadata = root.get_or_insert("metadata", || Node::empty_map(before.pos));
    if !options.allow_name_change {
        metadata::set_or_remove(metadata, "name", kept(&["metadata", "name"]));
    }
    metadata::set_or_remove(metadata, "namespace", kept(&["metadata", "namespace"]));
}

fn select(loader: &Loader, set: &mut ResourceSet, target: &Located<Target>) -> Result<Vec<Handle>> {
    let found = Selector::new(target)?.select_for_patch(set);
    if found.is_empty() && !loader.lacks_files() {
        let of_kind = set.iter().filter(|resource| target.kind.is_empty() || resource.id().kind == *target.kind);
        let near = nearest(&target.name, of_kind.filter_map(Resource::clear_name)).filter(|_| !target.name.is_empty());
        // A shared component often aims at resources that only some builds have, so this is not an error.
        let unused = fault!(at target.name.pos.or(target.pos), UnusedPatch, "this patch's target matches nothing");
        match near {
            Some(near) => loader.run.warn(unused.hint(format!("did you mean `{near}`?"))),
            None if loader.options.lints() => loader.run.warn(unused),
            None => {}
        }
    } else if loader.options.lints() {
        loader.run.note_match(target.name.pos.or(target.pos));
    }
    Ok(found)
}

/// The resource that has, or once had, the patch's own identity.
fn own_target(set: &mut ResourceSet, patch: &Resource, schema: &Schema) -> Result<Handle> {
    let mut wanted = patch.original_id();
    wanted.is_cluster_scoped = schema.is_cluster_scoped(&patch.id().api_version, wanted.kind);
    let pos = patch.root().at(&["metadata", "name"]).map_or(patch.pos(), |name| name.pos);
    match set.find_by_any_id(wanted)[..] {
        [target] => Ok(target),
        [] => {
            Err(set
                .explain_absence(fault!(at pos, TargetNotFound, "there is no {} to patch", patch.describe()), wanted))
        }
        ref several => Err(set.ambiguity(several, &format!("the patch for {}", patch.describe())).at(pos)),
    }
}
