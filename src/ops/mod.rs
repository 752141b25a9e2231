//! One typed function for each operation. The command, the function, npm and the Rust API all call these.
//!
//! An operation writes nothing. It returns each [`FileChange`], and the front end performs them.

mod build;
mod check;
mod checkout;
mod edit;
mod inspect;
mod lock;
mod output;
mod pack;
mod placeholders;
pub mod project;
mod render;
#[cfg(feature = "wasm")]
mod session;
pub mod sops;
#[cfg(test)]
mod tests;

pub use build::{Build, build, target};
pub use check::{Check, check};
pub use checkout::with_checkout;
pub use edit::{Edit, create, edit};
pub use inspect::{Diff, Explain, List, diff, explain, list};
pub use lock::{Lock, LockGoal, lock};
pub use output::{Earlier, FileChange, OutputPath, OutputPlace};
pub use pack::{Pack, pack};
pub use placeholders::{Manifests, resolve_placeholders};
pub use render::{Render, render};
#[cfg(feature = "wasm")]
pub use {inspect::explain_with, render::render_with, session::Session};
