//! Errors and warnings as users get them. Code raises a `Fault`, and a run resolves it to a [`Diagnostic`].

mod report;
mod snippet;
mod text;

pub use report::{Diagnostic, Note, Place, Severity};
