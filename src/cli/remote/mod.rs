//! The commands and flags for remote sources.

mod pin;

use base::Result;

use super::console::{Console, Outcome};
use super::platform::Settings;
use crate::ops::LockGoal;
use crate::remote::{Policy, Reach};

#[derive(clap::Args)]
pub struct RemoteFlags {
    /// A folder laid out like Flux's git Secret, for the URLs under the prefix; repeatable
    #[arg(long, value_name = "[URL_PREFIX=]DIR")]
    git_credentials: Vec<String>,
    /// Fetch only from under this prefix; repeatable
    #[arg(long, value_name = "URL_PREFIX")]
    allow_remote: Vec<String>,
    /// Refuse every remote that is not vendored
    #[arg(long)]
    no_remote: bool,
    /// Fail unless overseal.lock pins every remote
    #[arg(long)]
    locked: bool,
    /// Take remotes from the cache, and open no connection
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
pub enum Command {
    /// Pin each remote's commit and content in overseal.lock
    #[command(after_help = "Examples:
  overseal lock overlays/prod
  overseal lock --path overlays/dev --path overlays/prod --enable-helm
  overseal lock overlays/prod --locked")]
    Lock(Box<pin::Arguments>),
    /// Copy the remotes into the tree, so that it builds with no network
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
