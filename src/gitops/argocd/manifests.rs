//! Manifests as Argo CD reads them, which is as kubectl does: YAML 1.1 that is turned into JSON.

use base::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use yaml::{Dialect, Node, Style, Tag, Value};

use super::GROUP;
use crate::host::Run;
use crate::kustomize::build::{Assembled, Builder};
use crate::kustomize::load::Loader;
use crate::model::resource::{Resource, StepKind};

/// Starts the name that a resource without one has during the build. No real name can.
const UNNAMED: &str = "(unnamed) ";

/// The resources in the documents of a directory or of a chart's output.
pub fn assemble(builder: &Builder, loader: &Loader, documents: &[Node]) -> Result<Assembled> {
    let mut objects = Vec::with_capacity(documents.len());
    for document in documents.iter().filter(|document| !document.is_null()) {
        let document = through_json(document)?;
        match items(&document) {
            Some(items) => objects.extend_from_slice(items),
            None => objects.push(document),
        }
    }
    let resources = objects.into_iter().enumerate().map(|(index, object)| resource(loader.run, index, object));
    let mut assembled = builder.assemble_manifests(loader, resources.collect::<Result<_>>()?)?;
    for resource in assembled.unfinished.resources.iter_mut().filter(|it| it.id().name.starts_with(UNNAMED)) {
        resource.edit(StepKind::Output.at(resource.pos()), |root| {
            root.get_mut("metadata").and_then(|metadata| metadata.remove("name"));
            Ok(())
        })?;
    }
    Ok(assembled)
}

/// A block scalar keeps its style, by which a fault in an Application's `values` or `patch` finds its line.
pub fn through_json(document: &Node) -> Result<Node> {
    let mut converted = yaml::through_json(document, Dialect::Yaml11)?;
    if document.text_at(&["apiVersion"]).starts_with(GROUP) {
        let mut blocks = FxHashSet::default();
        document.for_each_scalar(&mut |scalar| blocks.extend((scalar.style() == Style::Literal).then_some(scalar.pos)));
        converted.for_each_scalar_mut(&mut |scalar| {
            if blocks.contains(&scalar.pos)
                && let Value::Scalar { style, .. } = scalar.value_mut()
            {
                *style = Style::Literal;
            }
        });
    }
    Ok(converted)
}

/// kustomize unpacks only the kinds that end in `List`.
pub fn unpack_lists(resources: &mut Vec<Resource>) -> Result<()> {
    for resource in std::mem::take(resources) {
        match items(resource.root()) {
            Some(items) => resources.extend(items.iter().cloned().map(Resource::new).collect::<Result<Vec<_>>>()?),
            None => resources.push(resource),
        }
    }
    Ok(())
}

/// What takes the place of an object that is a list. Its kind does not matter.
fn items(object: &Node) -> Option<&[Node]> {
    let items = object.get("items")?;
    let is_empty_list = items.is_null() && object.get("spec").is_none() && object.get("status").is_none();
    (items.is_seq() || is_empty_list).then(|| items.items())
}

fn resource(run: &Run, index: usize, mut object: Node) -> Result<Resource> {
    let pos = object.pos;
    if !object.is_map() {
        bail!(at pos, NotAResource, "expected a resource, which is a map, but found {}", object.shape());
    }
    let is_definition = object.text_at(&["kind"]) == "CustomResourceDefinition";
    let has_kind = !object.text_at(&["kind"]).is_empty();
    let metadata = object.get_or_insert("metadata", || Node::empty_map(pos));
    // Argo CD adds its tracking annotation to all but these, and reads the others for that.
    if !is_definition {
        check_annotations(metadata)?;
    }
    // A hook often leaves its name to the API server, but a build tells resources apart by name.
    if metadata.text_at(&["name"]).is_empty() {
        if has_kind && metadata.text_at(&["generateName"]).is_empty() {
            run.warn(fault!(at pos, MissingName, "this object has no `metadata.name`, so Argo CD cannot sync it"));
        }
        metadata.set("name", Node::string(format!("{UNNAMED}{index}"), pos));
    }
    Resource::new(object)
}

fn check_annotations(metadata: &mut Node) -> Result<()> {
    let Some(annotations) = metadata.get("annotations") else { return Ok(()) };
    if !annotations.is_map() && !annotations.is_null() {
        bail!(at annotations.pos, WrongType, "`annotations` must be a map, but is {}", annotations.shape());
    } else if let Some(entry) = annotations.entries().iter().find(|entry| entry.value.resolved_tag() != Tag::Str) {
        let fault = fault!(at entry.value.pos, WrongType, "the annotation `{}` is not a string", entry.key.shown());
        return Err(fault.note("Argo CD refuses the whole source for it").hint("put the value in quotes"));
    } else if annotations.entries().is_empty() {
        metadata.remove("annotations");
    }
    Ok(())
}

/// Of the resources with one group, kind, namespace and name, keeps the last. `namespace` is the destination's.
pub fn drop_repetitions(run: &Run, parts: &mut [Assembled], namespace: &str) {
    let all: Vec<&Resource> = parts.iter().flat_map(|part| &part.unfinished.resources).collect();
    let mut latest = FxHashMap::default();
    let mut is_kept = vec![true; all.len()];
    for (index, resource) in all.iter().enumerate().filter(|(_, resource)| !resource.id().name.is_empty()) {
        let id = resource.id().borrow();
        let namespace = if id.is_cluster_scoped || id.namespace.is_empty() { namespace } else { id.namespace };
        if let Some(earlier) = latest.insert((id.group, id.kind, namespace, id.name), index) {
            is_kept[earlier] = false;
            let warning =
                fault!(at resource.pos(), RepeatedResource, "{} replaces an earlier one", resource.describe());
            run.warn(warning.note_at(all[earlier].pos(), "this one is dropped"));
        }
    }
    let mut is_kept = is_kept.into_iter();
    for part in parts {
        part.unfinished.resources.retain(|_| is_kept.next() == Some(true));
    }
}
