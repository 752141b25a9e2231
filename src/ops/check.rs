//! `check`: the faults of a repository's clusters, overlays and encrypted files.

use serde::Deserialize;

use crate::gitops::Selection;
use crate::host::{Files, Outcome};
use crate::inspect::{self, CheckSettings, Report};
use crate::kustomize::build::Builder;
use crate::kustomize::{Options, Services};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Check {
    /// Folders to search, or single files. With none, it is the working folder.
    pub paths: Vec<String>,
    #[serde(flatten)]
    pub selection: Selection,
    /// Files and folders with CustomResourceDefinitions, beside those that are rendered.
    pub schemas: Vec<String>,
    /// Whether to look for what an API server would refuse, as is the default.
    pub validate: Option<bool>,
}

/// `progress` is called with the number of finished clusters and overlays, and the total.
///
/// What is found is in the report. The outcome has a diagnostic only if nothing could be checked.
pub fn check(
    services: &Services,
    files: &dyn Files,
    options: Options,
    request: &Check,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Outcome<Report> {
    let absolute = |paths: &[String]| paths.iter().map(|path| files.absolute(path)).collect();
    let settings = CheckSettings {
        paths: if request.paths.is_empty() { vec![files.working_folder()] } else { absolute(&request.paths) },
        selection: &request.selection,
        schemas: absolute(&request.schemas),
        validates: request.validate.unwrap_or(true),
        progress,
    };
    let run = services.start_run(files);
    let report = inspect::check(&Builder::new(&run, services, options), &settings);
    run.conclude(report, false)
}
