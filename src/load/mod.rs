//! Finds and reads what a kustomization names, within the limits on where it may look.

mod file;
mod folder;
mod layer;

pub use file::{File, inline_documents};
pub use folder::{Folder, Found};
pub use layer::{Input, Layer, Role};
