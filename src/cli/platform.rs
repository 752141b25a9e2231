//! What the commands need of the machine. The native program implements it, and so does Node for `npx overseal`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use base::{Fault, Result};

use crate::host::{Files, Run};
use crate::kustomize::Services;
use crate::kustomize::plugin::launch::PluginSettings;
use crate::ops::{FileChange, OutputPlace};
use crate::remote::Policy;

#[derive(Clone, Copy)]
pub enum Stream {
    Input,
    Output,
    Error,
}

pub trait Platform: OutputPlace {
    /// The environment, without what is not Unicode.
    fn variables(&self) -> Vec<(String, String)>;

    fn is_terminal(&self, stream: Stream) -> bool;

    /// Reads a file that the command line names, wherever it is, or else standard input.
    fn read_input(&self, file: Option<&str>) -> Result<Vec<u8>>;

    /// It is not a failure if the reader closes the pipe, as `head` does.
    fn print(&self, parts: &mut dyn Iterator<Item = &[u8]>) -> Result<()>;

    /// Writes to standard error.
    fn complain(&self, text: &str);

    /// Creates the folders, and then writes all of the files or none.
    fn apply(&self, changes: &[FileChange]) -> Result<()>;

    /// A setting that cannot work here is refused with [`needs_native`].
    fn start(&self, settings: Settings) -> Result<Machine>;

    /// A machine whose files also show the git revision `name` of the repository that holds `folders`. The earlier
    /// version of each path lies at the same path below the folder that is returned.
    fn start_with_revision(&self, settings: Settings, name: &str, folders: &[String]) -> Result<(Machine, String)>;

    /// Those of `files`, which are relative to `folder`, that git ignores.
    fn ignored_by_git(&self, folder: &str, files: &[&str]) -> Result<BTreeSet<String>>;

    /// What git prints in the checkout whose top is `top`. `None` if that is not a checkout, or if git fails.
    fn ask_git(&self, top: &str, arguments: &[&str]) -> Option<String>;
}

/// What the flags say about the machine. Paths are as they were typed.
#[derive(Default)]
pub struct Settings {
    pub root: Option<String>,
    pub key_files: Vec<String>,
    pub sops_command: Option<PathBuf>,
    pub policy: Policy,
    pub git_credentials: Vec<String>,
    /// The file of `--verify-signatures`.
    pub signers: Option<String>,
    pub plugins: PluginSettings,
    pub helm_command: Option<PathBuf>,
}

/// What a command works with.
pub struct Machine {
    pub files: Box<dyn Files>,
    pub services: Services,
}

impl Machine {
    pub fn start_run(&self) -> Run<'_> {
        self.services.start_run(&*self.files)
    }
}

/// The refusal of a command or flag under Node.
#[cfg_attr(feature = "native", allow(dead_code))]
pub fn needs_native(what: &str) -> Fault {
    fault!(Usage, "`{what}` is not in the npm package").hint("use the native `overseal` command for this")
}
