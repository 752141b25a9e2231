//! What every part of Overseal shares: source texts and positions in them, faults and their codes, and paths as text.

/// Makes a [`Fault`] with a variant of [`Code`]: `fault!(Limit, "text {}", x)`, or `fault!(at pos, Limit, ...)`.
#[macro_export]
macro_rules! fault {
    (at $pos:expr, $code:ident, $($text:tt)+) => { $crate::fault!($code, $($text)+).at($pos) };
    ($code:ident, $($text:tt)+) => { $crate::Fault::new($crate::Code::$code, format!($($text)+)) };
}

/// Returns the [`Fault`] that [`fault!`] makes of the same arguments.
#[macro_export]
macro_rules! bail {
    ($($arguments:tt)+) => { return Err($crate::fault!($($arguments)+)) };
}

mod code;
mod fault;
pub mod go;
pub mod path;
pub mod regex;
mod secrecy;
mod sort;
mod source;
mod suggest;

pub use code::Code;
pub use fault::{Context, Details, Fault, Result};
pub use secrecy::Secrecy;
pub use sort::sort_by;
pub use source::{Location, MAX_BUILD_BYTES, MAX_FILE_BYTES, Origin, Pos, Provenance, Source, Sources, holds};
pub use suggest::nearest;
