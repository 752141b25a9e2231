//! Standard streams that a parent has left in non-blocking mode, as some CI runners, ssh and Node programs do.

use std::ffi::c_short;
use std::io::{self, ErrorKind, IoSlice, Read, Write};
use std::os::fd::{AsFd, AsRawFd};

/// What Linux and macOS take in one call. Standard output would look at all that it is given, each time.
const MOST_SLICES: usize = 1024;

/// Waits for the other end where the stream would refuse to. The mode belongs to the parent too, so it stays as it is.
pub struct Blocking<T>(pub T);

impl<T: AsFd> Blocking<T> {
    fn patiently<R>(&mut self, events: c_short, mut attempt: impl FnMut(&mut T) -> io::Result<R>) -> io::Result<R> {
        loop {
            match attempt(&mut self.0) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.wait_for(events),
                outcome => return outcome,
            }
        }
    }

    /// Whatever goes wrong here shows in the next attempt.
    #[expect(unsafe_code, reason = "the standard library has no `poll`")]
    fn wait_for(&self, events: c_short) {
        let mut request = libc::pollfd { fd: self.0.as_fd().as_raw_fd(), events, revents: 0 };
        // SAFETY: the call gets one valid structure, and is told so.
        unsafe { libc::poll(&mut request, 1, -1) };
    }
}

impl<T: Write + AsFd> Blocking<T> {
    /// Writes many parts with few system calls, and copies none.
    pub fn write_parts(&mut self, parts: &mut dyn Iterator<Item = &[u8]>) -> io::Result<()> {
        let mut slices: Vec<IoSlice> = parts.filter(|part| !part.is_empty()).map(IoSlice::new).collect();
        let mut rest = &mut slices[..];
        while !rest.is_empty() {
            let batch = &rest[..rest.len().min(MOST_SLICES)];
            match self.patiently(libc::POLLOUT, |stream| stream.write_vectored(batch)) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(count) => IoSlice::advance_slices(&mut rest, count),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        self.flush()
    }
}

impl<T: Read + AsFd> Read for Blocking<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.patiently(libc::POLLIN, |stream| stream.read(buffer))
    }
}

impl<T: Write + AsFd> Write for Blocking<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.patiently(libc::POLLOUT, |stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.patiently(libc::POLLOUT, Write::flush)
    }
}
