//! Runs git, or a program that helps it, under a time limit.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::native::remote::progress;

/// Fails with [`io::ErrorKind::TimedOut`] at the limit.
pub fn run(command: &mut Command, timeout: Duration) -> io::Result<Output> {
    // At a terminal, git and ssh may ask questions, which they can do only from the foreground process group.
    let group = if progress::is_watched() { None } else { Group::start().ok() };
    if let Some(Group(leader)) = &group {
        command.process_group(leader.id() as i32);
    }
    let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let id = Pid::from_child(&child);
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || sender.send(child.wait_with_output()).ok())?;
    match receiver.recv_timeout(timeout) {
        Ok(output) => {
            group.into_iter().for_each(Group::release);
            output
        }
        Err(_) => {
            kill_process(id, Signal::TERM).ok();
            Err(io::ErrorKind::TimedOut.into())
        }
    }
}

/// A process group whose leader kills it when its input closes with nothing written. That happens on drop, and also
/// when this process is killed, so no git or ssh is left waiting for a silent server.
struct Group(Child);

impl Group {
    fn start() -> io::Result<Group> {
        let mut leader = Command::new("/bin/sh");
        leader.args(["-c", "read word || kill -s KILL 0"]).env_clear().process_group(0);
        leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Group)
    }

    /// Does not kill what a finished git left running on purpose, such as its credential cache.
    fn release(mut self) {
        self.0.stdin.iter_mut().for_each(|input| drop(input.write_all(b"done\n")));
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.0.wait().ok();
    }
}
