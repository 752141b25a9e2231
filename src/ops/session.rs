//! A series of `render` or `explain` calls on files that are being edited.

use std::sync::Arc;

use crate::host::{Files, Observations, ObservedFiles, Run, RunState};
use crate::kustomize::build::Builder;
use crate::kustomize::{Options, Services};
use crate::sops::Keys;
use crate::{gitops, helm};

/// A run never lets go of a text, so a session that has read this much starts again.
const MAX_TEXT_BYTES: usize = 48 << 20;

/// Each call renders only the units that the changes since the last one reach.
///
/// All calls must have the same options and keys, and services that fetch nothing.
#[derive(Default)]
pub struct Session {
    state: RunState,
    observations: Observations,
    /// The run's secret marks refer to the files that these have opened.
    keys: Option<Arc<Keys>>,
}

impl Session {
    pub fn perform<T>(
        &mut self,
        services: &Services,
        files: &dyn Files,
        options: Options,
        work: impl FnOnce(&Builder) -> T,
    ) -> T {
        let changed = self.observations.take_changed(files);
        let keys = self.keys.get_or_insert_with(|| services.keys.clone()).clone();
        let services = Services { keys, ..services.clone() };
        let files = ObservedFiles { files, observations: &self.observations };
        let run = Run::resume(&*services.host, &files, &self.state);
        gitops::note_changes(&run, changed);
        let result = work(&Builder::new(&run, &services, options));
        helm::forget_charts(&run);
        if run.sources.size() > MAX_TEXT_BYTES {
            *self = Session::default();
        }
        result
    }
}
