//! The commands as a native program.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind, IsTerminal, Write};

use base::Result;

use super::platform::{Machine, Platform, Settings, Stream};
use crate::native::files::{self, Blocking};
use crate::native::keys::{SopsCommand, read_key_file};
use crate::native::output::{self, LocalSystem};
use crate::native::remote::{Signers, credentials};
use crate::native::{self, Setup, git, signals, threads};
use crate::ops::FileChange;

/// Runs the command that the process's arguments name, and ends the process.
pub fn main() -> ! {
    signals::enable();
    let status = threads::with_deep_stack(|| super::run(&LocalSystem, std::env::args_os().collect()));
    // All output is flushed by now, and the allocator's exit handler would only hand back memory piece by piece.
    signal_hook::low_level::exit(status.into())
}

/// For a command that needs more of the machine than [`Platform`] offers.
pub fn start(settings: Settings) -> Result<native::Machine> {
    let mut setup = Setup::new()?;
    for file in &settings.key_files {
        setup.keys.add(read_key_file("--key", file.as_ref()))?;
    }
    setup.sops_command = settings.sops_command.map(SopsCommand);
    setup.remotes.signers = settings.signers.as_deref().map(Signers::read).transpose()?;
    setup.remotes.policy = settings.policy;
    setup.remotes.credentials.0 =
        settings.git_credentials.iter().map(|flag| credentials::read(flag)).collect::<Result<_>>()?;
    setup.plugins = settings.plugins;
    if let Some(command) = settings.helm_command {
        setup.helm.command = command;
    }
    if let Some(root) = &settings.root {
        setup.files.confine_to(root)?;
    }
    Ok(setup.start())
}

impl Platform for LocalSystem {
    fn variables(&self) -> Vec<(String, String)> {
        native::variables().collect()
    }

    fn is_terminal(&self, stream: Stream) -> bool {
        match stream {
            Stream::Input => io::stdin().is_terminal(),
            Stream::Output => io::stdout().is_terminal(),
            Stream::Error => io::stderr().is_terminal(),
        }
    }

    fn read_input(&self, file: Option<&str>) -> Result<Vec<u8>> {
        file.map_or_else(files::read_standard_input, |file| files::read(file, || file.to_owned()))
    }

    fn print(&self, parts: &mut dyn Iterator<Item = &[u8]>) -> Result<()> {
        match Blocking(io::stdout().lock()).write_parts(parts) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                bail!(Io, "cannot write to standard output: {error}")
            }
            _ => Ok(()),
        }
    }

    fn complain(&self, text: &str) {
        // There is nowhere left to report a failure to print.
        let _ = Blocking(io::stderr()).write_all(text.as_bytes());
    }

    fn apply(&self, changes: &[FileChange]) -> Result<()> {
        output::apply(changes)
    }

    fn start(&self, settings: Settings) -> Result<Machine> {
        start(settings).map(|machine| Machine { files: Box::new(machine.files), services: machine.services })
    }

    fn start_with_revision(&self, settings: Settings, name: &str, folders: &[String]) -> Result<(Machine, String)> {
        let native::Machine { files, services, .. } = start(settings)?;
        let revision = git::Revision::export(files, name, folders)?;
        let base = revision.base().0.to_owned();
        Ok((Machine { files: Box::new(revision), services }, base))
    }

    fn ignored_by_git(&self, folder: &str, files: &[&str]) -> Result<BTreeSet<String>> {
        git::ignored(folder, files)
    }

    fn ask_git(&self, top: &str, arguments: &[&str]) -> Option<String> {
        git::ask_checkout(top, arguments)
    }
}
