//! The `overseal` command.
// Rust's own start-up parses /proc/self/maps and sets up a signal stack, only to name a stack overflow as one.
// A small build feels that. With other C libraries it also finds the arguments, so there it stays.
#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod allocator;

#[cfg(not(all(target_os = "linux", target_env = "gnu", not(test))))]
fn main() {
    overseal::cli::main()
}

#[cfg(all(target_os = "linux", target_env = "gnu", not(test)))]
#[expect(unsafe_code, reason = "this does the two parts of Rust's start-up that matter")]
#[unsafe(no_mangle)]
extern "C" fn main() -> std::ffi::c_int {
    // SAFETY: no other thread exists, and the path ends in a zero.
    unsafe {
        // A closed pipe is then an error of the write, and no signal.
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        // A file that is opened later must not take the place of a closed standard stream.
        for stream in 0..3 {
            if libc::fcntl(stream, libc::F_GETFD) == -1 {
                libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
            }
        }
    }
    overseal::cli::main()
}
