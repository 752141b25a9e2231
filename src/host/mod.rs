//! What the core knows of the outside, and the state of one run.

mod diagnostic;
mod file;
mod ledger;
mod memory;
mod session;
mod world;

pub use diagnostic::{Diagnostic, Note, Place, Severity};
pub use file::{File, inline_documents};
pub use ledger::*;
pub use memory::*;
pub use session::*;
pub use world::*;
