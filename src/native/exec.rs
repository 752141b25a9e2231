//! Runs the user's shell command with clear secrets, for `exec-env` and `exec-file`.

use std::ffi::OsStr;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;
use std::time::Duration;

use base::{Fault, Result};
use rustix::process::{Pid, Signal, kill_process};

use super::files;
use super::signals::{Hold, Temporary};
use crate::sops::Secret;

fn shell(line: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", line]);
    shell
}

fn cannot_run(error: io::Error) -> Fault {
    fault!(Io, "cannot run the command: {error}")
}

/// The command takes this process's place, and so gets its signals and gives its status. This returns only on
/// failure, or when `in_background` has started it.
pub fn with_variables(
    line: &str,
    variables: &[(String, Secret)],
    is_pristine: bool,
    in_background: bool,
) -> Result<()> {
    let mut shell = shell(line);
    if is_pristine {
        shell.env_clear();
    }
    shell.envs(variables.iter().map(|(name, value)| (name, OsStr::from_bytes(value))));
    if in_background { shell.spawn().map(drop).map_err(cannot_run) } else { Err(cannot_run(shell.exec())) }
}

/// Puts a path to `content` in place of each `{}`, and returns the command's status. A pipe can be read once,
/// and keeps the content off the disk.
pub fn with_file(line: &str, name: &str, content: Secret, as_pipe: bool) -> Result<u8> {
    if name.contains('/') || matches!(name, "" | "." | "..") {
        bail!(Usage, "`--filename` takes the name of a file, without a folder");
    }
    let (hold, folder) = (Hold::start(), Temporary::folder()?);
    let path = files::utf8(folder.path().join(name))?;
    let line = line.replace("{}", &shell_words::quote(&path));
    let unwritable = |error| files::failure("create", &path, &error);
    let write = {
        let path = path.clone();
        move || OpenOptions::new().write(true).create_new(!as_pipe).mode(0o600).open(path)?.write_all(&content)
    };
    if as_pipe {
        // The system call for this has no portable binding.
        let made = Command::new("mkfifo").args(["-m", "600", &path]).status();
        made.and_then(|status| if status.success() { Ok(()) } else { Err(io::Error::other("mkfifo failed")) })
            .map_err(unwritable)?;
        // It waits for a reader, which may never come.
        std::thread::Builder::new().spawn(write).map_err(cannot_run)?;
    } else {
        write().map_err(unwritable)?;
    }
    let (mut child, mut is_told) = (shell(&line).spawn().map_err(cannot_run)?, false);
    loop {
        if let Some(status) = child.try_wait().map_err(cannot_run)? {
            return Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8);
        }
        // The terminal sends Ctrl-C to the command too, and many programs abort at once on a second one.
        if !is_told && hold.signal().is_some_and(|signal| signal != libc::SIGINT) {
            is_told = kill_process(Pid::from_child(&child), Signal::TERM).is_ok();
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}
