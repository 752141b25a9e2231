//! A finished build, and its text.

use base::MAX_BUILD_BYTES;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use base::Result;

use super::trace_late;
use crate::host::Run;
use crate::kustomize::load::Layer;
use crate::model::resource::{IdRef, Resource};
use crate::secrets::Finished;

pub struct Output {
    pub resources: Finished,
    /// What was read to make them.
    pub layer: Arc<Layer>,
}

impl Output {
    /// Each resource's text, in order.
    pub fn documents(&self, run: &Run) -> Result<Vec<String>> {
        let size = AtomicUsize::new(0);
        let check = |size| match size > MAX_BUILD_BYTES {
            true => Err(fault!(Limit, "the output is larger than the limit of 1 GiB")),
            false => Ok(()),
        };
        let print = |resource: &Resource| {
            check(size.load(Ordering::Relaxed))?;
            let mut text = String::with_capacity(yaml::likely_size(resource.root()));
            yaml::write_canonical(resource.root(), &mut text)
                .map_err(|fault| trace_late(fault.in_resource(resource.describe()), run, &self.layer))?;
            // The limit counts lengths. An allocator may keep a block that is shrunk, so a roomy text is copied.
            if text.capacity() - text.len() > text.len() / 4 + (2 << 10) {
                text = text.as_str().to_owned();
            }
            check(size.fetch_add(text.len(), Ordering::Relaxed) + text.len()).map(|()| text)
        };
        run.map_parallel(&self.resources, print).into_iter().collect()
    }

    /// What `kustomize build` prints.
    pub fn yaml(&self, run: &Run) -> Result<String> {
        Ok(self.documents(run)?.join("---\n"))
    }

    /// The name that `kustomize build -o FOLDER` gives each resource's file, in order.
    pub fn file_names(&self) -> Vec<String> {
        let ids = || self.resources.iter().map(|resource| resource.id().borrow());
        let mut namespaces = ids().filter(|id| !id.is_cluster_scoped).map(|id| id.effective_namespace());
        let has_several = namespaces.next().is_some_and(|first| namespaces.any(|other| other != first));
        let name = |id: IdRef| {
            let namespace = if has_several && !id.is_cluster_scoped { id.effective_namespace() } else { "" };
            let parts: Vec<&str> = [namespace, id.group, id.version, id.kind, id.name]
                .into_iter()
                .filter(|part| !part.is_empty())
                .collect();
            // A slash in a name must not lead out of the folder.
            format!("{}.yaml", parts.join("_").to_lowercase().replace(['/', '\0'], "_"))
        };
        ids().map(name).collect()
    }
}
