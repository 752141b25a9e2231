//! Standard streams that a parent has left in non-blocking mode, as some CI runners, ssh and Node programs do.

use std::ffi::c_short;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, AsRawFd};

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
