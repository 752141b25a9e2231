//! Runs a program to its end, with its input and output in pipes.

use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::thread;

use base::MAX_FILE_BYTES;
use zeroize::Zeroizing;

/// Room for any key, so that a growing buffer leaves no copy of one behind.
const FIRST_BUFFER_BYTES: usize = 16 << 10;

pub struct Finished {
    pub status: ExitStatus,
    pub output: Zeroizing<Vec<u8>>,
    /// Standard error, if the caller piped it.
    pub complaint: String,
}

pub fn run(command: &mut Command, input: &[u8]) -> io::Result<Finished> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let mut output = Zeroizing::new(Vec::with_capacity(FIRST_BUFFER_BYTES));
    let mut complaint = Vec::new();
    let limit = MAX_FILE_BYTES as u64;
    let read = thread::scope(|scope| {
        // A program may exit without reading its input.
        if let Some(mut stdin) = stdin.filter(|_| !input.is_empty()) {
            scope.spawn(move || stdin.write_all(input));
        }
        scope.spawn(|| stderr.map(|stderr| stderr.take(limit).read_to_end(&mut complaint)));
        stdout.map_or(Ok(0), |stdout| stdout.take(limit + 1).read_to_end(&mut output))
    });
    let status = child.wait()?;
    if read? > MAX_FILE_BYTES {
        return Err(io::Error::other("its output is larger than the limit of 256 MiB"));
    }
    Ok(Finished { status, output, complaint: String::from_utf8_lossy(&complaint).into_owned() })
}
