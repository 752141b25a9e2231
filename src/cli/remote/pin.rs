//! `overseal lock` and `overseal vendor`.

use base::Result;

use crate::cli::console::{Console, Outcome};
use crate::cli::flags::BuildFlags;
use crate::cli::gitops::ClusterFlags;
use crate::host::Files;
use crate::kustomize::Services;
use crate::ops::{self, LockGoal};
use crate::secrets::SecretMode;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder in which to write overseal.lock
    #[arg(default_value = ".")]
    dir: String,
    /// Cover this overlay, or this file of Flux or Argo CD objects, instead of DIR's own kustomization and clusters; repeatable
    #[arg(long, value_name = "PATH")]
    path: Vec<String>,
    #[command(flatten)]
    flags: BuildFlags,
    #[command(flatten)]
    clusters: ClusterFlags,
}

impl Arguments {
    pub fn run(self, console: &Console, mut goal: LockGoal) -> Outcome {
        let (machine, options) = self.flags.prepare(console, SecretMode::Keep)?;
        if goal == LockGoal::Lock && machine.services.remotes.host().is_some_and(|host| host.policy().locked) {
            goal = LockGoal::Check;
        }
        let selection = self.clusters.selection(console, &*machine.files, std::slice::from_ref(&self.dir))?;
        let request = ops::Lock { folder: machine.files.absolute(&self.dir), paths: self.path, selection, goal };
        console.report(ops::lock(&machine.services, &*machine.files, options, &request))?;
        match goal {
            LockGoal::Check => Ok(()),
            _ => write(&machine.services, &*machine.files, &request).map_err(|fault| console.fail(&fault)),
        }
    }
}

#[cfg(not(feature = "native"))]
fn write(_: &Services, _: &dyn Files, _: &ops::Lock) -> Result<()> {
    Err(crate::cli::platform::needs_native("writing overseal.lock"))
}

/// A tree that is vendored stays in step with its lock file.
#[cfg(feature = "native")]
fn write(services: &Services, files: &dyn Files, ops::Lock { folder, goal, .. }: &ops::Lock) -> Result<()> {
    use crate::native::remote::vendor;
    use crate::remote::lock::{self, VENDOR_FOLDER};

    let trees = lock::obtained(&services.remotes)?;
    match *goal == LockGoal::Vendor || files.resolve(&base::path::join(folder, VENDOR_FOLDER))?.is_some() {
        true => vendor::write_vendored(folder, &trees),
        false => vendor::write_lock_file(folder, &trees),
    }
}
