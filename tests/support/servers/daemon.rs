//! A real server program, in a scratch folder of its own.

use std::fs::File;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::support::Tree;

const PATIENCE: Duration = Duration::from_secs(120);

pub struct Daemon {
    child: Child,
    pub folder: Tree,
}

impl Daemon {
    /// What `command` prints goes to the file `log` in `folder`.
    pub fn start(mut command: Command, folder: Tree) -> Daemon {
        let log = File::create(folder.path("log")).unwrap();
        let child = command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        Daemon { child, folder }
    }

    pub fn log(&self) -> String {
        self.folder.read("log")
    }

    pub fn wait_until(&mut self, is_ready: impl Fn(&Daemon) -> bool) {
        let start = Instant::now();
        while !is_ready(self) {
            let is_running = self.child.try_wait().unwrap().is_none();
            assert!(is_running && start.elapsed() < PATIENCE, "the server did not start:\n{}", self.log());
            sleep(Duration::from_millis(100));
        }
    }

    pub fn wait_for_port(&mut self, port: u16) {
        self.wait_until(|_| TcpStream::connect(("127.0.0.1", port)).is_ok());
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// For a program that cannot choose a port and tell it.
pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}
