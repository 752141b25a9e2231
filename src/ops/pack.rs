//! Making a kpt package of a tree.

use base::{Result, path};
use serde::Deserialize;

use super::{Earlier, FileChange};
use crate::function::pack::{self, Change, IgnoredByGit, Request, Runtime};
use crate::host::{FileKind, Files, Outcome, Run};
use crate::kustomize::{Options, Services};
use crate::secrets::SecretMode;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Pack {
    /// The folder that holds the overlays and their bases.
    pub path: String,
    /// The overlays to render, relative to that folder.
    pub overlays: Vec<String>,
    /// What the function is to do with SOPS files.
    pub secrets: Option<SecretMode>,
    pub exec: Option<String>,
    pub image: Option<String>,
    /// Fails if anything would change.
    pub check: bool,
}

pub fn pack(
    services: &Services,
    files: &dyn Files,
    options: Options,
    request: &Pack,
    ignored_by_git: &IgnoredByGit,
) -> Outcome<Vec<FileChange>> {
    let (run, strict) = (services.start_run(files), options.strict);
    run.conclude(plan(&run, services, options, request, ignored_by_git), strict)
}

fn plan(
    run: &Run,
    services: &Services,
    options: Options,
    request: &Pack,
    ignored_by_git: &IgnoredByGit,
) -> Result<Vec<FileChange>> {
    let Pack { path: folder, overlays: paths, secrets, exec, image, check } = request;
    let found = run.files.resolve(&run.files.absolute(folder))?.filter(|found| found.kind == FileKind::Folder);
    let root = &found.ok_or_else(|| fault!(NotAFolder, "there is no folder `{folder}`"))?.path;
    let runtime = exec.clone().map(Runtime::Exec).or(image.clone().map(Runtime::Image));
    let changes =
        pack::plan(run, services, &Request { root, paths, secrets: *secrets, runtime, options, ignored_by_git })?;
    if *check && !changes.is_empty() {
        let fault = fault!(PackStale, "the package `{folder}` is stale").hint("run `overseal pack`");
        let note = |change: &Change| format!("`{}` is missing or out of date", run.files.label(&change.file));
        return Err(changes.iter().map(note).fold(fault, |fault, note| fault.note(note)));
    }
    let mut writes = Vec::new();
    for Change { file, content } in changes {
        if run.files.resolve(path::parent(&file))?.is_none() {
            writes.push(FileChange::Folder { path: path::parent(&file).to_owned(), is_private: false });
        }
        writes.push(FileChange::File {
            path: file,
            content: content.into(),
            is_private: false,
            earlier: Earlier::Anything,
        });
    }
    Ok(writes)
}
