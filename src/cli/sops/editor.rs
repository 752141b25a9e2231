//! Runs the user's editor on clear text. The text is on disk only while the editor runs, in a private folder.

use std::ffi::c_int;
use std::fs::{OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, thread};

use base::{Fault, Result};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::Signals;
use signal_hook::{flag, low_level};

use crate::native::files;
use crate::sops::Secret;

const ENDING_SIGNALS: [c_int; 7] = [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGUSR1, SIGUSR2];

/// How long an editor may take to restore the terminal before it is killed.
const GRACE: Duration = Duration::from_secs(1);

pub struct Editor {
    program: String,
    arguments: Vec<String>,
    /// While this is set, no clear text is on disk, and a signal ends the process at once.
    nothing_to_remove: Arc<AtomicBool>,
}

impl Editor {
    pub fn find() -> Result<Editor> {
        let set = |name| env::var(name).ok().filter(|line| !line.trim().is_empty());
        let line = ["SOPS_EDITOR", "EDITOR", "VISUAL"].into_iter().find_map(set).or_else(installed_editor);
        let mut words = line.and_then(|line| shell_words::split(&line).ok()).unwrap_or_default().into_iter();
        let program = words.next().ok_or_else(|| fault!(Editor, "there is no editor to run").hint(SET_EDITOR))?;
        let nothing_to_remove = Arc::new(AtomicBool::new(true));
        for signal in ENDING_SIGNALS {
            flag::register_conditional_default(signal, nothing_to_remove.clone()).map_err(signals_unavailable)?;
        }
        Ok(Editor { program, arguments: words.collect(), nothing_to_remove })
    }

    /// What the user makes of `text`, which the editor sees in a file called `name`.
    pub fn edit(&self, name: &str, text: &[u8]) -> Result<Secret> {
        let mut signals = Signals::new(ENDING_SIGNALS.iter().chain(&[SIGCHLD])).map_err(signals_unavailable)?;
        let mut ending = None;
        self.nothing_to_remove.store(false, Ordering::SeqCst);
        let edited = self.edit_in_private_folder(name, text, &mut |editor| wait(editor, &mut signals, &mut ending));
        self.nothing_to_remove.store(true, Ordering::SeqCst);
        if let Some(signal) = ending.or_else(|| signals.pending().find(|&signal| signal != SIGCHLD)) {
            low_level::emulate_default_handler(signal).map_err(signals_unavailable)?;
        }
        edited
    }

    fn edit_in_private_folder(
        &self,
        name: &str,
        text: &[u8],
        wait: &mut dyn FnMut(&mut Child) -> io::Result<ExitStatus>,
    ) -> Result<Secret> {
        let unwritable = |error| files::failure("write to", &env::temp_dir().to_string_lossy(), &error);
        let folder = tempfile::Builder::new().prefix("overseal-").permissions(Permissions::from_mode(0o700)).tempdir();
        let folder = folder.map_err(unwritable)?;
        let file = folder.path().join(name);
        let created = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&file);
        let edited = created.and_then(|mut created| created.write_all(text)).map_err(unwritable).and_then(|()| {
            self.run(&file, wait)?;
            files::read(&file, || name.to_owned()).map(Secret::from)
        });
        let place = folder.path().to_string_lossy().into_owned();
        folder.close().map_err(|error| files::failure("remove", &place, &error).note("it may hold clear text"))?;
        edited
    }

    fn run(&self, file: &Path, wait: &mut dyn FnMut(&mut Child) -> io::Result<ExitStatus>) -> Result<()> {
        let program = &self.program;
        match Command::new(program).args(&self.arguments).arg(file).spawn().and_then(|mut editor| wait(&mut editor)) {
            Ok(status) if status.success() => Ok(()),
            Ok(status) => bail!(Editor, "`{program}` ended with {status}, so the file is unchanged"),
            Err(error) => Err(fault!(Editor, "cannot run the editor `{program}`: {error}").hint(SET_EDITOR)),
        }
    }
}

const SET_EDITOR: &str = "name one in SOPS_EDITOR or EDITOR";

fn signals_unavailable(error: io::Error) -> Fault {
    fault!(Io, "cannot handle signals: {error}")
}

fn installed_editor() -> Option<String> {
    let path = env::var_os("PATH")?;
    let is_installed = |name: &&str| env::split_paths(&path).any(|folder| folder.join(name).is_file());
    ["vim", "nano", "vi"].into_iter().find(is_installed).map(str::to_owned)
}

/// Waits for the editor. A signal that would end this process is put in `ending`, and ends the editor first.
fn wait(editor: &mut Child, signals: &mut Signals, ending: &mut Option<c_int>) -> io::Result<ExitStatus> {
    while ending.is_none() {
        if let Some(status) = editor.try_wait()? {
            return Ok(status);
        }
        *ending = signals.wait().find(|&signal| signal != SIGCHLD);
    }
    // It may write a recovery file as it ends, so it must be gone before the folder is removed.
    kill_process(Pid::from_child(editor), Signal::TERM)?;
    for _ in 0..100 {
        if let Some(status) = editor.try_wait()? {
            return Ok(status);
        }
        thread::sleep(GRACE / 100);
    }
    editor.kill()?;
    editor.wait()
}
