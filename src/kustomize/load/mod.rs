//! Finds and reads what a kustomization names, within the limits on where it may look.

mod folder;
mod layer;

pub use folder::{Folder, Found};
pub use layer::{Input, Layer, Role};
