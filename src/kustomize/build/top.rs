//! The steps that run once, at the top of a build.

use base::{Pos, Result};
use yaml::{Entry, Node, Text};

use super::kustomization::Accumulator;
use crate::kustomize::config::{Kustomization, Pairs};
use crate::kustomize::load::Loader;
use crate::kustomize::transform::{fan_out, hash, labels, references, sort};
use crate::kustomize::{Reorder, VERSION as KUSTOMIZE_VERSION};
use crate::model::resource::{Resource, ResourceSet, StepKind, metadata};
use crate::secrets::{Unfinished, placeholder};

/// Annotations that tools use among themselves, and that never reach the output.
const TRANSIENT: [&str; 11] = [
    "config.k8s.io/id",
    "config.kubernetes.io/index",
    "config.kubernetes.io/path",
    "internal.config.kubernetes.io/allowKindChange",
    "internal.config.kubernetes.io/allowNameChange",
    "internal.config.kubernetes.io/annotations-migration-resource-id",
    "internal.config.kubernetes.io/id",
    "internal.config.kubernetes.io/index",
    "internal.config.kubernetes.io/path",
    "internal.config.kubernetes.io/refBy",
    "internal.config.kubernetes.io/seqindent",
];

/// Without a `top` kustomization the resources keep their order.
pub fn complete(loader: &Loader, built: Accumulator, top: Option<&Kustomization>) -> Result<Unfinished> {
    let mut set = finalize_names(loader, built)?;
    set.iter().try_for_each(Resource::check_identity)?;
    set.retain(|resource| {
        metadata::annotation(resource.root(), metadata::LOCAL_CONFIG).is_none_or(|value| value.text() == "false")
    });
    placeholder::resolve(loader.placeholders(), &mut set)?;
    set.check_unique()?;

    let wants = |option| top.is_some_and(|top| top.wants_metadata(option));
    if loader.options.managed_by_label || wants("managedByLabel") {
        add_managed_by_label(
            loader,
            &mut set,
            top.and_then(|top| top.build_metadata.first()).map_or(Pos::NONE, |entry| entry.pos),
        )?;
    }
    let mut resources = set.into_vec();
    if let Some(top) = top {
        put_in_order(loader, &mut resources, top)?;
    }
    let optional = [(metadata::ORIGIN, "originAnnotations"), (metadata::TRANSFORMATIONS, "transformerAnnotations")];
    let unwanted: Vec<&str> =
        optional.into_iter().filter(|(_, option)| !wants(option)).map(|(key, _)| key).chain(TRANSIENT).collect();
    loader.run.update_parallel(&mut resources, &|resource| tidy_annotations(resource, &unwanted))?;
    Ok(loader.unfinished(resources))
}

/// [`complete`], without what only kustomize does: no object is dropped or refused as a repetition, and no annotation
/// goes.
pub fn complete_manifests(loader: &Loader, built: Accumulator) -> Result<Unfinished> {
    let mut set = finalize_names(loader, built)?;
    placeholder::resolve(loader.placeholders(), &mut set)?;
    Ok(loader.unfinished(set.into_vec()))
}

fn finalize_names(loader: &Loader, built: Accumulator) -> Result<ResourceSet> {
    let Accumulator { resources: mut set, specs, vars, .. } = built;
    if !loader.options.as_flux {
        fan_out::apply(loader, &mut set)?;
    }
    hash::apply(loader.run, &mut set)?;
    references::apply(loader.run, &mut set, &specs.name_reference)?;
    loader.ignore_if_target_needs_key(vars.apply(loader.run, &mut set, &specs.var_reference))?;
    Ok(set)
}

fn add_managed_by_label(loader: &Loader, set: &mut ResourceSet, pos: Pos) -> Result<()> {
    let value = Text { text: format!("kustomize-{KUSTOMIZE_VERSION}").into(), pos, ..Text::default() };
    let mut pairs = Pairs::new();
    pairs.insert("app.kubernetes.io/managed-by".into(), value);
    labels::apply(loader.run, set, StepKind::BuildMetadata.at(pos), &pairs, &[labels::own_labels()])
}

fn put_in_order(loader: &Loader, resources: &mut [Resource], top: &Kustomization) -> Result<()> {
    match (&top.sort_options, loader.options.reorder) {
        (Some(options), flag) => {
            if flag.is_some() {
                loader.run.warn(fault!(at options.pos, IgnoredFlag, "`sortOptions` overrides `--reorder`"));
            }
            return sort::apply(resources, options);
        }
        (None, None | Some(Reorder::Legacy)) => sort::by_kind(resources, None),
        (None, Some(Reorder::None)) => {}
    }
    Ok(())
}

fn tidy_annotations(resource: &mut Resource, unwanted: &[&str]) -> Result<()> {
    let Some(annotations) = metadata::annotations(resource.root()) else { return Ok(()) };
    let is_unwanted = |entry: &Entry| unwanted.contains(&entry.key.text());
    let has_unwanted = annotations.entries().iter().any(is_unwanted);
    resource.edit(StepKind::Output.at(resource.pos()), |root| {
        if has_unwanted && let Some(entries) = root.at_mut(&["metadata", "annotations"]).and_then(Node::entries_mut) {
            entries.retain(|entry| !is_unwanted(entry));
        }
        metadata::make_textual(root, "annotations");
        Ok(())
    })
}
