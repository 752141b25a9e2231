//! The source and the Kustomization that flux-operator makes from a FluxInstance's `sync`.

use std::sync::Arc;

use base::Result;
use yaml::{Node, printed};

use super::{BOOTSTRAP, KUSTOMIZE_GROUP, OPERATOR_GROUP, SOURCE_GROUP};
use crate::gitops::job::Job;
use crate::gitops::objects::{Object, Origin};
use crate::kustomize::Options;
use crate::kustomize::build::Builder;
use crate::model::resource::Resource;

/// They are followed, but are not part of any unit's output.
pub fn sync_objects(job: &Job, objects: &[Arc<Object>]) -> Result<Vec<Arc<Object>>> {
    let mut made = Vec::new();
    for instance in objects.iter().filter(|object| object.is(OPERATOR_GROUP, "FluxInstance")) {
        let root = instance.open(job.home())?;
        let Some(sync) = root.at(&["spec", "sync"]).filter(|sync| sync.is_map()) else { continue };
        let patches = root.at(&["spec", "kustomize", "patches"]).map_or(&[][..], Node::items);
        for document in documents(sync, if instance.namespace().is_empty() { BOOTSTRAP } else { instance.namespace() })
        {
            made.extend(patched(job, document, patches)?.map(|root| Arc::new(Object::new(root, "", Origin::Sync))));
        }
    }
    Ok(made)
}

fn documents(sync: &Node, namespace: &str) -> [Node; 2] {
    let pos = sync.pos;
    let text = |text: &str| Node::string(text, pos);
    let field = |key, default| {
        sync.get(key)
            .filter(|it| !sync.text_at(&[key]).is_empty() && it.is_scalar())
            .cloned()
            .unwrap_or_else(|| text(default))
    };
    let (name, kind) = (field("name", namespace), field("kind", "GitRepository"));
    let object = |group: &str, kind: Node, spec: Node| {
        let metadata = Node::map([("name", name.clone()), ("namespace", text(namespace))], pos);
        Node::map(
            [("apiVersion", text(&format!("{group}/v1"))), ("kind", kind), ("metadata", metadata), ("spec", spec)],
            pos,
        )
    };
    let reference = Node::map([(if kind.text() == "GitRepository" { "name" } else { "tag" }, field("ref", ""))], pos);
    let source = Node::map([("interval", field("interval", "1m")), ("url", field("url", "")), ("ref", reference)], pos);
    let source_ref = Node::map([("kind", kind.clone()), ("name", name.clone())], pos);
    let prune = Node::plain("true", pos);
    let spec = [("interval", text("10m")), ("path", field("path", "")), ("prune", prune), ("sourceRef", source_ref)];
    [object(SOURCE_GROUP, kind, source), object(KUSTOMIZE_GROUP, text("Kustomization"), Node::map(spec, pos))]
}

/// `None` if a patch deletes the document. Most patches are for Flux's controllers, which are not made here.
fn patched(job: &Job, document: Node, patches: &[Node]) -> Result<Option<Node>> {
    let names_this = |patch: &Node| {
        let written = printed::read_detached(patch.text_at(&["patch"])).unwrap_or_default();
        let identity = [&["kind"][..], &["metadata", "name"]];
        written.first().is_some_and(|root| identity.iter().all(|keys| root.text_at(keys) == document.text_at(keys)))
    };
    let own: Vec<Node> = patches.iter().filter(|it| it.get("target").is_some() || names_this(it)).cloned().collect();
    if own.is_empty() {
        return Ok(Some(document));
    }
    let pos = document.pos;
    let options = Options { as_flux: true, lint: false, ..job.shared.options.clone() };
    let builder = Builder::new(job.run, job.shared.services, options);
    let kustomization = Node::map([("patches", Node::seq(own, pos))], pos);
    let resources = builder.transform(&job.shared.cluster.entry, &kustomization, vec![Resource::new(document)?])?;
    Ok(resources.first().map(|resource| resource.root().clone()))
}
