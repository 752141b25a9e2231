//! The commands and flags for remote sources.

mod pin;

use base::Result;

use super::console::{Console, Outcome};
use super::platform::Settings;
use crate::ops::LockGoal;
use crate::remote::{Policy, Reach};

#[derive(clap::Args)]
#[command(next_help_heading = "Remote sources")]
pub struct RemoteFlags {
    /// A folder with the files of a Flux git Secret, used for the URLs that start with the prefix; repeatable
    #[arg(long, value_name = "[URL_PREFIX=]DIR")]
    git_credentials: Vec<String>,
    /// Fetch only URLs that start with this prefix; repeatable
    #[arg(long, value_name = "URL_PREFIX")]
    allow_remote: Vec<String>,
    /// Refuse every remote source that is not vendored
    #[arg(long)]
    no_remote: bool,
    /// Fail unless overseal.lock pins every remote source
    #[arg(long)]
    locked: bool,
    /// Take remote sources from the cache, and open no connection
    #[arg(long)]
    offline: bool,
    /// Require each repository's commit or tag to be signed by one of the SSH or PGP keys in this file
    #[arg(long, value_name = "FILE")]
    verify_signatures: Option<String>,
}

impl RemoteFlags {
    pub fn apply(&self, settings: &mut Settings) -> Result<()> {
        let allowed =
            Reach::within(&self.allow_remote).map_err(|fault| fault.note("it is a value of `--allow-remote`"))?;
        settings.policy = Policy {
            reach: if self.no_remote { Reach::Nowhere } else { allowed },
            locked: self.locked,
            offline: self.offline,
            signed: self.verify_signatures.is_some(),
        };
        settings.signers.clone_from(&self.verify_signatures);
        settings.git_credentials.clone_from(&self.git_credentials);
        Ok(())
    }
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Pin the version and content of each remote source in overseal.lock
    #[command(after_help = "Examples:
  overseal lock overlays/prod
  overseal lock --path overlays/dev --path overlays/prod --enable-helm
  overseal lock overlays/prod --locked")]
    Lock(Box<pin::Arguments>),
    /// Copy the remote sources into the repository, so that it builds without a network
    #[command(after_help = "Examples:
  overseal vendor overlays/prod
  overseal vendor --path overlays/dev --path overlays/prod --enable-helm")]
    Vendor(Box<pin::Arguments>),
}

impl Command {
    pub fn run(self, console: &Console) -> Outcome {
        match self {
            Command::Lock(arguments) => arguments.run(console, LockGoal::Lock),
            Command::Vendor(arguments) => arguments.run(console, LockGoal::Vendor),
        }
    }
}
