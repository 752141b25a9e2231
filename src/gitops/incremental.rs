//! Renders a cluster again in a run that has been resumed after some files changed.

use std::sync::Arc;

use base::Result;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use yaml::Node;

use super::{Cluster, Earlier, RenderedCluster, RenderedUnit, Repository};
use crate::host::Run;
use crate::kustomize::build::Builder;
use crate::secrets::SecretMode;

/// Empty in a run that will not be resumed.
#[derive(Default)]
struct Memory(Mutex<Option<Renders>>);

#[derive(Default)]
struct Renders {
    /// The paths that have changed since the `earlier` renders.
    changed: Arc<FxHashSet<String>>,
    earlier: Vec<(SecretMode, RenderedCluster)>,
    current: Vec<(SecretMode, RenderedCluster)>,
}

/// From now on the run remembers its clusters. Those rendered since the last call are outdated where they read `changed`.
#[cfg_attr(not(feature = "wasm"), allow(dead_code, reason = "only npm resumes a run"))]
pub fn note_changes(run: &Run, changed: FxHashSet<String>) {
    let memory = run.cache::<Memory>();
    let mut renders = memory.0.lock();
    let earlier = renders.as_mut().map(|renders| std::mem::take(&mut renders.current)).unwrap_or_default();
    *renders = Some(Renders { changed: Arc::new(changed), earlier, current: Vec::new() });
}

/// [`render`](super::render), which takes over the units that the run remembers and that no change has reached.
pub fn render_changed(builder: &Builder, repository: &Repository, cluster: &Cluster) -> Result<RenderedCluster> {
    let (memory, mode) = (builder.run.cache::<Memory>(), builder.options.secrets);
    let remembered = memory.0.lock().as_mut().and_then(|Renders { changed, earlier, .. }| {
        let at = earlier.iter().position(|(its_mode, it)| *its_mode == mode && it.cluster.entry == cluster.entry)?;
        Some((earlier.swap_remove(at).1, changed.clone()))
    });
    let rendered = match remembered {
        Some((mut earlier, changed)) => {
            let has_changed = &|path: &str| changed.contains(path);
            earlier.units.retain(|unit| changed.is_empty() || !has_outdated_places(builder.run, unit, has_changed));
            super::render(builder, repository, cluster, Some(Earlier { cluster: &earlier, has_changed }))?
        }
        None => super::render(builder, repository, cluster, None)?,
    };
    if let Some(renders) = &mut *memory.0.lock() {
        renders.current.push((mode, rendered.clone()));
    }
    Ok(rendered)
}

/// An object in an edited file may be the same and lie on other lines, which the unit's output would not show.
fn has_outdated_places(run: &Run, unit: &RenderedUnit, has_changed: &dyn Fn(&str) -> bool) -> bool {
    let mut is_outdated = false;
    let mut look = |scalar: &Node| {
        let source = || run.sources.locate(scalar.pos).map(|found| found.source);
        is_outdated = is_outdated || source().is_some_and(|source| source.path().is_some_and(has_changed));
    };
    unit.objects_read().chain([unit.unit.declaration()]).for_each(|object| object.for_each_scalar(&mut look));
    is_outdated
}
