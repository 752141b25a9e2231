//! Changing a kustomization, and making one.

use base::Result;

use super::output::{Earlier, FileChange};
use crate::host::{DiskPath, Files, Outcome, Resolved};
use crate::kustomize::build::Builder;
use crate::kustomize::edit::{self, Edited, Editor, Writing};
use crate::kustomize::{Options, Services};
use crate::secrets::SecretMode;

pub struct Edit<'a> {
    pub writing: Writing,
    pub change: &'a dyn Fn(&mut Editor) -> Result<()>,
    /// The change should not alter the output, so it is built before and after, with a warning if it does.
    pub compares_builds: bool,
}

/// Changes the kustomization in the working folder.
pub fn edit(services: &Services, files: &dyn Files, request: &Edit) -> Outcome<Vec<FileChange>> {
    with_builder(services, files, |builder| {
        let edited =
            builder.in_folder(&files.working_folder(), |it| edit::edit(it, request.writing, request.change))?;
        if request.compares_builds && !edited.is_empty() {
            compare_builds(builder, &edited);
        }
        Ok(edited)
    })
}

/// Makes a kustomization in the working folder.
pub fn create(
    services: &Services,
    files: &dyn Files,
    fill: &dyn Fn(&mut Editor) -> Result<()>,
) -> Outcome<Vec<FileChange>> {
    with_builder(services, files, |builder| {
        Ok(vec![builder.in_folder(&files.working_folder(), |loader| edit::create(loader, fill))?])
    })
}

/// An edit needs no key.
fn with_builder(
    services: &Services,
    files: &dyn Files,
    work: impl FnOnce(&Builder) -> Result<Vec<Edited>>,
) -> Outcome<Vec<FileChange>> {
    let run = services.start_run(files);
    let builder = Builder::new(&run, services, Options { secrets: SecretMode::Keep, ..Options::default() });
    let change = |Edited { path, earlier, content }| FileChange::File {
        path,
        content: content.into(),
        is_private: false,
        earlier: earlier.map_or(Earlier::Nothing, |earlier| Earlier::Content(earlier.into())),
    };
    run.conclude(work(&builder).map(|edited| edited.into_iter().map(change).collect()), false)
}

fn compare_builds(builder: &Builder, edited: &[Edited]) {
    let output = |files: &dyn Files| {
        let run = builder.services.start_run(files);
        Builder::new(&run, builder.services, builder.options.clone()).build(&files.working_folder())?.yaml(&run)
    };
    let files = builder.run.files;
    let warning = match (output(files), output(&EditedFiles { files, edited })) {
        (Ok(before), Ok(after)) if before == after => return,
        (Ok(_), Ok(_)) => fault!(OutputDiffers, "the kustomization now builds to another output"),
        (Ok(_), Err(fault)) => fault!(OutputDiffers, "the kustomization no longer builds").note(&*fault.message),
        (Err(fault), _) => fault!(NotCompared, "the output was not compared, as the build fails").note(&*fault.message),
    };
    builder.run.warn(warning.hint("`overseal diff --base HEAD` shows what has changed"));
}

/// The files as they will be once the edit is written.
struct EditedFiles<'a> {
    files: &'a dyn Files,
    edited: &'a [Edited],
}

impl Files for EditedFiles<'_> {
    fn resolve(&self, path: &str) -> Result<Option<Resolved>> {
        self.files.resolve(path)
    }

    fn read(&self, path: &str) -> Result<Vec<u8>> {
        let edited = self.edited.iter().find(|file| file.path == path);
        edited.map_or_else(|| self.files.read(path), |file| Ok(file.content.clone()))
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        self.files.list(folder)
    }

    fn label(&self, path: &str) -> String {
        self.files.label(path)
    }

    fn working_folder(&self) -> String {
        self.files.working_folder()
    }

    fn on_disk(&self, folder: &str) -> Option<DiskPath> {
        self.files.on_disk(folder)
    }
}
