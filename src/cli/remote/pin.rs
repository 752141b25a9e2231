//! `overseal lock` and `overseal vendor`.

use base::{Code, Result, path};

use crate::cli::console::{Console, Outcome};
use crate::cli::flags::BuildFlags;
use crate::host::{FileKind, Session};
use crate::kustomize::SecretMode;
use crate::kustomize::build::Builder;
use crate::native::remote::vendor;
use crate::remote::lock::{self, VENDOR_FOLDER};
use crate::remote::{self, Scope};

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
        let (world, options) = self.flags.prepare(console, SecretMode::Keep)?;
        let session = Session::new(&world);
        let (builder, folder) = (Builder::new(&session, options), world.absolute(&self.dir));
        let only_checks = goal == Goal::Lock && world.remotes.policy.locked;
        console.conclude_build(&builder, self.build(&builder, &folder, goal, only_checks))?;
        if only_checks { Ok(()) } else { console.conclude(&session, write(&session, &folder, goal)) }
    }

    fn build(&self, builder: &Builder, folder: &str, goal: Goal, only_checks: bool) -> Result<()> {
        let session = builder.session;
        if !session.world.resolve(folder)?.is_some_and(|found| found.kind == FileKind::Folder) {
            bail!(FileNotFound, "DIR must be a folder on this machine, because the lock file is written into it");
        }
        let current = remote::begin(session, folder)?;
        refuse_newer_formats(session, &current)?;
        if !only_checks {
            session.remotes.impose(if goal == Goal::Vendor { current } else { Scope::default() });
        }
        let own = [".".to_owned()];
        for overlay in if self.path.is_empty() { &own[..] } else { &self.path } {
            builder.build(&path::join(folder, overlay))?;
        }
        Ok(())
    }
}

/// A tree that is vendored stays in step with its lock file.
fn write(session: &Session, folder: &str, goal: Goal) -> Result<()> {
    let trees = lock::obtained(session)?;
    match goal == Goal::Vendor || session.world.resolve(&path::join(folder, VENDOR_FOLDER))?.is_some() {
        true => vendor::write_vendored(folder, &trees),
        false => vendor::write_lock_file(folder, &trees),
    }
}

/// A malformed lock file may be written anew, but not one that a newer version wrote.
fn refuse_newer_formats(session: &Session, scope: &Scope) -> Result<()> {
    match scope.lock_path().map(|path| lock::read(session, path)) {
        Some(Err(fault)) if fault.code == Code::LockVersion => Err(fault),
        _ => scope.vendored_folder(session).map(drop),
    }
}
