//! The commands and flags for remote sources.

mod pin;

use base::Result;

use super::console::{Console, Outcome};
use crate::native::Setup;
use crate::native::remote::{Signers, credentials};
use crate::remote::{Policy, Prefix, Reach};
use pin::Goal;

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
    pub fn apply(&self, setup: &mut Setup) -> Result<()> {
        let remotes = &mut setup.remotes;
        let prefixes = self.allow_remote.iter().map(|prefix| Prefix::parse(prefix)).collect::<Result<Vec<_>>>();
        let reach = match prefixes.map_err(|fault| fault.note("it is a value of `--allow-remote`"))? {
            _ if self.no_remote => Reach::Nowhere,
            prefixes if prefixes.is_empty() => Reach::Anywhere,
            prefixes => Reach::Within(prefixes),
        };
        remotes.signers = self.verify_signatures.as_deref().map(Signers::read).transpose()?;
        remotes.policy =
            Policy { reach, locked: self.locked, offline: self.offline, signed: remotes.signers.is_some() };
        remotes.credentials.0 =
            self.git_credentials.iter().map(|flag| credentials::read(flag)).collect::<Result<_>>()?;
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
            Command::Lock(arguments) => arguments.run(console, Goal::Lock),
            Command::Vendor(arguments) => arguments.run(console, Goal::Vendor),
        }
    }
}
