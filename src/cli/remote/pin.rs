//! `overseal lock` and `overseal vendor`.

use base::{Code, Result, path};

use crate::cli::console::{Console, Outcome};
use crate::cli::flags::BuildFlags;
use crate::host::{FileKind, Run};
use crate::kustomize::build::Builder;
use crate::remote::LockFile;
use crate::remote::lock::{self, VENDOR_FOLDER};
use crate::secrets::SecretMode;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder that gets overseal.lock
    #[arg(default_value = ".")]
    dir: String,
    /// A kustomization below DIR to cover, in place of DIR's own; repeatable
    #[arg(long, value_name = "OVERLAY")]
    path: Vec<String>,
    #[command(flatten)]
    flags: BuildFlags,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Lock,
    Vendor,
}

impl Arguments {
    pub fn run(&self, console: &Console, goal: Goal) -> Outcome {
        let (machine, options) = self.flags.prepare(console, SecretMode::Keep)?;
        let run = machine.start_run();
        let (builder, folder) = (Builder::new(&run, &machine.services, options), machine.files.absolute(&self.dir));
        let only_checks =
            goal == Goal::Lock && machine.services.remotes.host().is_some_and(|host| host.policy().locked);
        console.conclude_build(&builder, self.build(&builder, &folder, goal, only_checks))?;
        if only_checks { Ok(()) } else { console.conclude(&run, write(&builder, &folder, goal)) }
    }

    fn build(&self, builder: &Builder, folder: &str, goal: Goal, only_checks: bool) -> Result<()> {
        let run = builder.run;
        if !run.files.resolve(folder)?.is_some_and(|found| found.kind == FileKind::Folder) {
            bail!(FileNotFound, "DIR must be a folder on this machine, because the lock file is written into it");
        }
        let current = LockFile::find(run, &builder.services.remotes, folder)?;
        refuse_newer_formats(run, &current)?;
        if !only_checks {
            builder.services.remotes.impose(if goal == Goal::Vendor { current } else { LockFile::default() });
        }
        let own = [".".to_owned()];
        for overlay in if self.path.is_empty() { &own[..] } else { &self.path } {
            builder.build(&path::join(folder, overlay))?;
        }
        Ok(())
    }
}

#[cfg(not(feature = "native"))]
fn write(_: &Builder, _: &str, _: Goal) -> Result<()> {
    Err(crate::cli::platform::needs_native("writing overseal.lock"))
}

/// A tree that is vendored stays in step with its lock file.
#[cfg(feature = "native")]
fn write(Builder { run, services, .. }: &Builder, folder: &str, goal: Goal) -> Result<()> {
    use crate::native::remote::vendor;

    let trees = lock::obtained(&services.remotes)?;
    match goal == Goal::Vendor || run.files.resolve(&path::join(folder, VENDOR_FOLDER))?.is_some() {
        true => vendor::write_vendored(folder, &trees),
        false => vendor::write_lock_file(folder, &trees),
    }
}

/// A malformed lock file may be written anew, but not one that a newer version wrote.
fn refuse_newer_formats(run: &Run, lock_file: &LockFile) -> Result<()> {
    match lock_file.lock_path().map(|path| lock::read(run, path)) {
        Some(Err(fault)) if fault.code == Code::LockVersion => Err(fault),
        _ => lock_file.vendored_folder(run).map(drop),
    }
}
