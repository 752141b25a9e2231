//! Runs the user's editor on clear text. The text is on disk only while the editor runs, in a private folder.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;
use std::{env, thread};

use base::Result;
use rustix::process::{Pid, Signal, kill_process};

use crate::native::files;
use crate::native::signals::{Hold, Temporary};
use crate::sops::Secret;

/// How often the editor is looked after.
const TICK: Duration = Duration::from_millis(20);
/// How long an editor may take to restore the terminal before it is killed.
const GRACE_TICKS: usize = 50;

const SET_EDITOR: &str = "name one in SOPS_EDITOR or EDITOR";

pub struct Editor {
    program: String,
    arguments: Vec<String>,
}

pub struct Edited {
    /// What the editor has last saved.
    pub text: Secret,
    /// A fault if the text is not to be taken.
    pub verdict: Result<()>,
}

impl Editor {
    pub fn find() -> Result<Editor> {
        let set = |name| env::var(name).ok().filter(|line| !line.trim().is_empty());
        let line = ["SOPS_EDITOR", "EDITOR", "VISUAL"].into_iter().find_map(set).or_else(installed_editor);
        let mut words = line.and_then(|line| shell_words::split(&line).ok()).unwrap_or_default().into_iter();
        let program = words.next().ok_or_else(|| fault!(Editor, "there is no editor to run").hint(SET_EDITOR))?;
        Ok(Editor { program, arguments: words.collect() })
    }

    /// What the user makes of `text`, which the editor sees in a file called `name`. A signal ends the editor, and
    /// the process only once the caller drops `hold`.
    pub fn edit(&self, name: &str, text: &[u8], hold: &Hold) -> Result<Edited> {
        let folder = Temporary::folder()?;
        let (file, place) = (folder.path().join(name), folder.path().to_string_lossy().into_owned());
        let created = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&file);
        created.and_then(|mut it| it.write_all(text)).map_err(|error| files::failure("write to", &place, &error))?;
        let ran = self.run(&file, hold);
        let saved = files::read(&file, || name.to_owned()).map(Secret::from);
        let removed =
            folder.close().map_err(|error| files::failure("remove", &place, &error).note("it may hold clear text"));
        match saved {
            Ok(text) => Ok(Edited { text, verdict: removed.and(ran) }),
            Err(unreadable) => removed.and(ran).and(Err(unreadable)),
        }
    }

    fn run(&self, file: &Path, hold: &Hold) -> Result<()> {
        let program = &self.program;
        match Command::new(program).args(&self.arguments).arg(file).spawn().and_then(|mut it| wait(&mut it, hold)) {
            Ok(_) if hold.is_signalled() => bail!(EditAbandoned, "a signal has ended the edit"),
            Ok(status) if status.success() => Ok(()),
            Ok(status) => bail!(Editor, "`{program}` ended with {status}"),
            Err(error) => Err(fault!(Editor, "cannot run the editor `{program}`: {error}").hint(SET_EDITOR)),
        }
    }
}

fn installed_editor() -> Option<String> {
    let path = env::var_os("PATH")?;
    let is_installed = |name: &&str| env::split_paths(&path).any(|folder| folder.join(name).is_file());
    ["vim", "nano", "vi"].into_iter().find(is_installed).map(str::to_owned)
}

/// After a signal the editor may write a recovery file as it ends, so it must be gone before the folder is removed.
fn wait(editor: &mut Child, hold: &Hold) -> io::Result<ExitStatus> {
    let mut ticks_since_signal = 0;
    loop {
        thread::sleep(TICK);
        if let Some(status) = editor.try_wait()? {
            return Ok(status);
        } else if hold.is_signalled() {
            match ticks_since_signal {
                0 => kill_process(Pid::from_child(editor), Signal::TERM)?,
                GRACE_TICKS => editor.kill()?,
                _ => {}
            }
            ticks_since_signal += 1;
        }
    }
}
