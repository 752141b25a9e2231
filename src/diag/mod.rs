//! Errors and warnings as data. Code raises a [`Fault`]; a session turns it into a [`Diagnostic`] for a front end.

/// Makes a [`Fault`]: `fault!("code", "text {}", x)`, or `fault!(at pos, "code", ...)`.
macro_rules! fault {
    (at $pos:expr, $code:literal, $($text:tt)+) => { fault!($code, $($text)+).at($pos) };
    ($code:literal, $($text:tt)+) => { $crate::diag::Fault::new($code, format!($($text)+)) };
}

/// Returns the [`Fault`] that `fault!` makes of the same arguments.
macro_rules! bail {
    ($($arguments:tt)+) => { return Err(fault!($($arguments)+)) };
}

mod fault;
mod report;
mod snippet;
mod suggest;
mod text;

pub use fault::{Context, Fault, Result};
pub use report::{Diagnostic, Note, Place, Severity};
pub use suggest::nearest;
