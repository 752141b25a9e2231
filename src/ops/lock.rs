//! `lock` and `vendor`: obtains every remote source that a folder's clusters and overlays need.

use base::{Code, Result, path};
use serde::Deserialize;

use super::render::conclude;
use crate::gitops::{self, RenderedCluster, Repository, Selection, State};
use crate::host::{Diagnostic, FileKind, Files, Outcome, Run, Severity};
use crate::kustomize::build::Builder;
use crate::kustomize::config::KUSTOMIZATION_FILE_NAMES;
use crate::kustomize::{Options, Services};
use crate::remote::{LockFile, lock};
use crate::secrets::SecretMode;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Lock {
    /// The folder that gets the lock file.
    pub folder: String,
    /// Below `folder`: overlays, or files with units. They take the place of what would be found.
    pub paths: Vec<String>,
    #[serde(flatten)]
    pub selection: Selection,
    pub goal: LockGoal,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LockGoal {
    /// Each ref is resolved afresh.
    #[default]
    Lock,
    /// What is pinned stays so.
    Vendor,
    /// Nothing is to be written.
    Check,
}

/// After a success, `services.remotes` holds the trees to pin.
pub fn lock(services: &Services, files: &dyn Files, options: Options, request: &Lock) -> Outcome<()> {
    let run = services.start_run(files);
    let (builder, mut told) = (Builder::new(&run, services, options), Vec::new());
    let result = obtain_all(&builder, request, &mut told);
    let (has_failed, diagnostics) = conclude(&builder, told, result);
    Outcome { value: (!has_failed).then_some(()), diagnostics }
}

fn obtain_all(builder: &Builder, request: &Lock, told: &mut Vec<Diagnostic>) -> Result<()> {
    let (run, selection) = (builder.run, &request.selection);
    let kind_of = |path: &str| Ok(run.files.resolve(path)?.map(|found| found.kind));
    let folder = run.files.absolute(&request.folder);
    if kind_of(&folder)? != Some(FileKind::Folder) {
        bail!(FileNotFound, "DIR must be a folder on this machine, because the lock file is written into it");
    } else if !selection.names.is_empty() {
        bail!(BadFlag, "a lock file covers all units, so `--name` cannot be used");
    }
    let current = LockFile::find(run, &builder.services.remotes, &folder)?;
    refuse_newer_formats(run, &current)?;
    match request.goal {
        LockGoal::Lock => builder.services.remotes.impose(LockFile::default()),
        LockGoal::Vendor => builder.services.remotes.impose(current),
        LockGoal::Check => {}
    }

    // A unit's variables and values need something in place of each secret.
    let secrets =
        if builder.options.secrets == SecretMode::Keep { SecretMode::Redact } else { builder.options.secrets };
    let of_units = builder.with_options(Options { secrets, ..builder.options.clone() });
    let mut is_covered = !selection.clusters.is_empty();
    if request.paths.is_empty() || is_covered {
        let repository = Repository::open(run, std::slice::from_ref(&folder), selection)?;
        let has_own =
            KUSTOMIZATION_FILE_NAMES.iter().any(|name| matches!(kind_of(&path::join(&folder, name)), Ok(Some(_))));
        for cluster in &repository.clusters {
            let rendered = gitops::render(&of_units, &repository, cluster, None)?;
            is_covered |= !has_own || repository.folders_used_by(&rendered).contains(&folder);
            told.extend(faults(run, &rendered, repository.allow_missing, selection.allow_missing));
        }
    }
    if request.paths.is_empty() && !is_covered {
        builder.build(&folder)?;
    }
    let mut listed = Vec::new();
    for path in request.paths.iter().map(|path| path::join(&folder, path)) {
        match kind_of(&path)? {
            Some(FileKind::File) => listed.push(path),
            _ => _ = builder.build(&path)?,
        }
    }
    if !listed.is_empty() {
        let rendered = gitops::render_files(&of_units, &Repository::without_clusters(run, selection), &listed)?;
        told.extend(faults(run, &rendered, selection.allow_missing, selection.allow_missing));
    }
    Ok(())
}

/// A fetch that fails would cost the lock file a pin, so it passes only if the user has said so.
fn faults(run: &Run, cluster: &RenderedCluster, allows_undefined: bool, allows_unfetched: bool) -> Vec<Diagnostic> {
    let of_unit = |unit: &gitops::RenderedUnit| {
        let fault = unit.fault()?;
        let passes = match unit.state {
            State::Missing if matches!(fault.code, Code::SourceNotFound | Code::Unsupported) => allows_undefined,
            State::Missing => allows_unfetched,
            state => state != State::Failed,
        };
        let fault = fault.clone().note(format!("what {} would fetch may not be pinned", unit.unit.id));
        Some(run.diagnostic(&fault, if passes { Severity::Warning } else { Severity::Error }))
    };
    cluster.units.iter().filter_map(of_unit).collect()
}

/// A malformed lock file may be written again, but not one that a newer version wrote.
fn refuse_newer_formats(run: &Run, lock_file: &LockFile) -> Result<()> {
    match lock_file.lock_path().map(|path| lock::read(run, path)) {
        Some(Err(fault)) if fault.code == Code::LockVersion => Err(fault),
        _ => lock_file.vendored_folder(run).map(drop),
    }
}
