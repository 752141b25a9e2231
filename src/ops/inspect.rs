//! `diff`, `explain` and `list`.

use base::Result;
use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::target;
use crate::gitops::Selection;
use crate::host::{Files, Outcome};
use crate::inspect::{self, Base, Explanation, Listing, Pair, Query};
use crate::kustomize::build::Builder;
use crate::kustomize::{Options, Services};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Diff {
    /// The folder below which `files` show the earlier version of each path. With it, `paths` are compared with
    /// their earlier versions; without it, `before` is compared with `after`.
    pub base: Option<String>,
    pub before: String,
    pub after: String,
    pub paths: Vec<String>,
    #[serde(flatten)]
    pub selection: Selection,
    pub show_secrets: bool,
    /// Does not fold the fields that only repeat a chart's version or a checksum.
    pub all: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Explain {
    /// The folder or git URL of a kustomization. It counts unless the selection names a cluster.
    pub path: String,
    #[serde(flatten)]
    pub selection: Selection,
    pub resource: Option<String>,
    pub field: Option<String>,
    pub show_secrets: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct List {
    pub paths: Vec<String>,
    #[serde(flatten)]
    pub selection: Selection,
}

/// The outcome has a value and errors too where some units failed and the others were compared.
pub fn diff(services: &Services, files: &dyn Files, options: Options, request: &Diff) -> Outcome<inspect::Diff> {
    let run = services.start_run(files);
    let builder = Builder::new(&run, services, options);
    let result = match &request.base {
        Some(base) => absolute_paths(files, &request.paths).and_then(|paths| {
            inspect::diff_with_base(&builder, Base(base), &paths, &request.selection, request.show_secrets)
        }),
        None => {
            let pair =
                Pair { before: Some(target(files, &request.before)), after: Some(target(files, &request.after)) };
            inspect::diff(&builder, &pair, request.show_secrets)
        }
    };
    let mut outcome = run.conclude(result, builder.options.strict);
    if let Some(diff) = &mut outcome.value {
        if request.all {
            diff.unfold();
        }
        // Many units may share a base, and so its warnings.
        let mut seen = FxHashSet::default();
        outcome.diagnostics.extend(diff.diagnostics.drain(..).filter(|each| seen.insert(each.to_string())));
        if builder.options.strict && outcome.diagnostics.iter().any(|each| each.fails_strict_mode()) {
            outcome.diagnostics.extend(run.conclude::<()>(Err(crate::host::strict_failure()), false).diagnostics);
        }
    }
    outcome
}

pub fn explain(services: &Services, files: &dyn Files, options: Options, request: &Explain) -> Outcome<Explanation> {
    explain_with(&Builder::new(&services.start_run(files), services, options), request)
}

pub fn explain_with(builder: &Builder, request: &Explain) -> Outcome<Explanation> {
    let run = builder.run;
    let Explain { resource, field, show_secrets, selection, .. } = request;
    let query = Query { resource: resource.clone(), field: field.clone(), show_secrets: *show_secrets };
    let result = match selection.clusters.is_empty() {
        true => inspect::explain(builder, &target(run.files, &request.path), &query),
        false => inspect::explain_in_cluster(builder, selection, &query),
    };
    run.conclude(result, builder.options.strict)
}

pub fn list(services: &Services, files: &dyn Files, options: Options, request: &List) -> Outcome<Listing> {
    let run = services.start_run(files);
    let builder = Builder::new(&run, services, options);
    let result =
        absolute_paths(files, &request.paths).and_then(|paths| inspect::list(&builder, &paths, &request.selection));
    run.conclude(result, false)
}

/// With links resolved. The working folder stands in where there are none.
fn absolute_paths(files: &dyn Files, written: &[String]) -> Result<Vec<String>> {
    let resolved = |path: String| Ok(files.resolve(&path)?.map_or(path, |found| found.path));
    let default = written.is_empty().then(|| files.working_folder());
    written.iter().map(|path| files.absolute(path)).chain(default).map(resolved).collect()
}
