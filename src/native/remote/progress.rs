//! Tells a terminal what is being fetched, in whole lines, which leave the prompts of git and ssh readable.

use std::io::{self, IsTerminal, Write};
use std::time::Instant;

use crate::remote::RemoteSource;

pub struct Progress<'a> {
    origin: &'a RemoteSource,
    started: Instant,
}

impl Progress<'_> {
    pub fn start(origin: &RemoteSource) -> Progress<'_> {
        show(format_args!("Fetching {origin}"));
        Progress { origin, started: Instant::now() }
    }

    pub fn finish(self) {
        show(format_args!(" Fetched {} in {:.1} s", self.origin, self.started.elapsed().as_secs_f32()));
    }
}

pub fn is_watched() -> bool {
    io::stderr().is_terminal()
}

fn show(line: std::fmt::Arguments) {
    if is_watched() {
        writeln!(io::stderr(), "{line}").ok();
    }
}
