//! Removes temporary files when a signal ends the process, and lets a step that must not be cut short finish first.

use std::collections::BTreeSet;
use std::ffi::c_int;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Once, OnceLock};
use std::{env, io, thread};

use base::Result;
use parking_lot::Mutex;
use signal_hook::consts::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

const ENDING_SIGNALS: [c_int; 8] = [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU];

static IS_ENABLED: OnceLock<()> = OnceLock::new();
static STATE: Mutex<State> = Mutex::new(State { temporary: BTreeSet::new(), holds: 0, pending: None });

struct State {
    temporary: BTreeSet<PathBuf>,
    holds: usize,
    pending: Option<c_int>,
}

/// The command calls this. In a program that uses Overseal as a library, the signals are that program's own.
pub fn enable() {
    IS_ENABLED.get_or_init(|| ());
}

/// Starts at the first need, so that a plain build does not pay for a thread.
fn watch() {
    static START: Once = Once::new();
    let start = || {
        let (sender, registered) = std::sync::mpsc::channel();
        // If the thread cannot start, the signals keep their default action.
        let watcher = thread::Builder::new().stack_size(256 << 10).spawn(move || {
            // With SIGXFSZ caught, a write past the limit on a file's size fails like any other.
            let signals =
                Signals::new(ENDING_SIGNALS.into_iter().filter(|&signal| !is_ignored(signal)).chain([SIGXFSZ]));
            sender.send(()).ok();
            let Ok(mut signals) = signals else { return };
            for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
                let mut state = STATE.lock();
                state.pending = Some(signal);
                state.end_if_due();
            }
        });
        if watcher.is_ok() {
            registered.recv().ok();
        }
    };
    if IS_ENABLED.get().is_some() {
        START.call_once(start);
    }
}

/// As under `nohup`.
#[expect(unsafe_code, reason = "only this system call tells how a signal is handled")]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: the structure is plain data, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

impl State {
    /// The lock is kept to the end, so no other thread makes a new file meanwhile.
    fn end_if_due(&self) {
        if let (Some(signal), 0) = (self.pending, self.holds) {
            for path in &self.temporary {
                remove(path).ok();
            }
            emulate_default_handler(signal).ok();
        }
    }
}

fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

/// Delays signals while it exists. A pending signal ends the process when the last one is dropped.
pub struct Hold(());

impl Hold {
    pub fn start() -> Hold {
        watch();
        STATE.lock().holds += 1;
        Hold(())
    }

    /// The signal that is waiting.
    pub fn signal(&self) -> Option<c_int> {
        STATE.lock().pending
    }

    pub fn is_signalled(&self) -> bool {
        self.signal().is_some()
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        let mut state = STATE.lock();
        state.holds -= 1;
        state.end_if_due();
    }
}

/// A file or folder that is removed on drop, and when a signal ends the process.
pub struct Temporary(PathBuf);

impl Temporary {
    /// `create` makes the file or folder, and returns its path with whatever else the caller needs.
    pub fn new<T>(create: impl FnOnce() -> io::Result<(T, PathBuf)>) -> io::Result<(T, Temporary)> {
        watch();
        let mut state = STATE.lock();
        let (made, path) = create()?;
        state.temporary.insert(path.clone());
        Ok((made, Temporary(path)))
    }

    /// A folder under `TMPDIR` that only this user may enter. Its path holds no link.
    pub fn folder() -> Result<Temporary> {
        let create = || {
            let mut builder = tempfile::Builder::new();
            builder.prefix("overseal-").permissions(Permissions::from_mode(0o700));
            Ok(((), builder.tempdir_in(env::temp_dir().canonicalize()?)?.keep()))
        };
        let created = Temporary::new(create).map(|((), folder)| folder);
        created.map_err(|error| fault!(Io, "cannot write to `{}`: {error}", env::temp_dir().display()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Removes it now, and returns whether that fails.
    pub fn close(self) -> io::Result<()> {
        remove(&self.0)
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let mut state = STATE.lock();
        remove(&self.0).ok();
        state.temporary.remove(&self.0);
    }
}
