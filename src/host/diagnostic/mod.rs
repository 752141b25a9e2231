//! Errors and warnings as users get them. Code raises a `Fault`, and a run resolves it to a [`Diagnostic`].

mod report;
mod snippet;
mod text;

pub use report::{Diagnostic, Note, Place, Severity};
pub(super) use snippet::Snippets;

/// The result of some work, with its warnings and errors. It holds no position, so it outlives its run.
pub struct Outcome<T> {
    /// Absent after a failure, which the last diagnostic then describes.
    pub value: Option<T>,
    pub diagnostics: Vec<Diagnostic>,
}

impl<T> Outcome<T> {
    #[cfg(feature = "wasm")]
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Outcome<U> {
        Outcome { value: self.value.map(convert), diagnostics: self.diagnostics }
    }
}
